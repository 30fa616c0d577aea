"""Stored networks on a table of cases, read exactly as for training."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import pandas as pd
from safetensors import SafetensorError

from medfold.config.schema.root import Config
from medfold.config.schema.training import Train
from medfold.data.appearance import describe
from medfold.data.new_images import read_pixels
from medfold.data.sources.registry import read_cases
from medfold.deploy.trained import Trained
from medfold.errors import UserError, first_few
from medfold.evaluation.arrays import sigmoid
from medfold.learners.network.hardware import choose_accelerator
from medfold.learners.network.model import ModelCard, NetworkModel
from medfold.observer import Observer
from medfold.store.cache.limit import cache_folder
from medfold.store.folder import TrialFolder

_IMAGES_PER_STEP = 256
_CHECKED_CASES = 8
_PROBABILITY_TOLERANCE = 0.05
"""Well above what another device's arithmetic changes."""


class Scored(NamedTuple):
    log_odds: np.ndarray
    """(trials, cases, classes)."""
    faults: dict[int, str]
    """Why some cases have none."""
    descriptions: np.ndarray | None
    """What each image looks like, in numbers, if the models read images."""


def card_of(trial: TrialFolder) -> ModelCard:
    with intact(trial):
        return msgspec.json.decode((trial.path / "model.json").read_bytes(), type=ModelCard)


def load_network(trial: TrialFolder, device: str | None = None) -> NetworkModel:
    with intact(trial):
        model = NetworkModel.load(trial)
    model.network.to(device or choose_accelerator(Train()))
    model.network.eval().requires_grad_(False)
    return model


def score_networks(trials: list[TrialFolder], cases: pd.DataFrame, observer: Observer) -> Scored:
    """Images are read once for each preprocessing, and one network is in memory at a time."""
    cards = [card_of(trial) for trial in trials]
    log_odds = np.zeros((len(trials), len(cases), len(cards[0].task.classes)))
    errors: dict[int, str] = {}
    done = 0
    for preprocess, card in {card.preprocess: card for card in cards}.items():
        with read_pixels(cases, preprocess, card.channels, observer) as (pixels, thumbnails, faults):
            errors |= faults
            descriptions = describe(thumbnails)
            for number in (n for n, other in enumerate(cards) if other.preprocess == preprocess):
                model = load_network(trials[number])
                for start in range(0, len(cases), _IMAGES_PER_STEP):
                    observer.progress("Scoring", done + start / len(cases), len(trials))
                    rows = np.arange(start, min(start + _IMAGES_PER_STEP, len(cases)))
                    log_odds[number, rows] = model.predict(pixels.take(rows))
                done += 1
    return Scored(log_odds, errors, descriptions)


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
    again = score_networks(trained.trials[:1], cases.loc[stored["id"]], Observer()).log_odds
    change = sigmoid(again[0]) - sigmoid(stored.drop(columns=["part", "id"]).to_numpy())
    if np.abs(change).max() > _PROBABILITY_TOLERANCE:
        raise UserError(f"The images no longer give the study's stored predictions, so they changed.\n{fix}")
    return cases


@contextmanager
def intact(trial: TrialFolder) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, msgspec.DecodeError, SafetensorError, RuntimeError) as error:
        reason = textwrap.shorten(str(error), 160)
        raise UserError(
            f"The model in {trial.path} cannot be loaded: {reason}\n"
            "Restore a copy, or install the versions that study.json lists."
        ) from error
