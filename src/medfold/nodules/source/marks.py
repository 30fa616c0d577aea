"""Each scan's marks and their patches, found once and cached."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from medfold.data.cache import filling
from medfold.data.pixels import Progress
from medfold.errors import UserError, first_few
from medfold.imaging.read import files_of
from medfold.nodules.detect import detect, standardise
from medfold.nodules.patches import content_key, cut_patches
from medfold.nodules.source.scans import ScanFile
from medfold.nodules.stages import DEFAULT_STAGES, Stages
from medfold.nodules.volume import COORDINATES
from medfold.store.files import atomic, digest
from medfold.store.stamp import stamp

VERSION = 1
"""Rises whenever the same scan would give other marks or patches."""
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
    folder = cache.absolute() / f"candidates-{VERSION}"
    jobs = [_Job(scan, stages) for scan in scans]
    files = {folder / f"{job.key}.npz": job for job in jobs}
    if not all(file.exists() for file in files):
        with filling(folder):
            _fill({file: job for file, job in files.items() if not file.exists()}, progress)
    return pd.concat([_rows(file, job.scan) for file, job in files.items()], ignore_index=True)


@dataclass(frozen=True)
class _Job:
    scan: ScanFile
    stages: Stages

    @property
    def key(self) -> str:
        path = str(self.scan.path)
        return digest(path, self.scan.seriesuid, [stamp(file) for file in files_of(path)], self.stages)

    def write(self, file: Path) -> str | None:
        """Returns what is wrong with the scan, if anything."""
        try:
            volume = self.scan.read()
            marks = detect(volume, self.stages).marks()
            volume = standardise(volume)
        except UserError as error:
            return self.scan.blame(error)
        numbers = marks[_COLUMNS].to_numpy(float)
        with atomic(file) as temporary:
            np.savez(
                temporary, patches=cut_patches(volume, marks), marks=numbers, content=content_key(volume)
            )
        return None


def _fill(jobs: dict[Path, _Job], progress: Progress | None) -> None:
    from joblib import Parallel, cpu_count, delayed

    workers = max(1, min(cpu_count(), MAX_WORKERS, len(jobs) // SCANS_PER_WORKER))
    results = Parallel(workers, return_as="generator")(delayed(job.write)(file) for file, job in jobs.items())
    faults = []
    for done, fault in enumerate(results, start=1):
        if fault:
            faults.append(fault)
        if progress:
            progress(done, len(jobs))
    if faults:
        raise UserError(
            f"Scans that cannot be used: {len(faults):,}. {first_few(faults)}\n"
            "Mend them, or take them out of the folder. The other scans will not be searched again."
        )


def _rows(file: Path, scan: ScanFile) -> pd.DataFrame:
    with np.load(file) as stored:
        marks, content = pd.DataFrame(stored["marks"], columns=_COLUMNS), stored["content"]
    return marks.assign(
        seriesuid=scan.seriesuid,
        id=f"{scan.seriesuid}/{content}/" + marks.index.astype(str),
        patient=scan.patient or scan.seriesuid,
        path=str(file),
        member="patches",
        item=marks.index,
    )
