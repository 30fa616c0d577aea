"""What every task offers. Arrays have a row per case and, unless they are targets, a column per class."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from medfold.errors import UserError
from medfold.evaluation.arrays import log_sigmoid, sigmoid
from medfold.evaluation.decision import Calibration
from medfold.evaluation.metrics import OVERALL, Metric, measure
from medfold.evaluation.predictions import Predictions, Trials
from medfold.store.manifest import TaskRecord

if TYPE_CHECKING:  # A study plans without PyTorch, so tasks import it only where they use it.
    from torch import Tensor


class Confusion(NamedTuple):
    counts: np.ndarray
    shares: np.ndarray
    columns: Sequence[str]
    row_title: str
    column_title: str


@dataclass(frozen=True)
class Task(ABC):
    classes: tuple[str, ...]
    positive: str | None = None
    """The class that a binary task detects, if it is known."""

    kind: ClassVar[str]
    metrics: ClassVar[tuple[Metric, ...]]
    noun: ClassVar[str]
    """What its classes are called."""
    read_as: ClassVar[str] = "multiclass"
    """The kind whose way of writing labels in a table it shares."""
    external_kind: ClassVar[str | None] = None
    """The `dataset.task` with which an external set is read."""

    @property
    def record(self) -> TaskRecord:
        return TaskRecord(self.kind, self.classes, self.positive)

    @property
    def positive_index(self) -> int | None:
        return self.classes.index(self.positive) if self.positive else None

    # Labels in a table of cases.

    @property
    @abstractmethod
    def label_columns(self) -> list[str]: ...

    @abstractmethod
    def targets(self, table: pd.DataFrame) -> np.ndarray:
        """What `loss` takes."""

    @abstractmethod
    def truth(self, targets: np.ndarray) -> np.ndarray:
        """1 where a case has a class, 0 where it has not, NaN for an ignored cell."""

    def strata(self, table: pd.DataFrame) -> np.ndarray:
        """For each case, the strata that it is in. Splits give each part its share of all."""
        return self.truth(self.targets(table)) == 1

    @abstractmethod
    def label_table(self, truth: np.ndarray, name: str = "label") -> pd.DataFrame:
        """The column or columns that hold this truth, or these calls."""

    @abstractmethod
    def holds(self, truth: np.ndarray) -> np.ndarray:
        """Whether each row is a possible label of this task."""

    def with_classes(self, classes: tuple[str, ...], positive: str | None = None) -> "Task":
        """The same kind of question about other classes."""
        return type(self)(classes)

    def with_positive(self, name: str) -> "Task":
        raise UserError(f"dataset.labels.positive needs two classes, but the task is {self.kind}. Remove it.")

    @abstractmethod
    def relabelled(self, table: pd.DataFrame, renaming: Mapping[str, str], task: "Task") -> pd.DataFrame:
        """The table with the other task's labels. Classes that `renaming` lacks go, and so may their rows."""

    @abstractmethod
    def learnable(self, classes_seen: int) -> bool: ...

    # From a model's outputs to calls.

    @property
    def outputs(self) -> int:
        return len(self.classes)

    @abstractmethod
    def log_odds(self, logits: np.ndarray) -> np.ndarray:
        """Each class's, against all others."""

    @abstractmethod
    def logits(self, log_odds: np.ndarray) -> np.ndarray:
        """The reverse of `log_odds`."""

    def consistent(self, log_odds: np.ndarray) -> np.ndarray:
        """Makes the log-odds of separate models, one for each of `modelled`, agree with each other."""
        return self.log_odds(self.logits(log_odds))

    @property
    def modelled(self) -> list[int]:
        """The classes that need a model of their own, where a model tells one class from the rest."""
        return list(range(len(self.classes)))

    def calibrate(self, log_odds: np.ndarray, calibration: Calibration) -> np.ndarray:
        if calibration.temperature == 1 and not calibration.offsets:
            return log_odds
        return self.log_odds(self.logits(log_odds) / calibration.temperature + (calibration.offsets or 0))

    def default_thresholds(self, class_weights: Sequence[float] | None) -> np.ndarray:
        """The thresholds on risks that call the classes which the weighted model found most probable."""
        return self.log_odds(-np.log([class_weights or [1] * self.outputs]))[0]

    def settled_thresholds(self, thresholds: np.ndarray) -> np.ndarray:
        """From thresholds that were fitted class by class."""
        return thresholds

    @abstractmethod
    def can_fit_thresholds(self, rule: str) -> bool: ...

    @abstractmethod
    def call(self, log_odds: np.ndarray, thresholds: np.ndarray | float = 0.0) -> np.ndarray:
        """A mask of the predicted classes. Thresholds are log-odds."""

    def leading(self, log_odds: np.ndarray, thresholds: np.ndarray | float) -> np.ndarray:
        """The class whose probability is the most times its cut-off."""
        return (log_sigmoid(log_odds) - log_sigmoid(np.asarray(thresholds))).argmax(axis=1)

    def prediction_table(self, log_odds: np.ndarray, called: np.ndarray) -> pd.DataFrame:
        scores = {"prob": sigmoid(log_odds), "logit": log_odds}
        tables = [
            pd.DataFrame(own, columns=[f"{name}_{c}" for c in self.classes]) for name, own in scores.items()
        ]
        return pd.concat([self.label_table(called, "predicted").convert_dtypes(), *tables], axis=1)

    def trivial_log_odds(self, targets: np.ndarray) -> np.ndarray:
        """What can be said of a case without a look at it."""
        truth = self.truth(targets)
        return np.log(((truth == 1).sum(axis=0) + 0.5) / ((truth == 0).sum(axis=0) + 0.5))

    # Units and scores.

    @property
    def has_findings(self) -> bool:
        """Whether one image can be enough to label its unit."""
        return self.positive is not None

    @abstractmethod
    def unit_truth(self, present: np.ndarray, found: np.ndarray, known: np.ndarray) -> np.ndarray:
        """From how many of a unit's images have each class, whether those are enough, and how many say."""

    @abstractmethod
    def log_loss(self, truth: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
        """The terms that add up to each case's cross-entropy. The truth may be soft."""

    def metric(self, name: str) -> Metric:
        return next(metric for metric in self.metrics if metric.name == name)

    def score(
        self, metric: str, targets: np.ndarray, log_odds: np.ndarray, weights: Sequence[float] | None = None
    ) -> float:
        """One overall figure, at the default thresholds of these class weights."""
        if not len(targets) or np.isnan(log_odds).any():
            return float("nan")
        cases, called = np.arange(len(targets)), self.call(log_odds, self.default_thresholds(weights))
        plain = self.with_classes(self.classes)  # Both of two classes count, whichever is the positive one.
        scored = Predictions(self.truth(targets), log_odds.astype(float), called, cases, cases, plain)
        return float(measure(scored)[self.metrics.index(self.metric(metric)), OVERALL])

    # Training and export.

    @abstractmethod
    def rivals(self, inside: np.ndarray, outside: np.ndarray, pick: "np.ufunc") -> np.ndarray:
        """What each class's figure is set against: that of its own other cases, or one `pick`ed of all."""

    @abstractmethod
    def loss(self, logits: "Tensor", targets: "Tensor", weights: "Tensor", smoothing: float) -> "Tensor": ...

    @abstractmethod
    def validation_metrics(self, logits: "Tensor", targets: "Tensor") -> dict[str, "Tensor"]:
        """What history.csv shows of each epoch, computed on the network's device."""

    @abstractmethod
    def pseudo_label_loss(self, weak: "Tensor", strong: "Tensor", confidence: float) -> "Tensor":
        """How far the strong view's logits are from what the weak view's say with confidence."""

    @property
    @abstractmethod
    def prototypes(self) -> int:
        """How many classes can be stood for by the mean of their cases."""

    @property
    @abstractmethod
    def outcomes(self) -> np.ndarray:
        """(classes, questions, answers): 1 where a class is that answer. A softmax runs over the answers."""

    @property
    @abstractmethod
    def onnx_call(self) -> tuple[str, str]:
        """The type of `predicted`, and the ONNX text that gives it from `probabilities` and `thresholds`."""

    # The report.

    @property
    def reported(self) -> list[int]:
        """The classes whose curves and cut-offs are shown."""
        return list(range(len(self.classes))) if self.positive_index is None else [self.positive_index]

    @property
    def summary_metrics(self) -> tuple[str, ...]:
        """What stands beside AUC and accuracy."""
        return ("sensitivity", "specificity") if self.positive else ("balanced_accuracy", "f1")

    @property
    @abstractmethod
    def averaging(self) -> str:
        """A sentence on how the classes' figures become one."""

    @property
    def calling(self) -> str:
        return "A class is predicted if its probability is above its cut-off."

    @abstractmethod
    def confusion(self, trials: Trials) -> Confusion: ...

    @abstractmethod
    def mistakes(self, truth: np.ndarray, called: np.ndarray) -> np.ndarray:
        """The cells that name an error."""

    @abstractmethod
    def names(self, truth: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Each row's label in words, as far as it concerns that row's column."""
