from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from medfold.errors import UserError
from medfold.nodules.candidates import find_candidates
from medfold.nodules.detect import detect, find_lungs, standardise
from medfold.nodules.froc import hits_on
from medfold.nodules.stages import Stages
from medfold.nodules.volume import Volume


@pytest.fixture(scope="module")
def marks(chest):
    return detect(chest.scan).marks()


def hits(marks, chest):
    return hits_on(marks.assign(seriesuid="a"), chest.nodules.assign(seriesuid="a"))


def test_each_kind_of_nodule_ranks_first_with_its_size(chest, marks):
    pairs = hits(marks.head(6), chest)
    assert sorted(pairs["finding"]) == list(range(6))
    true, measured = chest.nodules["diameter_mm"][pairs["finding"]], marks["diameter_mm"][pairs["mark"]]
    np.testing.assert_allclose(measured, true, rtol=0.2)
    assert set(marks.head(6)["texture"]) == {"solid"}


def test_a_flipped_and_reordered_copy_with_other_padding_gives_the_same_marks(chest, marks):
    scan = chest.scan
    values = np.where(scan.values < -2000, np.nan, scan.values)[::-1, :, ::-1].transpose(2, 0, 1)
    corner = scan.to_world((np.array(scan.values.shape) - 1) * [1, 0, 1])
    copy = Volume(corner, (scan.steps * [[-1], [1], [-1]])[[2, 0, 1]], values=values)
    pd.testing.assert_frame_equal(detect(copy).marks(), marks, atol=1e-3)


@pytest.mark.parametrize(
    "stages",
    [
        Stages("none", "density", "hull", "otsu"),
        Stages("guided", "kmeans", "none", "none", "none"),
        Stages("none", "none"),
    ],
)
def test_swapped_stages_also_mark_the_large_solitary_nodule(chest, stages):
    assert 0 in set(hits(detect(chest.scan, stages).marks(), chest)["finding"])


def test_the_mask_matches_the_true_lungs_and_the_window_keeps_wall_nodules(chest, measures):
    mended, raw = measures.compare_lung_masks([chest], [("dice", "window"), ("dice", "none")]).itertuples()
    assert mended.dice > 0.97
    assert (mended.wall_centres_inside, raw.wall_centres_inside) == (1, 0)


def test_lungs_cut_by_the_field_of_view_are_kept(chest):
    box = np.s_[20:70, 0:200, 35:152]
    scan, truth = standardise(chest.scan.crop(box)), chest.lungs[box]
    assert truth[:, :, 0].any()
    assert (find_lungs(scan).onto(scan).values > 0.5)[truth].mean() > 0.95


@pytest.mark.parametrize("padding", [0, -2000, 30_000])
def test_any_padding_becomes_air(chest, padding):
    padded = chest.scan.holding(np.where(chest.scan.values < -2000, padding, chest.scan.values))
    np.testing.assert_array_equal(standardise(padded).values, standardise(chest.scan).values)


def test_a_volume_without_blobs_has_no_candidates():
    flat = Volume.axial(np.full((20, 20, 20), -850, np.float32), (1, 1, 1))
    assert not list(find_candidates(flat, np.ones((20, 20, 20)), np.array([-500.0]), "shape"))


def test_without_a_lung_stage_the_mask_is_the_body(chest):
    scan = standardise(chest.scan)
    body = find_lungs(scan, Stages(lungs="none")).onto(scan).values > 0.5
    assert body[chest.lungs].all()
    assert 3 < body.sum() / chest.lungs.sum() < 6


def test_empty_lungs_give_no_marks():
    z, y, x = np.ogrid[-40:40, -40:40, -40:40]
    ball = np.where(z**2 + y**2 + x**2 < 30**2, -850, 40)
    assert not (detect(Volume.axial(ball, (1, 1, 1))).marks()["probability"] > 0.1).any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda scan: scan.holding(np.maximum(scan.values + 1024, 0)), "Hounsfield"),
        (lambda scan: scan.holding(np.full_like(scan.values, -1000)), "No lungs"),
        (lambda scan: replace(scan, steps=scan.steps * 1000), "voxel spacing"),
        (lambda scan: replace(scan, steps=scan.steps / 1000), "voxel spacing"),
    ],
)
def test_what_is_no_chest_ct_is_refused(chest, change, message):
    with pytest.raises(UserError, match=message):
        detect(change(chest.scan))
