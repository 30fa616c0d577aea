"""The protocol that every learner keeps. `tests/learners/test_protocol.py` checks it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from medfold.config.keys import values_of
from medfold.config.schema.root import Recipe
from medfold.learners.new_cases import NewCases
from medfold.learners.requirements import Requirements
from medfold.learners.study_data import Examples, Fold, StudyData
from medfold.plugins import source_files
from medfold.store.files import digest, file_digest
from medfold.store.folder import TrialFolder
from medfold.store.manifest import TrialRecord
from medfold.tasks import Task

Pruner = Callable[[int, float], bool]
"""Told an epoch and its validation loss, says whether to give up."""
InWorker = Callable[..., Any]
"""Calls a function, with its arguments, in a process that may import PyTorch."""


class Pruned(Exception):
    """A pruner ended the fit."""


class FitFailed(Exception):
    """A fit went wrong in a way that its message explains."""


class FittedModel(Protocol):
    def predict(self, inputs: Any) -> np.ndarray:
        """Each class's log-odds, (n, classes), for the kind of inputs that it was fitted on."""


class FitContext(NamedTuple):
    """Where a fit keeps its files, and what it may build on."""

    folder: TrialFolder
    parent: TrialFolder | None = None
    """The earlier trial to go on from: of several, the most accurate on its own validation part."""
    pruner: Pruner | None = None
    earlier: tuple[TrialFolder, ...] = ()


class Resources(NamedTuple):
    memory_bytes: int = 5 * 10**8
    """A rough estimate for one trial on the CPU."""
    gpus_here: int = 0
    """The GPUs that this machine could give it."""
    devices: int = 1

    @classmethod
    def largest(cls, needs: Iterable["Resources"]) -> "Resources":
        return cls(*map(max, zip(cls(), *needs, strict=True)))


class TrialPlan(NamedTuple):
    learner: "Learner"
    fold: Fold
    earlier: tuple["TrialPlan", ...] = ()
    """The trials whose files it reads."""


@dataclass(frozen=True)
class Learner(ABC):
    """Plain data, so that a study plans with it before heavy libraries load. A study calls these in order."""

    recipe: Recipe
    task: Task
    seed: int = 0

    explainer: ClassVar[str | None] = None
    """The method of `medfold explain` that suits its models."""
    exportable: ClassVar[bool] = False
    """Whether it stores a `NetworkModel`, which `medfold export` converts."""
    selects_features: ClassVar[bool] = False
    """Whether it stores a `FusionCard`, from which the report shows the features that it selected."""

    @classmethod
    def accepts(cls, recipe: Recipe) -> bool:
        """Whether these settings ask for this learner."""
        return False

    @classmethod
    def requirements(cls, recipe: Recipe) -> Requirements:
        return Requirements()

    def with_defaults(self, images: int, side: int, max_epochs: int | None = None) -> Recipe:
        """The recipe with its open settings filled, for so many images with this typical longer side."""
        return self.recipe

    def precision(self, data: StudyData, in_worker: InWorker) -> str:
        """What `train.precision=auto` comes to, if the fit depends on it."""
        return "auto"

    def plan(self, data: StudyData, fold: Fold) -> TrialPlan:
        return TrialPlan(self, fold)

    def identity(self, data: StudyData) -> object:
        """All that affects its result, but for the cases, the fold, the seed and the earlier trials."""
        return recipe_identity(self.recipe)

    def check(self, data: StudyData, in_worker: InWorker) -> Resources:
        """Raise a `UserError` now for what would make each trial fail, and say what one needs."""
        return Resources()

    def examples(self, data: StudyData) -> Examples:
        """All cases, with the inputs that `fit` takes."""
        return data.examples(self.requirements(self.recipe).picture)

    @abstractmethod
    def fit(self, train: Examples, val: Examples, context: FitContext) -> tuple[FittedModel, TrialRecord]:
        """Fit a model, save it in its folder, and say what that took. It never sees a test case."""

    def predict_parts(self, model: Any, inputs: Mapping[str, Any]) -> dict[str, np.ndarray]:
        """The log-odds that a trial stores for the parts of its fold."""
        return {part: model.predict(inputs[part]) for part in inputs if part != "train"}

    @classmethod
    def load(cls, folder: TrialFolder) -> FittedModel:
        raise NotImplementedError(f"{cls.__name__} stores no model.")

    @classmethod
    def score(cls, model: Any, new: NewCases) -> np.ndarray:
        """A loaded model's log-odds for new cases. A row that it cannot score goes into `new.faults`."""
        return model.predict(new.pixels())

    @property
    def label(self) -> str:
        """A short name for the model."""
        return str(self.recipe.model.backbone)

    def summary(self) -> str:
        """A line for `--dry-run`."""
        return self.label

    def methods(self) -> dict[str, list[str]]:
        """Sentences on `preprocessing`, `model`, `training` and `selection`, for the steps that ran."""
        return {}


def recipe_identity(recipe: Recipe) -> dict[str, object]:
    """The settings that differ from the schema's defaults, so that a new setting renames no trial."""
    defaults = values_of(Recipe())
    settings = {key: value for key, value in values_of(recipe).items() if value != defaults[key]}
    settings.pop("train.accelerator", None)
    if isinstance(weights := recipe.model.pretrained, str):
        settings["model.pretrained"] = file_digest(Path(weights))
    if target := recipe.model._target_:
        settings["code"] = digest([file_digest(file) for file in source_files(target)])
    return settings


def class_members(targets: np.ndarray, task: Task) -> tuple[np.ndarray, np.ndarray]:
    """Two (n, classes) masks: the cases known to be in each class, and those known not to be."""
    truth = task.truth(targets)
    return truth == 1, truth == 0
