"""Fits a temperature, and an offset for each class."""

import numpy as np

from medfold.evaluation.arrays import sigmoid
from medfold.evaluation.decision import Calibration
from medfold.tasks.base import Task

_SLOPES = (0.01, 20)
"""Above 0, so that a calibration never reverses a ranking."""


def fit_calibration(
    task: Task, truth: np.ndarray, log_odds: np.ndarray, with_offsets: bool = True
) -> Calibration:
    """The one with the least cross-entropy.

    Targets are smoothed by one case's worth, as in Platt scaling. Otherwise a small validation part
    with no error would drive the temperature to zero.
    """
    from scipy.optimize import minimize

    (cases, classes), known, logits = truth.shape, ~np.isnan(truth), task.logits(log_odds)
    chance = sigmoid(task.default_thresholds(None))
    targets = (np.nan_to_num(truth) * cases + chance) / (cases + 1)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        calibrated = task.log_odds(parameters[0] * logits + parameters[1:])
        slopes = (sigmoid(calibrated) - targets) * known / cases
        total = (task.log_loss(targets, calibrated) * known).sum() / cases
        return total, np.append((slopes * logits).sum(), slopes.sum(axis=0))

    bounds = [_SLOPES, *[(None, None) if with_offsets else (0, 0)] * classes]
    slope, *offsets = minimize(loss, [1] + [0] * classes, jac=True, bounds=bounds, tol=1e-12).x.tolist()
    return Calibration(1 / slope, tuple(offsets) * with_offsets)
