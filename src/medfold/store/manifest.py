"""What `study.json` and each trial's `trial.json` hold."""

from typing import Annotated, Literal

import msgspec

from medfold.config.schema.evaluation import Evaluation
from medfold.config.schema.root import Recipe
from medfold.config.schema.split import Split

FORMAT_VERSION = 2

FolderName = Annotated[str, msgspec.Meta(pattern=r"^[\w-]+$")]
"""A folder directly below `trials/`, so that a study cannot point outside itself."""
State = Literal["pending", "done", "failed", "pruned"]


class TaskRecord(msgspec.Struct, frozen=True):
    """`tasks.task_of` makes the task from it."""

    kind: str
    classes: tuple[str, ...]
    positive: str | None = None


class Finding(msgspec.Struct, frozen=True):
    """A line of the audit's verdict. It is shown in reports, so it names no case, patient or path."""

    kind: str
    message: str
    severity: Literal["note", "handled", "warning"] = "note"


class DataRecord(msgspec.Struct, frozen=True):
    name: str
    fingerprint: str
    """A hash of the cases' pixels, labels, ids and groups, and of no location."""
    task: TaskRecord
    unit: str | None = None
    """The name of the level that the `unit` column of the cases pools images into, if there is one."""
    unit_label: Literal["majority", "any"] | None = None
    clinical: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    caveats: tuple[str, ...] = ()
    """Sentences that every table must carry: synthetic data, missing patient ids, leaks."""
    grouped_by: tuple[str, ...] = ()
    """What else than patient ids kept images together, as in `the column lesion_id`. It names no case."""


class Variant(msgspec.Struct, frozen=True):
    name: str
    role: Literal["model", "control", "selected"] = "model"
    recipe: Recipe | None = None


class TrialEntry(msgspec.Struct, frozen=True):
    """One cell of variants x folds x seeds. A `selected` entry shares the folder of its fold's winner."""

    variant: str
    fold: int
    seed: int
    folder: FolderName
    state: State = "pending"


class TrialRecord(msgspec.Struct, frozen=True):
    state: State = "pending"
    error: str | None = None
    seconds: float | None = None
    peak_memory_mb: float | None = None
    device: str | None = None
    precision: str | None = None
    threads: int | None = None
    parameters: int | None = None
    best_epoch: int | None = None
    class_weights: tuple[float, ...] | None = None
    """The factor by which weights or resampling raised each class's odds. The stored log-odds lack it."""


class SearchCandidate(msgspec.Struct, frozen=True):
    """One set of values that a search tried in a fold."""

    fold: int
    values: dict[str, bool | int | float | str | None]
    state: State
    score: float | None
    """The validation figure named by `evaluation.select_by`."""


class SearchResult(msgspec.Struct, frozen=True):
    """What a fold's search writes to its `search.json`."""

    candidates: tuple[SearchCandidate, ...]
    winners: dict[int, FolderName]
    """The folder of the best candidate's trial, by seed."""


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    command: str
    packages: dict[str, str]
    data: DataRecord
    split: Split
    evaluation: Evaluation
    variants: tuple[Variant, ...] = ()
    trials: tuple[TrialEntry, ...] = ()
    candidates: tuple[SearchCandidate, ...] = ()
    searches: dict[int, FolderName] = msgspec.field(default_factory=dict)
    """The folder of each fold's search, below `trials/`."""
    caveats: tuple[str, ...] = ()
    """Like the data's caveats, but about the run: a reduced budget, folds left out."""
    shared_settings: str = ""
    """A hash of the settings that no sweep varies, which tells an extension from another study."""

    @property
    def controls(self) -> set[str]:
        return {variant.name for variant in self.variants if variant.role == "control"}

    def finished(self, variant: str) -> list[TrialEntry]:
        return [entry for entry in self.trials if (entry.variant, entry.state) == (variant, "done")]
