"""CT scans with annotated nodules, such as LUNA16's, as patches of true and false marks."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from medfold.config.schema.dataset import Dataset
from medfold.data.cache import Progress
from medfold.data.cases import SUBSET, Cases
from medfold.data.sources.files import image_folder
from medfold.data.sources.phantom import CAVEAT
from medfold.errors import UserError
from medfold.nodules.froc import hits_on
from medfold.nodules.source.annotations import read_annotations
from medfold.nodules.source.chest_phantom import write_chests
from medfold.nodules.source.marks import cached_marks
from medfold.nodules.source.scans import ScanFile, list_scans
from medfold.store.manifest import Finding
from medfold.tasks import Binary

FALSE_MARK, NODULE = "false_mark", "nodule"
_TABLE_FOLDERS = (".", "CSVFILES", "evaluationScript/annotations")


@dataclass(frozen=True)
class AnnotatedScans:
    files: list[ScanFile]
    nodules: pd.DataFrame
    excluded: pd.DataFrame | None = None
    subsets: dict[str, str] = field(default_factory=dict)
    """Each scan's official subset, if there are several."""
    caveats: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [scan.seriesuid for scan in self.files]


def annotated_scans(dataset: Dataset, cache: Path) -> AnnotatedScans:
    if dataset.source == "chest_phantom":
        files, nodules = write_chests(dataset.patients, cache)
        return AnnotatedScans(files, nodules, caveats=(CAVEAT,))
    root = image_folder(dataset.root)
    table = dataset.table or _find(root, "annotations.csv")
    if table is None:
        raise UserError(f"There is no annotations.csv in {root}. Name the nodules' table in dataset.table.")
    nodules = read_annotations(table)
    # Beside its subsets, LUNA16 has lung masks that bear the scans' names.
    folders = sorted(folder for folder in root.glob(f"{SUBSET}[0-9]") if folder.is_dir())
    files = list_scans(folders or [root])
    if not nodules["seriesuid"].isin([scan.seriesuid for scan in files]).any():
        raise UserError(
            f"No row of {table} names a scan in {root}. "
            f"Its seriesuid is a series' UID or a file's name, such as {files[0].seriesuid}."
        )
    subsets = {scan.seriesuid: each.name for each in folders for scan in list_scans([each])}
    excluded = dataset.excluded or _find(root, "annotations_excluded.csv")
    ignored = read_annotations(excluded) if excluded else None
    return AnnotatedScans(files, nodules, ignored, subsets if len(folders) > 1 else {})


def read_luna16(dataset: Dataset, cache: Path, progress: Progress | None = None) -> Cases:
    scans = annotated_scans(dataset, cache)
    marks = cached_marks(scans.files, cache, progress=progress)
    hits = hits_on(marks, scans.nodules)
    if hits.empty:
        raise UserError(
            f"None of the {len(marks):,} marks lies on an annotated nodule. "
            "Check that the tables name these scans, and give world millimetres (LPS), not voxels."
        )
    is_hit = marks.index.isin(hits["mark"])
    marks["label"] = np.where(is_hit, NODULE, FALSE_MARK)
    if scans.subsets:
        marks["partition"] = marks["seriesuid"].map(scans.subsets)
    ignored = ~is_hit & marks.index.isin(
        [] if scans.excluded is None else hits_on(marks, scans.excluded)["mark"]
    )

    known = scans.nodules["seriesuid"].isin(scans.names).sum()
    message = (
        f"The marks in {len(scans.files):,} scans hit {hits['finding'].nunique():,} of {known:,} nodules. "
        f"Marks left out as they lie on excluded findings: {ignored.sum():,}."
    )
    return Cases(
        dataset.name or "CT marks",
        marks[~ignored],
        Binary((FALSE_MARK, NODULE), NODULE),
        findings=(Finding("marks", message),),
        caveats=(*scans.caveats, "A study's own scores are per mark: a nodule with no mark is not counted."),
    )


def _find(root: Path, name: str) -> Path | None:
    return next((file for folder in _TABLE_FOLDERS if (file := root / folder / name).is_file()), None)
