"""Finds the names of a table's columns, in one row, two rows or none."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import pandas as pd

from medfold.data.text import column_key, is_missing, key
from medfold.errors import UserError

SEARCH_ROWS = 50
UNNAMED = "column_"
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d., ]*(e[-+]?\d+)?")
_FILE_SUFFIX = re.compile(r"\.[a-z][a-z\d]{1,4}$")

Rows = list[list[str]]


def most_names(rows: Rows, keys: set[str]) -> int:
    """How many of the expected names the best of these rows has."""
    return max((len(keys.intersection(map(column_key, row))) for row in rows), default=0)


def find_header(rows: Rows, keys: set[str], path: Path) -> tuple[list[str], range]:
    """The columns' names, blank where there is none, and the rows that hold them. The data follows those."""
    width = max(map(len, rows[: 2 * SEARCH_ROWS]), default=0)
    top = [row + [""] * (width - len(row)) for row in rows[: 2 * SEARCH_ROWS]]
    if not any(map(any, top)):
        raise UserError(f"{path} has no rows, or none among its first {2 * SEARCH_ROWS}.")
    at = _best_row(top[:SEARCH_ROWS], keys)
    header, below = top[at], [row for row in top[at + 1 :] if any(row) and row != top[at]]
    matches = most_names([header], keys)
    # A value such as `case` may equal an expected name.
    among_rows = most_names(below, keys) or (at and 2 * _filled(top[at - 1]) > _filled(header))
    if matches == 1 and among_rows and _is_data(header, below):
        return find_header(rows, set(), path)
    by_position = keys and all(re.fullmatch(r"column\d+", name) for name in keys)
    if not matches and (by_position or _is_data(header, below)):
        while at and _is_data(top[at - 1], below):
            at -= 1
        return [""] * width, range(at, at)
    for number, row in enumerate(top[:at], 1):
        if 2 * _filled(row) > _filled(header) and _is_data(row, below):
            raise UserError(
                f"Row {number} of {path} holds data above the header. Move row {at + 1} to the top."
            )
    if below and below[0] is top[at + 1] and _continues(header, below[0], below[1:], keys):
        return _join(header, below[0], keys), range(at, at + 2)
    if at and _filled(top[at - 1]) and _heads(top[at - 1], header):
        return _join(top[at - 1], header, keys), range(at - 1, at + 1)
    return rows[at], range(at, at + 1)


def _best_row(rows: Rows, keys: set[str]) -> int:
    """The row with the most expected names, or else the first that is too full for a title."""
    if most_names(rows, keys):
        return max(range(len(rows)), key=lambda at: (most_names([rows[at]], keys), _filled(rows[at])))
    most = max(map(_filled, rows))
    fullest = [_filled(row) for row in rows].index(most)
    start = max((at + 1 for at in range(fullest) if not any(rows[at])), default=0)
    return next((at for at in range(start, fullest) if 2 * _filled(rows[at]) > most), fullest)


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _compare(row: list[str], below: Rows) -> tuple[bool, bool]:
    """Whether any cell is like those below it, and whether any stands out as a name would."""
    like, unlike, new_word = set(), False, False
    for at in (~is_missing(pd.Series(row, dtype=object))).to_numpy().nonzero()[0][:SEARCH_ROWS]:
        shape, shapes = _shape(row[at]), [_shape(other[at]) for other in below if other[at]]
        if shape in shapes:
            like.add(shape)
        elif 2 * sum("0" in other or other.startswith(".") for other in shapes) > len(shapes):
            unlike |= "0" not in shape or 2 * shapes.count("0") > len(shapes)
        else:
            new_word |= len(shapes) > 4 * len(set(shapes))
    if any(shape.startswith(".") for shape in like):  # No column is named like a file.
        return True, False
    # Numbers may name columns, as in label,0,1,2.
    return bool(like), unlike or (new_word and like == {"0"})


def _shape(cell: str) -> str:
    """What the values of one column share: being numbers, a file type, or all but their digits."""
    if _NUMBER.fullmatch(cell := key(cell)):
        return "0"
    return suffix[0] if (suffix := _FILE_SUFFIX.search(cell)) else re.sub(r"\d+", "0", cell)


def _is_data(row: list[str], below: Rows) -> bool:
    return _compare(row, below) == (True, False)


def _continues(header: list[str], row: list[str], below: Rows, keys: set[str]) -> bool:
    """Whether the row below the header holds more names, or units."""
    own = [cell if cell != name else "" for name, cell in zip(header, row, strict=True)]
    like, unlike = _compare(own, below)
    first_is_blank = not next(cell for name, cell in zip(header, own, strict=True) if name)
    fills_a_gap = any(cell and not name for name, cell in zip(header[1:], own[1:], strict=True))
    return not like and first_is_blank + fills_a_gap + unlike + most_names([own], keys) >= 2


def _heads(row: list[str], header: list[str]) -> bool:
    """Whether the row above the header names a column that has no name, or tells two of one name apart."""
    names = [name for name in header if name]
    fills_a_gap = any(cell and not name for cell, name in zip(row, header, strict=True))
    return fills_a_gap or (len(set(names)) < len(names) and _filled(row) > 1)


def _join(upper: list[str], lower: list[str], keys: set[str]) -> list[str]:
    """One name a column. The upper row holds groups if it has gaps; if not, the lower one holds units."""
    pairs = list(zip(upper, lower, strict=True))
    gaps = [bool(below and not above) for above, below in pairs]
    names = []
    for (above, below), spans in zip(pairs, [*gaps[1:], False], strict=True):
        is_group = spans or column_key(below) in keys or (any(gaps) and column_key(above) not in keys)
        names.append(below if below and (is_group or not above) else above)
    counts = Counter(names)
    groups: Iterator[str] = accumulate(upper, lambda group, cell: cell or group)
    return [
        f"{group} {name}".strip() if name and counts[name] > 1 and group != name else name
        for group, name in zip(groups, names, strict=True)
    ]
