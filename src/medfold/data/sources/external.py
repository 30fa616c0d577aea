"""Adds an external test set to the main data."""

from dataclasses import replace

import numpy as np
import pandas as pd

from medfold.data.cases import EXTERNAL, FEATURE, LINKED, OTHER_ID, Cases, text_column
from medfold.data.classes import require_known
from medfold.data.keys.identify import PATH_PATIENTS
from medfold.data.keys.repeats import counts_from_one
from medfold.data.text import column_key
from medfold.errors import UserError, first_few
from medfold.store.manifest import Finding
from medfold.tasks import Task


def add_external(main: Cases, name: str, external: Cases, own_patient_ids: bool) -> Cases:
    part, setting = f"{EXTERNAL}{name}", f"dataset.external.{name}"
    findings = [about_external(name, finding) for finding in external.findings]
    table = _relabel(external, main.task, setting, findings).assign(partition=part)
    table = table.drop(columns=table.filter(regex=f"^{FEATURE}").columns.difference(main.table.columns))
    if main.unit is None:
        table = table.drop(columns="unit", errors="ignore")
    # Each hospital's folders count from patient1.
    own_patient_ids |= PATH_PATIENTS in external.findings and counts_from_one(table["patient"])
    for column in table.filter(["id", "unit", LINKED, *(["patient"] if own_patient_ids else [])]):
        table[column] = (f"{part}/" + table[column]).where(table[column] != "")
    if not own_patient_ids:
        table = share_links(main.table, table)
    if set(text_column(table, "patient")) & set(text_column(main.table, "patient")) - {""}:
        message = (
            f"External set {name} shares patient ids with the main data, and those are not trained on. "
            f"If they are different people, set {setting}.own_patient_ids=true."
        )
        findings.append(Finding("shared_patient_ids", message, "warning"))
    return replace(
        main,
        table=pd.concat([main.table, table], ignore_index=True),
        findings=(*main.findings, *findings),
        caveats=(*main.caveats, *(f"External set {name}: {caveat}" for caveat in external.caveats)),
    )


def about_external(name: str, finding: Finding) -> Finding:
    return Finding(finding.kind, f"External set {name}: {finding.message}", finding.severity)


def share_links(main: pd.DataFrame, external: pd.DataFrame) -> pd.DataFrame:
    """An image from elsewhere with the code of a lesion or study in the main data belongs with its images."""
    for column in main.columns.intersection(external.columns):
        if column.startswith(OTHER_ID) and LINKED in main:
            links = main.dropna(subset=column).groupby(column)[LINKED].first()
            external = external.assign(
                linked=external[column].map(links).astype(object).fillna(external.get(LINKED, ""))
            )
    return external


def _relabel(external: Cases, task: Task, setting: str, findings: list[Finding]) -> pd.DataFrame:
    """The external table with the main data's class names."""
    if task.read_as != external.task.read_as:
        raise UserError(
            f"{setting} is {external.task.kind}, but the main data is {task.kind}. "
            "Give both the same kind of labels, with labels.separator or labels.any_finding."
        )
    spellings = {column_key(name): name for name in task.classes}
    renaming = {old: new for old in external.task.classes if (new := spellings.get(column_key(old)))}
    table = external.task.relabelled(external.table, renaming, task)
    if len(table) < len(external.table) or not renaming:
        require_known([name for name in external.task.classes if name not in renaming], task.classes, setting)
    unknown = np.isnan(task.truth(task.targets(table))).all(axis=0)
    if unknown.any():
        unlabelled = first_few(np.array(task.classes)[unknown])
        message = f"{setting} has no labels for {unlabelled}. See its labels.rename."
        findings.append(Finding("external_classes", message, "warning"))
    return table
