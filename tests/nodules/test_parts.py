from itertools import combinations

import numpy as np
import pytest
from sklearn.cluster import KMeans

from medfold.nodules.clustering import dice_distance, fit_centres, squared_distance
from medfold.nodules.regions import NoduleRegion
from medfold.nodules.thresholds import between_class_variance, exact_cuts, lung_histogram
from medfold.nodules.volume import Volume


def test_dice_distance_is_one_less_the_dice_score_of_sets():
    assert dice_distance(np.array([[1.0, 1, 1, 0]]), np.array([[0.0, 0, 1, 1]])).item() == 1 - 2 / 5


def test_k_means_agrees_with_scikit_learn():
    points = np.random.default_rng(0).random((300, 4))
    expected = KMeans(2, init=points[:2], n_init=1, tol=0).fit(points).cluster_centers_
    np.testing.assert_allclose(fit_centres(points, points[:2], squared_distance), expected)


def test_exact_cuts_agree_with_brute_force():
    counts = np.random.default_rng(0).integers(1, 100, 24)
    values = np.repeat(np.arange(24), counts)

    def explained(cuts):
        classes = np.digitize(values, cuts)
        return values.var() - sum(values[classes == c].var() * np.mean(classes == c) for c in range(4))

    best = max(combinations(range(1, 24), 3), key=explained)
    assert tuple(exact_cuts(counts, 3)) == best
    assert between_class_variance(counts, np.array(best)) == pytest.approx(explained(best))


def test_wdsi_lso_reaches_the_optimum(chest, measures):
    gaps = measures.optimiser_gaps(
        lung_histogram(chest.scan.values[chest.lungs])[0], levels=4, seeds=range(5)
    )
    assert gaps.min() > -1e-9
    assert gaps.max() < 0.001


@pytest.mark.parametrize("voxel_mm", [0.5, 3])
def test_resampling_keeps_world_positions(voxel_mm):
    def height(volume):
        return volume.to_world(np.moveaxis(np.indices(volume.values.shape), 0, -1)) @ [1, 2, 3]

    volume = Volume.axial(np.zeros((12, 30, 30)), (2.5, 1, 0.75))
    grid = volume.crop(np.s_[2:10, 5:25, 5:25]).grid(voxel_mm)
    tenth_of_a_voxel = 0.1 * volume.steps.sum(axis=0) @ [1, 2, 3]
    resampled = volume.holding(height(volume)).onto(grid)
    np.testing.assert_allclose(resampled.values, height(grid), atol=tenth_of_a_voxel)


def test_a_box_has_its_measures_and_a_slanting_thread_is_no_nodule():
    box = NoduleRegion(np.argwhere(np.ones((4, 5, 8))))
    assert (box.volume_mm3, box.area_mm2, box.overlap, box.elongation) == pytest.approx((160, 40, 1, 2))
    assert box.could_be_nodule()
    thread = NoduleRegion(
        np.array([(z, 2 * z + y, x) for z in range(10) for y in range(3) for x in range(3)])
    )
    assert thread.overlap == pytest.approx(1 / 3)
    assert not thread.could_be_nodule()
