"""New images, as files, folders or tables, in the form of a study's cases."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from medfold.config.schema.dataset import Columns, Source
from medfold.config.sources import SCAN_SOURCES
from medfold.data.cases import FEATURE, Cases, text_column
from medfold.data.frames import expand_frames
from medfold.data.keys.identify import PATH_PATIENTS
from medfold.data.keys.patients import patients_in_paths, without_placeholders
from medfold.data.sources.features import ID_NAMES, row_ids
from medfold.data.sources.files import Locator, image_folder, list_images
from medfold.data.sources.listing import with_masks
from medfold.data.sources.pattern import match_pattern
from medfold.data.sources.rows import cases_from_rows, role_column
from medfold.data.sources.series import dicom_ids, stack_series
from medfold.data.spreadsheet import SUFFIXES, find_column, optional_column, read_spreadsheet
from medfold.data.text import column_key
from medfold.deploy.trained import Trained
from medfold.errors import UserError
from medfold.observer import Observer
from medfold.store.cache.limit import temporary_cache
from medfold.study.prepare import keeping_clinical

_IMAGE_COLUMNS = ("image", "path", "file", "filename", "image index", "id")


def read_inputs(
    trained: Trained, inputs: Sequence[str | Path], root: Path | None, pattern: str | None, observer: Observer
) -> pd.DataFrame:
    """A row per image or slice, with the columns of `Cases` but no labels. A missing file keeps its row."""
    if not inputs:
        raise UserError("Name at least one image, folder or table.")
    observer.progress("Finding the images")
    paths = list(dict.fromkeys(Path(typed).expanduser() for typed in inputs))
    recipes = filter(None, (variant.recipe for variant in trained.manifest.variants))
    dataset = keeping_clinical(trained.settings.dataset, recipes)
    if dataset.source in SCAN_SOURCES:
        raise UserError("This study scores marks in CT scans. Use `medfold nodules SCAN --rescore STUDY`.")
    if dataset.source == "features":
        tables = [_told_apart(_from_features(path, dataset.columns), path, paths) for path in paths]
        return pd.concat(tables, ignore_index=True)
    tables = []
    for path in paths:
        if path.is_dir():
            table = _from_folder(path, _learned_from_volumes(trained), observer)
            prefix = f"{path.as_posix()}/" * (len(paths) > 1)
            table["id"] = (prefix + table["id"]).str.rstrip("/").replace("", path.resolve().name)
        elif path.suffix.lower() in (*SUFFIXES, ".txt"):
            table = _told_apart(_from_table(path, root or path.parent, dataset.columns), path, paths)
        else:
            table = pd.DataFrame({"id": [path.as_posix()], "path": [str(path.absolute())]})
        tables.append(table)
    table = _with_patients(pd.concat(tables, ignore_index=True), pattern, trained)
    with temporary_cache() as cache:
        cases = Cases("", table, trained.task, unit="unit")  # Named, or volumes would fill that column.
        table = expand_frames(cases, dataset.frames, cache).table
    if "volume" in table:
        table["volume"] = table["volume"].where(table["frame"].notna())
    return table


def _told_apart(table: pd.DataFrame, path: Path, paths: list[Path]) -> pd.DataFrame:
    """Two tables may use one id for different cases."""
    return table.assign(id=f"{path.as_posix()}/" + table["id"]) if len(paths) > 1 else table


def _learned_from_volumes(trained: Trained) -> bool:
    return bool(trained.study.cases()["id"].str.contains(r"#\d+(?:@\d+)?$").any())


def _from_folder(folder: Path, stack: bool, observer: Observer) -> pd.DataFrame:
    root = folder.absolute()
    listed = list_images(root)
    files = with_masks(root, listed)
    if masks := len(listed) - len(files):
        observer.say(f"Files in {folder} taken for masks, and not scored: {masks:,}.")
    if len(files):
        files, findings = stack_series(files, pd.Series(stack, files.index))
        for finding in findings:
            observer.say(finding.message)
    if files.empty:
        raise UserError(f"{folder} holds no images. Check the path.")
    return files


def _from_table(path: Path, root: Path, stored: Columns) -> pd.DataFrame:
    """The table may name its columns as the study's own did, or by their usual names."""
    names = list(dict.fromkeys([*stored.images, *_IMAGE_COLUMNS]))
    rows = read_spreadsheet(path, names)
    first = optional_column(rows, *names)
    first = find_column(rows, stored.images[0]) if first is None else first
    further = [
        optional_column(rows, name)
        for name in stored.images
        if column_key(name) != column_key(str(first.name))
    ]
    typed = pd.concat([first, *(cells[cells != ""] for cells in further if cells is not None)])
    if len(typed) > len(rows):  # Such as a left and a right eye.
        index = [f"{row}, image {number + 1}" for row, number in typed.groupby(level=0).cumcount().items()]
        rows, typed = rows.loc[typed.index].set_axis(index), typed.set_axis(index)
    columns = _columns_in(rows, stored)
    locator = Locator(image_folder(str(root.expanduser())))

    def below_root(cells: pd.Series) -> pd.Series:
        return cells[cells != ""].map(lambda cell: locator.find(cell) or cell).astype(object)

    ids = below_root(typed).reindex(rows.index)
    ids = ids.fillna("(no image in row " + rows.index.to_series().astype(str) + ")")
    files = pd.DataFrame({"id": ids, "path": f"{locator.root}{os.sep}" + ids})
    if (masks := role_column(rows, columns, "mask")) is not None:
        files["mask"] = f"{locator.root}{os.sep}" + below_root(masks)
    return _unlabelled(rows, files, columns)


