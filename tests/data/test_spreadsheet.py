import csv

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medfold.data import spreadsheet
from medfold.data.spreadsheet import find_column, read_spreadsheet
from medfold.errors import UserError

CLEAN = [["a.png", "None", "007", "1.5"], ["b.png", "NA", "7", ""]]
HEADER = ["image", "label", "patient", "size"]


def read(tmp_path, content):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_spreadsheet(path, ["image", "label"])


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("\ufeffimage,label,patient,size\r\na.png,None,007,1.5\r\nb.png,NA,7,\r\n", [2, 3]),
        ("sep=;\nimage;label;patient;size\na.png;None;007;1.5\n;;;\nb.png;NA;7\n", [3, 5]),
        (
            "A, B, C, D, E\n\nimage\tlabel\tpatient\tsize\na.png\tNone\t007\t1.5\nb.png\tNA\t7",
            [4, 5],
        ),
        (',image, label, patient, size,\n0,a.png , "None",007,1.5,\n1,b.png,NA,7,,\n', [2, 3]),
        ("image,label,patient,size\na.png,None,007,1.5\nimage,label,patient,size\nb.png,NA,7,\n", [2, 4]),
    ],
)
def test_saved_forms_give_the_clean_table_with_the_files_row_numbers(tmp_path, text, rows):
    table = read(tmp_path, text)
    assert (list(table), table.to_numpy().tolist(), list(table.index)) == (HEADER, CLEAN, rows)


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(tmp_path):
    with pd.ExcelWriter(tmp_path / "table.xlsx") as book:
        pd.DataFrame([["Notes"]]).to_excel(book, sheet_name="About", index=False)
        cells = [
            ["Title", "", "", ""],
            [""] * 4,
            HEADER,
            ["a.png", "None", "007", 1.5],
            ["b.png", "NA", 7, None],
        ]
        pd.DataFrame(cells).to_excel(book, sheet_name="Scans", index=False, header=False)
    table = read_spreadsheet(tmp_path / "table.xlsx", ["image"])
    assert (table.to_numpy().tolist(), list(table.index)) == (CLEAN, [4, 5])
    with pytest.raises(UserError, match="Did you mean Scans"):
        read_spreadsheet(tmp_path / "table.xlsx", ["image"], "Scan")


@given(
    st.lists(
        st.tuples(*[st.text('aé胸 ,;\t"\n0', min_size=1).map(lambda text: f"x{text}x")] * 2), min_size=1
    ),
    st.sampled_from(",;\t"),
)
def test_any_text_survives(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("image", "label"), *rows])
    assert list(read_spreadsheet(path, ["image", "label"]).itertuples(index=False, name=None)) == rows


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows"),
        ("image,label\n", "no rows"),
        ("image,label\na.png,mild, early\n", "Row 2 .* more cells"),
        ('image,label\na.png,"mild\nb.png,severe\n', "Row 2 .* never closed"),
        ("image,label\né.png,a\n".encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(UserError, match=cause):
        read(tmp_path, content)


def test_a_table_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheet, "MAX_MEGABYTES", 1)
    with pytest.raises(UserError, match="over 1 MB"):
        read(tmp_path, "image,label\n" * 100_000)


def test_columns_are_found_whatever_their_case_and_spacing(tmp_path):
    table = read(tmp_path, "Image,Patient ID,label,label\na.png,1,x,y\n")
    assert find_column(table, "patient_id").tolist() == ["1"]
    with pytest.raises(UserError, match="Did you mean Image"):
        find_column(table, "imgae")
    with pytest.raises(UserError, match="2 columns"):
        find_column(table, "label")
