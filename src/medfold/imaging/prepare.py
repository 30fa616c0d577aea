"""From an image to a network's input: window, crop, resize and filter."""

import math
from collections.abc import Sequence

import numpy as np
import PIL.Image

from medfold.config.schema.preprocess import Preprocess
from medfold.errors import UserError
from medfold.imaging.finish import finish
from medfold.imaging.image import Image, check_size
from medfold.imaging.windows import choose_curve, to_grey_levels

THUMBNAIL = 64

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""


def prepare(
    image: Image, settings: Preprocess, frames: Sequence[int] = (0,), region: np.ndarray | None = None
) -> list[np.ndarray]:
    """The given slices as uint8 squares, (size, size) or (size, size, 3). `region` is a mask."""
    assert settings.size is not None
    box = _field_of_view(image, settings, settings.size, region)
    squares = [_resize(picture, settings.size, box) for picture in _pictures(image, settings, frames)]
    if settings.tint:
        covers = _covers(image, frames, region)
        squares = [_tinted(s, _resize(c, settings.size, box)) for s, c in zip(squares, covers, strict=True)]
    return [finish(np.asarray(square), settings) for square in squares]


def thumbnails(image: Image, frames: Sequence[int] = (0,)) -> list[np.ndarray]:
    """Small views of whole slices, which no setting changes."""
    pictures = _pictures(image, Preprocess(), frames)
    return [np.asarray(_resize(picture, THUMBNAIL)) for picture in pictures]


def _pictures(image: Image, settings: Preprocess, frames: Sequence[int]) -> list[PIL.Image.Image]:
    curve, slices = choose_curve(image, settings), image.slices(image.array)
    return [PIL.Image.fromarray(to_grey_levels(slices[frame], curve, image.inverted)) for frame in frames]


def _covers(image: Image, frames: Sequence[int], region: np.ndarray | None) -> list[PIL.Image.Image]:
    if region is None or not region.any():
        raise UserError("preprocess.tint needs a mask or box, but its mask is empty or it has none")
    return [PIL.Image.fromarray(image.slices(region)[frame] * np.uint8(255)) for frame in frames]


def _tinted(square: PIL.Image.Image, cover: PIL.Image.Image) -> PIL.Image.Image:
    """Red is half picture and half region; green and blue keep the whole picture."""
    red, green, blue = square.convert("RGB").split()
    # Pillow's versions round a blend differently.
    mixed = (np.asarray(red, np.uint16) + np.asarray(cover)) // 2
    return PIL.Image.merge("RGB", (PIL.Image.fromarray(mixed.astype(np.uint8)), green, blue))


def _field_of_view(image: Image, settings: Preprocess, size: int, region: np.ndarray | None) -> Box | None:
    """What the input shows of each slice; None is all of it."""
    if not settings.crop and settings.spacing is None:
        return None
    height, width = image.slices(image.array).shape[1:3]
    left, top, right, bottom = _bounds(image, region) if settings.crop else (0, 0, width, height)
    row_mm, column_mm = image.pixel_spacing or (1.0, 1.0)
    if settings.spacing is not None:
        if image.pixel_spacing is None:
            raise UserError("it does not state its pixel spacing; leave out preprocess.spacing")
        side = size * settings.spacing
    elif right - left == bottom - top == 1:  # a point has no extent, so it keeps the image's resolution
        side = size * column_mm
    else:
        side = max((right - left) * column_mm, (bottom - top) * row_mm) * (1 + 2 * settings.margin)
    x, y = (left + right) / 2, (top + bottom) / 2
    half_width, half_height = side / column_mm / 2, side / row_mm / 2
    return x - half_width, y - half_height, x + half_width, y + half_height


def _bounds(image: Image, region: np.ndarray | None) -> Box:
    """The box that holds the region in every slice."""
    if region is None or not region.any():
        raise UserError("preprocess.crop needs a mask, box or point, but its mask is empty or it has none")
    rows, columns = np.nonzero(image.slices(region).any(axis=0))
    return int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1


def _resize(picture: PIL.Image.Image, size: int, box: Box | None = None) -> PIL.Image.Image:
    if box is not None:  # `crop` pads with black but takes whole pixels; `resize` takes the fractions
        left, top, right, bottom = *map(math.floor, box[:2]), *map(math.ceil, box[2:])
        check_size(bottom - top, right - left)
        picture = picture.crop((left, top, right, bottom))
        box = box[0] - left, box[1] - top, box[2] - left, box[3] - top
    return picture.resize((size, size), PIL.Image.Resampling.BILINEAR, box, reducing_gap=2)
