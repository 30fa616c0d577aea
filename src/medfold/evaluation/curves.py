"""The points of one class's curves. `truth` is 1, 0 or NaN (ignored) for each case."""

import numpy as np

from medfold.evaluation.arrays import ratio
from medfold.evaluation.classification import CALIBRATION_BINS, calibration_bins


def roc_curve(truth: np.ndarray, scores: np.ndarray, false_positive_rates: np.ndarray) -> np.ndarray:
    """The sensitivity at each false positive rate."""
    true, false = _counts_by_falling_score(truth, scores)
    if not true[-1] or not false[-1]:
        return np.full(len(false_positive_rates), np.nan)
    return np.interp(false_positive_rates, false / false[-1], true / true[-1])


def precision_curve(truth: np.ndarray, scores: np.ndarray, sensitivities: np.ndarray) -> np.ndarray:
    """The precision at the highest threshold that reaches each sensitivity."""
    true, false = _counts_by_falling_score(truth, scores)
    if not true[-1]:
        return np.full(len(sensitivities), np.nan)
    reached = np.searchsorted(true, np.maximum(sensitivities * true[-1], 1))
    return true[reached] / (true[reached] + false[reached])


def calibration_curve(truth: np.ndarray, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In each bin that holds a case, the mean probability and the share of cases that have the class."""
    truth, probabilities = truth[~np.isnan(truth)], probabilities[~np.isnan(truth)]
    bins = calibration_bins(probabilities)
    cases, expected, observed = (np.bincount(bins, w, CALIBRATION_BINS) for w in (None, probabilities, truth))
    return ratio(expected, cases)[cases > 0], ratio(observed, cases)[cases > 0]


def net_benefit(truth: np.ndarray, probabilities: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """The net benefit of treating the cases whose probability reaches each threshold."""
    sides = np.sort(probabilities[truth == 1]), np.sort(probabilities[truth == 0])
    true, false = (len(side) - side.searchsorted(thresholds) for side in sides)
    return ratio(true - false * thresholds / (1 - thresholds), sum(map(len, sides)))


def _counts_by_falling_score(truth: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """True and false positives as the threshold falls past each distinct score, from none."""
    ranks = np.unique(-scores, return_inverse=True)[1] + 1
    return np.bincount(ranks, truth == 1).cumsum(), np.bincount(ranks, truth == 0).cumsum()
