"""Checks folds before anything trains on them."""

import numpy as np
import pandas as pd

from medfold.data.cases import EXTERNAL
from medfold.data.splits.methods import LEFT_OUT
from medfold.errors import UserError, first_few
from medfold.store.manifest import Finding
from medfold.tasks import Task

_PART_NAMES = {"train": "training", "val": "validation", "test": "test"}


def check_folds(
    folds: list[np.ndarray], groups: np.ndarray, classes: np.ndarray, task: Task
) -> list[Finding]:
    """Refuse folds that leak or cannot train, and report the classes that some part lacks."""
    for parts in folds:
        _check_separation(parts, groups)
    main = ~np.char.startswith(folds[0].astype(str), EXTERNAL)
    folds, groups, classes = [parts[main] for parts in folds], groups[main], classes[main]
    for number, parts in enumerate(folds):
        _check_trainable(number, parts, groups, classes, task)
    return [
        Finding("rare_class", message, "warning")
        for part in _PART_NAMES
        if (message := _absent_classes(part, folds, groups, classes, task))
    ]


def _check_separation(parts: np.ndarray, groups: np.ndarray) -> None:
    for part in ("train", "val"):
        others = (parts != part) & (parts != LEFT_OUT)
        if np.isin(groups[parts == part], groups[others]).any():
            raise AssertionError(f"A group of the {part} part is also in another part.")


def _check_trainable(
    number: int, parts: np.ndarray, groups: np.ndarray, classes: np.ndarray, task: Task
) -> None:
    for part, name in _PART_NAMES.items():
        if not (parts == part).any():
            leaking = (parts == LEFT_OUT).sum()
            cause = f", and {leaking:,} images are left out as they leak into a test part" if leaking else ""
            raise UserError(
                f"Fold {number} has no {name} images: the data holds {len(np.unique(groups)):,} patients "
                f"or groups of similar images{cause}. Add data, check the patient ids and dataset.group_by, "
                "or use another split, such as split=kfold5."
            )
    learnt = classes[parts == "train"].any(axis=0)
    if not task.learnable(learnt.sum()):
        raise UserError(
            f"Fold {number} would train on one class, as {first_few(np.array(task.classes)[~learnt])} comes "
            "from too few patients or groups of similar images. Add data, or use another split."
        )


def _absent_classes(
    part: str, folds: list[np.ndarray], groups: np.ndarray, classes: np.ndarray, task: Task
) -> str:
    absences = np.sum([~classes[parts == part].any(axis=0) for parts in folds], axis=0)
    rare = [
        f"{task.classes[column]} (patients or groups: {pd.unique(groups[classes[:, column]]).size:,}; "
        f"absent from {absences[column]} of {len(folds)} folds)"
        for column in np.flatnonzero(absences)
    ]
    effect = "cannot be learnt there" if part == "train" else "has undefined scores there"
    return f"A class that a {_PART_NAMES[part]} part lacks {effect}: {first_few(rare)}." if rare else ""
