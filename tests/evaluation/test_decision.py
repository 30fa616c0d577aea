import numpy as np
import pytest
from scipy.special import expit, logit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve

from medfold.evaluation.arrays import softmax_log_odds
from medfold.evaluation.calibration import Calibration, fit_calibration
from medfold.evaluation.decision import fit_thresholds, weighted_thresholds
from medfold.evaluation.predictions import Predictions, call


@pytest.fixture
def shifted():
    random = np.random.default_rng(0)
    ill = random.random(150) < 0.3
    return ill, 2 + 1.5 * ill + random.normal(size=150)


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize("rule", ["youden", "sensitivity"])
def test_thresholds_pick_the_right_point_of_the_roc_curve(binary, shifted, rule, positive):
    scored = binary(*shifted, positive=positive)
    truth = scored.truth[:, positive] == 1
    false, true, _ = roc_curve(truth, scored.log_odds[:, positive], drop_intermediate=False)
    point = np.argmax(true - false) if rule == "youden" else np.argmax(true >= 0.8)
    called = call(scored.log_odds, True, fit_thresholds(scored, rule, 0.8, np.zeros(2)))[:, positive]
    assert (called[truth].mean(), called[~truth].mean()) == pytest.approx((true[point], false[point]))


def test_a_threshold_stays_at_its_default_without_both_classes(binary):
    assert fit_thresholds(binary([0, 0], [1, 2]), "youden", 0.9, np.array([1, -1])).tolist() == [1, -1]


@pytest.mark.parametrize(("classes", "exclusive"), [(2, True), (4, True), (3, False)])
def test_calibration_undoes_overconfidence_and_a_bias(classes, exclusive):
    random, cases = np.random.default_rng(0), np.arange(8000)
    logits = random.normal(size=(8000, classes))
    squash = (lambda values: softmax(values, axis=1)) if exclusive else expit
    honest, bold = squash(logits), logit(squash(3 * logits + np.arange(classes)))
    truth = random.multinomial(1, honest) if exclusive else random.binomial(1, honest)
    fitted = fit_calibration(
        Predictions(truth.astype(float), bold, call(bold, exclusive), cases, cases, exclusive)
    )
    assert fitted.temperature == pytest.approx(3, rel=0.08)
    np.testing.assert_allclose(expit(fitted.apply(bold, exclusive)), honest, atol=0.04)


def test_two_classes_are_calibrated_by_logistic_regression(binary, shifted):
    ill, scores = shifted
    expected = LogisticRegression(C=1e9).fit(scores[:, None], ill).predict_proba(scores[:, None])
    scored = binary(ill, scores)
    np.testing.assert_allclose(
        expit(fit_calibration(scored).apply(scored.log_odds, True)), expected, atol=0.01
    )


def test_a_flawless_small_validation_part_does_not_make_a_model_certain(binary):
    temperature = fit_calibration(binary([0] * 5 + [1] * 5, [-2] * 5 + [2] * 5)).temperature
    assert expit(2 / temperature) == pytest.approx(10.5 / 11, abs=1e-4)


@pytest.mark.parametrize(("weights", "exclusive"), [((1, 3), True), ((1, 3, 2), True), ((3, 1.5), False)])
def test_the_default_thresholds_keep_a_weighted_models_classes_through_a_calibration(weights, exclusive):
    logits = np.random.default_rng(0).normal(size=(500, len(weights)))
    trained, risks = (
        softmax_log_odds(each) if exclusive else each for each in (logits, logits - np.log(weights))
    )
    calibration = Calibration(2.5, tuple(np.arange(len(weights)) / 2))
    thresholds = calibration.apply(weighted_thresholds(weights, exclusive)[None], exclusive)[0]
    assert (
        call(calibration.apply(risks, exclusive), exclusive, thresholds) == call(trained, exclusive)
    ).all()
