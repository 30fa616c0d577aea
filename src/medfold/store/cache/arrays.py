"""Arrays of one shape and type, read from the cache through memory maps."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np


class MappedFile(NamedTuple):
    path: str
    shape: tuple[int, ...]
    """That of each array in it."""
    dtype: str


@lru_cache(maxsize=128)
def mapped(file: MappedFile) -> np.ndarray:
    return np.asarray(np.memmap(file.path, file.dtype, "r")).reshape(-1, *file.shape)


@dataclass(frozen=True, eq=False)
class Arrays:
    """It holds only where each array is, so it is cheap to pickle."""

    files: tuple[MappedFile, ...]
    file_numbers: np.ndarray
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, file_numbers=self.file_numbers[rows], rows=self.rows[rows])

    def read(self, rows: np.ndarray | slice) -> np.ndarray:
        """A new array that stacks those asked for."""
        numbers, rows = self.file_numbers[rows].tolist(), self.rows[rows]
        files = {number: mapped(self.files[number]) for number in set(numbers) or [0]}
        if len(files) == 1:
            return files.popitem()[1].take(rows, axis=0)
        return np.array([files[number][row] for number, row in zip(numbers, rows.tolist(), strict=True)])
