"""What a study's images look like as a whole, so that quite different ones can be flagged later.

Each thumbnail becomes 39 numbers, of which only the mean and covariance are kept. No image can be read
from those.
"""

import msgspec
import numpy as np

from medfold.data.pixels import Pixels

_MOST_IMAGES, _FEWEST_GROUPS, _FOLDS, _BATCH = 1000, 10, 5, 256
_QUANTILES = np.array([0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98])
_USUAL_SHARE, _MARGIN = 0.95, 1.25
"""An image is unusual beyond this multiple of the distance that this share of held-out images keep within."""


class Appearance(msgspec.Struct, frozen=True):
    mean: list[float]
    precision: list[list[float]]
    limit: float = 0.0

    def distances(self, descriptions: np.ndarray) -> np.ndarray:
        """Mahalanobis distances."""
        offsets = descriptions - self.mean
        return np.sqrt((offsets @ self.precision * offsets).sum(axis=1))


def fit_appearance(thumbnails: Pixels, groups: np.ndarray) -> Appearance | None:
    """None if there are too few patients to tell what is usual."""
    rows = np.sort(np.random.default_rng(0).permutation(len(groups))[:_MOST_IMAGES])
    names, numbers = np.unique(groups[rows], return_inverse=True)
    if len(names) < _FEWEST_GROUPS:
        return None
    found, folds = describe(thumbnails.take(rows)), numbers % _FOLDS
    held_out = [_fit(found[folds != fold]).distances(found[folds == fold]) for fold in range(_FOLDS)]
    limit = _MARGIN * np.quantile(np.concatenate(held_out), _USUAL_SHARE)
    return msgspec.structs.replace(_fit(found), limit=float(limit))


def describe(thumbnails: Pixels) -> np.ndarray:
    """Each image's coarse layout, grey levels and texture, whatever its brightness and contrast."""
    starts = range(0, len(thumbnails), _BATCH)
    return np.concatenate([_describe(thumbnails.read_grey(slice(start, start + _BATCH))) for start in starts])


def _describe(images: np.ndarray) -> np.ndarray:
    values = images / np.float32(255)
    values = (values - values.mean((1, 2), keepdims=True)) / (values.std((1, 2), keepdims=True) + 0.01)
    ordered = np.sort(values.reshape(len(values), -1))
    levels, texture = ordered[:, (_QUANTILES * ordered.shape[1]).astype(int)], []
    for _ in range(4):
        changes = (np.diff(values, order, axis) for axis in (1, 2) for order in (1, 2))
        texture += [np.log(np.abs(change).mean((1, 2)) + 0.01) for change in changes]
        values = values[:, ::2] + values[:, 1::2]
        values = (values[:, :, ::2] + values[:, :, 1::2]) / 4
    return np.column_stack([values.reshape(len(values), -1), levels, *texture]).astype(float)


def _fit(descriptions: np.ndarray) -> Appearance:
    count, width = descriptions.shape
    mean, spread = descriptions.mean(axis=0), descriptions.std(axis=0) + 0.02
    scaled = (descriptions - mean) / spread
    # The fewer the images, the less their correlations are trusted.
    covariance = scaled.T @ scaled / count + (0.02 + 0.25 * width / count) * np.eye(width)
    return Appearance(mean.tolist(), (np.linalg.inv(covariance) / np.outer(spread, spread)).tolist())
