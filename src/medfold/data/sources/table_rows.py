"""The rows of a label table, with those of the tables that go with it."""

from pathlib import Path

import pandas as pd

from medfold.config.schema.dataset import Source
from medfold.data.sources.files import image_folder
from medfold.data.spreadsheet import find_column, optional_column, read_spreadsheet
from medfold.errors import UserError, first_few


def table_rows(source: Source) -> tuple[pd.DataFrame, Path]:
    """The rows, and the images' folder."""
    if source.table is None:
        raise UserError("Name the label table, as in dataset.table=labels.csv.")
    path, columns = Path(source.table), source.columns
    expected = [*columns.images, *(columns.labels or [columns.label])]
    rows = read_spreadsheet(path, expected, source.sheet)
    notes = list(rows.attrs.get("notes", ()))
    if source.part_tables:
        rows = rows.assign(split="train")
    for part, name in source.part_tables.items():
        more = read_spreadsheet(path.parent / name, expected, source.sheet)
        notes += more.attrs.get("notes", ())
        more = more.rename(columns={find_column(more, c).name: find_column(rows, c).name for c in expected})
        more = more.assign(split=part).set_axis([f"{row} of the {part} table" for row in more.index])
        rows = pd.concat([rows, more]).fillna("")
    for name in source.join:
        more = read_spreadsheet(path.parent / name, list(rows.columns))
        notes += more.attrs.get("notes", ())
        rows = join_columns(rows, more, columns.images[0], name)
    rows.attrs["notes"] = notes
    return rows, image_folder(source.root or str(path.parent))


def join_columns(rows: pd.DataFrame, more: pd.DataFrame, image: str, name: str) -> pd.DataFrame:
    """Matches rows by the image column, or else by the first shared one. Filled cells stay as they are."""
    shared = (c for c in (image, *more) if all(optional_column(t, c) is not None for t in (rows, more)))
    if (column := next(shared, None)) is None:
        raise UserError(f"{name} in dataset.join shares no column with the label table. Give it one.")
    more = more.drop_duplicates()
    ours, theirs = find_column(rows, column), find_column(more, column)
    if len(repeated := theirs[theirs.duplicated()]):
        raise UserError(f"{name} in dataset.join has several rows for {first_few(repeated)}. Keep one each.")
    if not ours.isin(theirs).any():
        raise UserError(f"{name} in dataset.join has none of the label table's values of {column!r}.")
    added = more.drop(columns=theirs.name).set_axis(theirs).reindex(ours).set_axis(rows.index).fillna("")
    return rows.assign(**{c: rows[c].mask(rows[c] == "", added[c]) if c in rows else added[c] for c in added})
