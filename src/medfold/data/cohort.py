"""From cases to an audited, grouped and split cohort."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from medfold.config.schema.dataset import Dataset
from medfold.config.schema.split import Split
from medfold.data.audit.checks import Evidence, check_images, check_leaks
from medfold.data.audit.external import check_external, join_external
from medfold.data.audit.feature_rows import check_rows, group_rows, row_facts
from medfold.data.audit.groups import Grouping, group_images
from medfold.data.audit.page import duplicates_page
from medfold.data.audit.shortcuts import check_shortcuts
from medfold.data.cases import REGION, Cases, is_external, text_column
from medfold.data.labels import label_texts
from medfold.data.pixels import Decoded, Pixels
from medfold.data.splits.check import check_folds
from medfold.data.splits.methods import LEFT_OUT, make_folds, resolve
from medfold.data.units import settle_unit
from medfold.store.csv import write_csv
from medfold.store.files import digest, write_text
from medfold.store.manifest import DataRecord, Finding
from medfold.tasks import Task, task_of


@dataclass(frozen=True)
class Cohort:
    table: pd.DataFrame
    """The cases in their order, with `patient` (empty where unknown) and `group` (what stays together)."""
    splits: pd.DataFrame
    """`fold` (from 0), `id` and `part`. An image that is left out of a fold has no row."""
    split: Split
    """The settings, with `auto` resolved."""
    record: DataRecord
    evidence: tuple[Evidence, ...]
    thumbnails: Pixels | None
    """None for a table of features."""

    @property
    def task(self) -> Task:
        return task_of(self.record.task)

    def write(self, folder: Path) -> None:
        """Write cases.csv, splits.csv, audit.csv and duplicates.html."""
        audit, labels = self._audit_table(), self.task.label_columns
        write_csv(folder / "audit.csv", audit)
        columns = ["id", "patient", "group", *labels, "unit", "site", "partition", *self.record.clinical]
        write_csv(folder / "cases.csv", self.table.filter(dict.fromkeys(columns)))
        write_csv(folder / "splits.csv", self.splits)
        if self.thumbnails:
            captions = audit[~audit.index.duplicated()]
            write_text(folder / "duplicates.html", duplicates_page(self.evidence, captions, self.thumbnails))

    def _audit_table(self) -> pd.DataFrame:
        """A line for each finding and image, indexed by the image's row."""
        lines = [
            (row, item.finding.kind, number) for item in self.evidence for row, number in item.sets.items()
        ]
        audit = pd.DataFrame(lines, columns=["row", "finding", "set"]).set_index("row")
        images = self.table.loc[audit.index]
        return audit.assign(
            id=text_column(images, "id"),
            patient=text_column(images, "patient"),
            label=label_texts(images, self.task),
            partition=text_column(images, "partition"),
        )


def build_cohort(cases: Cases, decoded: Decoded | None, dataset: Dataset, split: Split) -> Cohort:
    """A table of features has nothing decoded."""
    split = resolve(split, cases.table)
    facts = decoded.facts if decoded else row_facts(cases.table)
    external = is_external(cases.table)
    main = np.flatnonzero(~external)  # These rows come first.
    grouping = everything = _group(cases.table, decoded, facts, main)
    if external.any():
        everything = _group(cases.table, decoded, facts, np.arange(len(external)))
        everything = replace(everything, groups=join_external(grouping, everything, external))
    cases = settle_unit(cases, dataset)
    table = cases.table.reset_index(drop=True)
    table = table.assign(patient=text_column(table, "patient"), group=everything.groups.astype(str))
    cases, own = replace(cases, table=table), replace(cases, table=table.iloc[main])

    together = np.arange(len(table)) if split.by_image else everything.groups
    classes = cases.task.strata(table)
    folds = make_folds(table, together, classes, split)
    rare_classes = check_folds(folds, together, classes, cases.task)

    # What an external set takes from the main data is that set's finding.
    taken = np.isin(together[main], together[external])
    own_folds = [np.where(taken, "test", parts[main]) for parts in folds]
    evidence = (
        *(check_images(own, facts.iloc[main], grouping, split) if decoded else ()),
        *check_leaks(own.table, grouping, own_folds, split),
        *check_external(cases, facts, everything, split),
    )
    record = DataRecord(
        name=cases.name,
        fingerprint=_fingerprint(cases, facts),
        task=cases.task.record,
        unit=cases.unit,
        unit_label=dataset.unit_label,
        clinical=cases.clinical,
        findings=(
            *cases.findings,
            *(item.finding for item in evidence),
            *rare_classes,
            *check_shortcuts(own, facts.iloc[main], grouping.groups, classes[main]),
            *(() if decoded else check_rows(own.table, grouping, classes[main])),
            *_chain_findings(grouping),
        ),
        caveats=(*cases.caveats, *_caveats(own, split)),
        grouped_by=cases.grouped_by,
    )
    thumbnails = decoded.thumbnails if decoded else None
    return Cohort(table, _splits_table(table["id"], folds), split, record, evidence, thumbnails)


def _group(table: pd.DataFrame, decoded: Decoded | None, facts: pd.DataFrame, rows: np.ndarray) -> Grouping:
    table, facts = table.iloc[rows], facts.iloc[rows]
    if decoded is None:
        return group_rows(table, facts)
    return group_images(table, replace(decoded, facts=facts, thumbnails=decoded.thumbnails.take(rows)))


def _splits_table(ids: pd.Series, folds: list[np.ndarray]) -> pd.DataFrame:
    tables = [
        pd.DataFrame({"fold": number, "id": ids, "part": parts})[parts != LEFT_OUT]
        for number, parts in enumerate(folds)
    ]
    return pd.concat(tables, ignore_index=True)


def _fingerprint(cases: Cases, facts: pd.DataFrame) -> str:
    columns = ["id", *cases.task.label_columns, "patient", "unit", "site", "partition", *REGION]
    hashes = facts[["mask_digest"]].assign(digest=facts["digest"] + facts["header_digest"])
    content = cases.table.filter(columns).to_dict("list") | hashes.to_dict("list")
    return digest(cases.task.record, content)


def _caveats(main: Cases, split: Split) -> list[str]:
    if split.by_image:
        return ["Leaky split: patients and duplicates may be on both sides, which inflates the scores."]
    if (main.table["patient"] != "").all():
        return []
    means = " and by ".join([*main.grouped_by, "similarity"])
    return [f"Without patient ids, images were grouped by {means}; some patient leakage may remain."]


def _chain_findings(grouping: Grouping) -> list[Finding]:
    message = (
        f"{grouping.unchained:,} images form long chains of look-alikes, so only the closest were grouped. "
        "Patient ids would make the split safer."
    )
    return [Finding("look_alikes", message, "warning")] if grouping.unchained else []
