"""The study's machine-readable results: predictions, metrics, their summary and the worst errors."""

import numpy as np
import pandas as pd

from medfold.evaluation.arrays import one_hot, sigmoid
from medfold.report.cohort import IMAGE
from medfold.report.results import Results

CI_METHOD = "group bootstrap"
ERRORS_LISTED = 100


def predictions_table(results: Results, level: str = IMAGE) -> pd.DataFrame:
    cohort = results.cohort
    runs = [
        ((key.variant, run.seed, run.fold, key.part), trial)
        for key, estimate in results.estimates.items()
        if key.level == level
        for run, trial in estimate.trials.items()
    ]
    rows, truth, called, log_odds = (
        np.concatenate([getattr(trial, name) for _, trial in runs])
        for name in ("cases", "truth", "called", "log_odds")
    )
    origins = pd.DataFrame([origin for origin, _ in runs], columns=["variant", "seed", "fold", "part"])
    origins = origins.take(np.repeat(origins.index, [len(trial.cases) for _, trial in runs]))

    names = _identities(results, rows)
    if level != IMAGE:
        names = pd.DataFrame({level: cohort.names(level)[rows]})
    pieces = [
        origins,
        names,
        cohort.task.label_table(truth).convert_dtypes(),
        cohort.task.prediction_table(log_odds, called),
    ]
    return pd.concat([piece.reset_index(drop=True) for piece in pieces], axis=1)


def metrics_table(results: Results) -> pd.DataFrame:
    origins = [
        (key.variant, run.seed, run.fold, key.part, key.level)
        for key, estimate in results.estimates.items()
        for run in estimate.trials
    ]
    table = _per_figure(results, pd.DataFrame(origins, columns=["variant", "seed", "fold", "part", "level"]))
    values = np.concatenate([estimate.values for estimate in results.estimates.values()])
    return table.assign(value=values.swapaxes(1, 2).ravel())


def summary_table(results: Results) -> pd.DataFrame:
    """`n` counts the trials in which a figure is defined. Only held-out parts have an interval."""
    figures = []
    for key, estimate in results.estimates.items():
        low, high = estimate.interval if key.part in results.parts else [estimate.mean * np.nan] * 2
        trials = (~np.isnan(estimate.values)).sum(0)
        figures.append([estimate.mean, estimate.sd, low, high, trials, estimate.seed_sd])
    mean, sd, low, high, trials, seed_sd = np.array(figures).transpose(1, 0, 3, 2).reshape(6, -1)
    return _per_figure(results, pd.DataFrame(list(results.estimates))).assign(
        mean=mean,
        sd=sd,
        ci_low=low,
        ci_high=high,
        ci_method=np.where(np.isnan(low), "none", CI_METHOD),
        n=trials.astype(int),
        seed_sd=seed_sd,
    )


def errors_table(results: Results) -> pd.DataFrame:
    """For each model, the held-out images that it got wrong with the most confidence, over its trials."""
    cohort, tables = results.cohort, []
    for key in results.keys(results.with_role("selected", "model") or results.variants):
        if key.level != IMAGE:
            continue
        trials = results.estimates[key].trials.values()
        scored, wrong, doubt = np.zeros((3, *cohort.truth.shape))
        for trial in trials:
            scored[trial.cases] += 1
            wrong[trial.cases] += cohort.task.mistakes(trial.truth, trial.called)
            doubt[trial.cases] += np.where(trial.truth == 1, -trial.log_odds, trial.log_odds)
        rows, columns = np.nonzero(wrong)
        log_odds = doubt[rows, columns] / scored[rows, columns]
        worst = np.argsort(-log_odds, kind="stable")[:ERRORS_LISTED]
        rows, columns = rows[worst], columns[worst]
        truth = cohort.truth[rows]
        claimed = one_hot(columns, truth.shape[1]) * (1 - truth)
        table = _identities(results, rows).assign(
            label=cohort.task.names(truth, columns),
            predicted=cohort.task.names(claimed, columns),
            confidence=sigmoid(log_odds[worst]),
            trials_wrong=wrong[rows, columns].astype(int),
            trials=scored[rows, columns].astype(int),
        )
        tables.append(pd.DataFrame({"variant": key.variant, "part": key.part, **table}))
    return pd.concat(tables, ignore_index=True)


def _identities(results: Results, rows: np.ndarray) -> pd.DataFrame:
    return results.cohort.cases.reindex(columns=["id", "patient"]).take(rows)


def _per_figure(results: Results, origins: pd.DataFrame) -> pd.DataFrame:
    """Each row of `origins`, once for every class and metric."""
    # A class that is itself named `all` must not pass for the overall figure.
    classes = ["all (class)" if name == "all" else name for name in results.task.classes]
    figures = pd.MultiIndex.from_product(
        [[*classes, "all"], [metric.name for metric in results.task.metrics]], names=["class", "metric"]
    )
    return origins.merge(figures.to_frame(index=False), how="cross")
