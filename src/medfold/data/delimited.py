"""The cells of a table that was saved as text."""

import csv
import io
from collections import Counter
from contextlib import suppress
from pathlib import Path

from charset_normalizer import from_path

from medfold.data.header import SEARCH_ROWS, Rows, most_names
from medfold.errors import UserError

_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]


def read_delimited(path: Path, keys: set[str]) -> Rows:
    # The first encoding that fits is taken. Judged by a sample, short cells get valid UTF-8 misread.
    decoded = from_path(path, steps=1, chunk_size=1, cp_isolation=_ENCODINGS).best()
    if decoded is None:
        raise UserError(f"{path} is in an unknown encoding. Save it as 'CSV UTF-8' or as .xlsx.")
    lines = io.StringIO(str(decoded).replace("\0", ""), newline=None).readlines()
    separator = _separator(lines, keys)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: Rows = []
    start = width = 0
    try:
        for row in reader:
            if reader.line_num > start + 1 and _swallows_rows(
                lines[start : reader.line_num], separator, width
            ):
                raise UserError(
                    f"A quote in line {start + 1} of {path} makes one cell of lines {start + 1} to "
                    f"{reader.line_num}. Close or remove the quote, or save the table as .xlsx."
                )
            rows.append([cell.strip() for cell in row])
            start, width = reader.line_num, len(row) if len(row) > 1 else width
    except csv.Error as error:
        raise UserError(f"Line {start + 1} of {path} cannot be read ({error}). Check its quotes.") from error
    return rows


def _separator(lines: list[str], keys: set[str]) -> str:
    """The one that brings out the expected names, or else gives the most rows of one width."""

    def fit(separator: str) -> tuple[int, int]:
        rows: Rows = []
        with suppress(csv.Error):
            rows += csv.reader(lines[:SEARCH_ROWS], delimiter=separator, skipinitialspace=True)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return most_names(rows, keys), max(widths.values(), default=0)

    best = max("\t;,|", key=fit)
    if fit(best)[1]:
        return best
    # Spaces cannot mark an empty cell, so they separate only if every line has as many words.
    words = {len(line.split()) for line in lines} - {0}
    return " " if len(words) == 1 and fit(" ")[0] >= fit(best)[0] else best


def _swallows_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether a stray quote joined these lines, rather than a cell with line breaks in it."""
    try:
        next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return any(line.strip() for line in lines[1:])
    whole = [line.count(separator) + 1 >= width for line in lines]
    return width > 0 and whole[0] and any(whole[1:])
