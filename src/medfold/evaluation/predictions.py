"""What one trained model said about one set of cases, beside the truth."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from medfold.evaluation.arrays import log_sigmoid

_PER_CASE = ("truth", "log_odds", "called", "cases", "groups")


@dataclass(frozen=True)
class Predictions:
    """Arrays with a row per case and, where they have two axes, a column per class."""

    truth: np.ndarray
    """1 where the case has the class, 0 where it has not, NaN for an ignored cell."""
    log_odds: np.ndarray
    called: np.ndarray
    """True where the model says that the case has the class."""
    cases: np.ndarray
    """A number that names the case in every trial."""
    groups: np.ndarray
    """The number of the case's group. Groups are independent of each other; a group's cases are not."""
    exclusive: bool
    """Each case has exactly one class: the task is not multilabel."""
    positive: int | None = None
    """The column of the class that a binary task detects."""

    def where(self, keep: np.ndarray) -> Self:
        return replace(self, **{name: getattr(self, name)[keep] for name in _PER_CASE})


ALL = -1
"""Stands for the fold, or the seed, of predictions that come from several."""


class Run(NamedTuple):
    fold: int
    seed: int


Trials = dict[Run, Predictions]
"""One variant's predictions for one part, from each of its folds and seeds."""


def call(log_odds: np.ndarray, exclusive: bool, thresholds: np.ndarray | float = 0.0) -> np.ndarray:
    """Each label above its threshold, or the one class whose probability is the most times its own."""
    if not exclusive:
        return log_odds > thresholds
    margins = log_sigmoid(log_odds) - log_sigmoid(np.asarray(thresholds))
    return one_hot(margins.argmax(axis=1), margins.shape[1])


def joined(parts: Iterable[Predictions]) -> Predictions:
    first, *_ = parts = list(parts)
    return replace(first, **{name: np.concatenate([getattr(p, name) for p in parts]) for name in _PER_CASE})


def one_hot(numbers: np.ndarray, classes: int) -> np.ndarray:
    return numbers[:, None] == np.arange(classes)


def distinct_cases(trials: Trials) -> np.ndarray:
    return np.unique(np.concatenate([trial.cases for trial in trials.values()]))


def distinct_groups(trials: Trials) -> np.ndarray:
    return np.unique(np.concatenate([trial.groups for trial in trials.values()]))


def restrict(trials: Trials, cases: np.ndarray) -> Trials:
    """The trials' predictions for these cases alone."""
    kept = {run: trial.where(np.isin(trial.cases, cases)) for run, trial in trials.items()}
    return {run: trial for run, trial in kept.items() if len(trial.cases)}


def confusion(trials: Trials) -> np.ndarray:
    """True class by called class. A case that several trials scored is shared out among their calls."""
    scored = joined(trials.values())
    return (scored.truth.T / np.bincount(scored.cases)[scored.cases]) @ scored.called


def outcomes(trials: Trials) -> np.ndarray:
    """For each class, the cases found, missed, falsely called and cleared, shared out in the same way."""
    scored = joined(trials.values())
    present, absent, called = scored.truth == 1, scored.truth == 0, scored.called
    kinds = present & called, present & ~called, absent & called, absent & ~called
    return np.column_stack([1 / np.bincount(scored.cases)[scored.cases] @ kind for kind in kinds])
