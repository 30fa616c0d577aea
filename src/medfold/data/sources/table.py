"""Images listed in a label table."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
from msgspec import structs

from medfold.config.schema.dataset import Dataset, Source
from medfold.data.cache import Progress
from medfold.data.cases import Cases
from medfold.data.sources.files import Locator, image_folder
from medfold.data.sources.filters import filter_rows
from medfold.data.sources.listing import count_unlisted, files_of_rows
from medfold.data.sources.locate import candidates, locate
from medfold.data.sources.partitions import table_part
from medfold.data.sources.pattern import match_pattern
from medfold.data.sources.rows import cases_from_rows, role_column
from medfold.data.sources.table_rows import TABLE_FOLDER, table_rows
from medfold.data.spreadsheet import find_column
from medfold.errors import UserError, first_few
from medfold.plugins import call_target
from medfold.store.manifest import Finding

_ROW = "table row"


def read_table(source: Source, cache: Path, progress: Progress | None = None) -> Cases:
    return cases_from_table(*table_rows(source), source)


def read_target(dataset: Dataset, cache: Path, progress: Progress | None = None) -> Cases:
    """A user's function stands in for the table's file."""
    if dataset.table or dataset.source not in ("phantom", "table"):
        raise UserError(
            "dataset._target_ gives the label table itself. Leave out dataset= and dataset.table."
        )
    given = call_target(target := str(dataset._target_), dataset.arguments or {})
    if not isinstance(given, pd.DataFrame) or given.empty:
        raise UserError(f"{target} must return a pandas DataFrame with a row for each image.")
    rows = given.astype(object).map(lambda cell: "" if pd.isna(cell) else str(cell).strip())
    rows = rows.astype(object).rename(columns=str).set_axis(range(1, len(rows) + 1))
    return cases_from_table(rows, image_folder(dataset.root or "."), dataset)


def cases_from_table(rows: pd.DataFrame, root: Path, source: Source) -> Cases:
    rows, typed, origins = _an_image_a_row(rows, source)
    locator, hints = Locator(root), folder_hints(rows, source.table)
    rows = rows.drop(columns=TABLE_FOLDER, errors="ignore")
    if source.pattern:
        paths = typed.str.replace("\\", "/")
        if "/" in source.pattern and not paths.str.contains("/").any():  # The table has only the names.
            paths = locate(typed, hints, locator, source).groupby(level=0).first()
        rows = rows.assign(**match_pattern(paths[paths != ""], source.pattern)).fillna("")
    rows = filter_rows(rows, source.where)
    ids = locate(typed[rows.index], hints, locator, source)
    no_patients = role_column(rows, source.columns, "patient") is None
    files, findings = files_of_rows(root, ids, headers=no_patients)
    named = {*ids}
    if len(filtered := typed.drop(rows.index)):
        named.update(*candidates(filtered, locator)[0])
    for role in ("mask", "second_mask"):
        masks = role_column(rows, source.columns, role)
        if masks is not None and len(masks := masks[ids.index.unique()][lambda cells: cells != ""]):
            located = locate(masks, hints, locator, Source(), masks=True)
            files[role] = f"{root}/" + located.groupby(level=0).first()
            named.update(located)
    if unlisted := count_unlisted(locator, named):
        message = f"Images left out as the table's image column does not name them: {unlisted:,}."
        findings.append(Finding("unlisted_images", message, "warning"))
    caveats: tuple[str, ...] = ()
    if missing := len(rows) - ids.index.nunique():
        caveats = (f"Partial data: {missing:,} of the table's {len(rows):,} images are missing.",)
        findings.append(Finding("missing_images", caveats[0], "handled"))

    index, origins = _numbered(files.index), origins.loc[files.index]
    rows = rows.loc[files.index].assign(**{str(typed.name): files["id"].to_numpy()}).set_axis(index)
    if no_patients and not origins.is_unique and source.columns.unit is None:
        rows[_ROW] = origins.astype(str).to_numpy()
        source = structs.replace(source, columns=structs.replace(source.columns, unit=_ROW))
    cases = cases_from_rows(rows, files.set_axis(index), root, source)
    return replace(cases, findings=(*cases.findings, *findings), caveats=(*cases.caveats, *caveats))


def folder_hints(rows: pd.DataFrame, table: str | None) -> pd.DataFrame:
    """What may name the folder of a row's image: its other cells, and the table's part and folder."""
    if table is None:
        return rows
    hints = {"split": table_part(Path(table)), TABLE_FOLDER: Path(table).parent.name}
    return rows.assign(**{name: hint for name, hint in hints.items() if hint and name not in rows})


def _an_image_a_row(rows: pd.DataFrame, source: Source) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """A row for each filled cell of the image columns, that cell, and the row that it came from."""
    columns = [find_column(rows, name, "dataset.columns.image") for name in source.columns.images]
    blank = (pd.concat(columns, axis=1) == "").all(axis=1)
    if blank.any() and not source.partial:
        raise UserError(
            f"The column {columns[0].name!r} is empty in row {first_few(rows.index[blank])}. "
            "Fill it in, or leave such rows out with dataset.partial=true."
        )
    cells = [*(column[column != ""] for column in columns), columns[0][blank]]
    typed = pd.concat(cells).rename(columns[0].name)
    index = _numbered(typed.index)
    rows = rows.drop(columns=[column.name for column in columns[1:]]).loc[typed.index].set_axis(index)
    return rows, typed.set_axis(index), pd.Series(typed.index, index)


def _numbered(index: pd.Index) -> pd.Index:
    """Row 5 becomes `5/1` and `5/2` where it stands for two images."""
    if index.is_unique:
        return index
    names = index.to_series().astype(str).reset_index(drop=True)
    return pd.Index(names + "/" + (names.groupby(names).cumcount() + 1).astype(str))
