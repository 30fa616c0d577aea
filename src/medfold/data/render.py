"""What the pixel cache keeps of one image. This runs in the worker processes."""

import hashlib
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from medfold.config.schema.preprocess import Preprocess
from medfold.data.rows import Row
from medfold.errors import UserError
from medfold.imaging.image import Image
from medfold.imaging.prepare import prepare, thumbnails
from medfold.imaging.read import Unreadable, read_image

View = Preprocess | None
"""Settings to prepare the images with; None stands for the thumbnails."""


class Facts(NamedTuple):
    digest: str
    """A hash of the full-size values, whatever the file's format or mode."""
    header_digest: str
    """A hash of what else shapes the input: the file's window, polarity and spacing; empty if none."""
    mask_digest: str
    """A hash of the mask, box or point; empty if there is none."""
    mask_is_empty: bool
    mask_fault: str
    """Why a sound mask file does not fit its image; empty if it does."""
    width: int
    height: int
    format: str


def render(views: Sequence[View], image: Image, rows: list[Row]) -> list[tuple]:
    """Each row's facts, followed by a square (height, width, channels) for each view."""
    slices, rendered = image.slices(image.array), []
    height, width = slices.shape[1:3]
    header = _hash_header(image)
    for _, group in groupby(rows, lambda row: row[:-1]):  # rows that differ only in their frame
        same_region = list(group)
        region, mask = _region(same_region[0], image, any(v and (v.crop or v.tint) for v in views))
        frames = [_frame(row, len(slices)) for row in same_region]
        columns = [prepare(image, v, frames, region) if v else thumbnails(image, frames) for v in views]
        for frame, *squares in zip(frames, *columns, strict=True):
            facts = Facts(_hash(slices[frame]), header, *mask, width, height, image.format)
            rendered.append((facts, *map(np.atleast_3d, squares)))
    return rendered


def _region(row: Row, image: Image, needed: bool) -> tuple[np.ndarray | None, tuple[str, bool, str]]:
    """The region, and the facts about it."""
    try:
        region = row.region(image)
    except Unreadable as fault:
        if needed or row.mask is None:
            raise
        # A damaged file fails here again, and is listed with the others.
        return None, (_hash(read_image(row.mask).array), False, str(fault))
    return region, ("", False, "") if region is None else (_hash(np.packbits(region)), not region.any(), "")


def _frame(row: Row, count: int) -> int:
    if row.frame is None and count > 1:
        raise UserError(f"it holds {count} slices, where one picture was expected")
    if not 0 <= (row.frame or 0) < count:
        raise UserError(f"it has no slice {row.frame}; its slices are 0 to {count - 1}")
    return row.frame or 0


def _hash_header(image: Image) -> str:
    stated = (image.curve, image.spacing, image.inverted or None, image.hounsfield or None)
    return "-".join("" if value is None else _hash(np.array(value))[:8] for value in stated).rstrip("-")


def _hash(values: np.ndarray) -> str:
    values = np.ascontiguousarray(values, np.uint8 if values.dtype == np.uint8 else np.float32)
    content = hashlib.sha256(str(values.shape).encode())
    content.update(values.data)
    return content.hexdigest()[:24]
