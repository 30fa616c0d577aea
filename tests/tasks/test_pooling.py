import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from medfold.tasks import Binary, Multilabel
from medfold.tasks.pooling import pool_log_odds, pool_truth


@given(st.lists(st.tuples(st.integers(0, 4), st.floats(-15, 15)), min_size=1))
def test_a_unit_gets_the_mean_probability(images):
    units, scores = map(np.array, zip(*images, strict=True))
    distinct, pooled = pool_log_odds(scores[:, None], units)
    assert expit(pooled[:, 0]) == pytest.approx([expit(scores[units == unit]).mean() for unit in distinct])


def test_saturated_probabilities_keep_their_order_and_equal_ones_their_tie():
    units = np.array([0, 0, 1, 1, 1])
    _, pooled = pool_log_odds(np.array([[800, 0.3], [900, 0.3], [850, 0.3], [860, 0.3], [999, 0.3]]), units)
    assert pooled[:, 0] == pytest.approx([800 + np.log(2), 850 + np.log(3)], abs=1e-3)
    assert pooled[0, 1] == pooled[1, 1]


def test_under_any_the_most_suspicious_image_speaks():
    log_odds = np.array([[-3.0, 3.0], [2.0, -2.0]])
    assert pool_log_odds(log_odds, np.zeros(2, int), "any", Binary(("a", "b"), "a"))[1].tolist() == [[2, -2]]
    assert pool_log_odds(log_odds, np.zeros(2, int), "any", Multilabel(("a", "b")))[1].tolist() == [[2, 3]]


@pytest.mark.parametrize(("rule", "labels"), [("majority", [0, 1, 0]), ("any", [1, 1, 0])])
def test_mixed_units_follow_their_rule_and_a_tie_goes_to_the_finding(rule, labels):
    truth, units = np.eye(2)[[0, 0, 1, 0, 1, 0]], np.array([0, 0, 0, 1, 1, 2])
    assert pool_truth(truth, units, rule, Binary(("a", "b"), "b")).argmax(1).tolist() == labels


def test_ignored_cells_have_no_say():
    truth = np.array([[1, np.nan, 0], [np.nan, np.nan, 1], [np.nan, np.nan, 0]])
    np.testing.assert_equal(
        pool_truth(truth, np.zeros(3, int), "majority", Multilabel(tuple("abc"))), [[1, np.nan, 0]]
    )
