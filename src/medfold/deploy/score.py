"""Runs a study's models on new cases, and checks that those are like its own."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from medfold.deploy.kinds import KINDS, learner_of
from medfold.deploy.trained import Trained
from medfold.observer import Observer
from medfold.study.training_images import has_region, is_chosen_slice, read_training_images

_NO_MASK = (
    "This model learned from slices that masks or points chose, so a volume needs one too. "
    "Name it in a table's column, or put NAME_mask beside the volume and give their folder."
)


class Outcome(NamedTuple):
    log_odds: np.ndarray
    """The ensemble's, (cases, classes)."""
    errors: np.ndarray
    """For each case, the reason to ignore them, if any."""
    unusual: np.ndarray
    """Which images are quite unlike the training images."""


def score(trained: Trained, cases: pd.DataFrame, observer: Observer) -> Outcome:
    trials, training = trained.trials, read_training_images(trained.study.path)
    learners = np.array([learner_of(trial) for trial in trials])
    log_odds = np.zeros((len(trials), len(cases), len(trained.task.classes)))
    errors, unusual = np.full(len(cases), "", dtype=object), np.zeros(len(cases), bool)
    if training.slices_by_region:
        errors[is_chosen_slice(cases) & ~has_region(cases)] = _NO_MASK
    for learner in dict.fromkeys(learners):
        numbers = np.flatnonzero(learners == learner)
        scored = KINDS[learner].score([trials[n] for n in numbers], cases, observer)
        log_odds[numbers] = scored.log_odds
        errors[list(scored.faults)] = list(scored.faults.values())
        if training.appearance and scored.descriptions is not None:
            unusual = training.appearance.distances(scored.descriptions) > training.appearance.limit
    return Outcome(trained.combine(log_odds), errors, unusual & (errors == ""))
