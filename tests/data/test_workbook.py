import zipfile

import openpyxl
import pytest
import xlwt
from PIL import Image

from medfold.config.schema.dataset import Columns, Dataset
from medfold.data.sources.table import read_table
from medfold.data.spreadsheet import read_spreadsheet
from medfold.data.text import is_missing, parse_numbers
from medfold.errors import UserError

HEADER = ["image", "label", "patient", "size"]
CELLS = [["Title"], [], HEADER, ["a.png", "bénin", "007", 1.5], ["b.png", "None", 123456789012, ""]]


def save_xlsx(path, sheets, change=lambda book: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(path)


def save_xls(path, sheets):
    book = xlwt.Workbook()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for number, row in enumerate(rows):
            for column, cell in enumerate(row):
                sheet.write(number, column, cell)
    book.save(path)


def save_ods(path, sheets, active=""):
    def cell(value):
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        return f"<table:table-cell office:value-type={kind}><text:p>{value}</text:p></table:table-cell>"

    def table(name):
        rows = (
            f"<table:table-row>{''.join(map(cell, row or ['']))}</table:table-row>" for row in sheets[name]
        )
        return f'<table:table table:name="{name}">{"".join(rows)}</table:table>'

    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f"<office:body>{''.join(map(table, sheets))}</office:body>")
        item = f'<config:config-item config:name="ActiveTable">{active}</config:config-item>'
        archive.writestr("settings.xml", item)


@pytest.fixture
def read(tmp_path):
    def save_and_read(sheets, *changes, save=save_xlsx, sheet=None):
        save(tmp_path / "table", sheets, *changes)
        return read_spreadsheet(tmp_path / "table", ["image", "label"], sheet)

    return save_and_read


@pytest.mark.parametrize("save", [save_xlsx, save_xls, save_ods])
def test_each_format_is_read_from_the_sheet_that_has_the_columns(read, save):
    table = read({"About": [["Notes", "by"], ["x", "y"]], "Scans": CELLS}, save=save)
    assert list(table) == HEADER
    assert table.T.to_dict("list") == {
        4: ["a.png", "bénin", "007", "1.5"],
        5: ["b.png", "None", "123456789012", ""],
    }
    assert not table.attrs["notes"]


def test_the_sheet_that_the_user_sees_is_read(read):
    sheets = {name: [HEADER, ["a.png", name]] for name in ("old", "new", "other")}
    hidden = read(sheets, lambda book: setattr(book["old"], "sheet_state", "hidden"))
    assert hidden["label"].tolist() == ["new"]
    assert "new of the table was read, and not other" in hidden.attrs["notes"][0]
    assert read(sheets, lambda book: setattr(book, "active", 2))["label"].tolist() == ["other"]
    assert read(sheets, "new", save=save_ods)["label"].tolist() == ["new"]
    assert read(sheets, sheet="other")["label"].tolist() == ["other"]
    with pytest.raises(UserError, match="Did you mean other"):
        read(sheets, sheet="othr")


def test_merged_cells_name_their_column_and_fill_their_rows(read):
    def merge(book):
        for cells in ("A1:A2", "B1:C1", "D1:D2", "A3:A4"):
            book.active.merge_cells(cells)

    header = [["Patient ID", "Scan", "", "split"], ["", "image", "label", ""]]
    table = read({"Scans": [*header, ["P1", "a.png", "x", "train"], ["", "b.png", "y", "train"]]}, merge)
    assert list(table) == ["Patient ID", "image", "label", "split"]
    assert table["Patient ID"].to_dict() == {3: "P1", 4: "P1"}


def test_error_cells_are_missing_values(read):
    rows = [HEADER, ["a.png", "#N/A", 1, "#DIV/0!"], ["b.png", "x", 2, 3]]
    table = read({"Sums": [["#REF!", "#VALUE!"]], "Scans": rows})
    assert (
        is_missing(table["label"]).tolist() == parse_numbers(table["size"]).isna().tolist() == [True, False]
    )


def test_ids_that_excel_shows_alike_are_refused(read):
    rows = [HEADER, ["a.png", "x", "0005"], ["b.png", "x", 5]]
    with pytest.raises(UserError, match=r"Row 2 .*'0005', and row 3 the number 5 .*leading zeros"):
        read({"Scans": rows}, lambda book: setattr(book.active["C3"], "number_format", "0000"))


def test_a_label_table_with_no_header_gives_a_case_a_row(tmp_path):
    rows = [[f"{number}.png", label] for number, label in enumerate(["rare", "common", "common"])]
    for name, _ in rows:
        Image.new("L", (8, 8)).save(tmp_path / name)
    save_xls(tmp_path / "labels.xls", {"Scans": rows})
    dataset = Dataset(table=str(tmp_path / "labels.xls"), columns=Columns(image="column_1", label="column_2"))
    assert read_table(dataset, tmp_path).table[["id", "label"]].to_numpy().tolist() == rows
