"""An entry is a folder that is written once, and is kept or dropped as a whole."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import msgspec
from filelock import FileLock

from medfold.errors import UserError
from medfold.store.cache.leases import lease
from medfold.store.files import digest, write_json

VERSION = 5
"""Rises whenever the same files and settings would give anything else than the cache holds."""
SIZES = "sizes.json"
"""The lengths of an entry's files. It is written last."""


def root_of(cache: Path) -> Path:
    """A folder of medfold's own, since `cache` may hold the user's files."""
    return cache.absolute() / "medfold-cache"


def entry_of(cache: Path, kind: str, key: object) -> Path:
    return root_of(cache) / f"{kind}-{digest(VERSION, key)}"


def cached_folders(
    cache: Path, kind: str, keys: Sequence[object], write: Callable[[dict[int, Path]], None]
) -> list[Path]:
    """A folder for each key. `write` is given the missing ones by their numbers, to fill with `new_entry`."""
    folders = [entry_of(cache, kind, key) for key in keys]
    with writing(cache):
        lease(root_of(cache), folders)
        if not all(map(use, folders)):
            with writing(cache, lock=kind):  # another process may have been first
                write({number: folder for number, folder in enumerate(folders) if not use(folder)})
    return folders


@contextmanager
def new_entry(folder: Path) -> Iterator[Path]:
    """Yield the folder, empty. It is whole if the block succeeds, and is removed if not."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(exist_ok=True)
    try:
        yield folder
        write_json(folder / SIZES, {file.name: file.stat().st_size for file in folder.iterdir()})
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def is_whole(folder: Path) -> bool:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        sizes = msgspec.json.decode((folder / SIZES).read_bytes(), type=dict[str, int])
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    return False


def use(folder: Path) -> bool:
    """Whether a leased entry is whole. If so, its modification time becomes that of its last use."""
    if whole := is_whole(folder):
        os.utime(folder)
    return whole


@contextmanager
def writing(cache: Path, lock: str | None = None) -> Iterator[None]:
    """Explain a failure to write. One process at a time holds the lock of a name."""
    try:
        with FileLock(root_of(cache) / "locks" / lock) if lock else nullcontext():
            yield
    except OSError as error:
        raise UserError(
            f"Cannot write to the cache at {cache}: {error.strerror or error}.\n"
            "Free some space there (`medfold cache --clear`), or choose another place with cache=FOLDER."
        ) from error
