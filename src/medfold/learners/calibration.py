"""Turns scores into log-odds, from cases that the scoring model has not seen."""

import numpy as np

from medfold.evaluation.arrays import log_sigmoid, sigmoid


def platt(scores: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """The slope and intercept of Platt's scaling. The slope is above 0, so the ranking stays as it is."""
    from scipy.optimize import minimize

    centre, spread = scores.mean(), scores.std() or 1.0
    standard, positives = (scores - centre) / spread, truth.sum()
    # Platt's soft targets keep the odds finite where the scores separate the classes.
    targets = np.where(truth, (positives + 1) / (positives + 2), 1 / (len(truth) - positives + 2))

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        odds = line[0] * standard + line[1]
        errors = sigmoid(odds) - targets
        value = -(targets @ log_sigmoid(odds) + (1 - targets) @ log_sigmoid(-odds))
        return value, np.array([errors @ standard, errors.sum()])

    slope, intercept = minimize(loss, [1.0, 0.0], jac=True, bounds=[(_LEAST_SLOPE, None), (None, None)]).x
    return slope / spread, intercept - slope * centre / spread


_LEAST_SLOPE = 0.05
