"""What training adds to the variance that the bootstrap finds in fixed predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from medfold.evaluation.arrays import defined_mean, ratio
from medfold.evaluation.delong import auc_components
from medfold.evaluation.predictions import Trials, joined

_MOST_FOLDS = 10**9


class Variance(NamedTuple):
    value: np.ndarray
    freedom: np.ndarray


@dataclass(frozen=True)
class TrainingDesign:
    """How the models behind some test predictions were trained."""

    validation: Trials
    """The same trials' predictions for their validation parts."""
    share: float
    """The share of the data that a model trained on."""
    test_share: float
    by_site: bool = False


def add(parts: Sequence[Variance]) -> Variance:
    """The sum of independent variances, with Welch and Satterthwaite's degrees of freedom."""
    total = np.sum([part.value for part in parts], axis=0)
    freedom = ratio(total**2, np.sum([part.value**2 / part.freedom for part in parts], axis=0))
    return Variance(total, np.where(total > 0, freedom, parts[0].freedom))


def between_runs(values: np.ndarray, resampled: np.ndarray, sizes: np.ndarray) -> Variance:
    """What the variation between training runs adds to the variance of their weighted mean.

    The runs lie along the first axis, and `resampled` has one more at the end. Runs differ partly by chance
    on these test cases, which the bootstrap has already counted. How much is seen in the resamples.
    """

    def spread(figures: np.ndarray) -> np.ndarray:
        weights = ~np.isnan(figures) * sizes.astype(figures.dtype).reshape(-1, *[1] * (figures.ndim - 1))
        weights, figures = ratio(weights, weights.sum(0)), np.nan_to_num(figures)
        variance = (weights * (figures - (weights * figures).sum(0)) ** 2).sum(0)
        squares = (weights**2).sum(0)
        return ratio(variance * squares, np.where(squares < 0.9999, 1 - squares, np.nan))

    chance = defined_mean(spread(resampled - values[..., None].astype(resampled.dtype)), axis=-1)
    excess = np.fmax(spread(values) - chance, 0)
    return Variance(excess, np.full(excess.shape, max(len(values) - 1, 1)))


def influence(test: Trials, validation: Trials) -> pd.Series:
    """How much a group raises the AUC in each fold that held it out, indexed by group, then fold."""
    trials = [*test.items(), *validation.items()]
    scored = joined(trial for _, trial in trials)
    folds = np.repeat([run.fold for run, _ in trials], [len(trial.cases) for _, trial in trials])
    seeds = np.bincount([run.fold for run in test])
    terms = auc_components(scored)[1] * len(folds) / seeds[folds]
    keys, key_of_term = np.unique(scored.groups * _MOST_FOLDS + folds, return_inverse=True)
    return pd.Series(np.bincount(key_of_term, terms), keys)


def shared_training(influences: pd.Series, training: TrainingDesign, repeats: float) -> float:
    """What the folds' shared patients add to the bootstrap's variance, as a share of it from 0 to 1.

    A patient's score depends on the patient, and on who trained the model. Where two patients train each
    other's models, that second part of the variance counts twice, and the bootstrap counts it once. Its size
    shows in patients whom several folds held out, as those folds' models trained on partly different data.
    """
    values, groups = influences.to_numpy(), np.unique(influences.index // _MOST_FOLDS, return_inverse=True)[1]
    means = np.bincount(groups, values) / np.bincount(groups)
    within = ratio(((values - means[groups]) ** 2).sum(), len(values) - len(means))
    changing = ratio(within, influences.var())
    from_training = np.fmin(changing / (1 - training.share), 1)

    def averaged(in_one_repeat: float) -> float:
        """Across repeats, one patient trains another's model only by chance."""
        return from_training * (training.share + (in_one_repeat - training.share) / repeats)

    mutual = training.share / (1 - training.test_share)  # The others are each other's validation patients.
    return float(averaged(mutual) / (1 - from_training + averaged(1)))
