"""NIH ChestX-ray14 as it is distributed (Wang et al. 2017)."""

from pathlib import Path

import numpy as np
import pandas as pd
from msgspec.structs import replace

from medfold.config.schema.dataset import Source
from medfold.data.cache import Progress
from medfold.data.cases import Cases
from medfold.data.sources.files import image_folder
from medfold.data.sources.table import cases_from_table
from medfold.data.spreadsheet import find_column, optional_column, read_spreadsheet
from medfold.errors import UserError

_TABLES = ("Data_Entry_2017_v2020.csv", "Data_Entry_2017.csv", "sample_labels.csv")
_CLINICAL = {"age": ("Patient Age",), "sex": ("Patient Gender", "Patient Sex"), "view": ("View Position",)}
_UNITS_PER_YEAR = {"": 1, "Y": 1, "M": 12, "W": 52, "D": 365}
_OLDEST = 120


def read_nih(source: Source, cache: Path, progress: Progress | None = None) -> Cases:
    root = image_folder(source.root)
    columns = replace(source.columns, image="Image Index", label="Finding Labels", patient="Patient ID")
    rows = read_spreadsheet(_table(root, source), [*columns.images, columns.label], source.sheet)
    clinical = {
        name: column
        for name, headers in _CLINICAL.items()
        if (column := optional_column(rows, *headers)) is not None
    }
    if "age" in clinical:
        clinical["age"] = _years(clinical["age"])
    rows = rows.assign(**clinical)
    if (test_list := root / "test_list.txt").is_file():
        test_images = test_list.read_text(encoding="utf-8-sig").split()
        rows["split"] = np.where(find_column(rows, columns.images[0]).isin(test_images), "test", "train")
    columns = replace(columns, clinical=columns.clinical or tuple(clinical))
    labels = replace(source.labels, separator="|")
    name = source.name or "NIH ChestX-ray14"
    return cases_from_table(rows, root, replace(source, name=name, columns=columns, labels=labels))


def _table(root: Path, source: Source) -> Path:
    if source.table:
        return Path(source.table)
    if found := [
        table for name in _TABLES for depth in ("", "*/") for table in sorted(root.glob(depth + name))
    ]:
        return found[0]
    raise UserError(f"{root} holds no {_TABLES[0]}. Put it there, or name it in dataset.table.")


def _years(ages: pd.Series) -> pd.Series:
    """`058Y`, `018M` and `58` in years, as text. An impossible age is blank."""
    parts = ages.str.upper().str.extract(r"^(\d+(?:\.\d+)?)([YMWD]?)$")
    years = parts[0].astype(float) / parts[1].map(_UNITS_PER_YEAR)
    return years.round(2).astype(str).where(years <= _OLDEST, "")
