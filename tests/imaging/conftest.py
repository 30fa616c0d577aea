import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom.uid import SecondaryCaptureImageStorage, generate_uid

from medfold.config.schema.preprocess import Preprocess
from medfold.imaging.prepare import prepare
from medfold.imaging.read import read_image


@pytest.fixture
def tensor():
    """What a network would be given for a file."""
    return lambda path, size=16, **settings: prepare(read_image(path), Preprocess(size=size, **settings))[0]


@pytest.fixture
def write_dicom(tmp_path):
    def write(name, pixels, photometric="MONOCHROME2", **tags):
        file = pydicom.Dataset()
        file.set_pixel_data(pixels, photometric, pixels.itemsize * 8)
        file.update(
            {"SOPClassUID": SecondaryCaptureImageStorage, "SeriesInstanceUID": generate_uid(), **tags}
        )
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        file.save_as(tmp_path / name, enforce_file_format=True)
        return tmp_path / name

    return write


@pytest.fixture
def write_volume(tmp_path):
    """Saves a (z, y, x) array that lies in LPS order, in any orientation."""

    def write(name, array, orientation="LPS", spacing=(1, 1, 1), origin=(0, 0, 0)):
        volume = sitk.GetImageFromArray(np.asarray(array))
        volume.SetSpacing(spacing)
        volume.SetOrigin(origin)
        sitk.WriteImage(sitk.DICOMOrient(volume, orientation), tmp_path / name)
        return tmp_path / name

    return write
