"""Scores new images with a finished study."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from medfold.data.cases import text_column
from medfold.deploy.inputs import read_inputs
from medfold.deploy.output import csv_output
from medfold.deploy.score import score
from medfold.deploy.trained import Trained
from medfold.errors import UserError
from medfold.observer import Observer
from medfold.report.cohort import IMAGE
from medfold.report.text import describe_cutoffs
from medfold.store.csv import write_csv
from medfold.store.folder import StudyFolder
from medfold.store.publish import publish
from medfold.study.output import AUDIT_FILES, STUDY_FILES
from medfold.study.trials import slug
from medfold.tasks.pooling import pool_log_odds

UNUSUAL = "unlike the training images"


@dataclass(frozen=True)
class Scores:
    images: pd.DataFrame
    """`id`, `patient`, `predicted`, `prob_<class>`, `logit_<class>`, any `error` and any `warning`."""
    pooled: dict[str, pd.DataFrame]
    """The same per `patient`, per `volume` and per the study's own unit, as far as the inputs name them."""
    files: list[Path]
    cutoffs: dict[str, dict[str, float]]
    """For `image` and each pooled level, each class's cut-off as a probability."""


def predict(
    trained: Trained,
    inputs: Sequence[str | Path],
    output: Path | None,
    root: Path | None,
    pattern: str | None,
    observer: Observer,
) -> Scores:
    files = _files(output, trained, inputs) if output else {}
    with publish(files[IMAGE], "predict") if files else nullcontext() as draft:
        observer.say(f"Model: {trained.description}")
        cases = read_inputs(trained, inputs, root, pattern, observer)
        tables = _tables(trained, cases, observer)
        for level, table in tables.items():
            if draft:
                write_csv(draft / files[level].name, table)
    observer.say(describe_cutoffs(trained.task, {level: trained.thresholds(level) for level in tables}))
    written = [files[level] for level in tables if files]
    cutoffs = {level: trained.cutoffs(level) for level in tables}
    return Scores(tables.pop(IMAGE), tables, written, cutoffs)


def _tables(trained: Trained, cases: pd.DataFrame, observer: Observer) -> dict[str, pd.DataFrame]:
    """For the images, and for each level that they can be pooled into."""
    log_odds, errors, unusual = score(trained, cases, observer)
    read = errors == ""
    answers = _answers(trained, log_odds[read], IMAGE).set_axis(cases.index[read])
    images = cases[["id", "patient"]].join(answers)
    tables = {IMAGE: images.assign(error=errors, warning=np.where(unusual, UNUSUAL, ""))}
    for level, column in _levels(trained).items():
        if ((units := text_column(cases, column)) != "").any():
            pooled = _pool(trained, log_odds, read, units, level)
            flagged = pooled[level].isin(units[unusual])
            tables[level] = pooled.assign(warning=np.where(flagged, f"has an image that is {UNUSUAL}", ""))
    return tables


def _answers(trained: Trained, log_odds: np.ndarray, level: str) -> pd.DataFrame:
    """The columns that a study's predictions.csv has."""
    return trained.task.prediction_table(log_odds, trained.task.call(log_odds, trained.thresholds(level)))


def _pool(
    trained: Trained, log_odds: np.ndarray, read: np.ndarray, units: np.ndarray, level: str
) -> pd.DataFrame:
    """Pools each unit's readable images by the study's rule."""
    task, rule, known = trained.task, trained.manifest.data.unit_label, units != ""
    table = pd.DataFrame({"images": read, "unreadable": ~read})[known].groupby(units[known]).sum()
    if (used := read & known).any():
        names, pooled = pool_log_odds(log_odds[used], units[used], rule, task)
        if level == trained.manifest.data.unit:
            pooled = task.calibrate(pooled, trained.decision.of_units)
        table = table.join(_answers(trained, pooled, level).set_axis(names))
    return table.reset_index(names=level)


def _files(output: Path, trained: Trained, inputs: Sequence[str | Path]) -> dict[str, Path]:
    """The file of each level. None may replace an input, the study's labels or one of its own files."""
    if StudyFolder(output.parent).exists and output.name in AUDIT_FILES | STUDY_FILES:
        raise UserError(f"{output} is one of the study's own files. Name another file after -o.")
    kept = [*inputs, trained.settings.dataset.table]
    files = {IMAGE: csv_output(output, kept)}
    for level in _levels(trained):
        files[level] = csv_output(output.with_stem(f"{output.stem}_per_{slug(level)}"), kept)
    return files


def _levels(trained: Trained) -> dict[str, str]:
    """What images may be pooled into, and the cases' column for each."""
    columns, unit = {"patient": "patient", "volume": "volume"}, trained.manifest.data.unit
    return columns | {unit: "unit"} if unit and unit not in columns else columns
