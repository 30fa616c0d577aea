"""What every reader returns, and the limits that every reader keeps."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from medfold.errors import UserError
from medfold.imaging.geometry import Geometry, canonical

MAX_PIXELS = 150_000_000
"""Of one picture or slice. The largest radiographs and mammograms have about 30 million."""
MAX_VALUES = 2_000_000_000
"""Of one volume or clip. A whole-body CT of 2,000 slices has about 520 million."""

SEVERAL_VOLUMES = "it holds several volumes; save each time point or channel as a file of its own"

AIR = -1000
PADDING_BELOW = -1500
"""No matter has a CT number this low; scanners fill the corners outside their field of view with one."""


class Curve(NamedTuple):
    """Maps values to grey levels from 0 (black) to 255: linear between its points, flat beyond them."""

    values: np.ndarray
    levels: np.ndarray

    @classmethod
    def ramp(cls, low: float, high: float) -> "Curve":
        return cls(np.array([low, high if high > low else low + 1.0]), np.array([0.0, 255.0]))


@dataclass(frozen=True, eq=False)
class Image:
    """A picture, volume or clip, in its real values."""

    array: np.ndarray
    """(y, x) for a picture, (z, y, x) for a volume or clip; colour adds a last axis of three."""
    format: str
    colour: bool = False
    spacing: tuple[float, ...] | None = None
    """Millimetres along each axis of the array, if the file states them; a clip has only y and x."""
    geometry: Geometry | None = None
    """The place in the patient, for a volume that states it."""
    hounsfield: bool = False
    """The values are CT numbers."""
    curve: Curve | None = None
    """The window or lookup table that the file asks to be shown with."""
    inverted: bool = False
    """Low values are shown white."""
    plane: Geometry | None = None
    """The place in the patient of a picture that states it, as the grid of a volume of one slice."""
    stored_slices: np.ndarray | None = None
    """Where along `geometry.as_stored` each DICOM slice lies, if they were reordered or interpolated."""
    indices: np.ndarray | None = None
    """Each pixel's entry in the palette, for a picture that has one."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The array's shape without its colour axis, which is also the shape of a mask."""
        return self.array.shape[:-1] if self.colour else self.array.shape

    @property
    def is_stack(self) -> bool:
        return len(self.shape) == 3

    @property
    def slice_axis(self) -> int:
        """Thick slices are taken as they were acquired; any other volume is cut axially."""
        if self.geometry is None:
            return 0
        if 1 in self.shape:
            return self.shape.index(1)
        spacing = self.geometry.spacing
        return int(np.argmax(spacing)) if max(spacing) > 1.5 * sorted(spacing)[1] else 0

    @property
    def pixel_spacing(self) -> tuple[float, ...] | None:
        """Millimetres between the rows and between the columns of a slice."""
        if self.spacing is None or len(self.spacing) == 2:
            return self.spacing
        return tuple(mm for axis, mm in enumerate(self.spacing) if axis != self.slice_axis)

    def slices(self, array: np.ndarray) -> np.ndarray:
        """A view of this image's array, or of a mask on its grid, as upright slices; a picture has one."""
        if not self.is_stack:
            return array[np.newaxis]
        axis = self.slice_axis
        return np.moveaxis(array[::-1], axis, 0) if axis else array

    def as_stored(self, array: np.ndarray) -> np.ndarray:
        """A view of this image's array, or of a mask on its grid, in the order that the file has."""
        if self.plane:
            return self.plane.as_stored(array[np.newaxis]).squeeze(self.plane.axes[0])
        return self.geometry.as_stored(array) if self.geometry else array

    def placed(self, origin: np.ndarray, steps: np.ndarray) -> "Image":
        """This stack, which lies on the given grid, in the canonical orientation."""
        geometry = canonical(self.shape, origin, steps)
        array = np.ascontiguousarray(geometry.reorient(self.array))
        return replace(self, array=array, spacing=geometry.spacing, geometry=geometry)

    def as_picture(self) -> "Image":
        """This volume of one slice as an upright picture, which remembers its place."""
        assert self.geometry is not None
        axis = self.slice_axis
        axes = (axis, *(other for other in range(3) if other != axis))
        plane = self.geometry.turned(self.shape, axes, (1,) if axis else ())
        picture = self.slices(self.array)[0]
        return replace(self, array=picture, spacing=self.pixel_spacing, geometry=None, plane=plane)

    def finite(self) -> "Image":
        """NaN marks the background of many maps, so it becomes the lowest value."""
        if self.array.dtype.kind != "f" or (known := np.isfinite(self.array)).all():
            return self
        if not known.any():
            raise UserError("none of its values is a finite number")
        low, high = self.array[known].min(), self.array[known].max()
        return replace(self, array=np.nan_to_num(self.array, nan=low, neginf=low, posinf=high))


def merge_grey(array: np.ndarray) -> tuple[np.ndarray, bool]:
    """An array with a last axis of channels, as grey if they all agree, and whether it has colour."""
    first = array[..., 0]
    if array.shape[-1] < 3 or all(np.array_equal(first, array[..., channel]) for channel in (1, 2)):
        return first, False
    return array[..., :3], True


def check_size(height: int, width: int, layers: int = 1) -> None:
    """Refuse a header's size before anything is decoded. `layers` counts slices times channels."""
    if min(height, width, layers) < 1:
        raise UserError("it holds no pixels")
    if height * width > MAX_PIXELS:
        raise UserError(f"it has {width:,} x {height:,} pixels, and the limit is {MAX_PIXELS:,}; reduce it")
    if (values := math.prod((height, width, layers))) > MAX_VALUES:
        raise UserError(f"it has {values:,} values, and the limit is {MAX_VALUES:,}; crop or split it")
