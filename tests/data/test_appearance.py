import numpy as np
import PIL.Image

from medfold.data.appearance import describe, fit_appearance
from medfold.data.pixels import Pixels
from medfold.store.cache.arrays import MappedFile


def as_pixels(file, images):
    np.stack(images).tofile(file)
    rows = np.arange(len(images))
    return Pixels((MappedFile(str(file), (64, 64, 1), "uint8"),), np.zeros_like(rows), rows)


def flagged(appearance, pixels):
    return np.mean(appearance.distances(describe(pixels)) > appearance.limit)


def test_slices_of_one_patient_do_not_make_new_patients_look_unusual(tmp_path):
    random = np.random.default_rng(0)
    patients = random.integers(0, 200, (140, 8, 8), np.uint8).repeat(8, 1).repeat(8, 2)
    slices = patients.repeat(10, 0) + random.integers(0, 20, (1400, 64, 64), np.uint8)
    pixels, groups = as_pixels(tmp_path / "pixels", slices), np.arange(1400) // 10
    appearance = fit_appearance(pixels.take(groups < 20), groups[groups < 20])
    assert flagged(appearance, pixels.take(groups >= 20)) < 0.05
    assert fit_appearance(pixels.take(groups < 5), groups[groups < 5]) is None


def test_x_rays_and_ultrasound_are_told_apart(real_data, tmp_path):
    def read(name, pattern):
        files = sorted((real_data / name / "images").rglob(pattern))[20:170]
        small = [PIL.Image.open(file).convert("L").resize((64, 64)) for file in files]
        return as_pixels(tmp_path / name, small)

    x_rays, ultrasound = read("nih", "*.png"), read("breast-ultrasound", "case???.png")
    appearance = fit_appearance(x_rays.take(np.arange(100)), np.arange(100))
    assert flagged(appearance, x_rays.take(np.arange(100, 150))) < 0.1
    assert flagged(appearance, ultrasound) > 0.9
