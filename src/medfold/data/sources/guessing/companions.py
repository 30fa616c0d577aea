"""Finds the tables that go with a label table: those of other parts, and those with further columns."""

import os
from contextlib import suppress
from dataclasses import replace

from medfold.data.keys.columns import names_an_id
from medfold.data.keys.words import split_words
from medfold.data.sources.guessing.guess import Guess
from medfold.data.sources.guessing.images import ImageTable
from medfold.data.sources.guessing.labels import DEMOGRAPHICS, guess_labels
from medfold.data.sources.guessing.tables import guess_table
from medfold.data.sources.partitions import table_part
from medfold.data.sources.table_rows import join_columns
from medfold.errors import UserError, first_few


def guess_with_companions(main: ImageTable, tables: list[ImageTable], label: str | None) -> tuple[Guess, int]:
    """The settings, and how many images they cover."""
    if main.known_source:
        return guess_table(main, Guess(), {}), len(main.files)

    def name(table: ImageTable) -> str:
        return os.path.relpath(table.path, main.path.parent)

    labels, others = guess_labels(main, label), [table for table in tables if table is not main]
    parts = _parts(main, others, {*main.images, *labels.columns})
    files = main.files.union(*(table.files for table in parts.values()))
    rows, joined, unused = main.rows, [], []
    for table in (table for table in others if all(table is not part for part in parts.values())):
        # What an image's patient or lesion is, a download often says in a second table.
        new = [column for column in table.rows if column not in main.rows]
        useful = any(names_an_id(c) or not DEMOGRAPHICS.isdisjoint(split_words(c)) for c in new)
        if useful and table.images == main.images and table.files & files:
            with suppress(UserError):
                if table.files & main.files:
                    rows = join_columns(rows, table.rows, main.images[0], name(table))
                joined.append(name(table))
                continue
        unused.append(name(table))
    complete = main.complete and all(table.complete for table in parts.values())
    settings = {"part_tables": {part: name(table) for part, table in parts.items()}, "join": joined}
    guess = guess_table(replace(main, rows=rows, complete=complete), labels, settings)
    if unused:
        guess.remarks["dataset.table"] = f"Not used: {first_few(unused)}."
    return guess, len(files)


def _parts(main: ImageTable, others: list[ImageTable], needed: set[str]) -> dict[str, ImageTable]:
    """`valid-acl.csv` goes with `train-acl.csv`."""
    if table_part(main.path) != "train":
        return {}
    words = set(split_words(main.path.stem))
    fitting = [table for table in others if needed <= set(table.rows) and not table.files & main.files]
    fitting.sort(key=lambda table: len(words.intersection(split_words(table.path.stem))))
    return {part: table for table in fitting if (part := table_part(table.path)) in ("val", "test")}
