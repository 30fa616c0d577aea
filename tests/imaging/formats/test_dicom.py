import shutil

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom.pixels import apply_voi_lut

from medfold.errors import UserError
from medfold.imaging.dicom import find_series
from medfold.imaging.read import read_image
from medfold.imaging.windows import to_grey_levels

RAMP = np.linspace(0, 4095, 256).astype(np.uint16).reshape(16, 16)
CT = {"Modality": "CT", "RescaleSlope": 1, "RescaleIntercept": -1024}


@pytest.fixture
def write_slices(write_dicom):
    """Axial slices whose pixels equal 10 times their height."""

    def write(heights, uid="1.2.3"):
        for number, z in enumerate(heights):
            path = write_dicom(
                f"scan/{uid}-{number}",
                np.full((4, 6), 10 * z, np.int16),
                SeriesInstanceUID=uid,
                PatientID="007",
                InstanceNumber=1,
                ImagePositionPatient=[1, 2, z],
                ImageOrientationPatient=[1, 0, 0, 0, 1, 0],
                PixelSpacing=[0.5, 0.8],
            )
        return path.parent

    return write


@pytest.mark.parametrize("window", [{}, {"WindowCenter": 2048, "WindowWidth": 3000}])
def test_monochrome1_is_inverted_once(write_dicom, tensor, window):
    plain = tensor(write_dicom("plain.dcm", RAMP, **window))
    assert (plain[0, 0], plain[-1, -1]) == (0, 255)
    for shape in ({}, {"PresentationLUTShape": "INVERSE"}):
        path = write_dicom("inverse.dcm", 4095 - RAMP, "MONOCHROME1", **window, **shape)
        np.testing.assert_array_equal(tensor(path), plain)


def test_ct_is_rescaled_then_windowed(write_dicom, tensor):
    stored = np.full((16, 16), 1064, np.int16)
    stated = write_dicom("stated.dcm", stored, **CT, WindowCenter=[40, -600], WindowWidth=[400, 1500])
    bare = write_dicom("bare.dcm", stored, **CT)
    assert (read_image(bare).array == 40).all()
    for shades in (tensor(stated), tensor(bare, window=(40, 400)), tensor(bare, window="soft_tissue")):
        np.testing.assert_allclose(shades, 127.5, atol=0.5)


@pytest.mark.parametrize(("padding", "stated"), [(-2000, True), (-2000, False), (4000, True)])
def test_ct_padding_is_air(write_dicom, padding, stated):
    tags = {"PixelPaddingValue": padding} if stated else {}
    path = write_dicom("a.dcm", np.array([[padding, 1024]], np.int16), **CT, **tags)
    assert read_image(path).array.tolist() == [[-1000, 0]]


@pytest.mark.parametrize("function", ["LINEAR", "LINEAR_EXACT", "SIGMOID"])
def test_windows_agree_with_pydicom(write_dicom, tensor, function):
    path = write_dicom("a.dcm", RAMP, WindowCenter=1500, WindowWidth=900, VOILUTFunction=function)
    expected = apply_voi_lut(RAMP, pydicom.dcmread(path)) * 255 / 65535
    np.testing.assert_allclose(tensor(path), expected, atol=0.6)


def test_slices_are_sorted_by_position_in_each_series(write_slices):
    folder = write_slices([10, 0, 5])
    write_slices([7], uid="1.2.4")
    shutil.copy(folder / "1.2.3-0", folder / "1.2.3-0 (copy)")
    (folder / "notes.txt").write_text("not DICOM")
    main, stray = find_series(folder)
    assert (main.uid, main.patient, stray.uid) == ("1.2.3", "007", "1.2.4")
    assert [path.name for path in main.files] == ["1.2.3-1", "1.2.3-2", "1.2.3-0"]
    image = read_image(folder)
    assert image.array[:, 0, 0].tolist() == [0, 50, 100]
    assert image.geometry.to_world([2, 1, 1]) == pytest.approx([1.8, 2.5, 10])


def test_one_of_two_series_must_be_named(write_slices):
    write_slices(range(5))
    folder = write_slices(range(4), uid="1.2.4")
    assert len(read_image(folder, "1.2.4").array) == 4
    with pytest.raises(UserError, match="2 series"):
        read_image(folder)


def test_uneven_slices_keep_their_heights(write_slices):
    image = read_image(write_slices([0, 1, 2, 3, 5, 7]))
    assert image.array[:, 0, 0] == pytest.approx(np.arange(8) * 10)
    assert image.spacing[0] == 1


@pytest.mark.parametrize(
    ("heights", "fault"), [([0, 1, 2, 20], "missing"), ([0, 0, 1, 1], "share a position")]
)
def test_a_series_that_is_no_volume_is_refused(write_slices, heights, fault):
    with pytest.raises(UserError, match=fault):
        read_image(write_slices(heights))


@pytest.mark.parametrize("kept", [200, -10])
def test_a_damaged_slice_is_named(write_slices, kept):
    folder = write_slices(range(4))
    (folder / "1.2.3-3").write_bytes((folder / "1.2.3-3").read_bytes()[:kept])
    with pytest.raises(UserError, match=r"1\.2\.3-3"):
        read_image(folder)


def test_an_absurd_clip_is_refused_from_its_header(write_dicom):
    with pytest.raises(UserError, match="limit is"):
        read_image(write_dicom("a.dcm", RAMP, NumberOfFrames=10**8))


def test_public_files_agree_with_itk(real_data):
    paths = sorted((real_data / "dicom").iterdir())
    assert len(paths) == 17
    for path in paths:
        image = read_image(path)
        ours = image.geometry.as_stored(image.array) if image.geometry else image.array
        theirs = sitk.GetArrayFromImage(sitk.ReadImage(path)).squeeze().astype(float)
        if image.inverted:  # ITK flips the values themselves
            theirs = theirs.max() - theirs
        if image.geometry:  # ITK leaves the frames in the file's order
            ours, theirs = np.sort(ours, axis=0), np.sort(theirs, axis=0)
        assert np.abs(ours - theirs).mean() < (1 if "ybr" in path.name else 1e-3), path.name


def test_lossless_files_agree(real_data):
    first, *others = (read_image(path).array for path in (real_data / "dicom").glob("MR_small*"))
    assert len(others) == 4 and all(np.array_equal(first, other) for other in others)


def test_a_lookup_table_agrees_with_pydicom(real_data):
    image, file = read_image(path := real_data / "dicom/vlut_04.dcm"), pydicom.dcmread(path)
    expected = apply_voi_lut(file.pixel_array, file) / 257
    np.testing.assert_allclose(to_grey_levels(image.array, image.curve, image.inverted), expected, atol=0.5)


def test_a_public_nodule_lies_where_luna16_says(real_data):
    image = read_image(real_data / "lidc/LIDC-IDRI-0001")
    z, y, x = image.geometry.to_index([56.208, 86.343, -115.868]).round().astype(int)
    assert image.shape == (133, 512, 512) and image.spacing == pytest.approx((2.5, 0.703125, 0.703125))
    assert image.array[z, y - 3 : y + 3, x - 3 : x + 3].mean() > -100  # solid
    assert image.array[z, y - 45 : y - 35, x - 5 : x + 5].mean() < -600  # lung
