"""A study's audited and split data, from which each learner takes its inputs."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np
import pandas as pd

from medfold.config.schema.preprocess import Preprocess
from medfold.config.schema.root import Config
from medfold.data.cases import text_column
from medfold.data.cohort import Cohort
from medfold.data.pixels import Pixels, decode
from medfold.learners.requirements import Requirements
from medfold.observer import Observer
from medfold.store.files import digest


class Inputs(Protocol):
    """What a model is given for each image: its pixels, or its features."""

    def __len__(self) -> int: ...

    def take(self, rows: np.ndarray) -> Self: ...


InputsT = TypeVar("InputsT", bound=Inputs)
T = TypeVar("T")


@dataclass(frozen=True)
class Examples(Generic[InputsT]):
    ids: np.ndarray
    inputs: InputsT
    targets: np.ndarray
    """As the task makes them."""

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: np.ndarray) -> "Examples[InputsT]":
        return Examples(self.ids[rows], self.inputs.take(rows), self.targets[rows])


class Fold(NamedTuple):
    number: int | None
    """None for work that all folds share."""
    rows: dict[str, np.ndarray]
    """The cohort's rows in each part."""
    digest: str
    """A hash of the data's content and of this division of it."""


class Memo:
    """Keeps what several variants, folds, seeds or models share."""

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        kept = vars(self).setdefault("_kept", {})
        if key not in kept:
            kept[key] = compute()
        return kept[key]


@dataclass
class StudyData(Memo):
    cohort: Cohort
    config: Config
    cache: Path
    observer: Observer
    decoded: dict[Preprocess, Pixels] = field(default_factory=dict)

    @cached_property
    def folds(self) -> list[Fold]:
        splits = self.cohort.splits
        located = splits.assign(row=pd.Index(self.cohort.table["id"]).get_indexer(splits["id"]))
        folds = []
        for number, (_, fold) in enumerate(located.groupby("fold")):
            rows = {str(part): cases["row"].to_numpy() for part, cases in fold.groupby("part")}
            content = digest(self.cohort.record.fingerprint, {part: rows[part].tolist() for part in rows})
            folds.append(Fold(number, rows, content))
        return folds

    def examples(self, picture: Preprocess | None) -> Examples:
        """All cases with their pixels, or with their thumbnails for None."""
        if picture and picture not in self.decoded:
            table, places = self.scorable(Requirements(picture))
            progress = partial(self.observer.progress, "Reading images")
            self.decoded[picture] = decode(table, [picture], self.cache, progress).pixels[0].take(places)
        pixels = self.decoded[picture] if picture else self.cohort.thumbnails
        table = self.cohort.table
        ids, targets = self.once(
            "labels", lambda: (table["id"].to_numpy(object), self.cohort.task.targets(table))
        )
        # A table of features has no thumbnails, and its one control needs only the number of cases.
        return Examples(ids, pixels or ids, targets)

    def unscored_sets(self, needs: Requirements) -> dict[str, str]:
        return self.once(needs, lambda: needs.unscored_sets(self.cohort.table))

    def scorable(self, needs: Requirements) -> tuple[pd.DataFrame, np.ndarray]:
        """The cases that have what is needed, and the place among them of each of the cohort's rows.

        The others get a neighbour's place, so that folds can go on counting the whole cohort's rows.
        """
        scored = ~np.isin(text_column(self.cohort.table, "partition"), list(self.unscored_sets(needs)))
        return self.cohort.table[scored].reset_index(drop=True), np.maximum(scored.cumsum() - 1, 0)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"observer": Observer()}  # A worker has no screen.
