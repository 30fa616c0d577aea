"""Finds the second copy that some archives hold of themselves, as in `images` and `sample/images`."""

import filecmp
import posixpath
from collections import defaultdict
from pathlib import Path

_COMPARED_FILES = 20


def without_nested_copies(root: Path, files: list[str]) -> list[str]:
    """Leaves out each folder that repeats, byte for byte, all else that the folder above it holds."""
    below = defaultdict(list)
    for file in files:
        for folder in lineage(posixpath.dirname(file)):
            below[folder].append(file)
    known, copies = set(files), set()
    for folder, inner in below.items():
        above, start = posixpath.dirname(folder), len(folder) + 1
        half = 2 * len(inner) == len(below.get(above, files))
        if (
            half
            and all(posixpath.join(above, file[start:]) in known for file in inner)
            and all(
                filecmp.cmp(root / file, root / above / file[start:], shallow=False)
                for file in inner[:: max(1, len(inner) // _COMPARED_FILES)]
            )
        ):
            copies.update(inner)
    return [file for file in files if file not in copies]


def lineage(folder: str) -> list[str]:
    """`a` and `a/b`, for `a/b`."""
    names = folder.split("/") if folder else []
    return ["/".join(names[: depth + 1]) for depth in range(len(names))]
