import numpy as np
import pandas as pd
import pytest

from medfold.config.schema.frames import Frames
from medfold.data import rows
from medfold.data.cases import Cases
from medfold.data.frames import expand_frames
from medfold.tasks import Binary

VOLUME = np.random.default_rng(0).integers(0, 256, (30, 8, 8), np.uint8)


@pytest.fixture
def expand(tmp_path):
    def run(names, frames=None, unit=None, volume=VOLUME, **columns):
        if not (tmp_path / "v.npy").exists():
            np.save(tmp_path / "v.npy", volume)
        table = pd.DataFrame({"id": names, "path": [str(tmp_path / name) for name in names], **columns})
        cases = Cases("test", table, Binary(("a", "b")), unit)
        return expand_frames(cases, frames or Frames(count=3), tmp_path / "cache")

    return run


def test_a_volume_becomes_evenly_spaced_slices(expand):
    cases = expand(["a.png", "v.npy", "missing.nii"])
    assert cases.table.id.tolist() == ["a.png", "v.npy#5", "v.npy#15", "v.npy#25", "missing.nii"]
    assert cases.table.frame.dropna().tolist() == [5, 15, 25]
    assert cases.unit == "volume"
    assert (
        cases.table.unit.tolist() == cases.table.volume.tolist() == ["a.png", *["v.npy"] * 3, "missing.nii"]
    )


def test_blank_slices_are_passed_over(expand):
    padded = np.pad(VOLUME[:2], ((10, 20), (0, 0), (0, 0)))
    assert expand(["v.npy"], volume=padded).table.frame.tolist() == [10, 11]


@pytest.mark.parametrize(("largest", "expected"), [(7, [6, 7, 8]), (0, [0, 1, 2]), (29, [27, 28, 29])])
def test_a_mask_picks_its_largest_section(expand, tmp_path, largest, expected):
    mask = np.zeros(VOLUME.shape, bool)
    mask[:, 0, 0] = mask[largest, :3] = True
    np.save(path := tmp_path / "m.npy", mask)
    assert expand(["v.npy"], mask=str(path)).table.frame.tolist() == expected
    assert expand(["v.npy"], Frames(1, "even"), mask=str(path)).table.frame.tolist() == [15]


def test_a_point_picks_its_slice_and_a_given_frame_stays(expand):
    table = expand(["v.npy", "./v.npy"], x=1, y=1, z=20, frame=[None, 3]).table
    assert table.frame.tolist() == [19, 20, 21, 3]


def test_the_patient_stays_the_unit(expand):
    cases = expand(["v.npy"], unit="patient")
    assert cases.unit == "patient" and "unit" not in cases.table


def test_pictures_and_known_volumes_are_not_read(expand, monkeypatch):
    first = expand(["v.npy"]).table
    monkeypatch.setattr(rows, "read_image", lambda *_: pytest.fail("an image was read"))
    pd.testing.assert_frame_equal(expand(["v.npy"]).table, first)
    assert list(expand(["a.png", "b.JPG"]).table) == ["id", "path"]
