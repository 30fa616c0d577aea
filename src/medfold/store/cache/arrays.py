"""Arrays of one shape and type, read from the cache through memory maps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np


class ArrayFile(NamedTuple):
    path: str
    shape: tuple[int, ...]
    """That of each array in it."""
    dtype: str


@lru_cache(maxsize=128)
def mapped(file: ArrayFile) -> np.ndarray:
    return np.asarray(np.memmap(file.path, file.dtype, "r")).reshape(-1, *file.shape)


@dataclass(frozen=True, eq=False)
class Arrays:
    """It holds only where each array is, so it is cheap to pickle."""

    files: tuple[ArrayFile, ...]
    file_numbers: np.ndarray
    rows: np.ndarray

    @classmethod
    def at(cls, places: Sequence[tuple[ArrayFile, int]]) -> Self:
        numbers: dict[ArrayFile, int] = {}
        file_numbers = np.array([numbers.setdefault(file, len(numbers)) for file, _ in places], np.int32)
        return cls(tuple(numbers), file_numbers, np.array([row for _, row in places], np.int32))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, file_numbers=self.file_numbers[rows], rows=self.rows[rows])

    def read(self, rows: np.ndarray | slice) -> np.ndarray:
        """A new array that stacks those asked for."""
        if len(self.files) == 1:
            return mapped(self.files[0]).take(self.rows[rows], axis=0)
        places = list(zip(self.file_numbers[rows].tolist(), self.rows[rows].tolist(), strict=True))
        stack = np.empty((len(places), *self.files[0].shape), self.files[0].dtype)
        for place, (number, row) in enumerate(places):
            stack[place] = mapped(self.files[number])[row]
        return stack
