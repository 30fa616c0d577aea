import struct
import zlib

import numpy as np
import PIL.Image
import pytest
import SimpleITK as sitk
import tifffile

from medfold.errors import UserError
from medfold.imaging.read import may_be_stack, read_image

GREY = np.random.default_rng(0).integers(0, 256, (16, 24), np.uint8)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("channels", [1, 3])
def test_16_bit_levels_stay_distinct(tmp_path, tensor, name, channels):
    pixels = np.zeros((16, 16, channels), np.uint16)
    pixels[0, 1:3] = [[1000], [4095]]
    sitk.WriteImage(sitk.GetImageFromArray(pixels.squeeze(), isVector=channels > 1), tmp_path / name)
    assert read_image(tmp_path / name).array[0, :3].tolist() == [0, 1000, 4095]
    assert tensor(tmp_path / name)[0, :3].tolist() == [0, 62, 255]


@pytest.mark.parametrize(
    ("mode", "name"),
    [*((mode, "a.png") for mode in ("L", "LA", "P", "RGB", "RGBA")), ("L", "a.bmp"), ("RGB", "a.TIFF")],
)
def test_every_mode_gives_the_same_picture(tmp_path, mode, name):
    PIL.Image.fromarray(GREY).convert(mode).save(tmp_path / name)
    np.testing.assert_array_equal(read_image(tmp_path / name).array, GREY)


def test_content_decides_the_format(tmp_path, tensor):
    for name in ("a.JPG", "a.png"):
        PIL.Image.fromarray(GREY).save(tmp_path / name, "JPEG")
    np.testing.assert_array_equal(tensor(tmp_path / "a.JPG"), tensor(tmp_path / "a.png"))
    assert read_image(tmp_path / "a.png").format == "JPEG"


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_exif_orientation_is_applied_once(tmp_path, name):
    blocks = np.kron(GREY[:2, :3], np.ones((8, 8), np.uint8))  # JPEG keeps flat blocks exactly
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(blocks).save(tmp_path / name, exif=exif, **{"quality": 100} if "jpg" in name else {})
    np.testing.assert_array_equal(read_image(tmp_path / name).array, np.rot90(blocks, -1))


def test_tiff_pages_are_slices_but_a_preview_is_not(tmp_path):
    page = PIL.Image.fromarray(GREY)
    page.save(tmp_path / "stack.tif", append_images=[page.rotate(180), page])
    page.save(tmp_path / "pyramid.tif", append_images=[page.reduce(2)])
    np.testing.assert_array_equal(read_image(tmp_path / "stack.tif").array, [GREY, GREY[::-1, ::-1], GREY])
    np.testing.assert_array_equal(read_image(tmp_path / "pyramid.tif").array, GREY)


@pytest.mark.parametrize("side", [13_000, 100_000])
def test_a_bomb_is_refused_from_its_header(tmp_path, side):
    path = tmp_path / "bomb.png"
    PIL.Image.fromarray(GREY).save(path)
    content = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    with pytest.raises(UserError, match=r"limit.*150,000,000"):
        read_image(path)


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", ["i1", "i2", "u2", "i4", "u4", "i8", "f2", "f4", "f8"])
def test_a_tiff_keeps_its_numbers(tmp_path, kind, order, compression):
    ends = np.finfo(kind) if "f" in kind else np.iinfo(kind)
    values = np.array([[ends.min, 1, 100, ends.max]] * 2, kind)
    tifffile.imwrite(tmp_path / "a.tif", values, byteorder=order, compression=compression)
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif").array, values)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", ["u1", "u2", "i2", "u4", "f4", "f8"])
def test_white_is_zero_equals_its_plain_twin(tmp_path, tensor, kind, order):
    tifffile.imwrite(tmp_path / "plain.tif", GREY.astype(kind))
    tifffile.imwrite(tmp_path / "a.tif", (255 - GREY).astype(kind), photometric="miniswhite", byteorder=order)
    np.testing.assert_allclose(tensor(tmp_path / "a.tif"), tensor(tmp_path / "plain.tif"), atol=1)


def test_float64_pages_are_slices_and_colour_is_colour(tmp_path):
    values = np.stack([GREY, GREY[::-1], GREY / 2])
    tifffile.imwrite(tmp_path / "stack.tif", values, photometric="minisblack")
    tifffile.imwrite(tmp_path / "rgb.tif", values, photometric="rgb", planarconfig="separate")
    assert may_be_stack(str(tmp_path / "stack.tif")) and not may_be_stack(str(tmp_path / "rgb.tif"))
    np.testing.assert_array_equal(read_image(tmp_path / "stack.tif").array, values)
    np.testing.assert_array_equal(read_image(tmp_path / "rgb.tif").array, np.moveaxis(values, 0, -1))
