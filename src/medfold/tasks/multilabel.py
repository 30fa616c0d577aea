"""Each case has any number of findings, and for some of them the truth may be unknown."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from medfold.evaluation.arrays import any_of, log_sigmoid, ratio
from medfold.evaluation.classification import ONE_VS_REST_METRICS
from medfold.evaluation.predictions import Trials, outcome_counts
from medfold.tasks.base import Confusion, Task

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Multilabel(Task):
    kind = read_as = external_kind = "multilabel"
    metrics, noun = ONE_VS_REST_METRICS, "labels"

    @property
    def label_columns(self) -> list[str]:
        return [f"label_{name}" for name in self.classes]

    def targets(self, table: pd.DataFrame) -> np.ndarray:
        return table[self.label_columns].to_numpy(np.float32, copy=True)

    def truth(self, targets: np.ndarray) -> np.ndarray:
        return targets.astype(float)

    def label_table(self, truth: np.ndarray, name: str = "label") -> pd.DataFrame:
        return pd.DataFrame(truth, columns=[f"{name}_{each}" for each in self.classes], dtype=float)

    def holds(self, truth: np.ndarray) -> np.ndarray:
        return np.ones(len(truth), dtype=bool)

    def relabelled(self, table: pd.DataFrame, renaming: Mapping[str, str], task: Task) -> pd.DataFrame:
        sources = ([f"label_{old}" for old in renaming if renaming[old] == new] for new in task.classes)
        merged = (any_of(table[columns].to_numpy(float)) if columns else np.nan for columns in sources)
        return table.drop(columns=self.label_columns).assign(
            **dict(zip(task.label_columns, merged, strict=True))
        )

    def learnable(self, classes_seen: int) -> bool:
        return True

    def log_odds(self, logits: np.ndarray) -> np.ndarray:
        return logits.astype(np.float64)

    def logits(self, log_odds: np.ndarray) -> np.ndarray:
        return log_odds

    def can_fit_thresholds(self, rule: str) -> bool:
        return True

    def call(self, log_odds: np.ndarray, thresholds: np.ndarray | float = 0.0) -> np.ndarray:
        return log_odds > thresholds

    @property
    def has_findings(self) -> bool:
        return True

    def unit_truth(self, present: np.ndarray, found: np.ndarray, known: np.ndarray) -> np.ndarray:
        return np.where(known > 0, found, np.nan)

    def log_loss(self, truth: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
        return (1 - truth) * log_odds - log_sigmoid(log_odds)

    def rivals(self, inside: np.ndarray, outside: np.ndarray, pick: np.ufunc) -> np.ndarray:
        return outside

    def loss(self, logits: "Tensor", targets: "Tensor", weights: "Tensor", smoothing: float) -> "Tensor":
        """Over the cells whose label is known."""
        from torch.nn.functional import binary_cross_entropy_with_logits

        known, smoothed = ~targets.isnan(), targets.nan_to_num() * (1 - smoothing) + smoothing / 2
        losses = binary_cross_entropy_with_logits(logits, smoothed, pos_weight=weights, reduction="none")
        return (losses * known).sum() / known.sum().clamp(min=1)

    def validation_metrics(self, logits: "Tensor", targets: "Tensor") -> dict[str, "Tensor"]:
        from medfold.tasks.on_device import class_means

        return class_means(logits, logits > 0, targets)

    def pseudo_label_loss(self, weak: "Tensor", strong: "Tensor", confidence: float) -> "Tensor":
        from torch.nn.functional import binary_cross_entropy_with_logits

        losses = binary_cross_entropy_with_logits(strong, (weak > 0).float(), reduction="none")
        return (losses * (weak.abs().sigmoid() >= confidence)).mean()

    @property
    def prototypes(self) -> int:
        return 0  # An image with several findings belongs to no one prototype.

    @property
    def outcomes(self) -> np.ndarray:
        return np.eye(len(self.classes))[..., np.newaxis] * [0, 1]

    @property
    def onnx_call(self) -> tuple[str, str]:
        return f"bool[batch, {len(self.classes)}]", "predicted = Greater(probabilities, thresholds)"

    @property
    def averaging(self) -> str:
        return "Overall figures are unweighted means over the labels that have both outcomes."

    def confusion(self, trials: Trials) -> Confusion:
        counts, columns = outcome_counts(trials), ("Found", "Missed", "False alarm", "Cleared")
        return Confusion(counts, ratio(counts, counts + counts[:, [1, 0, 3, 2]]), columns, "Label", "Outcome")

    def mistakes(self, truth: np.ndarray, called: np.ndarray) -> np.ndarray:
        return truth == ~called

    def names(self, truth: np.ndarray, columns: np.ndarray) -> np.ndarray:
        cells, findings = truth[np.arange(len(truth)), columns], np.array(self.classes, dtype=object)[columns]
        return np.select([cells == 1, cells == 0], [findings, "no " + findings], "unknown")
