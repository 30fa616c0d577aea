"""The labels of a table of cases, as arrays."""

import numpy as np
import pandas as pd

from medfold.tasks import Task


def disagree(table: pd.DataFrame, task: Task, sets: np.ndarray) -> np.ndarray:
    """Whether each image is in a set whose labels differ. Ignored cells differ from nothing."""
    by_set = pd.DataFrame(task.targets(table)).groupby(sets)
    return (by_set.transform("min") < by_set.transform("max")).any(axis=1).to_numpy()


def label_texts(table: pd.DataFrame, task: Task) -> list[str]:
    """Each image's label or findings, for people to read."""
    classes = np.array(task.classes)
    return [" | ".join(classes[row]) or "no finding" for row in task.strata(table)]
