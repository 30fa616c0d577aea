"""Guesses the settings that read a folder or a table, for `medfold init`."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from medfold.data.sources.files import Locator, list_files
from medfold.data.sources.guessing.folders import guess_folders
from medfold.data.sources.guessing.guess import Guess
from medfold.data.sources.guessing.images import ImageTable, image_table
from medfold.data.sources.guessing.labels import NoLabels, guess_labels
from medfold.data.sources.guessing.tables import guess_table
from medfold.data.sources.masks import pair_masks
from medfold.data.sources.partitions import partition_of
from medfold.data.spreadsheet import SUFFIXES
from medfold.errors import UserError, first_few

_MOST_TABLES = 30


def guess_source(path: Path, label: str | None) -> Guess:
    """`label` is a column, several joined by commas, or a pattern with `{label}` in it."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Name a folder of images, or a label table.")
    if path.is_file():
        return _from_named_table(path, label)
    if any(path.glob("subset[0-9]/*.mhd")):
        return Guess({"dataset": "luna16", "dataset.root": str(path)})
    locator = Locator(path)
    images = pd.Series(list(pair_masks(locator.images)), dtype=object)
    if images.empty:
        archives = list_files(
            path, lambda file: file.suffix.lower() in (".zip", ".rar", ".7z", ".tar", ".gz")
        )
        raise UserError(f"{path} holds no images." + f" Unpack {first_few(archives)} first." * bool(archives))
    if label and "{label}" in label:
        return guess_folders(path, images, label)

    names = list_files(
        path, lambda file: file.suffix.lower() in (*SUFFIXES, ".txt") and not file.name.startswith("~")
    )
    names = sorted(names, key=lambda name: (name.endswith(".txt"), name.count("/")))[:_MOST_TABLES]
    tables, refusals = _labelled_tables([path / name for name in names], locator, label)
    folders = None
    with suppress(UserError):
        folders = None if label else guess_folders(path, images, None)
    if tables and (folders is None or sum(len(table.files) for table in tables) >= len(images) / 2):
        return _from_tables(tables, label)
    if folders:
        if unused := [name for name in names if not name.endswith(".txt")]:
            folders.remarks["dataset"] = f"Not used: {first_few(unused)}. To use a table, run init on it."
        return folders
    if refusals:
        raise refusals[0]
    if label:
        raise UserError(f"No table in {path} names its images, so there is no column {label!r} to predict.")
    return guess_folders(path, images, None)  # It says what is lacking.


def _from_named_table(path: Path, label: str | None) -> Guess:
    """Downloads often keep their tables in a folder beside the images' folder."""
    above = path.parent / ".."
    for root in (path.parent, above.resolve()):
        if root != path.parent and path.parent.resolve() in (Path.cwd(), Path.home()):
            break
        if table := image_table(path, Locator(root), label):
            return guess_table(table, label, {})
    raise UserError(
        f"No column of {path} names images below {path.parent}. Run init on a folder that holds both, or "
        "start with: medfold audit dataset=table dataset.table=FILE dataset.root=FOLDER"
    )


def _labelled_tables(
    paths: list[Path], locator: Locator, label: str | None
) -> tuple[list[ImageTable], list[UserError]]:
    """The tables that name images and labels, the likeliest first, and why others are of no use."""
    scored, unclear, unread = [], [], []
    for path in paths:
        try:
            table = image_table(path, locator, label)
        except UserError as error:
            unread += [error] * (path.suffix != ".txt")  # Most such files are notes.
            continue
        if table and "submission" not in path.name.lower():
            try:
                if not table.known_source:
                    guess_labels(table, label)
            except NoLabels as error:
                unclear.append((len(table.files), error))
            else:
                held_out = partition_of(path.stem) in ("val", "test")
                scored.append(((not held_out, len(table.files), bool(table.known_source)), table))
    scored.sort(key=lambda pair: pair[0], reverse=True)
    unclear.sort(key=lambda pair: -pair[0])
    return [table for _, table in scored], [*(error for _, error in unclear), *unread]


def _from_tables(tables: list[ImageTable], label: str | None) -> Guess:
    main, parts, unused = tables[0], {}, []
    needed = {*main.images, *guess_labels(main, label).columns} if not main.known_source else set()
    for table in tables[1:]:
        part = partition_of(table.path.stem)
        fits = partition_of(main.path.stem) == "train" and needed <= set(table.rows)
        if fits and part in ("val", "test") and part not in parts:
            parts[part] = table
        else:
            unused.append(table.path.name)
    guess = guess_table(main, label, parts)
    if unused:
        guess.remarks["dataset.table"] = f"Could also be: {first_few(unused)}."
    return guess
