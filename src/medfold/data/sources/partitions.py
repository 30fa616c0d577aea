"""The names that people give to the parts of a split."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from medfold.data.keys.words import split_words
from medfold.data.text import column_key, first_cell
from medfold.errors import UserError

_NAMES = {
    "train": "train|training|trainval",
    "val": "val|valid|validation|validate|dev|eval|evaluation",
    "test": "test|testing",
}


def partition_of(name: str) -> str | None:
    """train, val or test, for a name such as `Validation`, `testset` or `ISIC_Training_Input`."""
    for spellings in ([column_key(name)], split_words(name)):
        parts = [
            part
            for part, names in _NAMES.items()
            if any(re.fullmatch(f"({names})(set|data|images)?", word) for word in spellings)
        ]
        if len(parts) == 1 or parts == ["train", "val"]:
            return parts[0]
    return None


def table_part(path: Path) -> str | None:
    """The part that a table's name tells, or else its folder's, as in `valid/_classes.csv`."""
    return partition_of(path.stem) or partition_of(path.parent.name)


def other_folders(names: Iterable[str]) -> list[str]:
    """Those beside a training folder that are no part: `extra`, or `auto_test` where there is `test`."""
    parts = {name: partition_of(name) for name in sorted(names)}
    plain = {name for name, part in parts.items() if part and re.fullmatch(_NAMES[part], column_key(name))}
    taken = {parts[name] for name in plain}
    return [name for name, part in parts.items() if name not in plain and (not part or part in taken)]


def read_partitions(column: pd.Series) -> pd.Series:
    parts = column.map({name: partition_of(name) for name in column.unique()})
    if len(bad := column[parts.isna()]):
        raise UserError(
            f"{first_cell(bad)}, not train, val or test. Correct it, or rename the column if it is no split."
        )
    return parts
