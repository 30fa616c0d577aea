"""A study's cases as arrays of truth and group, for images and for the units that they pool into."""

from functools import cached_property

import numpy as np
import pandas as pd

from medfold.data.cases import EXTERNAL
from medfold.evaluation.predictions import Predictions
from medfold.store.manifest import DataRecord
from medfold.tasks import task_of
from medfold.tasks.pooling import pool_log_odds, pool_truth
from medfold.wording import count

IMAGE = "image"
Levels = dict[str, Predictions]


class StudyCases:
    def __init__(self, cases: pd.DataFrame, splits: pd.DataFrame, data: DataRecord) -> None:
        self.cases = cases
        self.ids = pd.Index(cases["id"])
        self.splits = splits.assign(row=self.ids.get_indexer(splits["id"]))
        self.task = task_of(data.task)
        self.groups, self.truth = self.numbered("group"), self.task.truth(self.task.targets(cases))

        self.unit, self.unit_label, self.units = data.unit, data.unit_label, self.numbered("unit")
        self._unit_truth = pool_truth(self.truth, self.units, self.unit_label, self.task)
        self._first_images = np.unique(self.units, return_index=True)[1]
        self.levels = [IMAGE, self.unit] if self.unit and len(self._first_images) < len(cases) else [IMAGE]
        """The levels whose figures differ."""

        external = self.splits["row"][self.splits["part"].str.startswith(EXTERNAL)]
        self.main = np.setdiff1d(np.arange(len(cases)), external)
        """The rows that are in no external set."""
        self.patients = self.numbered("patient")
        self.people = self.patients if self.has_patients(self.main) else self.groups
        """Patients, or whatever stands in for them."""
        self._is_table = any(finding.kind == "features" for finding in data.findings)

    @cached_property
    def part_sizes(self) -> dict[str, float]:
        """The images in each part of an average fold."""
        return (self.splits["part"].value_counts() / self.splits["fold"].nunique()).to_dict()

    def rows_in(self, *parts: str) -> np.ndarray:
        return np.unique(self.splits["row"][self.splits["part"].isin(parts)])

    def has_patients(self, rows: np.ndarray) -> bool:
        return "patient" in self.cases and bool(self.cases["patient"].iloc[rows].notna().all())

    def noun(self, level: str, rows: np.ndarray) -> str:
        """What one of these cases is called at a level."""
        if level != IMAGE:
            return level
        return "row" if self._is_table else "slice" if self._volumes.iloc[rows].notna().all() else "image"

    def group_noun(self, rows: np.ndarray) -> str:
        if not self.has_patients(rows):
            return f"{self.noun(IMAGE, rows)} group"
        return "patient" if len(set(self.groups[rows])) == len(set(self.patients[rows])) else "patient group"

    def counts(self, rows: np.ndarray) -> dict[str, int]:
        """By noun, from the finest to the coarsest. Tables and sentences all count with this."""
        counts = {self.noun(IMAGE, rows): len(rows)}
        if self.noun(IMAGE, rows) == "slice":
            counts["volume"] = self._volumes.iloc[rows].nunique()
        if self.unit and self.unit != "patient":
            counts[self.unit] = len(set(self.units[rows]))
        if self.has_patients(rows):
            counts["patient"] = len(set(self.patients[rows]))
        return counts | {self.group_noun(rows): len(set(self.groups[rows]))}

    def describe(self, rows: np.ndarray) -> str:
        """As in `500 slices of 100 volumes of 80 patients`."""
        (noun, amount), *coarser = self.counts(rows).items()
        words = (f" {'in' if own.endswith(' group') else 'of'} {count(n, own)}" for own, n in coarser)
        return count(amount, noun) + "".join(words)

    def truth_at(self, level: str) -> np.ndarray:
        return self.truth if level == IMAGE else self._unit_truth

    def images_of(self, level: str, cases: np.ndarray) -> np.ndarray:
        """The rows behind the cases of a level."""
        return cases if level == IMAGE else np.flatnonzero(np.isin(self.units, cases))

    def numbered(self, column: str) -> np.ndarray:
        """A number from 0 for each value of the column. An image with no value gets one of its own."""
        numbers = pd.factorize(self.cases[column])[0] if column in self.cases else np.full(len(self.ids), -1)
        missing = numbers < 0
        numbers[missing] = numbers.max() + 1 + np.arange(missing.sum())
        return numbers

    def names(self, level: str) -> pd.Index:
        return self.ids if level == IMAGE else pd.Index(self.cases["unit"].take(self._first_images))

    def groups_at(self, level: str) -> np.ndarray:
        return self.groups[self.first_images(level)]

    def first_images(self, level: str) -> np.ndarray:
        """The row that stands for each case of a level."""
        return np.arange(len(self.ids)) if level == IMAGE else self._first_images

    def predictions(self, rows: np.ndarray, log_odds: np.ndarray) -> Levels:
        """Predictions for these rows of the cases, at each level, with thresholds at even odds."""
        levels = {IMAGE: self._predictions(IMAGE, rows, log_odds)}
        for level in self.levels[1:]:
            pooled = pool_log_odds(log_odds, self.units[rows], self.unit_label, self.task)
            levels[level] = self._predictions(level, *pooled)
        return levels

    def _predictions(self, level: str, cases: np.ndarray, log_odds: np.ndarray) -> Predictions:
        truth, groups = self.truth_at(level)[cases], self.groups_at(level)[cases]
        return Predictions(truth, log_odds, self.task.call(log_odds), cases, groups, self.task)

    @cached_property
    def _volumes(self) -> pd.Series:
        return self.cases["id"].str.extract(r"^(.*)#\d+(?:@\d+)?$")[0]
