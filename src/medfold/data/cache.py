"""The folder of decoded pixels: its keys, its lock and its files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import PIL.Image

from medfold.data.rows import Row
from medfold.data.spec import InputSpec
from medfold.errors import UserError
from medfold.imaging.read import files_of
from medfold.store.files import atomic, digest
from medfold.store.stamp import stamp

VERSION = 3
"""Rises whenever the same files and settings would give other pixels."""


@dataclass(frozen=True, eq=False)
class Pixels:
    """Some rows of a cached file of uint8 images. It holds no pixels, so it is cheap to pickle."""

    path: Path
    shape: tuple[int, int, int]
    """Height, width and channels: one channel if every image in the file is grey, else three."""
    rows: np.ndarray

    @property
    def spec(self) -> InputSpec:
        return InputSpec(self.shape[:2], self.shape[2])

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: np.ndarray) -> "Pixels":
        return replace(self, rows=self.rows[rows])

    def read(self, rows: np.ndarray | slice) -> np.ndarray:
        """A new array of shape (n, height, width, channels)."""
        return _mapped(self.path, self.shape)[self.rows[rows]]

    def read_grey(self, rows: np.ndarray | slice) -> np.ndarray:
        """A new array of shape (n, height, width)."""
        images = self.read(rows)
        if self.shape[2] == 1:
            return images[..., 0]
        stacked = PIL.Image.fromarray(images.reshape(-1, *self.shape[1:]))
        return np.array(stacked.convert("L")).reshape(images.shape[:3])


@lru_cache(maxsize=16)
def _mapped(path: Path, shape: tuple[int, int, int]) -> np.ndarray:
    return np.asarray(np.memmap(path, np.uint8, "r")).reshape(-1, *shape)


def count_channels(path: Path, count: int, size: int) -> int | None:
    """The channels of a file of `count` squares, or None if it is missing or incomplete."""
    length = path.stat().st_size if path.exists() else 0
    return {count * size**2: 1, count * size**2 * 3: 3}.get(length)


class PixelWriter:
    """Appends squares to a file, which stays grey until the first one in colour arrives.

    It writes rather than maps, since a full disk kills a process that writes to a mapping.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.file, self.colour = path, path.open("wb", buffering=1 << 20), False

    def append(self, square: np.ndarray) -> None:
        if square.ndim == 3 and not self.colour:
            self._widen()
        self.file.write((square.repeat(3) if self.colour and square.ndim == 2 else square).tobytes())

    def close(self) -> None:
        self.file.close()

    def _widen(self) -> None:
        self.close()
        with atomic(self.path) as wider, wider.open("wb") as target, self.path.open("rb") as grey:
            while block := grey.read(1 << 22):
                target.write(np.frombuffer(block, np.uint8).repeat(3).tobytes())
        self.file, self.colour = self.path.open("ab", buffering=1 << 20), True


def key_of(rows: Sequence[Row]) -> str:
    """A hash that changes with the rows, and with any file that they name."""
    paths = dict.fromkeys(path for row in rows for path in (row.path, row.mask) if path)
    return digest(VERSION, rows, [_stamps(path) for path in paths])


def _stamps(path: str) -> list[tuple[int, ...]]:
    try:
        return [stamp(file) for file in files_of(path)]
    except OSError:  # reading it will say what is wrong
        return []


@contextmanager
def filling(folder: Path) -> Iterator[None]:
    """Be the only process that writes to a folder of the cache."""
    from filelock import FileLock

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            for abandoned in folder.glob(".partial-*"):
                abandoned.unlink()
            yield
    except OSError as error:
        raise UserError(
            f"Cannot write to the cache at {folder}: {error.strerror or error}.\n"
            "Free some space there, or choose another place with cache=FOLDER."
        ) from error
