"""The audit's findings on duplicates, label conflicts and leaks, each with the images it is about."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from medfold.config.schema.split import Split
from medfold.data.audit.groups import Grouping
from medfold.data.cases import REGION, Cases, number_rows, text_column
from medfold.data.labels import disagree
from medfold.data.splits.methods import LEFT_OUT
from medfold.store.manifest import Finding
from medfold.wording import count


@dataclass(frozen=True)
class Evidence:
    finding: Finding
    sets: pd.Series
    """The number of a set of images, indexed by the rows of the images that the finding is about."""


def check_images(cases: Cases, facts: pd.DataFrame, grouping: Grouping, split: Split) -> Iterator[Evidence]:
    table, identical, alike = cases.table, grouping.identical, grouping.alike
    # Rows that mark different lesions in one file share its pixels, and need not share a label.
    same = number_rows(table.filter(REGION).assign(pixels=identical, mask=facts["mask_digest"]))
    files = number_rows(table.filter(["path", "member", "item"]))
    copied, near = _varies(files, identical), _varies(identical, alike)
    yield from _prevented("identical", "Identical images", select_sets(identical, copied), split)
    yield from _prevented("near_identical", "Near-identical images", select_sets(alike, near), split)
    if len(sets := select_sets(same, disagree(table, cases.task, same))):
        message = f"Identical images with different labels: {_count(sets)}. Check their labels."
        yield Evidence(Finding("label_conflict", message, "warning"), sets)
    if len(sets := select_sets(alike, near & disagree(table, cases.task, alike))):
        message = f"Near-identical images with different labels: {_count(sets)}. Check their labels."
        yield Evidence(Finding("near_label_conflict", message, "warning"), sets)
    if len(sets := select_sets(files, facts["mask_is_empty"].to_numpy())):
        yield Evidence(Finding("empty_mask", f"Empty masks: {sets.nunique():,}."), sets)
    if len(sets := select_sets(files, (facts["mask_fault"] != "").to_numpy())):
        message = f"Masks that do not fit their images: {sets.nunique():,}. "
        message += "A study that crops, tints or measures by masks refuses them."
        yield Evidence(Finding("misfit_mask", message), sets)


def check_leaks(
    table: pd.DataFrame, grouping: Grouping, folds: list[np.ndarray], split: Split
) -> Iterator[Evidence]:
    """What spans the parts that were given (official, sites, external), and what was left out for it."""
    given = text_column(table, "partition")
    if split.method != "official":
        main = np.isin(given, ["", "train", "val", "test"])
        given[main] = text_column(table, "site")[main] if split.method == "by_site" else ""
    patients = text_column(table, "patient")
    identical, alike = grouping.identical, grouping.alike
    for kind, subject, numbers, rows in [
        ("leaking_identical", "Identical images", identical, True),
        ("leaking_near_identical", "Near-identical images", alike, _varies(identical, alike)),
        ("leaking_patient", "Patients", pd.factorize(patients)[0], patients != ""),
    ]:
        sets = select_sets(numbers, rows & _varies(given, numbers))
        yield from _prevented(kind, f"{subject} on both sides of the supplied split", sets, split)
    left_out = np.any([parts == LEFT_OUT for parts in folds], axis=0)
    if left_out.any():
        message = f"Images left out because they leak into a test or validation part: {left_out.sum():,}."
        yield Evidence(Finding("left_out", message, "handled"), select_sets(grouping.groups, left_out))


def _prevented(kind: str, subject: str, sets: pd.Series, split: Split) -> Iterator[Evidence]:
    """A leak that grouping prevents, unless it is switched off."""
    if len(sets):
        message = f"{subject}: {_count(sets)}."
        yield Evidence(Finding(kind, message, "warning" if split.by_image else "handled"), sets)


def _varies(values: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """Whether each image is in a set that holds more than one value."""
    return pd.Series(values).groupby(sets).transform("nunique").to_numpy() > 1


def select_sets(sets: np.ndarray, rows: np.ndarray) -> pd.Series:
    return pd.Series(pd.factorize(sets[rows])[0] + 1, index=np.flatnonzero(rows)).sort_values(kind="stable")


def _count(sets: pd.Series) -> str:
    return f"{count(sets.nunique(), 'group')}, {len(sets):,} images"
