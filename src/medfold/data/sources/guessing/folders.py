"""Guesses the settings for class folders."""

import re
from pathlib import Path

import pandas as pd

from medfold.data.sources.files import without_extension
from medfold.data.sources.folder import columns_from_paths
from medfold.data.sources.guessing.guess import Guess
from medfold.data.sources.layout import MOST_CLASSES
from medfold.data.sources.partitions import other_folders, partition_of
from medfold.data.text import key
from medfold.errors import UserError, first_few


def guess_folders(root: Path, images: pd.Series, pattern: str | None) -> Guess:
    guess = Guess({"dataset": "folder", "dataset.root": str(root)})
    if pattern:
        guess.set("dataset.pattern", pattern)
    rows = columns_from_paths(images, pattern)
    rows = rows[rows["label"] != ""]
    sizes = rows["label"].value_counts()
    # Folders that are mostly numbered, and many or small, are patients.
    numbered = sizes.index.astype(str).str.contains(r"\d\d").sum() > max(0.9 * len(sizes), MOST_CLASSES / 2)
    if not pattern and (len(sizes) < 2 or numbered):
        raise _no_classes(root, images, list(sizes.index) if numbered else [])
    below = rows["subfolder"].unique()
    if not pattern and len(sizes) < len(below) <= MOST_CLASSES and all(below):
        guess.remarks["dataset.root"] = f"If the classes are {first_few(below, 3)}, set dataset.pattern."
    if "split" in rows:
        folders = sorted(rows["split"].unique())
        if others := other_folders(folders):
            kept = [name for name in folders if name not in others]
            guess.set("dataset.where", {"split": kept}, f"Folders left out: {first_few(others)}.")
            rows = rows[rows["split"].isin(kept)]
        if rename := _same_classes(rows.groupby("label")["split"].agg(set).to_dict()):
            guess.set("dataset.labels.rename", rename, "The parts name these classes differently.")
    return guess


def _same_classes(parts: dict[str, set[str]]) -> dict[str, str]:
    """`adeno_left_T2` in one part is `adeno` in another, and `no_tumor` is `notumor`."""
    pieces = {name: [w for w in re.findall(r"[^\W_]+", key(name)) if not partition_of(w)] for name in parts}
    starts = {name: ["".join(words[: i + 1]) for i in range(len(words))] for name, words in pieces.items()}
    rename = {}
    for name in parts:
        same = [
            other
            for other in parts
            if "".join(pieces[other]) in starts[name] and (other == name or not parts[other] & parts[name])
        ]
        # The nearest name that differs, as `large_cell_T2` is `large_cell` rather than `large`.
        shorter = [other for other in same if (len(other), other) < (len(name), name)]
        if shorter and key(best := max(shorter, key=lambda other: len("".join(pieces[other])))) != key(name):
            rename[name] = best
    for name, new in rename.items():
        while new in rename:
            new = rename[name] = rename[new]
    return rename


def _no_classes(root: Path, images: pd.Series, patients: list[str]) -> UserError:
    cause = (
        f"The folders in {root} look like patients ({first_few(patients, 3)}), not classes"
        if patients
        else f"The images in {root} are not sorted into class folders"
    )
    fixes = [
        f"If the labels are {first_few(values)}, add: --label '{pattern}'"
        for pattern, values in _name_patterns(images).items()
    ] + ["If they are classes, add: --label '**/{label}/*'"] * bool(patients)
    lines = [f"{cause}, and no table there gives their labels. Put the label table in the folder.", *fixes]
    return UserError("\n".join(lines))


def _name_patterns(images: pd.Series) -> dict[str, list[str]]:
    """The patterns that take a few different words from the file names."""
    names = images.map(lambda path: without_extension(path.rpartition("/")[2]))
    patterns = {}
    for gap in "_-. ":
        pieces = names.str.split(gap, regex=False)
        fewest, most = pieces.map(len).min(), pieces.map(len).max()
        for place in range(fewest if fewest > 1 else 0):
            last = place == most - 1
            values = sorted(pieces.str[place].unique())
            if 2 <= len(values) <= min(MOST_CLASSES, len(names) / 4) and (last or place < fewest - 1):
                # A field is as short as it can be, and a star as long, so that earlier pieces need names.
                before = "".join(f"{{part{number + 1}}}{gap}" for number in range(place))
                patterns[before + "{label}" + ("" if last else f"{gap}*")] = values
    return patterns
