"""The jobs of a fusion model: its trial, and the networks that give it embeddings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from medfold.config.schema.root import Recipe
from medfold.data.pixels import Pixels
from medfold.data.splits.stratify import stratified_group_split
from medfold.learners.base import Examples, FitContext, class_members
from medfold.learners.fusion.embeddings import embed
from medfold.learners.fusion.inputs import FusionInputs
from medfold.learners.fusion.learner import FusionLearner
from medfold.learners.fusion.model import save_features
from medfold.store.files import digest
from medfold.store.manifest import TrialRecord
from medfold.study.job import Job
from medfold.study.prepare import Fold
from medfold.study.trial import Trial
from medfold.tasks import Task

CROSS_FITS = 3


@dataclass(frozen=True)
class FusionTrial(Trial):
    learner: FusionLearner
    scores_training: bool = True
    """It costs nothing here, and radiomics papers report it."""
    networks: tuple[Job, ...] = ()

    @property
    def earlier(self) -> Sequence[Job]:
        return self.networks

    @property
    def uses_torch(self) -> bool:
        return bool(self.networks)

    def work(self) -> TrialRecord:
        self.run_earlier()
        parts = self.parts()
        model, record = self.learner.fit(parts["train"], parts["val"], FitContext(self.folder))
        save_features(self.folder, {part: model.features(cases.inputs) for part, cases in parts.items()})
        self.store_predictions(model, parts)
        return msgspec.structs.replace(record, state="done")


@dataclass(frozen=True)
class FrozenBackbone(Job):
    """Stores pretrained weights once for all folds, so that the study can predict with no download."""

    recipe: Recipe
    task: Task
    pixels: Pixels
    cache: Path

    def work(self) -> TrialRecord:
        import torch

        from medfold.learners.network.fitting import build_model

        torch.manual_seed(0)  # The head is never used, but it is in the file whose hash names the embeddings.
        build_model(self.recipe, self.task, channels=self.pixels.spec.channels).save(self.folder)
        embed(self.folder, self.pixels, self.cache, self.recipe.train)
        return TrialRecord("done")


def network_folds(
    examples: Examples[FusionInputs], fold: Fold, modality: str, task: Task, cross_fitted: bool
) -> Iterator[tuple[Fold, np.ndarray]]:
    """The fold of each network of a modality, and the training images that it does not see."""
    images = examples.inputs.images
    own = (images["modality"] == modality).to_numpy()
    if own.all() and not cross_fitted:
        yield fold, examples.ids[:0]  # The very trial of a plain network with these settings.
        return
    train, val = (rows[own[rows]] for rows in (fold.rows["train"], fold.rows["val"]))
    unseen = [np.zeros(len(train), dtype=bool)]
    if cross_fitted:
        members, _ = class_members(examples.targets[train], task)
        shares = [1 / CROSS_FITS] * CROSS_FITS
        parts = stratified_group_split(
            images["group"].to_numpy()[train], members, shares, np.random.default_rng(0)
        )
        unseen = [parts == part for part in range(CROSS_FITS)]
    for left_out in unseen:
        rows = {"train": train[~left_out], "val": val}
        content = digest(fold.digest, {part: rows[part].tolist() for part in rows})
        yield Fold(fold.number, rows, content), examples.ids[train[left_out]]
