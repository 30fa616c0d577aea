"""The networks that give a fusion model its embeddings."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from medfold.config.schema.root import Recipe
from medfold.data.samples import Samples
from medfold.data.splits.stratify import stratified_group_split
from medfold.learners.base import FitContext, FittedModel, InWorker, TrialPlan, class_members, recipe_identity
from medfold.learners.network import methods
from medfold.learners.network.defaults import fill_defaults
from medfold.learners.network.learner import NetworkLearner
from medfold.learners.study_data import Examples, Fold, StudyData
from medfold.store.files import digest
from medfold.store.manifest import TrialRecord

CROSS_FITS = 3


class FrozenBackbone(NetworkLearner):
    """Stores pretrained weights once for all folds, so that the study can predict with no download."""

    def with_defaults(self, images: int, side: int, max_epochs: int | None = None) -> Recipe:
        return fill_defaults(self.recipe, images, side, max_epochs, frozen=True)

    def precision(self, data: StudyData, in_worker: InWorker) -> str:
        return "auto"

    def plan(self, data: StudyData, fold: Fold) -> TrialPlan:
        no_cases = dict.fromkeys(("train", "val"), np.arange(0))
        spec = data.examples(self.recipe.preprocess).inputs.spec
        return TrialPlan(replace(self, seed=0), Fold(None, no_cases, digest(spec)))

    def identity(self, data: StudyData) -> object:
        return recipe_identity(Recipe(preprocess=self.recipe.preprocess, model=self.recipe.model))

    def fit(self, train: Examples, val: Examples, context: FitContext) -> tuple[FittedModel, TrialRecord]:
        import torch

        from medfold.learners.network.fitting import build_model

        torch.manual_seed(0)  # The head is never used, but it is in the file whose hash names the embeddings.
        model = build_model(self.recipe, self.task, train.inputs.spec.channels)
        model.save(context.folder)
        return model, TrialRecord()

    def predict_parts(self, model: Any, inputs: Mapping[str, Any]) -> dict[str, np.ndarray]:
        return {}

    @property
    def label(self) -> str:
        return f"{super().label}-frozen"

    def methods(self) -> dict[str, list[str]]:
        return methods.network(self.recipe)


def network_folds(
    data: StudyData, samples: Samples, fold: Fold, modality: str, cross_fitted: bool
) -> Iterator[tuple[Fold, frozenset[str]]]:
    """The fold of each network of a modality, and the training images that it does not see."""
    images = samples.images
    own = (images["modality"] == modality).to_numpy()
    if own.all() and not cross_fitted:
        yield fold, frozenset()  # The very trial of a plain network with these settings.
        return
    train, val = (rows[own[rows]] for rows in (fold.rows["train"], fold.rows["val"]))
    unseen = [np.zeros(len(train), dtype=bool)]
    if cross_fitted:
        members, _ = class_members(data.examples(None).targets[train], data.cohort.task)
        shares = [1 / CROSS_FITS] * CROSS_FITS
        parts = stratified_group_split(
            images["group"].to_numpy()[train], members, shares, np.random.default_rng(0)
        )
        unseen = [parts == part for part in range(CROSS_FITS)]
    for left_out in unseen:
        rows = {"train": train[~left_out], "val": val}
        content = digest(fold.digest, {part: rows[part].tolist() for part in rows})
        yield Fold(fold.number, rows, content), frozenset(images["id"].iloc[train[left_out]])
