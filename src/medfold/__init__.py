"""Medical image classification experiments without leakage."""

# Python binds a subpackage to its name on first import, so this one must come before the function.
import medfold.report  # noqa: F401
from medfold.api import (
    assess_risk,
    audit,
    cache,
    compare,
    explain,
    export,
    features,
    find_nodules,
    init,
    predict,
    profile,
    report,
    reproduce,
    train,
)
from medfold.errors import UserError

__all__ = [
    "UserError",
    "assess_risk",
    "audit",
    "cache",
    "compare",
    "explain",
    "export",
    "features",
    "find_nodules",
    "init",
    "predict",
    "profile",
    "report",
    "reproduce",
    "train",
]
