"""One rule for both when training stops and which weights are kept."""

import math
from collections.abc import Mapping, Sequence

from medfold.config.schema.training import EarlyStopping, Train

History = Sequence[Mapping[str, float]]
_ROUNDING = 1e-6
"""In 32 bits, two equal AUCs can differ by less than this."""


def best_epoch(history: History, rule: EarlyStopping) -> int:
    """The last epoch, counted from 1, that beat the best before it by more than `min_delta`."""
    if rule.monitor == "last":
        return len(history)
    # A validation part with one class has no AUC in any epoch; its loss still tells them apart.
    monitor = rule.monitor if rule.monitor and not math.isnan(history[0][f"val_{rule.monitor}"]) else "loss"
    sign, margin = (-1, rule.min_delta) if monitor == "loss" else (1, max(rule.min_delta, _ROUNDING))
    best, best_score = 0, -math.inf
    for epoch, row in enumerate(history, start=1):
        if (score := sign * row[f"val_{monitor}"]) > best_score + margin:
            best, best_score = epoch, score
    return best


def finished(history: History, train: Train) -> bool:
    waited = len(history) - best_epoch(history, train.early_stopping) if history else 0
    return len(history) == train.epochs or waited == train.early_stopping.patience
