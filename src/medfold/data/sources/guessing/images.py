"""Finds the columns of a table that name images and masks."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from medfold.data.sources.files import Locator
from medfold.data.sources.locate import candidates, narrow
from medfold.data.sources.masks import pair_masks
from medfold.data.sources.nested import lineage
from medfold.data.sources.table import folder_hints
from medfold.data.spreadsheet import read_spreadsheet
from medfold.imaging.read import is_image_file

LABEL_NAMES = (
    *("label", "labels", "class", "classification", "target", "diagnosis", "outcome", "category"),
    *("class_name", "diagnostic", "dx", "finding", "findings", "pathology"),
)
_KNOWN_HEADERS = {
    "nih": {"Image Index", "Finding Labels"},
    "chexpert": {"Path", "Enlarged Cardiomediastinum"},
}
_MASK = re.compile(r"mask|segmentation|outline|(?<![a-z])(seg|roi)(?![a-z])", re.IGNORECASE)
_IMAGE = re.compile(r"image|img|file|path|scan|name|id\b", re.IGNORECASE)
_SAMPLED_ROWS = 2000


@dataclass
class ImageTable:
    path: Path
    rows: pd.DataFrame
    root: Path
    images: list[str]
    """The columns that name different images."""
    masks: list[str]
    synonyms: list[str]
    """Other columns that name the same images, or their folders."""
    files: set[str]
    """The images that the table names."""
    paths: pd.Series
    """An image of each row that has one."""
    complete: bool
    views: bool
    """Whether each name stands for a file in each of several folders."""
    known_source: str | None = None
    named_by_user: bool = False


def image_table(path: Path, locator: Locator, label: str | None) -> ImageTable | None:
    """None if the table names no images."""
    rows = read_spreadsheet(path, [label, *label.split(",")] if label else LABEL_NAMES)
    rows = rows.loc[:, ~rows.columns.duplicated(keep=False)]
    known = next((source for source, header in _KNOWN_HEADERS.items() if header <= set(rows)), None)
    named = rows[["Path"]].map(lambda cell: "/".join(cell.split("/")[-3:])) if known == "chexpert" else rows
    hints, below = folder_hints(rows, str(path)), _images_below(locator)
    paths = {name: _paths(named[name], hints, locator, below, bool(_MASK.search(name))) for name in named}
    files = {
        name: {file for found in column for path in found for file in below.get(path, [path])}
        for name, column in paths.items()
    }
    masks = [name for name in named if files[name] and _MASK.search(name)]
    pictures = pair_masks(locator.images)

    def rank(name: str) -> tuple[int, int, bool, bool]:
        cells = named[name][paths[name].index[paths[name].map(bool)]]
        counter = bool(cells.str.fullmatch(r"\d+").all())
        covered, distinct = len(files[name] & pictures.keys()), paths[name].explode().nunique()
        return covered, distinct, not counter, bool(_IMAGE.search(name))

    ranked = sorted((name for name in named if files[name] and name not in masks), key=rank, reverse=True)
    if not ranked:
        return None
    images, taken = list[str](), set[str]()
    for name in ranked:
        if not images or (not files[name] & taken and not named[name].str.fullmatch(r"\d*").all()):
            images.append(name)
            taken |= files[name]
    found = pd.concat(paths[name] for name in images)
    views = _are_views(found[found.map(bool)])
    inner = "" if views else _one_copy(found)
    synonyms = [name for name in ranked if name not in images and named[name].nunique() > len(rows) / 10]
    masks.sort(key=lambda name: (rows[name] == "").sum())
    images = [name for name in rows if name in images]
    first = paths[images[0]].explode().dropna().astype(object)
    first = first[first.str.startswith(inner)].groupby(level=0).first().str.removeprefix(f"{inner}/")
    complete = bool(found.map(bool).all()) and found.index.nunique() == len(rows)
    return ImageTable(
        path, rows, locator.root / inner, images, masks, synonyms, taken, first, complete, views, known
    )


def _paths(
    cells: pd.Series, hints: pd.DataFrame, locator: Locator, below: dict[str, list[str]], masks: bool
) -> pd.Series:
    """Each filled cell's files or folder, with nothing at all if the column is not one of names."""
    cells = cells[(cells != "") & (cells.str.len() < 255)]
    nothing = pd.Series([], dtype=object)
    sample = cells.iloc[:: max(1, len(cells) // _SAMPLED_ROWS)]
    if cells.nunique() < 2 or not candidates(sample, locator)[0].map(bool).any():
        return nothing
    found, alternatives = candidates(cells, locator)
    if alternatives and (found.map(len) > 1).any():
        found = narrow(found, hints, locator, masks)
    hits = {path for paths in found for path in paths if path in below or is_image_file(locator.root / path)}
    found = found.map(lambda paths: [path for path in paths if path in hits])
    values = cells[found.map(bool)].nunique()
    # A label may be the name of a folder or the start of a file's name, and an age may be a file's number.
    if (not alternatives or hits & below.keys()) and values < max(5, len(cells) / 4):
        return nothing
    by_chance = cells.str.fullmatch(r"\d+").all() and values < min(len(cells) / 4, len(locator.images) / 2)
    if values < 2 or by_chance:
        return nothing
    return found if alternatives else found.map(lambda paths: _together(paths, below))


def _together(paths: list[str], below: dict[str, list[str]]) -> list[str]:
    """Files that are all meant count as one folder."""
    if len(paths) < 2:
        return paths
    below[f"{paths[0]}*"] = paths
    return [f"{paths[0]}*"]


def _images_below(locator: Locator) -> dict[str, list[str]]:
    below: dict[str, list[str]] = {}
    for image in locator.images:
        for folder in lineage(image.rpartition("/")[0]):
            below.setdefault(folder, []).append(image)
    return below


def _are_views(found: pd.Series) -> bool:
    """Files of one format in neighbouring folders, which no two rows share."""
    files = found.explode()
    alike = found.map(lambda paths: len({re.sub(r"[^/]*/(?=[^/]*$)", "", path) for path in paths}) == 1)
    return bool((found.map(len) > 1).mean() > 0.9 and alike.all() and files.is_unique)


def _one_copy(found: pd.Series) -> str:
    """Where the images come in several formats or sizes, the folder of one."""
    unclear = found[found.map(len) > 1]
    if unclear.empty:
        return ""
    for folder in lineage(min(unclear.iloc[0], key=len).rpartition("/")[0]):
        if all(sum(path.startswith(f"{folder}/") for path in paths) == 1 for paths in found if paths):
            return folder
    return ""
