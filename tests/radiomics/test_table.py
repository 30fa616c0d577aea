import shutil

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from PIL import Image
from pydicom import Dataset, uid

from medfold.errors import UserError
from medfold.radiomics import Radiomics, extract, measure, table
from medfold.radiomics.table import feature_table

SETTINGS = Radiomics(filters=("original", "square"))
PIXELS = np.random.default_rng(0).integers(0, 256, (3, 30, 40), dtype=np.uint8)
MASK = np.pad(np.ones((14, 20), bool), [(8, 8), (10, 10)])


@pytest.fixture
def save(tmp_path):
    def save(name, array):
        path = tmp_path / name
        np.save(path, array) if name.endswith(".npy") else Image.fromarray(array).save(path)
        return str(path)

    return save


@pytest.fixture
def cases(save):
    paths = [save(f"{n}.png", pixels) for n, pixels in enumerate(PIXELS)]
    return pd.DataFrame({"id": ["c", "a", "b"], "path": paths, "mask": save("mask.png", MASK)})


@pytest.fixture
def run(tmp_path):
    return lambda cases, settings=SETTINGS, **options: feature_table(
        cases, settings, tmp_path / "cache", **options
    )


def records(features):
    return features.drop(columns="id").to_dict("records")


def expected(images, mask=MASK, spacing=(1, 1)):
    return [extract(image, mask, spacing, SETTINGS) for image in images]


@pytest.mark.parametrize("effort", [1, 10_000])
def test_rows_equal_the_python_api_in_processes_or_not(cases, run, monkeypatch, effort):
    monkeypatch.setattr(table, "ROW_EFFORT", effort)
    calls = []
    features, skipped = run(cases, progress=lambda *call: calls.append(call))
    assert features.iloc[:, 0].tolist() == ["c", "a", "b"]
    assert records(features) == expected(PIXELS)
    assert (skipped, calls) == ({}, [(1, 3), (2, 3), (3, 3)])


def test_cases_without_a_region_are_skipped_with_reasons(cases, run, save):
    dot = np.zeros_like(MASK)
    dot[3, 3] = True
    cases["mask"] = [None, save("empty.png", np.zeros_like(MASK)), save("dot.png", dot)]
    features, skipped = run(cases)
    assert skipped == {"c": "no mask", "a": "empty mask", "b": "one-pixel mask"}
    assert features.shape == (0, 1 + 9 + 2 * 93)


def test_the_cache_follows_content_and_settings(cases, run, save, monkeypatch):
    first = run(cases).features
    with monkeypatch.context() as patch:
        patch.setattr(measure, "extract", None)
        copies = [shutil.copy(path, path.replace(".png", "-copy.png")) for path in cases["path"]]
        assert run(cases.assign(path=copies)).features.equals(first)
        patch.setattr(table, "content_keys", None)
        assert run(cases).features.equals(first)
    assert not run(cases, Radiomics(bin_width=5, filters=SETTINGS.filters)).features.equals(first)
    save("0.png", PIXELS[0] // 2)
    save("mask.png", ~MASK)
    assert records(run(cases).features) == expected([PIXELS[0] // 2, *PIXELS[1:]], ~MASK)


def test_only_an_added_image_is_measured(cases, run):
    calls = []
    run(cases[1:])
    assert records(run(cases, progress=lambda *call: calls.append(call)).features) == expected(PIXELS)
    assert calls == [(1, 1)]


def test_a_second_readers_masks(cases, run, save):
    second = np.roll(MASK, 2, axis=0)
    cases["second"] = [save("second.png", second), None, None]
    run(cases)
    features, skipped = run(cases, mask_column="second")
    assert records(features) == expected(PIXELS[:1], second)
    assert skipped == {"a": "no mask", "b": "no mask"}


def test_perturbed_masks_depend_on_the_seed_alone(cases, run, tmp_path):
    plain, one, two = (records(run(cases, perturb_seed=seed).features) for seed in (None, 0, 1))
    assert plain != one != two
    assert records(feature_table(cases[2:], SETTINGS, tmp_path / "other", perturb_seed=0).features) == one[2:]


def test_slices_of_a_volume(run, save):
    mask = np.stack([MASK, np.zeros_like(MASK), ~MASK])
    files = {"path": save("volume.npy", PIXELS), "mask": save("mask.npy", mask)}
    features, skipped = run(pd.DataFrame({"id": ["v#2", "v#1", "v#0"], "frame": [2, 1, 0], **files}))
    assert records(features) == expected(PIXELS[2:], ~MASK) + expected(PIXELS[:1])
    assert skipped == {"v#1": "empty mask"}
    with pytest.raises(UserError, match="several slices"):
        run(pd.DataFrame({"id": ["v"], **files}))


def test_a_volumes_spacing_comes_from_its_header(run, tmp_path):
    files = {"path": tmp_path / "ct.nii.gz", "mask": tmp_path / "mask.nii.gz"}
    for path, array in zip(files.values(), (PIXELS, np.stack([MASK] * 3).astype(np.uint8)), strict=True):
        volume = sitk.GetImageFromArray(array)
        volume.SetSpacing((0.5, 0.75, 5))
        sitk.WriteImage(volume, path)
    features, _ = run(pd.DataFrame({"id": ["ct#1"], "frame": 1, **files}))
    assert records(features) == expected(PIXELS[1:2], spacing=(0.75, 0.5))


def test_monochrome1_gives_the_features_of_the_picture_that_it_shows(cases, run, tmp_path):
    file = Dataset()
    file.SOPClassUID = uid.SecondaryCaptureImageStorage
    file.set_pixel_data(255 - PIXELS[0], "MONOCHROME1", 8)
    file.save_as(tmp_path / "inverted.dcm", enforce_file_format=True)
    assert records(run(cases[:1].assign(path=tmp_path / "inverted.dcm")).features) == expected(PIXELS[:1])


def test_colour_becomes_grey_as_in_pillow(cases, run, save):
    path = save("colour.png", np.dstack(PIXELS))
    assert records(run(cases[:1].assign(path=path)).features) == expected([Image.open(path).convert("L")])


def test_one_error_names_the_files_that_cannot_be_used(cases, run, save, tmp_path):
    (tmp_path / "0.png").write_bytes(b"")
    cases.loc[1, "mask"] = save("small.png", MASK[1:])
    with pytest.raises(UserError, match=r"(?s)0\.png.*small\.png"):
        run(cases)


def test_cases_without_masks_are_refused(cases, run):
    with pytest.raises(UserError, match=r"dataset\.columns\.mask"):
        run(cases.drop(columns="mask"))
