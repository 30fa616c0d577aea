import struct

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk

from medfold.errors import UserError
from medfold.imaging.read import read_image

VOLUME = np.random.default_rng(0).integers(0, 1000, (6, 14, 18), np.int16)


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.nrrd", "a.nhdr", "a.mha", "a.mhd", "胸部 é.nii"])
@pytest.mark.parametrize("orientation", ["LPS", "RAS", "PIR", "SLA"])
def test_every_orientation_gives_one_volume(write_volume, name, orientation):
    image = read_image(write_volume(name, VOLUME, orientation, (0.5, 0.75, 2), (10, -20, 30)))
    np.testing.assert_array_equal(image.array, VOLUME)
    assert image.spacing == pytest.approx((2, 0.75, 0.5))
    assert image.geometry.origin == pytest.approx([10, -20, 30])
    np.testing.assert_allclose(image.geometry.direction, np.eye(3), atol=1e-6)


def test_an_oblique_volume_keeps_its_world_coordinates(tmp_path):
    volume = sitk.GetImageFromArray(VOLUME)
    volume.SetDirection(sitk.Euler3DTransform((0, 0, 0), 1.3, 0.2, 2.9).GetMatrix())
    volume.SetSpacing((0.5, 0.75, 2))
    sitk.WriteImage(volume, tmp_path / "a.mha")
    image = read_image(tmp_path / "a.mha")
    for index in np.ndindex(3, 3, 3):
        point = image.geometry.to_world(index)
        assert image.array[index] == volume[volume.TransformPhysicalPointToIndex(point.tolist())]


def test_thick_sagittal_slices_are_taken_as_acquired_and_upright(write_volume):
    image = read_image(write_volume("a.nii", VOLUME, spacing=(5, 0.5, 0.6)))
    np.testing.assert_array_equal(image.slices(image.array)[3], VOLUME[::-1, :, 3])
    assert image.pixel_spacing == pytest.approx((0.6, 0.5))


@pytest.mark.parametrize("array", [VOLUME[0], VOLUME[:1]])
def test_one_slice_is_a_picture(tmp_path, array):
    sitk.WriteImage(sitk.GetImageFromArray(array), tmp_path / "a.nrrd")
    np.testing.assert_array_equal(read_image(tmp_path / "a.nrrd").array, VOLUME[0])


def test_ct_is_recognised_by_its_air_and_a_phase_map_is_not(write_volume):
    ct = VOLUME.copy()
    ct[:, :4], ct[:, 4:8] = -3024, -990
    image = read_image(write_volume("ct.nii", ct))
    assert image.hounsfield and image.array.min() == -1000
    phase = (VOLUME - 500) * 8
    image = read_image(write_volume("phase.nii", phase))
    assert not image.hounsfield and np.array_equal(image.array, phase)


def test_a_time_series_is_refused(tmp_path):
    sitk.WriteImage(sitk.JoinSeries([sitk.GetImageFromArray(VOLUME)] * 2), tmp_path / "a.nii")
    with pytest.raises(UserError, match="several volumes"):
        read_image(tmp_path / "a.nii")


def test_an_absurd_volume_is_refused_from_its_header(write_volume):
    path = write_volume("a.nii", VOLUME)
    content = path.read_bytes()
    path.write_bytes(content[:42] + struct.pack("<3h", 9000, 9000, 9000) + content[48:])
    with pytest.raises(UserError, match="limit is 2,000,000,000"):
        read_image(path)


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
@pytest.mark.parametrize("version", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize("shear", [0, 0.002])
def test_both_versions_of_nifti_are_read_with_or_without_shear(tmp_path, name, version, shear):
    affine = np.array([[0.5, 0, 0, 10], [0, 0.75, shear, -20], [0, 0, 2, 30], [0, 0, 0, 1]])
    file = version(VOLUME.T, affine)
    file.header.set_slope_inter(2, 5)
    nibabel.save(file, path := tmp_path / name)
    image = read_image(path)
    np.testing.assert_array_equal(image.array, 2 * VOLUME[:, ::-1, ::-1] + 5)
    assert image.geometry.to_world([5, 13, 17]) == pytest.approx([-10, 20, 40], abs=0.02)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(UserError, match=r"truncated|ended before"):
        read_image(path)
