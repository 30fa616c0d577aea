from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

from medfold.config.schema.fusion import Fusion
from medfold.config.schema.root import Recipe
from medfold.evaluation.arrays import sigmoid
from medfold.learners.base import Examples, FitContext
from medfold.learners.calibration import platt
from medfold.learners.fusion.inputs import FusionInputs
from medfold.learners.fusion.learner import FusionLearner
from medfold.store.folder import TrialFolder
from medfold.tasks import Binary

TASK = Binary(("well", "ill"), "ill")


def simulate(folder, fusion, cases, shift, seeds, prevalence=0.5):
    """The truth and log-odds of new cases, for each seed. 20 of 1,497 features differ by `shift`."""
    for seed in seeds:
        random, ids = np.random.default_rng(seed), np.arange(cases + 300)
        truth = (random.random(len(ids)) < prevalence).astype(int)
        values = random.normal(size=(len(ids), 1497)) + shift * np.outer(truth, np.arange(1497) < 20)
        images = pd.DataFrame({"id": ids, "unit": ids, "group": ids, "modality": ""})
        inputs = FusionInputs(images, ("",), {"table": pd.DataFrame(values).add_prefix("f")}, Path())
        train, test = (Examples(ids, inputs, truth).take(rows) for rows in np.split(ids, [cases]))
        learner = FusionLearner(Recipe(fusion=fusion), TASK, seed)
        model, _ = learner.fit(train, None, FitContext(TrialFolder(folder)))
        yield test.targets, model.predict(test.inputs)[:, 1]


def slope(truth, log_odds):
    return LogisticRegression(C=np.inf).fit(log_odds[:, None], truth).coef_.item()


@pytest.mark.parametrize(("classifier", "studies"), [("svm", 4), ("logistic", 4), ("forest", 1)])
def test_selected_noise_gives_the_brier_score_of_a_guess(tmp_path, classifier, studies):
    fusion = Fusion(("table",), classifier=classifier)
    truth, log_odds = np.hstack(list(simulate(tmp_path, fusion, 82, 0, range(studies))))
    assert brier_score_loss(truth, sigmoid(log_odds)) < 0.265
    assert roc_auc_score(truth, log_odds) == pytest.approx(0.5, abs=0.06)


def test_weak_signal_gives_a_calibration_slope_near_one(tmp_path):
    truth, log_odds = np.hstack(list(simulate(tmp_path, Fusion(("table",)), 170, 0.45, range(5), 0.3)))
    assert slope(truth, log_odds) == pytest.approx(1, abs=0.3)
    assert sigmoid(log_odds).mean() == pytest.approx(0.3, abs=0.04)


def test_calibration_finds_a_known_line_and_never_turns_the_ranking_round():
    random = np.random.default_rng(0)
    scores = random.normal(3, 2, 20_000)
    truth = random.random(len(scores)) < sigmoid(0.8 * scores - 4)
    assert platt(scores, truth) == pytest.approx((0.8, -4), rel=0.04)
    assert 0 < platt(-scores, truth)[0] < 0.05
    assert np.isfinite([platt(np.zeros(5), truth[:5]), platt(scores[:5], np.zeros(5, bool))]).all()
