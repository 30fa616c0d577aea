"""A generated cohort, which lets everything run with no data and no network."""

from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image

from medfold.config.schema.dataset import Dataset
from medfold.data.cache import filling
from medfold.data.cases import Cases
from medfold.data.sources.phantom_ct import LESIONS, SCANNERS, draw_patient
from medfold.data.sources.phantom_flow import draw_both
from medfold.errors import UserError
from medfold.store.files import atomic
from medfold.tasks import Multiclass

VERSION = 2
"""Seeds the cohort and names its folder; it rises whenever the drawing changes."""
CLASSES, SITES = tuple(LESIONS), tuple(SCANNERS)
MAX_PATIENTS = 100_000
CAVEAT = "The data is synthetic: these figures say nothing about real patients."


def read_phantom(dataset: Dataset, cache: Path) -> Cases:
    if not len(CLASSES) <= dataset.patients <= MAX_PATIENTS:
        raise UserError(f"dataset.patients must be between {len(CLASSES)} and {MAX_PATIENTS:,}.")
    folder = cache.absolute() / f"phantom-{VERSION}"
    cohort = [_patient(number, folder, dataset.modalities) for number in range(dataset.patients)]
    if unwritten := [number for number, rows in enumerate(cohort) if not _is_written(rows)]:
        with filling(folder):
            for number in unwritten:
                _write(number, cohort[number])
    table = pd.DataFrame([row for rows in cohort for row in rows])
    task = Multiclass(CLASSES)
    return Cases(dataset.name or "phantom", table, task, "patient", ("age", "sex"), caveats=(CAVEAT,))


def _patient(number: int, folder: Path, modalities: tuple[str, str] | None) -> list[dict[str, str]]:
    """A patient's rows. They depend on the number alone, so a larger cohort extends a smaller one."""
    rng, name = np.random.default_rng([VERSION, number, 0]), f"p{number:04d}"
    label = CLASSES[number % len(CLASSES)]
    shared = {
        "label": label,
        "patient": name,
        "unit": name,
        "site": SITES[number // len(CLASSES) % len(SITES)],
        "age": f"{np.clip(rng.normal(62 if label == 'malignant' else 59, 10), 30, 90):.0f}",
        "sex": str(rng.choice(["F", "M"])),
    }
    stems = [f"{name}_{index}" for index in range(rng.integers(4, 7))]

    def rows(suffix: str, **more: str) -> list[dict[str, str]]:
        files = [(f"{stem}{suffix}.png", f"{folder / stem}{suffix}_mask.png") for stem in stems]
        return [{"id": id, "path": str(folder / id), "mask": mask, **shared, **more} for id, mask in files]

    return (
        rows("_ct", modality=modalities[0]) + rows("_flow", modality=modalities[1])
        if modalities
        else rows("")
    )


def _is_written(rows: list[dict[str, str]]) -> bool:
    return all(Path(row[column]).exists() for row in rows for column in ("path", "mask"))


def _write(number: int, rows: list[dict[str, str]]) -> None:
    if _is_written(rows):  # by another process, while this one waited
        return
    draw, count = (draw_both, len(rows) // 2) if "modality" in rows[0] else (draw_patient, len(rows))
    slices = draw(rows[0]["label"], rows[0]["site"], count, np.random.default_rng([VERSION, number, 1]))
    for row, arrays in zip(rows, slices, strict=True):
        for column, array in zip(("path", "mask"), arrays, strict=True):
            if not Path(row[column]).exists():  # A new time stamp would empty other studies' caches.
                with atomic(Path(row[column])) as temporary:
                    PIL.Image.fromarray(array).save(temporary, compress_level=1)
