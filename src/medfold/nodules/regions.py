"""A candidate's voxels on the 1 mm grid, and their measures."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from medfold.nodules.rays import DIRECTIONS
from medfold.nodules.volume import box_around, offsets_in

LONGEST_RAY = 1.6  # in radii; a longer ray has left the nodule for a vessel or the wall


@dataclass(frozen=True)
class NoduleRegion:
    voxels: np.ndarray
    """A row of indices per voxel."""

    @property
    def centre(self) -> np.ndarray:
        return self.voxels.mean(axis=0)

    @property
    def volume_mm3(self) -> float:
        return float(len(self.voxels))

    @property
    def diameter_mm(self) -> float:
        """Of the sphere with the same volume."""
        return float(np.cbrt(6 * self.volume_mm3 / np.pi))

    @property
    def area_mm2(self) -> float:
        """Of the largest axial section."""
        return float(np.bincount(self.voxels[:, 0]).max())

    @property
    def overlap(self) -> float:
        """The share of the smaller of two neighbouring axial sections that the larger covers."""
        indices = self.voxels - self.voxels.min(axis=0)
        mask = np.zeros(indices.max(axis=0) + 1, bool)
        mask[tuple(indices.T)] = True
        areas = mask.sum(axis=(1, 2))
        return float(np.sum(mask[1:] & mask[:-1]) / max(np.minimum(areas[1:], areas[:-1]).sum(), 1))

    @property
    def elongation(self) -> float:
        """The longest principal axis over the shortest."""
        within_voxel = np.eye(3) / 12
        variances = np.linalg.eigvalsh(np.cov(self.voxels.T, bias=True) + within_voxel)
        return float(np.sqrt(variances[-1] / variances[0]))

    def could_be_nodule(self) -> bool:
        """Between 3 and 40 mm across, stacked through the slices, and no thread or sheet."""
        sized = 7 <= self.area_mm2 <= 1300 and 14 <= self.volume_mm3 <= 34_000
        return sized and self.overlap >= 0.6 and self.elongation <= 3


def cut_region(
    hu: np.ndarray, centre: np.ndarray, radius: float, lengths: np.ndarray, level: float
) -> NoduleRegion:
    """The largest connected set of voxels above `level` that the rays of these `lengths` enclose."""
    box = box_around(centre, LONGEST_RAY * radius + 1, hu.shape)
    bright = hu[box] >= level
    offsets = offsets_in(box, centre)[bright]
    limits = np.where(lengths < LONGEST_RAY * radius, lengths + 1, radius)
    bright[bright] = np.linalg.norm(offsets, axis=1) <= limits[(offsets @ DIRECTIONS.T).argmax(axis=1)]
    labels, _ = ndimage.label(bright)
    largest = np.bincount(labels[bright], minlength=2)[1:].argmax() + 1
    return NoduleRegion(np.argwhere(labels == largest) + np.array([side.start for side in box]))
