"""Guesses the settings that read a folder or a table, for `medfold init`."""

import re
from dataclasses import replace
from operator import itemgetter
from pathlib import Path

import pandas as pd

from medfold.data.sources.files import Locator, list_files
from medfold.data.sources.guessing.companions import guess_with_companions
from medfold.data.sources.guessing.folders import guess_folders
from medfold.data.sources.guessing.guess import Guess
from medfold.data.sources.guessing.images import ImageTable, image_tables
from medfold.data.sources.guessing.labels import NoLabels, guess_labels
from medfold.data.sources.masks import pair_masks
from medfold.data.spreadsheet import SUFFIXES
from medfold.errors import UserError, first_few

_MOST_TABLES = 30
_ARCHIVES = (".zip", ".rar", ".7z", ".tar", ".gz", ".tgz")
_FOLDER_OF_TABLES = re.compile("label|annotation|truth|meta|csv|table|clinical", re.IGNORECASE)


def guess_source(path: Path, label: str | None) -> Guess:
    """`label` is a column, several joined by commas, or a pattern with `{label}` in it."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Name a folder of images, or a label table.")
    if path.is_file():
        return _from_named_table(path, label)
    if any(path.glob("subset[0-9]/**/*.mhd")):
        return Guess({"dataset": "luna16", "dataset.root": str(path)})
    locator = Locator(path)
    images = pd.Series(list(pair_masks(locator.images)), dtype=object)
    if images.empty:
        archives = list_files(path, lambda file: file.suffix.lower() in _ARCHIVES)
        raise UserError(f"{path} holds no images." + f" Unpack {first_few(archives)} first." * bool(archives))
    if label and "{label}" in label:
        return guess_folders(path, images, label)

    names = _table_names(path)
    tables, unread = _image_tables([path / name for name in names], locator, label)
    main, unclear = _best(tables, label)
    folders, refusals = None, unclear + unread
    try:
        if label:
            raise UserError(
                f"No table in {path} names its images, so there is no column {label!r} to predict."
            )
        folders = guess_folders(path, images, None)
    except UserError as error:
        refusals.append(error)
    if main:
        guess, count = guess_with_companions(main, tables, label)
        if folders is None or main.known_source or count >= len(images) / 2:
            return guess
    if folders is None:
        raise refusals[0]
    if unused := [name for name in names if not name.endswith(".txt")]:
        folders.remarks["dataset"] = f"Not used: {first_few(unused)}. To use a table, run init on it."
    return folders


def _from_named_table(path: Path, label: str | None) -> Guess:
    """Downloads often keep their tables in a folder beside the images' folder."""
    folder = path.absolute().parent
    for root in [path.parent, *[folder.parent] * bool(_FOLDER_OF_TABLES.search(folder.name))]:
        locator = Locator(root)
        if own := [replace(table, named_by_user=True) for table in image_tables(path, locator, label)]:
            main, unclear = _best(own, label)
            if main is None:
                raise unclear[0]
            beside = [path.parent / name for name in _table_names(path.parent) if "/" not in name]
            tables, _ = _image_tables([file for file in beside if file != path], locator, label)
            return guess_with_companions(main, own + tables, label)[0]
    raise UserError(
        f"No column of {path} names images below {path.parent}. Run init on a folder that holds both, or "
        "start with: medfold audit dataset=table dataset.table=FILE dataset.root=FOLDER"
    )


def _table_names(root: Path) -> list[str]:
    names = list_files(root, lambda file: file.suffix.lower() in (*SUFFIXES, ".txt"))
    names = [name for name in names if not re.search(r"(^|/)~|submission[^/]*$", name.lower())]
    return sorted(names, key=lambda name: (name.endswith(".txt"), name.count("/")))[:_MOST_TABLES]


def _image_tables(
    paths: list[Path], locator: Locator, label: str | None
) -> tuple[list[ImageTable], list[UserError]]:
    """The tables that name images, and why others cannot be read."""
    tables, errors = list[ImageTable](), []
    for path in paths:
        try:
            tables += image_tables(path, locator, label)
        except UserError as error:
            errors += [error] * (path.suffix != ".txt")  # Most such files are notes.
    return tables, errors


def _best(tables: list[ImageTable], label: str | None) -> tuple[ImageTable | None, list[UserError]]:
    """The most probable label table, and why others have no labels."""
    scored, errors = dict[Path, tuple[tuple[int, ...], ImageTable]](), list[tuple[int, UserError]]()
    for table in tables:
        try:
            doubt = 0 if table.known_source else guess_labels(table, label).doubt
        except NoLabels as error:
            errors.append((-len(table.files), error))
            continue
        score = table.part != "train", -len(table.files), doubt, "fold" in table.path.name.lower()
        # Of a workbook's sheets, the one that the user sees counts, unless it is held out.
        if table.path not in scored or score[0] < scored[table.path][0][0]:
            scored[table.path] = score, table
    best = min(scored.values(), key=itemgetter(0))[1] if scored else None
    return best, [error for _, error in sorted(errors, key=itemgetter(0))]
