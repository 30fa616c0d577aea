"""NIfTI-2, through NiBabel, since ITK reads only the first version."""

import gzip
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from medfold.errors import UserError
from medfold.imaging.image import SEVERAL_VOLUMES, check_size

MAGIC = b"n+2\0"
RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0])
MILLIMETRES = {"meter": 1000.0, "micron": 0.001}


def is_nifti2(path: str) -> bool:
    with (gzip.open if path.lower().endswith(".gz") else Path.open)(Path(path), "rb") as file:
        return file.read(8)[4:] == MAGIC


def load_nifti2(path: str) -> sitk.Image:
    import nibabel

    file = nibabel.Nifti2Image.from_filename(path, mmap=False)
    width, height, depth, *rest = (*file.shape, 1, 1)
    if np.prod(rest) > 1:
        raise UserError(SEVERAL_VOLUMES)
    check_size(height, width, depth)
    try:
        array = np.asarray(file.dataobj).reshape(width, height, depth).T
    except (OSError, EOFError) as error:
        raise UserError("it is truncated") from error
    volume = sitk.GetImageFromArray(array.astype(array.dtype.newbyteorder("=")))
    affine = RAS_TO_LPS @ file.affine[:3] * MILLIMETRES.get(file.header.get_xyzt_units()[0], 1.0)
    spacing = np.linalg.norm(affine[:, :3], axis=0)
    volume.SetOrigin(affine[:, 3].tolist())
    volume.SetSpacing(spacing.tolist())
    volume.SetDirection((affine[:, :3] / spacing).ravel().tolist())
    return volume
