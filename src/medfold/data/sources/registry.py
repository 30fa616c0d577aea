"""Reads any data source into cases."""

from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from medfold.config.schema.dataset import SCAN_SOURCES, Dataset, External, Source
from medfold.data.cache import Progress
from medfold.data.cases import Cases
from medfold.data.classes import choose_classes, settle_task
from medfold.data.frames import expand_frames
from medfold.data.sources.chexpert import read_chexpert
from medfold.data.sources.external import add_external
from medfold.data.sources.features import read_features
from medfold.data.sources.filters import filter_rows
from medfold.data.sources.folder import read_folder
from medfold.data.sources.medmnist import read_medmnist
from medfold.data.sources.nih import read_nih
from medfold.data.sources.phantom import read_phantom
from medfold.data.sources.rows import ExternalDataset
from medfold.data.sources.table import read_table, read_target
from medfold.errors import UserError
from medfold.tasks import Task

_USERS_DATA = {
    "folder": read_folder,
    "table": read_table,
    "nih": read_nih,
    "chexpert": read_chexpert,
    "features": read_features,
}
_READY_MADE = {"phantom": read_phantom, "medmnist": read_medmnist}


def read_cases(dataset: Dataset, cache: Path, progress: Progress | None = None) -> Cases:
    """The main data and its external test sets, with a row for each image or slice."""
    cases = settle_task(_read(dataset, cache, progress), dataset.labels)
    for name, external in sorted(dataset.external.items()):
        read = _read_external(name, external, dataset, cases.task, cache)
        cases = add_external(cases, name, read, external.own_patient_ids)
    return expand_frames(cases, dataset.frames, cache) if cases.has_images else cases


def _read(dataset: Dataset, cache: Path, progress: Progress | None = None) -> Cases:
    _refuse_unused_paths(dataset)
    if dataset._target_:
        cases = read_target(dataset, dataset._target_)
    elif dataset.source in _USERS_DATA:
        cases = _USERS_DATA[dataset.source](dataset)
    else:
        if dataset.group_by:
            raise UserError(
                f"The {dataset.source} source has no columns to group by. Remove dataset.group_by."
            )
        if dataset.source in SCAN_SOURCES:
            cases = resolve_name("medfold.nodules.source.luna16:read_luna16")(dataset, cache, progress)
        else:
            cases = _READY_MADE[dataset.source](dataset, cache)
        cases = replace(cases, table=filter_rows(cases.table, dataset.where))
    cases = choose_classes(cases, dataset.labels)
    return replace(cases, table=cases.table.reset_index(drop=True))


def _read_external(name: str, external: External, main: Dataset, task: Task, cache: Path) -> Cases:
    ready_made = main.source == "features"
    source = external.source or ("features" if ready_made else "table" if external.table else "folder")
    if ready_made != (source == "features"):
        raise UserError(f"Images and a table of features do not mix. Change dataset.external.{name}.source.")
    settings = {field: getattr(external, field) for field in Source.__struct_fields__}
    # Findings that are one to an image by chance are still findings.
    settings["task"] = external.task or task.external_kind
    try:
        return _read(ExternalDataset(source=source, main_clinical=main.columns.clinical, **settings), cache)
    except UserError as error:
        raise UserError(
            f"In the external set {name} (settings below dataset.external.{name}):\n{error}"
        ) from error


def _refuse_unused_paths(dataset: Dataset) -> None:
    """Someone who names their data and forgets `dataset=` must not get results from other data."""
    if dataset._target_:
        if dataset.table or dataset.source not in ("phantom", "table"):
            raise UserError(
                "dataset._target_ gives the label table itself. Leave out dataset= and dataset.table."
            )
        return
    if dataset.table and dataset.source in ("folder", "chest_phantom", *_READY_MADE):
        raise UserError(f"The {dataset.source} source reads no dataset.table. To use it, add dataset=table.")
    if dataset.root and dataset.source.endswith("phantom"):
        raise UserError("dataset.root is set, but not its kind of data. Add dataset=folder or dataset=table.")
