"""Tells a number that counts files from one that names what they show. See `split_tokens` for `tokens`."""

import pandas as pd

from medfold.data.keys import words
from medfold.data.keys.repeats import agreement, forms_small_groups, repeated_share, restarts, shares_label
from medfold.data.keys.tokens import last_numbers

_FEW_IMAGES = 4


def ids_among(tokens: pd.DataFrame, labels: pd.Series, parts: pd.Series) -> pd.Series:
    """The tokens' values if they are ids, or with the `start` of their path if only then; else none."""
    values, whole = tokens["value"], tokens["start"] + tokens["value"]
    # Names that are the same up to and with the number differ after it, so it does not count them.
    leading = repeated_share(parts[tokens.index] + whole)
    if leading and _clashed(tokens, labels):
        whole = parts[tokens.index] + whole
    elif forms_small_groups(values, labels) and (
        leading >= repeated_share(values) / 2 or _means_one_thing(tokens, labels, parts)
    ):
        return values
    if not leading:
        return values[:0]
    # A class may count its few patients from 1. Two years or sides within each subtype are no such count.
    sizes = whole.value_counts()
    plausible = (sizes > 1).sum() >= 3 * tokens["start"].nunique() or sizes.max() <= _FEW_IMAGES
    return whole if plausible and forms_small_groups(whole, labels) else values[:0]


def is_long(values: pd.Series) -> pd.Series:
    return values.str.len() >= 5


def are_codes(tokens: pd.DataFrame) -> bool:
    return ((tokens["word"] != "") | is_long(tokens["value"])).mean() > 0.5


def name_variants(texts: pd.Series) -> bool:
    """Whether many of the texts speak of a changed copy or a view."""
    sample = texts.iloc[:: len(texts) // 200 + 1]
    variants = words.VARIANT | words.VIEW
    return sample.map(lambda text: not variants.isdisjoint(words.split_words(text))).mean() >= 0.25


def _clashed(tokens: pd.DataFrame, labels: pd.Series) -> bool:
    """Where counted files were merged, `108 (2)` is another `108`, and most classes have that number too."""
    renamed = tokens["after"].str.fullmatch(r"( ?\((?!1\))\d+\))?").mean() > 0.9
    classes = labels[tokens.index].groupby(tokens["value"]).transform("nunique")
    return renamed and classes.mean() > 1.5 and _count_up(tokens)


def _means_one_thing(tokens: pd.DataFrame, labels: pd.Series, parts: pd.Series) -> bool:
    """For a number that repeats only after other folders or words."""
    values, starts = tokens["value"], tokens["start"]
    if tokens["word"].isin(words.PATIENT).all() or _repeat_beyond_chance(values):
        return True
    if tokens["after"].nunique() > 1 and name_variants(tokens["after"]):
        return True  # A left and a right knee may well be in different classes.
    few_starts = starts.nunique() < values.nunique()
    if few_starts and (name_variants(starts) or _one_extends_another(starts)):
        return True
    if restarts(values, parts):
        return False
    if shares_label(values, labels):
        return few_starts or not _count_up(tokens)
    found, chance = agreement(values, labels)
    return are_codes(tokens) and found > chance / 2 and repeated_share(values) > 0.3 and not _count_up(tokens)


def _repeat_beyond_chance(values: pd.Series) -> bool:
    """Long numbers that are equal by chance, or by counting, differ by one about as often."""
    numbers = last_numbers(values[is_long(values)])
    return numbers.duplicated().sum() > 5 * ((numbers + 1).isin(numbers).sum() + 1)


def _count_up(tokens: pd.DataFrame) -> bool:
    """Whether many numbers have their successor after the same start."""
    numbers = last_numbers(tokens["value"])
    starts = tokens["start"][numbers.index]
    listed, following = (pd.MultiIndex.from_arrays([starts, numbers + step]) for step in (0, 1))
    return following.isin(listed).sum() > 0.3 * len(tokens)


def _one_extends_another(starts: pd.Series) -> bool:
    """As `warped_img` does `img`, within one folder."""
    distinct = [start.rpartition("/") for start in starts.unique()[:100]]
    return any(a[0] == b[0] and a != b and a[2].endswith(b[2]) for a in distinct for b in distinct)
