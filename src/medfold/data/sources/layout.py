"""Works out which level of folders holds the classes, and which the parts or patients."""

import re

import pandas as pd

from medfold.data.sources.partitions import partition_of

_MOST_CLASSES = 20
_ONLY_HOLDS_FILES = r"(?i)(images?|imgs?|data(set)?)"


def columns_from_folders(paths: pd.Series) -> pd.DataFrame:
    """`label` and `subfolder`, and `split` and `patient` where folders name them. Empty where one lacks."""
    levels = paths.str.rpartition("/")[0].str.split("/", expand=True).astype(object).fillna("")
    rows = pd.DataFrame(index=paths.index)
    # Parts lie above or just below the classes. Folders that all images share are only packaging.
    informative = [level for level in levels if _names(levels[level]).size > 1]
    parts = next((level for level in levels if _names_parts(levels[level])), None)
    if parts is not None and sum(level < parts for level in informative) < 2:
        rows["split"] = levels.pop(parts)
    within = rows.get("split", pd.Series("", paths.index))
    last = max(levels.columns, default=None)
    while len(levels.columns) and _is_packaging(levels.iloc[:, 0], within, levels.columns[0] == last):
        levels = levels.iloc[:, 1:]
    first, second = (levels.iloc[:, i] if i < levels.shape[1] else within.str[:0] for i in (0, 1))
    if _are_ids(first) and _are_classes(second, first):
        rows["patient"], first, second = first, second, within.str[:0]
    rows["label"] = first.where(within != "", "") if "split" in rows else first
    rows["subfolder"] = (within.map(_part_or_name) + "/" + second).str.lstrip("/").where(second != "", "")
    return rows.astype(object)


def _names(level: pd.Series) -> pd.Series:
    return level[level != ""].drop_duplicates()


def _names_parts(level: pd.Series) -> bool:
    parts = _names(level).map(partition_of)
    if (parts == "train").any():
        return len(parts) <= 6
    # `test positive` and `test negative` are classes.
    return len(parts) > 0 and parts.notna().all() and parts.is_unique


def _is_packaging(level: pd.Series, parts: pd.Series, innermost: bool) -> bool:
    """One folder in all, or one in each part, as in `train/train/`. The innermost may be the only class."""
    names = _names(level)
    if all(partition_of(name) or re.fullmatch(_ONLY_HOLDS_FILES, name) for name in names):
        return names.size == 1 or level.groupby(parts).nunique().max() == 1
    return names.size == 1 and not innermost


def _are_ids(level: pd.Series) -> bool:
    """Many names, or several that are numbered beyond what grades and stages are."""
    names = _names(level)
    numbered = names.str.contains(r"\d").all() and names.str.replace(r"\d+", "0", regex=True).nunique() < 3
    graded = names.str.contains(r"(?i)^\d$|grade|stage|class|type|level|rads").all()
    return len(names) > _MOST_CLASSES or (numbered and not graded and len(names) > 2)


def _are_classes(level: pd.Series, above: pd.Series) -> bool:
    """A few names, which come again in many of the folders above."""
    holders = above[level != ""].groupby(level).nunique()
    return (
        (level != "").mean() > 0.9
        and 2 <= len(holders) <= _MOST_CLASSES
        and holders.median() > 1
        and (len(holders) < _names(above).size)
    )


def _part_or_name(folder: str) -> str:
    return partition_of(folder) or folder
