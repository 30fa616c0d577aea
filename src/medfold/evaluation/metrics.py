"""Every metric, for each class and overall. An undefined value is NaN.

Metrics are computed from totals over cases, which add up over folds. A `Tally` supplies the totals, with a
column for each way of weighting the cases, so one definition serves a plain score and a bootstrap alike.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from medfold.evaluation.arrays import defined_mean, log_sigmoid, ratio, sigmoid
from medfold.evaluation.decision import weighted_thresholds
from medfold.evaluation.predictions import Predictions, call, one_hot

METRICS = (
    "auc",
    "average_precision",
    "accuracy",
    "balanced_accuracy",
    "sensitivity",
    "specificity",
    "precision",
    "npv",
    "f1",
    "mcc",
    "kappa",
    "brier",
    "cross_entropy",
    "calibration_error",
)
LOWER_IS_BETTER = {"brier", "cross_entropy", "calibration_error"}
OVERALL = -1
"""Where the overall figure stands on the axis of classes."""
CALIBRATION_BINS = 10

Tally = Callable[[np.ndarray, np.ndarray, int], np.ndarray]
"""(each case's value, each case's bin, the number of bins) -> totals of shape (bins, weightings)."""
Totals = dict[str, np.ndarray]
"""Sums over cases by name, each of shape (classes, ..., weightings)."""
Figures = dict[str, np.ndarray]


def count_once(values: np.ndarray, bins: np.ndarray, size: int) -> np.ndarray:
    return np.bincount(bins, values, size)[:, None]


def score(
    metric: str, targets: np.ndarray, log_odds: np.ndarray, class_weights: Sequence[float] | None = None
) -> float:
    """The overall figure. Targets are class numbers, or a column per label with NaN for ignored cells."""
    if not len(targets) or np.isnan(log_odds).any():
        return float("nan")
    exclusive = targets.ndim == 1
    truth = one_hot(targets, log_odds.shape[1]) if exclusive else targets
    cases = np.arange(len(targets))
    log_odds = log_odds.astype(float)
    called = call(log_odds, exclusive, weighted_thresholds(class_weights, exclusive) if class_weights else 0)
    scored = Predictions(truth.astype(float), log_odds, called, cases, cases, exclusive)
    return float(measure(scored)[METRICS.index(metric), OVERALL, 0])


def measure(scored: Predictions) -> np.ndarray:
    """All figures, with shape (metrics, classes and then overall, 1)."""
    return figures(totals(scored), scored)


def totals(scored: Predictions, tally: Tally = count_once) -> Totals:
    columns = [_class_totals(scored, column, tally) for column in range(scored.truth.shape[1])]
    return {name: np.stack([column[name] for column in columns]) for name in columns[0]}


def pool(folds: Iterable[Totals]) -> Totals:
    first, *others = folds
    return {name: sum((other[name] for other in others), start) for name, start in first.items()}


def figures(sums: Totals, task: Predictions) -> np.ndarray:
    """With shape (metrics, classes and then overall, weightings). Classes are averaged last."""
    classes = _each_class(sums, task.exclusive)
    if task.positive is None:
        overall = {name: defined_mean(classes[name]) for name in METRICS}
        # Skipping a class that a model never predicts, or always does, would reward the model for it.
        scorable = ~np.isnan(classes["balanced_accuracy"])
        for name in ("precision", "npv", "mcc"):
            overall[name] = defined_mean(np.where(scorable, np.nan_to_num(classes[name]), classes[name]))
    else:
        overall = {name: classes[name][task.positive] for name in METRICS}
    if task.exclusive:
        overall |= _across_classes(sums, classes)
    return np.stack([np.vstack([classes[name], overall[name]]) for name in METRICS])


def calibration_bins(probabilities: np.ndarray) -> np.ndarray:
    return np.minimum(probabilities * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)


def _class_totals(scored: Predictions, column: int, tally: Tally) -> Totals:
    """One class against the rest."""
    truth, log_odds = scored.truth[:, column], scored.log_odds[:, column]
    present, known = truth == 1, ~np.isnan(truth)
    probability = sigmoid(log_odds)
    miss = np.where(known, probability - present, 0)
    surprise = -log_sigmoid(np.where(present, log_odds, -log_odds))
    return _ranking(present, known, log_odds, tally) | {
        "outcomes": tally(known, 2 * present + scored.called[:, column], 4),
        "gaps": tally(miss, calibration_bins(probability), CALIBRATION_BINS),
        "squares": tally(miss**2, np.zeros(len(miss), int), 1)[0],
        "losses": tally(np.where(known, surprise, 0), present.astype(int), 2),
    }


def _ranking(present: np.ndarray, known: np.ndarray, log_odds: np.ndarray, tally: Tally) -> Totals:
    """AUC and average precision, each times the cases behind it, and that number.

    Two models' scores need not share a scale, so folds are weighted by their size, not pooled.
    Both figures change only at a positive case's score, so those are the steps.
    """
    steps = np.append(np.unique(-log_odds[present]), np.inf)
    step = np.searchsorted(steps, -log_odds)
    kind = np.where(present, 0, np.where(steps[step] == -log_odds, 1, 2))
    positives, tied, above = tally(known, kind * len(steps) + step, 3 * len(steps)).reshape(3, len(steps), -1)
    true, false = positives.cumsum(0), (tied + above).cumsum(0)
    lost_pairs = (positives * (false - tied / 2)).sum(0)
    precision = true / np.maximum(true + false, 1)

    def weighted(value: np.ndarray) -> np.ndarray:
        return (true[-1] + false[-1]) * np.stack([np.nan_to_num(value), ~np.isnan(value)])

    return {
        "auc": weighted(1 - ratio(lost_pairs, true[-1] * false[-1])),
        "average_precision": weighted(ratio((positives * precision).sum(0), true[-1])),
    }


def _each_class(sums: Totals, exclusive: bool) -> Figures:
    tn, fp, fn, tp = sums["outcomes"].swapaxes(0, 1)
    total = tn + fp + fn + tp
    sensitivity, specificity = ratio(tp, tp + fn), ratio(tn, tn + fp)
    losses = sums["losses"]
    return {
        "auc": ratio(*sums["auc"].swapaxes(0, 1)),
        "average_precision": ratio(*sums["average_precision"].swapaxes(0, 1)),
        "accuracy": ratio(tp + tn, total),
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "precision": ratio(tp, tp + fp),
        "npv": ratio(tn, tn + fn),
        "f1": ratio(2 * tp, 2 * tp + fp + fn),
        "mcc": ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
        "kappa": ratio(2 * (tp * tn - fp * fn), (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
        "brier": ratio(sums["squares"], total),
        "cross_entropy": ratio(losses[:, 1], tp + fn) if exclusive else ratio(losses.sum(1), total),
        "calibration_error": ratio(np.abs(sums["gaps"]).sum(1), total),
    }


def _across_classes(sums: Totals, classes: Figures) -> Figures:
    """The overall figures that, when each case has one class, are no average of the classes' own."""
    _, fp, fn, tp = sums["outcomes"].swapaxes(0, 1).astype(float)
    actual, called = tp + fn, tp + fp
    total, hits = actual.sum(0), tp.sum(0)
    chance = (actual * called).sum(0)
    spreads = (total**2 - (actual**2).sum(0)) * (total**2 - (called**2).sum(0))
    return {
        "accuracy": ratio(hits, total),
        "balanced_accuracy": np.where((actual > 0).sum(0) > 1, defined_mean(classes["sensitivity"]), np.nan),
        "mcc": ratio(hits * total - chance, np.sqrt(spreads)),
        "kappa": ratio(hits * total - chance, total**2 - chance),
        "brier": classes["brier"].sum(0) if len(actual) > 2 else classes["brier"][1],
        "cross_entropy": ratio(sums["losses"][:, 1].sum(0), total),
    }
