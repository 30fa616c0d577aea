"""The table in which every data source ends."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from medfold.store.manifest import Finding
from medfold.tasks import Task

EXTERNAL = "external_"
SUBSET = "subset"
FEATURE = "feature:"
LINKED = "linked"
OTHER_ID = "id:"
REGION = ["x", "y", "z", "width", "height"]


@dataclass(frozen=True)
class Cases:
    """A row per image, and the task that the labels pose.

    Columns, all text unless stated:
        id          unique; the path below `dataset.root`, plus `#frame` for a slice
        path        the file, or the folder of a DICOM series
        label       a class name; a multilabel task has `label_<class>`: 1.0, 0.0 or NaN (ignored)
    Where the source has them:
        member      the array in an `.npz` file, or the series in a DICOM folder
        item        the row of an array that stacks many cases (integer)
        frame       the slice of a volume or clip (integer)
        mask        the mask's file; `second_mask` is another reader's
        x, y, z, width, height     a point or box in pixels (numbers)
        patient, unit, site, modality
        linked      the same for images that share an id other than a patient's, such as a lesion's
        id:<name>   such an id, by which an external set's images may be linked to them
        volume      the id of the volume or clip that a slice comes from
        partition   the supplied part: train, val, test, `external_<name>`, or a fold as `subset<n>`
        and the `clinical` columns.
    A table of ready-made features has a column `feature:<name>` for each (numbers), and no `path`.
    """

    name: str
    table: pd.DataFrame
    task: Task
    unit: str | None = None
    """The name of what the `unit` column holds, such as patient or nodule."""
    clinical: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    caveats: tuple[str, ...] = ()
    grouped_by: tuple[str, ...] = ()
    """Where the ids behind `linked` were found, as in `the column lesion_id`."""

    @property
    def has_images(self) -> bool:
        return "path" in self.table


def text_column(table: pd.DataFrame, name: str) -> np.ndarray:
    """An optional column's values, with empty text where a cell or the whole column is missing."""
    if name not in table:
        return np.full(len(table), "", dtype=object)
    return table[name].to_numpy(dtype=object, na_value="", copy=True)


def is_external(table: pd.DataFrame) -> np.ndarray:
    return pd.Series(text_column(table, "partition")).str.startswith(EXTERNAL).to_numpy(bool)


def number_rows(table: pd.DataFrame) -> np.ndarray:
    """The same number for rows with the same values."""
    return table.groupby(list(table), dropna=False, sort=False).ngroup().to_numpy()
