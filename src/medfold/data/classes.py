"""From labels as they were written to the task that the settings ask for."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from medfold.config.schema.dataset import Labels
from medfold.data.cases import Cases, text_column
from medfold.data.text import column_key, key, natural_order, unify
from medfold.errors import UserError, first_few, suggest
from medfold.evaluation.arrays import any_of
from medfold.store.manifest import Finding
from medfold.tasks import Task, one_of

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
    names = tuple(renamed.unique())
    task = cases.task.with_classes(names, _disease(names) or renamed.get(cases.task.positive))
    cases = replace(cases, table=cases.task.relabelled(cases.table, renamed.to_dict(), task), task=task)
    return _any_finding(cases) if labels.any_finding else cases


def settle_task(cases: Cases, labels: Labels) -> Cases:
    """Check that the main data poses a task that can be learnt, and name its positive class."""
    task = cases.task
    if not task.learnable(len(task.classes)):
        raise UserError(
            f"All images have one class, {task.classes[0]}, and at least two are needed. "
            "dataset.root must hold the class folders, or dataset.columns.label must name the labels."
        )
    if labels.positive is not None:
        task = task.with_positive(_known(labels.positive, task.classes, "positive"))
    if len(train := cases.table[text_column(cases.table, "partition") == "train"]):
        trained = [task.classes[column] for column in np.flatnonzero(task.strata(train).any(axis=0))]
        kept = task.relabelled(cases.table, {name: name for name in trained}, task)
        if len(kept) < len(cases.table):
            require_known(task.classes, trained, "dataset")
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


def single_label_task(classes: Iterable[str]) -> Task:
    names = tuple(classes)
    return one_of(names, _disease(names))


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
    if len(pair) != 2:
        return None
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


def _any_finding(cases: Cases) -> Cases:
    """Normal against abnormal. An image whose only possible findings are ignored cells is left out."""
    truth = cases.task.truth(cases.task.targets(cases.table))
    says_normal = np.array([column_key(name) in NO_FINDING for name in cases.task.classes])
    abnormal = pd.Series(any_of(truth[:, ~says_normal]), cases.table.index)
    abnormal = abnormal.mask(abnormal.isna() & (truth[:, says_normal] == 1).any(axis=1), 0)
    labels = abnormal.map({0: "normal", 1: "abnormal"})
    table = cases.table.drop(columns=cases.task.label_columns).assign(label=labels).dropna(subset="label")
    findings = cases.findings
    if unsure := abnormal.isna().sum():
        message = f"Images left out as neither surely normal nor surely abnormal: {unsure:,}."
        findings = (*findings, Finding("uncertain", message, "handled"))
    return replace(cases, table=table, task=single_label_task(("normal", "abnormal")), findings=findings)
