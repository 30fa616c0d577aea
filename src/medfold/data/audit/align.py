"""Lays one thumbnail over another, and measures whether they show the same fine detail.

A move is an affine map (2, 3) from the points of the first image to those of the second.
"""

from typing import NamedTuple

import numpy as np

from medfold.data.audit.sampling import blurred, grid, sample, without_fill
from medfold.data.pixels import Pixels
from medfold.imaging.prepare import THUMBNAIL

_BATCH = 64
_BLOCKS = 8
_FEWEST_BLOCKS = 10
_SHIFT, _SHIFT_IF_SMALL = 0.7, 0.4
"""The largest shift, in half widths. Beyond it, so little overlaps that it may agree by chance."""
_FALL_IF_SMALL = 0.2
"""Small copies agree this much better one level up, where chance matches of their few pixels do not."""
_STRIDE = 1.5
"""Noise makes the slopes seem steeper, and so plain steps too short."""
IDENTITY = np.eye(2, 3, dtype=np.float32)


class _Level(NamedTuple):
    side: int
    blur: float
    """In pixels of a thumbnail."""
    high_passes: tuple[float, ...]
    """A second one also removes smooth blobs, such as an optic disc, in which different people agree."""
    noise: float
    """Detail below this many grey levels is not amplified."""
    steps: int
    quantile: float
    """Of the blocks' correlations. A low one asks for more than a shared outline or caption."""
    least: float
    """The agreement that a pair needs to go on."""


_LEVELS = (
    _Level(16, blur=3.0, high_passes=(1.1,), noise=0.5, steps=0, quantile=0.6, least=0.6),
    _Level(24, blur=1.6, high_passes=(1.1,), noise=0.3, steps=5, quantile=0.25, least=0.7),
    _Level(32, blur=1.0, high_passes=(0.85, 0.85), noise=0.1, steps=2, quantile=0.25, least=0.35),
    _Level(48, blur=0.7, high_passes=(0.85, 0.85), noise=0.1, steps=2, quantile=0.25, least=0),
)


def agreements(thumbnails: Pixels, pairs: np.ndarray, moves: np.ndarray, small: np.ndarray) -> np.ndarray:
    """How well each pair's fine detail correlates, once its rough move has been refined.

    `small` marks the images with too few pixels to show anything at the last level.
    """
    moves, scores, small = moves.copy(), np.ones(len(pairs)), small[pairs].any(axis=1)
    for level in _LEVELS:
        scores[np.hypot(*moves[..., 2].T) > np.where(small, _SHIFT_IF_SMALL, _SHIFT)] = 0
        rows = np.flatnonzero((scores > 0) & ~(small & (level is _LEVELS[-1])))
        coarser = scores.copy()
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            first, second = (without_fill(thumbnails.read_grey(side)) for side in pairs[batch].T)
            moves[batch], scores[batch] = _align(first, second, moves[batch], level)
        if level is _LEVELS[-2]:
            scores[small] = np.minimum(scores, coarser - _FALL_IF_SMALL)[small]
        scores[scores < level.least] = 0
    return scores


def _align(
    first: np.ndarray, second: np.ndarray, moves: np.ndarray, level: _Level
) -> tuple[np.ndarray, np.ndarray]:
    """Better moves, and the agreement under them."""
    # Moved before its detail is taken, so that a zoomed copy shows detail of the same size.
    second = _warp(second, moves, min(2 * level.side, second.shape[1]))
    first, second, weights = _detail(first, level), _detail(second, level), _overlap(moves, level.side)
    if level.steps:
        second, corrections = _refine(first, second, weights, level.steps)
        moves = _compose(moves, corrections)
    return moves, _agreement(first, second, weights, level.quantile)


def _detail(images: np.ndarray, level: _Level) -> np.ndarray:
    """What a blur takes away, evened out so that a strong outline counts no more than faint texture."""
    detail = blurred(images, level.blur * images.shape[1] / THUMBNAIL, level.side)
    for sigma in level.high_passes:
        detail -= blurred(detail, sigma, level.side)
    return detail / np.sqrt(blurred(detail * detail, 1.5, level.side) + level.noise**2)


def _overlap(moves: np.ndarray, side: int) -> np.ndarray:
    """Weights that fade towards the borders of both images, where a copy may have been filled in."""
    first, second = (1 - x * x - y * y for x, y in (grid(side)[:2], moves.swapaxes(0, 1) @ grid(side)))
    return np.sqrt(first.clip(0) * second.clip(0)).reshape(-1, side, side)


def _refine(
    first: np.ndarray, second: np.ndarray, weights: np.ndarray, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """`second` moved onto `first`, and that move: by inverse compositional Lucas-Kanade steps."""
    count, side = first.shape[:2]
    slopes = np.stack(np.gradient(first, 2 / side, axis=(2, 1)), axis=1).reshape(count, 2, 1, -1)
    jacobian = (slopes * grid(side)).reshape(count, 6, -1)
    moved, moves = second, IDENTITY
    for _ in range(steps):
        error = moved - first
        weighted = jacobian * (weights / (1 + 4 * error * error)).reshape(count, 1, -1)  # outliers count less
        normal = weighted @ jacobian.mT + np.eye(6, dtype=np.float32)
        step = np.linalg.solve(normal, weighted @ error.reshape(count, -1, 1)).reshape(count, 2, 3)
        moves = _compose(moves, IDENTITY - _STRIDE * step)
        moved = _warp(second, moves, side)
    return moved, moves


def _warp(images: np.ndarray, moves: np.ndarray, side: int) -> np.ndarray:
    return sample(images, *moves.swapaxes(0, 1) @ grid(side)).reshape(-1, side, side)


def _compose(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    moves = outer[..., :2] @ inner
    moves[..., 2] += outer[..., 2]
    return moves


def _agreement(first: np.ndarray, second: np.ndarray, weights: np.ndarray, quantile: float) -> np.ndarray:
    """A quantile of the correlations in the blocks that overlap and are not flat."""
    width = first.shape[1] // _BLOCKS
    averaging = np.eye(_BLOCKS, dtype=np.float32).repeat(width, axis=0) / width

    def means(values: np.ndarray) -> np.ndarray:
        return (averaging.T @ values @ averaging).reshape(len(values), -1)

    area = means(weights)
    power = np.sqrt(means(weights * first**2) * means(weights * second**2))
    counted = (area > 0.25) & (power > 0.02 * area)
    correlations = np.where(counted, means(weights * first * second) / power.clip(1e-6), np.inf)
    counts = counted.sum(axis=1)
    quantiles = np.sort(correlations)[np.arange(len(first)), (counts * quantile).astype(int)]
    return np.where(counts >= _FEWEST_BLOCKS, quantiles, 0)
