"""Blocks of features that are columns of the cases: clinical ones, and ready-made ones."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from medfold.data.cases import FEATURE
from medfold.data.spreadsheet import optional_column
from medfold.data.text import as_numbers, is_missing, key, parse_numbers
from medfold.errors import UserError, first_few
from medfold.learners.fusion.inputs import Feature

MOST_CATEGORIES = 200
_MOSTLY = 0.9


def ready_made_block(table: pd.DataFrame) -> pd.DataFrame:
    names = {name: name.removeprefix(FEATURE) for name in table if name.startswith(FEATURE)}
    if not names:
        raise UserError("fusion.blocks=[table] needs ready-made features. Add dataset=features.")
    return table[list(names)].rename(columns=names).astype(float)


def clinical_block(table: pd.DataFrame, names: tuple[str, ...]) -> pd.DataFrame:
    return pd.concat([_encode(find_values(table, name), name) for name in dict.fromkeys(names)], axis=1)


def columns_for(
    table: pd.DataFrame, features: Sequence[Feature], clinical: Sequence[str]
) -> dict[str, pd.DataFrame]:
    """The blocks of new cases, with just a fitted model's columns. They may lack some of its categories."""
    blocks: dict[str, dict[str, pd.Series]] = defaultdict(dict)
    for _, kind, name in features:
        if kind == "table" or (kind == "clinical" and name in clinical):
            column = find_values(table, FEATURE * (kind == "table") + name)
            blocks[kind][name] = parse_numbers(column.fillna("").rename(name))
        elif kind == "clinical":
            column = find_values(
                table, source := max((c for c in clinical if name.startswith(f"{c}=")), key=len)
            )
            found = column.dropna().map(key) == key(name.removeprefix(f"{source}="))
            blocks[kind][name] = found.astype(float).reindex(table.index)
    return {kind: pd.DataFrame(block) for kind, block in blocks.items()}


def find_values(table: pd.DataFrame, name: str) -> pd.Series:
    # The cases rename a clinical column that has the name of one of their own.
    found = optional_column(table, f"clinical_{name}", name)
    if found is None:
        raise UserError(f"The model needs a column {name.removeprefix(FEATURE)}. Give a table that has it.")
    return found.mask(is_missing(found))


def _encode(column: pd.Series, name: str) -> pd.DataFrame:
    """The column as numbers, or as a column of 0 and 1 for each of its values."""
    if column.isna().all():
        raise UserError(f"The column {name} is empty. Fill it in, or take it out of fusion.clinical.")
    if (numbers := as_numbers(column)) is not None:
        return numbers.to_frame(name)
    if (numbers := as_numbers(column, _MOSTLY)) is not None and numbers.nunique() > 10:
        texts = column[numbers.isna()].dropna().unique()
        raise UserError(
            f"The column {name} holds numbers, but also {first_few(texts)}. "
            "Write plain numbers there, or leave those cells empty."
        )
    if column.nunique() > MOST_CATEGORIES:
        raise UserError(
            f"The column {name} holds {column.nunique():,} different texts, and the limit is "
            f"{MOST_CATEGORIES}. Merge them into fewer categories, or take it out of fusion.clinical."
        )
    return pd.get_dummies(column, prefix=name, prefix_sep="=", dtype=float).where(column.notna(), axis=0)
