"""Fits a request to its data: checks its models, fills its open settings and prepares their inputs."""

from dataclasses import replace

from medfold.config.request import Request
from medfold.config.schema.fusion import Fusion
from medfold.data.cases import EXTERNAL, Cases
from medfold.data.pixels import decode, typical_size
from medfold.errors import UserError, first_few
from medfold.imaging.wavelet import check_wavelet
from medfold.observer import Observer
from medfold.study.defaults import complete, with_seeds
from medfold.study.plan import named_variants
from medfold.study.prepare import Prepared, load_cases, prepare
from medfold.study.unscored import scored_rows, unscored_sets
from medfold.tasks import Task


def settle_request(request: Request, observer: Observer) -> tuple[Request, Prepared]:
    if request.idle:
        observer.say(f"These recorded settings have no effect on this study: {first_few(request.idle, 10)}.")
    cases = load_cases(request.config, observer, request.variants.values())
    _check_models(request, cases)
    _check_threshold(request.config.evaluation.threshold, cases.task)
    side = typical_size(cases.table) if request.network_stages else 0
    demo = request.config.dataset.source == "phantom" and not request.config.dataset._target_
    variants = {
        name: complete(recipe, len(cases.table), side, demo) for name, recipe in request.variants.items()
    }
    request = replace(request, variants=variants)
    _check_external(request, cases, observer)
    data = _prepare(request, cases, observer)
    return with_seeds(request, len(data.folds), observer), data


def _prepare(request: Request, cases: Cases, observer: Observer) -> Prepared:
    """Crops and tints are made only of the sets that have regions."""
    unscored = {
        settings: unscored_sets(cases.table, Fusion(), settings) for settings in request.preprocessing
    }
    data = prepare(
        cases, request.config, [settings for settings in unscored if not unscored[settings]], observer
    )
    for settings in filter(unscored.get, unscored):
        check_wavelet(settings)
        rows, places = scored_rows(data.cohort.table, unscored[settings])
        data.pixels[settings] = (
            decode(data.cohort.table.iloc[rows], [settings], data.cache).pixels[0].take(places)
        )
    return data


def _check_external(request: Request, cases: Cases, observer: Observer) -> None:
    lacking = {
        name: unscored_sets(cases.table, recipe.fusion, recipe.preprocess if recipe.network else None)
        for name, recipe in named_variants(request).items()
    }
    for external in request.config.dataset.external:
        needs = {name: sets[part] for name, sets in lacking.items() if (part := EXTERNAL + external) in sets}
        if len(needs) == len(lacking):
            raise UserError(
                f"The external set {external} lacks {first_few(dict.fromkeys(needs.values()))}, so no "
                f"variant can be scored on it. Add that, or leave out dataset.external.{external}."
            )
        for name, need in needs.items():
            observer.say(f"{name} is not scored on the external set {external}, which lacks {need}.")


def _check_models(request: Request, cases: Cases) -> None:
    fusions = [recipe.fusion for recipe in request.variants.values()]
    if not cases.has_images and any(not each.enabled or set(each.blocks) - {"table"} for each in fusions):
        raise UserError("A table of features has no images for this model. Leave out model=.")


def _check_threshold(rule: str, task: Task) -> None:
    if rule != "default" and not task.can_fit_thresholds(rule):
        raise UserError(
            f"evaluation.threshold={rule} needs findings, or two classes of which one is positive. "
            "Name it in dataset.labels.positive, or leave the threshold at its default."
        )