def _from_features(path: Path, stored: Columns) -> pd.DataFrame:
    """Every column is kept as text, and a model reads those that it needs."""
    rows = read_spreadsheet(path, [*stored.images, *ID_NAMES])
    columns = _columns_in(rows, stored)
    files = rows.add_prefix(FEATURE).assign(id=row_ids(rows, columns))
    table = _unlabelled(rows, files, columns)
    return table.assign(patient=text_column(table, "patient"))


def _unlabelled(rows: pd.DataFrame, files: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    # The reader of a study's own table wants a label for each row.
    source = Source(columns=columns, group_by=())
    cases = cases_from_rows(rows.assign(**{columns.label: "new"}), files, Path(), source)
    return cases.table.drop(columns="label")


def _columns_in(rows: pd.DataFrame, stored: Columns) -> Columns:
    """The study's column settings, less those that this table has no column for."""
    kept = {}
    for role in ("patient", "mask", "modality", "unit", "frame", "point", "box"):
        value = getattr(stored, role)
        names = [value] if isinstance(value, str) else value
        if names and all(optional_column(rows, name) is not None for name in names):
            kept[role] = value
    clinical = tuple(name for name in stored.clinical if optional_column(rows, name) is not None)
    return Columns(label="medfold placeholder", clinical=clinical, **kept)


def _with_patients(table: pd.DataFrame, pattern: str | None, trained: Trained) -> pd.DataFrame:
    """From the pattern, else a table's column, else DICOM headers, else the paths if the study's were."""
    if pattern:
        if "{patient}" not in pattern:
            raise UserError(f"--pattern {pattern} names no patient. Write it like {{patient}}/*.")
        return table.assign(patient=without_placeholders(match_pattern(table["id"], pattern)["patient"]))
    patients = table.reindex(columns=["patient"])["patient"].astype(object)
    in_headers = dicom_ids(table["path"][patients.isna()])["patient"]
    patients = without_placeholders(patients.fillna(in_headers))
    if PATH_PATIENTS in trained.manifest.data.findings and (patients == "").all():
        return table.assign(patient=patients_in_paths(table["id"]))
    return table.assign(patient=patients)
