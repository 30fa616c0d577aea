"""Guesses the settings for class folders."""

import re
from pathlib import Path

import pandas as pd

from medfold.data.classes import tells_health
from medfold.data.sources.files import list_files
from medfold.data.sources.folder import columns_from_paths
from medfold.data.sources.guessing.guess import Guess
from medfold.data.sources.guessing.patterns import folder_pattern, label_patterns
from medfold.data.sources.layout import MOST_CLASSES
from medfold.data.sources.partitions import other_folders, partition_of
from medfold.data.spreadsheet import SUFFIXES
from medfold.data.text import column_key, key
from medfold.errors import UserError, first_few

_ANSWERS = ({"yes", "no"}, {"positive", "negative"}, {"pos", "neg"}, {"true", "false"})
_UNLABELLED = re.compile(r"(to|for)?(pred(ict(ions?)?)?|infer(ence)?|unlabell?ed|unsorted)(images|data|set)?")
_ANNOTATIONS = (".xml", ".json", ".mat")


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
    health = any(map(tells_health, sizes.index))
    if not pattern and not health:
        _refuse_other_classes(images[rows.index], rows["label"])
    below = pd.Series(rows["subfolder"].unique())
    named = (below != "").all() and not below.str.contains(r"\d").all()
    if not pattern and not health and named and len(sizes) < len(below) <= MOST_CLASSES:
        guess.remarks["dataset.root"] = f"If the classes are {first_few(below, 3)}, set dataset.pattern."
    where, others = {}, list[str]()
    if (strays := _no_class(rows)) and len(sizes) - len(strays) > 1:
        where["label"], others = sorted(set(sizes.index) - strays), sorted(strays)
        rows = rows[~rows["label"].isin(strays)]
    if "split" in rows:
        folders = sorted(rows["split"].unique())
        if extra := other_folders(folders):
            where["split"], others = [name for name in folders if name not in extra], others + extra
            rows = rows[~rows["split"].isin(extra)]
        if rename := _same_classes(rows.groupby("label")["split"].agg(set).to_dict()):
            guess.set("dataset.labels.rename", rename, "The parts name these classes differently.")
    if where:
        guess.set("dataset.where", where, f"Folders left out, as no class or part: {first_few(others)}.")
    return guess


def _no_class(rows: pd.DataFrame) -> set[str]:
    """Folders such as `pred`, any beside `yes` and `no`, and one that has a split of its own."""
    names = set(rows["label"])
    for pair in _ANSWERS:
        if pair <= set(map(key, names)):
            return {name for name in names if key(name) not in pair}
    inner = rows.drop_duplicates(["label", "subfolder"])
    split = inner["label"][inner["subfolder"].map(partition_of) == "train"]
    return {*split, *(name for name in names if _UNLABELLED.fullmatch(column_key(name)))}


def _refuse_other_classes(images: pd.Series, classes: pd.Series) -> None:
    """Body parts or views may be sorted into folders, and the diagnosis stand further down."""
    for pattern, labels in label_patterns(images).items():
        names = sorted(labels.unique())
        if sum(map(tells_health, names)) > 1 and labels.groupby(classes).nunique().max() > 1:
            folders = folder_pattern(images, classes) or "**/{label}/*"
            raise UserError(
                "The paths hold two sets of names that could be the classes.\n"
                f"If the labels are {first_few(names)}, add: --label '{pattern}'\n"
                f"If they are {first_few(sorted(classes.unique()))}, add: --label '{folders}'"
            )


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
    others = list_files(root, lambda file: file.suffix.lower() in (*SUFFIXES, *_ANNOTATIONS))
    if tables := [name for name in others if name.lower().endswith(SUFFIXES)]:
        fix = f"no column of {first_few(tables)} names them. Add one that holds the images' file names."
    elif others:
        fix = (
            f"medfold reads no labels from files such as {first_few(others, 2)}. "
            "If they are there, copy them into a table with the columns image and label."
        )
    else:
        fix = "no table there gives their labels. Put the label table in the folder."
    patterns = [
        f"If the labels are {first_few(sorted(labels.unique()))}, add: --label '{pattern}'"
        for pattern, labels in label_patterns(images).items()
    ] + ["If they are classes, add: --label '**/{label}/*'"] * bool(patients)
    return UserError("\n".join([f"{cause}, and {fix}", *patterns]))
