"""What DICOM headers add to a list of files: which make up a volume, which are no scans, whose they are."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Set
from pathlib import Path

import pandas as pd

from medfold.imaging.dicom import Series, find_series, is_dicom
from medfold.imaging.exam import extras
from medfold.imaging.read import PICTURES
from medfold.store.manifest import Finding


def stack_series(
    files: pd.DataFrame, stackable: pd.Series, named: Set[Path] = frozenset()
) -> tuple[pd.DataFrame, list[Finding]]:
    """Add each DICOM file's `patient`, and let the first slice of a `stackable` series stand for its folder.

    The other slices lose their rows, and so does what is no scan; the findings count that. A file
    that the user has `named` is always kept, and a folder so named is an exam of its own.
    """
    row_of = {path: row for row, path in _dicom_candidates(files["path"]).items() if is_dicom(path)}
    if not row_of:
        return files, []
    stacked = {path.parent: bool(stackable[row]) for path, row in row_of.items()}
    changes: dict[int, dict[str, str]] = {}
    left_out, copies = Counter[str](), len(row_of)
    for folders in _exam_folders(stacked, named):
        found = [one for folder in folders for one in find_series(folder)]
        rows_of = {one: rows for one in found if (rows := [row_of[f] for f in one.files if f in row_of])}
        copies -= sum(map(len, rows_of.values()))
        for one, what in extras(list(rows_of), stacked[folders[0]]).items():
            if named.isdisjoint(one.files):
                left_out[what] += len(rows_of.pop(one))
        changes |= _as_volumes(rows_of, files["id"], stacked)
    left_out["copies of a slice"] += copies
    dropped = [row for row in row_of.values() if row not in changes]
    kept = pd.DataFrame.from_dict(changes, orient="index").combine_first(files.drop(dropped))
    counts = ", ".join(f"{what} {count:,}" for what, count in sorted(left_out.items()) if count)
    message = f"DICOM files left out as they are no scans: {left_out.total():,} ({counts})."
    return kept, [Finding("dicom_extras", message, "handled")] if counts else []


def dicom_ids(paths: pd.Series) -> pd.DataFrame:
    """The `patient`, `patient_name` and `study` of each DICOM file or series folder."""
    candidates = _dicom_candidates(paths)
    folders = {
        path if path.is_dir() else path.parent for path in candidates if path.is_dir() or is_dicom(path)
    }
    series: dict[Path, Series] = {}
    for folder in folders:
        for one in find_series(folder):
            series |= dict.fromkeys(one.files, one)
            series.setdefault(folder, one)
    fields = ["patient", "patient_name", "study"]
    rows = [[getattr(series.get(path), field, None) for field in fields] for path in candidates]
    return pd.DataFrame(rows, candidates.index, fields, dtype=object)


def _exam_folders(stacked: dict[Path, bool], named: Set[Path]) -> Iterable[list[Path]]:
    """An exam's series may have a folder each, so folders go with their nearest neighbours."""
    below = Counter(parent for folder in stacked for parent in folder.parents)
    groups = defaultdict(list)
    for folder, is_stacked in stacked.items():
        shared = (parent for parent in (folder, *folder.parents) if below[parent] > 1 or parent in named)
        groups[is_stacked, next(shared, folder) if is_stacked else folder].append(folder)
    return groups.values()


def _as_volumes(
    rows_of: dict[Series, list[int]], ids: pd.Series, stacked: dict[Path, bool]
) -> dict[int, dict[str, str]]:
    """The new cells of the rows that stay."""
    volumes = Counter(one.files[0].parent for one, rows in rows_of.items() if len(rows) > 1)
    changes: dict[int, dict[str, str]] = {}
    for one, rows in rows_of.items():
        folder = one.files[0].parent
        if len(rows) < 2 or not stacked[folder]:
            changes |= {row: {"patient": one.patient} for row in rows}
        else:
            name = ids[rows[0]].rpartition("/")[0] + (f"/{one.name}" if volumes[folder] > 1 else "")
            changes[rows[0]] = {"id": name, "path": str(folder), "member": one.name, "patient": one.patient}
    return changes


def _dicom_candidates(paths: pd.Series) -> pd.Series:
    return paths[~paths.str.lower().str.endswith(PICTURES)].astype(object).map(Path)
