"""Who is in the study."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from medfold.report import clinical
from medfold.report.cohort import IMAGE
from medfold.report.results import Results
from medfold.report.table import Table
from medfold.report.text import HIDDEN, capital, part_name


def cohort_table(results: Results) -> Table:
    cohort, parts = results.cohort, _parts(results)
    counts = [cohort.counts(part) for part in parts.values()]
    rows = [
        [capital(f"{noun}s"), *(f"{own[noun]:,}" if noun in own else "" for own in counts)]
        for noun in dict.fromkeys(noun for own in counts for noun in own)
    ]
    images = capital(f"{cohort.noun(IMAGE, cohort.main)}s")
    for name, truth in zip(cohort.task.classes, cohort.truth.T, strict=True):
        rows.append([f"{images}: {name}", *(_share(truth[part] == 1) for part in parts.values())])

    remarks = ["Counts with their share, or mean ± SD."]
    for column in clinical.columns(results):
        rows += _clinical_rows(results, column, list(parts.values()))
    if clinical.columns(results):
        remarks += ["Clinical rows count each patient once, by their first image.", clinical.HIDING]
    return Table("cohort", "The cohort", ["", *parts], rows, remarks)


def _clinical_rows(results: Results, column: str, parts: list[np.ndarray]) -> Iterator[list[str]]:
    patients = results.cohort.patients
    firsts = [part[np.unique(patients[part], return_index=True)[1]] for part in parts]
    if (measured := clinical.measurements(results, column)) is not None:
        yield [column, *(_mean_and_sd(measured.iloc[first]) for first in firsts)]
        masks = {clinical.NOT_GIVEN: measured.isna().to_numpy()}
    else:
        masks = clinical.categories(results, column)
    hidden = [clinical.hidden(results, masks, first) for first in firsts]
    if all(own >= masks.keys() - {clinical.NOT_GIVEN, "all others"} for own in hidden) and measured is None:
        yield [column, *[HIDDEN] * len(parts)]
    for value, mask in masks.items():
        shown = [None if value in own else mask[first] for first, own in zip(firsts, hidden, strict=True)]
        if any(cell is not None and cell.any() for cell in shown):
            yield [f"{column}: {value}", *(HIDDEN if cell is None else _share(cell) for cell in shown)]


def _parts(results: Results) -> dict[str, np.ndarray]:
    """The rows of the cases in each column: a single split's parts, or else all that the folds share out."""
    cohort, own = results.cohort, ("train", "val", "test")
    single = cohort.splits["fold"].nunique() == 1
    parts = {part_name(part): [part] for part in own} if single else {"all folds": list(own)}
    parts |= {part_name(part): [part] for part in sorted(cohort.part_sizes) if part not in own}
    return {capital(name): cohort.rows_in(*members) for name, members in parts.items()}


def _share(mask: np.ndarray) -> str:
    return f"{mask.sum():,} ({mask.mean():.0%})"


def _mean_and_sd(values: pd.Series) -> str:
    if values.count() < clinical.FEWEST_PEOPLE:
        return HIDDEN if values.count() else ""
    style = ".1f" if values.std() >= 1 else ".3g"
    return f"{values.mean():{style}} ± {values.std():{style}}"
