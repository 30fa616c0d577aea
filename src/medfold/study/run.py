"""Runs a study. `run_study` is the whole of `medfold train`, from top to bottom."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial

from medfold.config.request import Request
from medfold.errors import import_extra
from medfold.learners.base import Resources
from medfold.learners.registry import requirements
from medfold.observer import Observer
from medfold.store.cache.limit import trim, using_cache
from medfold.study.job import Job
from medfold.study.launch.local import require_memory, run_locally
from medfold.study.launch.slurm import require_slurm, run_on_slurm
from medfold.study.launch.worker import Worker
from medfold.study.plan import Plan, make_plan, reserve_output
from medfold.study.prepare import load_cases, prepare, resolve_defaults
from medfold.study.result import Study, write_results
from medfold.study.search import searched_learners


def run_study(request: Request, command: str, observer: Observer) -> Study:
    _require_extras(request)
    modules = {requirements(recipe).module for recipe in request.variants.values()}
    with using_cache(request.config) as cache, closing(Worker(modules)) as worker:
        cases = load_cases(request.config, observer, request.variants.values())
        request = resolve_defaults(request, cases, observer)
        data = prepare(cases, request.config, request.variants, observer)
        while True:  # Once, unless another run takes the same folder meanwhile.
            plan = make_plan(request, data, command, worker.call)
            needs = _check_learners(plan, worker)
            if reserve_output(plan):
                break
        trim(cache, request.config.cache_gb)
        _launch(plan, needs, worker, observer)
    observer.progress("Writing the report")
    return write_results(plan.study)


def plan_study(request: Request, observer: Observer) -> Plan:
    """What `run_study` would do. It builds no network, measures no region, and writes only to the cache."""
    cases = load_cases(request.config, observer, request.variants.values())
    request = resolve_defaults(request, cases, observer)
    return make_plan(request, prepare(cases, request.config, request.variants, observer))


def _require_extras(request: Request) -> None:
    config = request.config
    if config.launcher.name == "slurm":
        require_slurm()
    if request.intervals:
        import_extra("optuna", "search")
    if config.logging.tensorboard:
        import_extra("tensorboard", "tensorboard")
    if config.logging.mlflow:
        import_extra("mlflow", "mlflow")


def _check_learners(plan: Plan, worker: Worker) -> Resources:
    """Builds each network and measures the regions, so that a mistake stops the study before it starts."""
    if all(job.done for job in plan.jobs):
        return Resources()
    learners = searched_learners(plan.request, plan.data).values()
    needs = Resources.largest(learner.check(plan.data, worker.call) for learner in learners)
    if plan.request.config.launcher.name == "local":
        require_memory(needs)
    return needs


def _launch(plan: Plan, needs: Resources, worker: Worker, observer: Observer) -> None:
    for control in plan.controls:
        control.run()
    if not (jobs := [job for job in plan.jobs if not job.done]):
        return
    if len(jobs) < len(plan.jobs):
        observer.say(f"{len(plan.jobs) - len(jobs)} of {len(plan.jobs)} trials are already done.")
    launcher, tick = plan.request.config.launcher, partial(_show_progress, jobs, set(), observer)
    if launcher.name == "slurm":
        worker.close()
        run_on_slurm(jobs, plan.study, launcher, needs.devices, tick)
    else:
        run_locally(jobs, plan.size, launcher, needs, worker, tick)


def _show_progress(jobs: Sequence[Job], done: set[int], observer: Observer) -> None:
    done.update(number for number, job in enumerate(jobs) if number not in done and job.done)
    under_way = sum(job.folder.progress() for number, job in enumerate(jobs) if number not in done)
    observer.progress(f"Training: {len(done)} of {len(jobs)} done", len(done) + under_way, len(jobs))
