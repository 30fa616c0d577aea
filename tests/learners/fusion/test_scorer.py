import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold

from medfold.config.schema.fusion import Fusion
from medfold.evaluation.arrays import sigmoid
from medfold.learners.base import FitFailed
from medfold.learners.fusion.pipeline import build_pipeline, survivors
from medfold.learners.fusion.scorer import log_odds, to_arrays

TRUTH = np.arange(60) % 3 == 0
FOLDS = list(StratifiedKFold(3).split(TRUTH, TRUTH))


@pytest.mark.parametrize(("classifier", "tolerance"), [("svm", 1e-9), ("logistic", 1e-9), ("forest", 0.0025)])
def test_plain_arrays_predict_as_the_pipeline_does(classifier, tolerance):
    random = np.random.default_rng(0)
    values, new = random.normal(5, 3, size=(2, 60, 20))
    values[:, 4:8] += 4 * TRUTH[:, None]
    values[:, 0] = 1
    values[::7, 5] = new[::5, 5] = np.nan
    readings = np.stack([values, values + 100 * (np.arange(20) == 4)])
    pipeline = build_pipeline(Fusion(classifier=classifier), readings, FOLDS, 0).fit(values, TRUTH)
    left = survivors(pipeline)
    assert list(left) == ["icc", "varying", "mann_whitney", "spearman", "lasso"]
    assert {5, 6, 7} <= set(left["lasso"]) and 4 not in left["icc"] and 0 not in left["varying"]
    ours = log_odds(to_arrays(pipeline, classifier, left), classifier, new[:, left["lasso"]])
    if classifier == "forest":
        assert sigmoid(ours) == pytest.approx(pipeline.predict_proba(new)[:, 1], abs=tolerance)
    else:
        assert ours == pytest.approx(pipeline.decision_function(new), abs=tolerance)


def test_constant_features_are_explained():
    with pytest.raises(FitFailed, match="constant"):
        build_pipeline(Fusion(), None, FOLDS, 0).fit(np.ones((60, 3)), TRUTH)
