"""The MedMNIST sets (Yang et al. 2023), with their official parts."""

import importlib.util
import runpy
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from medfold.config.schema.dataset import Dataset
from medfold.data.cache import Progress
from medfold.data.cases import Cases
from medfold.errors import UserError, first_few, suggest
from medfold.imaging.read import reading
from medfold.store.cache.entries import cached_folders, new_entry
from medfold.tasks import Multilabel, Task, one_of

PARTS = ("train", "val", "test")
SIZES = (28, 64, 128, 224)
DISEASES = {"pneumonia", "malignant", "hyperplasia", "aneurysm"}

Info = dict[str, Any]


def read_medmnist(dataset: Dataset, cache: Path, progress: Progress | None = None) -> Cases:
    name, sets = (dataset.name or "").lower(), _catalogue()
    if name not in sets:
        raise UserError(f"dataset.name={dataset.name} is not a MedMNIST set. {suggest(name, sets)}")
    info = sets[name]
    if dataset.size and f"url{_flag(dataset.size)}" not in info:
        raise UserError(f"{info['python_class']} comes in the sizes 28 and 64; set dataset.size to one.")
    if dataset.root:
        path = _find(name, dataset.size, Path(dataset.root).expanduser().absolute())
    else:
        path = _download(name, dataset.size or 28, info, cache)
    task = _task(info)
    with reading(str(path)), np.load(path) as arrays:
        parts = [_part(path, part, arrays[f"{part}_labels"], task) for part in PARTS]
    return Cases(info["python_class"], pd.concat(parts, ignore_index=True), task)


def _catalogue() -> dict[str, Info]:
    """`medmnist.INFO`, without the seconds that the package spends importing torch and scikit-learn."""
    spec = importlib.util.find_spec("medmnist")
    assert spec and spec.origin
    return runpy.run_path(str(Path(spec.origin).with_name("info.py")))["INFO"]


def _flag(size: int) -> str:
    return "" if size == 28 else f"_{size}"


def _find(name: str, size: int | None, root: Path) -> Path:
    files = {size: root / f"{name}{_flag(size)}.npz" for size in SIZES}
    present = [size for size, file in files.items() if file.is_file()]
    size = size or (present[0] if len(present) == 1 else 28)
    if size in present:
        return files[size]
    fix = "Point dataset.root at its folder, or leave dataset.root out to download it."
    if present:
        fix = f"Set dataset.size to a size that is there: {first_few(present)}."
    raise UserError(f"There is no {files[size].name} in {root}.\n{fix}")


def _download(name: str, size: int, info: Info, cache: Path) -> Path:
    file, url, checksum = f"{name}{_flag(size)}.npz", info[f"url{_flag(size)}"], info[f"MD5{_flag(size)}"]

    def fetch(folders: dict[int, Path]) -> None:
        from torchvision.datasets.utils import download_url

        try:
            for folder in folders.values():
                with new_entry(folder):
                    download_url(url, folder, file, checksum)
        except Exception as error:
            raise UserError(
                f"Could not download {file}: {error}\nFetch it from {url} and set dataset.root to its folder."
            ) from error

    return cached_folders(cache, "medmnist", [checksum], fetch)[0] / file


def _task(info: Info) -> Task:
    classes = tuple(info["label"].values())
    if info["task"].startswith("multi-label"):
        return Multilabel(classes)
    return one_of(classes, next((name for name in classes if name in DISEASES), classes[1]))


def _part(path: Path, part: str, labels: np.ndarray, task: Task) -> pd.DataFrame:
    items = range(len(labels))
    columns: dict[str, Any] = {"id": [f"{part}/{item}" for item in items], "path": str(path)}
    columns |= {"member": f"{part}_images", "item": items, "partition": part}
    targets = labels.ravel() if labels.shape[1] == 1 else labels
    return pd.DataFrame(columns).join(task.label_table(task.truth(targets)))
