"""Whatever can give a table its figures. A source's `options` are passed as keyword arguments."""

from collections.abc import Callable
from dataclasses import dataclass, field

from medfold.config.request import Request
from medfold.observer import Observer
from medfold.papers.measure.measured import Measured
from medfold.papers.measure.study import measured_study
from medfold.report.load import load_results
from medfold.store.folder import StudyFolder
from medfold.study.prepare import load_cases, prepare
from medfold.study.result import Study
from medfold.study.run import run_study


@dataclass(frozen=True)
class Order:
    request: Request
    quick: bool
    command: str
    observer: Observer
    studies: list[Study] = field(default_factory=list)
    """A measurement that trains adds its studies here, so that their failed trials are told."""


def study(order: Order) -> Measured:
    trained = run_study(order.request, order.command, order.observer)
    order.studies.append(trained)
    if trained.table is None:
        return Measured(lambda select: None, ["No trial has finished."], folder=trained.path)
    return measured_study(load_results(StudyFolder(trained.path)))


def profile(
    order: Order, classes: int | None = None, channels: int | None = None, device: str | None = None
) -> Measured:
    from medfold.papers.measure.profile import measured_profile

    return measured_profile(order.request, order.observer, classes, channels, device)


def cohort(order: Order) -> Measured:
    from medfold.papers.measure.cohort import measured_cohort

    config = order.request.config
    return measured_cohort(prepare(load_cases(config, order.observer), config, {}, order.observer).cohort)


def detection(order: Order, variants: dict[str, dict[str, str]]) -> Measured:
    from medfold.papers.measure.nodules import measured_detection

    return measured_detection(order.request.config, variants, order.observer)


def rescoring(order: Order) -> Measured:
    from medfold.papers.measure.nodules import measured_rescoring

    trained = study(order)
    return measured_rescoring(order.request.config, order.studies[-1]) if order.studies[-1].table else trained


def denoising(order: Order, noise: float) -> Measured:
    from medfold.papers.measure.nodules import measured_denoising

    return measured_denoising(order.request.config, noise, order.observer)


def detector_cost(order: Order, variants: dict[str, dict[str, str]]) -> Measured:
    from medfold.papers.measure.nodules import measured_cost

    return measured_cost(order.request.config, variants, order.observer)


MEASUREMENTS: dict[str, Callable[..., Measured]] = {
    "study": study,
    "cohort": cohort,
    "profile": profile,
    "detection": detection,
    "rescoring": rescoring,
    "denoising": denoising,
    "detector_cost": detector_cost,
}
