"""The features of the rows that share one image file. This runs in the worker processes."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from medfold.config.schema.radiomics import Radiomics
from medfold.data.rows import Row
from medfold.errors import UserError
from medfold.imaging.image import Image
from medfold.radiomics.extraction import extract
from medfold.radiomics.region import UnusableRegion
from medfold.store.files import key_of

LUMA = np.array([19595, 38470, 7471]) / 65536
"""ITU-R 601's weights, as Pillow rounds them."""

Result = bytes | str
"""The features as float64 values, or the reason why there are none."""


def content_keys(image: Image, rows: list[Row]) -> list[tuple[bytes]]:
    """For each row, a hash of all that its features depend on."""
    return [
        (key_of(grey.tobytes() + mask.tobytes() + repr((mask.shape, spacing)).encode()),)
        for grey, mask, spacing in _regions(image, rows)
    ]


def measure(
    settings: Radiomics, perturb_seed: int | None, image: Image, rows: list[Row]
) -> list[tuple[Result]]:
    return [(_result(*region, settings, perturb_seed),) for region in _regions(image, rows)]


def _regions(image: Image, rows: list[Row]) -> Iterator[tuple[np.ndarray, np.ndarray, tuple[float, ...]]]:
    """Each row's grey values, mask and spacing."""
    region_of = cache(partial(Row.region, image=image))
    for row in rows:
        if image.is_stack and row.frame is None:
            raise UserError("it holds several slices, where one picture was expected")
        frame, region = row.frame or 0, region_of(row._replace(frame=None))
        assert region is not None, "rows without a mask are skipped earlier"
        yield _grey(image, frame), image.slices(region)[frame], image.pixel_spacing or (1, 1)


def _grey(image: Image, frame: int) -> np.ndarray:
    """A slice in its real values, with no display window, and with high values bright."""
    values = image.slices(image.array)[frame].astype(float)
    if image.colour:
        values = values @ LUMA if image.array.dtype.kind == "f" else np.floor(values @ LUMA + 0.5)
    return values.min() + values.max() - values if image.inverted else values


def _result(
    grey: np.ndarray,
    mask: np.ndarray,
    spacing: tuple[float, ...],
    settings: Radiomics,
    perturb_seed: int | None,
) -> Result:
    if perturb_seed is not None:
        from medfold.radiomics.perturb import perturb

        mask = perturb(mask, perturb_seed)
    try:
        return np.array([*extract(grey, mask, spacing, settings).values()]).tobytes()
    except UnusableRegion as reason:
        return str(reason)
