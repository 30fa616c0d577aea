"""What every learner is given, and what it does."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from medfold.store.folder import TrialFolder
from medfold.store.manifest import TrialRecord
from medfold.tasks import Task

Pruner = Callable[[int, float], bool]
"""Told an epoch and its validation loss, says whether to give up."""


class Pruned(Exception):
    """A pruner ended the fit."""


class FitFailed(Exception):
    """A fit went wrong in a way that its message explains."""


class Inputs(Protocol):
    """What a model is given for each image: its pixels, or its features."""

    def __len__(self) -> int: ...

    def take(self, rows: np.ndarray) -> Self: ...


InputsT = TypeVar("InputsT", bound=Inputs)


@dataclass(frozen=True)
class Examples(Generic[InputsT]):
    ids: np.ndarray
    inputs: InputsT
    targets: np.ndarray
    """As the task makes them."""

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: np.ndarray) -> "Examples[InputsT]":
        return Examples(self.ids[rows], self.inputs.take(rows), self.targets[rows])


class FittedModel(Protocol):
    def predict(self, inputs: Any) -> np.ndarray:
        """Each class's log-odds, (n, classes), for the kind of inputs that it was fitted on."""


@dataclass(frozen=True)
class FitContext:
    """Where a fit keeps its files, and what it may build on."""

    folder: TrialFolder
    parent: TrialFolder | None = None
    """A finished trial whose model the fit starts from."""
    pruner: Pruner | None = None


class Learner(Protocol):
    @property
    def task(self) -> Task: ...

    def fit(self, train: Examples, val: Examples, place: FitContext) -> tuple[FittedModel, TrialRecord]:
        """Fit a model, save it in its folder, and say what that took. It never sees a test case."""


def class_members(targets: np.ndarray, task: Task) -> tuple[np.ndarray, np.ndarray]:
    """Two (n, classes) masks: the cases known to be in each class, and those known not to be."""
    truth = task.truth(targets)
    return truth == 1, truth == 0
