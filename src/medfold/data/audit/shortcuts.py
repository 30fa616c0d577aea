"""Looks for what gives the label away without a look at the anatomy."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from medfold.data.cases import Cases, number_rows, text_column
from medfold.data.text import as_numbers
from medfold.store.manifest import Finding

_TELLING_AUC = 0.8
_STANDARD_ERRORS = 3.5
_BINS = 10
_EXPECTED_CASES = 15
"""Chance then leaves a level without any less than once in a million times."""


def check_shortcuts(
    cases: Cases, facts: pd.DataFrame, groups: np.ndarray, classes: np.ndarray
) -> Iterator[Finding]:
    # One image for each group and label, as a patient's images repeat the same evidence.
    rows = np.unique(number_rows(pd.DataFrame(classes).assign(group=groups)), return_index=True)[1]
    table, facts, classes = cases.table.iloc[rows], facts.iloc[rows], classes[rows]
    halves = np.random.default_rng(0).permutation(groups.max() + 1)[groups[rows]] % 2 == 0
    features = {
        "The image size": [number_rows(facts[["width", "height"]]), _bin(facts["width"] * facts["height"])],
        "The file format": [number_rows(facts[["format"]])],
        "The site": [pd.factorize(text_column(table, "site"))[0]],
        **{f"The column {name}": [_levels(table[name])] for name in cases.clinical if name != "site"},
    }
    for name, codings in features.items():
        aucs = np.max([_held_out_aucs(levels, classes, halves) for levels in codings], axis=0)
        if aucs.max() >= _TELLING_AUC:
            target = (
                "the classes apart"
                if len(cases.task.modelled) < len(cases.task.classes)
                else f"{cases.task.classes[aucs.argmax()]} from the rest"
            )
            message = f"{name} alone tells {target} (AUC {aucs.max():.2f}), and a model may exploit that."
            yield Finding("shortcut", message, "warning")
        elif name.startswith("The column") and (absent := _ruled_out(codings[0], classes)) is not None:
            ruled_out = cases.task.classes[absent]
            message = f"{name} has a value that rules out {ruled_out}, and a model may exploit that."
            yield Finding("shortcut", message, "warning")


def _ruled_out(levels: np.ndarray, classes: np.ndarray) -> int | None:
    """A class that is wholly absent at a level where many of its cases were to be expected."""
    expected = np.outer(np.bincount(levels), classes.mean(axis=0))
    found = np.column_stack([np.bincount(levels, has) for has in classes.T])
    absent = np.flatnonzero(((found == 0) & (expected >= _EXPECTED_CASES)).any(axis=0))
    return int(absent[0]) if len(absent) else None


def _levels(column: pd.Series) -> np.ndarray:
    numbers = as_numbers(column)
    if numbers is not None and numbers.nunique() > _BINS:
        return _bin(numbers)
    return pd.factorize(column, use_na_sentinel=False)[0]


def _bin(numbers: pd.Series) -> np.ndarray:
    """Bins of equal counts, with one more for missing values."""
    bins = min(_BINS, max(len(numbers) // 10, 2))
    return np.ceil(numbers.rank(pct=True) * bins).fillna(0).to_numpy(dtype=np.int64)


def _held_out_aucs(levels: np.ndarray, classes: np.ndarray, halves: np.ndarray) -> np.ndarray:
    """For each class, the AUC of its rate at each level, learnt on one half and scored on the other.

    It is 0.5 where chance could explain the result.
    """
    aucs = np.full(classes.shape[1], 0.5)
    if levels.min() == levels.max():
        return aucs
    for column, has in enumerate(classes.T):
        positives, negatives = has.sum(), (~has).sum()
        if not positives or not negatives:
            continue
        scores = np.empty(len(has))
        for half in (halves, ~halves):
            seen, hits = (np.bincount(levels[half], w, levels.max() + 1) for w in (None, has[half]))
            scores[~half] = ((hits + has.mean()) / (seen + 1))[levels[~half]]
        auc = (pd.Series(scores).rank()[has].mean() - (positives + 1) / 2) / negatives
        if auc - 0.5 > _STANDARD_ERRORS * np.sqrt((len(has) + 1) / (12 * positives * negatives)):
            aucs[column] = auc
    return aucs
