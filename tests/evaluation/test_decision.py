import numpy as np
import pytest
from sklearn.metrics import roc_curve

from medfold.evaluation.decision import fit_thresholds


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
    thresholds = scored.task.settled_thresholds(fit_thresholds(scored, rule, 0.8, np.zeros(2)))
    called = scored.task.call(scored.log_odds, thresholds)[:, positive]
    assert (called[truth].mean(), called[~truth].mean()) == pytest.approx((true[point], false[point]))


def test_a_threshold_stays_at_its_default_without_both_classes(binary):
    assert fit_thresholds(binary([0, 0], [1, 2]), "youden", 0.9, np.array([1, -1])).tolist() == [1, -1]
