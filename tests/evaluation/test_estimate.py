import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from medfold.evaluation import bootstrap
from medfold.evaluation.metrics import figures, measure, totals

AUC = 0, -1


@pytest.fixture
def patients():
    random = np.random.default_rng(0)
    ill = np.arange(80) % 2
    return ill, np.round(1.5 * ill - 0.7 + random.normal(size=80), 1)


def test_weighting_a_case_equals_repeating_it(binary, patients):
    scored, weights = binary(*patients), np.random.default_rng(1).poisson(1, (80, 3))
    weighted = figures(totals(scored, partial(bootstrap._tally, weights.astype(np.float32))), scored.task)
    repeated = [measure(scored.where(np.repeat(scored.cases, column))) for column in weights.T]
    np.testing.assert_allclose(weighted, np.stack(repeated, axis=-1), rtol=1e-4)


def test_copies_of_images_and_of_seeds_do_not_narrow_the_interval(binary, estimate_of, patients):
    single = estimate_of(binary(*patients))
    copies = binary(*(np.repeat(values, 6) for values in (*patients, np.arange(80))))
    np.testing.assert_allclose(estimate_of(copies, copies, copies).interval, single.interval, atol=1e-5)


def test_seeds_that_differ_in_skill_widen_the_interval(binary, estimate_of, patients):
    ill, scores = patients
    equal, unequal = (
        np.diff(
            np.array(estimate_of(*(binary(ill, scores + gain * ill) for gain in gains)).interval)[:, *AUC]
        )
        for gains in ((0, 0, 0), (-1, 0, 1))
    )
    assert unequal > 2 * equal


def test_resamples_taken_in_blocks_give_the_same_interval(binary, estimate_of, patients, monkeypatch):
    whole = estimate_of(binary(*patients), resamples=250).interval
    monkeypatch.setattr(bootstrap, "_WEIGHTS_AT_ONCE", 1)
    np.testing.assert_allclose(estimate_of(binary(*patients), resamples=250).interval, whole, atol=1e-6)


@pytest.mark.parametrize("found", [150, 200])
def test_a_proportion_of_independent_cases_gets_wilsons_interval(binary, estimate_of, found):
    scores = np.where(np.arange(400) < found, 1, -1)
    low, high = estimate_of(binary(np.arange(400) < 200, scores), resamples=2000).bounds("sensitivity")
    expected = stats.binomtest(found, 200).proportion_ci(method="wilson")
    assert (low, high) == pytest.approx(tuple(expected), abs=0.003)


def test_seeds_spread_is_shown_apart(binary, estimate_of):
    estimate = estimate_of(binary([0, 0, 1, 1], [1, 2, 3, 4]), binary([0, 0, 1, 1], [1, 3, 2, 4]))
    assert estimate.mean[AUC] == 0.875
    assert estimate.seed_sd[AUC] == pytest.approx(np.std([1, 0.75], ddof=1))


def test_a_figure_that_rests_on_one_patient_is_not_certain(binary, estimate_of):
    scored = binary([1, 1, 0, 0, 0], [1, -1, -1, -2, 2], groups=[0, 0, 1, 2, 3])
    low, high = estimate_of(scored).bounds("sensitivity")
    assert (low < 0.1) and (high > 0.9)


def test_an_undefined_figure_has_no_interval(binary, estimate_of):
    estimate = estimate_of(binary([0, 0, 0], [1, -2, -3]))
    assert np.isnan(estimate.interval)[:, np.isnan(estimate.mean)].all()
    assert np.isnan(estimate.mean[AUC])


@pytest.fixture(scope="module")
def benchmark():
    return runpy.run_path(str(Path(__file__).parents[2] / "scripts/benchmarks/coverage.py"))


@pytest.mark.parametrize(
    ("split", "settings"),
    [
        ("KFOLD", {"patients": 120, "signal": 0}),
        ("HOLDOUT", {"patients": 300, "signal": 1.5, "most_images": 6, "seeds": 3, "seed_effect": 2}),
    ],
)
def test_intervals_and_tests_hold_their_rates_with_trained_models(benchmark, split, settings):
    """A small run of the benchmark. The bootstrap alone fails it."""
    scenario = benchmark["Scenario"]("small", benchmark[split], **settings)
    rates = benchmark["simulate"](scenario, studies=80, resamples=100)
    assert all(rate >= 0.92 for name, rate in rates.items() if name.startswith("covers")), rates
    assert all(rate <= 0.08 for name, rate in rates.items() if name.startswith("rejects")), rates
    assert 1.1 < rates["width"] < 1.5


def test_models_that_hardly_depend_on_their_training_patients_pay_little_for_it(benchmark):
    def factor(**settings):
        study = benchmark["Study"](
            benchmark["Scenario"]("", benchmark["KFOLD"], 300, **settings), random, 100
        )
        estimate = study.train(settings["signal"])[0]
        return estimate.training_factor(estimate.influences)[AUC]

    random = np.random.default_rng(0)
    assert factor(signal=2, features=2) < 1.15
    assert 1.6 < factor(signal=0, features=100) <= 2
