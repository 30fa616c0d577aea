"""What one trained model said about one set of cases, beside the truth."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from medfold.evaluation.metrics import Metric, OneVsRest

_PER_CASE = ("truth", "log_odds", "called", "cases", "groups")


class Scoring(Protocol):
    """What scoring needs to know of a task."""

    @property
    def metrics(self) -> tuple[Metric, ...]: ...

    @property
    def positive_index(self) -> int | None: ...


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
    task: Scoring

    def columns(self) -> list[OneVsRest]:
        cells = zip(self.truth.T, self.log_odds.T, self.called.T, strict=True)
        return [
            OneVsRest(truth == 1, ~np.isnan(truth), log_odds, called) for truth, log_odds, called in cells
        ]

    def where(self, keep: np.ndarray) -> Self:
        return replace(self, **{name: getattr(self, name)[keep] for name in _PER_CASE})


ALL = -1
"""Stands for the fold, or the seed, of predictions that come from several."""


class Run(NamedTuple):
    fold: int
    seed: int


Trials = dict[Run, Predictions]
"""One variant's predictions for one part, from each of its folds and seeds."""


def joined(parts: Iterable[Predictions]) -> Predictions:
    first, *_ = parts = list(parts)
    arrays: dict[str, Any] = {name: np.concatenate([getattr(p, name) for p in parts]) for name in _PER_CASE}
    return replace(first, **arrays)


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
    return (scored.truth.T * _shares(scored)) @ scored.called


def outcome_counts(trials: Trials) -> np.ndarray:
    """For each class, the cases found, missed, falsely called and cleared, shared out in the same way."""
    scored = joined(trials.values())
    present, absent, called = scored.truth == 1, scored.truth == 0, scored.called
    kinds = present & called, present & ~called, absent & called, absent & ~called
    return np.column_stack([_shares(scored) @ kind for kind in kinds])


def _shares(scored: Predictions) -> np.ndarray:
    """Weights that add up to 1 for each case."""
    return 1 / np.bincount(scored.cases)[scored.cases]
