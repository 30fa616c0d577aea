"""Writes an experiment file to start from."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from medfold.config.groups import Groups
from medfold.config.schema.root import Config
from medfold.config.schema.split import Split
from medfold.data.cases import Cases, text_column
from medfold.data.classes import NO_FINDING
from medfold.data.pixels import decode
from medfold.data.sources.guessing.guess import Guess
from medfold.data.sources.guessing.source import guess_source
from medfold.data.sources.layout import MOST_CLASSES
from medfold.data.text import column_key
from medfold.errors import UserError, first_few
from medfold.observer import Observer
from medfold.store.cache.limit import cache_folder
from medfold.store.files import write_text
from medfold.study.prepare import load_cases

_MODELS = """
# The models to compare. They share the same splits.
variants:
  small network: {model: compact}
  ResNet-18: {model: resnet18}  # Pretrained; its weights download on first use.
"""
_WITH_MASKS = """\
  radiomics: {model: radiomics}

# The networks see a square around each mask.
preprocess.crop: true
"""


def write_starter(data: Path, output: Path, label: str | None, observer: Observer) -> None:
    if output.suffix not in (".yaml", ".yml") or output.exists():
        raise UserError(
            f"{output} {'exists' if output.exists() else 'is no .yaml file'}. Name another after -o."
        )
    guess = guess_source(data, label)
    cases = _read(guess, observer)
    if _settle_rare_classes(cases, guess):
        cases = _read(guess, observer)
    summary = _summary(cases)
    lines = [f"# {_one_line(line)}" for line in summary]
    lines += [f"# Run it with: medfold train experiment={_one_line(output.name)}", ""]
    for key, value in guess.settings.items():
        remark = f"  # {_one_line(guess.remarks[key])}" if key in guess.remarks else ""
        lines.append(f"{key}: {json.dumps(_literal(value), ensure_ascii=False)}{remark}")
    write_text(output, "\n".join(lines) + "\n" + _MODELS + _WITH_MASKS * _masks_fit(cases, guess, observer))
    remarks = [f"  {key}: {_one_line(remark)}" for key, remark in guess.remarks.items()]
    observer.say("\n".join([*summary, *["Check these settings:"] * bool(remarks), *remarks]))


def _read(guess: Guess, observer: Observer) -> Cases:
    return load_cases(_config(guess), observer)


def _config(guess: Guess) -> Config:
    return Groups().compose([_literal(guess.settings)])


def _masks_fit(cases: Cases, guess: Guess, observer: Observer) -> bool:
    """Whether every image has a region to crop and measure. The study reuses what is decoded here."""
    if (text_column(cases.table, "mask") == "").any():
        return False
    cache = cache_folder(_config(guess))
    facts = decode(cases.table, [], cache, partial(observer.progress, "Reading images")).facts
    return not (facts["mask_is_empty"].any() or (facts["mask_fault"] != "").any())


def _settle_rare_classes(cases: Cases, guess: Guess) -> bool:
    """Whether it changed the settings."""
    if "label" not in cases.table:  # Only whole classes can be dropped.
        return False
    counts = cases.table["label"].value_counts()
    rare = counts < Split().folds
    common = counts.index[~rare]
    if rare.any() and len(common) >= 2:
        guess.set("dataset.labels.drop", list(counts.index[rare]), "Too few cases to appear in every fold.")
    elif rare.sum() > MOST_CLASSES / 2 and any(column_key(name) in NO_FINDING for name in common):
        guess.set("dataset.labels.any_finding", True, "The other labels are free text, so they count as one.")
    elif rare.sum() > MOST_CLASSES / 2:
        raise UserError(
            f"The {len(counts):,} labels ({first_few(counts.index, 3)}) hardly repeat. "
            "Name a column of classes with --label."
        )
    else:
        return False
    return True


def _summary(cases: Cases) -> list[str]:
    table, task = cases.table, cases.task
    counts = dict(zip(task.classes, task.strata(table).sum(axis=0), strict=True))
    classes = first_few((f"{name} ({count:,})" for name, count in counts.items()), 10)
    patients = set(text_column(table, "patient")) - {""}
    whose = f" of {len(patients):,} patients" * bool(patients)
    return [f"{len(table):,} images{whose}: {classes}.", *(finding.message for finding in cases.findings)]


def _literal(value: Any) -> Any:
    """OmegaConf would fill in `${...}`."""
    if isinstance(value, dict):
        return {name: _literal(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_literal(item) for item in value]
    return value.replace("${", r"\${") if isinstance(value, str) else value


def _one_line(text: str) -> str:
    return " ".join(text.split())
