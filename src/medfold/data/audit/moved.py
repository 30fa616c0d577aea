"""Finds copies that were turned, mirrored, zoomed or shifted, as saved augmentations are.

Each spot of an image votes for the image with the most similar spot, and the winners are aligned.
"""

import numpy as np
import pandas as pd

from medfold.data.audit.align import agreements
from medfold.data.audit.keypoints import keypoints
from medfold.data.audit.likeness import Likeness
from medfold.data.audit.neighbours import connect, nearest
from medfold.data.pixels import Pixels

_BATCH = 64
_LENGTH = 24
_VOTES = (3, 8, 8, 8)
"""The votes that a pair of groups needs in each round. Groups that grew vote again, and have more spots."""
_TRIES = 2


def moved_copies(thumbnails: Pixels, likeness: Likeness, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs (m, 2) of copies that are in different `groups`, and how well their detail agrees."""
    # Small shapes on black all match, once they may be turned and stretched.
    rows = np.flatnonzero(~likeness.plain)
    if len(rows) < 2:
        return np.empty((0, 2), dtype=np.int64), np.empty(0)
    images, vectors, axes = _spots(thumbnails, rows, likeness.sizes[:, 0] / likeness.sizes[:, 1])
    voters = np.arange(len(images))
    matches, cosines = np.column_stack([voters, voters]), np.empty(len(images), np.float32)
    found = []
    for votes in _VOTES:
        best, cosines[voters] = nearest(vectors[voters], groups[images[voters]])
        matches[voters, 1] = voters[best]
        elected, spent = _elect(groups[images[matches]], cosines, votes)
        spots, moves = _moves(matches[elected], axes)
        matches[spent, 1] = spent
        scores = agreements(thumbnails, images[spots], moves, likeness.small)
        copies = scores > likeness.copy_limits(images[spots])
        pairs = images[spots[copies]]
        found.append((pairs, scores[copies]))
        if not len(pairs):
            break
        groups = connect(groups.max() + 1, groups[pairs])[groups]
        voters = np.flatnonzero(np.isin(groups, groups[pairs])[images])
    pairs, scores = map(np.concatenate, zip(*found, strict=True))
    return pairs, scores


def _spots(thumbnails: Pixels, rows: np.ndarray, aspects: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each spot of the images in `rows`: its image, a unit vector that describes it, and its axes."""
    batches = np.array_split(rows, len(rows) // _BATCH + 1)
    described = (keypoints(thumbnails.read_grey(batch), aspects[batch]) for batch in batches)
    descriptors, axes = map(np.concatenate, zip(*described, strict=True))
    vectors = _whitened(descriptors.reshape(-1, descriptors.shape[2]))
    return rows.repeat(axes.shape[1]), vectors, axes.reshape(-1, 2, 3)


def _whitened(descriptors: np.ndarray) -> np.ndarray:
    """Unit vectors in which the commonest ways to differ no longer drown the others."""
    some = descriptors[:: len(descriptors) // 20_000 + 1].astype(np.float32)
    variances, directions = np.linalg.eigh(np.cov(some.T, dtype=np.float32))
    centre, projection = some.mean(axis=0), directions[:, -_LENGTH:] / variances[-_LENGTH:].clip(1e-6) ** 0.4
    vectors = np.vstack([(part - centre) @ projection for part in np.array_split(descriptors, 16)])
    vectors /= np.sqrt(np.vecdot(vectors, vectors)).clip(1e-6)[:, None]
    return vectors


def _elect(groups: np.ndarray, cosines: np.ndarray, least: int) -> tuple[np.ndarray, np.ndarray]:
    """The best match of each pair of groups that is worth aligning, and all the matches of those pairs."""
    order = np.argsort(-cosines, kind="stable")
    order = order[np.not_equal(*groups.T)[order]]
    keys = np.minimum(*groups.T)[order] * (groups.max() + 1) + np.maximum(*groups.T)[order]
    _, best, votes = np.unique(keys, return_index=True, return_counts=True)
    best, votes = best[votes >= least], votes[votes >= least]
    best = best[np.lexsort((best, -votes))]
    # Aligning a pair is slow, so each group gets only a few tries.
    sides = groups[order[best]].ravel()
    tries = pd.Series(sides).groupby(sides).cumcount().to_numpy().reshape(-1, 2)
    best = best[tries.min(axis=1) < _TRIES]
    return order[best], order[np.isin(keys, keys[best])]


def _moves(spots: np.ndarray, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of spots, the smaller one first, and the moves that lay it on the other.

    The first image sets the scale at which a pair is compared, and the one zoomed out has less to show.
    """
    areas = np.abs(np.linalg.det(axes[spots, :, :2]))
    spots = np.take_along_axis(spots, areas.argsort(axis=1, kind="stable"), axis=1)
    first, second = axes[spots.T]
    turn = second[..., :2] @ np.linalg.inv(first[..., :2])
    return spots, np.concatenate([turn, second[..., 2:] - turn @ first[..., 2:]], axis=2)
