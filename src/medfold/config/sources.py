"""The data sources, by the name that `dataset=` takes."""

from typing import NamedTuple


class Reader(NamedTuple):
    function: str
    """It takes `(dataset, cache, progress)` and returns `Cases`. It is imported only when it is used."""
    paths: tuple[str, ...] = ("root", "table")
    """The settings with which a user names its files."""
    has_columns: bool = True
    """Whether it reads a user's columns, and applies `where` and `group_by` to them itself."""


SOURCES = {
    "phantom": Reader("medfold.data.sources.phantom:read_phantom", (), has_columns=False),
    "medmnist": Reader("medfold.data.sources.medmnist:read_medmnist", ("root",), has_columns=False),
    "folder": Reader("medfold.data.sources.folder:read_folder", ("root",)),
    "table": Reader("medfold.data.sources.table:read_table"),
    "nih": Reader("medfold.data.sources.nih:read_nih"),
    "chexpert": Reader("medfold.data.sources.chexpert:read_chexpert"),
    "features": Reader("medfold.data.sources.features:read_features"),
    "luna16": Reader("medfold.nodules.source.luna16:read_luna16", has_columns=False),
    "chest_phantom": Reader("medfold.nodules.source.luna16:read_luna16", (), has_columns=False),
}
TARGET = Reader("medfold.data.sources.table:read_target")
"""Reads what `dataset._target_` returns."""
SCAN_SOURCES = ("luna16", "chest_phantom")
"""Those whose cases are marks in CT scans."""
