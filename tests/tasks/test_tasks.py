"""What every kind of task must do."""

import msgspec
import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import medfold
from medfold.evaluation.classification import counts
from medfold.evaluation.decision import Calibration
from medfold.evaluation.metrics import Metric
from medfold.store.manifest import TaskRecord
from medfold.study import run
from medfold.tasks import TASKS, Binary, Multiclass, Multilabel, posed_as, task_of
from medfold.tasks.calibration import fit_calibration

EXAMPLES = {
    "binary": Binary(("well", "ill"), "ill"),
    "multiclass": Multiclass(("a", "b", "c")),
    "multilabel": Multilabel(("x", "y", "z")),
}


@pytest.fixture(params=TASKS)
def task(request):
    return EXAMPLES[request.param]


@pytest.fixture
def logits(task):
    return np.random.default_rng(0).normal(size=(6000, task.outputs))


@pytest.fixture
def truth(task, logits):
    """Drawn with the very probabilities that the logits give."""
    answers = np.tensordot(logits, task.outcomes, 1)
    drawn = answers + np.random.default_rng(1).gumbel(size=answers.shape)
    return np.tensordot(drawn == drawn.max(axis=-1, keepdims=True), task.outcomes, ((1, 2), (1, 2)))


def test_it_is_the_same_after_storing(task):
    assert task_of(msgspec.json.decode(msgspec.json.encode(task.record), type=TaskRecord)) == task


def test_labels_go_through_a_table_unchanged(task, truth):
    table = task.label_table(truth)
    assert list(table) == task.label_columns
    assert task.holds(truth).all()
    np.testing.assert_array_equal(task.truth(task.targets(table)), truth)
    np.testing.assert_array_equal(task.strata(table), truth)


def test_its_log_odds_are_the_risks_and_its_loss_is_their_cross_entropy(task, logits, truth):
    log_odds, targets = task.log_odds(logits), task.targets(task.label_table(truth))
    np.testing.assert_allclose(task.log_odds(task.logits(log_odds)), log_odds, atol=1e-9)
    np.testing.assert_allclose(expit(log_odds).mean(0), truth.mean(0), atol=0.02)
    np.testing.assert_allclose(expit(task.trivial_log_odds(targets)), truth.mean(0), atol=1e-3)
    loss = task.loss(torch.tensor(logits).float(), torch.tensor(targets), torch.ones(task.outputs), 0)
    assert loss.item() == pytest.approx(task.score("cross_entropy", targets, log_odds), rel=1e-5)


def test_calibration_undoes_overconfidence_and_a_bias(task, logits, truth):
    bold = task.log_odds(3 * logits + np.arange(task.outputs))
    fitted = fit_calibration(task, truth, bold)
    assert fitted.temperature == pytest.approx(3, rel=0.08)
    np.testing.assert_allclose(expit(task.calibrate(bold, fitted)), expit(task.log_odds(logits)), atol=0.05)


def test_default_thresholds_keep_a_weighted_models_calls_through_a_calibration(task, logits):
    weights, calibration = (1, 3, 2)[: task.outputs], Calibration(2.5, tuple(np.arange(task.outputs) / 2))
    risks = task.calibrate(task.log_odds(logits - np.log(weights)), calibration)
    thresholds = task.calibrate(task.default_thresholds(weights)[None], calibration)[0]
    np.testing.assert_array_equal(task.call(risks, thresholds), task.call(task.log_odds(logits)))


def test_two_classes_are_calibrated_by_logistic_regression():
    random, task = np.random.default_rng(0), EXAMPLES["binary"]
    ill = (random.random(150) < 0.3).astype(int)
    scores = (2 + 1.5 * ill + random.normal(size=150))[:, None]
    expected = LogisticRegression(C=1e9).fit(scores, ill).predict_proba(scores)
    fitted = fit_calibration(task, task.truth(ill), task.consistent(scores))
    np.testing.assert_allclose(expit(task.calibrate(task.consistent(scores), fitted)), expected, atol=0.01)


def test_a_flawless_small_validation_part_does_not_make_a_model_certain():
    task, ill = EXAMPLES["binary"], np.repeat([0, 1], 5)
    fitted = fit_calibration(task, task.truth(ill), task.consistent(4.0 * ill[:, None] - 2))
    assert expit(2 / fitted.temperature) == pytest.approx(10.5 / 11, abs=1e-4)


def test_a_new_task_with_a_new_metric_takes_one_line(tmp_path, monkeypatch):
    def calls_made(tn, fp, fn, tp):
        return (fp + tp) / (tn + fp + fn + tp)

    class Graded(Multiclass):
        kind, metrics = "graded", (*Multiclass.metrics, Metric("share", "Share called", counts, calls_made))

    monkeypatch.setitem(TASKS, "graded", Graded)
    # A worker process would not know the new line.
    monkeypatch.setattr(run, "run_locally", lambda jobs, *_: [job.run() for job in jobs])
    grades = np.arange(60) % 3
    table = pd.DataFrame({"label": grades, "size": grades + np.random.default_rng(0).normal(size=60)})
    table.to_csv(tmp_path / "table.csv", index=False)
    words = [
        "dataset=features",
        f"dataset.table={tmp_path}/table.csv",
        "dataset.task=graded",
        "split=holdout",
    ]
    study = medfold.train(*words, "evaluation.resamples=100", f"output={tmp_path}/study")
    shares = study.summary.query("variant == 'table' and part == 'test' and metric == 'share'")
    called = study.predictions.query("variant == 'table' and part == 'test'")["predicted"]
    assert shares["mean"][:3].tolist() == pytest.approx([(called == name).mean() for name in "012"])
    assert "Share called" in (study.path / "tables/metrics.md").read_text()


def test_a_task_that_does_not_fit_the_labels_is_refused():
    with pytest.raises(medfold.UserError, match="binary does not fit these labels, which are multiclass"):
        posed_as("binary", EXAMPLES["multiclass"])
