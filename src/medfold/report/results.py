"""A study's estimates, and what tables, figures and prose need to know about the study."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from medfold.evaluation.decision import Decision
from medfold.evaluation.estimate import Estimate
from medfold.evaluation.predictions import distinct_cases
from medfold.report.cohort import IMAGE, StudyCases
from medfold.report.text import part_name
from medfold.store.folder import StudyFolder, TrialFolder
from medfold.store.manifest import Manifest, TrialEntry
from medfold.tasks import Task
from medfold.wording import without_paths


class EstimateKey(NamedTuple):
    variant: str
    part: str
    level: str


@dataclass(frozen=True)
class Results:
    folder: StudyFolder
    manifest: Manifest
    cohort: StudyCases
    estimates: dict[EstimateKey, Estimate]
    decisions: dict[str, Decision]
    """By trial folder, and by `final_key` for each variant's final model."""

    @property
    def task(self) -> Task:
        return self.cohort.task

    def of(self, variant: str, part: str = "test", level: str = IMAGE) -> Estimate:
        return self.estimates[EstimateKey(variant, part, level)]

    def keys(self, variants: list[str]) -> list[EstimateKey]:
        """The held-out estimates of these variants, in the order of a table's rows."""
        keys = (
            EstimateKey(name, part, level)
            for part in self.parts
            for level in self.levels(part)
            for name in variants
        )
        return [key for key in keys if key in self.estimates]

    def lead_keys(self, part: str) -> list[EstimateKey]:
        return [key for key in self.keys([self.lead]) if key.part == part]

    def levels(self, part: str) -> list[str]:
        """Those whose figures differ in a part, with the coarser first: it is the headline's."""
        return self._levels[part]

    def headline(self, part: str = "test") -> EstimateKey:
        return EstimateKey(self.lead, part, self.levels(part)[0])

    def not_scored(self, part: str) -> list[str]:
        return [name for name in self.variants if EstimateKey(name, part, IMAGE) not in self.estimates]

    def rows(self, key: EstimateKey) -> np.ndarray:
        """The rows of the cases that an estimate rests on."""
        return self.cohort.images_of(key.level, distinct_cases(self.estimates[key].trials))

    def noun(self, key: EstimateKey) -> str:
        return self.cohort.noun(key.level, self._rows[key.part])

    def with_role(self, *roles: str) -> list[str]:
        """The variants that have one of the roles and a finished trial, in the order of the roles."""
        names = (variant.name for role in roles for variant in self.manifest.variants if variant.role == role)
        return [name for name in names if EstimateKey(name, "test", IMAGE) in self.estimates]

    def entries(self, variant: str) -> list[TrialEntry]:
        return self.manifest.finished(variant)

    def trials(self, variant: str) -> list[TrialFolder]:
        return [self.folder.trial(entry.folder) for entry in self.entries(variant)]

    def label(self, variant: str) -> str:
        """A variant's name for readers, starred if some of its trials did not finish."""
        name = without_paths(variant)
        if name != variant:  # Names that differed only in a path must stay apart.
            name += f" #{self.variants.index(variant) + 1}"
        return name + " *" * (variant in self._incomplete)

    def scope(self, key: EstimateKey) -> str:
        return self.noun(key) + f", {part_name(key.part)}" * (len(self.parts) > 1)

    @cached_property
    def variants(self) -> list[str]:
        return self.with_role("selected", "model", "control")

    @cached_property
    def parts(self) -> list[str]:
        """The held-out parts, with the test part first."""
        parts = self.cohort.part_sizes.keys() - {"train", "val"}
        return sorted(parts, key=lambda part: (part != "test", part))

    @cached_property
    def lead_parts(self) -> list[str]:
        return [part for part in self.parts if self.lead not in self.not_scored(part)]

    @cached_property
    def lead(self) -> str:
        """The variant that the report is about. Test scores have no say in the choice."""
        metric = self.task.metric(self.manifest.evaluation.select_by)

        def validation_score(variant: str) -> float:
            value = self.of(variant, "val").value(metric.name)
            return np.nan_to_num(metric.better_is_higher(value), nan=-np.inf)

        return max(
            self.with_role("selected") or self.with_role("model") or self.variants, key=validation_score
        )

    @cached_property
    def weighted(self) -> bool:
        """Whether some classes counted more than others in training."""
        trials = {self.folder.trial(entry.folder) for entry in self.manifest.trials if entry.state == "done"}
        return any(set(trial.record().class_weights or ()) - {1} for trial in trials)

    @cached_property
    def unfinished(self) -> list[TrialEntry]:
        return [entry for entry in self.manifest.trials if entry.state != "done"]

    @cached_property
    def _incomplete(self) -> set[str]:
        # A selection has no entries for a fold in which it could pick no winner.
        folds = {entry.fold for entry in self.manifest.trials}
        short = {name for name in self.variants if {run.fold for run in self.of(name).trials} != folds}
        return short | {entry.variant for entry in self.unfinished}

    @cached_property
    def _rows(self) -> dict[str, np.ndarray]:
        return {part: self.cohort.rows_in(part) for part in self.parts}

    @cached_property
    def _levels(self) -> dict[str, list[str]]:
        pooled = {part: len(set(self.cohort.units[rows])) < len(rows) for part, rows in self._rows.items()}
        return {part: self.cohort.levels[::-1] if pooled[part] else [IMAGE] for part in pooled}

    @property
    def lead_name(self) -> str:
        """The leading variant, as a title names it."""
        return "the selected variant" if self.with_role("selected") else self.label(self.lead)

    @property
    def data_name(self) -> str:
        return without_paths(self.manifest.data.name)
