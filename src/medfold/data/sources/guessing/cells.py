"""Finds the images that a column's cells name, if it is a column of names."""

import pandas as pd

from medfold.data.sources.files import Locator
from medfold.data.sources.locate import candidates, narrow
from medfold.data.sources.nested import lineage
from medfold.imaging.read import is_image_file

_SAMPLED_ROWS = 2000


def named_paths(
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


def images_below(locator: Locator) -> dict[str, list[str]]:
    below: dict[str, list[str]] = {}
    for image in locator.images:
        for folder in lineage(image.rpartition("/")[0]):
            below.setdefault(folder, []).append(image)
    return below


def same_images(files: pd.Series, others: list[pd.Series]) -> bool:
    """Row by row. An age may be the number of an image, but not of the one in its own row."""
    own = sum(any(found & other.get(row, set()) for other in others) for row, found in files.items())
    return own > len(files) / 2
