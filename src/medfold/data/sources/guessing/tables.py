"""Guesses the settings for a label table."""

from typing import Any

import pandas as pd

from medfold.config.schema.dataset import Columns
from medfold.data.keys.columns import names_an_id
from medfold.data.keys.words import split_words
from medfold.data.sources.guessing.guess import Guess
from medfold.data.sources.guessing.images import ImageTable
from medfold.data.sources.guessing.labels import is_demographic
from medfold.data.sources.layout import MOST_CLASSES
from medfold.data.sources.partitions import partition_of
from medfold.data.sources.rows import role_column
from medfold.data.spreadsheet import optional_column
from medfold.data.text import as_numbers, is_missing
from medfold.errors import first_few

_CASES = ("case", "case_id", "case_number", "case_no")
_ANNOTATORS = {"rad", "radiologist", "reader", "rater", "annotator", "grader", "observer", "expert"}
_MISTYPED_SHARE = 0.05


def guess_table(table: ImageTable, labels: Guess, companions: dict[str, Any]) -> Guess:
    source = table.known_source or "table"
    guess = Guess({"dataset": source})
    if source != "chexpert":  # It has two tables, and finds them itself.
        guess.set("dataset.table", str(table.path))
    if source != "table" or table.root != table.path.parent:
        guess.set("dataset.root", str(table.root))
    if not table.complete:
        guess.set("dataset.partial", True, "Some of the table's images are missing. Is the download whole?")
    if source != "table":
        return guess
    guess.settings |= {f"dataset.{key}": value for key, value in companions.items() if value}
    if table.views:
        guess.set("dataset.all_matches", True, "Each row's name is in several folders, and all are used.")
    rows = table.rows
    guess.set_column("image", table.images if table.images[1:] else table.images[0], table.versions)
    if table.images[1:]:
        guess.remarks["dataset.columns.image"] = "Each of these is a case, with its row's label. Or name one."
    guess.settings |= labels.settings
    guess.remarks |= labels.remarks
    guess.columns += labels.columns
    if table.masks:
        guess.set_column("mask", table.masks[0], table.masks[1:])
    patients = role_column(rows, Columns(), "patient")
    patients = optional_column(rows, *_CASES) if patients is None else patients
    if patients is not None:
        guess.set_column("patient", str(patients.name))
    splits = [n for n in rows if rows[n].nunique() in (2, 3) and all(map(partition_of, rows[n].unique()))]
    if splits and not companions["part_tables"]:
        guess.set_column("partition", splits[0], splits[1:])

    varies = rows.groupby(table.images[0]).nunique() > 1
    if not table.masks and varies[labels.columns].any(axis=1).mean() > _MISTYPED_SHARE:
        _combine(guess, [name for name in varies if varies[name].any()])
    taken = {*guess.columns, *table.versions, *table.masks, *table.synonyms}
    _offer_clinical(guess, rows[[name for name in varies if name not in taken and not varies[name].any()]])
    return guess


def _combine(guess: Guess, varying: list[str]) -> None:
    who = next((name for name in varying if not _ANNOTATORS.isdisjoint(split_words(name))), None)
    remark = "An image has several rows, and gets each label that any of them gives. Or: majority"
    remark += f", with dataset.columns.annotator: {who}." if who else "."
    guess.set("dataset.labels.combine", "any", remark)


def _offer_clinical(guess: Guess, rows: pd.DataFrame) -> None:
    """Age and sex are kept. The rest is only offered, as it may name people or give the label away."""
    offered = []
    for name, cells in rows.items():
        count = cells[~is_missing(cells)].nunique()
        repeats = count <= min(MOST_CLASSES, len(cells) / 2)
        if count > 1 and not names_an_id(str(name)) and (repeats or as_numbers(cells, 0.9) is not None):
            offered.append(str(name))
    if offered:
        kept = [name for name in offered if is_demographic(name)]
        others = first_few((name for name in offered if name not in kept), 30)
        remark = "For the cohort table and subgroups." + f" Could also hold: {others}." * bool(others)
        guess.set("dataset.columns.clinical", kept, remark)
