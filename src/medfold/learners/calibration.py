"""Turns scores into log-odds, from cases that the scoring model has not seen."""

import numpy as np

from medfold.evaluation.arrays import log_sigmoid, sigmoid

_LEAST_SLOPE = 0.05
"""In log-odds per SD of the scores. Chance must not turn the ranking round, or flatten it into ties."""
_PRIOR_WEIGHT, _PRIOR_WIDTH = 1.5, 0.5
"""Student's t with 2 degrees of freedom on the slope: it shrinks a doubtful one, and spares others."""


def platt(scores: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """The slope and intercept of Platt's scaling. The slope is above 0, so the ranking stays as it is."""
    from scipy.optimize import minimize

    centre, spread = scores.mean(), scores.std() if np.ptp(scores) else 1.0
    standard, positives = (scores - centre) / spread, truth.sum()
    # Platt's soft targets keep the odds finite where a class is absent, or wholly separated.
    targets = np.where(truth, (positives + 1) / (positives + 2), 1 / (len(truth) - positives + 2))

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        odds, widened = line[0] * standard + line[1], _PRIOR_WIDTH**2 + line[0] ** 2
        errors = sigmoid(odds) - targets
        cross_entropy = -(targets @ log_sigmoid(odds) + (1 - targets) @ log_sigmoid(-odds))
        gradient = [errors @ standard + 2 * _PRIOR_WEIGHT * line[0] / widened, errors.sum()]
        return cross_entropy + _PRIOR_WEIGHT * np.log(widened), np.array(gradient)

    slope, intercept = minimize(loss, [1.0, 0.0], jac=True, bounds=[(_LEAST_SLOPE, None), (None, None)]).x
    return slope / spread, intercept - slope * centre / spread
