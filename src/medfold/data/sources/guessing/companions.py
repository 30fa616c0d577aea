"""Finds the tables that go with a label table: those with further rows, and those with further columns."""

import os
from contextlib import suppress
from dataclasses import replace

from medfold.data.keys.columns import names_an_id
from medfold.data.keys.words import split_words
from medfold.data.sources.guessing.guess import Guess
from medfold.data.sources.guessing.images import ImageTable
from medfold.data.sources.guessing.labels import guess_labels, is_demographic
from medfold.data.sources.guessing.tables import guess_table
from medfold.data.sources.table_rows import join_columns
from medfold.errors import UserError, first_few


def guess_with_companions(main: ImageTable, tables: list[ImageTable], label: str | None) -> tuple[Guess, int]:
    """The settings, and how many images they cover."""
    if main.known_source:
        return guess_table(main, Guess(), {}), len(main.files)

    labels = guess_labels(main, label)
    stacked = _stacked(main, tables, {*main.images, *labels.columns})
    files = set[str]().union(*(table.files for table in stacked))
    rows, joined, unused = main.rows, [], []
    for table in (table for table in tables if table not in stacked):
        # What an image's patient or lesion is, a download often says in a second table.
        new = [column for column in table.rows if column not in [*main.rows, *table.images]]
        alike = table.images == main.images or not any(names_an_id(c) for c in rows if c not in main.images)
        if alike and table.files & files and any(names_an_id(c) or is_demographic(c) for c in new):
            with suppress(UserError):
                if table.files & main.files:
                    rows = join_columns(rows, table.rows, main.images[0], _name(table, main))
                joined.append(_name(table, main))
                continue
        unused.append(_name(table, main))
    parts = dict[str, list[str]]()
    for table in stacked[1:]:
        parts.setdefault(table.part, []).append(_name(table, main))
    settings = {"sheet": main.sheet, "stack": parts.pop(main.part, []), "part_tables": parts, "join": joined}
    complete = all(table.complete for table in stacked)
    guess = guess_table(replace(main, rows=rows, complete=complete), labels, settings)
    if settings["stack"]:
        guess.remarks["dataset.stack"] = "These have the same columns and other images, so they are added."
    if unused:
        guess.remarks["dataset.table"] = f"Not used: {first_few(unused)}."
    return guess, len(files)


def _stacked(main: ImageTable, tables: list[ImageTable], needed: set[str]) -> list[ImageTable]:
    """The label table, and those with its columns and other images."""
    stacked, words = [main], set(split_words(_name(main, main)))
    # `valid-acl.csv` goes with `train-acl.csv` rather than `valid-meniscus.csv`, which has the same images.
    for table in sorted(tables, key=lambda table: -len(words.intersection(split_words(_name(table, main))))):
        # Whoever names one table of several wants only that one, with its other parts.
        rival = main.named_by_user and table.path != main.path and table.part in [t.part for t in stacked]
        fits = needed <= set(table.rows) and main.part in ("train", table.part) and table.root == main.root
        if fits and not rival and not any(table.files & other.files for other in stacked):
            stacked.append(table)
    return stacked


def _name(table: ImageTable, main: ImageTable) -> str:
    return os.path.relpath(table.path, main.path.parent) + f":{table.sheet}" * bool(table.sheet)
