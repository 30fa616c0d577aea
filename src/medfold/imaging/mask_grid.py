"""Moves a mask from its own grid onto its image's."""

from dataclasses import replace

import numpy as np

from medfold.errors import UserError
from medfold.imaging.geometry import ANY_HEIGHT_MM, Geometry
from medfold.imaging.image import Image


def onto_grid(region: np.ndarray, mask: Image, image: Image) -> np.ndarray:
    """By world coordinates; if either file has none, the two can only agree in their stored order."""
    source, target = mask.geometry or mask.plane, image.geometry or image.plane
    if source is None or target is None or (image.is_stack and source.spacing[0] > ANY_HEIGHT_MM / 2):
        return _in_stored_order(mask.as_stored(region), image)
    volume, shape = region.reshape(_in_3d(mask)), _in_3d(image)
    if not mask.is_stack and not image.is_stack:
        source = _onto_plane(source, target)
    if _is_unplaced(mask, image, source, target):
        return _in_stored_order(mask.as_stored(region), image)
    if _has_a_slice_for_each_file(volume, source, image):
        assert image.stored_slices is not None
        return target.reorient(_spread(target.as_stored(volume), np.sort(image.stored_slices)))
    return _resample(volume, source, shape, target).reshape(image.shape)


def size_of(shape: tuple[int, ...]) -> str:
    return " x ".join(map(str, reversed(shape)))


def _in_3d(image: Image) -> tuple[int, ...]:
    return image.shape if image.is_stack else (1, *image.shape)


def _in_stored_order(stored: np.ndarray, image: Image) -> np.ndarray:
    region = np.zeros(image.shape, bool)
    view = image.as_stored(region)
    if image.stored_slices is not None and stored.shape == (len(image.stored_slices), *view.shape[1:]):
        stored = _spread(stored, image.stored_slices)
    outlines_clip = image.is_stack and not image.geometry and stored.shape == view.shape[1:]
    if stored.shape != view.shape and not outlines_clip:
        raise UserError(
            f"the mask has {size_of(stored.shape)} pixels, but its image has {size_of(view.shape)}"
        )
    view[...] = stored
    return region


def _spread(slices: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Each slice of the even grid takes the nearest of those that were scanned."""
    grid = np.arange(round(places.max()) + 1)
    return slices[np.abs(grid[:, np.newaxis] - places).argmin(axis=1)]


def _onto_plane(source: Geometry, target: Geometry) -> Geometry:
    """Two slices are in one plane if either is thick enough to reach the other."""
    offset = target.to_index(source.origin)[0] * target.steps[0]
    near = np.linalg.norm(offset) <= max(source.spacing[0], target.spacing[0]) / 2
    return replace(source, origin=source.origin - offset) if near else source


def _is_unplaced(mask: Image, image: Image, source: Geometry, target: Geometry) -> bool:
    """A picture that was saved from a bare array states the world's origin as its place."""
    if mask.is_stack or image.is_stack:
        return False
    assert mask.plane and image.plane
    corners = source.to_world(np.array([[0, 0, 0], [0, *mask.shape]]) - [0, 0.5, 0.5])
    if _holds(target, _in_3d(image), corners):
        return False
    return any(np.abs(_first_stored(one)).max() < 1e-3 for one in (mask, image))


def _first_stored(picture: Image) -> np.ndarray:
    assert picture.plane
    last = np.array(_in_3d(picture)) - 1
    return picture.plane.to_world(last * np.isin(range(3), picture.plane.flipped))


def _has_a_slice_for_each_file(region: np.ndarray, source: Geometry, image: Image) -> bool:
    """Viewers draw on uneven slices as they are, and save the mask with an even gap that is untrue."""
    if image.geometry is None or image.stored_slices is None:
        return False
    files, grid = len(image.stored_slices), image.as_stored(image.array).shape[:3]
    centre = source.to_world(np.array(region.shape) / 2)
    fits = files != grid[0] and image.geometry.as_stored(region).shape == (files, *grid[1:])
    return fits and _holds(image.geometry, image.shape, centre)


def _holds(grid: Geometry, shape: tuple[int, ...], points: np.ndarray) -> bool:
    indices = grid.to_index(points)
    return bool(((indices >= -1) & (indices <= shape)).all())


def _resample(region: np.ndarray, source: Geometry, shape: tuple[int, ...], target: Geometry) -> np.ndarray:
    """Match the grids through their world coordinates, taking the nearest voxel."""
    matrix = (target.steps @ np.linalg.inv(source.steps)).T
    offset = source.to_index(target.origin)
    drift = np.abs(matrix - np.eye(3)) @ (np.array(shape) - 1) + np.abs(offset)
    if region.shape == shape and drift.max() < 0.5:
        return region

    from scipy.ndimage import affine_transform

    resampled = affine_transform(region, matrix, offset, shape, order=0, mode="grid-constant")
    if not resampled.any() or not _holds(target, shape, source.to_world(np.argwhere(region))):
        raise UserError("the mask lies outside its image; check that it was drawn on this scan")
    return resampled
