"""From arguments and files to the study that they ask for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from omegaconf import OmegaConf

from medfold.config.experiment import Experiment, add_file, find_experiment
from medfold.config.groups import Groups
from medfold.config.keys import check_name, values_of, with_values
from medfold.config.naming import check_clinical, check_own_model
from medfold.config.overrides import Interval, Overrides, parse_overrides
from medfold.config.schema.root import Config, Recipe
from medfold.config.sweep import check_sweep, expand_sweep
from medfold.config.unused import check_shared, check_variant, given_keys, idle_keys
from medfold.errors import UserError
from medfold.plugins import UntrustedCode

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
    given: tuple[str, ...] = field(default=(), compare=False)
    """The shared settings that the user wrote."""
    idle: tuple[str, ...] = field(default=(), compare=False)
    """The settings in a study's `config.yaml` that are not at their defaults, yet have no effect."""

    @property
    def seeds(self) -> tuple[int, ...]:
        return self.config.seeds or (0,)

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
    """`also_used` holds keys, or sections as in `radiomics.`, that the command reads whatever the model."""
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
    request = request_from(experiment, given, groups, also_used)
    stored = [file for file in experiment.files if file.with_name("study.json").exists()]
    targets = [
        request.config.dataset._target_,
        *(recipe.model._target_ for recipe in request.variants.values()),
    ]
    if stored and not trust_code and (target := next(filter(None, targets), None)):
        raise UntrustedCode(stored[0], target)
    return request


def request_from(
    experiment: Experiment, given: Overrides, groups: Groups, also_used: tuple[str, ...] = ()
) -> Request:
    axes = {key: axis for key, axis in experiment.axes.items() if key not in given.values} | given.axes
    grid = {key: axis for key, axis in axes.items() if isinstance(axis, list)}
    intervals = {key: axis for key, axis in axes.items() if isinstance(axis, Interval)}
    check_sweep(experiment, grid, intervals)

    config = groups.compose([*experiment.layers, given.values])
    for key, interval in intervals.items():
        for end in (interval.low, interval.high):
            with_values(config, {key: end})
    searched = {key: interval.high for key, interval in intervals.items()}
    written = experiment.given | given.values | given.axes
    variants, configs = {}, []
    for name, base, point in expand_sweep(experiment.variants, grid):
        # A swept group yields to keys given beside it, as in `-m optimizer=adam,sgd optimizer.lr=0.01`.
        settings, later = experiment.variants.get(base, {}), {**given.values, **point}
        layers = [*experiment.layers, settings, later]
        variants[name] = (variant := groups.compose(layers)).recipe
        configs.append(with_values(variant, searched) if searched else variant)
        check_clinical(variant, layers, {**settings, **point}, experiment.recorded)
        own = {key: value for key, value in (point | searched).items() if key in written}
        if base in experiment.given_variants:
            check_own_model(base, settings, later)
            own |= {key: value for key, value in settings.items() if key not in later}
        check_variant(name, configs[-1], own, groups)
    exempt = {*axes, *also_used}
    shared = {key: value for key, value in written.items() if not exempt & {key, f"{key.split('.')[0]}."}}
    keys = tuple(given_keys(shared, groups))
    check_shared(keys, configs, searching=bool(intervals))
    swept = tuple(sorted({*axes}.union(*experiment.variants.values())))
    return Request(
        config, variants, intervals, swept, given=keys, idle=idle_keys(experiment.recorded, configs, groups)
    )
