"""Blurs and samples batches of square float images, of shape (n, side, side)."""

from functools import cache

import numpy as np

_SAME_FILL = 6


def without_fill(thumbnails: np.ndarray) -> np.ndarray:
    """As floats. The fill around a turned picture gets its mean, as a bright edge drowns the detail."""
    from scipy.ndimage import minimum_filter

    images, side = thumbnails.astype(np.float32), thumbnails.shape[1]
    corners = images[:, [0, 0, -1, -1], [0, -1, 0, -1]]
    rows = np.flatnonzero((np.ptp(corners, axis=1) <= _SAME_FILL) & (corners[:, 0] > _SAME_FILL))
    shown = np.abs(images[rows] - corners[rows, :1, None]) > _SAME_FILL
    left, right = (
        np.where(shown.any(axis=2), each.argmax(axis=2), side) for each in (shown, shown[..., ::-1])
    )
    # Unlike a disc or a specimen on white, a turned rectangle is symmetric about its centre only.
    turned = 3 * np.abs(left - right[:, ::-1]).mean(1) + 1.5 < np.abs(left - left[:, ::-1]).mean(1)
    for row, start, end in zip(rows[turned], left[turned], side - right[turned], strict=True):
        inside = (start[:, None] <= np.arange(side)) & (np.arange(side) < end[:, None])
        if (inside := minimum_filter(inside, 3)).any():  # Its edge is partly fill.
            images[row, ~inside] = images[row, inside].mean()
    return images


def blurred(images: np.ndarray, sigma: float, side: int) -> np.ndarray:
    """A Gaussian blur, in the images' own pixels, taken at `side` by `side` points."""
    matrix = _gaussian(images.shape[1], sigma, side)
    return matrix.T @ (images.reshape(-1, len(matrix)) @ matrix).reshape(len(images), -1, side)


def sample(images: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each image's bilinear values at its own points. An image spans -1 to 1, and its border goes on."""
    count, side = images.shape[:2]
    x, y = ((each * (side / 2) + (side - 1) / 2).clip(0, side - 1.001) for each in (x, y))
    left, top = np.floor(x), np.floor(y)
    x -= left
    y -= top
    corner = (top * side + left).astype(np.intp)
    corner.T[...] += np.arange(count) * side**2
    a, b, c, d = (images.ravel()[step:].take(corner) for step in (0, 1, side, side + 1))
    a += x * (b - a)
    c += x * (d - c)
    return a + y * (c - a)


@cache
def grid(side: int) -> np.ndarray:
    """The x, the y and a 1 for the centre of each pixel, (3, side * side)."""
    y, x = (np.indices((side, side), np.float32).reshape(2, -1) + 0.5) * (2 / side) - 1
    return np.stack([x, y, np.ones_like(x)])


@cache
def _gaussian(source: int, sigma: float, target: int) -> np.ndarray:
    centres = (np.arange(target) + 0.5) * source / target - 0.5
    distances = (np.arange(source)[:, None] - centres) / sigma
    weights = np.exp(-(distances**2) / 2) * (np.abs(distances) < 4)  # tiny floats are slow
    return (weights / weights.sum(axis=0)).astype(np.float32)
