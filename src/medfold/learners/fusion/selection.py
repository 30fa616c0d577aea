"""The rules that select features. Each takes a row per case, and says which columns stay."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.svm import l1_min_c

InnerFolds = Sequence[tuple[np.ndarray, np.ndarray]]

_ROUNDING = 1e-9
"""The mean of equal numbers can differ from them by less than this share."""
_LASSO_PATH = np.geomspace(1.2, 30, 10)
"""The values of C to try, as multiples of the one at which the first feature enters."""
_LIBLINEAR = {"solver": "liblinear", "intercept_scaling": 10, "tol": 1e-3, "random_state": 0}
"""liblinear penalises the intercept like a feature of this size, so a large one all but frees it."""


def icc(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Each column's ICC(2,1): two-way random, absolute agreement, over the cases with both readings."""
    means, gaps = pd.DataFrame((first + second) / 2), pd.DataFrame(first - second)
    cases, error = 2 * means.var(), gaps.var() / 2
    readers = gaps.count() * gaps.mean() ** 2 / 2
    return ((cases - error) / (cases + error + 2 * (readers - error) / gaps.count())).to_numpy()


def reproducible(values: np.ndarray, truth: np.ndarray, readings: np.ndarray, least: float) -> np.ndarray:
    """A feature that was not read twice, or that never varies, has no ICC and passes."""
    return ~(icc(*readings) < least)


def varying(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
    return highest - lowest > _ROUNDING * np.abs(highest)


def significant(values: np.ndarray, truth: np.ndarray, level: float) -> np.ndarray:
    """If no feature reaches the level, the best one stays, so that there is still a model to score."""
    p = _p_values(values, truth)
    return (p < level) | _best(p)


def uncorrelated(values: np.ndarray, truth: np.ndarray, limit: float) -> np.ndarray:
    """From the best feature to the worst, each one that stays removes those that resemble it."""
    ranks = stats.zscore(stats.rankdata(values, axis=0)).T / np.sqrt(len(values))
    order = np.argsort(_p_values(values, truth), kind="stable")
    ranks, stays = np.ascontiguousarray(ranks[order]), np.ones(len(order), dtype=bool)
    for place, column in enumerate(ranks):
        if stays[place]:
            stays[place + 1 :] &= np.abs(ranks[place + 1 :] @ column) < limit - _ROUNDING
    return stays[np.argsort(order)]


def lasso_c(values: np.ndarray, truth: np.ndarray, folds: InnerFolds) -> float:
    """The inverse penalty with the lowest cross-entropy over the folds."""
    path = l1_min_c(values, truth, loss="log") * _LASSO_PATH
    search = LogisticRegressionCV(
        Cs=path, l1_ratios=(1,), cv=folds, scoring="neg_log_loss", use_legacy_attributes=False, **_LIBLINEAR
    )
    return float(search.fit(values, truth).C_)


def used_by_lasso(values: np.ndarray, truth: np.ndarray, c: float) -> np.ndarray:
    used = LogisticRegression(C=c, l1_ratio=1, **_LIBLINEAR).fit(values, truth).coef_[0] != 0
    return used if used.any() else _best(_p_values(values, truth))


def _p_values(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return stats.mannwhitneyu(values[truth], values[~truth], method="asymptotic").pvalue


def _best(p_values: np.ndarray) -> np.ndarray:
    return np.arange(len(p_values)) == p_values.argmin()
