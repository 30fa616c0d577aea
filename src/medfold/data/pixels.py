"""Decode every image once, into a cache that folds, seeds, processes and later runs share."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median_low

import msgspec
import numpy as np
import pandas as pd

from medfold.config.schema.preprocess import Preprocess
from medfold.data.cache import Pixels, PixelWriter, count_channels, filling, key_of
from medfold.data.parallel import map_images
from medfold.data.render import Facts, render
from medfold.data.rows import Row, rows_of
from medfold.errors import UserError
from medfold.imaging.prepare import THUMBNAIL
from medfold.imaging.read import Unreadable
from medfold.store.files import atomic, digest, write_bytes

__all__ = ["Decoded", "Pixels", "decode", "require_fitting_masks", "typical_size"]

Progress = Callable[[int, int], None]
View = Preprocess | None
"""Settings to prepare the images with; None stands for the thumbnails."""

INDEX = "index.msgpack"
LISTED = 20


@dataclass(frozen=True)
class Decoded:
    facts: pd.DataFrame
    """A row per case, with the columns of `Facts`."""
    thumbnails: Pixels
    pixels: list[Pixels]
    """One for each of the settings."""


class Index(msgspec.Struct):
    """The cached files hold the images in the order of reading."""

    numbers: list[int]
    """The row of the table that each image belongs to."""
    facts: list[Facts]


def decode(
    table: pd.DataFrame, settings: Sequence[Preprocess], cache: Path, progress: Progress | None = None
) -> Decoded:
    """Read what the cache lacks, in one parallel pass. One error names all files that cannot be used."""
    rows = rows_of(table)
    if not rows:
        raise UserError("There are no images to read.")
    folder = cache.absolute() / "pixels" / key_of(rows)
    views: list[View] = [None, *settings]
    index = _read_index(folder)
    if index is None or _missing(folder, views, len(rows)):
        with filling(folder):
            index = _read_index(folder)  # another process may have filled it
            missing = _missing(folder, views, len(rows)) if index else views
            if index is None or missing:
                index = _fill(folder, list(dict.fromkeys(missing)), rows, progress)
    order = np.argsort(index.numbers)
    facts = pd.DataFrame(index.facts).take(order).set_axis(table.index)
    thumbnails, *pixels = (_open(folder, view, order) for view in views)
    return Decoded(facts, thumbnails, pixels)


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


def _file(folder: Path, view: View) -> Path:
    return folder / f"{digest(view) if view else 'thumbnails'}.uint8"


def _size(view: View) -> int:
    size = view.size if view else THUMBNAIL
    assert size is not None, "preprocess.size is chosen before decoding"
    return size


def _read_index(folder: Path) -> Index | None:
    """None if it is absent or cut short, as after a power cut."""
    try:
        return msgspec.msgpack.decode((folder / INDEX).read_bytes(), type=Index)
    except (OSError, msgspec.DecodeError):
        return None


def _missing(folder: Path, views: list[View], count: int) -> list[View]:
    return [view for view in views if not count_channels(_file(folder, view), count, _size(view))]


def _open(folder: Path, view: View, order: np.ndarray) -> Pixels:
    path, size = _file(folder, view), _size(view)
    return Pixels(path, (size, size, path.stat().st_size // (len(order) * size**2)), order)


def _fill(folder: Path, views: list[View], rows: list[Row], progress: Progress | None) -> Index:
    index, faults, done = Index([], []), [], 0
    row_bytes = sum(3 * _size(view) ** 2 for view in views)
    with ExitStack() as stack:
        paths = [stack.enter_context(atomic(_file(folder, view))) for view in views]
        writers = [stack.enter_context(closing(PixelWriter(path))) for path in paths]
        for numbers, results in map_images(partial(render, views), rows, row_bytes):
            if isinstance(results, Unreadable):
                faults.append(str(results))
            elif not faults:
                index.numbers += numbers
                for facts, squares in results:
                    index.facts.append(facts)
                    for writer, square in zip(writers, squares, strict=True):
                        writer.append(square)
            done += len(numbers)
            if progress:
                progress(done, len(rows))
        if faults:
            raise UserError(_list_faults(faults))
    write_bytes(folder / INDEX, msgspec.msgpack.encode(index))
    return index


def _list_faults(faults: list[str]) -> str:
    faults = list(dict.fromkeys(faults))
    lines = [f"{len(faults):,} {'file' if len(faults) == 1 else 'files'} cannot be used:", *faults[:LISTED]]
    if len(faults) > LISTED:
        lines.append(f"and {len(faults) - LISTED:,} more")
    return "\n  ".join(lines) + "\nReplace what is damaged, or take it out of the data."
