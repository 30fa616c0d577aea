"""The clinical columns of the cases, in a form that shows no single patient."""

import re

import numpy as np
import pandas as pd

from medfold.data.text import as_numbers
from medfold.report.results import Results

FEWEST_PEOPLE = 5
"""A value that fewer patients share could identify them, and says nothing of a subgroup."""
MOST_VALUES = 12
NOT_GIVEN = "not given"
HIDING = (
    f"A value of fewer than {FEWEST_PEOPLE} patients is hidden, and so is the next rarest, "
    "so that it cannot be worked out from the total."
)
_AGE_BANDS = {"under 18": 18, "18 to 39": 40, "40 to 59": 60, "60 to 79": 80, "80 and over": np.inf}


def columns(results: Results) -> list[str]:
    names = dict.fromkeys([*results.manifest.data.clinical, "site"])
    return [name for name in names if name in results.cohort.cases]


def is_named(column: str, *words: str) -> bool:
    """Whether a word is in the name, so that `PatientAge` and `age_years` are ages and `stage` is none."""
    return any(word.lower() in words for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", column))


def measurements(results: Results, column: str) -> pd.Series | None:
    """The column as numbers, unless it holds text or a few codes."""
    numbers = as_numbers(results.cohort.cases[column], 0.9)
    if numbers is None or column == "site":
        return None
    return numbers if numbers.nunique() > MOST_VALUES or is_named(column, "age") else None


def categories(results: Results, column: str) -> dict[str, np.ndarray]:
    """A mask of the images for each common value or band of age, for all others, and for no value."""
    cohort, numbers = results.cohort, measurements(results, column)
    if numbers is not None and is_named(column, "age"):
        values = pd.cut(numbers, [0, *_AGE_BANDS.values()], labels=list(_AGE_BANDS), right=False)
    else:
        text = cohort.cases[column].astype("str").str.strip()
        values = text.groupby(text.str.casefold()).transform("first")
    sizes = pd.Series(cohort.people).iloc[cohort.main].groupby(values, observed=True).nunique()
    common = sizes[sizes >= FEWEST_PEOPLE].nlargest(MOST_VALUES).sort_index().index
    masks = {name: values == name for name in common}
    masks |= {"all others": values.notna() & ~values.isin(common), NOT_GIVEN: values.isna()}
    return {name: mask.to_numpy() for name, mask in masks.items()} if len(common) else {}


def hidden(results: Results, masks: dict[str, np.ndarray], rows: np.ndarray) -> set[str]:
    """The categories that must not be shown among these images."""
    people = results.cohort.people[rows]
    sizes = {name: len(set(people[mask[rows]])) for name, mask in masks.items() if name != NOT_GIVEN}
    rarest_first = sorted((name for name in sizes if sizes[name]), key=sizes.__getitem__)
    names = [name for name in rarest_first if sizes[name] < FEWEST_PEOPLE]
    if len(names) == 1 or 0 < sum(sizes[name] for name in names) < FEWEST_PEOPLE:
        names = rarest_first[: len(names) + 1]
    return set(names)
