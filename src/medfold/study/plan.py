"""Lays out a study: variants x folds x seeds."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version

from medfold.config.keys import with_values
from medfold.config.request import UNNAMED, Request
from medfold.config.schema.fusion import Fusion
from medfold.config.schema.preprocess import Preprocess
from medfold.config.schema.root import Recipe
from medfold.errors import UserError, first_few
from medfold.store.files import digest
from medfold.store.folder import StudyFolder
from medfold.store.manifest import Manifest, TrialEntry, Variant
from medfold.study.fusion_data import FeatureRequest
from medfold.study.job import Job
from medfold.study.prepare import Prepared
from medfold.study.search import make_search
from medfold.study.select import SELECTED
from medfold.study.trials import CONTROLS, TrialMaker, identity
from medfold.study.unlabelled import gather_pool
from medfold.study.unscored import unscored_sets

MAX_TRIALS = 20_000
_PACKAGES = (
    "medfold",
    "torch",
    "torchvision",
    "timm",
    "pytorch-lightning",
    "scikit-learn",
    "numpy",
    "pandas",
    "pillow",
)


@dataclass(frozen=True)
class Plan:
    study: StudyFolder
    request: Request
    manifest: Manifest
    jobs: list[Job]
    """The work for the launcher, finished or not."""
    controls: list[Job]
    size: int
    """The number of jobs if no fold were left out."""


def make_plan(study: StudyFolder, request: Request, data: Prepared, command: str) -> Plan:
    config, record = request.config, data.cohort.record
    maker = _trial_maker(study, request, data)
    control_names = list(CONTROLS) if data.cohort.thumbnails else ["majority"]
    chosen = _chosen_folds(config.only_folds, len(data.folds))
    if (count := len(request.variants) * len(data.folds) * len(request.seeds)) > MAX_TRIALS:
        raise UserError(f"This study has {count:,} trials, and the limit is {MAX_TRIALS:,}. Divide it.")

    if request.intervals:
        searches = {fold.number: make_search(maker, request, fold) for fold in data.folds}
        variants = [Variant(SELECTED, "selected", next(iter(request.variants.values())))]
        cells: dict[tuple[str, int, int], Job] = {
            (SELECTED, fold, seed): search for fold, search in searches.items() for seed in request.seeds
        }
    else:
        searches = {}
        variants = [Variant(name, "model", recipe) for name, recipe in named_variants(request).items()]
        cells = {
            (name, fold.number, seed): maker.model(recipe, fold, seed)
            for name, recipe in named_variants(request).items()
            for fold in data.folds
            for seed in request.seeds
        }
        variants += [Variant(SELECTED, "selected")] * (len(variants) > 1)
    controls = {
        (name, fold.number, request.seeds[0]): maker.control(name, fold)
        for name in control_names
        for fold in data.folds
    }
    manifest = Manifest(
        command=command,
        packages={name: version(name) for name in _PACKAGES},
        data=record,
        split=data.cohort.split,
        evaluation=config.evaluation,
        variants=(*variants, *(Variant(name, "control") for name in control_names)),
        trials=tuple(
            TrialEntry(*cell, job.folder.path.name, job.folder.record().state)
            for cell, job in (cells | controls).items()
        ),
        searches={fold: search.folder.path.name for fold, search in searches.items()},
        caveats=_caveats(request),
        shared_settings=shared_settings(request),
    )
    return Plan(
        study,
        request,
        manifest,
        jobs=_in_waves(job for (_, fold, _), job in cells.items() if fold in chosen),
        controls=[job for (_, fold, _), job in controls.items() if fold in chosen],
        size=len(_in_waves(cells.values())),
    )


def _trial_maker(study: StudyFolder, request: Request, data: Prepared) -> TrialMaker:
    examples = {settings: data.examples(settings) for settings in (None, *request.preprocessing)}
    # A search may switch on a step that needs more features, such as the ICC.
    searched = {key: interval.low for key, interval in request.intervals.items()}
    recipes = [with_values(recipe, searched) for recipe in request.variants.values() if recipe.fusion.enabled]
    features = {FeatureRequest.of(recipe): data.features(recipe) for recipe in recipes}
    pool = gather_pool(request.network_stages, request.config.dataset, data)
    table, logging = data.cohort.table, request.config.logging
    unscored: dict[Preprocess | FeatureRequest, dict[str, str]] = {
        **{settings: unscored_sets(table, Fusion(), settings) for settings in request.preprocessing},
        **{wanted: unscored_sets(table, wanted.sources, wanted.preprocess) for wanted in features},
    }
    return TrialMaker(study, data.cohort.record, logging, data.folds, examples, features, pool, unscored)


def named_variants(request: Request) -> dict[str, Recipe]:
    names = {recipe.label if name == UNNAMED else name: recipe for name, recipe in request.variants.items()}
    if taken := [name for name in names if name in (SELECTED, *CONTROLS)]:
        raise UserError(f"medfold uses the name {taken[0]} for a row of its own. Rename that variant.")
    return names


def shared_settings(request: Request) -> str:
    """A hash of what stays the same when seeds, variants or a search's budget are added."""
    settings = identity(request.config.recipe)
    search = request.config.search
    return digest(
        settings, request.swept_keys, request.intervals and (request.intervals, search.seed, search.prune)
    )


def _caveats(request: Request) -> tuple[str, ...]:
    leaky = [name for name, recipe in named_variants(request).items() if recipe.stage_start == "best_fold"]
    leak = f"Leaky protocol in {'; '.join(leaky)}: folds start from a model that trained on their test cases."
    return (*request.caveats, leak) if leaky else request.caveats


def _chosen_folds(wanted: tuple[int, ...] | None, count: int) -> set[int]:
    if unknown := [fold for fold in wanted or () if fold >= count]:
        raise UserError(f"There is no fold {first_few(unknown)}. This split has folds 0 to {count - 1}.")
    return set(wanted or range(count))


def _in_waves(jobs: Iterable[Job]) -> list[Job]:
    """Each job once, with the trials that it starts from, in waves of earlier stages first."""
    staged = [pair for job in jobs for pair in job.lineage()]
    return list({job.folder: job for _, job in sorted(staged, key=lambda pair: pair[0])}.values())
