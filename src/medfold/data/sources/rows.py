"""From rows of text, whether read from a table or made from folders, to cases."""

from pathlib import Path

import pandas as pd

from medfold.config.schema.dataset import Columns, Dataset, Source
from medfold.data.cases import LINKED, REGION, Cases
from medfold.data.keys.identify import identify
from medfold.data.keys.patients import patient_column, without_placeholders
from medfold.data.sources.label_cells import read_labels
from medfold.data.sources.partitions import read_partitions
from medfold.data.spreadsheet import find_column, optional_column
from medfold.data.text import check_ids, is_missing, parse_numbers, unify
from medfold.errors import UserError, first_few
from medfold.store.manifest import Finding

_OWN_COLUMNS = {"id", "path", "member", "item", "frame", "volume", LINKED, "mask", *REGION}
_OWN_COLUMNS |= {"label", "patient", "unit", "group", "partition", "second_mask"}


class ExternalDataset(Dataset, frozen=True):
    main_clinical: tuple[str, ...] = ()
    """The main data's clinical columns, which an external set need not have."""


def cases_from_rows(rows: pd.DataFrame, files: pd.DataFrame, root: Path, source: Source) -> Cases:
    """`files` has each row's `id` and `path`, and perhaps `mask`, `member` and its header's `patient`."""
    labels, task, findings = read_labels(rows, source)
    findings += [Finding("table", note, "warning") for note in rows.attrs.get("notes", ())]
    rows, columns = rows.loc[labels.index], source.columns
    table = pd.concat([files.loc[rows.index], labels, _regions(rows, columns)], axis=1)
    found = {role: column for role in _READERS if (column := role_column(rows, columns, role)) is not None}
    table = table.assign(**{role: _READERS[role](column) for role, column in found.items()})
    unit = columns.unit
    if unit == "image" or (unit in ("patient", columns.patient) and "patient" in table):
        unit = None
    if unit:
        table["unit"] = _units(_ids(find_column(rows, unit, "dataset.columns.unit")), table.get("patient"))
    shared = source.main_clinical if isinstance(source, ExternalDataset) else ()
    wanted = [*(name for name in shared if optional_column(rows, name) is not None), *columns.clinical]
    clinical = {_free_name(name): _clinical(rows, name) for name in wanted}
    table = _distinct(table, findings).assign(**clinical)
    table, grouped_by = identify(table, rows, source, "patient" in found, findings)
    table = _unique_ids(table).sort_values("id", ignore_index=True)
    name = source.name or root.name
    return Cases(name, table, task, unit, tuple(clinical), tuple(findings), grouped_by=grouped_by)


def role_column(rows: pd.DataFrame, columns: Columns, role: str) -> pd.Series | None:
    """The column that the settings name for a role, or else a filled one with the usual name."""
    if name := getattr(columns, role):
        return find_column(rows, name, f"dataset.columns.{role}")
    if role == "patient":
        return patient_column(rows)
    column = optional_column(rows, *(["split", role] if role == "partition" else [role]))
    return None if column is None or (column == "").all() else column


def _ids(column: pd.Series) -> pd.Series:
    # A blank may mean "as above", as merged cells do. Taking it for someone new would leak.
    if (blank := column == "").any():
        joined = column.attrs.get("joined", {}).get(column.name)
        cause = f"It is joined from {joined}, which gives no id for those rows. " * bool(joined)
        raise UserError(
            f"The column {column.name!r} is empty in row {first_few(column.index[blank])}. "
            f"{cause}Fill it in, or write unknown where there is no id."
        )
    ids = without_placeholders(column)
    check_ids(ids[ids != ""])
    return unify(ids)


_READERS = {"patient": _ids, "site": unify, "modality": unify, "partition": read_partitions}


def _units(units: pd.Series, patients: pd.Series | None) -> pd.Series:
    """Nodule 1 of one patient is not nodule 1 of another."""
    if patients is not None and patients.groupby(units).nunique().max() > 1:
        return (patients + "/" + units).where((units != "") & (patients != ""), "")
    return units


def _regions(rows: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    if (
        len(columns.point) not in (0, 2, 3)
        or len(columns.box) not in (0, 4)
        or (columns.point and columns.box)
    ):
        raise UserError(
            "Give either dataset.columns.point=[x,y] or [x,y,z], or dataset.columns.box=[x,y,w,h]."
        )
    names = dict(zip("xyz", columns.point, strict=False))
    names |= dict(zip(("x", "y", "width", "height"), columns.box, strict=False))
    regions = pd.DataFrame({role: parse_numbers(find_column(rows, name)) for role, name in names.items()})
    if columns.frame:
        frames = parse_numbers(find_column(rows, columns.frame, "dataset.columns.frame"))
        if (bad := (frames < 0) | (frames % 1 > 0)).any():
            raise UserError(f"The frame in row {first_few(frames.index[bad])} must be a whole number from 0.")
        regions["frame"] = frames.astype("Int64")
    return regions.reindex(rows.index)


def _clinical(rows: pd.DataFrame, name: str) -> pd.Series:
    """Numbers are written one way, so that later steps can tell them from categories."""
    column = find_column(rows, name, "dataset.columns.clinical")
    try:
        return parse_numbers(column).dropna().map("{:.12g}".format).astype(object)
    except UserError:
        return unify(column[~is_missing(column)])


def _free_name(name: str) -> str:
    return f"clinical_{name}" if name in _OWN_COLUMNS or name.startswith("label_") else name


def _distinct(table: pd.DataFrame, findings: list[Finding]) -> pd.DataFrame:
    """Without repeated rows, and in an order that does not depend on the table's."""
    if (repeated := table.duplicated()).any():
        findings.append(Finding("repeated_rows", f"Repeated rows read once: {repeated.sum():,}.", "handled"))
        table = table[~repeated]
    place = list(table.filter(["id", "mask", "frame", *REGION]))
    if len(clashing := table[table.duplicated(place, keep=False)]):
        name = clashing["id"].iloc[0]
        raise UserError(
            f"Rows {first_few(clashing.index[clashing['id'] == name])} disagree about {name}. "
            "Keep one row for each image, or set dataset.labels.combine to any or majority."
        )
    return table.sort_values(place)


def _unique_ids(table: pd.DataFrame) -> pd.DataFrame:
    """Number the rows that mark different regions of one file."""
    if "frame" in table:
        table["id"] += ("#" + table["frame"].astype(str)).where(table["frame"].notna(), "")
    numbers = table.groupby("id").cumcount() + 1
    table["id"] += ("@" + numbers.astype(str)).where(table["id"].duplicated(keep=False), "")
    return table
