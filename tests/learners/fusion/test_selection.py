import numpy as np
import pytest
from scipy import stats

from medfold.learners.fusion import selection

TRUTH = np.arange(80) % 2 == 0


@pytest.fixture
def noise():
    return np.random.default_rng(0).normal(size=(80, 30))


def icc_by_anova(ratings):
    """Shrout and Fleiss's ICC(2,1), for any number of judges."""
    n, k = ratings.shape
    rows, columns = k * ratings.mean(axis=1).var(ddof=1), n * ratings.mean(axis=0).var(ddof=1)
    residuals = ratings - ratings.mean(axis=0) - ratings.mean(axis=1)[:, None] + ratings.mean()
    error = (residuals**2).sum() / ((n - 1) * (k - 1))
    return (rows - error) / (rows + (k - 1) * error + k * (columns - error) / n)


def test_icc_agrees_with_shrout_and_fleiss_and_skips_cases_read_once():
    judges = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]])
    assert icc_by_anova(judges) == pytest.approx(0.2897638, abs=1e-7)  # 0.29 in their 1979 table 4.
    first, second = np.vstack([judges[:, [0, 0, 1]], [50] * 3]), np.vstack([judges[:, 1:], [np.nan] * 3])
    expected = [icc_by_anova(judges[:, pair]) for pair in ([0, 1], [0, 2], [1, 3])]
    assert selection.icc(first, second) == pytest.approx(expected)


def test_a_biased_second_reading_fails_the_icc_and_a_missing_one_passes(noise):
    first = noise[:, :3]
    second = first + np.array([0, 3, np.nan])
    assert selection.reproducible(first, TRUTH, np.stack([first, second]), 0.75).tolist() == [
        True,
        False,
        True,
    ]


def test_rounding_noise_and_empty_columns_do_not_count_as_variation():
    means = [np.mean([0.1] * frames) for frames in (1, 3, 6)]
    assert len(set(means)) > 1
    values = np.column_stack([means, [0, 0, 0], [np.nan] * 3, [1e-20, np.nan, 2e-20]])
    assert selection.varying(values, TRUTH).tolist() == [False, False, False, True]


def test_the_u_test_keeps_what_is_significant_or_else_the_best(noise):
    noise[:, :3] += TRUTH[:, None]
    p = np.array([stats.mannwhitneyu(column[TRUTH], column[~TRUTH]).pvalue for column in noise.T])
    assert (selection.significant(noise, TRUTH, 0.05) == (p < 0.05)).all()
    assert np.flatnonzero(selection.significant(noise, TRUTH, 1e-30)).tolist() == [p.argmin()]


def test_of_a_correlated_pair_the_better_stays_whatever_its_sign_or_scale(noise):
    better = noise[:, 0] + TRUTH
    worse = -np.exp(better - 0.3 * TRUTH)
    assert stats.spearmanr(better, worse).statistic < -0.9
    values = np.column_stack([worse, noise[:, 1], better])
    assert selection.uncorrelated(values, TRUTH, 0.9).tolist() == [False, True, True]


def test_the_lasso_finds_the_signal_and_drops_some_noise(noise):
    noise[:, :2] += 1.5 * TRUTH[:, None]
    folds = [(np.r_[:40], np.r_[40:80]), (np.r_[40:80], np.r_[:40])]
    values = stats.zscore(noise)
    used = selection.used_by_lasso(values, TRUTH, selection.lasso_c(values, TRUTH, folds))
    assert used[:2].all() and not used.all()
