"""Each case has one of two classes, of which one may be the disease to detect."""

from dataclasses import dataclass, replace

import numpy as np

from medfold.evaluation.classification import BINARY_METRICS
from medfold.tasks.base import Task
from medfold.tasks.multiclass import Multiclass


@dataclass(frozen=True)
class Binary(Multiclass):
    kind, metrics = "binary", BINARY_METRICS

    def with_classes(self, classes: tuple[str, ...], positive: str | None = None) -> Task:
        return type(self)(classes, positive) if len(classes) == 2 else Multiclass(classes)

    def with_positive(self, name: str) -> Task:
        return replace(self, positive=name)

    @property
    def modelled(self) -> list[int]:
        return [self.reported[-1]]

    def consistent(self, log_odds: np.ndarray) -> np.ndarray:
        return log_odds * self._signs

    def settled_thresholds(self, thresholds: np.ndarray) -> np.ndarray:
        return thresholds[self.modelled] * self._signs

    def can_fit_thresholds(self, rule: str) -> bool:
        return rule == "youden" or self.positive is not None

    def unit_truth(self, present: np.ndarray, found: np.ndarray, known: np.ndarray) -> np.ndarray:
        if (positive := self.positive_index) is None:
            return super().unit_truth(present, found, known)
        return self.truth(np.where(found[:, positive], positive, 1 - positive))

    @property
    def averaging(self) -> str:
        return f"The positive class is {self.positive}." if self.positive else super().averaging

    @property
    def calling(self) -> str:
        return super(Multiclass, self).calling

    @property
    def _signs(self) -> np.ndarray:
        """One class's log-odds are the other's, negated."""
        return np.where(np.arange(2) == self.modelled[0], 1, -1)
