"""The fusion learner as plain data, which a study can plan with before scikit-learn is imported."""

from dataclasses import dataclass

from medfold.config.schema.root import Recipe
from medfold.learners.base import Examples, FitContext
from medfold.learners.fusion.embeddings import Embedder
from medfold.learners.fusion.model import FusionModel
from medfold.store.manifest import DataRecord, TrialRecord
from medfold.tasks import Task, task_of


@dataclass(frozen=True)
class FusionLearner:
    recipe: Recipe
    data: DataRecord
    seed: int = 0
    embedders: tuple[Embedder, ...] = ()

    @property
    def task(self) -> Task:
        return task_of(self.data.task)

    def fit(self, train: Examples, val: Examples, place: FitContext) -> tuple[FusionModel, TrialRecord]:
        from medfold.learners.fusion.fitting import fit_fusion

        return fit_fusion(self, train, val, place.folder)
