"""Where a volume's voxels lie in the patient."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

ANY_HEIGHT_MM = 1e5
"""A 2D file does not say at which height it lies, so it is taken as a slice this thick."""


@dataclass(frozen=True, eq=False)
class Geometry:
    """World coordinates are LPS, in mm: x grows to the patient's left, y to the back, z to the head."""

    origin: np.ndarray
    """The centre of the first voxel, as (x, y, z)."""
    steps: np.ndarray
    """3 x 3: row i is the move in the world, as (x, y, z), of one step along the array's axis i."""
    axes: tuple[int, ...] = (0, 1, 2)
    """The axis of the file's own array that each axis came from."""
    flipped: tuple[int, ...] = ()
    """The axes that run the other way in the file."""

    @property
    def spacing(self) -> tuple[float, ...]:
        return tuple(np.linalg.norm(self.steps, axis=1).tolist())

    @property
    def direction(self) -> np.ndarray:
        """As in ITK: the columns are the unit vectors of the array's x, y and z axes."""
        return (self.steps.T / self.spacing)[:, ::-1]

    def to_world(self, index: np.ndarray) -> np.ndarray:
        """Array indices (..., 3) in z, y, x order, as world points in x, y, z order."""
        return self.origin + np.asarray(index) @ self.steps

    def to_index(self, point: np.ndarray) -> np.ndarray:
        """The inverse of `to_world`; the indices are fractional."""
        return (np.asarray(point) - self.origin) @ np.linalg.inv(self.steps)

    def reorient(self, stored: np.ndarray) -> np.ndarray:
        """A view, on this grid, of an array in the file's own order."""
        return np.flip(np.moveaxis(stored, self.axes, (0, 1, 2)), self.flipped)

    def as_stored(self, array: np.ndarray) -> np.ndarray:
        """The inverse of `reorient`."""
        return np.moveaxis(np.flip(array, self.flipped), (0, 1, 2), self.axes)

    def turned(self, shape: tuple[int, ...], axes: tuple[int, ...], flipped: tuple[int, ...]) -> "Geometry":
        """The grid of an array of this shape once its axes are put in that order, and those then flipped."""
        origin, steps = self.origin, self.steps[list(axes)]
        for axis in flipped:
            origin = origin + (shape[axes[axis]] - 1) * steps[axis]
            steps[axis] *= -1
        from_file = tuple(new for new, old in enumerate(axes) if (new in flipped) != (old in self.flipped))
        return Geometry(origin, steps, tuple(self.axes[axis] for axis in axes), from_file)


def canonical(shape: tuple[int, ...], origin: np.ndarray, steps: np.ndarray) -> Geometry:
    """A stored grid with its axes swapped and flipped to lie closest to the world's z, y and x."""
    cosines = (steps / np.linalg.norm(steps, axis=1, keepdims=True))[:, ::-1]
    axes = max(permutations(range(3)), key=lambda order: np.abs(cosines[order, range(3)]).sum())
    flipped = tuple(axis for axis in range(3) if cosines[axes[axis], axis] < 0)
    return Geometry(origin, steps).turned(shape, axes, flipped)
