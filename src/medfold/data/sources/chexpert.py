"""CheXpert as it is distributed (Irvin et al. 2019)."""

from pathlib import Path

import pandas as pd
from msgspec.structs import replace

from medfold.config.schema.dataset import Source
from medfold.data.cache import Progress
from medfold.data.cases import Cases
from medfold.data.sources.files import image_folder
from medfold.data.sources.pattern import match_pattern
from medfold.data.sources.table import cases_from_table
from medfold.data.spreadsheet import find_column, read_spreadsheet
from medfold.errors import UserError

_OBSERVATIONS = (
    *("No Finding", "Enlarged Cardiomediastinum", "Cardiomegaly", "Lung Opacity", "Lung Lesion", "Edema"),
    *("Consolidation", "Pneumonia", "Atelectasis", "Pneumothorax", "Pleural Effusion", "Pleural Other"),
    *("Fracture", "Support Devices"),
)


def from_patient_folder(path: str) -> str:
    """The folders above the patients' differ from one download to the next."""
    return "/".join(path.split("/")[-3:])


def read_chexpert(source: Source, cache: Path, progress: Progress | None = None) -> Cases:
    root = image_folder(source.root)
    # A tube or a pacemaker does not make a chest abnormal.
    observations = _OBSERVATIONS[:-1] if source.labels.any_finding else _OBSERVATIONS
    columns = replace(
        source.columns,
        image="image",
        labels=source.columns.labels or observations,
        clinical=source.columns.clinical or ("Sex", "Age", "Frontal/Lateral", "AP/PA"),
    )
    # A blank means that the report does not mention the finding.
    labels = replace(source.labels, blank=source.labels.blank or "negative")
    rows = _rows(root, source)
    paths = find_column(rows, "Path").str.replace("\\", "/")
    rows = rows.assign(**match_pattern(paths, source.pattern or "**/{split}/{patient}/{study}/{view}.jpg"))
    rows["image"] = paths.map(from_patient_folder)
    source = replace(
        source,
        name=source.name or "CheXpert",
        pattern=None,
        task=source.task or "multilabel",
        columns=columns,
        labels=labels,
    )
    return cases_from_table(rows, root, source)


def _rows(root: Path, source: Source) -> pd.DataFrame:
    """The rows of train.csv and valid.csv, indexed by row number and file."""
    found = (table for depth in ("", "*/", "*/*/") for table in sorted(root.glob(f"{depth}train.csv")))
    folder = next((table.parent for table in found), root)
    tables = (
        [Path(source.table)]
        if source.table
        else sorted(folder.glob("train.csv")) + sorted(folder.glob("valid.csv"))
    )
    if not tables:
        raise UserError(f"{root} holds no train.csv. Put it there, or name it in dataset.table.")
    return pd.concat(
        read_spreadsheet(table, ["Path"], source.sheet).rename(index=f"{{}} of {table.name}".format)
        for table in tables
    ).fillna("")
