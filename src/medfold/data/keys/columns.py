"""Finds ids among a table's columns."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from medfold.data.keys import repeats, words
from medfold.data.keys.patients import without_placeholders, without_views
from medfold.data.keys.repeats import Key, Support, forms_small_groups, may_be_names, shares_label
from medfold.data.keys.tokens import DATE
from medfold.data.text import check_ids, column_key, unify

_CODE = r"[^\W\d_]+[-_ ]?\d{3}.*|\d+(?:\.\d+){5,}|[\da-fA-F-]{16,}|\d{5,}|0\d+|\d+[-_/]\d{3}.*"
"""Such as HAM_0118, a DICOM UID, a hash, 4410932, 007 and 12-0345."""
_PARTICULAR = r"[^\W\d_]+[-_ ]?\d{4}.*|[\da-fA-F.-]{16,}"
_MOST_IMAGES = 20
"""How many images a value may have on average if only its repeats speak for it."""
_FEWEST_SOURCES = 5
_MANY = 20
_SAMPLE = 500


def names_an_id(name: str) -> bool:
    """True of `lesion_id`, `StudyInstanceUID` and `Case`, but not of `site_id` or `lesion size`."""
    found = words.split_words(name)
    if found[-1:] in (["uid"], ["uuid"]):
        return True
    if not found or not words.NO_ID.isdisjoint(found):
        return False
    things = words.THING | words.PATIENT | words.SHORT_PATIENT
    if found[-1] in words.NUMBER:
        return found == ["name"] or not things.isdisjoint(found)
    return found[-1] in words.ID | words.THING | words.PATIENT


def column_key_of(column: pd.Series, labels: pd.Series, named_only: bool) -> Key | None:
    """The column as a key, if it holds ids. Ages and sizes repeat too, so repeating is not enough."""
    name = str(column.name)
    named, found = names_an_id(name), words.split_words(name)
    if named_only and not named:
        return None
    if named and not named_only and len(views := without_views(column.astype(str))) > len(column) / 2:
        column = views.reindex(column.index, fill_value="").rename(name)
    if column.is_unique or _is_measured(column.iloc[:: len(column) // _SAMPLE + 1]):
        return None
    values = column_values(column)
    if (values == "0").sum() > 20 * len(values) / max(values.nunique(), 1):
        values = values[values != "0"]  # It stands for none.
    # Tiles or frames may come from only a handful of slides or clips.
    surely = named and not words.SOURCE_OF_MANY.isdisjoint(found)
    if not forms_small_groups(values, labels, _FEWEST_SOURCES if surely else repeats.FEWEST_GROUPS):
        return None
    if _counts(values) or (support := _support(name, values, labels)) is None:
        return None
    if named:
        check_ids(column[values.index])
    return Key(f"the column {name}", values, support)


def coded_columns(rows: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """The columns of ids that are too particular for another data set to have them by chance."""
    for name, cells in rows.items():
        if names_an_id(str(name)) and len(codes := cells[cells.astype(str).str.fullmatch(_PARTICULAR)]):
            yield column_key(str(name)), codes.str.lower()


def column_values(column: pd.Series) -> pd.Series:
    return unify(without_placeholders(column)[lambda cells: cells != ""])


def _is_measured(sample: pd.Series) -> bool:
    cells = sample[sample != ""].astype(str)
    fractions = cells.str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*(?:e-?\d+)?|-\d\d+")
    return fractions.mean() > 0.2 or cells.str.replace("/", "-").str.match(DATE.pattern).mean() > 0.9


def _support(name: str, values: pd.Series, labels: pd.Series) -> Support | None:
    distinct, found = pd.Series(values.unique()), words.split_words(name)
    coded = distinct.str.fullmatch(_CODE).mean() > 0.8
    numbered = distinct.str.contains(r"\d").mean() > 0.8
    if names_an_id(name):
        if coded or not words.FAMILY.isdisjoint(found):
            return Support.NAMED
        # Plain numbers may count a patient's visits or lesions, and plain words may be kinds of lesion.
        return Support.REPEATS if numbered or may_be_names(values, labels) else None
    consistent, small = shares_label(values, labels), len(values) <= _MOST_IMAGES * len(distinct)
    if not may_be_names(values, labels) or not (small or coded):
        return None
    # A `Hospital Number` may be the hospital's or the patient's, and only the values can tell.
    called_number = not words.ID.isdisjoint(found[-1:])
    plainly_ids = numbered and len(distinct) >= _MANY and sum([coded, called_number, consistent]) >= 2
    if not plainly_ids and not words.NO_ID.isdisjoint(found):
        return None
    if coded and ((called_number and small) or (consistent and not distinct.str.isdigit().all())):
        return Support.CODED
    in_a_row = (values == values.shift()).sum() > 0.9 * values.duplicated().sum()
    plain = coded or in_a_row or (numbered and repeats.counts_from_one(values))
    return Support.DOUBTFUL if consistent or (plain and repeats.repeated_share(values) > 0.3) else None


def _counts(values: pd.Series) -> bool:
    """Everyone has a first visit and fewer a tenth, whereas patient 1 has no more images than patient 10."""
    sizes = values.value_counts()
    if not sizes.index.str.fullmatch(r"\d{1,3}").all():
        return False
    by_number = sizes.set_axis(sizes.index.astype(int)).sort_index()
    trend = np.corrcoef(np.arange(len(sizes)), by_number.rank())[0, 1] if sizes.nunique() > 2 else 0
    return by_number.index[0] <= 1 and trend < -0.7 and by_number.iloc[0] > 2.5 * sizes.mean()
