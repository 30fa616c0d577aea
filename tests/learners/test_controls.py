import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import expit, softmax
from sklearn.neighbors import KNeighborsClassifier

from medfold.config.schema.root import Recipe
from medfold.evaluation.arrays import softmax_log_odds
from medfold.learners.base import Examples
from medfold.learners.controls import MajorityLearner, ThumbnailLearner
from medfold.tasks import Binary, Multiclass

TASK = Multiclass(("a", "b", "c"))


@given(arrays(float, st.tuples(st.just(3), st.integers(2, 6)), elements=st.floats(-30, 30)))
def test_log_odds_give_the_softmax(logits):
    assert np.allclose(expit(softmax_log_odds(logits)), softmax(logits, axis=1))


def test_log_odds_keep_their_order_where_probabilities_saturate():
    assert softmax_log_odds(np.array([[0, 800], [0, 900]]))[:, 1].tolist() == [800, 900]


def test_the_controls_equal_the_majority_and_scikit_learn_s_nearest_neighbour(examples_of):
    images = examples_of(64)
    labelled = Examples(images.ids, images.inputs, np.random.default_rng(0).choice(3, 48, p=[0.2, 0.6, 0.2]))
    train, test = labelled.take(np.arange(30)), labelled.take(np.arange(30, 48))
    small = images.inputs.read(slice(None)).reshape(48, 32, 2, 32, 2).mean(axis=(2, 4)).reshape(48, -1)
    nearest = KNeighborsClassifier(1).fit(small[:30], train.targets).predict(small[30:])
    thumbnail, majority = (
        each(Recipe(), TASK).fit(train, test, None)[0] for each in (ThumbnailLearner, MajorityLearner)
    )
    assert (thumbnail.lookup.predict(test.inputs).argmax(axis=1) == nearest).all()
    assert (majority.predict(test.inputs).argmax(axis=1) == 1).all()


def test_the_thumbnail_control_s_mean_risk_is_the_prevalence(examples_of):
    images = examples_of(64)
    labelled = Examples(images.ids, images.inputs, np.random.default_rng(0).permutation([1, 0, 0, 0] * 12))
    rows = np.argsort(labelled.targets, kind="stable")
    train, val, test = (labelled.take(rows[start::3]) for start in range(3))
    model, _ = ThumbnailLearner(Recipe(), Binary(("a", "b"))).fit(train, val, None)
    assert abs(expit(model.predict(test.inputs)[:, 1]).mean() - 0.25) < 0.07
    assert expit(model.lookup.predict(test.inputs)[:, 1]).mean() > 0.35
