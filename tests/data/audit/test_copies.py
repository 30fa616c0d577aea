import base64
import io
import re

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter, map_coordinates

from medfold.data.audit.sampling import blurred, sample

from .augmented import augmented, fundus


def tissue(seed, size):
    """Texture at several scales, over a shape that every seed shares."""
    noise = np.random.default_rng(seed).normal(size=(3, *size[::-1]))
    texture = sum(
        gaussian_filter(each, sigma) * sigma for each, sigma in zip(noise, (1.5, 3, 6), strict=True)
    )
    shape = np.outer(np.hanning(size[1]), np.hanning(size[0]))
    return Image.fromarray((60 + 110 * shape + 35 * texture).clip(0, 255).astype(np.uint8))


def groups_in_order(cohort, names):
    return cohort.table.set_index("id")["group"][list(names)].to_numpy()


def nameless(pictures, suffix="png"):
    """File names that give nothing away."""
    numbers = np.random.default_rng(0).permutation(len(pictures))
    return {f"{'ab'[n % 2]}/{n}.{suffix}": picture for n, picture in zip(numbers, pictures, strict=True)}


@pytest.mark.parametrize("pattern", [None, "{patient}"])
def test_sources_copied_eight_times_turned_and_mirrored_are_one_group_each(save_scans, cohort_of, pattern):
    random, sources = np.random.default_rng(0), [tissue(seed, (96, 96)) for seed in range(12)]
    pictures = nameless([augmented(source, random, 25) for source in sources for _ in range(8)])
    groups = groups_in_order(cohort_of(source="folder", root=save_scans(pictures), pattern=pattern), pictures)
    assert (groups.reshape(12, 8) == groups[::8, None]).all()
    assert len(set(groups)) == 12


@pytest.mark.parametrize(
    ("size", "kind"),
    [
        ((96, 96), {"fill": "reflect"}),
        ((96, 96), {"canvas": 0}),
        ((96, 96), {"fill": "nearest", "zoom": 0.1, "shift": 0.1, "light": 0.2}),
        ((120, 96), {"canvas": 255}),
        ((160, 80), {}),
        ((80, 120), {"canvas": 0}),
    ],
)
def test_a_single_augmented_copy_is_found(save_scans, cohort_of, size, kind):
    random, sources = np.random.default_rng(0), [tissue(seed, size) for seed in range(40)]
    pictures = nameless([*sources, *(augmented(source, random, **kind) for source in sources)])
    groups = groups_in_order(cohort_of(source="folder", root=save_scans(pictures)), pictures)
    assert (groups[:40] == groups[40:]).mean() >= 0.95
    assert len(set(groups[:40])) == 40


def test_small_photographs_of_different_eyes_stay_apart_and_their_copies_together(save_scans, cohort_of):
    eyes = [fundus(seed) for seed in range(500)]
    copies = [eye.resize((42, 42)) for eye in eyes[:10]] + [
        eye.point(lambda v: v * 0.85) for eye in eyes[10:20]
    ]
    pictures = nameless(eyes + copies)
    groups = groups_in_order(cohort_of(source="folder", root=save_scans(pictures)), pictures)
    assert len(set(groups[:500])) >= 498
    assert (groups[:20] == groups[500:]).all()


def test_the_page_shows_colour_images_in_colour(save_scans, cohort_of, tmp_path):
    save_scans([f"{'ab'[i % 2]}/{i}.png" for i in range(20)])
    root = save_scans({"a/left.png": fundus(0, 64), "b/right.bmp": fundus(0, 64)})
    cohort_of(source="folder", root=root).write(tmp_path / "study")
    shown = re.search('base64,([^"]+)', (tmp_path / "study" / "duplicates.html").read_text("utf-8"))[1]
    np.testing.assert_array_equal(Image.open(io.BytesIO(base64.b64decode(shown))), fundus(0, 64))


def test_blurring_and_sampling_equal_scipy_s():
    random = np.random.default_rng(0)
    images, (x, y) = random.random((3, 16, 16), np.float32), random.uniform(-1.2, 1.2, (2, 3, 50))
    for image, values, *points in zip(images, sample(images, x, y), y, x, strict=True):
        expected = map_coordinates(image, np.multiply(points, 8) + 7.5, order=1, mode="nearest")
        np.testing.assert_allclose(values, expected, atol=2e-3)
    inner = np.s_[:, 4:-4, 4:-4]
    np.testing.assert_allclose(
        blurred(images, 1, 16)[inner], gaussian_filter(images, (0, 1, 1))[inner], atol=1e-3
    )
