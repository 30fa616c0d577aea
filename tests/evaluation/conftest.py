import numpy as np
import pytest

from medfold.evaluation.bootstrap import Bootstrap
from medfold.evaluation.estimate import Estimate
from medfold.evaluation.predictions import Predictions, Run
from medfold.tasks import Binary


def binary_predictions(ill, scores, groups=None, positive=1):
    """Predictions for a binary task in which `scores` are the log-odds of class 1."""
    ill, scores, cases = np.asarray(ill, float), np.asarray(scores, float), np.arange(len(ill))
    log_odds, groups = np.column_stack([-scores, scores]), cases if groups is None else np.asarray(groups)
    task = Binary(("0", "1"), None if positive is None else str(positive))
    return Predictions(np.column_stack([1 - ill, ill]), log_odds, task.call(log_odds), cases, groups, task)


@pytest.fixture(scope="session")
def binary():
    return binary_predictions


@pytest.fixture(scope="session")
def estimate_of():
    """The estimate from one fold, with a seed for each of the predictions."""

    def estimate(*seeds, resamples=500):
        trials = {Run(0, seed): trial for seed, trial in enumerate(seeds)}
        return Estimate(trials, Bootstrap(seeds[0].groups, resamples))

    return estimate
