import numpy as np
import pandas as pd
import pytest
from scipy import stats

from medfold.evaluation.delong import auc_components, delong_interval
from medfold.evaluation.significance import compare, delong_test, holm, mcnemar_test


@pytest.fixture
def asah(real_data, binary):
    table = pd.read_csv(real_data / "reference/asah.csv")
    return {name: binary(table["outcome"] == "Poor", table[name]) for name in ("wfns", "s100b", "ndka")}


@pytest.mark.parametrize(
    ("name", "auc", "variance"),
    [("wfns", 0.8236789, 0.001469915), ("s100b", 0.7313686, 0.002668682), ("ndka", 0.6119580, 0.003190811)],
)
def test_delongs_variance_equals_procs(asah, name, auc, variance):
    found, terms = auc_components(asah[name])
    assert (found, (terms**2).sum()) == pytest.approx((auc, variance), rel=1e-6)
    assert delong_interval(asah[name]) == pytest.approx(stats.norm.interval(0.95, auc, variance**0.5))


@pytest.mark.parametrize(
    ("first", "second", "z", "p"),
    [
        ("wfns", "s100b", 2.2089836, 0.0271758),
        ("wfns", "ndka", 2.7977759, 0.0051456),
        ("ndka", "s100b", -1.3907700, 0.1642952),
    ],
)
def test_delongs_paired_test_equals_procs(asah, first, second, z, p):
    found = delong_test(asah[first], asah[second])
    error = (found.high - found.value) / stats.norm.ppf(0.975)
    assert (found.value / error, found.p) == pytest.approx((z, p), abs=1e-6)


@pytest.mark.parametrize(("wins", "losses"), [(12, 3), (3, 12), (5, 5), (0, 7)])
def test_mcnemar_is_the_binomial_test_of_the_discordant_cases(wins, losses):
    first, second = np.array([(1, 0)] * wins + [(0, 1)] * losses + [(1, 1), (0, 0)] * 20, bool).T
    assert mcnemar_test(first, second) == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)


def test_holm():
    np.testing.assert_allclose(
        holm(np.array([0.04, 0.01, np.nan, 0.03, 0.6])), [0.09, 0.04, np.nan, 0.09, 0.6]
    )


@pytest.fixture
def scores():
    """The truth, and the scores of a better and a worse model."""
    random, ill = np.random.default_rng(0), np.arange(200) % 2
    shared = random.normal(size=200)
    return ill, *(skill * (ill - 0.5) + shared + 0.3 * random.normal(size=200) for skill in (1.6, 1.0))


def test_the_test_fits_the_data(binary, estimate_of, scores):
    ill, *models = scores
    single = [estimate_of(binary(ill, model)) for model in models]
    copied = [
        estimate_of(binary(*(np.repeat(v, 5) for v in (ill, model, np.arange(200))))) for model in models
    ]
    delong, clustered = compare(*single, "auc"), compare(*copied, "auc")
    assert (delong.test, compare(*single, "accuracy").test) == ("DeLong", "McNemar")
    assert {clustered.test, compare(*copied, "accuracy").test} == {"paired bootstrap"}
    assert (clustered.low, clustered.high) == pytest.approx((delong.low, delong.high), abs=0.005)
    assert clustered.p < 0.001 < compare(*copied, "auc", paired=False).p


def test_one_lucky_seed_is_no_evidence(binary, estimate_of, scores):
    ill, better, worse = scores
    steady = estimate_of(*[binary(ill, worse)] * 3)
    lucky = estimate_of(binary(ill, better), binary(ill, worse), binary(ill, worse))
    assert compare(lucky, steady, "auc").p > 0.2
    assert compare(estimate_of(*[binary(ill, better)] * 3), steady, "auc").p < 0.001


@pytest.mark.parametrize("seeds", [1, 2])
@pytest.mark.parametrize("metric", ["auc", "accuracy"])
def test_a_model_does_not_differ_from_itself(binary, estimate_of, scores, seeds, metric):
    estimate = estimate_of(*[binary(*scores[:2])] * seeds)
    found = compare(estimate, estimate, metric)
    assert (found.value, found.p) == (0, 1)
