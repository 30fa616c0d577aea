"""The cells of an Excel or OpenDocument workbook."""

import html
import re
import zipfile
from contextlib import suppress
from pathlib import Path

import python_calamine as calamine

from medfold.data.header import SEARCH_ROWS, Rows, most_names
from medfold.errors import UserError, first_few, suggest

MAX_CELLS = 50_000_000
_EXACT_BELOW = 1e15  # Excel keeps 15 digits.


def is_workbook(path: Path) -> bool:
    """By its first bytes, since programs export text under the name .xls."""
    with path.open("rb") as file:
        return file.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_workbook(path: Path, keys: set[str], name: str | None) -> tuple[Rows, list[str], list[str]]:
    """The named or best fitting sheet's rows; its name, then the other visible sheets'; and notes."""
    try:
        with path.open("rb") as file, calamine.load_workbook(file) as book:
            if name is not None and name not in book.sheet_names:
                raise UserError(f"{path} has no sheet {name!r}. {suggest(name, book.sheet_names)}")
            visible = _visible_sheets(book, path)
            name, *alike = [name] if name is not None else _best_sheets(book, visible, keys, path)
            rows = _read_sheet(book, name, path)
    except calamine.CalamineError as error:
        raise UserError(
            f"{path} cannot be read as a workbook ({error}). Save it as .xlsx or CSV, with no password."
        ) from error
    note = f"The sheet {name} of the table was read, and not {first_few(alike)}. Set dataset.sheet to choose."
    return rows, list(dict.fromkeys([name, *visible])), [note] if alike else []


def _visible_sheets(book: calamine.CalamineWorkbook, path: Path) -> list[str]:
    """Starting with the one that the workbook opens at."""
    plain = calamine.SheetVisibleEnum.Visible, calamine.SheetTypeEnum.WorkSheet
    names = [sheet.name for sheet in book.sheets_metadata if (sheet.visible, sheet.typ) == plain]
    active = _active_sheet(path, book.sheet_names)
    return sorted(names, key=lambda name: name != active)


def _best_sheets(book: calamine.CalamineWorkbook, names: list[str], keys: set[str], path: Path) -> list[str]:
    if not names:
        raise UserError(f"{path} has no visible sheet of cells. Unhide the one with the table.")
    fits = {}
    for name in names:
        cells = book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=SEARCH_ROWS)
        top = [[_text(cell) for cell in row] for row in cells]
        fits[name] = most_names(top, keys), len(top) > 1, len(top) > 1 and len(top[0]) > 1
    return [name for name in names if fits[name] == max(fits.values())]


def _active_sheet(path: Path, names: list[str]) -> str | None:
    """calamine does not report it. An .xls or .xlsb file counts as opening at its first sheet."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        parts = {"xl/workbook.xml", "settings.xml"}.intersection(archive.namelist())
        settings = b"".join(map(archive.read, parts)).decode(errors="replace")
        if found := re.search(r'activeTab="(\d+)"|"ActiveTable"[^>]*>([^<]+)', settings):
            return dict(enumerate(names)).get(int(found[1])) if found[1] else html.unescape(found[2])
    return None


def _read_sheet(book: calamine.CalamineWorkbook, name: str, path: Path) -> Rows:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    if sheet.total_height * sheet.total_width > MAX_CELLS:
        raise UserError(f"{path} spans over {MAX_CELLS:,} cells, the limit. Delete unused rows and columns.")
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for column in zip(*cells, strict=True):
        _check_leading_zeros(column, path)
    rows = [[_text(cell) for cell in row] for row in cells]
    for (top, left), (bottom, _) in merged:  # A cell that spans several rows belongs to each.
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _check_leading_zeros(column: tuple[object, ...], path: Path) -> None:
    """A number's format may pad it with zeros, and calamine does not report formats."""
    numbers = {cell: row for row, cell in enumerate(column, 1) if type(cell) in (int, float)}
    for row, cell in enumerate(column if numbers else (), 1):
        if isinstance(cell, str) and re.fullmatch(r"0\d{1,15}", cell.strip()) and int(cell) in numbers:
            raise UserError(
                f"Row {row} of {path} has the text {cell!r}, and row {numbers[int(cell)]} the number "
                f"{int(cell)} in the same column. Excel can show these alike, with leading zeros. Set the "
                "column's format to Text and type them again, or save the table as CSV."
            )


def _text(cell: object) -> str:
    if isinstance(cell, calamine.CellError):
        return cell.value
    if isinstance(cell, float) and cell.is_integer():
        return f"{cell:.0f}" if abs(cell) < _EXACT_BELOW else f"{cell:.14E}"
    return str(cell).strip()
