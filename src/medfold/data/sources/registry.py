"""Reads any data source into cases."""

from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from medfold.config.schema.dataset import Dataset, External
from medfold.config.sources import SOURCES, TARGET
from medfold.data.cache import Progress
from medfold.data.cases import Cases
from medfold.data.classes import choose_classes, settle_task
from medfold.data.frames import expand_frames
from medfold.data.sources.external import add_external
from medfold.data.sources.filters import filter_rows
from medfold.data.sources.rows import ExternalDataset
from medfold.errors import UserError
from medfold.tasks import Task, posed_as


def read_cases(dataset: Dataset, cache: Path, progress: Progress | None = None) -> Cases:
    """The main data and its external test sets, with a row for each image or slice."""
    cases = settle_task(_read(dataset, cache, progress), dataset.labels)
    for name, external in sorted(dataset.external.items()):
        read = _read_external(name, external, dataset, cases.task, cache)
        cases = add_external(cases, name, read, external.own_patient_ids)
    return expand_frames(cases, dataset.frames, cache) if cases.has_images else cases


def _read(dataset: Dataset, cache: Path, progress: Progress | None = None) -> Cases:
    reader = TARGET if dataset._target_ else SOURCES[dataset.source]
    # Someone who names their data and forgets `dataset=` must not get results from other data.
    if dataset.table and "table" not in reader.paths:
        raise UserError(f"The {dataset.source} source reads no dataset.table. To use it, add dataset=table.")
    if dataset.root and "root" not in reader.paths:
        raise UserError("dataset.root is set, but not its kind of data. Add dataset=folder or dataset=table.")
    if dataset.group_by and not reader.has_columns:
        raise UserError(f"The {dataset.source} source has no columns to group by. Remove dataset.group_by.")
    cases = resolve_name(reader.function)(dataset, cache, progress)
    if not reader.has_columns:
        cases = replace(cases, table=filter_rows(cases.table, dataset.where))
    cases = choose_classes(cases, dataset.labels)
    if dataset.task and not dataset.labels.any_finding:
        cases = replace(cases, task=posed_as(dataset.task, cases.task))
    return replace(cases, table=cases.table.reset_index(drop=True))


def _read_external(name: str, external: External, main: Dataset, task: Task, cache: Path) -> Cases:
    settings = external.as_dataset(main.source)
    if (main.source == "features") != (settings["source"] == "features"):
        raise UserError(f"Images and a table of features do not mix. Change dataset.external.{name}.source.")
    # Findings that are one to an image by chance are still findings.
    settings["task"] = external.task or task.external_kind
    try:
        return _read(ExternalDataset(main_clinical=main.columns.clinical, **settings), cache)
    except UserError as error:
        raise UserError(
            f"In the external set {name} (settings below dataset.external.{name}):\n{error}"
        ) from error
