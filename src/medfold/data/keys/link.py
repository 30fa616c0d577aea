"""Chooses among the keys, and links the rows that share a value of any."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from medfold.data.audit.neighbours import connect
from medfold.data.cases import text_column
from medfold.data.keys.columns import column_key_of, column_values
from medfold.data.keys.paths import keys_in_paths
from medfold.data.keys.patients import without_views
from medfold.data.keys.repeats import Key, Support, forms_small_groups, shares_label, told_apart
from medfold.data.sources.series import dicom_ids
from medfold.data.spreadsheet import find_column

VIEW_IDS = "the patient ids less the view"
_MOST_VIEWS = 6
_MOST_RELATIVES = 5


def link_rows(
    table: pd.DataFrame, rows: pd.DataFrame, labels: pd.Series, stated: bool
) -> tuple[np.ndarray, list[str]]:
    """The same number for the cases that belong together, and the names of the keys that say so.

    `rows` has the columns to look at. To patients that are `stated`, only a column called an id can add.
    """
    patients = pd.Series(text_column(table, "patient"), dtype=object)[lambda ids: ids != ""]
    parts = pd.Series(text_column(table, "partition"), dtype=object)
    columns = list(filter(None, (column_key_of(rows[name], labels, stated) for name in rows)))
    if stated:
        columns = [key for key in columns if key.support == Support.NAMED]
    columns = [key for key in columns if _patients_a_value(key.values, patients) <= _MOST_RELATIVES]
    # With the finest first, a column that runs across its groups shows itself.
    keys = [_in_patient_ids(patients, stated), *sorted(columns, key=lambda key: -key.values.nunique())]
    if not stated:
        if "path" in table:
            keys += _in_headers(table["path"].drop([] if patients.is_unique else patients.index), labels)
        keys += keys_in_paths(table["id"].drop_duplicates(), labels, parts)
    keys = [
        key if key.support == Support.NAMED else replace(key, values=told_apart(key.values, labels, parts))
        for key in keys
    ]
    return _choose(keys, _join(pd.factorize(table["id"])[0], patients), patients, labels)


def link_by(table: pd.DataFrame, rows: pd.DataFrame, names: tuple[str, ...]) -> tuple[np.ndarray, list[str]]:
    """As `link_rows`, by the columns that the user names."""
    groups, columns = np.arange(len(table)), [find_column(rows, name, "dataset.group_by") for name in names]
    for column in columns:
        groups = _join(groups, column_values(column))
    return groups, [f"the column {column.name}" for column in columns]


def _patients_a_value(values: pd.Series, patients: pd.Series) -> float:
    """A family's id is shared by a few patients; a probe's or a trial's by many."""
    return patients.reindex(values.index).groupby(values).nunique().mean()


def _in_patient_ids(patients: pd.Series, stated: bool) -> Key:
    """Some anonymisers give each view an id of its own, made from the patient's."""
    views = without_views(patients)
    if len(views) == 0 and not stated and patients.is_unique:
        views = patients.str.extract(r"^(.*\d)[-_. ](?:\d|[^\W\d_])$")[0].dropna()
        views = views[views.map(views.value_counts()) <= _MOST_VIEWS]
    return Key(VIEW_IDS, views, Support.NAMED)


def _in_headers(paths: pd.Series, labels: pd.Series) -> Iterator[Key]:
    """An anonymiser that blanks the patient's id, or draws one for each file, may leave these."""
    ids = dicom_ids(paths).dropna()
    for field, name in (("patient_name", "the DICOM patient names"), ("study", "the DICOM study ids")):
        values = column_values(ids[field].str.rstrip("^"))
        if forms_small_groups(values, labels):
            yield Key(name, values, Support.NAMED)


def _choose(
    keys: list[Key], groups: np.ndarray, patients: pd.Series, labels: pd.Series
) -> tuple[np.ndarray, list[str]]:
    """Take the best supported keys first, and then each that adds to them without chaining them up."""
    # Headers that give every file an id of its own may identify nobody, so other keys still count.
    covered = {len(keys) if patients.is_unique else -1: patients}
    start, used = groups, dict[int, str]()
    for place, key in sorted(enumerate(keys), key=lambda each: each[1].support):
        values = key.values
        if key.support == Support.DOUBTFUL:
            values = _not_in(values, covered.values())
        elif key.may_be_local and not _joins_like_labels(values, groups, labels):
            values = _not_in(values, (theirs for at, theirs in covered.items() if at < place))
        joined = _join(groups, values)
        if len(values) and not _collapses(groups, joined, values):
            if joined.max() < groups.max():
                alone = _join(start, values).max() == joined.max()
                used = ({} if alone else used) | {place: key.name}
            groups, covered[place] = joined, values
    return groups, list(dict.fromkeys(name for _, name in sorted(used.items())))


def _not_in(values: pd.Series, others: Iterable[pd.Series]) -> pd.Series:
    """Less the rows to which another key gives another value."""
    for theirs in others:
        theirs = theirs.reindex(values.index)
        values = values[theirs.isna() | (theirs == values)]
    return values


def _joins_like_labels(values: pd.Series, groups: np.ndarray, labels: pd.Series) -> bool:
    one_each = values[~pd.DataFrame({"value": values, "group": groups[values.index]}).duplicated()]
    return shares_label(one_each, labels)


def _collapses(before: np.ndarray, after: np.ndarray, values: pd.Series) -> bool:
    """Whether a key runs across the groups, as a scanner or slice number does, and so chains them."""
    rows, sizes = values.index, values.value_counts()
    fewest = min(len(sizes), len(np.unique(before[rows]))) / 2
    largest = max(len(before) / 10, 2 * sizes.max(), 2 * np.bincount(before).max())
    return len(np.unique(after[rows])) < fewest or np.bincount(after).max() > largest


def _join(groups: np.ndarray, values: pd.Series) -> np.ndarray:
    """Each value is a node beside the groups, tied to those that have it."""
    count, numbers = groups.max() + 1, pd.factorize(values)[0]
    ties = np.column_stack([groups[values.index], count + numbers])
    return connect(count + numbers.max(initial=-1) + 1, ties)[groups]
