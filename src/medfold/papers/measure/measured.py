"""What a measurement is asked for, and what it hands to a table."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from medfold.config.request import Request
from medfold.errors import UserError, suggest
from medfold.observer import Observer
from medfold.papers.schema import Select
from medfold.report.figures.style import Plot
from medfold.study.result import Study

MEASUREMENTS = {
    "study": "study:measured_study",
    "cohort": "cohort:measured_cohort",
    "profile": "profile:measured_profile",
    "detection": "nodules:measured_detection",
    "rescoring": "nodules:measured_rescoring",
    "denoising": "nodules:measured_denoising",
    "detector_cost": "nodules:measured_cost",
}
"""Functions of this package. Each takes an `Order`, and its source's `options` as keyword arguments."""


@dataclass(frozen=True)
class Order:
    request: Request
    quick: bool
    command: str
    observer: Observer
    studies: list[Study] = field(default_factory=list)
    """A measurement that trains adds its studies here, so that their failed trials are told."""


@dataclass(frozen=True)
class Figure:
    value: float
    sd: float = math.nan
    interval: tuple[float, float] = (math.nan, math.nan)
    """The 95% interval of the kind that the cell's `spread` asks for."""
    label: str = ""
    """Whose figure it is, where the cell leaves that open."""
    words: str = ""
    """Shown in place of the value, in a cell that holds no number."""
    note: str = ""
    """A sentence on its method, which the table carries once."""


@dataclass(frozen=True)
class Measured:
    figure: Callable[[Select], Figure | None]
    """Looks up a cell. None means that the results hold no such figure."""
    notes: list[str] = field(default_factory=list)
    images: Mapping[str, int] = field(default_factory=dict)
    """The size of each data set, by its setting: `dataset` or `dataset.external.NAME`."""
    classes: tuple[str, ...] = ()
    plots: Mapping[str, Callable[[], Plot | None]] = field(default_factory=dict)
    folder: Path | None = None
    """Where its own files are, if it wrote any."""


def look_up(figures: pd.DataFrame, select: Select) -> Figure | None:
    """From a row per variant and a column per metric, whose interval is in `<metric>_low` and `_high`."""
    if select.metric not in figures:
        raise UserError(f"This source has no metric {select.metric}. {suggest(str(select.metric), figures)}")
    if select.variant not in figures.index:
        return None
    ends = [f"{select.metric}{end}" for end in ("", "_low", "_high")]
    value, low, high = figures.loc[select.variant].reindex(ends).astype(float)
    return Figure(value, interval=(low, high))
