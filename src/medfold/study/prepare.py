"""The steps before planning: load the cases, resolve the defaults, then decode, audit and split."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

import msgspec

from medfold.config.request import UNNAMED, Request
from medfold.config.schema.dataset import Dataset
from medfold.config.schema.root import Config, Recipe
from medfold.data.cases import EXTERNAL, Cases, is_external
from medfold.data.cohort import Cohort, build_cohort
from medfold.data.pixels import decode, require_fitting_masks, typical_size
from medfold.data.sources.registry import read_cases
from medfold.data.text import column_key
from medfold.errors import UserError, first_few
from medfold.imaging.wavelet import check_wavelet
from medfold.learners.controls import CONTROLS
from medfold.learners.registry import make_learner, requirements
from medfold.learners.requirements import Requirements
from medfold.learners.study_data import StudyData
from medfold.observer import Observer
from medfold.store.cache.limit import cache_folder
from medfold.study.select import SELECTED
from medfold.tasks import Task


def load_cases(config: Config, observer: Observer, variants: Iterable[Recipe] = ()) -> Cases:
    observer.progress("Finding the cases")
    dataset = keeping_clinical(config.dataset, [config, *variants])
    return read_cases(dataset, cache_folder(config), partial(observer.progress, "Searching the scans"))


def keeping_clinical(dataset: Dataset, recipes: Iterable[Recipe]) -> Dataset:
    """The data set with each column that a model uses among its clinical ones, where the audit sees it."""
    names: dict[str, str] = {}
    for name in (
        *dataset.columns.clinical,
        *(name for each in recipes for name in requirements(each).columns),
    ):
        names.setdefault(column_key(name), name)
    columns = msgspec.structs.replace(dataset.columns, clinical=tuple(names.values()))
    return msgspec.structs.replace(dataset, columns=columns)


def resolve_defaults(request: Request, cases: Cases, observer: Observer) -> Request:
    """The request with its variants' open settings filled to suit the cases, which must serve them all."""
    if request.idle:
        observer.say(f"These recorded settings have no effect on this study: {first_few(request.idle, 10)}.")
    needs = [requirements(recipe) for recipe in request.variants.values()]
    if not cases.has_images and any(each.images for each in needs):
        raise UserError("A table of features has no images for this model. Leave out model=.")
    rule = request.config.evaluation.threshold
    if rule != "default" and not cases.task.can_fit_thresholds(rule):
        raise UserError(
            f"evaluation.threshold={rule} needs findings, or two classes of which one is positive. "
            "Name it in dataset.labels.positive, or leave the threshold at its default."
        )
    side = typical_size(cases.table) if any(each.picture for each in needs) else 0
    sizes = len(cases.table), side, request.config.dataset.max_epochs
    filled = {
        name: make_learner(own, cases.task).with_defaults(*sizes) for name, own in request.variants.items()
    }
    return replace(request, variants=filled)


def named_variants(request: Request, task: Task) -> dict[str, Recipe]:
    """A study's only variant goes by the name of its model."""
    names = {
        make_learner(recipe, task).label if name == UNNAMED else name: recipe
        for name, recipe in request.variants.items()
    }
    if taken := [name for name in names if name in (SELECTED, *CONTROLS)]:
        raise UserError(f"medfold uses the name {taken[0]} for a row of its own. Rename that variant.")
    return names


def prepare(cases: Cases, config: Config, variants: Mapping[str, Recipe], observer: Observer) -> StudyData:
    needs = {name: requirements(recipe) for name, recipe in variants.items()}
    _check_external_sets(cases, config, needs, observer)
    pictures = list(dict.fromkeys(picture for each in needs.values() for picture in each.pictures))
    for picture in pictures:
        check_wavelet(picture)
    # The others, such as crops where an external set has no masks, are decoded without that set.
    pictures = [picture for picture in pictures if not Requirements(picture).unscored_sets(cases.table)]
    cache, progress = cache_folder(config), partial(observer.progress, "Reading images")
    decoded = decode(cases.table, pictures, cache, progress) if cases.has_images else None
    if decoded and any(each.uses_regions for each in needs.values() or [requirements(config)]):
        require_fitting_masks(decoded.facts)
    observer.progress("Auditing and splitting")
    cohort = build_cohort(cases, decoded, config.dataset, config.split)
    observer.say(_verdict(cohort))
    pixels = dict(zip(pictures, decoded.pixels if decoded else (), strict=True))
    return StudyData(cohort, config, cache, observer, pixels)


def _check_external_sets(
    cases: Cases, config: Config, needs: Mapping[str, Requirements], observer: Observer
) -> None:
    lacking = {
        name: each.unscored_sets(cases.table) for name, each in needs.items() if config.dataset.external
    }
    for external in config.dataset.external if needs else ():
        unmet = {name: sets[part] for name, sets in lacking.items() if (part := EXTERNAL + external) in sets}
        if len(unmet) == len(lacking):
            raise UserError(
                f"The external set {external} lacks {first_few(dict.fromkeys(unmet.values()))}, so no "
                f"variant can be scored on it. Add that, or leave out dataset.external.{external}."
            )
        for name, need in unmet.items():
            observer.say(f"{name} is not scored on the external set {external}, which lacks {need}.")


def _verdict(cohort: Cohort) -> str:
    record = cohort.record
    table = cohort.table[~is_external(cohort.table)]
    folds = cohort.splits["fold"].nunique()
    headline = (
        f"{record.name}: {len(table):,} images in {table['group'].nunique():,} groups, "
        f"{len(record.task.classes)} classes, {cohort.split.method} split, {folds} fold{'s' * (folds > 1)}"
    )
    if external := len(cohort.table) - len(table):
        headline += f", and {external:,} external images"
    lines = {finding.message: finding.severity for finding in record.findings}
    lines |= {caveat: "note" for caveat in record.caveats if caveat not in lines}
    return "\n".join([headline, *(f"  {severity}: {message}" for message, severity in lines.items())])
