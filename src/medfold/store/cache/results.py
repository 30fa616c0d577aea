"""A result for each image, found by its key. Those that are made together share an entry."""

import time
import uuid
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count, repeat
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from medfold.store.cache.arrays import ArrayFile
from medfold.store.cache.entries import entry_of, new_entry, root_of, use, writing
from medfold.store.cache.leases import lease
from medfold.store.files import digest

SAVE_SECONDS = 120
"""No more work than this is lost when a run is killed."""

Layout = tuple[tuple[int, ...], str] | None
"""The shape and type of an entry's arrays; None if it holds plain values."""


class Results:
    """The results for some keys, of one kind and with one choice of settings.

    A plain value comes back as MessagePack reads it, and an array as its place, for `Arrays.at`.
    """

    def __init__(self, cache: Path, kind: str, settings: object, keys: Sequence[bytes]) -> None:
        self.cache, self.name, self.keys = cache, entry_of(cache, kind, settings).name, keys
        self.found: dict[bytes, Any] = {}
        self.missing = set(keys)
        self._drafts: dict[Layout, _Draft] = {}
        self._open, self._saved = ExitStack(), time.monotonic()
        with writing(cache):
            self._search()

    def values(self) -> list[Any]:
        return list(map(self.found.__getitem__, self.keys))

    def add(self, key: bytes, value: object) -> None:
        """Within `filling`. A key keeps the result that it has."""
        if key not in self.missing:
            return
        layout = (value.shape, value.dtype.str) if isinstance(value, np.ndarray) else None
        if layout not in self._drafts:
            folder = root_of(self.cache) / f"{self.name}-{uuid.uuid4().hex[:16]}"
            lease(folder.parent, [folder])
            self._drafts[layout] = _Draft(self._open, folder)
        self._drafts[layout].append(key, value)
        self.missing.remove(key)
        if time.monotonic() - self._saved > SAVE_SECONDS:
            self._save()

    def _search(self) -> None:
        for folder in root_of(self.cache).glob(f"{self.name}-*"):
            if not self.missing:
                break
            with suppress(FileNotFoundError, zlib.error):  # damaged, unfinished or just removed
                layout, keys = _read(folder / "keys", tuple[Layout, list[bytes]])
                if not self.missing.isdisjoint(keys):
                    lease(folder.parent, [folder])
                    if use(folder):
                        self._load(folder, layout, keys)

    def _load(self, folder: Path, layout: Layout, keys: list[bytes]) -> None:
        data = folder / "data"
        values = zip(repeat(ArrayFile(str(data), *layout)), count()) if layout else _read(data, list)
        self.found.update(zip(keys, values, strict=False))
        self.missing.difference_update(keys)

    def _save(self) -> None:
        for layout, draft in self._drafts.items():
            draft.finish(layout)
        self._open.close()
        for layout, draft in self._drafts.items():
            self._load(draft.folder, layout, draft.keys)
        self._drafts, self._saved = {}, time.monotonic()


@contextmanager
def filling(*all_results: Results) -> Iterator[None]:
    """Be the only process that adds these results. What another added meanwhile is no longer missing."""
    first = all_results[0]
    with writing(first.cache, lock=digest(first.name, first.keys)[:2]), ExitStack() as stack:
        for results in all_results:
            stack.enter_context(results._open)
            results._search()
        yield
        for results in all_results:
            results._save()


class _Draft:
    """An entry that is being written. It is not mapped, since a full disk would then kill the process."""

    def __init__(self, stack: ExitStack, folder: Path) -> None:
        self.folder = stack.enter_context(new_entry(folder))
        self.data = stack.enter_context((folder / "data").open("wb", buffering=1 << 20))
        self.keys: list[bytes] = []
        self.values: list[object] = []

    def append(self, key: bytes, value: object) -> None:
        self.keys.append(key)
        if isinstance(value, np.ndarray):
            self.data.write(value.tobytes())
        else:
            self.values.append(value)

    def finish(self, layout: Layout) -> None:
        if not layout:
            self.data.write(_encode(self.values))
        (self.folder / "keys").write_bytes(_encode((layout, self.keys)))


def _encode(value: object) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(value), level=0)  # for its checksum


def _read(file: Path, kind: Any) -> Any:
    return msgspec.msgpack.decode(zlib.decompress(file.read_bytes()), type=kind)
