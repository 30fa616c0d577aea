import csv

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


@given(
    st.lists(
        st.tuples(*[st.text('aé胸 ,;\t"\n0', min_size=1).map(lambda text: f"x{text}x")] * 2), min_size=1
    ),
    st.sampled_from(",;\t"),
)
def test_any_text_survives_unless_its_lines_could_be_rows(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("image", "label"), *rows])
    try:
        assert list(read_spreadsheet(path, ["image", "label"]).itertuples(index=False, name=None)) == rows
    except UserError as error:
        assert "makes one cell" in str(error)
        assert any("\n" in "".join(row) and separator in "".join(row) for row in rows)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows"),
        ("image,label\n", "no rows"),
        ("image,label\na.png,mild, early\n", "Row 2 .* more cells"),
        ('image,label\na.png,"mild\nb.png,severe\n', "lines 2 to 3"),
        ('image,label,notes\na.png,x,"big\nb.png,y,\nc.png,x,5" wide\nd.png,y,\n', "lines 2 to 4"),
        ('image,notes,label\na.png,"big,x\nb.png,,y\nc.png,5",x\nd.png,,y\n', "lines 2 to 4"),
        ("a.png,x\nimage,label\nk.png,x\nl.png,y\n", "Row 1 .* above the header"),
        ("image,label,size\na.png,x,1\nTotal,,1\n", "Row 3 .*Total"),
        ("image,label\nü.png,a\n".encode("cp850"), "CSV UTF-8"),
        (b"PK\x03\x04 cut short", "cannot be read as a workbook"),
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


@pytest.mark.parametrize("encoding", ["cp1252", "utf_8", "utf_8_sig", "utf_16"])
@pytest.mark.parametrize("label", ["bénin", "São João", "Ødegård", "5 mm² €"])
@pytest.mark.parametrize(("separator", "end"), [(",", "\r\n"), ("\t", "\r")])
def test_excels_text_exports_keep_their_letters(tmp_path, encoding, label, separator, end):
    text = f"image{separator}label{end}a.png{separator}{label}{end}"
    assert read(tmp_path, text.encode(encoding))["label"].tolist() == [label]


@given(st.text(st.characters(categories=["L", "S"]), min_size=1, max_size=3), st.sampled_from([1, 300]))
def test_utf_8_is_never_taken_for_another_encoding(tmp_path_factory, word, count):
    table = read(tmp_path_factory.getbasetemp(), f"{word}1,image,label\n" + f"胸,a.png,{word}\n" * count)
    assert table.iloc[-1].to_dict() == {f"{word}1": "胸", "image": "a.png", "label": word}


@pytest.mark.parametrize("labels", [["inflamação", "normal"], ["bösartig", "Größe"]])
def test_western_text_is_read_in_each_of_excels_encodings(tmp_path, labels):
    text = f"image,label\r\na.png,{labels[0]}\r\nb.png,{labels[1]}\r\n"
    for encoding in ("utf_8", "utf_8_sig", "utf_16", "cp1252"):
        assert read(tmp_path, text.encode(encoding))["label"].tolist() == labels


def test_quotes_and_line_breaks_that_join_no_rows_are_kept(tmp_path):
    table = read(tmp_path, 'image,label,notes\na.png,x,5" wide\nb.png,y,"two\nlines, short"\nc.png,x,\n')
    assert table["notes"].tolist() == ['5" wide', "two\nlines, short", ""]


@pytest.mark.parametrize(
    "text",
    [
        "a.png,benign\nb.png,malignant\nc.png,malignant\n",
        "0a1f,2\n9bc3,0\n77de,1\n",
        "ISIC_01,nv,,NA\nISIC_02,mel,back,61\nISIC_03,nv,face,45\n",
        "ISIC_01,nv,,,\nISIC_02,mel,back,61,f\nISIC_03,nv,face,45,m\n",
        "a.png;1,5;2,5\nb.png;3,5;4,5\nc.png;1,0;2,0\n",
        "5 a.png negative\n5 b.png positive\n6 c.png negative\n",
    ],
)
def test_a_table_with_no_header_keeps_every_row(tmp_path, text):
    table = read(tmp_path, text)
    assert list(table.index) == [1, 2, 3]
    assert list(table)[:2] == ["column_1", "column_2"]
    assert text.startswith(
        table.at[1, "column_1"] + text[len(table.at[1, "column_1"])] + table.at[1, "column_2"]
    )


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("File,Finding,2019,2020", "File,Finding,2019,2020"),
        ("Export\nBy,Radiology\n\nFile,Finding,T1,T2", "File,Finding,T1,T2"),
        ("File,Finding,,Size", "File,Finding,column_3,Size"),
        ("Scan,,Patient ID,split\nimage,label,,", "image,label,Patient ID,split"),
        ("image,label,Clinical,\n,,age,size", "image,label,age,size"),
        ("image,Clinical,,Patient ID\n,label,age,", "image,label,age,Patient ID"),
        ("File,Finding,Clinical,\n,,age,size", "File,Finding,age,size"),
        ("File,Clinical,,\n,Finding,age,size", "File,Finding,age,size"),
        (",,Left,Right\nimage,label,size,size", "image,label,Left size,Right size"),
        ("image,label,age,size\n,,years,mm", "image,label,age,size"),
    ],
)
def test_a_header_of_any_shape_loses_no_row_or_column(tmp_path, header, names):
    table = read(tmp_path, f"{header}\na.png,x,61,1\nb.png,y,45,2\nc.png,x,50,3\n")
    assert (",".join(table), table.iloc[:, 2].tolist()) == (names, ["61", "45", "50"])


def test_columns_named_by_position_mean_that_there_is_no_header(tmp_path):
    (tmp_path / "table.csv").write_text("first,rare\nsecond,common\n")
    assert len(read_spreadsheet(tmp_path / "table.csv", ["column_1", "Column 2"])) == 2


def test_a_value_that_equals_an_expected_name_makes_no_header(tmp_path):
    table = read(tmp_path, "file,kind\na.png,scan\nb.png,image\nc.png,scan\n")
    assert (list(table), len(table)) == (["file", "kind"], 3)


@pytest.mark.parametrize(("name", "count"), [("label", 1), ("Tissue", 10)])
def test_numbers_may_name_columns(tmp_path, name, count):
    assert list(read(tmp_path, f"0,1,{name}\n" + "0.5,1,x\n2,0.1,y\n" * count)) == ["0", "1", name]


def test_a_first_row_with_gaps_is_not_taken_for_a_header(tmp_path):
    table = read(tmp_path, "image,label,age,\n,x,refused,call back\nb.png,x,45,\nc.png,y,50,\n")
    assert list(table.index) == [2, 3, 4]


@given(
    st.lists(
        st.tuples(*[st.sampled_from(["", "x", "y", "NA", "7", "0.5", "P1", "some words"])] * 3), min_size=1
    ),
    st.sampled_from(["image,label,age,notes", "File,Finding,,Notes", "Scans\n\nimage,label,age,", ""]),
)
def test_no_row_is_lost_whatever_its_cells(tmp_path_factory, rows, header):
    files = [f"{number}.png" for number in range(len(rows) + 2)]
    lines = [",".join([file, *row]) for file, row in zip(files, [*rows, *[["x", "7", "y"]] * 2], strict=True)]
    assert read(tmp_path_factory.getbasetemp(), "\n".join([header, *lines])).iloc[:, 0].tolist() == files
