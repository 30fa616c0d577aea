"""Images in class folders, with or without train, val and test folders above them."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from medfold.config.schema.dataset import Source
from medfold.data.cache import Progress
from medfold.data.cases import Cases
from medfold.data.sources.files import image_folder, list_images
from medfold.data.sources.filters import filter_rows
from medfold.data.sources.layout import columns_from_folders
from medfold.data.sources.listing import with_masks
from medfold.data.sources.nested import without_nested_copies
from medfold.data.sources.partitions import other_folders
from medfold.data.sources.pattern import match_pattern
from medfold.data.sources.rows import cases_from_rows
from medfold.data.sources.series import stack_series
from medfold.errors import UserError, first_few
from medfold.store.manifest import Finding


def read_folder(source: Source, cache: Path, progress: Progress | None = None) -> Cases:
    root = image_folder(source.root)
    everything = list_images(root)
    listed = without_nested_copies(root, everything)
    files = with_masks(root, listed)
    if files.empty:
        found = f"only masks, such as {listed[0]}" if listed else "no images"
        raise UserError(f"{root} holds {found}. Point dataset.root at the folder above the class folders.")
    copies, masks = len(everything) - len(listed), len(listed) - len(files)

    rows = columns_from_paths(files["id"], source.pattern)
    stray = rows["label"] == ""
    if stray.all():
        raise UserError(
            f"The images in {root} are in no class folders. Point dataset.root at the folder above them, "
            "or take the labels from a table (dataset=table) or from the names (dataset.pattern)."
        )
    rows = filter_rows(rows[~stray], source.where)
    if "split" in rows:
        _refuse_other_parts(rows["split"])
    # Slices that lie loose in a class folder were picked one by one, so they are not stacked.
    stackable = rows.pop("subfolder") != ""
    files, findings = stack_series(files.loc[rows.index], stackable)
    cases = cases_from_rows(rows.loc[files.index], files, root, source)
    counts = {
        ("nested_copy", "Files left out as they lie in a second copy of their folder"): copies,
        ("masks", "Files taken for masks, and not trained on"): masks,
        ("unlabelled", "Images left out as they are in no class folder"): stray.sum(),
    }
    findings += [
        Finding(kind, f"{text}: {count:,}.", "handled") for (kind, text), count in counts.items() if count
    ]
    return replace(cases, findings=(*cases.findings, *findings))


def columns_from_paths(paths: pd.Series, pattern: str | None) -> pd.DataFrame:
    """What the folders tell, and the pattern's fields."""
    rows = columns_from_folders(paths)
    if not pattern:
        return rows
    if "{label}" in pattern:
        rows = rows.drop(columns="patient", errors="ignore")
    labelled = rows["label"] != "" if "/" in pattern or "{label}" not in pattern else slice(None)
    parts_on_top = "split" in rows and (paths.str.partition("/")[0] == rows["split"])[labelled].all()
    if parts_on_top and pattern.startswith("{label}/"):
        paths = paths.str.partition("/")[2]
    return rows.assign(**match_pattern(paths[labelled], pattern)).fillna("")


def _refuse_other_parts(folders: pd.Series) -> None:
    names = sorted(folders.unique())
    if others := other_folders(names):
        parts = ",".join(f"'{name}'" for name in names if name not in others)
        raise UserError(
            f"Beside the training folder there is {first_few(others)}, which is not plainly val or test. "
            f'Rename it, or leave it out with "dataset.where.split=[{parts}]".'
        )
