"""Knows a command's earlier results by their content, where no record lists them.

Studies of format 1 were stored without records, a copy may lack hidden files, and an ONNX file stands alone.
"""

import glob
import mmap
import re
from pathlib import Path
from typing import NamedTuple


class _Output(NamedTuple):
    start: bytes
    """A regular expression for how the main file starts."""
    others: str = "(?!)"
    """One for the paths of the command's other files, where {stem} is that of the main file."""


_TABLE, _FIGURE = r"\.(md|tex|docx)", r"\.(png|pdf)"
_PAGE = rb'(?s)\s*<!doctype html>.{0,400}<title>%s.*<div class="scroll" tabindex="0" role="region"'
_OUTPUTS = {
    "audit": _Output(rb"finding,set,id,patient,label,partition\n", r"(cases|splits)\.csv|duplicates\.html"),
    "compare": _Output(
        _PAGE % b"Comparison of studies", f"tables/(differences|studies){_TABLE}|figures/comparison{_FIGURE}"
    ),
    "explain": _Output(
        rb"id,patient,.*explained,probability,.*error\n",
        rf"((right|wrong|unlabelled|inputs)-\d+|shap_(bar|beeswarm)[\w-]*){_FIGURE}|overlap{_TABLE}|shap\.csv",
    ),
    "export": _Output(rb"(?s).*\x0a\x07medfold\x12"),  # The key `medfold` of its metadata, in protobuf.
    "features": _Output(rb"id(,[^,\n]+_(shape2D|firstorder|gl[a-z]+m|ngtdm)_\w+)+\n", r"skipped\.csv"),
    "nodules": _Output(
        rb"seriesuid,coordX,.*,core_hu,texture,patient\n",
        rf"{{stem}}-files/((scores|froc)\.csv|froc{_FIGURE}|[^/]+/((steps|marks)\.png|(lungs|nodules)\.nii\.gz))",
    ),
    "predict": _Output(rb"id,patient,predicted.*,logit_.*,error(,warning)?\n", r"{stem}_per_[\w-]+\.csv"),
    "profile": _Output(
        rb"variant,parameters,size_mb,macs,.*,threads\n", f"profile{_TABLE}|efficiency{_FIGURE}"
    ),
    "reproduce": _Output(_PAGE % b"", rf"tables/{{stem}}({_TABLE}|\.csv)|figures/{{stem}}_[\w-]+{_FIGURE}"),
    "risk": _Output(rb".*,plcom2012_reason,brock,brock_group,brock_reason(,solid_nodules,assessment)?\n"),
}
_PART = r"(_external_[\w-]+)?"
_STUDY_FILES = {
    "train": r"config\.yaml|training_images\.json",
    "report": (
        r"report\.html|decisions\.json|(predictions(_per_[\w-]+)?|metrics|summary|errors)\.csv"
        f"|tables/(main|ablation|controls|cutoffs|(metrics|classes){_PART}|folds|subgroups|cohort|cost|selection"
        f"|stability){_TABLE}|figures/((roc|precision_recall|calibration|decision_curve|confusion|comparison)"
        f"{_PART}|learning_curves|feature_correlation){_FIGURE}"
    ),
}


def unrecorded_files(main: Path, command: str) -> list[Path]:
    folder = main.parent
    if command in _STUDY_FILES:
        return _matching(main, _STUDY_FILES[command]) if (folder / "study.json").is_file() else []
    if not main.is_file() or not main.stat().st_size:
        return []
    with main.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        known = bool(re.match(_OUTPUTS[command].start, content))
    return [main, *_matching(main, _OUTPUTS[command].others)] if known else []


def _matching(main: Path, paths: str) -> list[Path]:
    folder, pattern = main.parent, re.compile(paths.replace("{stem}", re.escape(main.stem)))
    places = ("*", "tables/*", "figures/*", f"{glob.escape(main.stem)}-files/**/*")
    found = (file for place in places for file in folder.glob(place))
    return [
        file for file in found if pattern.fullmatch(file.relative_to(folder).as_posix()) and file.is_file()
    ]
