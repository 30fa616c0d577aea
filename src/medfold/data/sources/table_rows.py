"""The rows of a label table, with those of the tables that go with it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from medfold.config.schema.dataset import Source
from medfold.data.keys.columns import names_an_id
from medfold.data.sources.files import image_folder
from medfold.data.spreadsheet import find_column, optional_column, read_spreadsheet
from medfold.data.text import column_key
from medfold.errors import UserError, first_few

TABLE_FOLDER = "folder of the table"
"""A column of stacked rows, as each table may name the images beside it."""
_BEFORE_SHEET = re.compile(r"(?i)(?:(?<=\.xls[xmb])|(?<=\.xls|\.ods)):")


def table_rows(source: Source) -> tuple[pd.DataFrame, Path]:
    """The rows, and the images' folder. `attrs["joined"]` names the table of each added column."""
    if source.table is None:
        raise UserError("Name the label table, as in dataset.table=labels.csv.")
    path, columns = Path(source.table), source.columns
    image, expected = columns.images[0], [*columns.images, *(columns.labels or [columns.label])]
    rows = read_spreadsheet(path, expected, source.sheet)
    notes, joined = rows.attrs["notes"], dict[str, str]()
    sheets = [f"{path.name}:{sheet}" for sheet in rows.attrs["sheets"][1:]]

    def read(name: str, wanted: Sequence[str]) -> pd.DataFrame:
        file, *sheet = _BEFORE_SHEET.split(name, maxsplit=1)
        more = read_spreadsheet(path.parent / file, wanted, *sheet)
        notes.extend(more.attrs["notes"])
        return more

    if source.part_tables and "split" not in rows:
        rows = rows.assign(split="train")
    for part, names in {"train": source.stack, **source.part_tables}.items():
        for name in [names] if isinstance(names, str) else names:
            more = read(name, expected).assign(**{"split": part} if source.part_tables else {})
            rows = _stack(rows, more, expected, path, name)
    tables = {name: read(name, list(rows.columns)) for name in source.join}
    for name in sheets:  # Ids that are passed over would let patients leak.
        with suppress(UserError):
            if name not in tables and _adds_ids(rows, more := read(name, list(rows.columns)), image):
                tables[name] = more
    for name, more in tables.items():
        before, rows = rows.columns, join_columns(rows, more, image, name)
        joined |= dict.fromkeys(rows.columns.difference(before), name)
    rows.attrs = {"notes": notes, "joined": joined}
    return rows, image_folder(source.root or str(path.parent))


def join_columns(rows: pd.DataFrame, more: pd.DataFrame, image: str, name: str) -> pd.DataFrame:
    """Matches rows by the images' names, or else by the first shared column. Filled cells stay."""
    more = more.drop_duplicates()
    if (keys := _keys(rows, more, image)) is None:
        raise UserError(f"{name} shares no column of values with the label table. Give it one to join by.")
    ours, theirs = keys
    if len(repeated := theirs[theirs.duplicated()]):
        raise UserError(f"{name} has several rows for {first_few(repeated)}. To join it, keep one each.")
    added = more.drop(columns=theirs.name).set_axis(theirs).reindex(ours).set_axis(rows.index).fillna("")
    return rows.assign(**{c: rows[c].mask(rows[c] == "", added[c]) if c in rows else added[c] for c in added})


def _keys(rows: pd.DataFrame, more: pd.DataFrame, image: str) -> tuple[pd.Series, pd.Series] | None:
    images = optional_column(rows, image)
    # Under another name, a column of plain numbers may match by chance.
    renamed = (cells for _, cells in more.items() if not cells.str.fullmatch(r"\d*").all())
    pairs = [(images, optional_column(more, image)), *((images, cells) for cells in renamed)]
    pairs += [(optional_column(rows, str(name)), cells) for name, cells in more.items()]
    for ours, theirs in pairs:
        if ours is not None and theirs is not None and ours[ours != ""].isin(theirs).any():
            return ours, theirs
    return None


def _adds_ids(rows: pd.DataFrame, more: pd.DataFrame, image: str) -> bool:
    keys = _keys(rows, more, image)
    if keys is None or column_key(str(keys[0].name)) != column_key(image):
        return False
    new = [name for name in more if name != keys[1].name and optional_column(rows, name) is None]
    return any(map(names_an_id, new))


def _stack(
    rows: pd.DataFrame, more: pd.DataFrame, expected: list[str], path: Path, name: str
) -> pd.DataFrame:
    for column in expected:
        find_column(rows, column)
        if optional_column(more, column) is None:
            raise UserError(f"{name} has no column {column!r}. Name its columns as {path.name} does.")
    spellings = {column_key(column): column for column in rows}
    more = more.rename(
        columns=lambda c: spellings.get(column_key(c), c), index=lambda row: f"{row} of {name}"
    )
    more[TABLE_FOLDER] = (path.parent / name).parent.name
    return pd.concat([rows, more]).fillna({TABLE_FOLDER: path.parent.name}).fillna("")
