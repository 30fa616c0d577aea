import errno
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import PIL.Image
import pytest
import SimpleITK as sitk

from medfold.config.schema.preprocess import Preprocess
from medfold.data import parallel, rows
from medfold.data.pixels import decode, require_fitting_masks, typical_size
from medfold.data.spec import InputSpec
from medfold.errors import UserError
from medfold.store.cache import results

PICTURES = np.random.default_rng(0).integers(0, 256, (12, 16, 16), np.uint8)
NATIVE = [Preprocess(size=16)]


def save(path, array):
    PIL.Image.fromarray(array).save(path)


@pytest.fixture
def table(tmp_path):
    """Its rows are not in the order of their paths."""
    paths = [str(tmp_path / f"{99 - number}.bmp") for number in range(len(PICTURES))]
    for path, picture in zip(paths, PICTURES, strict=True):
        save(path, picture)
    return pd.DataFrame({"path": paths}, index=range(100, 112))


@pytest.fixture
def reads(monkeypatch):
    """The paths that were decoded."""
    paths, read = [], rows.read_image
    monkeypatch.setattr(rows, "read_image", lambda path, *rest: paths.append(path) or read(path, *rest))
    return paths


@pytest.mark.parametrize("processes_from", [1, 1000])
def test_pixels_follow_the_table(table, tmp_path, monkeypatch, processes_from):
    monkeypatch.setattr(parallel, "PROCESSES_FROM", processes_from)
    steps = []
    decoded = decode(table, [*NATIVE, Preprocess(size=8)], tmp_path, lambda *step: steps.append(step))
    np.testing.assert_array_equal(decoded.pixels[0].read(slice(None))[..., 0], PICTURES)
    assert (decoded.thumbnails.spec, decoded.pixels[1].spec) == (InputSpec((64, 64), 1), InputSpec((8, 8), 1))
    assert decoded.facts.index.equals(table.index) and steps[-1] == (12, 12)


def test_a_subset_pickles_without_its_pixels(table, tmp_path):
    pixels = decode(table, NATIVE, tmp_path).pixels[0].take(np.array([7, 2, 5]))
    pixels.read(slice(None))
    pickled = pickle.dumps(pixels)
    assert len(pixels) == 3 and len(pickled) < PICTURES[:3].nbytes
    np.testing.assert_array_equal(pickle.loads(pickled).read(np.array([2, 0]))[..., 0], PICTURES[[5, 7]])


def test_one_colour_image_gives_all_three_channels(table, tmp_path):
    colour = np.dstack(PICTURES[:3])
    save(table.path.iloc[5], colour)
    expected = PICTURES[..., None].repeat(3, -1)
    expected[5] = colour
    decoded = decode(table, NATIVE, tmp_path)
    np.testing.assert_array_equal(decoded.pixels[0].read(slice(None)), expected)
    assert decoded.thumbnails.spec == InputSpec((64, 64), 3, "uint8")
    grey = decoded.thumbnails.read(slice(None)) @ [0.299, 0.587, 0.114]
    np.testing.assert_allclose(decoded.thumbnails.read_grey(slice(None)), grey, atol=0.51)
    grey_ones = decode(table.drop(105), NATIVE, tmp_path).pixels[0]
    np.testing.assert_array_equal(grey_ones.read(slice(None)), np.delete(PICTURES, 5, 0)[..., None])


def test_only_images_that_the_cache_lacks_are_read(table, tmp_path, reads):
    decode(table[1:], NATIVE, tmp_path)
    reads.clear()
    order = [3, 0, 11, 3, 7]
    decoded = decode(table.iloc[order], NATIVE, tmp_path)
    assert reads == [table.path[100]]
    np.testing.assert_array_equal(decoded.pixels[0].read(slice(None))[..., 0], PICTURES[order])
    assert decoded.facts.equals(decode(table.iloc[order], [], tmp_path / "other").facts)


def test_the_digest_ignores_format_and_mode(table, tmp_path):
    table.loc[101, "path"] = str(tmp_path / "twin.png")
    PIL.Image.fromarray(PICTURES[0]).convert("RGBA").save(tmp_path / "twin.png")
    facts = decode(table, [], tmp_path).facts
    assert facts.digest[100] == facts.digest[101] and facts.digest.nunique() == 11
    assert facts.loc[101, ["width", "height", "format"]].tolist() == [16, 16, "PNG"]


def test_each_image_is_read_once_even_by_rivals(table, tmp_path, reads):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: decode(table, NATIVE * 2, tmp_path), range(3)))
    decode(table, [], tmp_path)
    assert sorted(reads) == sorted(table.path)


def test_an_edit_is_noticed_though_size_and_time_are_kept(table, tmp_path):
    decode(table, NATIVE, tmp_path)
    before = os.stat(path := table.path.iloc[0])  # noqa: PTH116
    save(path, PICTURES[1])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    np.testing.assert_array_equal(
        decode(table, NATIVE, tmp_path).pixels[0].read(slice(1))[0, ..., 0], PICTURES[1]
    )


def test_an_edited_mask_is_noticed_and_an_empty_one_marked(table, tmp_path):
    table["mask"] = [str(tmp_path / "mask.png")] + [None] * 11
    save(tmp_path / "mask.png", PICTURES[0] > 200)
    before = decode(table, [], tmp_path).facts
    save(tmp_path / "mask.png", PICTURES[0] > 255)
    after = decode(table, [], tmp_path).facts
    assert before.mask_digest[100] != after.mask_digest[100] and after.mask_digest[101] == ""
    assert (before.mask_is_empty.sum(), after.mask_is_empty.sum()) == (0, 1)


