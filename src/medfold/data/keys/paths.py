"""Looks for ids at each level of the images' paths."""

from collections.abc import Iterator

import pandas as pd

from medfold.data.keys.names import Names
from medfold.data.keys.repeats import Key
from medfold.data.sources.files import without_extension
from medfold.data.sources.partitions import partition_of

_DEEPEST = 8


def keys_in_paths(paths: pd.Series, labels: pd.Series, parts: pd.Series) -> Iterator[Key]:
    """From the top folder to the file. Train and test folders are no level, so that ids match across them."""
    pieces = paths.str.lower().str.rpartition("/")
    folders, files = pieces[0], pieces[2].map(_stem)
    names = {name for folder in folders.unique() for name in folder.split("/")}
    skipped = {name for name in names if not name or partition_of(name)}
    below = {path: [n for n in path.split("/") if n not in skipped][-_DEEPEST:] for path in folders.unique()}
    levels = [
        folders.map({path: each[depth] for path, each in below.items() if depth < len(each)}).dropna()
        for depth in range(max(map(len, below.values())))
    ]
    above = pd.Series("", paths.index, dtype=object)
    for depth, (here, inside) in enumerate(zip(levels, [*levels[1:], files], strict=False), 1):
        if not _are_shards(here, inside):
            yield from Names(f"the folder names at level {depth}", here, above, labels, parts).keys()
        above = above + (here + "/").reindex(paths.index, fill_value="")
    yield from Names("the file names", files, above, labels, parts).keys()


def _stem(name: str) -> str:
    """A DICOM file may be named by its UID, with no extension."""
    return name if name.rpartition(".")[2].isdigit() else without_extension(name)


def _are_shards(folders: pd.Series, inside: pd.Series) -> bool:
    """Large stores sort things into folders by their first characters, as in p10/p10000032/."""
    return all(
        len(folder) <= 3 and name.startswith(folder) and len(name) >= 8 and name[:8].isalnum()
        for folder, name in zip(folders, inside.reindex(folders.index, fill_value=""), strict=True)
    )
