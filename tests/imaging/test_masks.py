import numpy as np
import PIL.Image
import pytest

from medfold.errors import UserError
from medfold.imaging.image import Image
from medfold.imaging.masks import draw_box, read_mask
from medfold.imaging.read import read_image

REGION = np.zeros((6, 16, 24), bool)
REGION[1:3, 2:9, 5:17] = True
FLAT = REGION[1].astype(np.uint8)
PICTURE = Image(np.zeros((16, 24), np.uint8), "PNG")
MASKS = {
    "ones.png": FLAT,
    "white.png": FLAT * 255,
    "white.jpg": FLAT * 255,
    "bits.png": FLAT > 0,
    "green.png": FLAT[..., None] * np.uint8([0, 1, 0]),
    "opaque.png": FLAT[..., None] * np.uint8([255, 255, 255, 0]) + np.uint8([0, 0, 0, 255]),
    "cut-out.png": FLAT[..., None] * np.uint8([0, 0, 0, 128]) + np.uint8([255, 255, 255, 0]),
    "alpha.png": FLAT[..., None] * np.uint8([0, 0, 0, 255]),
}


@pytest.fixture
def scan(write_volume):
    return read_image(write_volume("scan.nii", np.zeros(REGION.shape, np.int16), "RAI"))


@pytest.mark.parametrize("name", MASKS)
def test_every_encoding_gives_the_same_region(tmp_path, name):
    PIL.Image.fromarray(MASKS[name]).save(tmp_path / name)
    np.testing.assert_array_equal(read_mask(tmp_path / name, PICTURE), REGION[1])


@pytest.mark.parametrize(("mask", "fault"), [(FLAT * 0, "is empty"), (FLAT.T, "16 x 24 pixels")])
def test_a_bad_mask_is_named(tmp_path, mask, fault):
    PIL.Image.fromarray(mask).save(tmp_path / "bad.png")
    with pytest.raises(UserError, match=f"bad.png.*{fault}"):
        read_mask(tmp_path / "bad.png", PICTURE)


@pytest.mark.parametrize("orientation", ["RAS", "LPS", "ASL"])
def test_orientation_does_not_move_a_mask(write_volume, scan, orientation):
    np.testing.assert_array_equal(
        read_mask(write_volume("m.nii.gz", REGION * 1.0, orientation), scan), REGION
    )


def test_a_cropped_mask_is_put_in_its_place(write_volume, scan):
    path = write_volume("m.nrrd", np.ones((2, 7, 12), np.uint8), "RAS", origin=(5, 2, 1))
    np.testing.assert_array_equal(read_mask(path, scan), REGION)


@pytest.mark.parametrize("shift", [15, 500])
def test_a_mask_outside_its_image_is_refused(write_volume, scan, shift):
    with pytest.raises(UserError, match="outside its image"):
        read_mask(write_volume("m.nii", REGION * 1.0, origin=(shift, 0, 0)), scan)


def test_arrays_and_boxes_count_the_files_own_voxels(tmp_path, scan):
    np.save(tmp_path / "m.npy", REGION)
    np.testing.assert_array_equal(read_mask(tmp_path / "m.npy", scan), np.flip(REGION))
    box = draw_box(scan, x=5, y=2, z=1, width=12, height=7)
    np.testing.assert_array_equal(box[4], np.flip(REGION[1]))
    assert box.sum() == 12 * 7
    with pytest.raises(UserError, match="outside"):
        draw_box(scan, x=-3, y=2, z=1, width=None, height=None)


@pytest.mark.parametrize("name", ["m.png", "m.tif", "m.gif", "m.bmp"])
@pytest.mark.parametrize(
    ("palette", "indices"),
    [
        ([68, 1, 84, 253, 231, 37], FLAT),
        ([255, 255, 255, 0, 0, 0], FLAT),
        ([255, 255, 255, 0, 0, 0], 1 - FLAT),  # a white region, whose colours a program has renumbered
    ],
)
def test_a_palette_mask_equals_its_plain_twin(tmp_path, name, palette, indices):
    picture = PIL.Image.fromarray(indices)
    picture.putpalette(palette)
    picture.save(tmp_path / name)
    np.testing.assert_array_equal(read_mask(tmp_path / name, PICTURE), REGION[1])


def test_a_renumbered_white_region_may_fill_most_of_the_edge(tmp_path):
    region = np.ones(PICTURE.shape, bool)
    region[:, :5] = False
    picture = PIL.Image.fromarray(np.uint8(~region))
    picture.putpalette([255, 255, 255, 0, 0, 0])
    picture.save(tmp_path / "m.png")
    np.testing.assert_array_equal(read_mask(tmp_path / "m.png", PICTURE), region)


def test_pages_with_a_palette_are_a_label_volume(tmp_path):
    pages = [PIL.Image.fromarray(np.uint8(page)) for page in REGION]
    for page in pages:
        page.putpalette([68, 1, 84, 253, 231, 37])
    pages[0].save(tmp_path / "m.tif", append_images=pages[1:])
    np.testing.assert_array_equal(read_mask(tmp_path / "m.tif", Image(REGION, "NumPy")), REGION)
