"""One variant, one fold, one seed."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import pandas as pd

from medfold.learners.base import Examples, FitContext, FittedModel, Learner, Pruner
from medfold.store.csv import write_csv
from medfold.store.folder import TrialFolder
from medfold.store.manifest import TrialRecord
from medfold.study.job import Job
from medfold.study.prepare import Fold
from medfold.study.select import validation_score, validation_scores


@dataclass(frozen=True)
class Trial(Job):
    learner: Learner
    examples: Examples
    fold: Fold
    parents: tuple["Trial", ...] = ()
    """The earlier stage. Of several, the trial goes on from the most accurate on its own validation part."""
    pruner: Pruner | None = None
    scores_training: bool = False

    @property
    def earlier(self) -> Sequence[Job]:
        return self.parents

    def work(self) -> TrialRecord:
        self.run_earlier()
        parts = self.parts()
        place = FitContext(self.folder, self._parent(), self.pruner)
        model, record = self.learner.fit(parts["train"], parts["val"], place)
        self.store_predictions(model, parts)
        return msgspec.structs.replace(record, state="done")

    def parts(self) -> dict[str, Examples]:
        return {part: self.examples.take(rows) for part, rows in self.fold.rows.items()}

    def store_predictions(self, model: FittedModel, parts: dict[str, Examples]) -> None:
        columns = [f"logit_{name}" for name in self.learner.task.classes]
        tables = [
            pd.DataFrame(model.predict(cases.inputs), columns=columns).assign(part=part, id=cases.ids)
            for part, cases in parts.items()
            if part != "train" or self.scores_training
        ]
        write_csv(self.folder.path / "predictions.csv", pd.concat(tables)[["part", "id", *columns]])

    def validation_scores(self, metric: str) -> tuple[float, float]:
        labels = dict(zip(self.examples.ids, self.examples.targets, strict=True))
        return validation_scores(self.folder, labels, self.learner.task, metric)

    def _parent(self) -> TrialFolder | None:
        if not self.parents:
            return None
        return max(
            self.parents,
            key=lambda parent: validation_score(
                [parent.validation_scores("accuracy")], self.learner.task.metric("accuracy")
            ),
        ).folder
