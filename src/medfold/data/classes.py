"""From labels as they were written to the task that the settings ask for."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from medfold.config.schema.dataset import Labels
from medfold.data.cases import Cases, text_column
from medfold.data.labels import label_columns
from medfold.data.text import column_key, key, natural_order, unify
from medfold.errors import UserError, first_few, suggest
from medfold.store.manifest import Finding, Task

MAX_CLASSES = 1000
NO_FINDING = {"nofinding", "nofindings", "none", "normal", "healthy"}

# From healthy to ill. A name that matches none of these ranks between benign and malignant.
_SEVERITY = {
    0: r"(no|non|not|without)[ _-](?!benign|normal|healthy).*|non(malig|cancer|tumou?r|covid).*"
    r"|(normal|healthy|control|negative)s?\b.*|no|none|neg|false",
    1: r"benign.*",
    3: r"malign.*|(abnormal|positive)\b.*|yes|pos|true",
}


def choose_classes(cases: Cases, labels: Labels) -> Cases:
    """Rename, merge, keep and drop classes. Rows that are left without a class go."""
    classes = cases.task.classes
    new_names = {_known(old, classes, "rename"): new for old, new in labels.rename.items()}
    renamed = unify(pd.Series([new_names.get(name, name) for name in classes], index=classes, dtype=object))
    kept = [_known(name, renamed, "keep") for name in labels.keep] or list(renamed)
    dropped = [_known(name, renamed, "drop") for name in labels.drop]
    renamed = renamed[renamed.isin(kept) & ~renamed.isin(dropped)]
    if renamed.empty:
        raise UserError("dataset.labels.keep and dataset.labels.drop leave no class. Keep at least two.")
    if cases.task.multilabel:
        cases = _rename_findings(cases, renamed)
        return _any_finding(cases) if labels.any_finding else cases
    if labels.any_finding:
        renamed = renamed.map(lambda name: "normal" if column_key(name) in NO_FINDING else "abnormal")
    table = cases.table.assign(label=cases.table["label"].map(renamed)).dropna(subset="label")
    positive = renamed.get(cases.task.positive) if renamed.nunique() == 2 else None
    return replace(cases, table=table, task=single_label_task(renamed.unique(), positive))


def settle_task(cases: Cases, labels: Labels) -> Cases:
    """Check that the main data poses a task that can be learnt, and name its positive class."""
    task = cases.task
    if len(task.classes) < 2 and not task.multilabel:
        raise UserError(
            f"All images have one class, {task.classes[0]}, and at least two are needed. "
            "dataset.root must hold the class folders, or dataset.columns.label must name the labels."
        )
    if labels.positive is not None:
        if task.kind != "binary":
            raise UserError(
                f"dataset.labels.positive needs two classes, but the task is {task.kind}. Remove it."
            )
        task = Task(task.kind, task.classes, _known(labels.positive, task.classes, "positive"))
    supplied = text_column(cases.table, "partition")
    if not task.multilabel and (supplied == "train").any():
        require_known(task.classes, cases.table["label"][supplied == "train"].unique(), "dataset")
    return replace(cases, task=task)


def require_known(found: Iterable[str], trained: Sequence[str], setting: str) -> None:
    """Refuse test classes that training never sees."""
    known = {key(name) for name in trained}
    if unknown := [name for name in found if key(name) not in known]:
        raise UserError(
            f"The test data has {first_few(unknown)}, but training has only {first_few(trained, 20)}.\n"
            f'Rename it, as in "{setting}.labels.rename={{{unknown[0]}: {trained[0]}}}", '
            f"or leave it out with \"{setting}.labels.drop=['{unknown[0]}']\"."
        )


def single_label_task(classes: Iterable[str], positive: str | None = None) -> Task:
    names = tuple(classes)
    return (
        Task("binary", names, _disease(names) or positive) if len(names) == 2 else Task("multiclass", names)
    )


def sorted_classes(names: Iterable[str]) -> tuple[str, ...]:
    classes = tuple(sorted(set(names), key=natural_order))
    if len(classes) > MAX_CLASSES:
        raise UserError(
            f"The labels hold {len(classes):,} classes ({first_few(classes, 3)}), over the limit of "
            f"{MAX_CLASSES:,}. Check dataset.columns.label, or that dataset.root holds the class folders."
        )
    return classes


def tells_health(name: str) -> bool:
    """Whether a name such as `normal`, `no_tumor` or `malignant` can only be a label."""
    return _severity(name) != 2


def _severity(name: str) -> int:
    spelling = key(name).replace("_", " ")
    return next((rank for rank, names in _SEVERITY.items() if re.fullmatch(names, spelling)), 2)


def _disease(pair: tuple[str, ...]) -> str | None:
    """The class that stands for disease, if the two names tell."""
    if set(pair) == {"0", "1"}:
        return "1"
    first, second = map(_severity, pair)
    return None if first == second else pair[first < second]


def _known(name: str, classes: Iterable[str], setting: str) -> str:
    by_key = {key(known): known for known in classes}
    if key(name) not in by_key:
        raise UserError(
            f"labels.{setting} names {name!r}, which is not a class. {suggest(name, by_key.values())}"
        )
    return by_key[key(name)]


def _rename_findings(cases: Cases, renamed: pd.Series) -> Cases:
    merged = {
        f"label_{new}": _any_of(cases.table[[f"label_{old}" for old in renamed.index[renamed == new]]])
        for new in renamed.unique()
    }
    table = cases.table.drop(columns=label_columns(cases.task)).assign(**merged)
    return replace(cases, table=table, task=Task("multilabel", tuple(renamed.unique())))


def _any_finding(cases: Cases) -> Cases:
    """Normal against abnormal. An image whose only possible findings are ignored cells is left out."""
    cells = cases.table[label_columns(cases.task)]
    says_normal = np.array([column_key(name) in NO_FINDING for name in cases.task.classes])
    abnormal = _any_of(cells.loc[:, ~says_normal])
    abnormal = abnormal.mask(abnormal.isna() & (cells.loc[:, says_normal] == 1).any(axis=1), 0)
    table = cases.table.drop(columns=cells.columns).assign(label=abnormal.map({0: "normal", 1: "abnormal"}))
    findings = cases.findings
    if unsure := abnormal.isna().sum():
        message = f"Images left out as neither surely normal nor surely abnormal: {unsure:,}."
        findings = (*findings, Finding("uncertain", message, "handled"))
    task = Task("binary", ("normal", "abnormal"), "abnormal")
    return replace(cases, table=table.dropna(subset="label"), task=task, findings=findings)


def _any_of(cells: pd.DataFrame) -> pd.Series:
    """1 if any cell is 1, 0 if all are 0, and otherwise not known."""
    return cells.sum(axis=1, skipna=False).mask((cells == 1).any(axis=1), 1.0)
