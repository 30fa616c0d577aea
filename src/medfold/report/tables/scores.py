"""The scores: of every variant side by side, and of the leading one in detail."""

import numpy as np

from medfold.evaluation.delong import delong_interval
from medfold.evaluation.metrics import OVERALL
from medfold.evaluation.predictions import distinct_cases
from medfold.evaluation.significance import independent_cases
from medfold.report import clinical, notes
from medfold.report.results import EstimateKey, Results
from medfold.report.table import Table
from medfold.report.text import (
    HIDDEN,
    NOT_SCORED,
    capital,
    interval_of,
    mean_of,
    number,
    part_name,
    part_suffix,
    with_interval,
)
from medfold.wording import without_paths

_SHORT = {"sensitivity": "Sens.", "specificity": "Spec.", "balanced_accuracy": "Bal. acc."}


def main_table(results: Results) -> Table:
    extras = {
        name: _SHORT.get(name, results.task.metric(name).label) for name in results.task.summary_metrics
    }
    seeded = any(len(results.estimates[key].by_seed) > 1 for key in results.keys(results.variants))
    scoped = len(results.parts) > 1 or len(results.levels("test")) > 1
    header = ["Model", *["Per"] * scoped, "AUC (95% CI)", "Accuracy (95% CI)", *extras.values()]
    header += ["Seed SD"] * seeded
    rows = []
    for part in results.parts:
        for key in (
            EstimateKey(name, part, level) for level in results.levels(part) for name in results.variants
        ):
            row = [results.label(key.variant), *[results.scope(key)] * scoped]
            if estimate := results.estimates.get(key):
                row += [interval_of(estimate, "auc"), interval_of(estimate, "accuracy")]
                row += [mean_of(estimate, metric) for metric in extras]
                row += [number(estimate.seed_sd[estimate.cell("auc")])] * (len(estimate.by_seed) > 1)
            else:
                row.append(NOT_SCORED)
            rows.append(row + [""] * (len(header) - len(row)))
    remarks = [*_reading(results, "test"), *["Seed SD is the SD of AUC between seeds."] * seeded]
    if len(results.parts) > 1:
        remarks.append(notes.final_model(results))
    if any(map(results.not_scored, results.parts)):
        remarks.append("A model is not scored on a set that lacks a column or mask that it needs.")
    per = "" if scoped else f", per {results.noun(results.headline())}"
    title = f"Test results on {results.data_name}{per}"
    return Table("main", title, header, rows, [*remarks, *notes.roles(results)])


def metrics_table(results: Results, part: str) -> Table:
    """Every overall figure of the leading variant."""
    columns = {"Metric": [metric.label for metric in results.task.metrics]}
    remarks = [
        "Cross-entropy is in nats. Calibration error, over 10 bins, overstates, so it has no interval."
    ]
    for key in results.lead_keys(part):
        estimate, noun = results.estimates[key], results.noun(key)
        columns[f"Per {noun} (95% CI)"] = [
            interval_of(estimate, metric.name) for metric in results.task.metrics
        ]
        if len(estimate.trials) > 1:
            columns[f"SD per {noun}"] = [number(sd) for sd in estimate.sd[:, OVERALL]]
        if (cases := independent_cases(estimate)) and not np.isnan(estimate.value("auc")):
            bounds = with_interval(estimate.value("auc"), *delong_interval(cases))
            remarks.append(f"With DeLong's interval, the AUC per {noun} is {bounds}.")
    if len(results.of(results.lead, part).trials) > 1:
        remarks.append("SD is over all folds and seeds.")
    return Table(
        f"metrics{part_suffix(part)}",
        f"All metrics of {results.lead_name}, {part_name(part)} set",
        list(columns),
        [list(row) for row in zip(*columns.values(), strict=True)],
        [*_reading(results, part), *remarks],
    )


