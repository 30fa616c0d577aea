"""CT scans on disk."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from medfold.data.sources.files import list_images
from medfold.errors import UserError, first_few
from medfold.imaging.dicom import find_series, is_multi_frame
from medfold.imaging.exam import FEWEST_SLICES
from medfold.imaging.read import VOLUMES, Unreadable, read_image
from medfold.nodules.volume import Volume
from medfold.store.files import digest


@dataclass(frozen=True)
class ScanFile:
    seriesuid: str
    """A DICOM series' UID, or a file's name without its suffix, as in LUNA16."""
    path: Path
    patient: str = ""

    @property
    def folder_name(self) -> str:
        """The UID, changed only if it is unsafe as a name."""
        safe = re.sub(r"[^\w.-]|^\.", "_", self.seriesuid)[:100]
        return safe if safe == self.seriesuid else f"{safe}-{digest(self.seriesuid)}"

    def read(self) -> Volume:
        image = read_image(self.path, self.seriesuid if self.path.is_dir() else None)
        if image.geometry is None or image.colour:
            raise UserError("It is no 3D scan with a known voxel size. Give a DICOM series or a volume file.")
        return Volume(**vars(image.geometry), values=image.array)

    def blame(self, error: UserError) -> str:
        """The error with the scan's path, which a reader's error already has."""
        return str(error) if isinstance(error, Unreadable) else f"{self.path}: {error}"


def list_scans(inputs: Iterable[str | Path]) -> list[ScanFile]:
    """Each named file, and every volume file and DICOM series below each named folder."""
    scans: list[ScanFile] = []
    for path in (Path(name).expanduser().resolve() for name in inputs):
        if not path.exists():
            raise UserError(f"{path} does not exist. Check the path.")
        found = list(_scans_below(path)) if path.is_dir() else [_volume_file(path)]
        if not found:
            raise UserError(f"{path} holds no DICOM series and no volume file ({', '.join(VOLUMES)}).")
        scans += found
    scans = list(dict.fromkeys(scans))
    if not scans:
        raise UserError("Name at least one scan.")
    if repeated := [uid for uid, count in Counter(scan.seriesuid for scan in scans).items() if count > 1]:
        raise UserError(f"Several scans are called {first_few(repeated)}. Rename them, or run them apart.")
    return scans


def _scans_below(root: Path) -> Iterator[ScanFile]:
    files = [root / name for name in list_images(root)]
    yield from (_volume_file(file) for file in files if file.name.lower().endswith(VOLUMES))
    for folder in dict.fromkeys(file.parent for file in files):
        for series in find_series(folder):
            if series.kind not in ("image", "capture"):
                continue
            scan = ScanFile(series.name, folder, series.patient)
            if len(series.files) >= FEWEST_SLICES:
                yield scan
            elif is_multi_frame(series.files[0]):
                yield replace(scan, path=series.files[0])


def _volume_file(path: Path) -> ScanFile:
    return ScanFile(re.sub(r"(?i)\.\w+(\.gz)?$", "", path.name), path)
