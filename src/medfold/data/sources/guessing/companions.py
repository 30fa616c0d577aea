"""Finds the tables that go with a label table: those with further rows, and those with further columns."""

import os
from collections import defaultdict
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

    def name(table: ImageTable) -> str:
        return os.path.relpath(table.path, main.path.parent) + (f":{table.sheet}" if table.sheet else "")

    labels = guess_labels(main, label)
    needed, words = {*main.images, *labels.columns}, set(split_words(name(main)))
    stacked, others, files = [main], [], set(main.files)
    # `valid-acl.csv` goes with `train-acl.csv` rather than `valid-meniscus.csv`, which has the same images.
    for table in sorted(tables, key=lambda table: -len(words.intersection(split_words(name(table))))):
        # Whoever names one table of several wants only that one, with its other parts.
        wanted = (
            not main.named_by_user or table.path == main.path or all(table.part != t.part for t in stacked)
        )
        fits = needed <= set(table.rows) and main.part in ("train", table.part) and table.root == main.root
        if wanted and fits and not table.files & files:
            stacked.append(table)
            files |= table.files
        elif table is not main:
            others.append(table)
    rows, joined, unused = main.rows, [], []
    for table in others:
        # What an image's patient or lesion is, a download often says in a second table.
        new = [column for column in table.rows if column not in [*main.rows, *table.images]]
        alike = table.images == main.images or not any(names_an_id(c) for c in rows if c not in main.images)
        if alike and table.files & files and any(names_an_id(c) or is_demographic(c) for c in new):
            with suppress(UserError):
                if table.files & main.files:
                    rows = join_columns(rows, table.rows, main.images[0], name(table))
                joined.append(name(table))
                continue
        unused.append(name(table))
    parts = defaultdict(list)
    for table in stacked[1:]:
        parts[table.part].append(name(table))
    settings = {
        "sheet": main.sheet,
        "stack": parts.pop(main.part, []),
        "part_tables": {**parts},
        "join": joined,
    }
    complete = all(table.complete for table in stacked)
    guess = guess_table(replace(main, rows=rows, complete=complete), labels, settings)
    if settings["stack"]:
        guess.remarks["dataset.stack"] = (
            "These have the same columns and other images, so their rows are added."
        )
    if unused:
        guess.remarks["dataset.table"] = f"Not used: {first_few(unused)}."
    return guess, len(files)
