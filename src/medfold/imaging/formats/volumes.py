"""NIfTI, NRRD and MetaImage, through SimpleITK, which gives every geometry in LPS."""

import gzip
import math
import os
import re
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from medfold.errors import UserError
from medfold.imaging.formats.nifti2 import is_nifti2, load_nifti2
from medfold.imaging.geometry import ANY_HEIGHT_MM
from medfold.imaging.image import AIR, PADDING_BELOW, SEVERAL_VOLUMES, Image, check_size, merge_grey

READERS = {
    ".nii": "Nifti",
    ".nii.gz": "Nifti",
    ".nrrd": "Nrrd",
    ".nhdr": "Nrrd",
    ".mha": "Meta",
    ".mhd": "Meta",
}
NAMES = {"Nifti": "NIfTI", "Nrrd": "NRRD", "Meta": "MetaImage"}

# Without this, ITK refuses an sform with any shear, which rounding or a tilted gantry leaves.
os.environ.setdefault("ITK_NIFTI_SFORM_PERMISSIVE", "ON")


def read_volume(path: str) -> Image:
    kind = next(kind for suffix, kind in READERS.items() if path.lower().endswith(suffix))
    volume = load_nifti2(path) if kind == "Nifti" and is_nifti2(path) else _load(path, kind)
    if volume.GetDimension() == 2:
        volume = sitk.JoinSeries([volume], 0.0, ANY_HEIGHT_MM)
    array, colour = merge_grey(sitk.GetArrayFromImage(volume).reshape(*volume.GetSize()[::-1], -1))
    if hounsfield := _looks_like_ct(array):
        array[array < PADDING_BELOW] = AIR
    steps = (np.reshape(volume.GetDirection(), (3, 3)) * volume.GetSpacing()).T[::-1]
    image = Image(array, NAMES[kind], colour, hounsfield=hounsfield)
    image = image.placed(np.array(volume.GetOrigin()), steps)
    return image.as_picture() if 1 in image.shape else image


def _load(path: str, kind: str) -> sitk.Image:
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    reader = sitk.ImageFileReader()
    reader.SetImageIO(f"{kind}ImageIO")
    reader.SetFileName(path)
    try:
        reader.ReadImageInformation()
        width, height, *rest = reader.GetSize()
        check_size(height, width, math.prod(rest) * reader.GetNumberOfComponents())
        if len(rest) > 1 or reader.GetNumberOfComponents() not in (1, 3, 4):
            raise UserError(SEVERAL_VOLUMES)
        if kind == "Nifti" and not _is_whole(Path(path), reader):
            raise UserError("it is truncated")
        return reader.Execute()
    except RuntimeError as error:
        cause = re.sub(r"(?s).*\(0x\w+\): ", "", str(error))  # after ITK's source file and object
        raise UserError(f"it cannot be read as {NAMES[kind]}: {cause}") from error


def _is_whole(path: Path, header: sitk.ImageFileReader) -> bool:
    """ITK reads a truncated NIfTI file without complaint, and makes up the rest."""
    start, bits = (int(float(header.GetMetaData(key))) for key in ("vox_offset", "bitpix"))
    length = start + math.prod(header.GetSize()) * bits // 8
    if path.suffix.lower() != ".gz":
        return path.stat().st_size >= length
    with path.open("rb") as file:  # gzip's last four bytes state the length, which spares unpacking it twice
        file.seek(-4, os.SEEK_END)
        if int.from_bytes(file.read(), "little") == length:
            return True
    with gzip.open(path) as unpacked:
        return unpacked.seek(length) == length


def _looks_like_ct(array: np.ndarray) -> bool:
    """These formats do not name the modality. CT has air or lung, and nothing else has much near -1000."""
    sample = array[:, ::4, ::4]
    air = np.mean((sample > -1100) & (sample < -700))
    below = np.mean((sample > PADDING_BELOW) & (sample < -1200))
    return bool(air > 0.01 and below < air / 20)
