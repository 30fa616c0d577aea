"""RWICWM against the classical denoisers."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from skimage.metrics import structural_similarity

from medfold.imaging.filters.denoise import DENOISERS


def compare_denoisers(
    slices: Sequence[np.ndarray], noise_levels: Sequence[float], data_range: float
) -> pd.DataFrame:
    """Mean `psnr`, `ssim` and `mse` by `noise` and `filter`, after adding white Gaussian noise.

    RWICWM runs with its defaults and estimates the noise. Each rival is told the noise, and gets
    the best figure of its whole grid for each metric, which flatters it.
    """
    rng = np.random.default_rng(0)
    rows = []
    for noise, clean in product(noise_levels, slices):
        noisy = (clean + rng.normal(0, noise, clean.shape)).astype(np.float32)
        for name, grid in _settings(noise).items():
            for index, settings in enumerate(grid):
                result = noisy if name == "none" else DENOISERS[name](noisy, **settings)
                mse = np.mean((result - clean) ** 2, dtype=float)
                ssim = structural_similarity(clean.astype(np.float32), result, data_range=data_range)
                rows.append((noise, name, index, 10 * np.log10(data_range**2 / mse), ssim, mse))
    table = pd.DataFrame(rows, columns=["noise", "filter", "settings", "psnr", "ssim", "mse"])
    means = table.groupby(["noise", "filter", "settings"]).mean()
    return means.groupby(["noise", "filter"]).agg({"psnr": "max", "ssim": "max", "mse": "min"}).reset_index()


def _settings(noise: float) -> dict[str, list[dict[str, float]]]:
    def local(strengths: Sequence[float]) -> list[dict[str, float]]:
        return [{"radius": r, "strength": s, "noise": noise} for r, s in product((1, 2, 3), strengths)]

    return {
        "none": [{}],
        "rwicwm": [{}],
        "gaussian": [{"sigma": sigma} for sigma in np.geomspace(0.3, 3, 12)],
        "guided": local((1, 2, 3, 5, 8, 12, 20, 40)),
        "wiener": local((0.7, 1, 1.4, 2, 3, 5)),
    }
