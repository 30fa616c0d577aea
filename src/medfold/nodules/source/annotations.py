"""Tables of places in CT scans, in LUNA16's columns."""

from pathlib import Path

import pandas as pd

from medfold.data.spreadsheet import find_column, read_spreadsheet
from medfold.data.text import parse_numbers
from medfold.errors import UserError
from medfold.nodules.volume import COORDINATES


def read_annotations(path: str | Path) -> pd.DataFrame:
    """`seriesuid`, the world coordinates and `diameter_mm`, which is blank or negative where unknown."""
    path = Path(path).expanduser()
    numbers = [*COORDINATES, "diameter_mm"]
    table = read_spreadsheet(path, ["seriesuid", *numbers])
    places = pd.DataFrame({name: parse_numbers(find_column(table, name)) for name in numbers})
    places.insert(0, "seriesuid", find_column(table, "seriesuid"))
    incomplete = places[COORDINATES].isna().any(axis=1) | (places["seriesuid"] == "")
    if incomplete.any():
        raise UserError(
            f"Row {incomplete.idxmax()} of {path} lacks its seriesuid or a coordinate. Fill it in."
        )
    return places.reset_index(drop=True)
