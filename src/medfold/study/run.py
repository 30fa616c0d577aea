"""Runs a study: cases, splits, trials, predictions, tables."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from medfold.config.request import Request
from medfold.errors import import_extra
from medfold.learners.network.learner import NetworkLearner, Resources
from medfold.observer import Observer
from medfold.store.cache.limit import trim, using_cache
from medfold.study.collect import collect
from medfold.study.job import Job
from medfold.study.launch.local import require_memory, run_locally
from medfold.study.launch.slurm import require_slurm, run_on_slurm
from medfold.study.launch.worker import Worker
from medfold.study.output import reserve_output
from medfold.study.plan import Plan
from medfold.study.prepare import Prepared
from medfold.study.result import Study
from medfold.study.settle import settle_request
from medfold.study.unused import refuse_unused_in_study

_WITHOUT_A_NETWORK = Resources(memory_bytes=5 * 10**8, gpus_here=0)


def run_study(request: Request, command: str, observer: Observer) -> Study:
    _require_extras(request)
    with using_cache(request.config) as cache, ExitStack() as stack:
        worker = Worker(uses_torch=bool(request.network_stages))
        stack.callback(worker.stop)
        request, data = settle_request(request, observer)
        plan = reserve_output(request, data, command, write=False)
        refuse_unused_in_study(plan.request, data.cohort)
        checks = [worker.submit(*check) for check in _checks(plan, data)]
        if checks:
            observer.progress("Building the models")
        needs = Resources.largest([_WITHOUT_A_NETWORK, *(check.result() for check in checks)])
        if request.config.launcher.name == "local":
            require_memory(needs)
        plan = reserve_output(request, data, command)
        trim(cache, request.config.cache_gb)
        for control in plan.controls:
            control.run()
        if not all(job.done for job in plan.jobs):
            _launch(plan, needs, worker, observer)
    observer.progress("Writing the report")
    return Study(plan.study.path, collect(plan.study))


def plan_study(request: Request, observer: Observer) -> Plan:
    """What `run_study` would do. It writes nothing but the pixel cache."""
    request, data = settle_request(request, observer)
    plan = reserve_output(request, data, command="", write=False)
    refuse_unused_in_study(plan.request, data.cohort)
    return plan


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


def _checks(plan: Plan, data: Prepared) -> list[tuple]:
    if all(job.done for job in plan.jobs):
        return []
    here = plan.request.config.launcher.name == "local"
    task = data.cohort.task
    return [
        (NetworkLearner(stage, task).check, data.examples(stage.preprocess).inputs, here)
        for stage in set(plan.request.network_stages)
    ]


def _launch(plan: Plan, needs: Resources, worker: Worker, observer: Observer) -> None:
    launcher = plan.request.config.launcher
    jobs = [job for job in plan.jobs if not job.done]
    if len(jobs) < len(plan.jobs):
        observer.say(f"{len(plan.jobs) - len(jobs)} of {len(plan.jobs)} trials are already done.")
    tick = partial(_show_progress, jobs, set(), observer)
    if launcher.name == "slurm":
        worker.stop()
        run_on_slurm(jobs, plan.study, launcher, needs.devices, tick)
    else:
        run_locally(jobs, plan.size, launcher, needs, worker, tick)


def _show_progress(jobs: Sequence[Job], done: set[int], observer: Observer) -> None:
    done.update(number for number, job in enumerate(jobs) if number not in done and job.done)
    under_way = sum(job.folder.progress() for number, job in enumerate(jobs) if number not in done)
    observer.progress(f"Training: {len(done)} of {len(jobs)} done", len(done) + under_way, len(jobs))
