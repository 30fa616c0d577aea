"""Runs a study: cases, splits, trials, predictions, tables."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from medfold.config.request import Request
from medfold.config.schema.fusion import Fusion
from medfold.data.cases import Cases
from medfold.data.pixels import typical_size
from medfold.errors import UserError, import_extra
from medfold.evaluation.decision import can_fit_thresholds
from medfold.learners.network.learner import Needs, NetworkLearner
from medfold.store.manifest import Task
from medfold.study.claim import claim
from medfold.study.collect import collect
from medfold.study.defaults import complete, with_seeds
from medfold.study.job import Job
from medfold.study.launch.local import require_memory, run_locally
from medfold.study.launch.slurm import require_slurm, run_on_slurm
from medfold.study.launch.worker import Worker
from medfold.study.observer import Observer
from medfold.study.plan import Plan
from medfold.study.prepare import Prepared, load_cases, prepare
from medfold.study.result import Study

_WITHOUT_A_NETWORK = Needs(memory_bytes=5 * 10**8, gpus_here=0)


def run_study(request: Request, command: str, observer: Observer) -> Study:
    _require_extras(request)
    with ExitStack() as stack:
        worker = Worker(uses_torch=bool(request.network_stages))
        stack.callback(worker.stop)
        request, data = _prepare(request, observer)
        plan = claim(request, data, command, write=False)
        checks = [worker.submit(*check) for check in _checks(plan, data)]
        if checks:
            observer.progress("Building the models")
        needs = Needs.largest([_WITHOUT_A_NETWORK, *(check.result() for check in checks)])
        if request.config.launcher.name == "local":
            require_memory(needs)
        plan = claim(request, data, command)
        for control in plan.controls:
            control.run()
        if not all(job.done for job in plan.jobs):
            _launch(plan, needs, worker, observer)
    observer.progress("Writing the report")
    return Study(plan.study.path, collect(plan.study))


def plan_study(request: Request, observer: Observer) -> Plan:
    """What `run_study` would do. It writes nothing but the pixel cache."""
    return claim(*_prepare(request, observer), command="", write=False)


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


def _prepare(request: Request, observer: Observer) -> tuple[Request, Prepared]:
    cases = load_cases(request.config, observer, request.variants.values())
    _check_models(request, cases)
    _check_threshold(request.config.evaluation.threshold, cases.task)
    side = typical_size(cases.table) if request.network_stages else 0
    demo = request.config.dataset.source == "phantom" and not request.config.dataset._target_
    variants = {
        name: complete(recipe, len(cases.table), side, demo) for name, recipe in request.variants.items()
    }
    request = replace(request, variants=variants)
    data = prepare(cases, request.config, request.preprocessing, observer)
    return with_seeds(request, len(data.folds), observer), data


def _check_models(request: Request, cases: Cases) -> None:
    fusions = [recipe.fusion for recipe in request.variants.values()]
    if not any(fusion.enabled for fusion in fusions) and set(fusions) != {Fusion()}:
        raise UserError("The fusion.* settings need a fusion model. Add model=fusion or model=radiomics.")
    if not cases.has_images and any(not each.enabled or set(each.blocks) - {"table"} for each in fusions):
        raise UserError("A table of features has no images for this model. Leave out model=.")


def _check_threshold(rule: str, task: Task) -> None:
    if rule != "default" and not can_fit_thresholds(
        rule, len(task.classes), not task.multilabel, task.positive_index
    ):
        raise UserError(
            f"evaluation.threshold={rule} needs findings, or two classes of which one is positive. "
            "Name it in dataset.labels.positive, or leave the threshold at its default."
        )


def _checks(plan: Plan, data: Prepared) -> list[tuple]:
    if all(job.done for job in plan.jobs):
        return []
    here = plan.request.config.launcher.name == "local"
    task = plan.manifest.data.task
    return [
        (NetworkLearner(stage, task).check, data.examples(stage.preprocess).inputs, here)
        for stage in set(plan.request.network_stages)
    ]


def _launch(plan: Plan, needs: Needs, worker: Worker, observer: Observer) -> None:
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
