"""A DICOM file or series as a picture, clip or volume."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pydicom
from pydicom import Dataset
from pydicom.uid import ImplicitVRLittleEndian

from medfold.errors import UserError, first_few
from medfold.imaging.dicom import find_series
from medfold.imaging.dicom_header import count_frames, other_object
from medfold.imaging.exam import extras
from medfold.imaging.formats import dicom_values as values
from medfold.imaging.formats.dicom_geometry import arrange
from medfold.imaging.formats.dicom_pixels import stored_values
from medfold.imaging.image import Image, check_size, merge_grey


def read_series(folder: str, name: str | None) -> Image:
    """The named series, or else the folder's only scan."""
    found = find_series(folder)
    if damaged := [series.files[0].name for series in found if series.kind == "damaged"]:
        raise UserError(f"it holds files that are truncated or are no DICOM: {first_few(damaged)}")
    found = [series for series in found if name in (None, series.uid, series.name)]
    left_out = extras(found)
    found = [series for series in found if series not in left_out]
    if not found:
        raise UserError(f"it holds no DICOM series {name or 'outside its subfolders'}")
    if len(found) > 1 and len(found[1].files) > 1:
        if found[0].uid == found[1].uid:
            raise UserError(
                "its series holds several volumes, whose slices share a position or lie in other planes; "
                f"name one of {first_few(series.name for series in found)}"
            )
        raise UserError(f"it holds {len(found)} series; give each a folder of its own")
    if len(found) > 1 and len(found[0].files) == 1:
        raise UserError(f"it holds {len(found)} separate images, which make up no volume; name each file")
    return read_dicom(found[0].files)


def read_dicom(paths: Sequence[str | Path]) -> Image:
    """One file, or the files of a series. The middle frame's window serves them all."""
    files = [_open(path) for path in paths]
    middle = files[len(files) // 2]
    frames = [(file, frame) for file in files for frame in range(_checked_frames(file, len(files)))]
    array, colour = merge_grey(np.concatenate([_decode(file, named=len(files) > 1) for file in files]))
    spacing = values.lookup(middle, "PixelSpacing") or middle.get("ImagerPixelSpacing")
    image = Image(
        array[0] if len(array) == 1 else array,
        "DICOM",
        colour,
        spacing=tuple(map(float, spacing)) if spacing and min(spacing) > 0 else None,
        hounsfield=values.is_hounsfield(middle),
        inverted=values.is_inverted(middle),
    )
    image, middle_frame = arrange(image, frames)
    return image if colour else replace(image, curve=values.stated_curve(*middle_frame))


def _open(path: str | Path) -> Dataset:
    """The header; the pixels stay on disk until they are used."""
    file = pydicom.dcmread(path, defer_size="64 KB", force=True)
    if "TransferSyntaxUID" not in file.file_meta:  # an old file with no preamble has the default syntax
        file.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian
    return file


def _checked_frames(file: Dataset, files: int) -> int:
    if "Rows" not in file or "SpectroscopyData" in file:
        if name := other_object(file):
            raise UserError(f"it is a DICOM object that holds no image ({name})")
        raise UserError("it is truncated, or is no DICOM image")
    count = count_frames(file)
    check_size(file.Rows, file.Columns, files * count * file.get("SamplesPerPixel", 1))
    return count


def _decode(file: Dataset, named: bool) -> np.ndarray:
    try:
        return values.real_values(stored_values(file), file)
    except (AttributeError, ValueError, RuntimeError) as error:  # pydicom's words for missing or bad pixels
        subject = f"the pixels of {Path(str(file.filename)).name}" if named else "its pixels"
        raise UserError(f"{subject} are truncated or cannot be decoded ({error})") from error
