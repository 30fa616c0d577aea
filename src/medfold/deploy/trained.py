"""The models of a finished study that are put to use, and how their outputs become one answer."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from medfold.config.schema.dataset import Dataset
from medfold.config.schema.training import Model
from medfold.errors import UserError, first_few, suggest
from medfold.evaluation.arrays import sigmoid
from medfold.evaluation.decision import Decision, final_key
from medfold.plugins import UntrustedCode
from medfold.report.cohort import IMAGE
from medfold.store.folder import StudyFolder, TrialFolder
from medfold.store.manifest import Manifest, TrialEntry
from medfold.study.select import SELECTED
from medfold.tasks import Task, task_of
from medfold.tasks.pooling import mean_log_odds


class DataSettings(msgspec.Struct, frozen=True):
    """The part of `config.yaml` that says how the data was read."""

    dataset: Dataset
    cache: str | None = None


@dataclass(frozen=True)
class Trained:
    study: StudyFolder
    manifest: Manifest
    entries: tuple[TrialEntry, ...]
    """The finished trials of one variant."""

    @property
    def task(self) -> Task:
        return task_of(self.manifest.data.task)

    @property
    def trials(self) -> list[TrialFolder]:
        return [self.study.trial(entry.folder) for entry in self.entries]

    @property
    def description(self) -> str:
        count = len(self.entries)
        models = f"the mean of {count} models" if count > 1 else f"the model of fold {self.entries[0].fold}"
        return f"{self.entries[0].variant}, {models}"

    @cached_property
    def settings(self) -> DataSettings:
        """Read as plain YAML, so that nothing in it is looked up or run."""
        file = self.study.path / "config.yaml"
        try:
            return msgspec.yaml.decode(file.read_bytes(), type=DataSettings)
        except msgspec.DecodeError as error:
            raise UserError(f"{file} is damaged ({error}). Restore a copy.") from error

    @property
    def decisions(self) -> list[Decision]:
        """Each trial's own."""
        return [self._stored_decisions[entry.folder] for entry in self.entries]

    @cached_property
    def decision(self) -> Decision:
        """That of the trials' mean. Only a variant's whole ensemble has one that was fitted for it."""
        variant = self.entries[0].variant
        whole = len(self.entries) == len(self.manifest.finished(variant))
        if whole and (final := self._stored_decisions.get(final_key(variant))):
            return final
        thresholds = {
            level: mean_log_odds(np.array([own.thresholds[level] for own in self.decisions])).tolist()
            for level in self.decisions[0].thresholds
        }
        return Decision(thresholds=thresholds)

    def members(self) -> list["Trained"]:
        return [replace(self, entries=(entry,)) for entry in self.entries]

    def combine(self, log_odds: np.ndarray) -> np.ndarray:
        """From the trials' raw log-odds, (trials, cases, classes), to the ensemble's calibrated ones."""
        each = [self.task.calibrate(*pair) for pair in zip(log_odds, self.decisions, strict=True)]
        return self.task.calibrate(mean_log_odds(np.stack(each)), self.decision)

    def thresholds(self, level: str = IMAGE) -> np.ndarray:
        """In log-odds. A level that the study did not score takes those of the images."""
        return np.array(self.decision.thresholds.get(level, self.decision.thresholds[IMAGE]))

    def cutoffs(self, level: str = IMAGE) -> dict[str, float]:
        """The thresholds as probabilities, by class."""
        return dict(zip(self.task.classes, sigmoid(self.thresholds(level)).tolist(), strict=True))

    @cached_property
    def _stored_decisions(self) -> dict[str, Decision]:
        file = self.study.path / "decisions.json"
        damaged = UserError(f"{file} is missing or damaged. `medfold report` writes it again.")
        try:
            stored = msgspec.json.decode(file.read_bytes(), type=dict[str, Decision])
        except (FileNotFoundError, msgspec.DecodeError) as error:
            raise damaged from error
        if not all(
            entry.folder in stored and IMAGE in stored[entry.folder].thresholds for entry in self.entries
        ):
            raise damaged
        return stored


def open_trained(
    folder: str | Path, variant: str | None = None, fold: int | None = None, trust_code: bool = False
) -> Trained:
    """All seeds of a variant, in all folds or in one. In a sweep, the default is each fold's winner."""
    study = StudyFolder(Path(folder).expanduser().resolve())
    manifest = study.manifest()
    names = [known.name for known in manifest.variants if known.role != "control"]
    variant = variant or (SELECTED if SELECTED in names else names[0])
    if variant not in names:
        raise UserError(f"The study has no model called {variant}. {suggest(variant, names)}")
    if not (done := manifest.finished(variant)):
        raise UserError(f"No trial of {variant} has finished. Run the study's `medfold train` command again.")
    entries = sorted((e for e in done if fold in (None, e.fold)), key=lambda entry: entry.fold)
    if not entries:
        folds = first_few(sorted({entry.fold for entry in done}), 20)
        raise UserError(f"{variant} has no finished fold {fold}. Choose from: {folds}.")
    trained = Trained(study, manifest, tuple(entries))
    if not trust_code and (target := next(filter(None, _targets(trained)), None)):
        raise UntrustedCode(study.path, target)
    return trained


class _NamedNetwork(msgspec.Struct):
    model: Model = Model()


def _targets(trained: Trained) -> Iterator[str | None]:
    """From the files that loading goes by, which need not agree with study.json."""
    yield trained.settings.dataset._target_
    for file in trained.study.path.glob("trials/*/model.json"):
        with suppress(msgspec.DecodeError):  # Loading it will fail as well, and say so.
            yield msgspec.json.decode(file.read_bytes(), type=_NamedNetwork).model._target_