def test_a_mask_of_another_size_is_refused_only_where_masks_are_used(table, tmp_path):
    table["mask"] = str(tmp_path / "mask.png")
    save(tmp_path / "mask.png", np.ones((8, 9), bool))
    facts = decode(table, NATIVE, tmp_path).facts
    with pytest.raises(UserError, match=r"(?s)1 file cannot.*mask.png.*9 x 8"):
        require_fitting_masks(facts)
    with pytest.raises(UserError, match=r"(?s)1 file cannot.*mask.png.*9 x 8"):
        decode(table, [Preprocess(size=16, crop=True)], tmp_path)
    (tmp_path / "mask.png").write_bytes(b"")
    with pytest.raises(UserError, match=r"mask.png: the file is empty"):
        decode(table, NATIVE, tmp_path)


def test_an_edited_raw_file_is_noticed(tmp_path):
    sitk.WriteImage(sitk.GetImageFromArray(PICTURES), tmp_path / "a.mhd")
    table = pd.DataFrame({"path": [str(tmp_path / "a.mhd")], "frame": 0})
    decode(table, NATIVE, tmp_path)
    (tmp_path / "a.raw").write_bytes(PICTURES[::-1].tobytes())
    np.testing.assert_array_equal(
        decode(table, NATIVE, tmp_path).pixels[0].read(slice(1))[0, ..., 0], PICTURES[-1]
    )


def test_a_volume_is_read_once_for_all_its_rows(tmp_path, reads):
    np.save(tmp_path / "a.npy", PICTURES)
    table = pd.DataFrame({"path": str(tmp_path / "a.npy"), "frame": [9, 1, 4], "x": [1, 1, 5], "y": 2})
    decoded = decode(table, NATIVE, tmp_path)
    np.testing.assert_array_equal(decoded.pixels[0].read(slice(None))[..., 0], PICTURES[[9, 1, 4]])
    assert len(reads) == 1 and decoded.facts.mask_digest.nunique() == 2


def test_all_bad_files_are_listed_together_and_the_rest_is_kept(table, tmp_path, reads):
    (tmp_path / "99.bmp").write_bytes(b"")
    (tmp_path / "95.bmp").write_bytes((tmp_path / "95.bmp").read_bytes()[:-50])
    (tmp_path / "90.bmp").unlink()
    with pytest.raises(
        UserError, match=r"(?s)3 files.*90.bmp: No such.*95.bmp: .*truncated.*99.bmp: .*empty"
    ):
        decode(table, NATIVE, tmp_path)
    reads.clear()
    assert len(decode(table.drop([100, 104, 109]), NATIVE, tmp_path).pixels[0]) == 9 and not reads


def test_a_full_disk_is_explained(table, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(results, "_encode", full)
    with pytest.raises(UserError, match=r"(?s)No space left.*cache="):
        decode(table, NATIVE, tmp_path)
    assert not list(tmp_path.rglob("data"))


def flip_a_byte(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize(
    ("files", "damage"),
    [
        *((f"*/{name}", damage) for name in ("data", "keys", "sizes.json") for damage in (os.unlink, None)),
        ("*/keys", flip_a_byte),
        ("facts-*/data", flip_a_byte),
    ],
)
def test_damaged_entries_are_rebuilt(table, tmp_path, reads, files, damage):
    before = decode(table, NATIVE, tmp_path).facts
    for file in (tmp_path / "medfold-cache").glob(files):
        damage(file) if damage else os.truncate(file, file.stat().st_size // 2)
    for _ in range(2):
        after = decode(table, NATIVE, tmp_path)
        np.testing.assert_array_equal(after.pixels[0].read(slice(None))[..., 0], PICTURES)
        assert after.facts.equals(before) and len(reads) == 24


def test_an_interrupted_pass_goes_on_from_what_it_saved(table, tmp_path, reads, monkeypatch):
    def interrupt(done, total):
        if done == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(results, "SAVE_SECONDS", -1)
    with pytest.raises(KeyboardInterrupt):
        decode(table, NATIVE, tmp_path, interrupt)
    reads.clear()
    pixels = decode(table, NATIVE, tmp_path).pixels[0]
    np.testing.assert_array_equal(pixels.read(slice(None))[..., 0], PICTURES)
    assert len(reads) == 7


def test_typical_size_passes_over_odd_files(table, tmp_path):
    save(table.path.iloc[0], np.zeros((900, 20), np.uint8))
    (tmp_path / "95.bmp").unlink()
    assert typical_size(table) == 16
    assert typical_size(table[:1]) == 900


def test_spacing_changes_the_header_digest_but_not_the_digest(tmp_path):
    picture, paths = sitk.GetImageFromArray(PICTURES[0]), [str(tmp_path / f"{mm}.mha") for mm in (1, 2)]
    for mm, path in enumerate(paths, 1):
        picture.SetSpacing((mm, mm))
        sitk.WriteImage(picture, path)
    facts = decode(pd.DataFrame({"path": paths}), [], tmp_path).facts
    assert (facts.digest.nunique(), facts.header_digest.nunique()) == (1, 2)
