"""The fusion learner: it joins radiomics features, embeddings and columns, selects some, and classifies."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import msgspec
import numpy as np

from medfold.config.schema.fusion import Fusion
from medfold.config.schema.root import Recipe
from medfold.config.schema.training import Model
from medfold.learners.base import FitContext, InWorker, Learner, Resources, TrialPlan, recipe_identity
from medfold.learners.fusion.inputs import FusionInputs
from medfold.learners.fusion.methods import feature_selection, features
from medfold.learners.fusion.model import FusionModel
from medfold.learners.fusion.networks import FrozenBackbone, network_folds
from medfold.learners.fusion.new_cases import read_inputs
from medfold.learners.fusion.study_inputs import FeatureRequest
from medfold.learners.network.learner import NetworkLearner
from medfold.learners.new_cases import NewCases
from medfold.learners.registry import intact
from medfold.learners.requirements import Requirements
from medfold.learners.study_data import Examples, Fold, StudyData
from medfold.store.folder import TrialFolder
from medfold.store.manifest import TrialRecord


@dataclass(frozen=True)
class FusionLearner(Learner):
    unit: str | None = None
    unit_label: Literal["majority", "any"] | None = None
    roles: tuple[tuple[str, frozenset[str]], ...] = ()
    """For each earlier trial, the modality that its network describes and the images that it did not see."""

    explainer = "shap"
    selects_features = True

    @classmethod
    def accepts(cls, recipe: Recipe) -> bool:
        return recipe.fusion.enabled

    @classmethod
    def requirements(cls, recipe: Recipe) -> Requirements:
        fusion, network = recipe.fusion, recipe.network
        needs = (
            NetworkLearner.requirements(network) if network else Requirements(module=f"{__package__}.fitting")
        )
        return needs._replace(
            images=bool(set(fusion.blocks) - {"table"}),
            masks="radiomics" in fusion.blocks,
            columns=fusion.clinical,
            features="table" in fusion.blocks,
            modalities=fusion.modalities if fusion.blocks else None,
        )

    @cached_property
    def _network(self) -> NetworkLearner | None:
        learner = FrozenBackbone if self.recipe.fusion.network == "frozen" else NetworkLearner
        return learner(self.recipe.network, self.task, self.seed) if self.recipe.network else None

    @cached_property
    def _features(self) -> FeatureRequest:
        fusion, needs = self.recipe.fusion, self.requirements(self.recipe)
        sources = Fusion(fusion.blocks, fusion.clinical, fusion.modalities)
        radiomics = self.recipe.radiomics if needs.masks else None
        return FeatureRequest(needs, sources, radiomics, needs.masks and fusion.icc is not None)

    def with_defaults(self, images: int, side: int, max_epochs: int | None = None) -> Recipe:
        if not self._network:
            return msgspec.structs.replace(self.recipe, model=Model())
        return replace(self._network, recipe=self.recipe).with_defaults(images, side, max_epochs)

    def precision(self, data: StudyData, in_worker: InWorker) -> str:
        return self._network.precision(data, in_worker) if self._network else "auto"

    def plan(self, data: StudyData, fold: Fold) -> TrialPlan:
        (samples, _), earlier, roles = self._features.unmeasured(data), [], []
        cross_fitted = self.recipe.fusion.network == "cross_fitted"
        for modality in samples.modalities if self._network else ():
            for inner, unseen in network_folds(data, samples, fold, modality, cross_fitted):
                assert self._network is not None
                earlier.append(self._network.plan(data, inner))
                roles.append((modality, unseen))
        record = data.cohort.record
        learner = replace(self, unit=record.unit, unit_label=record.unit_label, roles=tuple(roles))
        return TrialPlan(learner, fold, tuple(earlier))

    def identity(self, data: StudyData) -> object:
        _, content = self._features.unmeasured(data)
        return recipe_identity(Recipe(fusion=self.recipe.fusion)), content, data.cohort.record.unit_label

    def check(self, data: StudyData, in_worker: InWorker) -> Resources:
        self._features.measured(data)
        return self._network.check(data, in_worker) if self._network else Resources()

    def examples(self, data: StudyData) -> Examples:
        return replace(data.examples(None), inputs=self._features.measured(data))

    def fit(self, train: Examples, val: Examples, context: FitContext) -> tuple[FusionModel, TrialRecord]:
        from medfold.learners.fusion.fitting import fit_fusion

        return fit_fusion(self, train, val, context)

    def predict_parts(self, model: FusionModel, inputs: Mapping[str, FusionInputs]) -> dict[str, np.ndarray]:
        """The training part too: it costs nothing here, and radiomics papers report it."""
        selected = {part: model.features(inputs[part]) for part in inputs}
        model.save_features(selected)
        return {part: model.log_odds(selected[part])[inputs[part].sample_numbers] for part in inputs}

    @classmethod
    def load(cls, folder: TrialFolder) -> FusionModel:
        with intact(folder):
            return FusionModel.load(folder)

    @classmethod
    def score(cls, model: FusionModel, new: NewCases) -> np.ndarray:
        log_odds = np.zeros((len(new.table), len(model.card.task.classes)))
        usable, inputs = read_inputs(model, new)
        if inputs:
            log_odds[usable] = model.predict(inputs)
        return log_odds

    @property
    def label(self) -> str:
        return " + ".join([*self.recipe.fusion.blocks, *["clinical"] * bool(self.recipe.fusion.clinical)])

    def summary(self) -> str:
        return f"{self.label} features, {self.recipe.fusion.classifier}"

    def methods(self) -> dict[str, list[str]]:
        topics = self._network.methods() if self._network else {}
        return topics | {
            "model": [features(self.recipe.fusion), *topics.get("model", [])],
            "selection": [*topics.get("selection", []), feature_selection(self.recipe.fusion)],
        }
