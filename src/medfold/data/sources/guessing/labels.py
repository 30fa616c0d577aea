"""Guesses which columns of a table hold the labels."""

import re
from dataclasses import replace

import pandas as pd

from medfold.data.classes import MAX_CLASSES
from medfold.data.keys.columns import names_an_id
from medfold.data.keys.words import split_words
from medfold.data.sources.guessing.findings import guess_findings, longest_run, one_hot_columns
from medfold.data.sources.guessing.guess import Guess
from medfold.data.sources.guessing.images import LABEL_NAMES, ImageTable
from medfold.data.sources.guessing.patterns import folder_pattern
from medfold.data.sources.layout import MOST_CLASSES, columns_from_folders
from medfold.data.sources.partitions import partition_of
from medfold.data.spreadsheet import find_column, optional_column
from medfold.data.text import column_key, is_missing, key, unify
from medfold.errors import UserError, first_few

_DEMOGRAPHICS = {"age", "sex", "gender", "male", "female"}
_LABEL_WORDS = {*LABEL_NAMES, "disease", "grade", "level"}
_LABEL_WORDS |= {"cancer", "malignant", "malignancy", "tumor", "tumour"}
_NEVER_LABELS = {*_DEMOGRAPHICS, "fold", "split", "site", "hospital", "center", "centre", "source", "folder"}
_NEVER_LABELS |= {"view", "side", "laterality", "eye", "modality", "history", "operator", "machine", "train"}
_MARKS = {"0", "1", "-1"}
_MANY_FINDINGS = 5


class NoLabels(UserError):
    pass


def guess_labels(table: ImageTable, chosen: str | None) -> Guess:
    rows = table.rows.drop(columns=[*table.images, *table.versions, *table.masks])
    if chosen:
        return _chosen(rows, chosen, table)
    values = {name: _values(rows[name]) for name in rows}
    usable = [
        name for name in rows if _NEVER_LABELS.isdisjoint(split_words(name)) and _no_parts(values[name])
    ]
    varied = [name for name in usable if len(values[name]) > 1]
    few = [name for name in varied if len(values[name]) <= min(MOST_CLASSES, len(rows) - 1)]
    named = [name for wanted in LABEL_NAMES for name in varied if column_key(name) == column_key(wanted)]
    marks = longest_run(rows, [name for name in usable if values[name] <= _MARKS], values)
    one_hot = one_hot_columns(rows[marks])
    likely = [name for name in few if not _LABEL_WORDS.isdisjoint(split_words(name))]
    likely.sort(key=lambda name: (all(map(str.isdigit, values[name])), len(split_words(name))))
    likely += [name for name in few if any(map(_is_diagnosis, values[name]))]
    folders = columns_from_folders(table.paths)["label"]
    innermost = table.paths.str.split("/").str[-2]
    alone = len(rows.columns) - len(table.synonyms) == 1

    # From the surest sign to the weakest. A list within a list is a column for each class or finding.
    signs: list[list[str] | list[list[str]]] = [
        [name for name in named if name in few and _same_division(rows[name], innermost)],
        [n for n in named if (n in few or _repeat(values[n], len(rows)))],
        [one_hot] if one_hot else [],
        [name for name in few if _same_division(rows[name], folders)],
        [marks] if len(marks) >= _MANY_FINDINGS else [],
        likely,
        named,
        [marks] if len(marks) > 1 and set(few) <= set(marks) else [],
        [n for n in few if alone and (folders.nunique() < 2 or all(map(str.isdigit, values[n])))],
    ]
    found = [choice for sign in signs for choice in sign]
    doubt = next((place for place, sign in enumerate(signs) if sign), len(signs))
    for_ids_alone = not found and any(map(names_an_id, rows)) and not (few and table.named_by_user)
    in_classes = 2 <= folders.nunique() <= MOST_CLASSES
    if for_ids_alone and in_classes and (pattern := folder_pattern(table.paths, folders)):
        guess = Guess(doubt=doubt)
        guess.set("dataset.pattern", pattern, "The folders give the labels. For a column, use init --label.")
        return guess
    if not found:
        listed = first_few(few or rows, 20)
        several = " Join the columns of several findings with commas." * (len(marks) > 1)
        raise NoLabels(
            f"Say which column of {table.path} to predict, with --label. It could be: {listed}.{several}"
            if listed
            else f"{table.path} names images, but has no column of labels."
        )
    if isinstance(found[0], list):
        return replace(guess_findings(rows[found[0]]), doubt=doubt)
    guess = Guess(doubt=doubt)
    guess.set_column("label", found[0], list(dict.fromkeys(n for n in found if isinstance(n, str)))[1:])
    return guess


def is_demographic(column: str) -> bool:
    return not _DEMOGRAPHICS.isdisjoint(split_words(column))


def _chosen(rows: pd.DataFrame, chosen: str, table: ImageTable) -> Guess:
    names = [chosen] if optional_column(rows, chosen) is not None else chosen.split(",")
    try:
        names = [str(find_column(rows, name.strip()).name) for name in names]
    except UserError as error:
        raise NoLabels(f"In {table.path}: {error}") from error
    if len(names) > 1:
        return guess_findings(rows[names])
    guess = Guess()
    guess.set_column("label", names[0])
    return guess


def _values(cells: pd.Series) -> set[str]:
    values = cells.drop_duplicates()
    return set(values if len(values) > MAX_CLASSES else unify(values[~is_missing(values)]))


def _same_division(cells: pd.Series, folders: pd.Series) -> bool:
    pairs = pd.concat([cells, folders], axis=1, join="inner").drop_duplicates()
    return len(pairs) > 1 and (pairs.nunique() == len(pairs)).all()


def _is_diagnosis(value: str) -> bool:
    return bool(re.fullmatch(r"(ab)?normal|healthy|benign|malignant", key(value)))


def _repeat(values: set[str], rows: int) -> bool:
    """Many classes, or combinations of findings, but no free text."""
    return len(values) < rows / 4 or any("|" in value for value in values)


def _no_parts(values: set[str]) -> bool:
    return not all(map(partition_of, values)) or not values
