"""Joins the marks of `medfold nodules` to a table of patients."""

from pathlib import Path

import pandas as pd

from medfold.data.spreadsheet import find_column, optional_column, read_spreadsheet
from medfold.data.text import parse_numbers
from medfold.errors import UserError
from medfold.nodules.risk.fields import TEXTURE

_KEYS = {"seriesuid": ("seriesuid",), "patient": ("patient", "patient_id")}


def summarise_marks(patients: pd.DataFrame, path: Path, threshold: float) -> pd.DataFrame:
    """For each row of `patients`, what its scan's marks of at least this probability amount to.

    `solid_nodules` and `nodule_count` count them; `diameter_mm` and `texture` describe the largest.
    `problem` says why a row has none of these.
    """
    table = read_spreadsheet(path, ["seriesuid", "probability", "diameter_mm", "texture"])
    role, wanted = _join_key(patients)
    marks = pd.DataFrame(
        {
            "key": find_column(table, role),
            "scan": find_column(table, "seriesuid"),
            "texture": find_column(table, "texture").map(TEXTURE.parse),
            **{name: parse_numbers(find_column(table, name)) for name in ("probability", "diameter_mm")},
        }
    )
    # Left out, such a mark would read as "no solid nodule".
    if (unusable := marks["texture"].isna() | ~marks["probability"].between(0, 1)).any():
        raise UserError(
            f"Row {unusable.idxmax()} of {path} needs a probability from 0 to 1, and a texture that is "
            f"{TEXTURE.expected}. Correct or delete it."
        )
    if role == "patient":  # a volume file names no patient, so its own name stands in
        marks["key"] = marks["key"].where(marks["key"] != "", marks["scan"])
    if not wanted.isin(marks["key"]).any():
        raise UserError(f"No {role} of the table is in {path}, which has, for one, {marks['key'].iloc[0]!r}.")

    scan_counts = wanted.map(marks.groupby("key")["scan"].nunique())
    found = marks[marks["probability"] >= threshold].sort_values(
        "diameter_mm", ascending=False, kind="stable"
    )
    solid = found[found["texture"] == "solid"]
    largest = found.drop_duplicates("key").set_index("key")
    summary = pd.DataFrame(
        {
            "solid_nodules": wanted.map(solid["key"].value_counts()).fillna(0).astype("Int64"),
            "nodule_count": wanted.map(found["key"].value_counts()).fillna(0).astype("Int64"),
            "diameter_mm": wanted.map(largest["diameter_mm"]),
            "texture": wanted.map(largest["texture"]),
        }
    ).where(scan_counts == 1)
    problems = {0: "no scan in the marks", 1: ""}
    several = "several scans: add a seriesuid column"
    return summary.assign(problem=[problems.get(count, several) for count in scan_counts.fillna(0)])


def _join_key(patients: pd.DataFrame) -> tuple[str, pd.Series]:
    for role, names in _KEYS.items():
        if (column := optional_column(patients, *names)) is not None:
            return role, column
    raise UserError("To join marks, the table needs a column named seriesuid or patient.")
