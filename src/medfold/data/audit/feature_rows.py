"""The audit of a table of ready-made features, whose rows stand in for images."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from medfold.data.audit.groups import Grouping, ties
from medfold.data.audit.neighbours import connect
from medfold.data.cases import FEATURE, LINKED, text_column
from medfold.data.render import Facts
from medfold.errors import first_few
from medfold.store.files import digest
from medfold.store.manifest import Finding

_MEASURED = 20
"""A feature with more different values than this is a measurement, which two cases do not share by chance."""
_GIVEAWAY_AUC = 0.99
_FEWEST_CASES = 10


def row_facts(table: pd.DataFrame) -> pd.DataFrame:
    features = _features(table)
    names = digest(list(features))
    rows = [Facts(digest(names, row.tobytes()), "", "", False, "", 0, 0, "") for row in features.to_numpy()]
    return pd.DataFrame(rows, index=table.index)


def group_rows(table: pd.DataFrame, facts: pd.DataFrame) -> Grouping:
    """Equal rows are copies if they agree in several measurements; a few categories agree by chance."""
    features = _features(table)
    telling = features.loc[:, features.nunique() > _MEASURED].count(axis=1) >= 5
    identical = connect(len(table), ties(np.where(telling, facts["digest"], "")))
    stated = [ties(text_column(table, name)) for name in ("patient", "unit", LINKED)]
    return Grouping(identical, identical, connect(len(table), ties(identical), *stated), 0)


def check_rows(table: pd.DataFrame, grouping: Grouping, classes: np.ndarray) -> Iterator[Finding]:
    if copies := len(table) - len(set(grouping.identical)):
        yield Finding("identical", f"Rows that repeat another's features: {copies:,}.", "handled")
    ranks = _features(table).rank(pct=True)
    gaps = [
        (ranks[has].mean() - ranks[~has].mean()).abs()  # The gap in mean rank is the AUC less 0.5.
        for has in classes.T
        if min(has.sum(), (~has).sum()) >= _FEWEST_CASES
    ]
    if names := dict.fromkeys(name for gap in gaps for name in gap.index[gap >= _GIVEAWAY_AUC - 0.5]):
        listed = first_few(name.removeprefix(FEATURE) for name in names)
        message = (
            f"These features alone give the label away: {listed}. "
            "If they come from the label, choose the others with dataset.columns.features."
        )
        yield Finding("shortcut", message, "warning")


def _features(table: pd.DataFrame) -> pd.DataFrame:
    return table.filter(regex=f"^{FEATURE}")
