"""Enhanced multi-frame files, and encodings that pydicom does not hand to a decoder itself."""

import base64
import io

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom import uid
from pydicom.data import get_testdata_file
from pydicom.encaps import encapsulate

from medfold.errors import UserError
from medfold.imaging.masks import draw_box
from medfold.imaging.read import read_image
from medfold.imaging.windows import to_grey_levels

AXIAL = [1, 0, 0, 0, 1, 0]
STEPS = np.arange(64).reshape(8, 8) * 60
# STEPS - 1000 as int16, encoded by OpenJPH.
HTJ2K = base64.b85decode(
    "|4;u>04YEK000080000800000000000000800008000000000000EBy0sl|{2mk^A000XAQUDA90ssL31q1{@0smY86Cj9?kdTm&"
    "kdTm&kdTmwh=~7W02crOPjF>!N>E53R%LP^FfKASE;BCwkN^q*00000SpWh5lfVEa&H;yX0002M024p}696Lq0ta*e8u0^%bO68r"
    "6F>kHfD8-)f^-0G=!O8pQ~<yLDj)zAV76`Bs&ImJ0KWV7?fbw&0qnK_|Je"
)


def item(**tags):
    dataset = pydicom.Dataset()
    dataset.update(tags)
    return dataset


def frame(z=0, level=100, width=200, slope=1, orientation=AXIAL, **groups):
    usual = {
        "PlanePositionSequence": [item(ImagePositionPatient=[0, 0, z])],
        "PlaneOrientationSequence": [item(ImageOrientationPatient=orientation)],
        "FrameVOILUTSequence": [item(WindowCenter=level, WindowWidth=width)],
        "PixelValueTransformationSequence": [item(RescaleSlope=slope, RescaleIntercept=0)],
    }
    return item(**usual | groups)


@pytest.fixture
def enhanced(write_dicom):
    def read(values, frames):
        pixels = np.ones((len(frames), 4, 6), np.uint16) * np.uint16(values)[:, None, None]
        tags = {"SOPClassUID": uid.EnhancedMRImageStorage, "PerFrameFunctionalGroupsSequence": frames}
        return read_image(write_dicom("enhanced.dcm", pixels, Modality="MR", **tags))

    return read


@pytest.fixture
def encoded(write_dicom):
    def write(like, stream, syntax):
        file = pydicom.dcmread(path := write_dicom("a.dcm", like))
        file.file_meta.TransferSyntaxUID, file.PixelData = uid.UID(syntax), encapsulate([stream])
        file["PixelData"].is_undefined_length = True
        pydicom.dcmwrite(path, file, implicit_vr=False, little_endian=True, force_encoding=True)
        return path

    return write


@pytest.mark.parametrize("heights", [[0, 1, 2, 3, 4], [2, 3, 0, 4, 1]])
def test_the_middle_frames_window_serves_the_volume(enhanced, heights):
    windows = {0: (13, 23), 4: (13, 23)}
    frames = [frame(z, *windows.get(z, (1070, 1860))) for z in heights]
    image = enhanced([13 if z in windows else 1070 for z in heights], frames)
    np.testing.assert_allclose(to_grey_levels(image.array[1:4], image.curve, False), 127.5, atol=1)


def test_each_frame_has_its_own_rescale_and_a_point_counts_stored_frames(enhanced):
    image = enhanced([10, 10, 10], [frame(2, slope=3), frame(0, slope=1), frame(1, slope=2)])
    assert image.array[:, 0, 0].tolist() == [10, 20, 30]
    assert image.array[draw_box(image, 1, 1, 0, None, None)].tolist() == [30]


def test_a_frame_may_have_a_lookup_table(enhanced):
    table = item(LUTDescriptor=[3, 10, 8])
    table.add_new("LUTData", "US", [0, 200, 255])
    image = enhanced([10, 11], [frame(z, FrameVOILUTSequence=[item(VOILUTSequence=[table])]) for z in (0, 1)])
    assert to_grey_levels(image.array[:, 0, 0], image.curve, False).tolist() == [0, 200]


def test_frames_of_one_place_are_in_order_of_time(enhanced):
    delays = [80, 0, 120, 40]
    frames = [frame(CardiacSynchronizationSequence=[item(NominalCardiacTriggerDelayTime=t)]) for t in delays]
    assert enhanced(delays, frames).array[:, 0, 0].tolist() == [0, 40, 80, 120]


def test_frames_in_several_planes_are_read_without_a_place(enhanced):
    image = enhanced([1, 2, 3], [frame(0), frame(0, orientation=[0, 1, 0, 0, 0, -1]), frame(50)])
    assert image.geometry is None and image.array[:, 0, 0].tolist() == [1, 2, 3]


@pytest.mark.parametrize("syntax", [uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K])
def test_htj2k_is_read(encoded, syntax):
    values = (STEPS - 1000).astype(np.int16)
    np.testing.assert_array_equal(read_image(encoded(values, HTJ2K, syntax)).array, values)


def test_12_bit_jpeg_agrees_with_itk(capfd):
    path = get_testdata_file("JPGExtended.dcm", download=False)
    expected = sitk.GetArrayFromImage(sitk.ReadImage(path))[0]
    assert expected.max() > 255
    capfd.readouterr()
    np.testing.assert_array_equal(read_image(path).array, expected)
    assert not capfd.readouterr().err


def test_a_video_in_dicom_is_a_clip(encoded):
    av = pytest.importorskip("av")
    clip = np.ones((3, 16, 32), np.uint8) * np.uint8([40, 120, 200])[:, None, None]
    with av.open(content := io.BytesIO(), "w", "mpeg2video") as container:
        stream = container.add_stream("mpeg2video", 25, width=32, height=16)
        for picture in clip:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray")))
        container.mux(stream.encode())
    np.testing.assert_allclose(
        read_image(encoded(clip, content.getvalue(), uid.MPEG2MPML)).array, clip, atol=3
    )


def test_an_encoding_without_a_decoder_is_named(encoded):
    with pytest.raises(UserError, match=r"no decoder.*1\.2\.4\.110|JPEG XL") as caught:
        read_image(encoded(STEPS.astype(np.uint16), b"\xff\x0a", "1.2.840.10008.1.2.4.110"))
    assert "truncated" not in str(caught.value)
