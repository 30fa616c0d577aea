"""A trained study's results, as figures for a paper's table."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import stdtrit

from medfold.data.cases import EXTERNAL, text_column
from medfold.data.text import column_key
from medfold.errors import UserError, suggest
from medfold.evaluation.arrays import defined_mean
from medfold.evaluation.estimate import Estimate
from medfold.evaluation.metrics import OVERALL
from medfold.evaluation.predictions import Predictions
from medfold.evaluation.significance import compare
from medfold.papers.measure.measured import Figure, Measured, Order
from medfold.papers.measure.plots import PLOTS
from medfold.papers.schema import Select
from medfold.report import notes
from medfold.report.cohort import IMAGE
from medfold.report.load import load_results
from medfold.report.results import EstimateKey, Results
from medfold.store.folder import StudyFolder
from medfold.study.run import run_study
from medfold.tasks import Multilabel

_COMPLEMENTS = {"miss_rate": "sensitivity", "false_alarm_rate": "specificity"}
_LABELS = {"truth": "truth", "prediction": "called"}
_COSTS = ("parameters", "seconds", "peak_memory_mb")
_MEAN_NOTE = (
    "Figures are plain means over folds and seeds, with any SD, as in the paper. The study's own report "
    "pools the folds."
)
_T_NOTE = (
    f"{_MEAN_NOTE} Intervals in square brackets are Student's t over folds and seeds, as in the paper. "
    "Those runs share cases, so the intervals are too narrow; the study's report has bootstrap intervals."
)


def measured_study(order: Order) -> Measured:
    trained = run_study(order.request, order.command, order.observer)
    order.studies.append(trained)
    if trained.table is None:
        return Measured(lambda select: None, ["No trial has finished."], folder=trained.path)
    results = load_results(StudyFolder(trained.path))
    partitions = text_column(results.cohort.cases, "partition")
    external = {part: int((partitions == part).sum()) for part in results.parts if part.startswith(EXTERNAL)}
    images = {f"dataset.external.{part.removeprefix(EXTERNAL)}": size for part, size in external.items()}
    return Measured(
        partial(_figure, results),
        [*notes.caveats(results), results.task.averaging],
        {"dataset": len(partitions) - sum(external.values()), **images},
        results.task.classes,
        {name: partial(plot, results) for name, plot in PLOTS.items()},
        results.folder.path,
    )


def _figure(results: Results, select: Select) -> Figure | None:
    variant, metric = select.variant or results.lead, select.metric or "auc"
    if metric in _COSTS:
        return _cost(results, variant, metric)
    if metric in _LABELS:
        return _example(results, variant, select, _LABELS[metric])
    if metric not in (known := [*(each.name for each in results.task.metrics), *_COMPLEMENTS]):
        raise UserError(f"A study has no metric {metric}. {suggest(metric, [*known, *_LABELS, *_COSTS])}")
    columns = {column_key(name): number for number, name in enumerate(results.task.classes)}
    column = columns.get(column_key(select.class_)) if select.class_ else OVERALL
    estimate = _estimate(results, variant, select)
    if estimate is None or column is None:
        return None
    if select.show:
        return _comparison(results, estimate, select, metric, column)
    cell = estimate.cell(_COMPLEMENTS.get(metric, metric), column)
    figure = Figure(
        defined_mean(estimate.values)[cell], estimate.sd[cell], note=_MEAN_NOTE * (len(estimate.trials) > 1)
    )
    if select.spread == "bootstrap":
        low, high = estimate.interval
        note = "With a bootstrap interval: " + notes.intervals(results)
        figure = Figure(estimate.mean[cell], figure.sd, (low[cell], high[cell]), note=note)
    elif select.spread == "t":
        runs = int(np.count_nonzero(~np.isnan(estimate.values[:, *cell])))
        reach = stdtrit(runs - 1, 0.975) * figure.sd / np.sqrt(max(runs, 1))
        figure = replace(figure, interval=(figure.value - reach, figure.value + reach), note=_T_NOTE)
    if metric in _COMPLEMENTS:
        return replace(
            figure, value=1 - figure.value, interval=(1 - figure.interval[1], 1 - figure.interval[0])
        )
    return figure


def _estimate(results: Results, variant: str, select: Select) -> Estimate | None:
    estimate = results.estimates.get(EstimateKey(variant, select.part or "test", select.level or IMAGE))
    if estimate is None or select.fold is None:
        return estimate
    return estimate.in_folds([select.fold]) if select.fold in estimate.by_fold else None


def _comparison(results: Results, own: Estimate, select: Select, metric: str, column: int) -> Figure | None:
    others = (name for name in select.against if name != select.variant)
    rivals = {name: found for name in others if (found := _estimate(results, name, select))}
    if not rivals:
        return None
    scores = {name: defined_mean(rival.values)[own.cell(metric, column)] for name, rival in rivals.items()}
    oriented = results.task.metric(metric).better_is_higher
    best = max(scores, key=lambda name: np.nan_to_num(oriented(scores[name]), nan=-np.inf))
    if select.show == "best":
        return Figure(scores[best], label=best)
    gain = compare(_one_class(own, column), _one_class(rivals[best], column), metric)
    if select.show == "difference":
        return Figure(gain.value, interval=(gain.low, gain.high))
    note = f"p is two-sided and not corrected for several tests ({gain.test} test)."
    return Figure(
        gain.p, note=note + " It compares these trained models, not their recipes." * (len(own.trials) == 1)
    )


def _one_class(estimate: Estimate, column: int) -> Estimate:
    """The tests compare overall figures, so a class becomes a task of its own."""
    if column == OVERALL:
        return estimate

    def narrowed(trial: Predictions) -> Predictions:
        cells = {name: getattr(trial, name)[:, [column]] for name in ("truth", "log_odds", "called")}
        return replace(trial, **cells, task=Multilabel(("",)))

    return estimate.changed(narrowed)


def _example(results: Results, variant: str, select: Select, field: str) -> Figure | None:
    if (estimate := _estimate(results, variant, select)) is None:
        return None
    labels = getattr(next(iter(estimate.trials.values())), field)
    row = np.random.default_rng(0).permutation(len(labels))[(select.example or 0) % len(labels)]
    names = [name for name, cell in zip(results.task.classes, labels[row], strict=True) if cell == 1]
    return Figure(np.nan, words=", ".join(names) or "no finding")


def _cost(results: Results, variant: str, metric: str) -> Figure | None:
    records = [trial.record() for trial in results.trials(variant)]
    values = [value for record in records if (value := getattr(record, metric)) is not None]
    note = f"Training ran on the {records[0].device}." if values and metric != "parameters" else ""
    return Figure(float(np.mean(values)), note=note) if values else None
