"""One slice is marked as the same slice of a volume would be."""

import nibabel
import numpy as np
import PIL.Image
import pytest
import SimpleITK as sitk

from medfold.errors import UserError
from medfold.imaging.masks import draw_box, read_mask
from medfold.imaging.read import read_image

SLICE = np.arange(8 * 12, dtype=np.uint8).reshape(1, 8, 12)
MARKS = np.zeros_like(SLICE)
MARKS[:, 1:3, 2:7] = 1
MARKED = SLICE[MARKS > 0].tolist()
GRID = {"spacing": (0.5, 0.8, 3), "origin": (10, -20, 30)}
ORIENTATIONS = ["LPS", "RAS", "LAI", "PLS", "SAR", "RIP"]


def under(region, image):
    return sorted(image.array[region].tolist())


@pytest.fixture
def dicom(write_dicom):
    place = {"ImagePositionPatient": [10, -20, 30], "ImageOrientationPatient": [1, 0, 0, 0, 1, 0]}
    return read_image(write_dicom("a.dcm", SLICE[0], PixelSpacing=[0.8, 0.5], **place))


@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_placed_slices_are_matched_in_the_world(write_volume, dicom, orientation):
    mask = write_volume("m.nii.gz", MARKS, orientation, **GRID)
    niftis = [read_image(write_volume("a.nii", SLICE, other, **GRID)) for other in ORIENTATIONS]
    for image in (dicom, *niftis):
        assert under(read_mask(mask, image), image) == MARKED


@pytest.mark.parametrize("axes", [(0, 1, 2), (1, 0, 2), (2, 0, 1), (0, 2, 1), (1, 2, 0)])
@pytest.mark.parametrize("signs", [(1, 1, 1), (-1, -1, 1), (1, -1, -1)])
def test_a_bare_picture_and_a_box_follow_the_stored_order(tmp_path, axes, signs):
    affine = np.eye(4)
    affine[:3, :3] = np.eye(3)[:, axes] * signs
    for name, values in {"a": SLICE, "m": MARKS}.items():
        nibabel.save(nibabel.Nifti1Image(values.T, affine), tmp_path / f"{name}.nii")
        PIL.Image.fromarray(values[0]).save(tmp_path / f"{name}.png")
    for image in (read_image(tmp_path / "a.png"), read_image(tmp_path / "a.nii")):
        assert under(draw_box(image, 2, 1, None, 5, 2), image) == MARKED
        for mask in ("m.png", "m.nii"):
            assert under(read_mask(tmp_path / mask, image), image) == MARKED


def test_a_mask_saved_from_a_bare_array_fits_a_placed_slice(tmp_path, dicom):
    nibabel.save(nibabel.Nifti1Image(MARKS.T, np.eye(4)), tmp_path / "m.nii")
    assert under(read_mask(tmp_path / "m.nii", dicom), dicom) == MARKED


def test_a_2d_mask_has_no_height(write_volume, tmp_path, dicom):
    flat = sitk.ReadImage(write_volume("m.nii", MARKS, "RAS", **GRID))[:, :, 0]
    sitk.WriteImage(flat, tmp_path / "flat.nii")
    assert under(read_mask(tmp_path / "flat.nii", dicom), dicom) == MARKED
    with pytest.raises(UserError, match="12 x 8 pixels"):
        read_mask(tmp_path / "flat.nii", read_image(write_volume("v.nii", SLICE.repeat(3, axis=0))))


def test_the_mask_of_another_slice_is_refused(write_volume, dicom):
    with pytest.raises(UserError, match="outside its image"):
        read_mask(write_volume("m.nii", MARKS, spacing=GRID["spacing"], origin=(10, -20, 36)), dicom)


def test_a_mask_of_one_slice_finds_it_in_a_volume(write_volume):
    volume = np.concatenate([SLICE * 0, SLICE * 0, SLICE, SLICE * 0])
    image = read_image(write_volume("v.nii", volume, spacing=GRID["spacing"], origin=(10, -20, 24)))
    assert under(read_mask(write_volume("m.nii", MARKS, "RAS", **GRID), image), image) == MARKED
