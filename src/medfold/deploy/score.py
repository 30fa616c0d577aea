"""Runs a study's models on new cases, and checks that those are like its own."""

from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import pandas as pd

from medfold.config.schema.root import Config
from medfold.data.appearance import describe
from medfold.data.sources.registry import read_cases
from medfold.deploy.trained import Trained
from medfold.errors import UserError, first_few
from medfold.evaluation.arrays import sigmoid
from medfold.learners.new_cases import NewCases
from medfold.learners.registry import stored_learner
from medfold.observer import Observer
from medfold.store.cache.limit import cache_folder
from medfold.store.folder import TrialFolder
from medfold.study.training_images import has_region, is_chosen_slice, read_training_images

_CHECKED_CASES = 8
_PROBABILITY_TOLERANCE = 0.05
"""Well above what another device's arithmetic changes."""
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
    training = read_training_images(trained.study.path)
    errors, unusual = np.full(len(cases), "", dtype=object), np.zeros(len(cases), bool)
    if training.slices_by_region:
        errors[is_chosen_slice(cases) & ~has_region(cases)] = _NO_MASK
    with NewCases(cases, observer, len(trained.trials)) as new:
        log_odds = np.stack([_log_odds(trial, new) for trial in trained.trials])
        errors[list(new.faults)] = list(new.faults.values())
        if training.appearance and new.thumbnails:
            unusual = training.appearance.distances(describe(new.thumbnails)) > training.appearance.limit
    return Outcome(trained.combine(log_odds), errors, unusual & (errors == ""))


def _log_odds(trial: TrialFolder, new: NewCases) -> np.ndarray:
    """One model is in memory at a time."""
    learner = stored_learner(trial)
    return learner.score(learner.load(trial), new)


def study_cases(trained: Trained) -> pd.DataFrame:
    """The study's own cases by id, from where its data was. A few are scored again to see that it is."""
    dataset, cache = trained.settings.dataset, trained.settings.cache
    fix = f"If the data has moved, correct its paths in {trained.study.path / 'config.yaml'}."
    try:
        cases = read_cases(
            msgspec.structs.replace(dataset, external={}),
            cache_folder(Config(cache=cache if cache and Path(cache).is_dir() else None)),
        ).table.set_index("id", drop=False)
    except UserError as error:
        raise UserError(f"This needs the study's own images. {error}\n{fix}") from error
    splits = trained.study.splits().query("part in ['train', 'val', 'test']")
    if missing := sorted(set(splits["id"]) - set(cases.index)):
        raise UserError(f"The study's data no longer holds {first_few(missing, 3)}.\n{fix}")
    stored = trained.trials[0].predictions().query("part == 'val'").head(_CHECKED_CASES)
    with NewCases(cases.loc[stored["id"]], Observer()) as new:
        again = _log_odds(trained.trials[0], new)
    change = sigmoid(again) - sigmoid(stored.drop(columns=["part", "id"]).to_numpy())
    if np.abs(change).max() > _PROBABILITY_TOLERANCE:
        raise UserError(f"The images no longer give the study's stored predictions, so they changed.\n{fix}")
    return cases
