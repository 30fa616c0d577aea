"""Refuses the settings that a user gives, but that would have no effect."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec
from msgspec.json import encode

from medfold.config.groups import GROUPS, Groups, Layer
from medfold.config.keys import flatten, values_of
from medfold.config.overrides import DEFAULT
from medfold.config.schema.dataset import Dataset
from medfold.config.schema.root import Config
from medfold.config.stages import stages_of
from medfold.config.usage import RULES, Rule
from medfold.errors import UserError

_EXTERNAL = "dataset.external."


def given_keys(layer: Layer, groups: Groups) -> Iterator[str]:
    """The single settings that a layer asks for. To lift one, with null or `~key`, asks for nothing."""
    for key, value in layer.items():
        if value is None or value is DEFAULT:
            continue
        if key in GROUPS and isinstance(value, str):
            yield from groups.keys_set_by(key, value)
        elif f"{key}.".startswith(_EXTERNAL) and isinstance(value, Mapping) and value:
            yield from given_keys({f"{key}.{name}": item for name, item in value.items()}, groups)
        elif isinstance(value, Mapping) and [key] != list(flat := flatten({key: value})):
            yield from given_keys(flat, groups)
        else:
            yield key


def unmet_need(key: str, variants: Iterable[Config], rules: Sequence[Rule] = RULES) -> str | None:
    """What the setting needs, unless some stage of some variant uses it."""
    if key.startswith(_EXTERNAL):
        name, _, setting = key.removeprefix(_EXTERNAL).partition(".")
        if setting == "labels.positive":
            return "to be dataset.labels.positive, which holds for all sets"
        return unmet_need(f"dataset.{setting}", [_as_main(config, name) for config in variants], rules)
    covering = [rule for rule in rules if rule.covers(key)]
    unmet = [
        next((number for number, rule in enumerate(covering) if not rule.holds(stage)), len(covering))
        for config in (variants if covering else ())
        for stage in (*stages_of(config)[:-1], config)
    ]
    # The variant that comes nearest to using it tells the most useful fix.
    return covering[max(unmet)].needs if unmet and max(unmet) < len(covering) else None


def refuse_unused(
    keys: Iterable[str], variants: Sequence[Config], where: str = "", rules: Sequence[Rule] = RULES
) -> None:
    lines = [
        f"{key.replace('.*', '=')} would have no effect{where}: it needs {need}."
        for key in dict.fromkeys(keys)
        if (need := unmet_need(key, variants, rules))
    ]
    if lines:
        raise UserError("\n".join([*lines, "Supply what is needed, or leave the setting out."]))


def check_shared(keys: Iterable[str], variants: Sequence[Config], searching: bool) -> None:
    """A setting that the variants share is fine if any of them uses it."""
    search = Rule("search.*", "a sweep over an interval()", lambda _: searching)
    refuse_unused(keys, variants, rules=[search, *RULES])


def check_variant(name: str, variant: Config, own: Layer, groups: Groups) -> None:
    """What is set for one variant or stage, or swept over it, must affect that very one."""
    refuse_unused(given_keys(own, groups), [variant], f" on the variant {name}" * bool(name))
    for number, (changes, stage) in enumerate(zip(variant.stages, stages_of(variant), strict=False), 1):
        refuse_unused(given_keys(flatten(changes), groups), [stage], f" in stage {number}")


def idle_keys(recorded: Layer, variants: Sequence[Config], groups: Groups) -> tuple[str, ...]:
    """A record lists every setting, so only those that are not at their defaults can be meant."""
    usual = values_of(groups.compose([])) if recorded else {}
    changed = [
        key
        for key in recorded
        if key in usual and recorded[key] is not None and encode(recorded[key]) != encode(usual[key])
    ]
    return tuple(key for key in changed if unmet_need(key, variants))


def _as_main(config: Config, name: str) -> Config:
    settings = config.dataset.external[name].as_dataset(config.dataset.source)
    return msgspec.structs.replace(config, dataset=Dataset(**settings))
