"""One set of labels for an image that has a row for each annotator, finding or box."""

import numpy as np
import pandas as pd

from medfold.config.schema.dataset import Source
from medfold.data.classes import NO_FINDING, single_label_task
from medfold.data.spreadsheet import find_column
from medfold.data.text import column_key
from medfold.errors import UserError, first_few
from medfold.store.manifest import Finding
from medfold.tasks import Multilabel, Task

_RULES = {"any": "any of its rows gives it", "majority": "over half of its annotators gave it"}


def combine_rows(
    labels: pd.DataFrame, task: Task, rows: pd.DataFrame, source: Source
) -> tuple[pd.DataFrame, Task, Finding]:
    """Gives every row the labels of its image. Without a column of annotators, each row is one."""
    columns, rule = source.columns, source.labels.combine
    assert rule is not None
    images = find_column(rows, columns.images[0], "dataset.columns.image")
    who = rows.index
    if columns.annotator:
        who = pd.Index(find_column(rows, columns.annotator, "dataset.columns.annotator"))
    marks = task.truth(task.targets(labels))
    opinions = pd.DataFrame(marks, rows.index, task.classes).groupby([images, who]).max()
    shares = opinions.groupby(level=0).mean()
    given = (shares > (0.5 if rule == "majority" else 0)).astype(float).where(shares.notna())
    finding = Finding("combined_rows", f"An image with several rows has a label if {_RULES[rule]}.")

    holds = task.holds(given.to_numpy())
    if rule == "majority" and task.holds(opinions.to_numpy()).all() and len(tied := given.index[~holds]):
        raise UserError(
            f"No label has a majority for {first_few(tied)}. Settle them, or set dataset.labels.combine=any."
        )
    if task.positive and rule == "any":
        given.loc[given[task.positive] == 1, given.columns != task.positive] = 0.0
    table = given.loc[images].set_axis(rows.index)
    if not task.holds(given.to_numpy()).all():  # Some images have several classes, so those are findings.
        task = Multilabel(tuple(name for name in task.classes if column_key(name) not in NO_FINDING))
    labels = task.label_table(table[list(task.classes)].to_numpy()).set_axis(rows.index)
    return *(as_classes(table, task) if "label" in labels else (labels, task)), finding


def as_classes(one_hot: pd.DataFrame, task: Task) -> tuple[pd.DataFrame, Task]:
    """A column that marks no image is no class."""
    names = np.array(task.classes, dtype=object)[one_hot.to_numpy().argmax(axis=1)]
    used = set(names)
    table = pd.DataFrame({"label": names}, one_hot.index, dtype=object)
    return table, single_label_task(name for name in task.classes if name in used)
