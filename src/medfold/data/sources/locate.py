"""Finds the files that a whole column names."""

import re
from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from medfold.config.schema.dataset import Source
from medfold.data.sources.files import Locator, ambiguous, without_extension
from medfold.data.sources.masks import pair_masks
from medfold.data.sources.partitions import partition_of
from medfold.data.text import key
from medfold.errors import UserError, first_few
from medfold.imaging.read import SUFFIXES


def locate(
    typed: pd.Series, hints: pd.DataFrame, locator: Locator, source: Source, masks: bool = False
) -> pd.Series:
    """The file or folder of each cell, or several with one index. `hints` may name the folders above."""
    found, alternatives = candidates(typed, locator)
    if alternatives and (found.map(len) > 1).any():
        found = narrow(found, hints.loc[found.index], locator, masks)
        if len(unclear := found[found.map(len) > 1]) and not source.all_matches:
            raise ambiguous(typed[unclear.index[0]], unclear.iloc[0])
    missing = typed[found.map(len) == 0]
    if len(missing) == len(typed) or (len(missing) and not source.partial):
        names = first_few(f"{name} (row {row})" for row, name in missing.items())
        fix = (
            ", and that dataset.columns.image and .mask name the right columns."
            if len(missing) == len(typed)
            else ". To leave missing images out, set dataset.partial=true."
        )
        raise UserError(
            f"{len(missing):,} of the {len(typed):,} files in the column {typed.name!r} are not in "
            f"{locator.root}: {names}.\nCheck dataset.root{fix}"
        )
    return found.explode().dropna()


def candidates(typed: pd.Series, locator: Locator) -> tuple[pd.Series, bool]:
    """Each cell's list of paths, and whether these are alternatives rather than all meant.

    A looser reading is tried only where the stricter finds nothing in the whole column, so that one missing
    file never gets a substitute.
    """
    for cells in _readings(typed.astype(object).str.replace("\\", "/")):
        known = {cell: locator.matches(cell) if cell else [] for cell in cells.unique()}
        if few := len(known) < len(cells) / 10:  # A column of labels may name class folders.
            known = {
                c: [p for p in paths if p == c or p not in locator.folders] for c, paths in known.items()
            }
        if cells.str.fullmatch(r"\d*").all():  # Spreadsheets drop the zeros of `007`.
            taken = {path for paths in known.values() for path in paths}
            for cell in (cell for cell, paths in known.items() if cell and not paths):
                padded = (locator.matches(cell.zfill(width)) for width in range(len(cell) + 1, 9))
                known[cell] = [path for path in next(filter(None, padded), []) if path not in taken]
        if any(known.values()):
            return cells.map(known), True
    starting = defaultdict(list)  # `p7` for `p7_left.png` and `p7_right.png`
    for image in [] if few else locator.images:
        name = key(without_extension(image.rpartition("/")[2]))
        for gap in re.finditer("[ ._-]", name):
            starting[name[: gap.start()]].append(image)
    return typed.astype(object).map(lambda cell: starting.get(key(cell), [])), False


def narrow(found: pd.Series, hints: pd.DataFrame, locator: Locator, masks: bool) -> pd.Series:
    """Of files with one name, keeps the images or the masks, in the folders that the row's cells name."""
    images = pair_masks(locator.images)
    unclear = found[found.map(len) > 1]
    within: dict[str, dict[str, set[str]]] = {}
    for paths in unclear:
        if paths[0] not in within:
            within[paths[0]] = _by_folder([path for path in paths if (path in images) != masks] or paths)
    folders = [within[paths[0]] for paths in unclear]
    fitting = [[in_folder[""]] for in_folder in folders]
    for _, column in hints.loc[unclear.index].items():
        names = column.map({cell: _folder_key(cell) for cell in column.unique()})
        fits = [in_folder.get(name) if name else None for in_folder, name in zip(folders, names, strict=True)]
        if sum(map(bool, fits)) > 0.9 * len(fits):
            fitting = [[*sets, fit or set()] for sets, fit in zip(fitting, fits, strict=True)]
    narrowed = [sorted(set.intersection(*sorted(sets, key=len))) for sets in fitting]
    return pd.concat([found.drop(unclear.index), pd.Series(narrowed, unclear.index)]).loc[found.index]


def _by_folder(paths: list[str]) -> dict[str, set[str]]:
    index = defaultdict(set, {"": set(paths)})
    for path in paths:
        for folder in path.split("/")[:-1]:
            index[_folder_key(folder)].add(path)
    return index


def _folder_key(name: str) -> str:
    return partition_of(name) or key(name)


def _readings(cells: pd.Series) -> Iterator[pd.Series]:
    """As written; in another format; and each again without the folders that all cells start with."""
    while True:
        yield cells
        if cells.str.lower().str.endswith(SUFFIXES).all():
            yield cells.map(without_extension)
        first = cells.iloc[0].partition("/")[0]
        if not cells.str.startswith(f"{first}/").all() or partition_of(first):  # `test/1` is not `train/1`
            return
        cells = cells.str[len(first) + 1 :]
