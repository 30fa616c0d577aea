"""Lists the image files below a folder, and finds those that a table names."""

# pathlib takes seconds over a table of 100,000 names.
# ruff: noqa: PTH110, PTH118, PTH122

import os
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from pathlib import Path, PureWindowsPath

from medfold.data.sources.nested import lineage, without_nested_copies
from medfold.errors import UserError, first_few
from medfold.imaging.read import is_image_file
from medfold.store.publish import published_files

_STUDY_FOLDERS = {"figures", "tables", "trials", "explain", "explain_inputs"}
_STUDY_TABLES = [f"{name}.csv" for name in ("audit", "cases", "splits", "predictions", "metrics", "summary")]


def image_folder(root: str | None) -> Path:
    if root is None:
        raise UserError("Name the folder of images, as in dataset.root=path/to/images.")
    if not Path(root).is_dir():
        raise UserError(f"The folder {root} does not exist. Check dataset.root.")
    return Path(root).absolute()


def list_images(root: Path) -> list[str]:
    return list_files(root, is_image_file)


def list_files(root: Path, wanted: Callable[[Path], bool]) -> list[str]:
    """Sorted paths below `root`, without hidden files, archivers' leftovers and medfold's own output."""
    found, published = [], set()
    for folder, subfolders, names in os.walk(root, followlinks=True, onerror=_refuse):
        here = Path(folder)
        if any(name.endswith(".medfold") for name in names):
            published |= published_files(here)
        if "splits.csv" in names and {"audit.csv", "study.json"} & set(names):
            subfolders[:] = set(subfolders) - _STUDY_FOLDERS
            published |= {here / name for name in _STUDY_TABLES}
        subfolders[:] = [name for name in subfolders if not _is_junk(name) and not _loops(here / name)]
        prefix = "" if here == root else f"{here.relative_to(root).as_posix()}/"
        files = (here / name for name in names if not _is_junk(name))
        found += [prefix + file.name for file in files if wanted(file) and file not in published]
    return sorted(found)


def without_extension(path: str) -> str:
    return os.path.splitext(path.removesuffix(".gz"))[0]


class Locator:
    """Finds a file from a path as a table has it: with backslashes, or without its extension or folders."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def find(self, typed: str) -> str | None:
        """The path below the root, or None if there is no such file."""
        if len(matches := self.matches(typed)) > 1:
            raise ambiguous(typed, matches)
        return matches[0] if matches else None

    def matches(self, typed: str) -> list[str]:
        """The files that fit, or else the folders of images that do."""
        path = typed.replace("\\", "/")
        if os.path.exists(os.path.join(self.root, path)):
            return [os.path.relpath(os.path.join(self.root, path), self.root).replace(os.sep, "/")]
        wanted = _fold(path).removeprefix("./").strip("/")
        # The path may start above the root, or on the machine where the table was made.
        matches = self._ending_in(wanted) or self._ending_in(wanted.partition(f"{_fold(self.root.name)}/")[2])
        if not matches and PureWindowsPath(path).anchor:
            matches = [file for file in self._named(wanted) if wanted.endswith(f"/{_fold(file)}")]
        return [match for match in matches if match not in self.folders] or matches

    @cached_property
    def images(self) -> list[str]:
        return without_nested_copies(self.root, list_images(self.root))

    @cached_property
    def folders(self) -> set[str]:
        return {above for folder in set(map(posixpath.dirname, self.images)) for above in lineage(folder)}

    def _spellings(self, path: str) -> set[str]:
        return {_fold(path)} if path in self.folders else {_fold(path), without_extension(_fold(path))}

    def _ending_in(self, wanted: str) -> list[str]:
        spellings = {file: self._spellings(file) for file in self._named(wanted)}
        whole = [file for file, forms in spellings.items() if wanted in forms]
        return whole or [
            file for file, forms in spellings.items() if any(f.endswith(f"/{wanted}") for f in forms)
        ]

    def _named(self, wanted: str) -> list[str]:
        ending = wanted.split("/")[-3:]
        return next(
            (files for i in range(len(ending)) if (files := self._by_ending.get("/".join(ending[i:])))), []
        )

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        """The files by their last one to three path parts, as thousands of files can share a name."""
        index = defaultdict(list)
        for file in (*self.images, *sorted(self.folders)):
            for form in self._spellings(file):
                parts = form.split("/")[-3:]
                for i in range(len(parts)):
                    index["/".join(parts[i:])].append(file)
        return index


def ambiguous(typed: str, matches: list[str]) -> UserError:
    return UserError(
        f"{typed} could be any of {first_few(matches)}. "
        "Point dataset.root at the folder with the right ones, or set dataset.all_matches=true to use all."
    )


def _fold(path: str) -> str:
    return unicodedata.normalize("NFC", path).lower()


def _is_junk(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "@eaDir", "$RECYCLE.BIN")


def _loops(folder: Path) -> bool:
    return folder.is_symlink() and folder.resolve() in (parent.resolve() for parent in folder.parents)


def _refuse(error: OSError) -> None:
    raise UserError(f"The folder {error.filename} cannot be listed: {error.strerror}. Check its permissions.")
