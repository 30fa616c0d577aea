"""TIFF whose numbers Pillow refuses, such as float64, or hands over wrongly."""

from itertools import takewhile
from pathlib import Path

import numpy as np
from PIL.TiffImagePlugin import BITSPERSAMPLE, PHOTOMETRIC_INTERPRETATION, SAMPLEFORMAT, TiffImageFile

from medfold.errors import UserError
from medfold.imaging.image import check_size

MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
WHITE_IS_ZERO, SIGNED = 0, 2


def is_tiff(path: str) -> bool:
    with Path(path).open("rb") as file:
        return file.read(4) in MAGIC


def corrected(values: np.ndarray, page: TiffImageFile) -> np.ndarray:
    """Pillow's grey values as the tags mean them. It inverts only up to 8 bits, and ignores some signs."""
    bits, signed = page.tag_v2.get(BITSPERSAMPLE, (1,))[0], page.tag_v2.get(SAMPLEFORMAT, (1,))[0] == SIGNED
    if bits == 8 and signed:
        return values.view(np.int8)
    if bits == 32 and values.dtype.kind == "i" and not signed:
        return values.view(np.uint32)
    inverted = bits > 8 and page.tag_v2.get(PHOTOMETRIC_INTERPRETATION) == WHITE_IS_ZERO
    return _inverse(values) if inverted else values


def read_unusual_tiff(path: str) -> np.ndarray:
    """The leading pages of one size, as (pages, y, x, channels)."""
    import tifffile

    with tifffile.TiffFile(path) as file:
        if not file.pages:
            raise UserError("it is truncated")
        first = file.pages.first
        pages = list(takewhile(lambda page: page.shape == first.shape, file.pages))
        check_size(first.imagelength, first.imagewidth, len(pages) * first.samplesperpixel)
        values = np.stack([page.asarray() for page in pages])
    if "S" not in first.axes:
        values = values[..., np.newaxis]
    elif first.axes.startswith("S"):
        values = np.moveaxis(values, 1, -1)
    if values.shape[-1] > 4 or values.dtype.kind == "c":
        raise UserError(f"it has {values.shape[-1]} channels of {values.dtype}; save it as grey or RGB")
    values = values.astype(np.float32) if values.dtype == np.float16 else values
    return _inverse(values) if first.photometric == WHITE_IS_ZERO else values


def _inverse(values: np.ndarray) -> np.ndarray:
    return -values if values.dtype.kind == "f" else ~values
