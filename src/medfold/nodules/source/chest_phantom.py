"""Generated chest CT scans with known nodules, which stand in for LUNA16."""

from pathlib import Path

import numpy as np
import pandas as pd

from medfold.errors import UserError
from medfold.nodules.phantom import Chest, make_chest
from medfold.nodules.source.scans import ScanFile
from medfold.nodules.volume import COORDINATES
from medfold.store.cache.entries import cached_folders, new_entry
from medfold.store.csv import read_csv, write_csv

MAX_SCANS = 1000


def draw_chest(number: int) -> Chest:
    """Thick, noisy slices and small nodules, so that the detector errs. Every fourth scan has no nodule."""
    diameters = np.random.default_rng(number).uniform(4, 9, 0 if number % 4 == 3 else 12)
    return make_chest(number, diameters.round(1).tolist(), spacing=(2.5, 1.4, 1.4), noise_hu=50)


def write_chests(count: int, cache: Path) -> tuple[list[ScanFile], pd.DataFrame]:
    """The first scans and their annotations. The cache keeps them."""
    if not 1 <= count <= MAX_SCANS:
        raise UserError(f"dataset.patients must be between 1 and {MAX_SCANS:,}.")
    folders = cached_folders(cache, "chest_phantom", range(count), _write)
    scans = [_scan(number, folder) for number, folder in enumerate(folders)]
    numbers = {*COORDINATES, "diameter_mm"}.__contains__
    return scans, pd.concat([read_csv(folder / "nodules.csv", numbers) for folder in folders])


def _scan(number: int, folder: Path) -> ScanFile:
    return ScanFile(f"chest{number:04d}", folder / f"chest{number:04d}.mha")


def _write(folders: dict[int, Path]) -> None:
    import SimpleITK as sitk

    for number, folder in folders.items():
        chest, scan = draw_chest(number), _scan(number, folder)
        image = sitk.GetImageFromArray(chest.scan.values)
        image.SetSpacing(chest.scan.spacing[::-1])
        with new_entry(folder):
            write_csv(folder / "nodules.csv", chest.nodules.assign(seriesuid=scan.seriesuid))
            sitk.WriteImage(image, scan.path)
