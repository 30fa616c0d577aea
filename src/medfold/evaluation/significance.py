"""Whether two variants differ. `compare` picks the test that fits the data."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtr, stdtr, stdtrit

from medfold.evaluation.arrays import defined_variance
from medfold.evaluation.delong import auc_components
from medfold.evaluation.estimate import Estimate
from medfold.evaluation.predictions import Predictions
from medfold.evaluation.variance import Variance, add, between_runs


@dataclass(frozen=True)
class Difference:
    """One variant's figure minus another's, with a 95% interval and a two-sided p-value."""

    value: float
    low: float
    high: float
    p: float
    test: str


def compare(first: Estimate, second: Estimate, metric: str, paired: bool = True) -> Difference:
    """Paired estimates must cover the same cases, and share one bootstrap."""
    one, other = independent_cases(first), independent_cases(second)
    if paired and one and other:
        if metric == "auc":
            return delong_test(one, other)
        if first.task.metrics[first.cell(metric)[0]].of_whole_cases:
            p = mcnemar_test(_correct(one), _correct(other))
            return replace(bootstrap_test(first, second, metric), p=p, test="McNemar")
    return bootstrap_test(first, second, metric, paired)


def independent_cases(estimate: Estimate) -> Predictions | None:
    """The predictions, if they come from one trial and hold one case of each group."""
    trial, *others = estimate.trials.values()
    return trial if not others and len(np.unique(trial.groups)) == len(trial.groups) else None


def delong_test(first: Predictions, second: Predictions) -> Difference:
    (auc, terms), (other_auc, other_terms) = auc_components(first), auc_components(second)
    return _t_test(auc - other_auc, ((terms - other_terms) ** 2).sum(), np.inf, "DeLong")


def mcnemar_test(first_correct: np.ndarray, second_correct: np.ndarray) -> float:
    """The exact two-sided p-value."""
    wins, losses = int((first_correct & ~second_correct).sum()), int((~first_correct & second_correct).sum())
    return min(1.0, 2 * bdtr(min(wins, losses), wins + losses, 0.5))


def bootstrap_test(first: Estimate, second: Estimate, metric: str, paired: bool = True) -> Difference:
    """A t-test whose variance is that of resampling the groups, plus what training adds."""
    cell = first.cell(metric)
    freedom = np.maximum(min(first.support[cell], second.support[cell]) - 1, 1)
    parts = [
        Variance(_sampling(first, second, cell, paired), freedom),
        *_between_runs(first, second, cell, paired),
    ]
    variance, freedom = add(parts)
    value = first.mean[cell] - second.mean[cell]
    return _t_test(
        value, float(variance), float(freedom), "paired bootstrap" if paired else "unpaired bootstrap"
    )


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's adjustment of a family of p-values. Undefined ones are not counted."""
    order = np.argsort(p_values)
    remaining = np.count_nonzero(~np.isnan(p_values)) - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * remaining), 1)
    return adjusted


def _correct(scored: Predictions) -> np.ndarray:
    return (scored.called == scored.truth).all(axis=1)


def _sampling(first: Estimate, second: Estimate, cell: tuple[int, int], paired: bool) -> np.ndarray:
    draws, other_draws = (each.resampled.overall[cell[0]] for each in (first, second))
    factor, other_factor = (each.training_factor(each.influences)[cell] for each in (first, second))
    if not paired:
        return factor * defined_variance(draws) + other_factor * defined_variance(other_draws)
    if first.influences is not None and second.influences is not None and _same_folds(first, second):
        factor = first.training_factor((first.influences - second.influences).dropna())[cell]
    elif first.influences is None and second.influences is None:
        factor = max(factor, other_factor)
    else:
        factor = max(factor, other_factor, 2)  # Without the same folds it cannot be estimated.
    return factor * defined_variance(draws - other_draws)


def _between_runs(first: Estimate, second: Estimate, cell: tuple[int, int], paired: bool) -> list[Variance]:
    runs = [each for each in (first, second) if each.allows_for_runs]
    if (
        paired
        and len(runs) == 2
        and len(first.by_seed) == len(second.by_seed) == 1
        and _same_folds(first, second)
    ):
        (values, sizes), other_values = first.runs, second.runs[0]
        draws = first.resampled.overall_by_run - second.resampled.overall_by_run
        return [between_runs((values - other_values)[:, *cell], draws[:, cell[0]], sizes)]
    return [Variance(*(part[cell] for part in each.resampled.between_runs)) for each in runs]


def _same_folds(first: Estimate, second: Estimate) -> bool:
    one, other = (
        {run.fold: trial.cases.tobytes() for run, trial in each.trials.items()} for each in (first, second)
    )
    return one == other


def _t_test(value: float, variance: float, freedom: float, test: str) -> Difference:
    if variance == 0:  # No spread to measure a difference against, as between two perfect scores.
        return Difference(value, value, value, 1.0 if value == 0 else np.nan, test)
    error = np.sqrt(variance)
    reach = stdtrit(freedom, 0.975) * error
    return Difference(value, value - reach, value + reach, 2 * stdtr(freedom, -abs(value) / error), test)
