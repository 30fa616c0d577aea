"""A table of ready-made features, with no images."""

from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import pandas as pd

from medfold.config.schema.dataset import Columns, Source
from medfold.data.cache import Progress
from medfold.data.cases import FEATURE, Cases
from medfold.data.keys.columns import names_an_id
from medfold.data.sources.filters import filter_rows
from medfold.data.sources.rows import cases_from_rows, role_column
from medfold.data.spreadsheet import find_column, optional_column, read_spreadsheet
from medfold.data.text import as_numbers, column_key, parse_numbers
from medfold.errors import UserError, first_few, suggest
from medfold.store.manifest import Finding

ID_NAMES = ("id", "case", "case_id", "sample", "sample_id")
CAVEAT = "The data is a table of features. Where tables speak of images, they mean its rows."
_MOSTLY = 0.51
_NO_FEATURES = (*ID_NAMES, "index", "fold", "diagnostics*", "unnamed:*")
"""Names that number the rows, and pyradiomics' notes on its own run."""


def read_features(source: Source, cache: Path, progress: Progress | None = None) -> Cases:
    if source.table is None:
        raise UserError("Name the table of features, as in dataset.table=features.csv.")
    path, columns = Path(source.table), source.columns
    rows = read_spreadsheet(path, columns.labels or [columns.label], source.sheet)
    ids = row_ids(rows, columns)
    rows = filter_rows(rows, source.where)
    taken = _with_roles(rows, source)
    others = [name for name in rows if name not in taken]
    named = [name for name in others if name not in rows.attrs["stray"]]
    names = _matching(others, columns.features) if columns.features else list(_measurements(rows[named]))
    if not names:
        raise UserError(f"{path} has no column of numbers to use as a feature. Check dataset.table.")
    features = pd.DataFrame({f"{FEATURE}{name}": parse_numbers(find_column(rows, name)) for name in names})
    cases = cases_from_rows(rows, pd.concat([ids[rows.index], features], axis=1), Path(path.stem), source)
    _check_repeats(rows, cases, source)
    unused = [name for name in others if f"{FEATURE}{name}" not in features]
    message = f"Columns used as features: {len(names):,}." + f" Not used: {first_few(unused)}." * bool(unused)
    return replace(cases, findings=(*cases.findings, Finding("features", message)), caveats=(CAVEAT,))


def row_ids(rows: pd.DataFrame, columns: Columns) -> pd.Series:
    """From the table's own column of ids if it names every row, and else by counting."""
    named = optional_column(rows, *columns.images, *ID_NAMES)
    if named is not None and named.is_unique and (named != "").all():
        return named.rename("id")
    digits = len(str(len(rows)))  # So that the ids sort as the rows do.
    return pd.Series([f"row {number + 1:0{digits}}" for number in range(len(rows))], rows.index, name="id")


def _check_repeats(rows: pd.DataFrame, cases: Cases, source: Source) -> None:
    """Rows of one id must stay together, even if nothing else shows that the id is a patient's."""
    ids = optional_column(rows, *source.columns.images, *ID_NAMES)
    if ids is None or ids.is_unique or "patient" in cases.table or source.group_by is not None:
        return
    if f"the column {ids.name}" not in cases.grouped_by:
        raise UserError(
            f"Several rows have the {ids.name} {first_few(ids[ids.duplicated()].map(repr).unique())}. "
            f"If they are of one patient, set dataset.columns.patient={ids.name}."
        )


def _with_roles(rows: pd.DataFrame, source: Source) -> set[object]:
    columns = source.columns
    named = [*columns.images, columns.label, *columns.labels, *columns.clinical, columns.unit, *source.where]
    found = [optional_column(rows, name) for name in named if name]
    found += [role_column(rows, columns, role) for role in ("patient", "site", "partition", "modality")]
    return {column.name for column in found if column is not None}


def _matching(names: list[str], patterns: tuple[str, ...]) -> list[str]:
    chosen = set()
    for pattern in patterns:
        if not (found := [name for name in names if name == pattern or _matches(name, pattern)]):
            raise UserError(
                f"No column matches dataset.columns.features={pattern}. {suggest(pattern, names)}"
            )
        chosen.update(found)
    return [name for name in names if name in chosen]


def _measurements(rows: pd.DataFrame) -> Iterator[str]:
    """The columns that hold mostly numbers. One that counts up may tell the label of a sorted table."""
    for name, cells in rows.items():
        # Cells such as <0.5 or (3) mark a measurement, and are to be refused rather than left out.
        if (parsed := as_numbers(cells.str.strip("<>()").str.removesuffix("-"), _MOSTLY)) is None:
            continue
        numbers = parsed.dropna().to_numpy()
        counts_up = len(numbers) > 2 and (np.diff(numbers) > 0).all()
        numbering = (numbers % 1 == 0).all() and (counts_up or names_an_id(name))
        if not numbering and not any(_matches(name, pattern) for pattern in _NO_FEATURES):
            yield name


def _matches(name: str, pattern: str) -> bool:
    return fnmatch(column_key(name), column_key(pattern))
