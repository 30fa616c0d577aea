"""Images listed in a label table."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from medfold.config.schema.dataset import Dataset, Source
from medfold.data.cases import Cases
from medfold.data.sources.files import Locator, image_folder
from medfold.data.sources.filters import filter_rows
from medfold.data.sources.pattern import match_pattern
from medfold.data.sources.rows import cases_from_rows, role_column
from medfold.data.sources.series import dicom_patients
from medfold.data.spreadsheet import find_column, read_spreadsheet
from medfold.errors import UserError, first_few
from medfold.plugins import call_target
from medfold.store.manifest import Finding


def read_table(source: Source) -> Cases:
    if source.table is None:
        raise UserError("Name the label table, as in dataset.table=labels.csv.")
    path, columns = Path(source.table), source.columns
    rows = read_spreadsheet(path, [*columns.images, *(columns.labels or [columns.label])], source.sheet)
    return cases_from_table(rows, image_folder(source.root or str(path.parent)), source)


def read_target(dataset: Dataset, target: str) -> Cases:
    """A user's function stands in for the table's file."""
    given = call_target(target, dataset.arguments or {})
    if not isinstance(given, pd.DataFrame) or given.empty:
        raise UserError(f"{target} must return a pandas DataFrame with a row for each image.")
    rows = given.astype(object).map(lambda cell: "" if pd.isna(cell) else str(cell).strip())
    rows = rows.astype(object).rename(columns=str).set_axis(range(1, len(rows) + 1))
    return cases_from_table(rows, image_folder(dataset.root or "."), dataset)


def cases_from_table(rows: pd.DataFrame, root: Path, source: Source) -> Cases:
    typed = find_column(rows, source.columns.image, "dataset.columns.image")
    if (blank := typed == "").any():
        raise UserError(
            f"The column {typed.name!r} is empty in row {first_few(rows.index[blank])}. Fill it in."
        )
    if source.pattern:
        rows = rows.assign(**match_pattern(typed.str.replace("\\", "/"), source.pattern))
    rows = filter_rows(rows, source.where)
    locator = Locator(root)
    ids = _locate(typed[rows.index], locator, source.partial)
    files = pd.DataFrame({"id": ids, "path": f"{root}/" + ids})
    if role_column(rows, source.columns, "patient") is None:
        files["patient"] = dicom_patients(files["path"])
    for role in ("mask", "second_mask"):
        masks = role_column(rows, source.columns, role)
        if masks is not None and len(masks := masks[ids.index][lambda cells: cells != ""]):
            files[role] = f"{root}/" + _locate(masks, locator, partial=False)
    cases = cases_from_rows(rows.loc[ids.index], files, root, source)
    if len(ids) == len(rows):
        return cases
    message = f"Partial data: {len(rows) - len(ids):,} of the table's {len(rows):,} images are missing."
    findings = (*cases.findings, Finding("missing_images", message, "handled"))
    return replace(cases, findings=findings, caveats=(message,))


def _locate(typed: pd.Series, locator: Locator, partial: bool) -> pd.Series:
    found = typed.map(locator.find)
    missing = typed[found.isna()]
    if len(missing) == len(typed) or (len(missing) and not partial):
        names = first_few(f"{name} (row {row})" for row, name in missing.items())
        fix = (
            ", and that dataset.columns.image and .mask name the right columns."
            if len(missing) == len(typed)
            else ". To leave missing images out, set dataset.partial=true."
        )
        raise UserError(
            f"{len(missing):,} of the {len(typed):,} files in the column {typed.name!r} are not in "
            f"{locator.root}: {names}.\nCheck dataset.root{fix}"
        )
    return found.dropna()
