"""What a DICOM header says about the kind of its object, and its place in space and time."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

if TYPE_CHECKING:
    from pydicom import Dataset

Kind = Literal["image", "capture", "localizer", "screenshot", "no image", "damaged"]
"""A capture is a picture that software saved, not a scanner: a screenshot, or else a converted radiograph."""

NOT_IMAGES = {"SR", "PR", "KO", "DOC", "REG", "SEG", "RTSTRUCT", "RTPLAN", "RTDOSE", "ECG"}
"""Modalities that are exported beside a scan: reports, outlines, plans."""
SPECTROSCOPY = "1.2.840.10008.5.1.4.1.1.4.2"  # has rows and columns, but no pixels
SECONDARY_CAPTURE = re.compile(r"1\.2\.840\.10008\.5\.1\.4\.1\.1\.7(\.\d)?")
# Only CT must mark its localizers in ImageType (PS3.3, C.8.2.1.1.1); MR names them as its maker does.
LOCALIZER = re.compile(r"(?i)locali[sz]er|scout|survey|surview|topogram|scanogram|(?<![a-z])loc(?![a-z])")
SCREENSHOT = re.compile(r"(?i)screen[ _]?(save|shot|capture)|dose[ _]?(report|info|record)|patient protocol")
TIME_TAGS = (
    *("EchoNumbers", "TemporalPositionIdentifier", "AcquisitionDate", "AcquisitionTime", "TriggerTime"),
    "InstanceNumber",
)
TAGS = (
    *("SOPClassUID", "SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID", "PatientID", "PatientName"),
    *("Modality", "ImageType", "SeriesDescription", "Rows", "Columns", "NumberOfFrames"),
    *("ImagePositionPatient", "ImageOrientationPatient", *TIME_TAGS),
)


def read_header(path: Path) -> "Dataset":
    """Empty if it cannot be parsed; reading the image then says what is wrong."""
    import pydicom

    try:
        header = pydicom.dcmread(path, stop_before_pixels=True, force=True, specific_tags=list(TAGS))
        count_frames(header), header.get("Rows"), header.get("Columns")  # values are parsed when first used
    except Exception:
        return pydicom.Dataset()
    return header


def count_frames(header: "Dataset") -> int:
    return int(header.get("NumberOfFrames") or 1)


def other_object(header: "Dataset") -> str | None:
    """What a file holds in place of an image. None for an image, and for a file too short to tell."""
    from pydicom.uid import UID

    meta = getattr(header, "file_meta", {})
    # A class is whole if what follows it is there.
    stated = header.get("SOPClassUID") if "SOPInstanceUID" in header else None
    sop_class = UID(stated or ("TransferSyntaxUID" in meta and meta.get("MediaStorageSOPClassUID")) or "")
    name = sop_class.name.removesuffix(" Storage")
    if header.get("Modality") in NOT_IMAGES:
        return name or header.Modality
    if sop_class == SPECTROSCOPY or ("Rows" not in header and "Image Storage" not in sop_class.name):
        return name or None
    return None


def kind_of(header: "Dataset") -> Kind:
    if other_object(header):
        return "no image"
    if not (header.get("Rows") and header.get("Columns")):
        return "damaged"
    image_type, description = (str(header.get(name, "")) for name in ("ImageType", "SeriesDescription"))
    if SCREENSHOT.search(f"{image_type} {description}"):
        return "screenshot"
    if "LOCALIZER" in image_type or (
        header.get("Modality") in ("CT", "MR") and LOCALIZER.search(description)
    ):
        return "localizer"
    captured = SECONDARY_CAPTURE.fullmatch(str(header.get("SOPClassUID")))
    return "capture" if captured and place(header) is None else "image"


def place(header: "Dataset") -> tuple[np.ndarray, float] | None:
    """A slice's six direction cosines, and how far along their normal it lies."""
    try:
        x, y, z = map(float, header.ImagePositionPatient)
        a, b, c, d, e, f = cosines = list(map(float, header.ImageOrientationPatient))
    except (AttributeError, TypeError, ValueError):  # absent or blank
        return None
    if count_frames(header) > 1 or not header.get("Columns"):
        return None
    return np.array(cosines), x * (b * f - c * e) + y * (c * d - a * f) + z * (a * e - b * d)


def moment(header: "Dataset") -> tuple[float, ...]:
    """Sorts the files that show one place: by echo, then by time."""
    numbers = (re.search(r"-?\d+\.?\d*", str(header.get(name)).replace(":", "")) for name in TIME_TAGS)
    return tuple(float(number[0]) if number else 0.0 for number in numbers)
