"""Joins a request with the study that its folder holds. A study is extended, and never replaced."""

from dataclasses import replace
from pathlib import Path

import msgspec

from medfold.config.keys import values_of, with_values
from medfold.config.request import Request
from medfold.config.schema.root import Recipe
from medfold.data.cohort import Cohort
from medfold.errors import first_few
from medfold.learners.base import recipe_identity
from medfold.store.files import digest
from medfold.store.folder import StudyFolder
from medfold.store.manifest import Manifest
from medfold.store.publish import Occupied
from medfold.study.prepare import named_variants
from medfold.study.select import SELECTED

_AUTO = {"train.precision": "auto"}


def shared_settings(request: Request) -> str:
    """A hash of what stays the same when seeds, variants or a search's budget are added."""
    settings = request.config.search
    search = request.intervals and (request.intervals, settings.seed, settings.prune)
    return digest(recipe_identity(request.config.recipe), request.swept_keys, search)


def started_study(study: StudyFolder) -> Manifest | None:
    """A study whose models never got anywhere has nothing to lose, so it does not count."""
    return stored if study.exists and _started_trials(study, stored := study.manifest()) else None


def _started_trials(study: StudyFolder, stored: Manifest) -> set[str]:
    names = {entry.folder for entry in stored.trials if entry.variant not in stored.controls}
    trials = {name: study.trial(name) for name in names}
    return {
        name for name, trial in trials.items() if trial.path.exists() and trial.record().state != "failed"
    }


def extend_stored(study: StudyFolder, stored: Manifest, request: Request, cohort: Cohort) -> Request:
    """The request with the stored study's seeds, variants and precision."""
    if stored.data.fingerprint != cohort.record.fingerprint:
        raise Occupied(study.path, "a study of other data")
    if stored.split != cohort.split:
        raise Occupied(study.path, "a study with another split")
    if (stored.searches or request.intervals) and stored.shared_settings != shared_settings(request):
        raise Occupied(study.path, "a study with another search")
    seeds = dict.fromkeys([*(entry.seed for entry in stored.trials), *request.seeds])
    request = replace(request, config=msgspec.structs.replace(request.config, seeds=tuple(seeds)))
    recipes = {variant.name: variant.recipe for variant in stored.variants if variant.recipe}
    request = _with_stored_precision(request, recipes)
    old = {name: recipes[name] for name in recipes if name != SELECTED}
    new = named_variants(request, cohort.task)
    only_old, only_new = _missing_from(new, old), _missing_from(old, new)
    if not only_old:
        return request
    if not only_new:
        return replace(request, variants=old)
    if stored.shared_settings == shared_settings(request) and not only_old.keys() & new.keys():
        return replace(request, variants=only_old | new)
    before, after = (values_of(next(iter(recipes.values()))) for recipes in (only_old, only_new))
    changes = [f"{key}={before[key]}" for key in before if before[key] != after[key]]
    raise Occupied(study.path, f"a study with other settings ({first_few(changes, 3)})")


def require_trials_kept(study: StudyFolder, stored: Manifest, planned: Manifest) -> None:
    if _started_trials(study, stored) - {entry.folder for entry in planned.trials}:
        raise Occupied(
            study.path, "a study from other weights or code, other groups or another version of medfold"
        )


def _with_stored_precision(request: Request, stored: dict[str, Recipe]) -> Request:
    """A study goes on in the precision that it began with, so that on another machine it keeps its trials."""
    alike = {_key(recipe, _AUTO): recipe for recipe in stored.values()}
    variants = dict(request.variants)
    for name, recipe in variants.items():
        if before := alike.get(key := _key(recipe)):
            same = stored[name] if name in stored and _key(stored[name], _AUTO) == key else before
            variants[name] = with_values(recipe, {"train.precision": same.train.precision})
    return replace(request, variants=variants)


def _missing_from(recipes: dict[str, Recipe], others: dict[str, Recipe]) -> dict[str, Recipe]:
    known = {_key(recipe) for recipe in recipes.values()}
    return {name: recipe for name, recipe in others.items() if _key(recipe) not in known}


def _key(recipe: Recipe, changes: dict[str, str] | None = None) -> str:
    """Tells recipes apart without their weights' paths or their device, which are one machine's."""
    weights = recipe.model.pretrained
    name = Path(weights).name if isinstance(weights, str) else weights
    return digest(values_of(recipe) | {"model.pretrained": name, "train.accelerator": None} | (changes or {}))