def classes_table(results: Results, part: str) -> Table:
    bounded, plain = ("auc", "sensitivity", "specificity"), ("precision", "npv", "f1")
    rows = []
    for key in results.lead_keys(part):
        estimate = results.estimates[key]
        sizes = (results.cohort.truth_at(key.level)[distinct_cases(estimate.trials)] == 1).sum(0)
        for column, name in enumerate(results.task.classes):
            row = [name, results.noun(key), f"{sizes[column]:,}"]
            row += [interval_of(estimate, metric, column) for metric in bounded]
            rows.append(row + [mean_of(estimate, metric, column) for metric in plain])
    header = [
        "Class",
        "Per",
        "Cases",
        *(f"{results.task.metric(metric).label} (95% CI)" for metric in bounded),
    ]
    return Table(
        f"classes{part_suffix(part)}",
        f"Each class against the rest: {results.lead_name}, {part_name(part)} set",
        [*header, *(results.task.metric(name).label for name in plain)],
        rows,
        _reading(results, part),
    )


def folds_table(results: Results) -> Table | None:
    """The leading variant fold by fold, and for a selection, what won there."""
    estimate, winners = results.estimates[results.headline()], _winners(results)
    noun = results.noun(results.headline())
    if len(estimate.by_fold) == 1 and not winners:
        return None
    shown = ("auc", "accuracy", "balanced_accuracy", "f1")
    sizes = {run.fold: len(trial.cases) for run, trial in estimate.trials.items()}
    hidden = _small_sites(results)
    rows = [
        [str(fold), *[HIDDEN] * (1 + len(shown) + bool(winners))]
        if str(fold) in hidden
        else [str(fold), f"{sizes[fold]:,}"]
        + [number(figures[estimate.cell(metric)]) for metric in shown]
        + [winners.get(fold, "")] * bool(winners)
        for fold, figures in estimate.by_fold.items()
    ]
    return Table(
        "folds",
        f"Test results of {results.lead_name} in each fold",
        [
            "Fold",
            capital(f"{noun}s"),
            *(results.task.metric(name).label for name in shown),
            *["Winner on validation data"] * bool(winners),
        ],
        rows,
        [f"Per {noun}, as means over seeds.", results.task.averaging],
    )


def _small_sites(results: Results) -> set[str]:
    """Where folds are sites, they are subgroups too."""
    if results.manifest.split.method != "by_site":
        return set()
    cohort, tested = results.cohort, results.cohort.splits.query("part == 'test'")
    masks = {
        str(fold): np.isin(np.arange(len(cohort.ids)), rows) for fold, rows in tested.groupby("fold")["row"]
    }
    return clinical.hidden(results, masks, cohort.rows_in("test"))


def _winners(results: Results) -> dict[int, str]:
    """By fold, the variant that was selected, or the best values that a search found."""
    manifest = results.manifest
    owners = {entry.folder: name for name in results.with_role("model") for entry in results.entries(name)}
    chosen = (entry for name in results.with_role("selected") for entry in results.entries(name))
    winners = {entry.fold: results.label(owners[entry.folder]) for entry in chosen if entry.folder in owners}
    metric = results.task.metric(manifest.evaluation.select_by)
    finished = [each for each in manifest.candidates if each.state == "done" and each.score is not None]
    for fold in {candidate.fold for candidate in finished}:
        best = max(
            (each for each in finished if each.fold == fold),
            key=lambda each: metric.better_is_higher(each.score or 0),
        )
        values = (f"{k}={v:.3g}" if isinstance(v, float) else f"{k}={v}" for k, v in best.values.items())
        winners[fold] = without_paths(", ".join(values))
    return winners


def _reading(results: Results, part: str) -> list[str]:
    decided = (
        [notes.decisions(results), *notes.unranked(results)]
        if part == "test"
        else [notes.final_model(results)]
    )
    return [notes.intervals(results, part), results.task.averaging, *decided, *notes.pooling(results)]
