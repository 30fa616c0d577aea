"""Puts DICOM frames in their order, and in their place in the patient."""

from dataclasses import replace

import numpy as np
from pydicom import Dataset

from medfold.errors import UserError
from medfold.imaging.dicom import SAME_COSINE, SAME_PLACE_MM
from medfold.imaging.formats.dicom_values import lookup
from medfold.imaging.geometry import Geometry
from medfold.imaging.image import Image, check_size

Frame = tuple[Dataset, int]

WIDEST_GAP = 4.5
"""Times the usual gap. A wider one means missing slices, unless it is the gap of a run of thick slices."""
RUN = 3
TIMES = ("TemporalPositionIndex", "NominalCardiacTriggerDelayTime")


def arrange(image: Image, frames: list[Frame]) -> tuple[Image, Frame]:
    """The image in order of space, or of time if its frames show one place; and its middle frame."""
    positions = _vectors(frames, "ImagePositionPatient", 3)
    middle = frames[len(frames) // 2][0]  # the files of a series share a plane, but one file's frames may not
    orientations = _vectors([one for one in frames if one[0] is middle], "ImageOrientationPatient", 6)
    if positions is None or orientations is None or np.ptp(orientations, axis=0).max() > SAME_COSINE:
        return _in_time(image, frames)
    along_row, along_column = orientations[0, :3], orientations[0, 3:]
    normal = np.cross(along_row, along_column)
    if not normal.any():
        return _in_time(image, frames)
    row_mm, column_mm = image.spacing or (1.0, 1.0)
    steps = np.array([normal, along_column * row_mm, along_row * column_mm])
    if not image.is_stack:
        return replace(image, plane=Geometry(positions[0], steps)), frames[0]
    heights = positions @ normal
    if np.ptp(heights) < SAME_PLACE_MM:
        return _in_time(image, frames)

    order = np.argsort(heights)
    array, places = _evenly_spaced(image.array[order], heights[order])
    first, last = positions[order[[0, -1]]]
    steps[0] = (last - first) / (len(array) - 1)
    image = replace(image, array=array, stored_slices=places[np.argsort(order)])
    return image.placed(first, steps), frames[order[len(order) // 2]]


def _vectors(frames: list[Frame], name: str, length: int) -> np.ndarray | None:
    """None if any is absent or blank."""
    try:
        return np.array([list(map(float, lookup(f, name, n))) for f, n in frames]).reshape(
            len(frames), length
        )
    except (TypeError, ValueError):
        return None


def _in_time(image: Image, frames: list[Frame]) -> tuple[Image, Frame]:
    """An enhanced file may store its frames in any order (PS3.3, C.7.6.17)."""
    times = [[lookup(file, name, frame) or 0 for name in TIMES] for file, frame in frames]
    order = sorted(range(len(frames)), key=times.__getitem__)
    if order != sorted(order):
        image = replace(image, array=image.array[order])
    return image, frames[order[len(order) // 2]]


def _evenly_spaced(array: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Interpolate slices at uneven gaps, so that world coordinates stay true; and where each then lies."""
    gaps = np.diff(heights)
    usual = np.quantile(gaps, 0.5, method="lower")
    if gaps.min() < SAME_PLACE_MM:
        raise UserError("several slices share a position; export each phase or echo as a series of its own")
    wide = gaps[gaps > WIDEST_GAP * usual]
    if len(wide) and (len(wide) < RUN or wide.max() > 1.1 * wide.min()):
        raise UserError(f"slices are missing: most are {usual:.3g} mm apart, but two are {gaps.max():.3g} mm")
    if np.abs(heights - np.linspace(heights[0], heights[-1], len(heights))).max() < 0.1 * usual:
        return array, np.arange(len(heights))
    thin = gaps[gaps < 0.75 * usual]  # a run of thinner slices would be lost at the usual gap
    step = np.median(thin) if len(thin) >= RUN else usual
    targets = np.linspace(heights[0], heights[-1], round(np.ptp(heights) / step) + 1)
    check_size(array.shape[1], array.shape[2], len(targets))
    even = np.empty((len(targets), *array.shape[1:]), np.float32)
    for number, place in enumerate(np.interp(targets, heights, np.arange(len(heights)))):
        below = min(int(place), len(array) - 2)
        even[number] = (below + 1 - place) * array[below] + (place - below) * array[below + 1]
    return even, np.interp(heights, targets, np.arange(len(targets)))
