"""The network learner. Its methods import PyTorch only where a worker or `predict` calls them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from medfold.config.keys import with_values
from medfold.config.schema.root import Recipe
from medfold.config.schema.running import Launcher, Logging
from medfold.config.schema.training import Train
from medfold.config.stages import stages_of
from medfold.data.pixels import Pixels
from medfold.errors import UserError
from medfold.learners.base import FitContext, FittedModel, InWorker, Learner, Resources, TrialPlan
from medfold.learners.network import methods
from medfold.learners.network.defaults import fill_defaults
from medfold.learners.network.unlabelled import hide_labels, pool_of
from medfold.learners.new_cases import NewCases
from medfold.learners.registry import intact
from medfold.learners.requirements import Requirements
from medfold.learners.study_data import Examples, Fold, StudyData
from medfold.store.folder import TrialFolder
from medfold.store.manifest import TrialRecord
from medfold.tasks import Task

if TYPE_CHECKING:
    from medfold.learners.network.model import ModelCard, NetworkModel

_IMAGES_PER_STEP = 256


@dataclass(frozen=True)
class NetworkLearner(Learner):
    logging: Logging = field(default_factory=Logging)
    unlabelled: Pixels | None = None
    """For SSCL, images that show no validation or test patient."""

    explainer = "grad_cam"
    exportable = True

    @classmethod
    def accepts(cls, recipe: Recipe) -> bool:
        return True

    @classmethod
    def requirements(cls, recipe: Recipe) -> Requirements:
        *earlier, last = (stage.preprocess for stage in stages_of(recipe))
        return Requirements(last, tuple(earlier), uses_torch=True, module=f"{__package__}.fitting")

    def with_defaults(self, images: int, side: int, max_epochs: int | None = None) -> Recipe:
        return fill_defaults(self.recipe, images, side, max_epochs)

    def precision(self, data: StudyData, in_worker: InWorker) -> str:
        return self._try_out(stages_of(self.recipe)[-1], data, in_worker)[1]

    def plan(self, data: StudyData, fold: Fold) -> TrialPlan:
        def plan_stage(stages: list[Recipe], fold: Fold) -> TrialPlan:
            *before, stage = stages
            sources = data.folds if self.recipe.stage_start == "best_fold" else [fold]
            earlier = tuple(plan_stage(before, source) for source in sources) if before else ()
            fold, unlabelled = hide_labels(data, stage, fold, self.seed)
            learner = replace(self, recipe=stage, logging=data.config.logging, unlabelled=unlabelled)
            return TrialPlan(learner, fold, earlier)

        return plan_stage(stages_of(self.recipe), fold)

    def identity(self, data: StudyData) -> object:
        return super().identity(data), self.recipe.sscl.enabled and pool_of(data, self.recipe).digest

    def check(self, data: StudyData, in_worker: InWorker) -> Resources:
        needs = {stage: self._try_out(stage, data, in_worker)[0] for stage in stages_of(self.recipe)}
        if data.config.launcher.name == "local" and any(
            stage.train.precision == "16" and not needs[stage].gpus_here for stage in needs
        ):
            raise UserError("train.precision=16 needs a GPU. On a CPU, use bf16 or 32.")
        return Resources.largest(needs.values())

    def _try_out(self, stage: Recipe, data: StudyData, in_worker: InWorker) -> tuple[Resources, str]:
        stage = with_values(stage, {"train.precision": "auto"})
        pixels = data.examples(stage.preprocess).inputs
        data.observer.progress("Building the models")
        return data.once(stage, lambda: in_worker(_build, stage, self.task, pixels, data.config.launcher))

    def examples(self, data: StudyData) -> Examples:
        examples = super().examples(data)
        if self.recipe.sscl.enabled:  # Decoded with the unlabelled images, they have the same channels.
            return replace(examples, inputs=pool_of(data, self.recipe).pixels.take(np.arange(len(examples))))
        return examples

    def fit(self, train: Examples, val: Examples, context: FitContext) -> tuple[FittedModel, TrialRecord]:
        from medfold.learners.network.fitting import fit_network

        return fit_network(self, train, val, context)

    def predict_parts(self, model: Any, inputs: Mapping[str, Any]) -> dict[str, np.ndarray]:
        parts = [part for part in inputs if part != "train" or self.recipe.train.score_training]
        return {part: model.predict(inputs[part]) for part in parts}

    @classmethod
    def load(cls, folder: TrialFolder, device: str | None = None) -> "NetworkModel":
        from medfold.learners.network.hardware import choose_accelerator
        from medfold.learners.network.model import NetworkModel

        with intact(folder):
            model = NetworkModel.load(folder)
        model.network.to(device or choose_accelerator(Train())).eval().requires_grad_(False)
        return model

    @classmethod
    def score(cls, model: "NetworkModel", new: NewCases) -> np.ndarray:
        pixels, log_odds = new.pixels(model.card.preprocess, model.card.channels), []
        for rows in np.split(np.arange(len(pixels)), range(_IMAGES_PER_STEP, len(pixels), _IMAGES_PER_STEP)):
            log_odds.append(model.predict(pixels.take(rows)))
            new.advance(len(rows))
        return np.vstack(log_odds)

    def summary(self) -> str:
        train, optimizer = self.recipe.train, self.recipe.optimizer
        return (
            f"{self.label} at {self.recipe.preprocess.size} px, {train.epochs} epochs, "
            f"batch {train.batch_size}, {optimizer.name} at {optimizer.lr:g}"
        )

    def methods(self) -> dict[str, list[str]]:
        return methods.network(self.recipe) | methods.training(self.recipe)


def card_of(trial: TrialFolder) -> "ModelCard":
    from medfold.learners.network.model import ModelCard

    with intact(trial):
        return msgspec.json.decode((trial.path / "model.json").read_bytes(), type=ModelCard)


def _build(recipe: Recipe, task: Task, images: Pixels, launcher: Launcher) -> tuple[Resources, str]:
    """What a trial needs, and the best precision. A wrong name, size or weights file shows here."""
    from medfold.learners.network.fitting import build_model
    from medfold.learners.network.hardware import choose_accelerator, choose_precision, count_gpus
    from medfold.models.cost import measure_cost

    train, channels = recipe.train, images.spec.channels
    assert train.batch_size is not None
    model = build_model(recipe, task, channels)
    cost = measure_cost(model.network)
    # PyTorch itself; weights, gradients, optimizer and checkpoint; about four floats per layer output.
    views = 1 + 2 * recipe.sscl.ratio * recipe.sscl.enabled
    memory = 10**9 + 40 * cost.parameters + 16 * cost.outputs * views * min(train.batch_size, len(images))
    if launcher.name != "local":  # Compute nodes cannot be seen from here, so this is what any of them runs.
        on_gpu = launcher.gpus and train.accelerator != "cpu"
        return Resources(memory, 0, train.devices), "16" if on_gpu else "32"
    precision = choose_precision(train, choose_accelerator(train), cost).partition("-")[0]
    return Resources(memory, count_gpus(train), train.devices), precision
