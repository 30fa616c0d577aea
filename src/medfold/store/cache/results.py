"""A result for each image, found by its key. Those that are made together share an entry."""

import time
import uuid
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np
import pandas as pd

from medfold.store.cache.arrays import MappedFile
from medfold.store.cache.entries import entry_of, new_entry, root_of, use, writing
from medfold.store.cache.leases import lease
from medfold.store.files import key_of

SAVE_SECONDS = 120
"""No more work than this is lost when a run is killed."""

Layout = tuple[tuple[int, ...], str] | None
"""The shape and type of an entry's arrays; None if it holds plain values."""


class CachedResults:
    """The results for a list of keys, of one kind and with one choice of settings."""

    def __init__(self, cache: Path, kind: str, settings: object, keys: Sequence[bytes]) -> None:
        self.cache, self.name, self.keys = cache, entry_of(cache, kind, settings).name, keys
        self.entries: list[tuple[bytes, Any]] = []
        """Those in use, each as its joined keys and its `MappedFile` or list of values."""
        self.entry_numbers, self.rows = np.full((2, len(keys)), -1, np.int32)
        """Where each key's result is; -1 if it is missing."""
        self._drafts: dict[Layout, tuple[BinaryIO, list[bytes], list[object]]] = {}
        self._open, self._saved = ExitStack(), time.monotonic()
        with writing(cache):
            self._search()

    @property
    def missing(self) -> list[int]:
        return np.flatnonzero(self.rows < 0).tolist()

    def values(self, default: object = None) -> list[Any]:
        """Plain values, as MessagePack reads them."""
        places = zip(self.entry_numbers.tolist(), self.rows.tolist(), strict=True)
        return [self.entries[number][1][row] if row >= 0 else default for number, row in places]

    def places(self) -> tuple[tuple[MappedFile, ...], np.ndarray, np.ndarray]:
        """Arrays, as the fields of `Arrays`."""
        return tuple(file for _, file in self.entries), self.entry_numbers, self.rows

    def include(self, keys: bytes, data: object) -> None:
        """Take from an entry whatever is still missing."""
        numbers, rows = self._missing_among(keys)
        if len(numbers):
            self.entry_numbers[numbers], self.rows[numbers] = len(self.entries), rows
            self.entries.append((keys, data))

    def add(self, number: int, value: object) -> None:
        """Within `filling`. A key keeps the result that it has."""
        if self.rows[number] >= 0:
            return
        layout = (value.shape, value.dtype.str) if isinstance(value, np.ndarray) else None
        file, keys, values = self._drafts.get(layout) or self._drafts.setdefault(
            layout, (self._begin(), [], [])
        )
        keys.append(self.keys[number])
        if isinstance(value, np.ndarray):
            file.write(value.tobytes())  # A full disk would kill a process that wrote to a memory map.
        else:
            values.append(value)
        if time.monotonic() - self._saved > SAVE_SECONDS:
            self._save()

    def _missing_among(self, keys: bytes) -> tuple[np.ndarray, np.ndarray]:
        codes, distinct = pd.factorize(np.frombuffer(b"".join([*self.keys, keys]), np.uint64))
        wanted, held = np.split(codes, [len(self.keys)])
        row_of = np.full(len(distinct), -1)
        row_of[held] = np.arange(len(held))
        numbers = np.flatnonzero((row_of[wanted] >= 0) & (self.rows < 0))
        return numbers, row_of[wanted[numbers]]

    def _search(self) -> None:
        for folder in root_of(self.cache).glob(f"{self.name}-*"):
            if self.rows.min(initial=0) >= 0:
                break
            with suppress(FileNotFoundError, zlib.error):  # damaged, unfinished or just removed
                layout, keys = _read(folder / "keys", tuple[Layout, bytes])
                if len(self._missing_among(keys)[0]):
                    lease(folder.parent, [folder])
                    if use(folder):
                        self._load(folder / "data", layout, keys)

    def _load(self, data: Path, layout: Layout, keys: bytes) -> None:
        self.include(keys, MappedFile(str(data), *layout) if layout else _read(data, list))

    def _begin(self) -> BinaryIO:
        folder = root_of(self.cache) / f"{self.name}-{uuid.uuid4().hex[:16]}"
        lease(folder.parent, [folder])
        self._open.enter_context(new_entry(folder))
        return self._open.enter_context((folder / "data").open("wb", buffering=1 << 20))

    def _save(self) -> None:
        for layout, (file, keys, values) in self._drafts.items():
            file.write(b"" if layout else _encode(values))
            Path(file.name).with_name("keys").write_bytes(_encode((layout, b"".join(keys))))
        self._open.close()
        for layout, (file, keys, _) in self._drafts.items():
            self._load(Path(file.name), layout, b"".join(keys))
        self._drafts, self._saved = {}, time.monotonic()


@contextmanager
def filling(*all_results: CachedResults) -> Iterator[None]:
    """Be the only process that adds these results. What another added meanwhile is no longer missing."""
    first = all_results[0]
    lock = key_of(b"".join([first.name.encode(), *first.keys]))[:1].hex()
    with writing(first.cache, lock), ExitStack() as stack:
        for results in all_results:
            stack.enter_context(results._open)
            results._search()
        yield
        for results in all_results:
            results._save()


def _encode(value: object) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(value), level=0)  # for its checksum


def _read(file: Path, kind: Any) -> Any:
    return msgspec.msgpack.decode(zlib.decompress(file.read_bytes()), type=kind)
