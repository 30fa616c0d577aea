"""Recalibration: one temperature, and an offset for each class."""

import msgspec
import numpy as np
from scipy.special import log_softmax

from medfold.evaluation.arrays import log_sigmoid, softmax_log_odds
from medfold.evaluation.predictions import Predictions

_SLOPES = (0.01, 20)
"""Above 0, so that a calibration never reverses a ranking."""


class Calibration(msgspec.Struct, frozen=True):
    temperature: float = 1.0
    offsets: tuple[float, ...] = ()
    """Without them, a high temperature would draw every risk toward even odds, not toward the prevalence."""

    def apply(self, log_odds: np.ndarray, exclusive: bool) -> np.ndarray:
        if self.temperature == 1 and not self.offsets:
            return log_odds
        logits = (log_sigmoid(log_odds) if exclusive else log_odds) / self.temperature + (self.offsets or 0)
        return softmax_log_odds(logits) if exclusive else logits


def fit_calibration(held_out: Predictions, with_offsets: bool = True) -> Calibration:
    """The one with the least cross-entropy.

    Targets are smoothed by one case's worth, as in Platt scaling. Otherwise a small validation part
    with no error would drive the temperature to zero.
    """
    from scipy.optimize import minimize

    exclusive, known = held_out.exclusive, ~np.isnan(held_out.truth)
    cases, classes = known.shape
    scores = log_sigmoid(held_out.log_odds) if exclusive else held_out.log_odds
    targets = (np.nan_to_num(held_out.truth) * cases + 1 / (classes if exclusive else 2)) / (cases + 1)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logits = parameters[0] * scores + parameters[1:]
        logs = log_softmax(logits, axis=1) if exclusive else log_sigmoid(logits)
        losses = -targets * logs if exclusive else (1 - targets) * logits - logs
        slopes = (np.exp(logs) - targets) * known / cases
        return (losses * known).sum() / cases, np.append((slopes * scores).sum(), slopes.sum(axis=0))

    bounds = [_SLOPES, *[(None, None) if with_offsets else (0, 0)] * classes]
    slope, *offsets = minimize(loss, [1] + [0] * classes, jac=True, bounds=bounds, tol=1e-12).x.tolist()
    return Calibration(1 / slope, tuple(offsets) * with_offsets)
