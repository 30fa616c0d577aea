"""Fills in whose images the cases are, and which of them belong together."""

import pandas as pd

from medfold.config.schema.dataset import Source
from medfold.data.cases import LINKED, OTHER_ID, number_rows, text_column
from medfold.data.keys.columns import coded_columns
from medfold.data.keys.link import VIEW_IDS, link_by, link_rows
from medfold.data.keys.patients import header_patients, patients_in_paths
from medfold.data.keys.repeats import restarts
from medfold.data.spreadsheet import optional_column
from medfold.store.manifest import Finding

PATH_PATIENTS = Finding("path_patients", "Patient ids were taken from the names of the files or folders.")
_HEADER_PATIENTS = Finding("dicom_patients", "Patient ids were taken from the DICOM headers.")
_HOW_TO_NAME = "name them in dataset.columns.patient, or in a dataset.pattern such as {label}/{patient}/*."


def identify(
    table: pd.DataFrame, rows: pd.DataFrame, source: Source, stated: bool, findings: list[Finding]
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The cases with `patient` where that is known and `linked` for other ids, and where those were found.

    `rows` has the cases' other columns. Unless the patients were `stated` there, they come from headers.
    """
    table, rows = table.reset_index(drop=True), rows.loc[table.index].reset_index(drop=True)
    labels = pd.Series(number_rows(table.filter(regex="^label(_|$)")))
    patients = pd.Series(text_column(table, "patient"), dtype=object)
    origin = None
    if not stated:
        patients, origin = header_patients(patients), _HEADER_PATIENTS
        if source.group_by is None and (patients == "").all():
            found = patients_in_paths(table["id"])
            # Where each class has its patient1, the number is an id, but not of one person.
            if found.nunique() > 2 and not restarts(found, labels):
                patients, origin, stated = found, PATH_PATIENTS, True
    table = table.assign(patient=patients)

    if source.group_by is None:
        others = rows.drop(columns=_with_roles(rows, source))
        groups, names = link_rows(table, others, labels, stated and (patients != "").all())
    else:
        groups, names = link_by(table, rows, source.group_by)
    table = table.assign(**{OTHER_ID + name: codes for name, codes in coded_columns(rows)})
    if names:
        table[LINKED] = pd.Series(groups).astype(str).astype(object)
    # Header ids that name views must not pass for patients.
    if (patients == "").all() or (not stated and VIEW_IDS in names):
        table = table.drop(columns="patient")
    elif origin:
        findings.append(origin)
    findings += _describe(table, names, chosen=source.group_by is not None)
    return table, tuple(names)


def _with_roles(rows: pd.DataFrame, source: Source) -> list[object]:
    columns = source.columns
    named = [*columns.images, columns.label, *columns.labels, *columns.point, *columns.box]
    named += filter(None, [columns.site, columns.modality, columns.annotator, columns.frame, columns.mask])
    return [column.name for name in named if (column := optional_column(rows, name)) is not None]


def _describe(table: pd.DataFrame, names: list[str], chosen: bool) -> list[Finding]:
    findings = []
    if names:
        message = f"Kept together by {' and '.join(names)}: {table[LINKED].nunique():,} groups."
        if not chosen:
            message += " To choose otherwise, set dataset.group_by."
        findings.append(Finding("grouped_by", message, "handled"))
    elif "patient" not in table:
        message = "No patient ids were found, so only similar images are kept together. If you have ids, "
        findings.append(Finding("no_ids", message + _HOW_TO_NAME))
    if "patient" in table and (unknown := (table["patient"] == "").sum()):
        message = f"Images whose patient id is missing, or a word such as unknown: {unknown:,}."
        findings.append(Finding("no_ids", message, "warning"))
    return findings
