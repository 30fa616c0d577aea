"""The bootstrap over groups. Every fold, seed and variant is scored on the same resamples."""

from functools import cached_property, partial

import numpy as np
from scipy.sparse import csc_array

from medfold.evaluation.metrics import Totals, totals
from medfold.evaluation.predictions import Predictions

_WEIGHTS_AT_ONCE = 2_000_000


class Bootstrap:
    """Draws of the groups with replacement. They are seeded, so a rebuilt report has the same intervals."""

    def __init__(self, groups: np.ndarray, resamples: int, seed: int = 0) -> None:
        self._groups = np.unique(groups)
        self._resamples, self._seed = resamples, seed

    def totals(self, trial: Predictions) -> Totals:
        """With a weighting for each resample."""
        rows = np.searchsorted(self._groups, trial.groups)
        width = max(_WEIGHTS_AT_ONCE // len(rows), 100)
        starts = range(0, self._resamples, width)
        weights = (self._counts[rows, start : start + width].astype(np.float32) for start in starts)
        blocks = [totals(trial, partial(_tally, block)) for block in weights]
        return {name: np.concatenate([block[name] for block in blocks], axis=-1) for name in blocks[0]}

    @cached_property
    def _counts(self) -> np.ndarray:
        """How often each group is drawn, with a column per resample."""
        size, random = len(self._groups), np.random.default_rng(self._seed)
        draws = (
            np.bincount(random.integers(size, size=size), minlength=size) for _ in range(self._resamples)
        )
        return np.stack([draw.astype(np.uint8) for draw in draws], axis=1)


def _tally(weights: np.ndarray, values: np.ndarray, bins: np.ndarray, size: int) -> np.ndarray:
    entries = values.astype(np.float32), bins, np.arange(len(bins) + 1)
    return csc_array(entries, shape=(size, len(bins))) @ weights
