"""What a DICOM file's stored numbers mean, and how it asks to be shown (PS3.3, C.7.6.3 and C.11)."""

from typing import Any

import numpy as np
from pydicom import Dataset
from pydicom.multival import MultiValue
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_voi

from medfold.errors import UserError
from medfold.imaging.image import AIR, PADDING_BELOW, Curve

GROUPS = {
    "ImagePositionPatient": "PlanePositionSequence",
    "ImageOrientationPatient": "PlaneOrientationSequence",
    "PixelSpacing": "PixelMeasuresSequence",
    "RescaleSlope": "PixelValueTransformationSequence",
    "RescaleIntercept": "PixelValueTransformationSequence",
    "RescaleType": "PixelValueTransformationSequence",
    "WindowCenter": "FrameVOILUTSequence",
    "WindowWidth": "FrameVOILUTSequence",
    "VOILUTFunction": "FrameVOILUTSequence",
    "VOILUTSequence": "FrameVOILUTSequence",
    "TemporalPositionIndex": "FrameContentSequence",
    "NominalCardiacTriggerDelayTime": "CardiacSynchronizationSequence",
}
"""Where an enhanced multi-frame file keeps what other files have at the top of the header."""


def lookup(file: Dataset, name: str, frame: int = 0) -> Any:
    per_frame = file.get("PerFrameFunctionalGroupsSequence") or []
    for groups in (*per_frame[frame : frame + 1], *(file.get("SharedFunctionalGroupsSequence") or [])):
        for item in groups.get(GROUPS[name]) or []:
            if name in item:
                return item.get(name)
    return file.get(name)


def is_hounsfield(file: Dataset) -> bool:
    unit = lookup(file, "RescaleType") or "HU"
    return file.get("Modality") == "CT" and unit == "HU" and file.BitsAllocated > 8


def is_inverted(file: Dataset) -> bool:
    """An INVERSE shape on a MONOCHROME1 image states the same inversion again."""
    return file.PhotometricInterpretation == "MONOCHROME1" or file.get("PresentationLUTShape") == "INVERSE"


def real_values(stored: np.ndarray, file: Dataset) -> np.ndarray:
    """(frames, y, x, channels): RGB, or grey values with the rescale applied."""
    if file.PhotometricInterpretation == "PALETTE COLOR":
        colours = apply_color_lut(stored[..., 0], file)
        return (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)
    if stored.shape[-1] > 1:
        return stored
    if file.BitsAllocated == 1:
        return stored * np.uint8(255)
    values = _rescale(stored, file)
    padding = _padding(stored, file)
    if is_hounsfield(file):
        return np.where(padding & (values != 0) | (values < PADDING_BELOW), AIR, values.astype(np.float32))
    if padding.any() and not padding.all():
        shown = values[~padding]
        return np.where(padding, shown.max() if is_inverted(file) else shown.min(), values)
    return values


def _rescale(stored: np.ndarray, file: Dataset) -> np.ndarray:
    if file.get("ModalityLUTSequence"):
        return apply_modality_lut(stored, file)
    frames = range(len(stored))
    slopes = np.array([lookup(file, "RescaleSlope", frame) or 1 for frame in frames], np.float32)
    intercepts = np.array([lookup(file, "RescaleIntercept", frame) or 0 for frame in frames], np.float32)
    if (slopes == 1).all() and not intercepts.any():
        return stored
    return stored * slopes.reshape(-1, 1, 1, 1) + intercepts.reshape(-1, 1, 1, 1)


def _padding(stored: np.ndarray, file: Dataset) -> np.ndarray:
    """Where the scanner saw nothing."""
    stated = [file.get(name) for name in ("PixelPaddingValue", "PixelPaddingRangeLimit")]
    # Scanners write a negative value as unsigned; the cast wraps it back.
    ends = np.array([end for end in stated if isinstance(end, int)]).astype(stored.dtype)
    return (ends.min() <= stored) & (stored <= ends.max()) if len(ends) else np.zeros(stored.shape, bool)


def stated_curve(file: Dataset, frame: int) -> Curve | None:
    """The frame's first lookup table, or else its first window."""
    if tables := lookup(file, "VOILUTSequence", frame):
        entries, first, bits = tables[0].LUTDescriptor
        values = np.arange(first, first + (entries or 2**16))
        holder = file.group_dataset(0x0028)  # pydicom looks for the table at the top of a header
        holder.file_meta = file.file_meta
        holder.add_new("VOILUTSequence", "SQ", tables)
        return Curve(values.astype(float), apply_voi(values, holder) * (255 / (2**bits - 1)))
    level, width = (_first(lookup(file, name, frame)) for name in ("WindowCenter", "WindowWidth"))
    if level is None or width is None or width <= 0:
        return None
    match lookup(file, "VOILUTFunction", frame) or "LINEAR":
        case "LINEAR":
            return Curve.ramp(level - width / 2, level + width / 2 - 1)
        case "LINEAR_EXACT":
            return Curve.ramp(level - width / 2, level + width / 2)
        case "SIGMOID":
            offsets = np.linspace(-2, 2, 257)
            return Curve(level + width * offsets, 255 / (1 + np.exp(-4 * offsets)))
        case other:
            raise UserError(f"its window function {other} is not in the DICOM standard")


def _first(value: Any) -> float | None:
    value = value[0] if isinstance(value, MultiValue) else value
    return None if value in (None, "") else float(value)
