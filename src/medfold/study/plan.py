"""Lays out a study, variants x folds x seeds, in the folder that suits it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib.metadata import version

from medfold.config.keys import with_values
from medfold.config.request import Request
from medfold.config.schema.root import Recipe
from medfold.learners.base import InWorker
from medfold.learners.controls import CONTROLS
from medfold.learners.registry import make_learner
from medfold.learners.study_data import StudyData
from medfold.store.folder import StudyFolder
from medfold.store.manifest import Manifest, TrialEntry, Variant
from medfold.store.publish import Occupied
from medfold.study.checks import check_request
from medfold.study.extend import extend_stored, require_trials_kept, shared_settings, started_study
from medfold.study.job import Job
from medfold.study.output import output_folders, refuse_foreign_files, write_study
from medfold.study.prepare import named_variants
from medfold.study.search import make_search
from medfold.study.select import SELECTED
from medfold.study.trials import make_trial

COMPARISON_SEEDS = (0, 1, 2)
_PACKAGES = "medfold torch torchvision timm pytorch-lightning scikit-learn numpy pandas pillow"


@dataclass(frozen=True)
class Plan:
    study: StudyFolder
    request: Request
    """With the seeds and variants of the study that it extends, if any."""
    data: StudyData
    manifest: Manifest
    jobs: list[Job]
    """The work for the launcher, finished or not."""
    controls: list[Job]
    size: int
    """The number of jobs if no fold were left out."""
    found: Manifest | None
    """What the folder held when the plan was made."""


def make_plan(
    request: Request, data: StudyData, command: str = "", in_worker: InWorker | None = None
) -> Plan:
    """It writes nothing. Without a worker, a new variant's precision stays at `auto`."""
    request, cohort = _with_seeds(request, data), data.cohort
    for study in output_folders(request, cohort):
        try:
            refuse_foreign_files(study, request.config.dataset)
            found = started_study(study)
            whole = extend_stored(study, found, request, cohort) if found else request
            check_request(whole, data)
            whole = _with_precision(whole, data, in_worker) if in_worker else whole
            plan = _lay_out(study, whole, data, command, found)
            if found and not found.searches:
                require_trials_kept(study, found, plan.manifest)
            return plan
        except Occupied:
            if request.config.output:
                raise
    raise AssertionError("The default folders never run out.")


def reserve_output(plan: Plan) -> bool:
    """Write the plan into its folder, unless another run has written there since it was made."""
    plan.study.path.mkdir(parents=True, exist_ok=True)
    with plan.study.lock():
        if started_study(plan.study) != plan.found:
            return False
        write_study(plan.study, plan.manifest, plan.request, plan.data.cohort)
        # The study counts as started from here on, so a run that waits for the lock cannot replace it.
        plan.jobs[-1].folder.path.mkdir(parents=True, exist_ok=True)
    return True


def _with_seeds(request: Request, data: StudyData) -> Request:
    """Unless folds are alike, one seed cannot tell a better recipe from variation between training runs."""
    seeds, compares = request.seeds, len(request.variants) > 1 and not request.intervals
    folds_alike = len(data.folds) > 1 and data.cohort.split.method != "by_site"
    if request.config.seeds is None and compares and not folds_alike:
        seeds = COMPARISON_SEEDS
        data.observer.say(
            f"Each variant trains with {len(seeds)} seeds, as a comparison on this split needs. "
            "Set seeds to choose others."
        )
    return replace(request, config=with_values(request.config, {"seeds": seeds}))


def _with_precision(request: Request, data: StudyData, in_worker: InWorker) -> Request:
    """A trial is named after the precision that it really uses."""
    variants = dict(request.variants)
    for name, recipe in variants.items():
        if recipe.train.precision == "auto":
            precision = make_learner(recipe, data.cohort.task).precision(data, in_worker)
            variants[name] = with_values(recipe, {"train.precision": precision})
    return replace(request, variants=variants)


def _lay_out(
    study: StudyFolder, request: Request, data: StudyData, command: str, found: Manifest | None
) -> Plan:
    config, task, seeds = request.config, data.cohort.task, request.seeds
    recipes, folds = named_variants(request, task), list(enumerate(data.folds))
    searches = {n: make_search(study, request, data, fold) for n, fold in folds if request.intervals}
    cells: dict[tuple[str, int, int], Job]
    if searches:
        variants = [Variant(SELECTED, "selected", next(iter(recipes.values())))]
        cells = {(SELECTED, number, seed): searches[number] for number in searches for seed in seeds}
    else:
        variants = [Variant(name, "model", recipe) for name, recipe in recipes.items()]
        variants += [Variant(SELECTED, "selected")] * (len(variants) > 1)
        cells = {
            (name, number, seed): make_trial(study, data, make_learner(recipe, task, seed).plan(data, fold))
            for name, recipe in recipes.items()
            for number, fold in folds
            for seed in seeds
        }
    control_names = list(CONTROLS) if data.cohort.thumbnails else ["majority"]
    controls = {
        (name, number, seeds[0]): make_trial(study, data, CONTROLS[name](Recipe(), task).plan(data, fold))
        for name in control_names
        for number, fold in folds
    }
    leaky = "; ".join(name for name, recipe in recipes.items() if recipe.stage_start == "best_fold")
    leak = f"Leaky protocol in {leaky}: folds start from a model that trained on their test cases."
    manifest = Manifest(
        command=command,
        packages={name: version(name) for name in _PACKAGES.split()},
        data=data.cohort.record,
        split=data.cohort.split,
        evaluation=config.evaluation,
        variants=(*variants, *(Variant(name, "control") for name in control_names)),
        trials=tuple(
            TrialEntry(*cell, job.folder.path.name, job.folder.record().state)
            for cell, job in (cells | controls).items()
        ),
        searches={number: search.folder.path.name for number, search in searches.items()},
        caveats=(*request.caveats, leak) if leaky else request.caveats,
        shared_settings=shared_settings(request),
    )
    chosen = config.only_folds or range(len(folds))
    jobs = _in_waves(job for (_, number, _), job in cells.items() if number in chosen)
    control_jobs: list[Job] = [job for (_, number, _), job in controls.items() if number in chosen]
    return Plan(study, request, data, manifest, jobs, control_jobs, len(_in_waves(cells.values())), found)


def _in_waves(jobs: Iterable[Job]) -> list[Job]:
    """Each job once, with the trials that it starts from, in waves of earlier stages first."""
    staged = [pair for job in jobs for pair in job.lineage()]
    return list({job.folder: job for _, job in sorted(staged, key=lambda pair: pair[0])}.values())
