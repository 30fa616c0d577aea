"""Where the cache is, what it holds, and what goes when it is too large."""

import math
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd
import platformdirs

from medfold.config.schema.root import Config
from medfold.errors import UserError
from medfold.store.cache.arrays import mapped
from medfold.store.cache.entries import is_whole, root_of
from medfold.store.cache.leases import leased_entries, leases_lock, release

_ENTRY = re.compile(r"(\w+)(-[0-9a-f]{16}){1,2}")
_users: Counter[Path] = Counter()


class Entry(NamedTuple):
    last_used: float
    folder: Path
    kind: str
    bytes: int
    in_use: bool


def cache_folder(config: Config) -> Path:
    return (
        Path(config.cache).expanduser().resolve() if config.cache else platformdirs.user_cache_path("medfold")
    )


@contextmanager
def using_cache(config: Config) -> Iterator[Path]:
    """What is read or made in the block is safe until it ends. Then older entries go, down to the limit."""
    cache = cache_folder(config)
    _users[cache] += 1
    try:
        yield cache
    finally:
        _users[cache] -= 1
        with suppress(OSError):  # must not hide how the block ended
            trim(cache, config.cache_gb)
        if not _users[cache]:
            release(root_of(cache))


@contextmanager
def temporary_cache() -> Iterator[Path]:
    """For images that must leave no copy behind."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, using_cache(Config(cache=folder)) as cache:
        yield cache


def cache_contents(config: Config, clear: bool) -> pd.DataFrame:
    if not _users[cache := cache_folder(config)]:
        release(root_of(cache))
    if config.cache and not root_of(cache).exists():
        raise UserError(f"There is no cache in {cache}. Check cache=, or leave it out for the default one.")
    limited = config.cache_gb != Config().cache_gb
    entries = trim(cache, 0 if clear else config.cache_gb if limited else math.inf)
    sizes = [(entry.kind, entry.bytes / 1e6, entry.in_use * entry.bytes / 1e6) for entry in entries]
    kinds = pd.DataFrame(sizes, columns=["kind", "mb", "mb_in_use"]).groupby("kind", as_index=False).sum()
    kinds.attrs["folder"] = root_of(cache)
    return kinds


def trim(cache: Path, gigabytes: float) -> list[Entry]:
    """Drop damaged entries and then the least recently used, but none in use. Returns those that stay."""
    root, kept = root_of(cache), []
    if not root.exists():
        return []
    mapped.cache_clear()  # a mapped file would keep its space
    with leases_lock(root):
        entries = sorted(_entries(root, leased_entries(root)), reverse=True)
        room = gigabytes * 1e9 - sum(entry.bytes for entry in entries if entry.in_use)
        for entry in entries:
            if entry.in_use or (is_whole(entry.folder) and (room := room - entry.bytes) >= 0):
                kept.append(entry)
            else:
                shutil.rmtree(entry.folder, ignore_errors=True)
    return kept


def _entries(root: Path, leased: set[str]) -> Iterator[Entry]:
    for folder in root.iterdir():
        if name := _ENTRY.fullmatch(folder.name):
            with suppress(FileNotFoundError):  # it is in use, and being written
                size = sum(file.stat().st_size for file in folder.iterdir())
                yield Entry(folder.stat().st_mtime, folder, name[1], size, folder.name in leased)
