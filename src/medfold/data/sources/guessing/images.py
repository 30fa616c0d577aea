"""Finds the columns of a table that name images and masks."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from medfold.data.keys.words import VARIANT, split_words
from medfold.data.sources.chexpert import from_patient_folder
from medfold.data.sources.files import Locator
from medfold.data.sources.guessing.cells import images_below, named_paths, same_images
from medfold.data.sources.masks import pair_masks
from medfold.data.sources.nested import lineage
from medfold.data.sources.partitions import partition_of, table_part
from medfold.data.sources.table import folder_hints
from medfold.data.spreadsheet import read_spreadsheet
from medfold.errors import UserError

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


@dataclass(eq=False)
class ImageTable:
    path: Path
    sheet: str | None
    """Where the workbook has several."""
    rows: pd.DataFrame
    root: Path
    images: list[str]
    """The columns that name different images."""
    versions: list[str]
    """Columns that name crops or other copies of them."""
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

    @property
    def part(self) -> str:
        return partition_of(self.sheet or "") or table_part(self.path) or "train"


def image_tables(path: Path, locator: Locator, label: str | None) -> Iterator[ImageTable]:
    """The table, or each sheet, if it names images. The sheet that is read by default comes first."""
    expected = [label, *label.split(",")] if label else LABEL_NAMES
    first = read_spreadsheet(path, expected)
    names = first.attrs["sheets"]
    sheets = {names[0] if names[1:] else None: first}
    for name in names[1:]:
        with suppress(UserError):  # It is empty, or holds notes.
            sheets[name] = read_spreadsheet(path, expected, name)
    return filter(None, (_image_table(path, sheet, rows, locator) for sheet, rows in sheets.items()))


def _image_table(path: Path, sheet: str | None, rows: pd.DataFrame, locator: Locator) -> ImageTable | None:
    rows = rows.loc[:, ~rows.columns.duplicated()]  # Reading the cases refuses such a column, if it is used.
    known = next((source for source, header in _KNOWN_HEADERS.items() if header <= set(rows)), None)
    named = rows[["Path"]].map(from_patient_folder) if known == "chexpert" else rows
    hints, below = folder_hints(rows, str(path)), images_below(locator)
    paths = {
        name: named_paths(named[name], hints, locator, below, bool(_MASK.search(name))) for name in named
    }
    by_row = {name: paths[name].map(lambda ps: {f for p in ps for f in below.get(p, [p])}) for name in named}
    files = {name: set[str]().union(*by_row[name]) for name in named}
    masks = [name for name in named if files[name] and _MASK.search(name)]
    pictures = pair_masks(locator.images)

    def rank(name: str) -> tuple[int, int, bool, bool]:
        cells = named[name][paths[name].index[paths[name].map(bool)]]
        counter = bool(cells.str.fullmatch(r"\d+").all())
        covered, distinct = len(files[name] & pictures.keys()), paths[name].explode().nunique()
        return covered // (3 if _is_copy(name) else 1), distinct, not counter, bool(_IMAGE.search(name))

    ranked = sorted((name for name in named if files[name] and name not in masks), key=rank, reverse=True)
    if not ranked:
        return None
    images, versions, taken = list[str](), list[str](), set[str]()
    for name in ranked:
        if not images or (not files[name] & taken and not named[name].str.fullmatch(r"\d*").all()):
            (versions if images and _is_copy(name) else images).append(name)
            taken |= files[name]
    found = pd.concat(paths[name] for name in images)
    views = _are_views(found[found.map(bool)])
    inner = "" if views else _one_copy(found)
    synonyms = [
        name
        for name in ranked
        if name not in images and same_images(by_row[name], [by_row[i] for i in images])
    ]
    masks.sort(key=lambda name: (rows[name] == "").sum())
    images = [name for name in rows if name in images]
    first = paths[images[0]].explode().dropna().astype(object)
    first = first[first.str.startswith(inner)].groupby(level=0).first().str.removeprefix(f"{inner}/")
    complete = bool(found.map(bool).all()) and found.index.nunique() == len(rows)
    return ImageTable(
        path,
        sheet,
        rows,
        locator.root / inner,
        images,
        versions,
        masks,
        synonyms,
        taken,
        first,
        complete,
        views,
        known,
    )


def _is_copy(column: str) -> bool:
    return not (VARIANT - {"orig", "original"}).isdisjoint(split_words(column))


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
