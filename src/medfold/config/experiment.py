"""An experiment file: a whole study in one piece of YAML."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from medfold.config.groups import PACKAGED, Groups, Layer, to_plain
from medfold.config.keys import flatten
from medfold.config.overrides import Axis, parse_overrides
from medfold.config.schema.root import Config
from medfold.errors import UserError, suggest


@dataclass
class Experiment:
    files: list[Path] = field(default_factory=list)
    layers: list[Layer] = field(default_factory=list)
    axes: dict[str, Axis] = field(default_factory=dict)
    variants: dict[str, Layer] = field(default_factory=dict)
    given: dict[str, Any] = field(default_factory=dict)
    """The settings and axes that a user wrote. medfold's own files and its records of studies hold more."""
    given_variants: set[str] = field(default_factory=set)
    recorded: dict[str, Any] = field(default_factory=dict)
    """The settings from a file that lists them all, as a study's `config.yaml` does."""
    papers: list[Layer] = field(default_factory=list)
    """Each file's `paper` section. Like `table`, it is for `medfold reproduce` alone."""
    table: Layer = field(default_factory=dict)


def find_experiment(name: str, groups: Groups) -> Path:
    if Path(name).suffix in (".yaml", ".yml"):
        return Path(name).expanduser()
    files = groups.files("experiment")
    if name not in files:
        raise UserError(f"There is no experiment={name}. {suggest(name, files)} Or give a .yaml file's path.")
    return files[name]


def add_file(experiment: Experiment, file: Path, groups: Groups, including: tuple[Path, ...] = ()) -> None:
    """Add a file's settings, after those of the files that its `defaults` list names."""
    if file.resolve() in including:
        raise UserError(f"{file} includes itself. Remove it from its own `defaults` list.")
    tree = _load(file)
    experiment.files.append(file)
    choices: dict[str, Any] = {}
    for entry in _section(tree, "defaults", list, file):
        if isinstance(entry, Mapping):
            choices |= {key.removeprefix("override ").lstrip("/"): value for key, value in entry.items()}
        elif entry not in ("_self_", "config", "/config"):
            add_file(experiment, file.parent / f"{entry}.yaml", groups, (*including, file.resolve()))
    if base := choices.pop("experiment", None):
        add_file(experiment, find_experiment(base, groups), groups, (*including, file.resolve()))
    sweep, variants = flatten(_section(tree, "sweep", dict, file)), _section(tree, "variants", dict, file)
    for key, axis in sweep.items():
        experiment.axes[key] = axis if isinstance(axis, list) else _parse_axis(key, axis, groups)
    for name, settings in variants.items():
        if not isinstance(settings, Mapping | None):
            raise UserError(f"{file}: write variant {name} as a mapping, such as {{model.dropout: 0.3}}.")
        experiment.variants[str(name)] = flatten(settings or {})
    experiment.papers.append(_section(tree, "paper", dict, file))
    experiment.table = _section(tree, "table", dict, file)
    experiment.layers.append(layer := choices | flatten(tree))
    if tree.keys() >= set(Config.__struct_fields__) - {"cache_gb"}:  # which older studies lack
        experiment.recorded |= layer
    elif not file.is_relative_to(PACKAGED):
        experiment.given |= layer | sweep
        experiment.given_variants |= set(map(str, variants))


def _load(file: Path) -> dict[str, Any]:
    if not file.is_file():
        raise UserError(f"There is no file {file}. Check the path.")
    try:
        tree = to_plain(OmegaConf.load(file))
    except (YAMLError, OmegaConfBaseException, OSError, UnicodeDecodeError) as error:
        raise UserError(f"{file} is not valid UTF-8 YAML: {error}") from error
    if not isinstance(tree, dict):
        raise UserError(f"{file} must hold `key: value` lines, not a list.")
    return tree


def _section(tree: dict[str, Any], name: str, kind: type, file: Path) -> Any:
    section = tree.pop(name, None) or kind()
    if not isinstance(section, kind):
        raise UserError(f"{file}: `{name}` must be {'a list' if kind is list else 'a mapping'}.")
    return section


def _parse_axis(key: str, text: object, groups: Groups) -> Axis:
    parsed = parse_overrides([f"{key}={text}"], multirun=True, group_options=groups.options)
    return parsed.axes[key] if parsed.axes else [parsed.values[key]]
