"""Tests of how a key's values repeat. A key is a Series of text, with no row where it has no value."""

from dataclasses import dataclass
from enum import IntEnum
from string import digits

import numpy as np
import pandas as pd

from medfold.data.keys.tokens import last_numbers

FEWEST_GROUPS = 8
_FEWEST_NAMES = 10
_COMMONEST_NAME = 0.15


class Support(IntEnum):
    """Why a key is taken for an id, from the best reason to the weakest."""

    NAMED = 0
    """It is called one."""
    CODED = 1
    """Its values look like codes, and images that share one share their label."""
    REPEATS = 2
    DOUBTFUL = 3
    """It may as well count an image's copies."""


@dataclass(frozen=True)
class Key:
    name: str
    """Where it was found, as in `the column lesion_id`. Reports show it, so it holds no value."""
    values: pd.Series
    support: Support = Support.REPEATS
    may_be_local: bool = False
    """It may count within a key before it: nodule 2 of one exam is not nodule 2 of another."""


def forms_small_groups(values: pd.Series, labels: pd.Series, fewest: int = FEWEST_GROUPS) -> bool:
    """Classes, scanners and the first numbers of a counter each take a large share of all `labels`' rows."""
    sizes = values.value_counts()
    if len(sizes) > FEWEST_GROUPS and 4 * sizes.iloc[1] < sizes.iloc[0] < 0.6 * len(labels):
        sizes = sizes.iloc[1:]  # One patient has far more images than any other.
    return (
        3 <= len(sizes) <= values.nunique() < len(values)
        and sizes.max() <= max(2 * len(labels) / fewest, 2)
        and sizes.mean() <= max(len(labels) / fewest, 2)
        and not _is_class(values, labels[values.index])
    )


def may_be_names(values: pd.Series, labels: pd.Series) -> bool:
    """Words are more often subtypes than people, so they must be many, and all rare."""
    sizes = values.value_counts()
    many = sizes.mean() <= len(labels) / _FEWEST_NAMES and sizes.max() <= _COMMONEST_NAME * len(labels)
    return many and forms_small_groups(values, labels)


def agreement(values: pd.Series, labels: pd.Series) -> tuple[float, float]:
    """The share of pairs with one label: among rows that share a value, and among all."""
    numbers, classes = pd.factorize(values)[0], labels[values.index].to_numpy()
    both = numbers * (classes.max() + 1) + classes
    return _pairs(both) / max(_pairs(numbers), 1), _pairs(classes) / max(_pairs(np.zeros(len(values))), 1)


def shares_label(values: pd.Series, labels: pd.Series) -> bool:
    """Whether rows with one value nearly always have one label, which chance does not explain."""
    found, chance = agreement(values, labels)
    return found - chance > 0.7 * (1 - chance) and chance ** (len(values) - values.nunique()) < 0.001


def counts_from_one(values: pd.Series, first: float = 1) -> bool:
    """Whether the values' numbers start at `first` or before, with hardly a gap."""
    distinct = values.drop_duplicates()
    numbers, schemes = last_numbers(distinct), distinct.str.rstrip(digits).nunique()
    if len(numbers) < len(distinct) or schemes > max(len(distinct) / 5, 2):
        return False
    return numbers.min() <= first and numbers.nunique() >= 0.9 * (numbers.max() - first + 1)


def restarts(values: pd.Series, scopes: pd.Series) -> bool:
    """Whether the numbering starts anew, at the same number, in each class or supplied part."""
    by_scope = values.groupby(scopes[values.index])
    first = max(1, last_numbers(values.drop_duplicates()).min())
    return by_scope.ngroups > 1 and all(counts_from_one(each, first) for _, each in by_scope)


def told_apart(values: pd.Series, labels: pd.Series, parts: pd.Series) -> pd.Series:
    """Where each supplied part or class counts from 1, a number on both sides of the split is no leak."""
    parts = parts[values.index]
    if parts.nunique() < 2 or parts.groupby(values).nunique().max() < 2:
        return values
    # A split of single images also has every number in every part, but then about equally many.
    counts = values.groupby(parts).nunique()
    if restarts(values, parts) and counts.min() < 0.8 * counts.max():
        return parts + "/" + values
    return labels[values.index].astype(str) + "/" + values if restarts(values, labels) else values


def repeated_share(values: pd.Series) -> float:
    return values.duplicated(keep=False).mean()


def _is_class(values: pd.Series, labels: pd.Series) -> bool:
    """Another name for the label: hardly any class has two values, and no value has two classes."""
    pairs = len(pd.DataFrame({"value": values, "label": labels}).drop_duplicates())
    return pairs == values.nunique() < 1.5 * labels.nunique()


def _pairs(numbers: np.ndarray) -> int:
    sizes = np.unique(numbers, return_counts=True)[1]
    return int((sizes * (sizes - 1)).sum())
