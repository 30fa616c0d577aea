"""How figures and names are written in tables, plots and prose."""

import re
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from medfold.errors import first_few
from medfold.evaluation.arrays import sigmoid
from medfold.evaluation.estimate import Estimate
from medfold.evaluation.metrics import OVERALL
from medfold.tasks import Task

UNDEFINED, HIDDEN, NOT_SCORED = "undefined", "hidden", "not scored"


def part_name(part: str) -> str:
    names = {"train": "training", "val": "validation"}
    return names.get(part, part.replace("external_", "external ", 1))


def part_suffix(part: str) -> str:
    """What tells the files of an external set from those of the test part."""
    return "" if part == "test" else "_" + re.sub(r"[^\w-]", "_", part)


def number(value: float, sign: str = "") -> str:
    return UNDEFINED if np.isnan(value) else f"{value:{sign}z.3f}"


def with_interval(value: float, low: float, high: float, sign: str = "") -> str:
    if np.isnan([value, low, high]).any():
        return number(value, sign)
    return f"{number(value, sign)} ({number(low, sign)}, {number(high, sign)})"


def mean_of(estimate: Estimate, metric: str, column: int = OVERALL) -> str:
    return number(estimate.value(metric, column))


def interval_of(estimate: Estimate, metric: str, column: int = OVERALL) -> str:
    return with_interval(estimate.value(metric, column), *estimate.bounds(metric, column))


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p)


def describe_cutoffs(task: Task, thresholds: Mapping[str, ArrayLike]) -> str:
    """`thresholds` holds each level's log-odds."""
    levels = defaultdict(list)
    for level, log_odds in thresholds.items():
        cutoffs = sigmoid(np.asarray(log_odds))
        words = (f"{cutoffs[column]:.3g} for {task.classes[column]}" for column in task.reported)
        levels[first_few(words)].append(level)
    parts = (f"{cuts} per {' or '.join(own)}" for cuts, own in levels.items())
    return f"The final model's cut-off is a probability of {', and '.join(parts)}."


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
