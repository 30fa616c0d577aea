"""A fitted pipeline as plain arrays, which need neither pickle nor scikit-learn to predict."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

Arrays = dict[str, np.ndarray]


def to_arrays(pipeline: "Pipeline", classifier: str, left: Arrays) -> Arrays:
    """`left` holds the columns after each step. Only those that the classifier takes are kept."""
    scaled = np.isin(left["varying"], list(left.values())[-1])
    scaling = {
        "fill": pipeline["impute"].statistics_[scaled],
        "mean": pipeline["z_score"].mean_[scaled],
        "scale": pipeline["z_score"].scale_[scaled],
    }
    export, _ = _CLASSIFIERS[classifier]
    return scaling | export(pipeline["classifier"])


def log_odds(arrays: Arrays, classifier: str, values: np.ndarray) -> np.ndarray:
    _, score = _CLASSIFIERS[classifier]
    filled = np.where(np.isnan(values), arrays["fill"], values)
    slope, intercept = arrays.get("platt", (1, 0))  # Older stored models have none.
    return slope * score(arrays, (filled - arrays["mean"]) / arrays["scale"]) + intercept


def vote_log_odds(votes: np.ndarray, trees: int) -> np.ndarray:
    """Half a vote for each side keeps a unanimous forest's odds finite."""
    return np.log((votes + 0.5) / (trees - votes + 0.5))


def _export_logistic(model: Any) -> Arrays:
    return {"weights": model.coef_[0], "intercept": model.intercept_}


def _score_logistic(arrays: Arrays, values: np.ndarray) -> np.ndarray:
    return values @ arrays["weights"] + arrays["intercept"]


def _export_svm(model: Any) -> Arrays:
    return {"vectors": model.support_vectors_, "weights": model.dual_coef_[0], "intercept": model.intercept_}


def _score_svm(arrays: Arrays, values: np.ndarray) -> np.ndarray:
    vectors = arrays["vectors"]
    distances = (
        np.square(values).sum(axis=1)[:, None] + np.square(vectors).sum(axis=1) - 2 * values @ vectors.T
    )
    return _score_logistic(arrays, np.exp(-distances / vectors.shape[1]))


def _export_forest(model: Any) -> Arrays:
    """All trees' nodes in one list. A leaf is its own child."""
    trees = [tree.tree_ for tree in model.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = [np.column_stack([tree.children_left, tree.children_right]) for tree in trees]
    children = [np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs) for pairs in children]
    return {
        "roots": roots,
        "children": np.vstack([pairs + root for pairs, root in zip(children, roots, strict=True)]),
        "feature": np.concatenate([tree.feature.clip(min=0) for tree in trees]),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "vote": np.concatenate([tree.value[:, 0, 1] for tree in trees]),
    }


def _score_forest(arrays: Arrays, values: np.ndarray) -> np.ndarray:
    values = values.astype(np.float32)  # As scikit-learn's trees do.
    nodes, before = np.tile(arrays["roots"], (len(values), 1)), None
    while before is None or (nodes != before).any():
        right = np.take_along_axis(values, arrays["feature"][nodes], axis=1) > arrays["threshold"][nodes]
        nodes, before = arrays["children"][nodes, right.astype(int)], nodes
    return vote_log_odds(arrays["vote"][nodes].sum(axis=1), len(arrays["roots"]))


_CLASSIFIERS = {
    "logistic": (_export_logistic, _score_logistic),
    "svm": (_export_svm, _score_svm),
    "forest": (_export_forest, _score_forest),
}
