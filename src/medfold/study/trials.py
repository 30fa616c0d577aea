"""Makes trials, and names each after all that affects its result."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from medfold.config.keys import values_of
from medfold.config.schema.preprocess import Preprocess
from medfold.config.schema.root import Recipe
from medfold.config.schema.running import Logging
from medfold.config.stages import stages_of
from medfold.learners.base import Examples, Learner
from medfold.learners.controls import MajorityLearner, ThumbnailLearner
from medfold.learners.fusion.embeddings import Embedder
from medfold.learners.fusion.inputs import FusionInputs
from medfold.learners.fusion.learner import FusionLearner
from medfold.learners.network.learner import NetworkLearner
from medfold.plugins import source_files
from medfold.store.files import digest, file_digest
from medfold.store.folder import StudyFolder, TrialFolder
from medfold.store.manifest import DataRecord
from medfold.study.fusion import FrozenBackbone, FusionTrial, network_folds
from medfold.study.fusion_data import FeatureRequest, Features
from medfold.study.job import Job
from medfold.study.prepare import Fold
from medfold.study.trial import Trial
from medfold.study.unlabelled import Pool
from medfold.tasks import Task, task_of

ALGORITHM_VERSION = 2
"""Raise it with any change that makes the same settings give other predictions."""

CONTROLS: dict[str, Callable[[Task], Learner]] = {"majority": MajorityLearner, "thumbnail": ThumbnailLearner}


@dataclass(frozen=True)
class TrialMaker:
    study: StudyFolder
    data: DataRecord
    logging: Logging
    folds: Sequence[Fold]
    examples: Mapping[Preprocess | None, Examples]
    """All cases under each preprocessing that the study needs, and as thumbnails under None."""
    features: Mapping[FeatureRequest, Features]
    pool: Pool
    unscored: Mapping[Preprocess | FeatureRequest, Collection[str]]
    """The external parts that lack what each kind of input is made from."""

    @property
    def task(self) -> Task:
        return task_of(self.data.task)

    def model(self, recipe: Recipe, fold: Fold, seed: int) -> Trial:
        return (self._fusion if recipe.fusion.enabled else self._network)(recipe, fold, seed)

    def _network(self, recipe: Recipe, fold: Fold, seed: int) -> Trial:
        def stage_trial(stages: list[Recipe], fold: Fold) -> Trial:
            *earlier, stage = stages
            sources = self.folds if recipe.stage_start == "best_fold" else [fold]
            parents = tuple(stage_trial(earlier, source) for source in sources) if earlier else ()
            return self._stage(stage, fold, seed, parents)

        assert recipe.network is not None
        return stage_trial(stages_of(recipe.network), fold)

    def _stage(self, stage: Recipe, fold: Fold, seed: int, parents: tuple[Trial, ...]) -> Trial:
        builds_on = [parent.folder.path.name for parent in parents]
        examples, unlabelled = self.examples[stage.preprocess], None
        fold, rows = self.pool.divide(stage, fold, seed)
        if stage.sscl.enabled:
            examples = self.pool.with_pixels(examples, stage.preprocess)
            unlabelled = self.pool.pixels[stage.preprocess].take(rows)
            builds_on.append(self.pool.digest)
        folder = self.folder(f"{stage.model.backbone}-seed{seed}", fold, identity(stage), seed, builds_on)
        learner = NetworkLearner(stage, self.task, seed, self.logging, unlabelled)
        fold = self._scorable(fold, stage.preprocess)
        return Trial(folder, learner, examples, fold, parents, scores_training=stage.train.score_training)

    def _fusion(self, recipe: Recipe, fold: Fold, seed: int) -> Trial:
        wanted = FeatureRequest.of(recipe)
        examples, content = self.features[wanted]
        networks = list(self._embedders(recipe, examples, fold, seed))
        embedders = tuple(embedder for _, embedder in networks)
        settings = identity(Recipe(radiomics=wanted.radiomics, fusion=recipe.fusion))
        names = [embedder.folder.path.name for embedder in embedders]
        folder = self.folder(
            f"{recipe.label}-seed{seed}", fold, settings, seed, names, content, self.data.unit_label
        )
        learner = FusionLearner(recipe, self.data, seed, embedders)
        fold = self._scorable(fold, wanted)
        return FusionTrial(folder, learner, examples, fold, networks=tuple(job for job, _ in networks))

    def _scorable(self, fold: Fold, inputs: Preprocess | FeatureRequest) -> Fold:
        return replace(
            fold, rows={part: fold.rows[part] for part in fold.rows if part not in self.unscored[inputs]}
        )

    def _embedders(
        self, recipe: Recipe, examples: Examples, fold: Fold, seed: int
    ) -> Iterator[tuple[Job, Embedder]]:
        if recipe.network is None:
            return
        mode = recipe.fusion.network
        for modality in examples.inputs.modalities:
            if mode == "frozen":
                job: Job = self._frozen(recipe, examples.inputs)
                yield job, Embedder(job.folder, modality)
                continue
            for inner, unseen in network_folds(examples, fold, modality, self.task, mode == "cross_fitted"):
                job = self._network(recipe, inner, seed)
                yield job, Embedder(job.folder, modality, frozenset(unseen))

    def _frozen(self, recipe: Recipe, inputs: FusionInputs) -> Job:
        assert inputs.pixels is not None
        settings = identity(Recipe(preprocess=recipe.preprocess, model=recipe.model))
        content = digest(
            ALGORITHM_VERSION, settings, (*inputs.pixels.spec.shape, inputs.pixels.spec.channels)
        )
        folder = self.study.trial(f"{slug(str(recipe.model.backbone))}-frozen-{content}")
        return FrozenBackbone(folder, recipe, self.task, inputs.pixels, inputs.cache)

    def control(self, name: str, fold: Fold) -> Trial:
        return Trial(self.folder(name, fold, name), CONTROLS[name](self.task), self.examples[None], fold)

    def folder(self, label: str, fold: Fold, *settings: object) -> TrialFolder:
        return self.study.trial(
            f"{slug(label)}-fold{fold.number}-{digest(ALGORITHM_VERSION, fold.digest, settings)}"
        )


def identity(recipe: Recipe) -> dict[str, object]:
    """The settings that differ from the schema's defaults, so that a new setting renames no trial."""
    defaults = values_of(Recipe())
    settings = {key: value for key, value in values_of(recipe).items() if value != defaults[key]}
    if isinstance(weights := recipe.model.pretrained, str):
        settings["model.pretrained"] = file_digest(Path(weights))
    if target := recipe.model._target_:
        settings["code"] = digest([file_digest(file) for file in source_files(target)])
    return settings


def slug(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text).strip("_")[:60]
