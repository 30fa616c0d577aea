"""Hydra's config groups: the packaged ones, and those in a user's folder."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from medfold.config.keys import convert, flatten, with_values
from medfold.config.overrides import DEFAULT
from medfold.config.schema.root import Config
from medfold.config.sources import SOURCES
from medfold.errors import UserError, suggest

GROUPS = ("dataset", "split", "model", "augment", "optimizer", "scheduler", "launcher")

_PACKAGE = Path(__file__).parents[1]
# A wheel has the folder inside the package; a checkout has it at the top level.
PACKAGED = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parents[1] / "configs"
_COMPOSED_FROM_PACKAGE: dict[tuple[str, ...], dict[str, Any]] = {}

Layer = Mapping[str, Any]
"""Dotted keys with their values, and group names with their choices."""


class Groups:
    def __init__(self, config_dir: Path | None = None) -> None:
        self.folders = [config_dir.resolve(), PACKAGED] if config_dir else [PACKAGED]
        self._composed = {} if config_dir else _COMPOSED_FROM_PACKAGE

    def files(self, group: str) -> dict[str, Path]:
        return {
            file.relative_to(folder / group).with_suffix("").as_posix(): file
            for folder in reversed(self.folders)
            for file in sorted((folder / group).rglob("*.yaml"))
        }

    def options(self, group: str) -> list[str]:
        return list(self.files(group))

    def compose(self, layers: Sequence[Layer]) -> Config:
        """Stack the layers on the groups' defaults. Within a layer, keys win over a group's file."""
        choices = {key: value for layer in layers for key, value in layer.items() if key in GROUPS}
        # The default data's own settings must not carry over to data that is named by its keys.
        named = any(layer.get("dataset._target_") or layer.get("dataset.source") for layer in layers)
        from_groups = self._compose_groups({"dataset": None} | choices if named else choices)
        values = dict(from_groups)
        for layer in layers:
            chosen_here = {group for group in choices if layer.get(group) == choices[group]}
            values |= {key: value for key, value in from_groups.items() if key.split(".")[0] in chosen_here}
            if "model" in chosen_here and "fusion.blocks" in from_groups:
                values["fusion.blocks"] = from_groups["fusion.blocks"]
            values |= {key: value for key, value in layer.items() if key not in GROUPS}
        config = convert(_resolve(values), Config)
        return with_values(config, {"dataset": _with_absolute_paths(msgspec.to_builtins(config.dataset))})

    def keys_set_by(self, group: str, choice: str) -> list[str]:
        """What choosing a file asks for. One of medfold's own asks only that its group has some effect."""
        if not self.files(group).get(choice, PACKAGED).is_relative_to(PACKAGED):
            usual = self._compose_groups({})
            return [
                key for key, value in self._compose_groups({group: choice}).items() if value != usual.get(key)
            ]
        is_fusion = group == "model" and "fusion.blocks" in self._compose_groups({group: choice})
        return [] if is_fusion else [f"{group}.*"]

    def _compose_groups(self, choices: Layer) -> dict[str, Any]:
        overrides = tuple(self._override(group, choice) for group, choice in choices.items())
        if overrides not in self._composed:
            search_path = f"hydra.searchpath=['file://{self.folders[0].as_posix()}']"
            try:
                with initialize_config_dir(str(PACKAGED), version_base="1.3"):
                    composed = compose("config", [*overrides, search_path])
            except (HydraException, YAMLError) as error:
                raise UserError(f"Cannot compose {' '.join(overrides)}: {error}") from error
            self._composed[overrides] = flatten(to_plain(composed))
        return self._composed[overrides]

    def _override(self, group: str, choice: Any) -> str:
        if choice is DEFAULT or choice is None:
            return f"~{group}"
        files = self.files(group)
        if group == "dataset" and choice in list(SOURCES.keys() - files):  # a source needs no file
            ConfigStore.instance().store(choice, {"source": choice}, group)
            files[choice] = PACKAGED
        if choice not in list(files):
            hint = f" For any other network, set model.backbone={choice}." if group == "model" else ""
            raise UserError(f"There is no {group}={choice}. {suggest(str(choice), files)}{hint}")
        if not files[choice].is_relative_to(PACKAGED) and (PACKAGED / group / f"{choice}.yaml").exists():
            raise UserError(f"{files[choice]} has the name of one of medfold's own files. Rename it.")
        return f"{group}={choice}"


def to_plain(node: Any, resolve: bool = False) -> Any:
    return OmegaConf.to_container(node, resolve=resolve, throw_on_missing=resolve)


def _resolve(values: Mapping[str, Any]) -> dict[str, Any]:
    """Nest the dotted keys and fill in `${...}`."""
    tree = OmegaConf.create()
    try:
        for key, value in values.items():
            if value is not DEFAULT:
                OmegaConf.update(tree, key, value, force_add=True)
        return to_plain(tree, resolve=True)
    except OmegaConfBaseException as error:
        raise UserError(f"{error.full_key}: {str(error).splitlines()[0]}") from error


def _with_absolute_paths(settings: dict[str, Any]) -> dict[str, Any]:
    """So that workers, and a stored config, find the data from any folder."""
    sources = [settings, settings["unlabelled"], *settings["external"].values()]
    for source, key in itertools.product(sources, ("root", "table", "excluded")):
        if source.get(key):
            source[key] = str(Path(source[key]).expanduser().absolute())
    return settings
