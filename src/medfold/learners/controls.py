"""Two trivial predictors that show how much of a score needs no learning."""

from dataclasses import dataclass

import numpy as np

from medfold.data.pixels import Pixels
from medfold.learners.base import Examples, FitContext, FittedModel, Learner, class_members
from medfold.learners.calibration import platt
from medfold.store.manifest import TrialRecord
from medfold.tasks import Task

MAX_THUMBNAILS = 20_000
"""Training images that the lookup draws from; without a limit its cost grows with the square of the data."""
_CHUNK = 1024


class MajorityLearner(Learner):
    label = "majority"

    def fit(self, train: Examples, val: Examples, context: FitContext) -> tuple[FittedModel, TrialRecord]:
        return _Constant(self.task.trivial_log_odds(train.targets)), TrialRecord()


@dataclass(frozen=True)
class _Constant:
    log_odds: np.ndarray

    def predict(self, inputs: Pixels) -> np.ndarray:
        return np.tile(self.log_odds, (len(inputs), 1))


class ThumbnailLearner(Learner):
    label = "thumbnail"

    def fit(self, train: Examples, val: Examples, context: FitContext) -> tuple[FittedModel, TrialRecord]:
        rows = np.sort(np.random.default_rng(0).permutation(len(train))[:MAX_THUMBNAILS])
        inside, outside = class_members(train.targets[rows], self.task)
        lookup = _Lookup(_shrink(train.inputs.read_grey(rows)), inside, outside, self.task)
        scores, truth = lookup.predict(val.inputs), self.task.truth(val.targets)
        known = ~np.isnan(truth)
        lines = [
            platt(scores[known[:, c], c], truth[known[:, c], c] == 1) if known[:, c].any() else (1, 0)
            for c in self.task.modelled
        ]
        return _CalibratedLookup(lookup, *np.transpose(lines)), TrialRecord()


CONTROLS: dict[str, type[Learner]] = {"majority": MajorityLearner, "thumbnail": ThumbnailLearner}


@dataclass(frozen=True)
class _Lookup:
    """Predicts the nearest thumbnail's class. Odds fall with the squared distance to a class's nearest."""

    thumbnails: np.ndarray
    inside: np.ndarray
    outside: np.ndarray
    task: Task

    def predict(self, inputs: Pixels) -> np.ndarray:
        chunks = (inputs.read_grey(slice(start, start + _CHUNK)) for start in range(0, len(inputs), _CHUNK))
        return np.vstack([self._log_odds(_shrink(chunk)) for chunk in chunks])

    def _log_odds(self, queries: np.ndarray) -> np.ndarray:
        distances = _squares(self.thumbnails)[:, None] + _squares(queries) - 2 * self.thumbnails @ queries.T

        def closeness(members: np.ndarray) -> np.ndarray:
            farthest = queries.shape[1]
            nearest = [distances[column].min(axis=0, initial=farthest) for column in members.T]
            return -np.log(np.maximum(np.column_stack(nearest), 1e-4))

        inside = closeness(self.inside)
        return self.task.log_odds(inside - self.task.rivals(inside, closeness(self.outside), np.maximum))


@dataclass(frozen=True)
class _CalibratedLookup:
    """Distances know nothing of prevalence, so the validation images turn them into risks."""

    lookup: _Lookup
    slopes: np.ndarray
    intercepts: np.ndarray

    def predict(self, inputs: Pixels) -> np.ndarray:
        task = self.lookup.task
        return task.consistent(self.lookup.predict(inputs)[:, task.modelled] * self.slopes + self.intercepts)


def _shrink(thumbnails: np.ndarray) -> np.ndarray:
    """From 64 to 32 pixels a side, as rows of values in -0.5 to 0.5."""
    corners = (thumbnails[:, y::2, x::2].astype(np.float32) for y in (0, 1) for x in (0, 1))
    return np.reshape(sum(corners), (len(thumbnails), -1)) / np.float32(4 * 255) - np.float32(0.5)


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)
