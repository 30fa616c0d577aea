import math

from medfold.config.keys import convert
from medfold.papers.cells import fill
from medfold.papers.measure.measured import Figure, Measured
from medfold.papers.schema import Layout
from medfold.papers.write import published_table

FIGURES = {"a": Figure(0.8, 0.1, (0.6, 0.9)), "b": Figure(math.nan), "own": Figure(0.5)}
SOURCE = Measured(lambda select: FIGURES.get(select.class_), classes=("A", "b", "own"))


def table(columns, rows, **others):
    layout = convert({"title": "T", "columns": columns, "rows": rows, **others}, Layout)
    return published_table("t", layout, fill(layout, {"study": SOURCE}), [])


def test_each_kind_of_cell():
    rows = {
        "found": {"class": "a", "published": "82.50 ± 1.00"},
        "undefined": {"class": "b", "published": "70"},
        "other class": {"class": "c", "published": "60"},
        "no data": {"source": "other", "published": "50"},
        "left out": {"absent": "it needs readers.", "published": "<40"},
    }
    select = {"scale": 100, "decimals": 1}
    result = table({"X": {"spread": "t"}}, rows, select=select, sources={"study": {}, "other": {}})
    assert result.rows == [
        ["found", "82.50 ± 1.00", "80.0 ± 10.0 [60.0, 90.0]", "-2.5"],
        ["undefined", "70", "undefined", "n/a"],
        ["other class", "60", "n/a", "n/a"],
        ["own (this data)", "n/a", "50.0", "n/a"],
        ["no data", "50", "not run", "n/a"],
        ["left out", "<40", "not built", "n/a"],
    ]
    assert "Not built: it needs readers." in result.notes


def test_a_wide_table_has_three_lines_a_row():
    columns = {name: {"class": "a"} for name in "WXYZ"}
    assert table(columns, {"r": {"published": "0.7 | | 0.8 | 1"}}).rows == [
        ["r", "published", "0.7", "n/a", "0.8", "1"],
        ["", "ours", *["0.800"] * 4],
        ["", "difference", "+0.100", "n/a", "+0.000", "-0.200"],
    ]
