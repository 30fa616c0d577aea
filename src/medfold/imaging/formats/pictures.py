"""PNG, JPEG, BMP, TIFF, WebP and GIF, recognised by their content."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageFile, ImageOps, ImageSequence
from PIL.TiffImagePlugin import TiffImageFile

from medfold.errors import UserError
from medfold.imaging.formats.tiff import corrected, is_tiff, read_unusual_tiff
from medfold.imaging.image import MAX_PIXELS, Image, check_size, merge_grey

FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "GIF")


def read_picture(path: str) -> Image:
    with _open(path) as file:
        if file is None:
            pages = read_unusual_tiff(path)
            array, colour = merge_grey(pages if len(pages) > 1 else pages[0])
            return Image(array, "TIFF", colour)
        name, count, indices = str(file.format), _count_pages(file), None
        check_size(file.height, file.width, count * len(file.getbands()))
        if count > 1:
            if file.mode == "P" and name == "TIFF":  # a GIF's later frames arrive as RGB
                indices = np.stack([np.asarray(page) for page in _pages(file, count)])
            channels = np.stack([_channels(page) for page in _pages(file, count)])
        elif file.mode in ("RGB", "RGBA") and ";16" in str(file.tile):
            channels = _deep_channels(path, name)
        else:
            channels = _channels(file)
            indices = np.asarray(file) if file.mode == "P" else None
    array, colour = merge_grey(channels)
    return Image(array, name, colour, indices=indices)


def count_pages(path: str) -> int:
    with _open(path) as file:
        return len(read_unusual_tiff(path)) if file is None else _count_pages(file)


@contextmanager
def _open(path: str) -> Iterator[ImageFile.ImageFile | None]:
    """None for a TIFF whose kind of numbers Pillow does not know."""
    # Given a path, Pillow would map the file, and that scrambles a TIFF that is stored on its side.
    with Path(path).open("rb") as stream:
        try:
            file = PIL.Image.open(stream, formats=FORMATS)
        except PIL.UnidentifiedImageError as error:
            if not is_tiff(path):
                raise UserError("it is in no format that medfold reads, or its header is damaged") from error
            file = None
        except PIL.Image.DecompressionBombError as error:
            raise UserError(f"it has more pixels than the limit of {MAX_PIXELS:,}; reduce it") from error
        yield file


def _pages(file: PIL.Image.Image, count: int) -> Iterator[PIL.Image.Image]:
    return islice(ImageSequence.Iterator(file), count)


def _count_pages(file: PIL.Image.Image) -> int:
    """The leading pages of one size; a smaller one is a preview or a level of a pyramid."""
    if file.format not in ("TIFF", "GIF"):
        return 1
    size, count = file.size, 0
    for page in ImageSequence.Iterator(file):
        if page.size != size:
            break
        count += 1
    file.seek(0)
    return count


def _deep_channels(path: str, name: str) -> np.ndarray:
    """Pillow keeps only the high byte of 16-bit colour, which leaves 12-bit data 16 grey levels."""
    import SimpleITK as sitk

    return sitk.GetArrayFromImage(sitk.ReadImage(path, imageIO=f"{name}ImageIO"))


def _channels(picture: PIL.Image.Image) -> np.ndarray:
    """The upright picture as (y, x, channels), with anything transparent laid on black."""
    picture.load()
    ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode.startswith(("L", "I", "F")) and len(picture.getbands()) == 1:
        values = np.asarray(picture)[..., np.newaxis]
        return corrected(values, picture) if isinstance(picture, TiffImageFile) else values
    if not picture.has_transparency_data:
        return np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))
    picture = picture.convert("RGBA")
    alpha = picture.getchannel("A")
    flat = PIL.Image.new("RGB", picture.size)
    flat.paste(picture, mask=alpha)
    if flat.getbbox() is None and alpha.getextrema()[0] == 0:  # a mask drawn in the alpha channel alone
        flat = alpha.convert("RGB")
    return np.asarray(flat)
