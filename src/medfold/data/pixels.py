"""Decode every image once, into a cache that folds, seeds, processes and later runs share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median_low

import numpy as np
import pandas as pd
import PIL.Image

from medfold.config.schema.preprocess import Preprocess
from medfold.data.cache import Progress, fill, keys_of
from medfold.data.render import Facts, View, render
from medfold.data.rows import rows_of
from medfold.data.spec import InputSpec
from medfold.errors import UserError
from medfold.imaging.prepare import THUMBNAIL
from medfold.imaging.read import Unreadable
from medfold.store.cache.arrays import Arrays
from medfold.store.cache.results import CachedResults, filling

LISTED = 20


class Pixels(Arrays):
    """Prepared images, which are read as (n, height, width, channels)."""

    @property
    def spec(self) -> InputSpec:
        file = self.files[0]
        return InputSpec(file.shape[:-1], file.shape[-1], np.dtype(file.dtype).name)

    def read_grey(self, rows: np.ndarray | slice) -> np.ndarray:
        """A new array of shape (n, height, width)."""
        return with_channels(self.read(rows), 1)[..., 0]


@dataclass(frozen=True)
class Decoded:
    facts: pd.DataFrame
    """A row per case, with the columns of `Facts`."""
    thumbnails: Pixels
    pixels: list[Pixels]
    """One for each of the settings."""


def decode(
    table: pd.DataFrame, settings: Sequence[Preprocess], cache: Path, progress: Progress | None = None
) -> Decoded:
    """Read what the cache lacks, in one parallel pass. One error names all files that cannot be used."""
    if table.empty:
        raise UserError("There are no images to read.")
    facts, squares, faults = render_missing(table, [None, *settings], cache, progress)
    if faults:
        raise UserError(_list_faults(list(faults.values())))
    thumbnails, *pixels = (as_pixels(squares[view]) for view in [None, *settings])
    return Decoded(pd.DataFrame(facts.values(), table.index, Facts._fields), thumbnails, pixels)


def render_missing(
    table: pd.DataFrame, views: Sequence[View], cache: Path, progress: Progress | None
) -> tuple[CachedResults, dict[View, CachedResults], dict[int, str]]:
    """The images' facts, their squares for each view, and why some rows have neither."""
    rows = rows_of(table)
    keys = keys_of(rows)
    facts = CachedResults(cache, "facts", None, keys)
    squares = {view: CachedResults(cache, "pixels", view, keys) for view in views}
    lacking = {view: results for view, results in squares.items() if results.missing}
    row_bytes = 1 + sum(3 * side_of(view) ** 2 for view in lacking)
    function = partial(render, list(lacking))
    return facts, squares, fill([facts, *lacking.values()], function, rows, progress, row_bytes=row_bytes)


def as_pixels(squares: CachedResults, channels: int | None = None) -> Pixels:
    """By default with one channel if every image is grey, else three. Others are converted once."""
    pixels = Pixels(*squares.places())
    channels = channels or max(file.shape[-1] for file in pixels.files)
    if all(file.shape[-1] == channels for file in pixels.files):
        return pixels
    converted = CachedResults(squares.cache, "pixels", [squares.name, channels], squares.keys)
    for keys, file in squares.entries:
        if file.shape[-1] == channels:
            converted.include(keys, file)
    with filling(converted):
        for number in converted.missing:
            converted.add(number, with_channels(pixels.read(slice(number, number + 1))[0], channels))
    return Pixels(*converted.places())


def with_channels(images: np.ndarray, channels: int) -> np.ndarray:
    """Grey as colour, or colour as grey. The channels are the last axis."""
    if images.shape[-1] == channels:
        return images
    if channels == 3:
        return images.repeat(3, axis=-1)
    stacked = PIL.Image.fromarray(images.reshape(-1, *images.shape[-2:]))
    return np.array(stacked.convert("L")).reshape(*images.shape[:-1], 1)


def require_fitting_masks(facts: pd.DataFrame) -> None:
    """For a study that uses the masks. Any other runs although some do not fit their images."""
    if faults := [fault for fault in facts["mask_fault"] if fault]:
        raise UserError(_list_faults(faults))


def typical_size(table: pd.DataFrame) -> int:
    """The median longer side of a few images from all over the table."""
    count = min(len(table), 3 if "frame" in table else 15)  # volumes are slow to read
    sample = rows_of(table.iloc[np.linspace(0, len(table) - 1, count, dtype=int)])
    sides: dict[str, int] = {}
    for row in sample:
        if row.path not in sides:
            try:  # the rows of a stacked array have one size, and the first is the quickest to reach
                image = row._replace(item=row.item and 0).read()
            except Unreadable:  # `decode` names it, along with all the others
                continue
            sides[row.path] = max(image.slices(image.array).shape[1:3])
    return median_low(sides.values() or [THUMBNAIL])


def side_of(view: View) -> int:
    size = view.size if view else THUMBNAIL
    assert size is not None, "preprocess.size is chosen before decoding"
    return size


def _list_faults(faults: list[str]) -> str:
    faults = list(dict.fromkeys(faults))
    lines = [f"{len(faults):,} {'file' if len(faults) == 1 else 'files'} cannot be used:", *faults[:LISTED]]
    if len(faults) > LISTED:
        lines.append(f"and {len(faults) - LISTED:,} more")
    return "\n  ".join(lines) + "\nReplace what is damaged, or take it out of the data."
