"""Guesses which columns of a table hold the labels."""

import itertools

import pandas as pd

from medfold.data.sources.guessing.guess import Guess
from medfold.data.sources.guessing.images import LABEL_NAMES, ImageTable
from medfold.data.sources.label_cells import MEANINGS
from medfold.data.sources.partitions import partition_of, words
from medfold.data.spreadsheet import find_column, optional_column
from medfold.data.text import column_key, is_missing, key, unify
from medfold.errors import UserError, first_few

MOST_CLASSES = 20
DEMOGRAPHICS = {"age", "sex", "gender", "male", "female"}
_LABEL_WORDS = {*LABEL_NAMES, "dx", "finding", "findings", "pathology", "disease", "grade", "level"}
_LABEL_WORDS |= {"cancer", "malignant", "malignancy", "tumor", "tumour"}
_NEVER_LABELS = DEMOGRAPHICS | {"fold", "split", "site", "hospital", "view", "side", "laterality", "eye"}
_MANY_FINDINGS = 5


class NoLabels(UserError):
    pass


def guess_labels(table: ImageTable, chosen: str | None) -> Guess:
    rows = table.rows.drop(columns=[*table.images, *table.masks])
    guess = Guess()
    if chosen:
        names = [chosen] if optional_column(rows, chosen) is not None else chosen.split(",")
        try:
            names = [str(find_column(rows, name.strip()).name) for name in names]
        except UserError as error:
            raise NoLabels(f"In {table.path}: {error}") from error
        if len(names) > 1:
            return _findings(rows[names])
        guess.set_column("label", names[0])
        return guess

    values = {name: set(unify(cells[~is_missing(cells)])) for name, cells in rows.items()}
    usable = [name for name in rows if not _NEVER_LABELS & set(words(name)) and _no_parts(values[name])]
    few = [name for name in usable if 2 <= len(values[name]) <= MOST_CLASSES or _joined(values[name])]
    few = [name for name in few if len(values[name]) < len(rows)]
    exact = [name for wanted in LABEL_NAMES for name in usable if column_key(name) == wanted]
    exact = [name for name in exact if len(values[name]) > 1]
    likely = [name for name in few if _LABEL_WORDS & set(words(name)) and name not in exact]
    likely.sort(key=lambda name: (all(map(str.isdigit, values[name])), len(words(name))))
    runs = itertools.groupby(
        rows, lambda name: name in usable and {*map(key, values[name])} <= MEANINGS.keys()
    )
    marks = max(([n for n in run if values[n]] for is_marks, run in runs if is_marks), key=len, default=[])
    one_hot = _one_hot(rows[marks])

    if not set(exact) & set(few) and (one_hot or len(marks) >= _MANY_FINDINGS):
        return _findings(rows[one_hot or marks])
    if named := sorted(exact, key=lambda name: name not in few) + likely:
        guess.set_column("label", named[0], named[1:])
    elif len(marks) > 1 and set(few) <= set(marks):
        return _findings(rows[marks])
    elif len(few) == 1 and len(rows.columns) - len(table.synonyms) == 1:
        guess.set_column("label", few[0])
    else:
        listed = first_few(few or rows, 20)
        several = " Join the columns of several findings with commas." * (len(marks) > 1)
        raise NoLabels(
            f"Say which column of {table.path} to predict, with --label. It could be: {listed}.{several}"
            if listed
            else f"{table.path} names images, but has no column of labels."
        )
    return guess


def _findings(cells: pd.DataFrame) -> Guess:
    guess = Guess()
    guess.set_column("labels", list(cells))
    if cells.apply(is_missing).any(axis=None):
        written = cells.map(lambda cell: MEANINGS.get(key(cell)) == "negative").any(axis=None)
        policy = "ignore" if written else "negative"
        guess.set("dataset.labels.blank", policy, "What an empty cell means: ignore, negative or positive.")
    return guess


def _one_hot(cells: pd.DataFrame) -> list[str]:
    """The longest run of neighbouring columns that has exactly one mark in each row."""
    marked = cells.apply(lambda c: c.map({t: MEANINGS.get(key(t)) == "positive" for t in c.unique()}))
    for width in range(cells.shape[1], max(1, cells.shape[1] - 3), -1):
        for start in range(cells.shape[1] - width + 1):
            if (marked.iloc[:, start : start + width].sum(axis=1) == 1).all():
                return list(cells.columns[start : start + width])
    return []


def _joined(values: set[str]) -> bool:
    return any("|" in value for value in values)


def _no_parts(values: set[str]) -> bool:
    return not all(map(partition_of, values)) or not values
