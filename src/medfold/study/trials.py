"""One variant, one fold, one seed, in a folder that is named after all that affects its result."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import pandas as pd

from medfold.learners.base import FitContext, FitFailed, Learner, Pruner, TrialPlan
from medfold.learners.study_data import Examples, Fold, StudyData
from medfold.store.csv import write_csv
from medfold.store.files import digest
from medfold.store.folder import StudyFolder, TrialFolder
from medfold.store.manifest import TrialRecord
from medfold.study.job import Job
from medfold.study.select import validation_score, validation_scores

ALGORITHM_VERSION = 2
"""Raise it with any change that makes the same settings give other predictions."""


@dataclass(frozen=True)
class Trial(Job):
    learner: Learner
    data: StudyData
    fold: Fold
    parents: tuple["Trial", ...] = ()
    """The trials whose files this one reads."""
    pruner: Pruner | None = None

    @cached_property
    def examples(self) -> Examples:
        return self.learner.examples(self.data)

    def __getstate__(self) -> dict[str, Any]:
        """A worker is sent the trial's own examples, in place of the whole study's data."""
        return vars(self) | {"examples": self.examples, "data": None}

    def parts(self) -> dict[str, Examples]:
        return {part: self.examples.take(rows) for part, rows in self.fold.rows.items()}

    def lineage(self) -> Sequence[tuple[int, Job]]:
        earlier = [pair for parent in self.parents for pair in parent.lineage()]
        return [*earlier, (max((depth + 1 for depth, _ in earlier), default=0), self)]

    def work(self) -> TrialRecord:
        for parent in self.parents:
            parent.run()  # Waits, if another process is at it.
            if not parent.done:
                raise FitFailed(f"Its earlier stage failed: {parent.folder.record().error}")
        parts, earlier = self.parts(), tuple(parent.folder for parent in self.parents)
        context = FitContext(self.folder, self._best_parent(), self.pruner, earlier)
        model, record = self.learner.fit(parts["train"], parts["val"], context)
        log_odds = self.learner.predict_parts(model, {part: parts[part].inputs for part in parts})
        columns = [f"logit_{name}" for name in self.learner.task.classes]
        if tables := [
            pd.DataFrame(values, columns=columns).assign(part=part, id=parts[part].ids)
            for part, values in log_odds.items()
        ]:
            write_csv(self.folder.path / "predictions.csv", pd.concat(tables)[["part", "id", *columns]])
        return msgspec.structs.replace(record, state="done")

    def validation_scores(self, metric: str) -> tuple[float, float]:
        labels = dict(zip(self.examples.ids, self.examples.targets, strict=True))
        return validation_scores(self.folder, labels, self.learner.task, metric)

    def _best_parent(self) -> TrialFolder | None:
        metric = self.learner.task.metric("accuracy")
        scores = {
            parent.folder: validation_score([parent.validation_scores("accuracy")], metric)
            for parent in self.parents
            if len(parent.fold.rows["val"])
        }
        return max(scores, key=scores.__getitem__, default=None)


def make_trial(study: StudyFolder, data: StudyData, plan: TrialPlan) -> Trial:
    learner, fold = plan.learner, plan.fold
    parents = tuple(make_trial(study, data, earlier) for earlier in plan.earlier)
    settings = learner.identity(data), learner.seed, [parent.folder.path.name for parent in parents]
    folder = trial_folder(study, f"{learner.label}-seed{learner.seed}", fold, settings)
    needs = learner.requirements(learner.recipe)
    rows = {part: fold.rows[part] for part in fold.rows if part not in data.unscored_sets(needs)}
    return Trial(folder, needs.uses_torch, learner, data, fold._replace(rows=rows), parents)


def trial_folder(study: StudyFolder, label: str, fold: Fold, settings: object) -> TrialFolder:
    number = "" if fold.number is None else f"fold{fold.number}-"
    return study.trial(f"{slug(label)}-{number}{digest(ALGORITHM_VERSION, fold.digest, settings)}")


def slug(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text).strip("_")[:60]
