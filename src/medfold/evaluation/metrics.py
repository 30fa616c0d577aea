"""What a metric is, and how a task's metrics are computed. An undefined value is NaN.

Metrics are computed from totals over cases, which add up over folds. A `Tally` supplies the totals, with a
column for each way of weighting the cases, so one definition serves a plain score and a bootstrap alike.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from medfold.evaluation.arrays import defined_mean

if TYPE_CHECKING:
    from medfold.evaluation.predictions import Predictions, Scoring

OVERALL = -1
"""Where the overall figure stands on the axis of classes."""


class OneVsRest(NamedTuple):
    """One class against the rest, with a value for each case."""

    present: np.ndarray
    known: np.ndarray
    log_odds: np.ndarray
    called: np.ndarray


Tally = Callable[[np.ndarray, np.ndarray, int], np.ndarray]
"""(each case's value, each case's bin, the number of bins) -> totals of shape (bins, weightings)."""
Summing = Callable[[OneVsRest, Tally], np.ndarray]
Totals = dict[Summing, np.ndarray]
"""Each of shape (bins, classes, weightings)."""


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    summing: Summing
    formula: Callable[..., np.ndarray]
    """Each class's figure, from the bins of its totals."""
    across_classes: Callable[..., np.ndarray] | None = None
    """The overall figure from the same bins, unless it is the positive class's, or else the classes' mean."""
    rests_on: Callable[[OneVsRest], np.ndarray] | None = None
    """The cases in its denominator; by default those of the rarer side."""
    freedom_per_group: float = 1
    lowest: float = 0
    """Its range ends at 1, unless it is a loss."""
    is_loss: bool = False
    has_interval: bool = True
    fails_as_zero: bool = False
    """In the classes' mean, a class counts 0 if it is undefined only since its calls never vary."""
    of_whole_cases: bool = False
    """The share of cases whose calls are all right, which McNemar's test compares."""

    def better_is_higher(self, value: float) -> float:
        return -value if self.is_loss else value


def count_once(values: np.ndarray, bins: np.ndarray, size: int) -> np.ndarray:
    return np.bincount(bins, values, size)[:, None]


def measure(scored: "Predictions") -> np.ndarray:
    """All figures, with shape (metrics, classes and then overall)."""
    return figures(totals(scored), scored.task)[..., 0]


def totals(scored: "Predictions", tally: Tally = count_once) -> Totals:
    summings, columns = dict.fromkeys(metric.summing for metric in scored.task.metrics), scored.columns()
    return {each: np.stack([each(column, tally) for column in columns], axis=1) for each in summings}


def pool(folds: Iterable[Totals]) -> Totals:
    first, *others = folds
    return {name: sum((other[name] for other in others), start) for name, start in first.items()}


def figures(sums: Totals, task: "Scoring") -> np.ndarray:
    """With shape (metrics, classes and then overall, weightings). Classes are averaged last."""
    rows = []
    for metric in task.metrics:
        bins = sums[metric.summing]
        classes = metric.formula(*bins)
        if metric.across_classes:
            overall = metric.across_classes(*bins.astype(float))
        elif task.positive_index is not None:
            overall = classes[task.positive_index]
        elif metric.fails_as_zero:  # Skipping a class that a model never predicts would reward it for that.
            tn, fp, fn, tp = bins
            overall = defined_mean(np.where((tp + fn > 0) & (tn + fp > 0), np.nan_to_num(classes), classes))
        else:
            overall = defined_mean(classes)
        rows.append(np.vstack([classes, overall]))
    return np.stack(rows)
