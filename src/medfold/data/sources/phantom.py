"""A generated cohort, which lets everything run with no data and no network."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image

from medfold.config.schema.dataset import Dataset
from medfold.data.cache import Progress
from medfold.data.cases import Cases
from medfold.data.sources.phantom_ct import LESIONS, SCANNERS, draw_patient
from medfold.data.sources.phantom_flow import draw_both
from medfold.errors import UserError
from medfold.store.cache.entries import cached_folders, new_entry
from medfold.tasks import Multiclass

SEED = 2
CLASSES, SITES = tuple(LESIONS), tuple(SCANNERS)
MAX_PATIENTS = 100_000
CAVEAT = "The data is synthetic: these figures say nothing about real patients."


def read_phantom(dataset: Dataset, cache: Path, progress: Progress | None = None) -> Cases:
    if not len(CLASSES) <= dataset.patients <= MAX_PATIENTS:
        raise UserError(f"dataset.patients must be between {len(CLASSES)} and {MAX_PATIENTS:,}.")
    cohort = [_patient(number, dataset.modalities) for number in range(dataset.patients)]
    keys = [(number, bool(dataset.modalities)) for number in range(dataset.patients)]
    folders = cached_folders(cache, "phantom", keys, partial(_write, cohort))
    table = pd.DataFrame(
        row | {name: str(folder / row[name]) for name in ("path", "mask")}
        for rows, folder in zip(cohort, folders, strict=True)
        for row in rows
    )
    task = Multiclass(CLASSES)
    return Cases(dataset.name or "phantom", table, task, "patient", ("age", "sex"), caveats=(CAVEAT,))


def _patient(number: int, modalities: tuple[str, str] | None) -> list[dict[str, str]]:
    """A patient's rows. They depend on the number alone, so a larger cohort extends a smaller one."""
    rng, name = np.random.default_rng([SEED, number, 0]), f"p{number:04d}"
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
        files = [(f"{stem}{suffix}.png", f"{stem}{suffix}_mask.png") for stem in stems]
        return [{"id": id, "path": id, "mask": mask, **shared, **more} for id, mask in files]

    return (
        rows("_ct", modality=modalities[0]) + rows("_flow", modality=modalities[1])
        if modalities
        else rows("")
    )


def _write(cohort: list[list[dict[str, str]]], folders: dict[int, Path]) -> None:
    for number, folder in folders.items():
        rows = cohort[number]
        draw, count = (draw_both, len(rows) // 2) if "modality" in rows[0] else (draw_patient, len(rows))
        slices = draw(rows[0]["label"], rows[0]["site"], count, np.random.default_rng([SEED, number, 1]))
        with new_entry(folder):
            for row, arrays in zip(rows, slices, strict=True):
                for column, array in zip(("path", "mask"), arrays, strict=True):
                    PIL.Image.fromarray(array).save(folder / row[column], compress_level=1)
