"""The study's machine-readable results: predictions, metrics, their summary and the worst errors."""

import numpy as np
import pandas as pd

from medfold.evaluation.arrays import sigmoid
from medfold.evaluation.metrics import METRICS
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

    def by_class(prefix: str, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, columns=[f"{prefix}_{name}" for name in cohort.classes])

    if cohort.exclusive:
        classes = np.array(cohort.classes, dtype=object)
        calls = [pd.DataFrame({"label": classes[truth.argmax(1)], "predicted": classes[called.argmax(1)]})]
    else:
        calls = [by_class("label", truth).astype("Int8"), by_class("predicted", called.astype(np.int8))]
    names = _identities(results, rows)
    if level != IMAGE:
        names = cohort.cases["unit"].take(cohort.first_images(level)[rows]).to_frame("id")
    pieces = [origins, names, *calls, by_class("prob", sigmoid(log_odds))]
    return pd.concat(
        [piece.reset_index(drop=True) for piece in [*pieces, by_class("logit", log_odds)]], axis=1
    )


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
    names = np.array(cohort.classes, dtype=object)
    for key in results.keys(results.with_role("selected", "model") or results.variants):
        if key.level != IMAGE:
            continue
        trials = results.estimates[key].trials.values()
        scored, wrong, doubt = np.zeros((3, *cohort.truth.shape))
        for trial in trials:
            # With one class per image, the error is the class that was called in place of the true one.
            errs = trial.called & (trial.truth == 0) if cohort.exclusive else trial.truth == ~trial.called
            scored[trial.cases] += 1
            wrong[trial.cases] += errs
            doubt[trial.cases] += np.where(trial.truth == 1, -trial.log_odds, trial.log_odds)
        rows, columns = np.nonzero(wrong)
        log_odds = doubt[rows, columns] / scored[rows, columns]
        worst = np.argsort(-log_odds, kind="stable")[:ERRORS_LISTED]
        rows, columns = rows[worst], columns[worst]
        if cohort.exclusive:
            label, predicted = names[cohort.truth[rows].argmax(1)], names[columns]
        else:
            has, finding = cohort.truth[rows, columns] == 1, names[columns]
            label, predicted = (
                np.where(has, finding, "no " + finding),
                np.where(has, "no " + finding, finding),
            )
        table = _identities(results, rows).assign(
            label=label,
            predicted=predicted,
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
    classes = ["all (class)" if name == "all" else name for name in results.cohort.classes]
    figures = pd.MultiIndex.from_product([[*classes, "all"], METRICS], names=["class", "metric"])
    return origins.merge(figures.to_frame(index=False), how="cross")
