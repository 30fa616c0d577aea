"""Masks that lie over a CT scan in a viewer."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from medfold.imaging.geometry import Geometry
from medfold.nodules.volume import Volume
from medfold.store.files import write_bytes


def write_mask(path: Path, mask: Volume, scan: Volume) -> None:
    """Write labels voxel for voxel on the grid of the scan's own file."""
    import SimpleITK as sitk

    def placed(image: sitk.Image, geometry: Geometry) -> sitk.Image:
        image.SetOrigin(geometry.origin.tolist())
        image.SetSpacing(geometry.spacing[::-1])
        image.SetDirection(geometry.direction.ravel().tolist())
        return image

    axes, flipped = np.argsort(scan.axes).tolist(), [scan.axes[axis] for axis in scan.flipped]
    stored = scan.turned(scan.values.shape, tuple(axes), tuple(flipped))
    grid = placed(sitk.Image(scan.as_stored(scan.values).shape[::-1], sitk.sitkUInt8), stored)
    labels = placed(sitk.GetImageFromArray(mask.values.astype(np.uint8)), mask)
    with TemporaryDirectory() as folder:  # ITK picks the format by the whole suffix, .nii.gz
        draft = Path(folder, path.name)
        sitk.WriteImage(sitk.Resample(labels, grid, sitk.Transform(), sitk.sitkNearestNeighbor), draft)
        write_bytes(path, draft.read_bytes())
