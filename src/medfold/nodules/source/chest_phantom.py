"""Generated chest CT scans with known nodules, which stand in for LUNA16."""

from pathlib import Path

import numpy as np
import pandas as pd

from medfold.data.cache import filling
from medfold.errors import UserError
from medfold.nodules.phantom import Chest, make_chest
from medfold.nodules.source.scans import ScanFile
from medfold.nodules.volume import COORDINATES
from medfold.store.csv import read_csv, write_csv
from medfold.store.files import atomic

VERSION = 1
"""Names the scans' folder; it rises whenever the drawing changes."""
MAX_SCANS = 1000


def draw_chest(number: int) -> Chest:
    """Thick, noisy slices and small nodules, so that the detector errs. Every fourth scan has no nodule."""
    diameters = np.random.default_rng(number).uniform(4, 9, 0 if number % 4 == 3 else 12)
    return make_chest(number, diameters.round(1).tolist(), spacing=(2.5, 1.4, 1.4), noise_hu=50)


def write_chests(count: int, cache: Path) -> tuple[list[ScanFile], pd.DataFrame]:
    """The first scans and their annotations. The cache keeps them."""
    if not 1 <= count <= MAX_SCANS:
        raise UserError(f"dataset.patients must be between 1 and {MAX_SCANS:,}.")
    folder = cache.absolute() / f"chests-{VERSION}"
    scans = [ScanFile(f"chest{number:04d}", folder / f"chest{number:04d}.mha") for number in range(count)]
    for number, scan in enumerate(scans):
        if not scan.path.exists():
            with filling(folder):
                if not scan.path.exists():  # another process may have drawn it
                    _write(draw_chest(number), scan)
    numbers = {*COORDINATES, "diameter_mm"}.__contains__
    return scans, pd.concat([read_csv(scan.path.with_suffix(".csv"), numbers) for scan in scans])


def _write(chest: Chest, scan: ScanFile) -> None:
    import SimpleITK as sitk

    write_csv(scan.path.with_suffix(".csv"), chest.nodules.assign(seriesuid=scan.seriesuid))
    image = sitk.GetImageFromArray(chest.scan.values)
    image.SetSpacing(chest.scan.spacing[::-1])
    with atomic(scan.path) as temporary:
        sitk.WriteImage(image, temporary)
