"""What images are pooled into for scoring."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from medfold.config.schema.dataset import Dataset
from medfold.data.cases import EXTERNAL, Cases, is_external, text_column
from medfold.data.labels import disagree
from medfold.data.sources.external import about_external
from medfold.errors import UserError, first_few
from medfold.store.manifest import Finding

_RULES = "dataset.unit_label=majority (the commonest label) or dataset.unit_label=any (any finding counts)"


def settle_unit(cases: Cases, dataset: Dataset) -> Cases:
    """Pool by the named unit, else by patient, else by volume, and only where each has one label."""
    if dataset.unit_label == "any" and not cases.task.has_findings:
        raise UserError(
            "dataset.unit_label=any needs findings, or two classes of which one is dataset.labels.positive. "
            "Name the positive class, or use dataset.unit_label=majority."
        )
    table, findings = cases.table, cases.findings
    declared = dataset.columns.unit and cases.unit != "volume"
    choices = {cases.unit: "unit"} if declared and cases.unit else {"patient": "patient", "volume": "volume"}
    if dataset.columns.unit == "image":
        choices = {}
    main = ~is_external(table)
    for name, column in choices.items():
        units = text_column(table, column)
        # Where only an external set has volumes, the main data's images were each given one of their own.
        if ((units == "") | ((name == "volume") & (text_column(table, "frame") == "")))[main].all():
            continue
        # Where the column has no value, as in an external set that lacks it, volumes or images stand alone.
        for fallback in ("volume", "id"):
            units = np.where(units == "", text_column(table, fallback), units)
        mixed = np.zeros(len(table), dtype=bool)
        for rows in (main, ~main) if dataset.unit_label is None else ():
            mixed[rows] = disagree(table[rows], cases.task, units[rows])
        if mixed.any() and dataset.columns.unit:
            raise UserError(
                f"The images of one {name} have different labels: {first_few(np.unique(units[mixed]))}. "
                f"Correct them, or declare {_RULES}."
            )
        if not mixed[main].any():
            findings += tuple(_mixed_external(name, units[mixed], text_column(table, "partition")[mixed]))
            units = np.where(mixed, text_column(table, "id"), units)
            return replace(cases, table=table.assign(unit=units), unit=name, findings=findings)
        message = (
            f"There are no scores per {name}, as labels differ within {len(set(units[mixed & main])):,} of "
            f"them. For those, declare {_RULES}, or name a finer dataset.columns.unit."
        )
        findings = (*findings, Finding("mixed_units", message))
    return replace(cases, table=table.drop(columns="unit", errors="ignore"), unit=None, findings=findings)


def _mixed_external(name: str, units: np.ndarray, parts: np.ndarray) -> Iterator[Finding]:
    for part, count in pd.Series(units).groupby(parts).nunique().items():
        message = (
            f"Labels differ within {count:,} {name}s, so each of their images counts as a {name}. "
            f"To pool them, declare {_RULES}."
        )
        yield about_external(str(part).removeprefix(EXTERNAL), Finding("mixed_units", message, "warning"))
