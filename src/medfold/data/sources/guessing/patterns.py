"""Proposes values of `dataset.pattern` that take the labels from the paths."""

import pandas as pd

from medfold.data.sources.files import without_extension
from medfold.data.sources.layout import MOST_CLASSES
from medfold.data.sources.partitions import partition_of

_LEVELS = 3


def folder_pattern(paths: pd.Series, classes: pd.Series) -> str | None:
    """For classes that are the folders at one depth."""
    pieces = paths.str.split("/")
    depths = (depth for depth in range(5) if (pieces.str[depth] == classes).all())
    return next(("*/" * depth + "{label}/*" for depth in depths), None)


def label_patterns(paths: pd.Series) -> dict[str, pd.Series]:
    """Those that take a few different words from the files' or the nearest folders' names, with the words."""
    levels = paths.map(without_extension).str.split("/")
    patterns = {}
    for up in range(min(_LEVELS, levels.map(len).min())):
        for pattern, words in _pieces(levels.str[-1 - up]).items():
            values = words.unique()
            if 2 <= len(values) <= min(MOST_CLASSES, len(paths) / 4) and not any(map(partition_of, values)):
                patterns["**/" * bool(up) + pattern + "/*" * up] = words
    return patterns


def _pieces(names: pd.Series) -> dict[str, pd.Series]:
    patterns = {}
    for gap in "_-. ":
        pieces = names.str.split(gap, regex=False)
        fewest, most = pieces.map(len).min(), pieces.map(len).max()
        for place in range(fewest):
            last = place == most - 1
            if (last or place < fewest - 1) and not _counts(
                pieces.str[place], pieces.str[:place].str.join(gap)
            ):
                # A field is as short as it can be, and a star as long, so that earlier pieces need names.
                before = "".join(f"{{part{number + 1}}}{gap}" for number in range(place))
                patterns[before + "{label}" + ("" if last else f"{gap}*")] = pieces.str[place]
    return patterns


def _counts(words: pd.Series, before: pd.Series) -> bool:
    """Whether these number each case's images: where there is `7_2`, there is `7_1`."""
    if not words.str.isdecimal().all() or before.nunique() <= words.nunique():
        return False
    first = words == min(words, key=int)
    return before[~first].isin(before[first]).mean() > 0.9
