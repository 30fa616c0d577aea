"""The variants of a sweep, and their names."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from medfold.config.experiment import Experiment
from medfold.config.groups import Layer
from medfold.config.overrides import Interval
from medfold.config.schema.root import Config, Recipe
from medfold.errors import UserError

MAX_VARIANTS = 1000


def check_sweep(experiment: Experiment, grid: Mapping[str, list], intervals: Mapping[str, Interval]) -> None:
    for key in itertools.chain(grid, intervals, *experiment.variants.values()):
        section = key.split(".")[0]
        if section == "seeds":
            raise UserError("Seeds are a list, not a sweep. Write seeds=[0,1,2].")
        if section in Config.__struct_fields__ and section not in Recipe.__struct_fields__:
            raise UserError(
                f"{key} cannot be swept: the variants of a study share it. "
                "Run a study for each value, then compare them with `medfold report DIR DIR`."
            )
    if searched := [key for key in intervals if key.startswith(("preprocess.", "radiomics."))]:
        raise UserError(
            f"Each value of {searched[0]} needs its own pass over the images. List values, not an interval."
        )
    count = math.prod(map(len, grid.values())) * max(1, len(experiment.variants))
    if not 0 < count <= MAX_VARIANTS:
        raise UserError(
            f"This sweep has {count:,} variants; a study takes 1 to {MAX_VARIANTS:,}. "
            "Change its values, or search with interval()."
        )


def expand_sweep(named: Mapping[str, Layer], grid: Mapping[str, list]) -> Iterator[tuple[str, str, dict]]:
    """Each variant's name, the named variant that it is based on, and its point of the grid."""
    for name in named or [""]:
        for values in itertools.product(*grid.values()):
            point = dict(zip(grid, values, strict=True))
            words = [name, *(_describe(key, value, grid) for key, value in point.items())]
            yield ", ".join(filter(None, words)), name, point


def _describe(key: str, value: Any, grid: Mapping[str, list]) -> str:
    if key in ("model", "model.backbone"):
        return str(value)
    own_file = key.startswith("model.arguments") and re.search(r"[/\\]", str(value))
    if own_file or (key == "model.pretrained" and isinstance(value, str)):
        value = f"file {grid[key].index(value) + 1}"  # Names end up in reports, which hold no paths.
    last_words = [other.rpartition(".")[2] for other in grid]
    short = key.rpartition(".")[2]
    text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
    return f"{short if last_words.count(short) == 1 else key}={text}"
