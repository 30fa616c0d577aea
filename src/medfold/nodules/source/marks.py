"""Each scan's marks and their patches, found once and cached."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from medfold.data.cache import Progress, state_of
from medfold.errors import UserError, first_few
from medfold.nodules.detect import detect, standardise
from medfold.nodules.patches import content_key, cut_patches
from medfold.nodules.source.scans import ScanFile
from medfold.nodules.stages import DEFAULT_STAGES, Stages
from medfold.nodules.volume import COORDINATES
from medfold.store.cache.entries import cached_folders, new_entry

MAX_WORKERS = 8  # each holds a whole scan several times over
SCANS_PER_WORKER = 8
_COLUMNS = [*COORDINATES, "probability"]


def cached_marks(
    scans: Sequence[ScanFile],
    cache: Path,
    stages: Stages = DEFAULT_STAGES,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """The detector's marks, in LUNA16's columns and those of `Cases`.

    An id is `seriesuid/content/number`, so that a study can tell its own scans under any name.
    """
    keys = [(str(scan.path), scan.seriesuid, state_of(str(scan.path)), stages) for scan in scans]
    folders = cached_folders(cache, "marks", keys, partial(_search_all, scans, stages, progress))
    return pd.concat(map(_rows, folders, scans), ignore_index=True)


def _search(scan: ScanFile, stages: Stages, folder: Path) -> str | None:
    """Returns what is wrong with the scan, if anything."""
    try:
        volume = scan.read()
        marks = detect(volume, stages).marks()
        volume = standardise(volume)
    except UserError as error:
        return scan.blame(error)
    numbers, patches = marks[_COLUMNS].to_numpy(float), cut_patches(volume, marks)
    with new_entry(folder):
        np.savez(folder / "marks.npz", patches=patches, marks=numbers, content=content_key(volume))
    return None


def _search_all(
    scans: Sequence[ScanFile], stages: Stages, progress: Progress | None, folders: dict[int, Path]
) -> None:
    from joblib import Parallel, cpu_count, delayed

    workers = max(1, min(cpu_count(), MAX_WORKERS, len(folders) // SCANS_PER_WORKER))
    jobs = (delayed(_search)(scans[number], stages, folder) for number, folder in folders.items())
    faults = []
    for done, fault in enumerate(Parallel(workers, return_as="generator")(jobs), start=1):
        if fault:
            faults.append(fault)
        if progress:
            progress(done, len(folders))
    if faults:
        raise UserError(
            f"Scans that cannot be used: {len(faults):,}. {first_few(faults)}\n"
            "Mend them, or take them out of the folder. The other scans will not be searched again."
        )


def _rows(folder: Path, scan: ScanFile) -> pd.DataFrame:
    with np.load(file := folder / "marks.npz") as stored:
        marks, content = pd.DataFrame(stored["marks"], columns=_COLUMNS), stored["content"]
    return marks.assign(
        seriesuid=scan.seriesuid,
        id=f"{scan.seriesuid}/{content}/" + marks.index.astype(str),
        patient=scan.patient or scan.seriesuid,
        path=str(file),
        member="patches",
        item=marks.index,
    )
