"""Users' tables, as people and spreadsheets really save them."""

import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from medfold.data.delimited import read_delimited
from medfold.data.header import UNNAMED, find_header
from medfold.data.text import column_key, key
from medfold.data.workbook import is_workbook, read_workbook
from medfold.errors import UserError, suggest

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_MEGABYTES = 500
_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average"}


def read_spreadsheet(path: Path, expected: Sequence[str], sheet: str | None = None) -> pd.DataFrame:
    """A text table or workbook as trimmed text, indexed by the file's row numbers. Blank cells are "".

    The `expected` column names tell the header from a title, and pick the separator or sheet.
    They need not all be there: `find_column` looks one up, and words the error.
    A column with no name is called `column_1` and so on. `attrs["stray"]` lists those that stand beside
    named ones, `attrs["sheets"]` the sheet that was read and then the other visible ones, and
    `attrs["notes"]` what to tell the user.
    """
    if not path.is_file():
        raise UserError(f"The table {path} does not exist. Check the path.")
    keys = {column_key(name) for name in expected} - {""}
    _check_size(path)
    rows, sheets, notes = (
        read_workbook(path, keys, sheet) if is_workbook(path) else (read_delimited(path, keys), [], [])
    )
    names, header = find_header(rows, keys, path)
    # A header that comes again is where two files were joined.
    repeats = rows[header.start : header.stop]
    below = enumerate(rows[header.stop :], header.stop + 1)
    body = {number: row for number, row in below if any(row) and row not in repeats}
    if not body:
        raise UserError(f"{path} has no rows below its header.")
    for number, row in body.items():
        if any(row[len(names) :]):
            raise UserError(
                f"Row {number} of {path} has more cells than the header. Quote cells that hold a separator."
            )
    cells = [(row + [""] * len(names))[: len(names)] for row in body.values()]
    table = pd.DataFrame(cells, index=list(body), dtype=object)
    kept = [at for at, name in enumerate(names) if name or (table[at] != "").any()]
    if header and not names[0] and table[0].str.isdecimal().all() and table[0].is_unique:
        kept.remove(0)  # The row numbers that pandas and R write.
    table = table[kept].rename(columns=lambda at: names[at] or f"{UNNAMED}{at + 1}")
    _check_totals(table, path)
    stray = [f"{UNNAMED}{at + 1}" for at in kept if header and not names[at]]
    table.attrs = {"notes": notes, "sheets": sheets, "stray": stray}
    return table


def find_column(table: pd.DataFrame, name: str, setting: str | None = None) -> pd.Series:
    """The column of this name, whatever its case and spacing. `setting` is where a user can name another."""
    column = optional_column(table, name)
    if column is None:
        fix = f"\nName the column in {setting}." if setting else ""
        raise UserError(f"There is no column {name!r}. {suggest(name, table.columns)}{fix}")
    return column


def optional_column(table: pd.DataFrame, *names: str) -> pd.Series | None:
    """The first of the named columns that the table has."""
    for name in names:
        matches = [column for column in table.columns if column == name]
        matches = matches or [column for column in table.columns if column_key(column) == column_key(name)]
        if len(matches) > 1:
            raise UserError(
                f"The table has {len(matches)} columns named {name!r}. Rename all but one or, "
                "if blocks of rows stand side by side, put them below one another."
            )
        if matches:
            return table[matches[0]]
    return None


def _check_totals(table: pd.DataFrame, path: Path) -> None:
    at, word = next(((at, cell) for at, cell in enumerate(table.iloc[-1]) if cell), (0, ""))
    if key(word).rstrip(":") in _TOTALS and (table.iloc[:, at] == word).sum() == 1:
        raise UserError(f"Row {table.index[-1]} of {path} starts with {word!r}, so it is no case. Delete it.")


def _check_size(path: Path) -> None:
    size = path.stat().st_size
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    if size > MAX_MEGABYTES * 2**20:
        raise UserError(
            f"{path} holds over {MAX_MEGABYTES} MB, the limit for a table. Remove unused columns."
        )
