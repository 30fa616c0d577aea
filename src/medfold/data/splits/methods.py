"""The ways to split. A fold is an array with each image's part, or `LEFT_OUT`."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
import numpy as np
import pandas as pd

from medfold.config.schema.split import Split
from medfold.data.cases import SUBSET, is_external, text_column
from medfold.data.splits.stratify import stratified_group_split
from medfold.errors import UserError

LEFT_OUT = ""


def resolve(split: Split, table: pd.DataFrame) -> Split:
    """Replace `auto` by the data's own split if it has one, else by k-fold."""
    if split.method != "auto":
        return split
    supplied = any(
        part in ("val", "test") or part.startswith(SUBSET) for part in set(text_column(table, "partition"))
    )
    return msgspec.structs.replace(split, method="official" if supplied else "kfold")


def make_folds(
    table: pd.DataFrame, groups: np.ndarray, classes: np.ndarray, split: Split
) -> list[np.ndarray]:
    """Split by a resolved method. `groups` numbers what stays together; `classes` is (images, classes)."""
    supplied = text_column(table, "partition")
    external = np.where(is_external(table), supplied, LEFT_OUT)
    folds: list[np.ndarray] = []
    for repeat in range(split.repeats):
        splitter = _Splitter(groups, classes, external, split, np.random.default_rng([split.seed, repeat]))
        match split.method:
            case "holdout":
                folds.append(splitter.holdout())
            case "kfold":
                folds += splitter.kfold()
            case "official":
                folds += splitter.official(supplied)
            case "by_site":
                folds += splitter.by_site(text_column(table, "site"))
    return folds


@dataclass(frozen=True)
class _Splitter:
    groups: np.ndarray
    classes: np.ndarray
    external: np.ndarray
    """The part of each external image, and `LEFT_OUT` for the main data: what every fold starts from."""
    split: Split
    random: np.random.Generator

    def holdout(self) -> np.ndarray:
        val, test = self.split.val, self.split.test
        parts = self.external.copy()
        self._assign(parts, self._free(parts), {"train": 1 - val - test, "test": test, "val": val})
        return parts

    def kfold(self) -> Iterator[np.ndarray]:
        k, free = self.split.folds, self._free(self.external)
        if (count := len(np.unique(self.groups[free]))) < k:
            raise UserError(
                f"{k} folds need at least {k} patients or groups of similar images, but there are {count}. "
                "Lower split.folds, add data, or check dataset.columns.patient and dataset.group_by."
            )
        fold_of_image = np.full(len(free), -1)
        fold_of_image[free] = stratified_group_split(
            self.groups[free], self.classes[free], [1 / k] * k, self.random
        )
        return (self._around(fold_of_image == fold) for fold in range(k))

    def official(self, supplied: np.ndarray) -> list[np.ndarray]:
        if subsets := sorted(part for part in set(supplied) if part.startswith(SUBSET)):
            return [self._around(supplied == subset) for subset in subsets]
        test, val = supplied == "test", supplied == "val"
        if not test.any():
            test, val = val, test
        if not test.any() or not (supplied == "train").any():
            raise UserError(
                "The data's own split needs a training part and a test or validation part, as folders or "
                "in dataset.columns.partition. To let medfold split the data, use split=kfold5."
            )
        return [self._around(test, val)]

    def by_site(self, sites: np.ndarray) -> Iterator[np.ndarray]:
        main = self.external == LEFT_OUT
        names = sorted(set(sites[main]))
        if len(names) < 2 or "" in names:
            raise UserError(
                "split=by_site needs a site for every image, and at least two sites. "
                "Name their column in dataset.columns.site, or put {site} in dataset.pattern."
            )
        return (self._around(main & (sites == name)) for name in names)

    def _around(self, test: np.ndarray, val: np.ndarray | None = None) -> np.ndarray:
        """Keep the test part as it is, and make the other parts from what does not leak into it."""
        parts = self.external.copy()
        parts[test] = "test"
        if val is not None and (val := val & self._free(parts)).any():
            parts[val] = "val"
            parts[self._free(parts)] = "train"
        else:
            self._assign(parts, self._free(parts), {"train": 1 - self.split.val, "val": self.split.val})
        return parts

    def _free(self, parts: np.ndarray) -> np.ndarray:
        """The images whose group is in no part yet."""
        return ~np.isin(self.groups, self.groups[parts != LEFT_OUT])

    def _assign(self, parts: np.ndarray, rows: np.ndarray, shares: dict[str, float]) -> None:
        numbers = stratified_group_split(
            self.groups[rows], self.classes[rows], list(shares.values()), self.random
        )
        parts[rows] = np.array(list(shares), dtype=object)[numbers]
