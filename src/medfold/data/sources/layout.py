"""Works out which level of folders holds the classes, and which the parts or patients."""

import pandas as pd

from medfold.data.classes import tells_health
from medfold.data.keys.words import split_words
from medfold.data.sources.partitions import partition_of

MOST_CLASSES = 20
_FEWEST_PATIENTS = 5
_PACKAGING = {"image", "images", "img", "imgs", "data", "dataset", "set", "sets", "unknown", "unlabeled"}
_BATCHES = {"fold", "part", "batch", "set", "subset", "site", "center", "centre", "hospital"}


def columns_from_folders(paths: pd.Series) -> pd.DataFrame:
    """`label` and `subfolder`, and `split` and `patient` where folders name them. Empty where one lacks."""
    levels = paths.str.rpartition("/")[0].str.split("/", expand=True).astype(object).fillna("")
    # Parts lie above or just below the classes.
    informative = [level for level in levels if _names(levels[level]).size > 1]
    depth = next((level for level in levels if _names_parts(levels, level)), None)
    if depth is None or sum(level < depth for level in informative) > 1:
        return _classes(levels)
    parts = levels.pop(depth)
    levels = levels.drop(columns=[level for level in range(depth) if level not in informative])
    if levels.empty or min(informative, default=depth) < depth:
        rows = _classes(levels)
    else:  # Each part may be packaged in its own way.
        training = parts.isin([name for name in _names(parts) if partition_of(name) == "train"])
        main = _classes(levels[training if training.any() else parts != ""])
        others = levels.drop(main.index).groupby(parts)
        rows = pd.concat([main, *(_classes(part, set(main["label"]) - {""}) for _, part in others)])
    rows = rows.loc[paths.index].fillna("")
    return rows.assign(split=parts, label=rows["label"].where(parts != "", ""))


def _classes(levels: pd.DataFrame, known: set[str] | None = None) -> pd.DataFrame:
    """Goes down from the top, past folders that only package the images. `known` are training's classes."""
    rows, nothing = pd.DataFrame(index=levels.index), pd.Series("", levels.index, dtype=object)
    rest = [*(levels[level] for level in levels), nothing, nothing, nothing]
    while _names(rest[0]).size and not (known and known & set(rest[0])):
        first, second, third = rest[:3]
        below_are_classes = _are_classes(second) and (_recur(second, first) or bool(known))
        plainly = below_are_classes and _names(second).map(tells_health).any()
        one_class = _names(first).size == 1 and _are_patients(second, third) and not _are_classes(third)
        if one_class or _names(first).map(tells_health).any():
            break
        if _are_patients(first, second) and below_are_classes:
            rows["patient"] = first
            del rest[0]
            break
        if not (plainly or _is_packaging(first, second, below_are_classes)):
            break
        del rest[0]
    return rows.assign(label=rest[0], subfolder=rest[1]).astype(object)


def _names(level: pd.Series) -> pd.Series:
    return level[level != ""].drop_duplicates()


def _names_parts(levels: pd.DataFrame, depth: int) -> bool:
    level = levels[depth]
    if depth and _names(levels[depth - 1][level == ""]).size > 1:  # Class folders lie beside another set.
        return False
    parts = _names(level).map(partition_of)
    if (parts == "train").any():
        return len(parts) <= 6
    # `test positive` and `test negative` are classes.
    return len(parts) > 0 and parts.notna().all() and parts.is_unique


def _is_packaging(level: pd.Series, below: pd.Series, classes_recur: bool) -> bool:
    """One folder around everything, `fold_1` and `fold_2`, or `lung_images` with its own classes in it."""
    names = _names(level)
    words = names.map(lambda name: set(split_words(name)))
    generic = all(partition_of(name) or found & _PACKAGING for name, found in zip(names, words, strict=True))
    if len(names) == 1:  # The innermost may be the only class.
        return generic or (below != "").mean() > 0.9
    if classes_recur:
        return all(found & _BATCHES for found in words)
    return generic and _are_classes(below) and not _names(below).str.contains(r"\d\d|\d$").all()


def _are_patients(level: pd.Series, below: pd.Series) -> bool:
    """Many folders that are numbered alike, and not as grades or batches are."""
    names = _names(level)
    numbered = names.str.contains(r"\d").all() and names.str.replace(r"\d+", "0", regex=True).nunique() < 4
    grades = names.str.contains(r"(?i)grade|stage|class|type|level|rads").all() or (
        names.str.fullmatch(r"\d").all() and set(_names(below)) != {"0", "1"}
    )
    batches = all(_BATCHES.intersection(split_words(name)) for name in names)
    many = len(names) >= _FEWEST_PATIENTS and len(names) > _names(below).size
    return many and not grades and not batches and (numbered or len(names) > 5 * MOST_CLASSES)


def _are_classes(level: pd.Series) -> bool:
    return (level != "").mean() > 0.9 and 2 <= _names(level).size <= MOST_CLASSES


def _recur(level: pd.Series, above: pd.Series) -> bool:
    """Whether the same names come again in several of the folders above."""
    return above[level != ""].groupby(level).nunique().median() > 1
