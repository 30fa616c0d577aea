"""The rows of a label table, with those of the tables that go with it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from medfold.config.schema.dataset import Source
from medfold.data.keys.columns import names_an_id
from medfold.data.keys.patients import patient_column
from medfold.data.sources.files import image_folder
from medfold.data.spreadsheet import optional_column, read_spreadsheet
from medfold.data.text import column_key
from medfold.errors import UserError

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
    for part, names in [("train", source.stack), *source.part_tables.items()]:
        for name in [names] if isinstance(names, str) else names:
            more = read(name, expected).assign(**{"split": part} if source.part_tables else {})
            rows = _stack(rows, more, expected, path, name)
    tables = {name: read(name, list(rows.columns)) for name in source.join}
    for name in sheets:  # Without their ids, patients would leak.
        with suppress(UserError):  # The sheet is empty, or holds notes.
            if name not in tables and _adds_ids(rows, more := read(name, list(rows.columns)), image):
                tables[name] = more
    for name, more in tables.items():
        before, rows = rows.columns, join_columns(rows, more, image, name)
        joined |= dict.fromkeys(rows.columns.difference(before), name)
    rows.attrs = {"notes": notes, "joined": joined}
    return rows, image_folder(source.root or str(path.parent))


def join_columns(rows: pd.DataFrame, more: pd.DataFrame, image: str, name: str) -> pd.DataFrame:
    """Matches rows by the images' names, or else by the first shared column. Filled cells stay.

    Of several rows for one image, as for its boxes, the columns in which they agree are taken.
    """
    more = _spelt_as(rows, more)
    if (keys := _keys(rows, more, image)) is None:
        raise UserError(f"{name} shares no column of values with the label table. Give it one to join by.")
    ours, theirs = keys
    by_key = more[theirs != ""].groupby(str(theirs.name))
    varies = (by_key.nunique() > 1).any()
    if patient_column(more[varies.index[varies]]) is not None:
        raise UserError(f"{name} gives several patients for one {theirs.name!r}. Correct its repeated rows.")
    added = by_key.first().loc[:, ~varies].reindex(ours).set_axis(rows.index).fillna("")
    return rows.assign(**{c: rows[c].mask(rows[c] == "", added[c]) if c in rows else added[c] for c in added})


def _keys(rows: pd.DataFrame, more: pd.DataFrame, image: str) -> tuple[pd.Series, pd.Series] | None:
    # Under another name, a column of plain numbers may match by chance.
    renamed = (c for c in more if c not in rows and not more[c].str.fullmatch(r"\d*").all())
    for our_name, their_name in [(image, image), *((image, c) for c in renamed), *((c, c) for c in more)]:
        ours, theirs = optional_column(rows, our_name), optional_column(more, their_name)
        if ours is not None and theirs is not None and ours[ours != ""].isin(theirs).any():
            return ours, theirs
    return None


def _adds_ids(rows: pd.DataFrame, more: pd.DataFrame, image: str) -> bool:
    keys = _keys(rows, more := _spelt_as(rows, more), image)
    by_image = keys is not None and column_key(str(keys[0].name)) == column_key(image)
    return by_image and any(names_an_id(column) for column in more if column not in rows)


def _spelt_as(rows: pd.DataFrame, more: pd.DataFrame) -> pd.DataFrame:
    spellings = {column_key(column): column for column in rows}
    more = more.rename(columns=lambda column: spellings.get(column_key(column), column))
    return more.loc[:, ~more.columns.duplicated()]


def _stack(
    rows: pd.DataFrame, more: pd.DataFrame, expected: list[str], path: Path, name: str
) -> pd.DataFrame:
    for column in expected:
        if optional_column(more, column) is None:
            raise UserError(f"{name} has no column {column!r}. Name its columns as {path.name} does.")
    more = _spelt_as(rows, more).rename(index=lambda row: f"{row} of {name}")
    more[TABLE_FOLDER] = (path.parent / name).parent.name
    return pd.concat([rows, more]).fillna({TABLE_FOLDER: path.parent.name}).fillna("")
