"""`medfold risk`: a table of patients in, the same table with their risks out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from medfold.data.spreadsheet import optional_column, read_spreadsheet
from medfold.data.text import is_missing
from medfold.deploy.output import csv_output
from medfold.errors import UserError, first_few
from medfold.nodules.risk import models as risk
from medfold.nodules.risk.fields import BROCK_INPUTS, PLCO_INPUTS, Column, Inputs
from medfold.nodules.risk.marks import summarise_marks
from medfold.nodules.stages import DEFAULT_THRESHOLD
from medfold.store.csv import write_csv
from medfold.store.publish import publish

_NODULE_COLUMNS = ["nodule_count", "diameter_mm", "texture"]


@dataclass(frozen=True)
class _Model:
    name: str
    inputs: Inputs
    probability: Callable[..., float]
    high_risk: float


def assess_risk(
    table: str | Path,
    output: str | Path | None = None,
    marks: str | Path | None = None,
    threshold: float = DEFAULT_THRESHOLD,
    higher_risk_race: risk.IndigenousRace | None = None,
) -> pd.DataFrame:
    """The table with `plcom2012` and `brock`, each with its `_group` and its `_reason` for a blank.

    For research, not for patient care.
    """
    path = None if output is None else csv_output(output, [table, marks])
    plco = partial(risk.plcom2012, higher_risk_race=higher_risk_race)
    models = [
        _Model("plcom2012", PLCO_INPUTS, plco, risk.PLCO_HIGH_RISK),
        _Model("brock", BROCK_INPUTS, risk.brock, risk.BROCK_HIGH_RISK),
    ]
    rows = read_spreadsheet(Path(table).expanduser(), [c.name for m in models for i in m.inputs for c in i])
    if rows.columns.has_duplicates:
        repeated = first_few(rows.columns[rows.columns.duplicated()])
        raise UserError(f"{table} has several columns named {repeated}. Rename all but one.")
    found = None if marks is None else summarise_marks(rows, Path(marks).expanduser(), threshold)
    if found is not None and optional_column(rows, "diameter_mm") is None:
        rows = rows.assign(**found[[name for name in _NODULE_COLUMNS if optional_column(rows, name) is None]])

    if all(_absent(rows, model) for model in models):
        lacks = "\n".join(
            f"For {model.name} it lacks: {', '.join(_absent(rows, model))}." for model in models
        )
        raise UserError(f"{table} has the columns for neither risk model.\n{lacks}")
    for model in models:
        rows = rows.assign(**_assess(rows, model))
    if found is not None:
        rows = rows.assign(solid_nodules=found["solid_nodules"], assessment=_screen(rows, found))
    if path:
        with publish(path, "risk") as draft:
            write_csv(draft / path.name, rows)
    return rows.reset_index(drop=True)


def _assess(rows: pd.DataFrame, model: _Model) -> pd.DataFrame:
    if absent := _absent(rows, model):
        results = [(math.nan, f"no column {', '.join(absent)}")] * len(rows)
    else:
        present = [_present(rows, columns)[0] for columns in model.inputs]
        columns = [column for column, _ in present]
        texts = (cells.astype("string").mask(is_missing(cells), "").tolist() for _, cells in present)
        results = [_assess_row(model, columns, cells) for cells in zip(*texts, strict=True)]
    table = pd.DataFrame(results, rows.index, [model.name, f"{model.name}_reason"])
    is_high, is_low = table[model.name] >= model.high_risk, table[model.name] < model.high_risk
    table.insert(1, f"{model.name}_group", np.select([is_high, is_low], ["high", "low"], ""))
    return table


def _assess_row(model: _Model, columns: list[Column], cells: Sequence[str]) -> tuple[float, str]:
    values, problems = {}, []
    for (own, *_), column, cell in zip(model.inputs, columns, cells, strict=True):
        values[own.name] = column.parse(cell)
        if values[own.name] is None:
            problems.append(
                f"{column.name} is not {column.expected}" if cell else f"{column.name} is missing"
            )
    if problems:
        return math.nan, "; ".join(dict.fromkeys(problems))
    try:
        return model.probability(**values), ""
    except risk.NotApplicable as reason:
        return math.nan, str(reason)


def _screen(rows: pd.DataFrame, found: pd.DataFrame) -> np.ndarray:
    """The paper's flow: a solid nodule leads to the person's PLCOm2012 group."""
    return np.select(
        [
            found["problem"] != "",
            found["solid_nodules"].fillna(0).to_numpy(int) == 0,
            rows["plcom2012"].isna(),
        ],
        [found["problem"], "no solid nodule", "solid nodule, risk unknown"],
        "solid nodule, " + rows["plcom2012_group"] + " risk",
    )


def _present(rows: pd.DataFrame, columns: tuple[Column, ...]) -> list[tuple[Column, pd.Series]]:
    return [
        (column, cells) for column in columns if (cells := optional_column(rows, column.name)) is not None
    ]


def _absent(rows: pd.DataFrame, model: _Model) -> list[str]:
    return [columns[0].name for columns in model.inputs if not _present(rows, columns)]
