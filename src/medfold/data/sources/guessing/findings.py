"""Recognises labels that have a column for each class or finding."""

import itertools

import pandas as pd

from medfold.data.sources.guessing.guess import Guess
from medfold.data.sources.label_cells import MEANINGS
from medfold.data.text import is_missing, key


def longest_run(rows: pd.DataFrame, among: list[str], values: dict[str, set[str]]) -> list[str]:
    runs = (list(run) for is_among, run in itertools.groupby(rows, among.__contains__) if is_among)
    return max(([name for name in run if values[name]] for run in runs), key=len, default=[])


def one_hot_columns(cells: pd.DataFrame) -> list[str]:
    """The longest run of neighbouring columns that has exactly one mark in each row."""
    marked = cells.apply(lambda c: c.map({t: MEANINGS.get(key(t)) == "positive" for t in c.unique()}))
    for width in range(cells.shape[1], max(1, cells.shape[1] - 3), -1):
        for start in range(cells.shape[1] - width + 1):
            if (marked.iloc[:, start : start + width].sum(axis=1) == 1).all():
                return list(cells.columns[start : start + width])
    return []


def guess_findings(cells: pd.DataFrame) -> Guess:
    guess = Guess()
    guess.set_column("labels", list(cells))
    if cells.apply(is_missing).any(axis=None):
        written = cells.map(lambda cell: MEANINGS.get(key(cell)) == "negative").any(axis=None)
        policy = "ignore" if written else "negative"
        guess.set("dataset.labels.blank", policy, "What an empty cell means: ignore, negative or positive.")
    return guess
