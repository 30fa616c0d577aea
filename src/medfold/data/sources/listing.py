"""From paths to the files of cases: masks are paired, and DICOM slices stacked."""

import os
import posixpath
from pathlib import Path

import pandas as pd

from medfold.data.sources.files import Locator, list_images
from medfold.data.sources.masks import pair_masks
from medfold.data.sources.nested import lineage
from medfold.data.sources.series import dicom_ids, stack_series
from medfold.errors import UserError, first_few
from medfold.store.manifest import Finding


def with_masks(root: Path, listed: list[str]) -> pd.DataFrame:
    """`id` and `path` of the images among the files, and `mask` if any has one."""
    masks = pair_masks(listed)
    files = pd.DataFrame({"id": list(masks), "mask": list(masks.values())}, dtype=object)
    files["path"] = f"{root}/" + files["id"]
    files["mask"] = (f"{root}/" + files["mask"]).where(files["mask"] != "")
    return files.drop(columns=[] if files["mask"].count() else ["mask"])


def count_unlisted(locator: Locator, named: set[str]) -> int:
    """The other images in the folder that holds all the named files and folders."""
    folders = {posixpath.dirname(path) for path in named if not path.startswith("..")}
    if not folders:
        return 0
    top = posixpath.commonpath(list(folders))
    try:
        images = [f"{top}/{path}" for path in Locator(locator.root / top).images] if top else locator.images
    except UserError:  # A folder that cannot be listed holds nothing that the table needs.
        return 0
    others = [path for path in images if path not in named and named.isdisjoint(lineage(path))]
    return len(pair_masks(images).keys() & others) if others else 0


def files_of_rows(root: Path, located: pd.Series, headers: bool) -> tuple[pd.DataFrame, list[Finding]]:
    """A row that names a folder or several files stands for each image and series there, with one index."""
    files = pd.DataFrame({"id": located, "path": f"{root}/" + located})
    is_folder = files["path"].map(os.path.isdir).astype(bool)
    opened = files[is_folder | files.index.duplicated(keep=False)]
    files = files.drop(opened.index)
    if headers:
        files["patient"] = dicom_ids(files["path"])["patient"]
    if opened.empty:
        return files, []
    inside = {
        name: [f"{name}/{file}" for file in list_images(root / name)] if (root / name).is_dir() else [name]
        for name in opened["id"].unique()
    }
    images = with_masks(root, sorted({file for listed in inside.values() for file in listed}))
    stacked, findings = stack_series(images, ~images["id"].isin(inside), {root / name for name in inside})
    stacked = stacked.set_axis(images["id"][stacked.index])
    members = opened["id"].map(inside).explode()
    members = members[members.isin(stacked.index)]
    if len(empty := opened["id"].drop(members.index)):
        raise UserError(f"These folders hold no images: {first_few(empty)}. Check the download.")
    stacked = stacked.drop(columns=[] if headers else ["patient"], errors="ignore")
    files = pd.concat([files, stacked.loc[members].set_axis(members.index)])
    return files.loc[located.index.unique()], findings
