"""Reads labels from a table's cells: one a row, joined, or a column for each finding."""

import numpy as np
import pandas as pd
from msgspec.structs import replace

from medfold.config.schema.dataset import Labels, Source
from medfold.data.classes import NO_FINDING, single_label_task, sorted_classes
from medfold.data.sources.combine import as_classes, combine_rows
from medfold.data.spreadsheet import find_column
from medfold.data.text import as_numbers, column_key, first_cell, is_missing, key, unify
from medfold.errors import UserError, first_few, suggest
from medfold.store.manifest import Finding
from medfold.tasks import TASKS, Multilabel, Task, one_of

MEANINGS = {
    **dict.fromkeys(["1", "true", "yes", "y", "x", "positive"], "positive"),
    **dict.fromkeys(["0", "false", "no", "n", "negative"], "negative"),
    "-1": "uncertain",
    "": "blank",
}
_VALUES = {"positive": 1.0, "negative": 0.0, "ignore": np.nan}
_TREATMENTS = {"positive": "count as positive", "negative": "count as negative", "ignore": "are ignored"}
_MOST_GRADES = 20

Labelled = tuple[pd.DataFrame, Task, list[Finding]]


def read_labels(rows: pd.DataFrame, source: Source) -> Labelled:
    """The label columns of the cases, for the rows that have a label."""
    if source.task and source.task not in TASKS:
        raise UserError(
            f"medfold cannot train dataset.task={source.task}. {suggest(source.task, TASKS)}\n"
            "Grades can be classes, with dataset.task=multiclass. Put a measurement into bands in the table."
        )
    source = replace(source, task=source.task and TASKS[source.task].read_as)
    table, task, findings = _as_written(rows, source)
    if source.labels.combine:
        table, task, finding = combine_rows(table, task, rows.loc[table.index], source)
        findings.append(finding)
    if "label" in table or source.task == "multilabel":  # Nothing is left to decide.
        return table, task, findings
    one_each = len(task.classes) > 1 and one_of(task.classes).holds(table.to_numpy()).all()
    if one_each and (source.task or source.columns.labels):
        table, task = as_classes(table, task)
        findings.append(Finding("one_hot", "Each image has exactly one of the labels, so they are classes."))
    elif source.task == "multiclass":
        raise UserError(
            "dataset.task=multiclass needs exactly one label an image, but some have none or several. "
            "Remove dataset.task, or correct the table."
        )
    return table, task, findings


def no_label(column: pd.Series, labels: Labels) -> pd.Series:
    """Blanks, and words such as `n/a` unless the settings name them as a class."""
    named = {key(name) for name in (*labels.keep, *labels.drop, *labels.rename)} - {""}
    return is_missing(column) & ~column.isin([text for text in column.unique() if key(text) in named])


def _as_written(rows: pd.DataFrame, source: Source) -> Labelled:
    if source.columns.labels:
        cells = [find_column(rows, name, "dataset.columns.labels") for name in source.columns.labels]
        return _from_columns(pd.concat(cells, axis=1), source.labels)
    column = find_column(rows, source.columns.label, "dataset.columns.label")
    joined = source.task == "multilabel" or column.str.contains("|", regex=False).any()
    separator = source.labels.separator or ("|" if joined else None)
    column = column.mask(no_label(column, source.labels), "")
    blank = (column == "") & (separator is None or source.labels.blank != "negative")
    if blank.all():
        raise UserError(f"The column {column.name!r} is empty. Name the labels in dataset.columns.label.")
    findings = []
    if blank.any():
        fix = " If they have no finding, set dataset.labels.blank=negative." if separator else ""
        message = (
            f"Rows without a label, which only SSCL uses: {blank.sum():,} "
            f"(row {first_few(column.index[blank])}).{fix}"
        )
        findings.append(Finding("unlabelled", message, "warning"))
    if separator:
        return *_from_joined(column[~blank], separator), findings
    labels = unify(column[~blank])
    _refuse_measurements(labels, source)
    classes = sorted_classes(labels)
    _refuse_joined(classes, source.labels)
    return labels.to_frame("label"), single_label_task(classes), findings


def _from_joined(column: pd.Series, separator: str) -> tuple[pd.DataFrame, Task]:
    names = unify(column.str.split(separator, regex=False).explode())
    classes = sorted_classes(name for name in names.unique() if name and column_key(name) not in NO_FINDING)
    if not classes:
        raise UserError(f"The column {column.name!r} names no finding. Check dataset.columns.label.")
    cells = {f"label_{name}": column.index.isin(names.index[names == name]) for name in classes}
    return pd.DataFrame(cells, index=column.index, dtype=float), Multilabel(classes)


def _from_columns(cells: pd.DataFrame, labels: Labels) -> Labelled:
    meanings = cells.apply(_meanings)
    values, findings = dict(_VALUES), []
    for kind, policy in (("uncertain", labels.uncertain), ("blank", labels.blank)):
        if not (found := meanings == kind).any(axis=None):
            continue
        if policy is None:
            raise UserError(
                f"A finding's cell is empty in row {first_few(cells.index[found.any(axis=1)])}. "
                "Fill it in, or set dataset.labels.blank to negative, ignore or positive."
            )
        values[kind] = _VALUES[policy]
        message = f"{kind.capitalize()} labels {_TREATMENTS[policy]}: {found.sum().sum():,}."
        findings.append(Finding(f"{kind}_labels", message))
    table = meanings.apply(lambda column: column.map(values)).astype(float).add_prefix("label_")
    return table, Multilabel(tuple(cells.columns)), findings


def _meanings(column: pd.Series) -> pd.Series:
    column = column.mask(is_missing(column), "")
    meanings = column.map({text: MEANINGS.get(key(text)) for text in column.unique()})
    if len(bad := column[meanings.isna()]):
        raise UserError(f"{first_cell(bad)}. A finding's cell holds 1, 0, -1 (uncertain) or nothing.")
    return meanings


def _refuse_measurements(labels: pd.Series, source: Source) -> None:
    names = pd.Series([source.labels.rename.get(name, name) for name in labels.unique()]).drop_duplicates()
    many = len(names) > _MOST_GRADES or len(names) > max(_MOST_GRADES / 2, len(labels) / 3)
    if many and not (source.task or source.labels.keep) and as_numbers(names) is not None:
        raise UserError(
            f"The labels are {len(names):,} different numbers ({first_few(names, 3)}), as measurements or "
            "ids are, and medfold predicts only classes.\nName other labels in dataset.columns.label, or "
            "put the numbers into bands. If each is a class, set dataset.task=multiclass."
        )


def _refuse_joined(classes: tuple[str, ...], labels: Labels) -> None:
    """`a;b` beside `a` and `b` is two findings, or a class of its own: only the user knows."""
    known = {key(name) for name in classes}
    for name in classes:
        for separator in ";,":
            pieces = {key(piece) for piece in name.split(separator)}
            if len(pieces) > 1 and pieces <= known and name not in labels.rename and not name[0].isdigit():
                raise UserError(
                    f"The label {name!r} seems to join several findings. If so, set "
                    f'"dataset.labels.separator={separator}". If not, rename it in dataset.labels.rename.'
                )
