"""A variant's figures over its folds and seeds, with their spread and 95% interval."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from medfold.evaluation.arrays import defined_mean, defined_variance, ratio
from medfold.evaluation.bootstrap import Bootstrap
from medfold.evaluation.intervals import interval, support
from medfold.evaluation.metrics import OVERALL, Totals, figures, pool, totals
from medfold.evaluation.predictions import (
    ALL,
    Predictions,
    Run,
    Scoring,
    Trials,
    distinct_cases,
    joined,
    restrict,
)
from medfold.evaluation.variance import (
    TrainingDesign,
    Variance,
    add,
    between_runs,
    influence,
    shared_training,
)


class Resampled(NamedTuple):
    sampling: np.ndarray
    """The bootstrap's variance."""
    between_runs: Variance
    overall: np.ndarray
    """The overall figures, with shape (metrics, resamples)."""
    overall_by_run: np.ndarray
    """The same for each of `Estimate.runs`."""


@dataclass(frozen=True)
class Estimate:
    """Each seed's folds are pooled, and the seeds averaged. Arrays end in (metrics, classes and overall)."""

    trials: Trials
    bootstrap: Bootstrap
    training: TrainingDesign | None = None
    whole: "Estimate | None" = None
    """For a subgroup, the estimate of all cases. It tells better what training adds to the variance."""

    @property
    def task(self) -> Scoring:
        return next(iter(self.trials.values())).task

    def cell(self, metric: str, column: int = OVERALL) -> tuple[int, int]:
        """Where a figure stands in the arrays."""
        return [each.name for each in self.task.metrics].index(metric), column

    def value(self, metric: str, column: int = OVERALL) -> float:
        return self.mean[self.cell(metric, column)]

    def bounds(self, metric: str, column: int = OVERALL) -> tuple[float, float]:
        low, high = self.interval
        return low[self.cell(metric, column)], high[self.cell(metric, column)]

    def subgroup(self, cases: np.ndarray) -> "Estimate | None":
        """Its folds are ranked together too, as it may be too small to rank fold by fold."""
        seeds = {Run(ALL, min(own).seed): joined(own.values()) for own in self._seeds}
        trials = restrict(seeds, cases)
        return Estimate(trials, self.bootstrap, whole=self) if trials else None

    def in_folds(self, folds: Collection[int]) -> "Estimate":
        trials = {run: trial for run, trial in self.trials.items() if run.fold in folds}
        return self if len(trials) == len(self.trials) else replace(self, trials=trials)

    def changed(self, change: Callable[[Predictions], Predictions]) -> "Estimate":
        """With all its predictions changed alike. Trials that are left without a case go."""

        def each(trials: Trials) -> Trials:
            return {run: own for run, trial in trials.items() if len((own := change(trial)).cases)}

        training = self.training and replace(self.training, validation=each(self.training.validation))
        return replace(self, trials=each(self.trials), training=training)

    @cached_property
    def mean(self) -> np.ndarray:
        return defined_mean(self.by_seed)

    @cached_property
    def by_seed(self) -> np.ndarray:
        """Each seed's figures, along a first axis."""
        return self._stack([self._figures(map(self._totals.__getitem__, own)) for own in self._seeds])[..., 0]

    @cached_property
    def values(self) -> np.ndarray:
        """Each trial's figures, along a first axis."""
        return np.stack([self._figures([own])[..., 0] for own in self._totals.values()])

    @cached_property
    def by_fold(self) -> dict[int, np.ndarray]:
        """Each fold's mean over its seeds."""
        folds = [run.fold for run in self.trials]
        return {fold: defined_mean(self.values[np.equal(folds, fold)]) for fold in dict.fromkeys(folds)}

    @cached_property
    def sd(self) -> np.ndarray:
        return np.sqrt(defined_variance(self.values))

    @cached_property
    def seed_sd(self) -> np.ndarray:
        return np.sqrt(defined_variance(self.by_seed))

    @cached_property
    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        sampling, whole = self.sampling_variance, self.whole or self
        parts = [sampling._replace(value=sampling.value * whole.training_factor(whole.influences))]
        parts += [whole.resampled.between_runs] * whole.allows_for_runs
        return interval(self.task.metrics, self.mean, add(parts), self.support)

    @property
    def allows_for_runs(self) -> bool:
        """With one seed, the folds show how runs vary, unless they are sites, which differ anyway."""
        return len(self.by_seed) > 1 or (
            len(self.trials) > 1 and not (self.training and self.training.by_site)
        )

    @property
    def sampling_variance(self) -> Variance:
        """That of fixed predictions, with Bessel's correction."""
        freedom = np.maximum(
            self.support * [[metric.freedom_per_group] for metric in self.task.metrics] - 1, 4
        )
        return Variance(self.resampled.sampling * (freedom + 1) / freedom, freedom)

    @cached_property
    def runs(self) -> tuple[np.ndarray, np.ndarray]:
        """The figures and sizes of separate training runs: the seeds or, with one seed, the folds."""
        if len(self.by_seed) > 1:
            return self.by_seed, np.ones(len(self.by_seed))
        return self.values, np.array([len(trial.cases) for trial in self.trials.values()])

    @cached_property
    def resampled(self) -> Resampled:
        seeds, folds = [], []
        for trials in self._seeds:
            sums = [self.bootstrap.totals(trial) for trial in trials.values()]
            seeds.append(self._figures(sums))
            if len(self._seeds) == 1:
                folds = [self._figures([own]) for own in sums] if len(sums) > 1 else seeds
        means, runs = defined_mean(self._stack(seeds)), np.stack(folds) if folds else self._stack(seeds)
        return Resampled(
            defined_variance(means, axis=-1),
            between_runs(self.runs[0], runs, self.runs[1]),
            means[:, OVERALL].copy(),
            runs[:, :, OVERALL].copy(),
        )

    @cached_property
    def influences(self) -> pd.Series | None:
        """None unless the folds test different cases."""
        if self.training is None or self._repeats == len(self.by_fold):
            return None
        validation = {run: trial for run, trial in self.training.validation.items() if run in self.trials}
        return influence(self.trials, validation)

    def training_factor(self, influences: pd.Series | None) -> np.ndarray:
        """By how much the choice of training patients raises the bootstrap's variance."""
        if self.training is None or len(self.trials) == 1:
            return np.ones(self.mean.shape)
        if influences is None:
            added = self.training.test_share / self.training.share  # Nadeau and Bengio's allowance.
        else:
            added = shared_training(influences, self.training, self._repeats)
        # Many healthy patients pin down a model's specificity, but its few ill ones placed its boundary.
        imbalance = ratio(self.support, self.support[self.cell("auc")[0]])
        return 1 + added * np.fmax(np.minimum(imbalance / 3, 3), 1)

    @cached_property
    def support(self) -> np.ndarray:
        return support(joined(self.trials.values()))

    @cached_property
    def _repeats(self) -> float:
        """In how many folds a case is tested."""
        sizes = {run.fold: len(trial.cases) for run, trial in self.trials.items()}
        return sum(sizes.values()) / len(distinct_cases(self.trials))

    @cached_property
    def _seeds(self) -> list[Trials]:
        seeds = dict.fromkeys(run.seed for run in self.trials)
        return [{run: trial for run, trial in self.trials.items() if run.seed == seed} for seed in seeds]

    @cached_property
    def _totals(self) -> dict[Run, Totals]:
        return {run: totals(trial) for run, trial in self.trials.items()}

    def _stack(self, seeds: list[np.ndarray]) -> np.ndarray:
        """A seed that never predicts a class counts 0 beside those that do, or the worst would be skipped."""
        stacked = np.stack(seeds)
        failing = np.array([metric.fails_as_zero for metric in self.task.metrics])[:, None, None]
        return np.where(failing & ~np.isnan(stacked).all(axis=0), np.nan_to_num(stacked), stacked)

    def _figures(self, folds: Iterable[Totals]) -> np.ndarray:
        return figures(pool(folds), self.task)
