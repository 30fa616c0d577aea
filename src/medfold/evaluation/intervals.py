"""95% intervals from a variance.

Bootstrap percentiles cover too rarely in small test sets and shrink to a point at a perfect score. So a
bounded figure gets Wilson's interval, at the sample size that has the variance, and a loss gets an interval
that is symmetric on the log scale.
"""

import numpy as np
from scipy.special import stdtrit

from medfold.evaluation.arrays import ratio
from medfold.evaluation.metrics import Metric, OneVsRest
from medfold.evaluation.predictions import Predictions
from medfold.evaluation.variance import Variance


def interval(
    metrics: tuple[Metric, ...], mean: np.ndarray, variance: Variance, support: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Arrays have a row for each metric. `support` counts the groups behind each figure."""
    losses, floors = np.array([[m.is_loss] for m in metrics]), np.array([[m.lowest] for m in metrics])
    quantile = stdtrit(variance.freedom, 0.975)
    share, width = (mean - floors) / (1 - floors), 1 - floors
    # No resample can vary a perfect score, or one that rests on a single group. Count groups there.
    inverse_size = np.where(
        (share * (1 - share) > 1e-9) & (support > 1),
        ratio(variance.value / width**2, share * (1 - share)),
        1 / np.maximum(support, 1),
    )
    low, high = _wilson(np.where(losses, 0, share), quantile**2 * inverse_size)
    factor = np.exp(np.minimum(quantile * np.sqrt(variance.value) / np.maximum(mean, 1e-12), 10))
    factor[~(support > 1)] = np.nan
    factor[[not metric.has_interval for metric in metrics]] = np.nan
    return (
        np.where(losses, mean / factor, np.minimum(floors + width * low, mean)),
        np.where(losses, mean * factor, np.maximum(floors + width * high, mean)),
    )


def support(scored: Predictions) -> np.ndarray:
    """How many groups each figure rests on: those in its denominator, or else those on its rarer side."""

    def count(cases: np.ndarray) -> float:
        """Kish's effective number, which is smaller when a few groups hold most of the cases."""
        sizes = np.bincount(scored.groups[cases])
        return sizes.sum() ** 2 / max((sizes**2).sum(), 1)

    def of_class(column: OneVsRest) -> list[float]:
        rarer = min(count(column.present), count(column.known & ~column.present))
        return [count(each.rests_on(column)) if each.rests_on else rarer for each in scored.task.metrics]

    classes = np.transpose([of_class(column) for column in scored.columns()])
    if (positive := scored.task.positive_index) is not None:
        return np.column_stack([classes, classes[:, positive]])
    # A mean of several classes' figures is as steady as one class with this many groups.
    pooled = ratio((classes > 0).sum(1) ** 2, (1 / np.where(classes > 0, classes, np.inf)).sum(1))
    return np.column_stack([classes, np.minimum(pooled, max(count(c.known) for c in scored.columns()))])


def _wilson(share: np.ndarray, pull: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's score interval, where `pull` is the squared quantile divided by the sample size."""
    centre = share + pull / 2
    reach = np.sqrt(np.maximum(pull * share * (1 - share), 0) + pull**2 / 4)
    return np.maximum((centre - reach) / (1 + pull), 0), np.minimum((centre + reach) / (1 + pull), 1)
