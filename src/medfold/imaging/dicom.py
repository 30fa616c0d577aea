"""Recognises DICOM files, and sorts a folder of them into series."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from medfold.imaging.dicom_header import Kind, count_frames, kind_of, moment, place, read_header
from medfold.store.files import stamp

if TYPE_CHECKING:
    from pydicom import Dataset

SUFFIXES = (".dcm", ".dicom", ".ima")
SAME_PLACE_MM = 0.001
SAME_COSINE = 0.01


@dataclass(frozen=True)
class Series:
    """A volume, a clip or a picture."""

    uid: str
    name: str
    """The UID, with a number if it covers several volumes: phases, echoes or planes."""
    patient: str
    patient_name: str
    study: str
    kind: Kind
    files: tuple[Path, ...]
    """Sorted by position, or by time if they show one place. A file that is no slice stands alone."""
    slices: int
    """Its files, or the frames of a file that is a volume. A clip in one file counts as 1."""


class _Slice(NamedTuple):
    height: float
    path: Path
    header: "Dataset"


def is_dicom(path: Path) -> bool:
    """By its suffix, or else by the four letters that follow the preamble."""
    if path.name.startswith(".") or path.name.upper() == "DICOMDIR":
        return False
    if path.name.lower().endswith(SUFFIXES):
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"


def is_multi_frame(path: Path) -> bool:
    return count_frames(read_header(path)) > 1


def find_series(folder: str | Path) -> list[Series]:
    """The series among a folder's own files, longest first. Only headers are read."""
    files = [path for path in sorted(Path(folder).iterdir()) if path.is_file()]
    return list(_sort_into_series(tuple((path, stamp(path)) for path in files)))


@lru_cache(maxsize=4)  # a folder of many series is asked about once for each
def _sort_into_series(files: tuple[tuple[Path, object], ...]) -> list[Series]:
    found: list[Series] = []
    planes: dict[tuple, list[tuple[np.ndarray, list[_Slice]]]] = defaultdict(list)
    with warnings.catch_warnings(action="ignore"):
        for path in (path for path, _ in files if is_dicom(path)):
            header = read_header(path)
            if (placed := place(header)) is None:
                found.append(_series([_Slice(0.0, path, header)]))
                continue
            known = planes[_text(header, "SeriesInstanceUID"), _text(header, "PatientID")]
            plane = np.array([header.get("Rows") or 0, header.Columns, *placed[0]])
            slices = next((s for other, s in known if np.abs(other - plane).max() < SAME_COSINE), [])
            if not slices:
                known.append((plane, slices))
            slices.append(_Slice(placed[1], path, header))
        for known in planes.values():
            volumes = [_series(volume) for _, slices in known for volume in _volumes(slices)]
            if _are_three_planes([plane[2:] for plane, _ in known]):
                volumes = [replace(volume, kind="localizer") for volume in volumes]
            found += volumes
    return _numbered(sorted(found, key=lambda one: -len(one.files)))


def _volumes(slices: list[_Slice]) -> list[list[_Slice]]:
    """If every place was scanned as often, a volume for each time; otherwise all slices, in order."""
    places = [_in_time(same) for same in _by_place(slices)]
    if len(places) > 1 and len(set(map(len, places))) == 1:
        return [list(volume) for volume in zip(*places, strict=True)]
    return [[one for same in places for one in same]]


def _by_place(slices: list[_Slice]) -> Iterator[list[_Slice]]:
    same: list[_Slice] = []
    for one in sorted(slices, key=lambda one: one.height):
        if same and one.height - same[-1].height >= SAME_PLACE_MM:
            yield same
            same = []
        same.append(one)
    yield same


def _in_time(slices: list[_Slice]) -> list[_Slice]:
    """A copied file counts once."""
    if len(slices) == 1:
        return slices
    unique: dict[tuple, _Slice] = {}
    for one in slices:
        unique.setdefault((moment(one.header), _text(one.header, "SOPInstanceUID") or str(one.path)), one)
    return [unique[key] for key in sorted(unique)]


def _are_three_planes(orientations: list[np.ndarray]) -> bool:
    """An axial, a coronal and a sagittal plane in one series are a localizer, whatever its name."""
    if len(orientations) != 3:
        return False
    return len({np.abs(np.cross(cosines[:3], cosines[3:])).argmax() for cosines in orientations}) == 3


def _series(slices: list[_Slice]) -> Series:
    header = slices[len(slices) // 2].header
    tags = ("SeriesInstanceUID", "PatientID", "PatientName", "StudyInstanceUID", "Modality")
    uid, patient, patient_name, study, modality = (_text(header, tag) for tag in tags)
    files = tuple(one.path for one in slices)
    frames = count_frames(header) if modality in ("CT", "MR", "PT") else 1
    # Bolus tracking scans one place again and again.
    places = len(list(_by_place(slices))) if modality == "CT" else len(files)
    return Series(uid, uid, patient, patient_name, study, kind_of(header), files, places * frames)


def _numbered(found: list[Series]) -> list[Series]:
    volumes, seen = Counter(one.uid for one in found if len(one.files) > 1), Counter[str]()
    for number, one in enumerate(found):
        if len(one.files) > 1 and volumes[one.uid] > 1:
            seen[one.uid] += 1
            found[number] = replace(one, name=f"{one.uid}-{seen[one.uid]}")
    return found


def _text(header: "Dataset", name: str) -> str:
    return str(header.get(name) or "")
