import numpy as np
import pandas as pd
import pytest

from medfold.data.text import as_numbers, check_ids, is_missing, parse_numbers, unify
from medfold.errors import UserError


def test_words_for_a_missing_value_are_told_from_classes():
    missing = [
        "",
        None,
        np.nan,
        "n/a",
        "NA",
        "N.A.",
        "#N/A",
        "Not Available",
        "#DIV/0!",
        "#NAME?",
        "#NV",
        "NaN",
    ]
    values = ["None", "unknown", "-", "0", 0, "no", "nasal", "#1", "#A"]
    assert is_missing(pd.Series(missing + values)).tolist() == [True] * len(missing) + [False] * len(values)


def test_a_column_is_numeric_by_the_share_of_numbers_among_its_values():
    np.testing.assert_array_equal(as_numbers(pd.Series(["1,5", "NA", None, "?"])), [1.5, *[np.nan] * 3])
    mostly = pd.Series(["1", "2", "3", "large", "n/a"])
    assert as_numbers(mostly) is None
    assert as_numbers(mostly, 0.75).count() == 3
    assert as_numbers(pd.Series(["", "NA"])) is None


def test_numbers_take_a_point_or_a_comma():
    numbers = parse_numbers(
        pd.Series(["1,5", "2.25", "-3", "1,250", "", "N/A", "1.200,5", "1,200.5", "1 200"])
    )
    np.testing.assert_array_equal(numbers, [1.5, 2.25, -3, 1.25, np.nan, np.nan, 1200.5, 1200.5, 1200])


@pytest.mark.parametrize(
    ("cells", "cause"),
    [(["800", "1,250"], "thousands"), (["0,5", "1.250"], "thousands"), (["8", "5 mm"], "plain")],
)
def test_a_doubtful_number_names_its_row(cells, cause):
    with pytest.raises(UserError, match=f"Row 9 .*{cause}"):
        parse_numbers(pd.Series(cells, index=[8, 9], name="size"))


def test_spellings_of_one_value_are_unified():
    values = pd.Series(["Benign", "benign ", "BENIGN.", "Benign", "1", "1.0", "007", "7"])
    assert unify(values).tolist() == ["Benign"] * 4 + ["1", "1", "007", "7"]
    assert unify(pd.Series(["be\N{COMBINING ACUTE ACCENT}nin"])).item() == "bénin"


@pytest.mark.parametrize(
    ("spoilt", "cause"),
    [("1.23456E+11", "rounded"), ("1,2E+11", "rounded"), ("12-Mar", "date"), ("2026-03-12", "date")],
)
def test_ids_that_a_spreadsheet_changed_are_refused(spoilt, cause):
    with pytest.raises(UserError, match=f"Row 3 .*'patient'.*{cause}"):
        check_ids(pd.Series(["14-33", spoilt, "123456789012"], index=[2, 3, 4], name="patient"))


@pytest.mark.parametrize("ids", [["007", "7", "12E10"], ["2019-01-12", "2019-01-113"], ["2019-01-12"], []])
def test_sound_ids_pass(ids):
    assert check_ids(pd.Series(ids, dtype=object)) is None
