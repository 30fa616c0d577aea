"""Each case has exactly one of several classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from medfold.evaluation.arrays import log_sigmoid, one_hot, ratio, softmax_log_odds
from medfold.evaluation.classification import EXCLUSIVE_METRICS
from medfold.evaluation.predictions import Trials, confusion
from medfold.tasks.base import Confusion, Task

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Multiclass(Task):
    kind, metrics, noun = "multiclass", EXCLUSIVE_METRICS, "classes"

    @property
    def label_columns(self) -> list[str]:
        return ["label"]

    def targets(self, table: pd.DataFrame) -> np.ndarray:
        return pd.Index(self.classes).get_indexer(table["label"]).astype(np.int64)

    def truth(self, targets: np.ndarray) -> np.ndarray:
        return one_hot(targets, len(self.classes)).astype(float)

    def strata(self, table: pd.DataFrame) -> np.ndarray:
        return one_hot(self.targets(table), len(self.classes))

    def label_table(self, truth: np.ndarray, name: str = "label") -> pd.DataFrame:
        return pd.DataFrame({name: np.array(self.classes, dtype=object)[truth.argmax(axis=1)]})

    def holds(self, truth: np.ndarray) -> np.ndarray:
        return truth.sum(axis=1) == 1

    def with_classes(self, classes: tuple[str, ...], positive: str | None = None) -> Task:
        from medfold.tasks.binary import Binary

        return (
            Binary(classes, positive)
            if len(classes) == 2 and type(self) is Multiclass
            else type(self)(classes)
        )

    def relabelled(self, table: pd.DataFrame, renaming: Mapping[str, str], task: Task) -> pd.DataFrame:
        return table.assign(label=table["label"].map(renaming)).dropna(subset="label")

    def learnable(self, classes_seen: int) -> bool:
        return classes_seen >= 2

    def log_odds(self, logits: np.ndarray) -> np.ndarray:
        return softmax_log_odds(logits)

    def logits(self, log_odds: np.ndarray) -> np.ndarray:
        return log_sigmoid(log_odds)

    def can_fit_thresholds(self, rule: str) -> bool:
        return False  # One cut cannot choose among three classes.

    def call(self, log_odds: np.ndarray, thresholds: np.ndarray | float = 0.0) -> np.ndarray:
        return one_hot(self.leading(log_odds, thresholds), len(self.classes))

    def unit_truth(self, present: np.ndarray, found: np.ndarray, known: np.ndarray) -> np.ndarray:
        return self.truth(present.argmax(axis=1))

    def log_loss(self, truth: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
        return -truth * log_sigmoid(log_odds)

    def rivals(self, inside: np.ndarray, outside: np.ndarray, pick: np.ufunc) -> np.ndarray:
        return pick.reduce(inside, axis=-1, keepdims=True)

    def loss(self, logits: "Tensor", targets: "Tensor", weights: "Tensor", smoothing: float) -> "Tensor":
        from torch.nn.functional import cross_entropy

        return cross_entropy(logits, targets, weights, label_smoothing=smoothing)

    def validation_metrics(self, logits: "Tensor", targets: "Tensor") -> dict[str, "Tensor"]:
        from torch.nn.functional import one_hot

        from medfold.tasks.on_device import class_means

        called, truth = one_hot(logits.argmax(dim=1), self.outputs) == 1, one_hot(targets, self.outputs)
        # The predicted class's probability may round to 1, so its log-odds come straight from the logits.
        leading = logits - logits.masked_fill(called, -np.inf).logsumexp(dim=1, keepdim=True)
        log_odds = leading.where(called, logits.log_softmax(dim=1) - (-logits.softmax(dim=1)).log1p())
        return class_means(log_odds, called, truth) | {"accuracy": truth[called].float().mean()}

    def pseudo_label_loss(self, weak: "Tensor", strong: "Tensor", confidence: float) -> "Tensor":
        from torch.nn.functional import cross_entropy

        probability, guess = weak.softmax(dim=1).max(dim=1)
        return (cross_entropy(strong, guess, reduction="none") * (probability >= confidence)).mean()

    @property
    def prototypes(self) -> int:
        return len(self.classes)

    @property
    def outcomes(self) -> np.ndarray:
        return np.eye(len(self.classes))[:, np.newaxis]

    @property
    def onnx_call(self) -> tuple[str, str]:
        return (
            "int64[batch]",
            "ratios = Div(probabilities, thresholds) predicted = ArgMax<axis=1, keepdims=0>(ratios)",
        )

    @property
    def averaging(self) -> str:
        return (
            "Figures of one class against the rest, such as AUC, are averaged without weights over the "
            "classes that are present."
        )

    @property
    def calling(self) -> str:
        return "The class whose probability is the most times its cut-off is predicted."

    def confusion(self, trials: Trials) -> Confusion:
        counts = confusion(trials)
        return Confusion(
            counts, ratio(counts, counts.sum(1, keepdims=True)), self.classes, "True class", "Predicted"
        )

    def mistakes(self, truth: np.ndarray, called: np.ndarray) -> np.ndarray:
        return called & (truth == 0)

    def names(self, truth: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.label_table(truth)["label"].to_numpy(object)
