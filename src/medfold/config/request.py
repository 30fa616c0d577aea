"""From arguments and files to the study that they ask for."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from omegaconf import OmegaConf

from medfold.config.experiment import Experiment, add_file, find_experiment
from medfold.config.groups import Groups, Layer
from medfold.config.keys import check_name, values_of, with_values
from medfold.config.overrides import Interval, Overrides, parse_overrides
from medfold.config.schema.preprocess import Preprocess
from medfold.config.schema.root import Config, Recipe
from medfold.config.stages import stages_of
from medfold.errors import UserError
from medfold.plugins import UntrustedCode

MAX_VARIANTS = 1000
UNNAMED = ""
"""The name of the only variant of a study without a sweep, until its model is known."""


@dataclass(frozen=True)
class Request:
    config: Config
    """The settings before any sweep."""
    variants: Mapping[str, Recipe]
    intervals: Mapping[str, Interval]
    """The ranges to search. With any, the variants are choices in the search."""
    swept_keys: tuple[str, ...]
    caveats: tuple[str, ...] = ()
    """Sentences about this run that every table must carry."""

    @property
    def seeds(self) -> tuple[int, ...]:
        return self.config.seeds or (0,)

    @property
    def preprocessing(self) -> list[Preprocess]:
        """Each way of preparing the images that some stage of some variant needs."""
        return list(dict.fromkeys(stage.preprocess for stage in self.network_stages))

    @property
    def network_stages(self) -> list[Recipe]:
        networks = filter(None, (recipe.network for recipe in self.variants.values()))
        return [stage for network in networks for stage in stages_of(network)]

    def to_yaml(self) -> str:
        """An experiment file that asks for the same study."""
        tree = msgspec.to_builtins(self.config)
        shared = values_of(self.config.recipe)
        if list(self.variants) != [UNNAMED]:
            tree["variants"] = {
                name: {key: value for key, value in values_of(recipe).items() if value != shared[key]}
                for name, recipe in self.variants.items()
            }
        if self.intervals:
            tree["sweep"] = {key: str(interval) for key, interval in self.intervals.items()}
        return OmegaConf.to_yaml(tree)


def compose_request(
    arguments: Sequence[str],
    multirun: bool = False,
    config_dir: str | Path | None = None,
    config_name: str | None = None,
    trust_code: bool = False,
    also_used: tuple[str, ...] = (),
) -> Request:
    """`also_used` holds the starts of keys that the command reads whatever the model."""
    config_dir = Path(config_dir).expanduser() if config_dir else None
    if config_dir and not config_dir.is_dir():
        raise UserError(f"--config-dir {config_dir} is not a folder. Check the path.")
    groups = Groups(config_dir)
    given = parse_overrides(arguments, multirun, groups.options)
    experiment = Experiment()
    if config_name:
        name = config_name if config_name.endswith((".yaml", ".yml")) else f"{config_name}.yaml"
        add_file(experiment, (config_dir or Path()) / name, groups)
    if isinstance(chosen := given.values.pop("experiment", None), str):
        add_file(experiment, find_experiment(chosen, groups), groups)
    for key in given.values:
        check_name(key)  # Composing would find it too, but takes longer.
    request = request_from(experiment, given, groups)
    stored = [file for file in experiment.files if file.with_name("study.json").exists()]
    targets = [
        request.config.dataset._target_,
        *(recipe.model._target_ for recipe in request.variants.values()),
    ]
    if stored and not trust_code and (target := next(filter(None, targets), None)):
        raise UntrustedCode(stored[0], target)
    return request


def request_from(experiment: Experiment, given: Overrides, groups: Groups) -> Request:
    axes = {key: axis for key, axis in experiment.axes.items() if key not in given.values} | given.axes
    grid = {key: axis for key, axis in axes.items() if isinstance(axis, list)}
    intervals = {key: axis for key, axis in axes.items() if isinstance(axis, Interval)}
    _check_sweep(experiment, grid, intervals)

    config = groups.compose([*experiment.layers, given.values])
    variants = {}
    for name, settings, point in _variants(experiment.variants, grid):
        # A swept group yields to keys given beside it, as in `-m optimizer=adam,sgd optimizer.lr=0.01`.
        variants[name] = groups.compose([*experiment.layers, settings, {**given.values, **point}]).recipe
    for recipe in variants.values():
        stages_of(recipe)
    for key, interval in intervals.items():
        for end in (interval.low, interval.high):
            with_values(config, {key: end})
    return Request(config, variants, intervals, tuple(sorted({*axes}.union(*experiment.variants.values()))))


def _check_sweep(experiment: Experiment, grid: Mapping[str, list], intervals: Mapping[str, Interval]) -> None:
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


def _variants(named: Mapping[str, Layer], grid: Mapping[str, list]) -> Iterator[tuple[str, Layer, Layer]]:
    for name, settings in (named or {UNNAMED: {}}).items():
        for values in itertools.product(*grid.values()):
            point = dict(zip(grid, values, strict=True))
            words = [name, *(_describe(key, value, grid) for key, value in point.items())]
            yield ", ".join(filter(None, words)), settings, point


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
