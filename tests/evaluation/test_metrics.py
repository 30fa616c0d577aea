import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit, softmax
from sklearn import metrics as sk

from medfold.evaluation.metrics import measure
from medfold.evaluation.predictions import Predictions
from medfold.tasks import Multilabel, one_of

TWO, THREE, FOUR, FINDINGS = one_of("ab"), one_of("abc"), one_of("abcd"), Multilabel(tuple("abc"))


def figures(scored):
    return {metric.name: own for metric, own in zip(scored.task.metrics, measure(scored), strict=True)}


def binary_reference(truth, log_odds):
    called, probability = log_odds > 0, expit(log_odds)
    bins = (probability * 10).astype(int)
    return {
        "auc": sk.roc_auc_score(truth, log_odds),
        "average_precision": sk.average_precision_score(truth, log_odds),
        "accuracy": sk.accuracy_score(truth, called),
        "balanced_accuracy": sk.balanced_accuracy_score(truth, called),
        "sensitivity": sk.recall_score(truth, called),
        "specificity": sk.recall_score(truth, called, pos_label=0),
        "precision": sk.precision_score(truth, called),
        "npv": sk.precision_score(truth, called, pos_label=0),
        "f1": sk.f1_score(truth, called),
        "mcc": sk.matthews_corrcoef(truth, called),
        "kappa": sk.cohen_kappa_score(truth, called),
        "brier": sk.brier_score_loss(truth, probability),
        "cross_entropy": sk.log_loss(truth, probability),
        "calibration_error": sum(
            np.mean(bins == b) * abs(truth[bins == b].mean() - probability[bins == b].mean())
            for b in set(bins)
        ),
    }


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(-6, 5)), max_size=30))
def test_binary_figures_with_ties_equal_scikit_learn(binary, cases):
    truth, scores = np.array([(0, -1), (1, 0), *cases]).T
    found = {name: values[-1] for name, values in figures(binary(truth, scores + 0.5)).items()}
    assert found == pytest.approx(binary_reference(truth, scores + 0.5))


def test_multiclass_figures_equal_scikit_learn():
    random = np.random.default_rng(0)
    truth = random.choice(4, 300, p=[0.5, 0.3, 0.15, 0.05])
    probabilities = softmax(random.normal(size=(300, 4)) + 1.5 * np.eye(4)[truth], axis=1)
    called = probabilities.argmax(1)
    expected = {
        "auc": sk.roc_auc_score(truth, probabilities, multi_class="ovr"),
        "average_precision": sk.average_precision_score(np.eye(4)[truth], probabilities),
        "accuracy": sk.accuracy_score(truth, called),
        "balanced_accuracy": sk.balanced_accuracy_score(truth, called),
        "sensitivity": sk.recall_score(truth, called, average="macro"),
        "precision": sk.precision_score(truth, called, average="macro"),
        "f1": sk.f1_score(truth, called, average="macro"),
        "mcc": sk.matthews_corrcoef(truth, called),
        "kappa": sk.cohen_kappa_score(truth, called),
        "brier": sk.brier_score_loss(truth, probabilities),
        "cross_entropy": sk.log_loss(truth, probabilities),
    }
    assert {name: FOUR.score(name, truth, logit(probabilities)) for name in expected} == pytest.approx(
        expected
    )


def test_ignored_cells_leave_every_multilabel_figure():
    random = np.random.default_rng(0)
    truth = (random.random((200, 3)) < 0.3).astype(float)
    log_odds = random.normal(size=truth.shape) + 2 * truth - 1
    truth[random.random(truth.shape) < 0.2] = np.nan
    cases = np.arange(200)
    found = figures(Predictions(truth, log_odds, log_odds > 0, cases, cases, FINDINGS))
    labels = [
        binary_reference(t[~np.isnan(t)], z[~np.isnan(t)]) for t, z in zip(truth.T, log_odds.T, strict=True)
    ]
    for name in found:
        expected = [label[name] for label in labels]
        assert found[name] == pytest.approx([*expected, np.mean(expected)]), name


@pytest.mark.parametrize(
    ("task", "classes"), [("binary-class", 2), ("multi-class", 5), ("multi-label, binary-class", 4)]
)
def test_scores_equal_medmnists_evaluator(task, classes):
    from medmnist.evaluator import getACC, getAUC

    random = np.random.default_rng(1)
    logits = random.normal(size=(150, classes))
    if task.startswith("multi-label"):
        targets, probabilities = (logits + random.normal(size=logits.shape) > 0).astype(float), expit(logits)
    else:
        targets, probabilities = (
            (logits + random.normal(size=logits.shape)).argmax(1),
            softmax(logits, axis=1),
        )
    score = (Multilabel if task.startswith("multi-label") else one_of)(tuple("abcde"[:classes])).score
    assert score("auc", targets, logit(probabilities)) == pytest.approx(getAUC(targets, probabilities, task))
    assert score("accuracy", targets, logit(probabilities)) == pytest.approx(
        getACC(targets, probabilities, task)
    )


@pytest.mark.parametrize("scores", [(0.9, 1.5), (20, 30), (800, 900)])
def test_log_odds_are_ranked_as_they_are(scores):
    log_odds = np.column_stack([np.negative(scores), scores]).astype(np.float32)
    assert TWO.score("auc", np.array([0, 1]), log_odds) == 1
    assert TWO.score("cross_entropy", np.array([0, 1]), log_odds) < np.inf


def test_an_absent_class_is_undefined_and_leaves_the_mean():
    truth, cases = np.eye(3)[[0, 0, 1, 1]], np.arange(4)
    found = figures(Predictions(truth, 8 * truth - 4, truth == 1, cases, cases, THREE))
    for name in ("auc", "average_precision", "sensitivity", "f1", "balanced_accuracy"):
        np.testing.assert_equal(found[name], [1, 1, np.nan, 1])


def test_calling_the_majority(binary):
    found = figures(binary([0, 0, 0, 1], [-1] * 4))
    assert (found["accuracy"][-1], found["balanced_accuracy"][-1], found["auc"][-1]) == (0.75, 0.5, 0.5)
    assert np.isnan([found["precision"][-1], found["mcc"][-1]]).all()


@pytest.mark.parametrize(("positive", "sensitivity"), [(0, 1), (1, 0.5), (None, 0.75)])
def test_overall_sensitivity_is_the_positive_classs_or_a_mean(binary, positive, sensitivity):
    scored = binary([0, 0, 1, 1], [-1, -1, -1, 1], positive=positive)
    assert figures(scored)["sensitivity"][-1] == sensitivity


@pytest.mark.parametrize(("targets", "value"), [([], 0.0), ([1, 1], 1.0), ([0, 1], np.nan)])
def test_no_cases_one_class_or_nan_scores_are_undefined(targets, value):
    assert np.isnan(TWO.score("auc", np.array(targets, int), np.full((len(targets), 2), value)))


def test_breastmnist_scores_equal_its_evaluator_with_class_0_positive(real_data, binary):
    from medmnist import Evaluator

    theirs = Evaluator("breastmnist", "test", root=str(real_data / "medmnist"))
    labels = theirs.labels[:, 0].astype(int)
    log_odds = 2 * labels - 1 + np.random.default_rng(0).normal(size=len(labels))
    found = figures(binary(labels, log_odds, positive=0))
    assert (found["auc"][-1], found["accuracy"][-1]) == pytest.approx(tuple(theirs.evaluate(expit(log_odds))))
    assert found["sensitivity"][-1] == pytest.approx(np.mean(log_odds[labels == 0] < 0))
