"""The scikit-learn pipeline that tells one class from the rest, from all features to a score."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils import Tags

from medfold.config.schema.fusion import Fusion
from medfold.learners.base import FitFailed
from medfold.learners.fusion import selection
from medfold.learners.fusion.scorer import vote_log_odds
from medfold.learners.fusion.selection import InnerFolds

TREES = 200


class Keep(SelectorMixin, BaseEstimator):
    """A rule of selection as a step of a pipeline."""

    def __init__(self, rule: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> None:
        self.rule = rule

    def fit(self, values: np.ndarray, truth: np.ndarray) -> "Keep":
        self.support_, self.n_features_in_ = self.rule(values, truth), values.shape[1]
        if not self.support_.any():
            raise FitFailed(
                "Every feature is constant in the training part, or differs between two outlines. "
                "Check the features, or lower fusion.icc."
            )
        return self

    def _get_support_mask(self) -> np.ndarray:
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class Lasso(Keep):
    """Without a `c`, it chooses one on the folds."""

    def __init__(self, folds: InnerFolds, c: float | None = None) -> None:
        self.folds, self.c = folds, c

    def fit(self, values: np.ndarray, truth: np.ndarray) -> Keep:
        self.c_ = self.c or selection.lasso_c(values, truth, self.folds)
        self.rule = partial(selection.used_by_lasso, c=self.c_)
        return super().fit(values, truth)


def build_pipeline(fusion: Fusion, readings: np.ndarray | None, folds: InnerFolds, seed: int) -> Pipeline:
    """`readings` holds the training cases' features under two outlines, with NaN where one is lacking."""
    steps: list[tuple[str, BaseEstimator]] = []
    if fusion.icc and readings is not None:
        steps.append(("icc", Keep(partial(selection.reproducible, readings=readings, least=fusion.icc))))
    steps += [
        ("varying", Keep(selection.varying)),
        ("impute", SimpleImputer(strategy="median")),
        ("z_score", StandardScaler()),
    ]
    if fusion.p_value:
        steps.append(("mann_whitney", Keep(partial(selection.significant, level=fusion.p_value))))
    if fusion.correlation:
        steps.append(("spearman", Keep(partial(selection.uncorrelated, limit=fusion.correlation))))
    if fusion.lasso:
        steps.append(("lasso", Lasso(folds)))
    return Pipeline([*steps, ("classifier", _classifier(fusion, seed))])


def held_out_scores(fitted: Pipeline, values: np.ndarray, truth: np.ndarray, folds: InnerFolds) -> np.ndarray:
    """Each case's score when selection and classifier are fitted again without its fold.

    Cases that helped to select the features look far more separable than new ones. The steps that see no
    labels are not repeated, and neither is the search for the LASSO's penalty, which takes most of the time.
    """
    supervised = list(fitted.named_steps).index("z_score") + 1
    standard, chain = fitted[:supervised].transform(values), clone(fitted[supervised:])
    if "lasso" in chain.named_steps:
        chain.set_params(lasso__c=fitted["lasso"].c_)
    scores = np.empty(len(truth))
    for seen, unseen in folds:
        scores[unseen] = raw_scores(chain.fit(standard[seen], truth[seen]), standard[unseen])
    return scores


def raw_scores(pipeline: Pipeline, values: np.ndarray) -> np.ndarray:
    if hasattr(pipeline, "decision_function"):
        return pipeline.decision_function(values)
    return vote_log_odds(TREES * pipeline.predict_proba(values)[:, 1], TREES)


def survivors(pipeline: Pipeline) -> dict[str, np.ndarray]:
    """The numbers of the columns that are left after each selecting step of a fitted pipeline."""
    columns, left = np.arange(pipeline.n_features_in_), {}
    for name, step in pipeline.steps:
        if isinstance(step, Keep):
            columns = left[name] = columns[step.support_]
    return left


def _classifier(fusion: Fusion, seed: int) -> BaseEstimator:
    if fusion.classifier == "forest":
        return RandomForestClassifier(TREES, random_state=seed)
    if fusion.classifier == "logistic":
        return LogisticRegression(C=fusion.c, max_iter=1000)
    # On standardised features, `auto` is the usual width of the kernel: 1 / their number.
    return SVC(C=fusion.c, gamma="auto", class_weight="balanced")
