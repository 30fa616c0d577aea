"""Finds the learner that a recipe asks for, or that stored a trial."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name

import msgspec
from safetensors import SafetensorError

from medfold.config.schema.root import Recipe
from medfold.errors import UserError
from medfold.learners.base import Learner
from medfold.learners.requirements import Requirements
from medfold.store.folder import TrialFolder
from medfold.tasks import Task

LEARNERS = {
    "fusion": "medfold.learners.fusion.learner:FusionLearner",
    "network": "medfold.learners.network.learner:NetworkLearner",
}
"""By the name that their `model.json` gives as `learner`. A recipe goes to the first that accepts it."""


def learner_class(recipe: Recipe) -> type[Learner]:
    return next(learner for learner in map(resolve_name, LEARNERS.values()) if learner.accepts(recipe))


def make_learner(recipe: Recipe, task: Task, seed: int = 0) -> Learner:
    return learner_class(recipe)(recipe, task, seed)


def requirements(recipe: Recipe) -> Requirements:
    return learner_class(recipe).requirements(recipe)


class _Card(msgspec.Struct):
    learner: str = "network"


def stored_learner(trial: TrialFolder) -> type[Learner]:
    file = trial.path / "model.json"
    try:
        name = msgspec.json.decode(file.read_bytes(), type=_Card).learner
    except (FileNotFoundError, msgspec.DecodeError) as error:
        raise UserError(f"{file} is missing or damaged. Copy the study's whole folder again.") from error
    if name not in LEARNERS:
        raise UserError(f"This version of medfold cannot use a {name} model. Name another --variant.")
    return resolve_name(LEARNERS[name])


@contextmanager
def intact(trial: TrialFolder) -> Iterator[None]:
    """Around the reading of a stored model."""
    try:
        yield
    except (FileNotFoundError, msgspec.DecodeError, SafetensorError, RuntimeError) as error:
        reason = textwrap.shorten(str(error), 160)
        raise UserError(
            f"The model in {trial.path} cannot be loaded: {reason}\n"
            "Restore a copy, or install the versions that study.json lists."
        ) from error
