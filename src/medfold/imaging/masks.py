"""Regions of interest on an image's grid, from a mask file or from a box or point."""

from pathlib import Path

import numpy as np

from medfold.errors import UserError
from medfold.imaging.image import Image
from medfold.imaging.mask_grid import onto_grid, size_of
from medfold.imaging.read import Unreadable, read_image, reading

LOSSY = ("JPEG", "WEBP", "video")


class EmptyMask(Unreadable):
    """A mask that marks nothing."""


def read_mask(path: str | Path, image: Image) -> np.ndarray:
    """Booleans with the shape `image.shape`: True where the mask is above zero."""
    mask = read_image(path)
    region = _marked(mask)
    if not region.any():
        raise EmptyMask(f"{path}: the mask is empty")
    with reading(str(path)):
        return onto_grid(region, mask, image)


def draw_box(
    image: Image, x: float, y: float, z: float | None, width: float | None, height: float | None
) -> np.ndarray:
    """A mask of a box with its top left corner at x, y, or of a point. All count the file's own pixels."""
    region = np.zeros(image.shape, bool)
    stored = slices = image.as_stored(region)
    if z is not None and image.stored_slices is not None:
        z = image.stored_slices[round(z)] if 0 <= round(z) < len(image.stored_slices) else -1
    if z is not None and image.is_stack:
        slices = stored[_span(z, None)]
    slices[..., _span(y, height), _span(x, width)] = True
    if not stored.any():
        raise UserError(
            f"its box or point at x={x:g}, y={y:g} lies outside its {size_of(stored.shape)} pixels"
        )
    return region


def _marked(mask: Image) -> np.ndarray:
    values = mask.array.max(axis=-1) if mask.colour else mask.array
    region = values > (values.max() / 2 if mask.format in LOSSY else 0)  # compression rings around edges
    if mask.indices is None:
        return region
    # A label map's background is entry 0, whatever its colour. But where a program only reduced the number
    # of colours, entry 0 is any of them; then black is the background, and it reaches along the edge.
    edge = np.concatenate([region[..., [0, -1], :].ravel(), region[..., [0, -1]].ravel()])
    return mask.indices > 0 if edge.mean() > 0.9 else region


def _span(start: float, length: float | None) -> slice:
    return slice(max(round(start), 0), max(round(start) + max(round(length or 1), 1), 0))
