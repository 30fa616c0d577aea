"""The metrics of classes and findings."""

from dataclasses import replace
from functools import partial

import numpy as np

from medfold.evaluation.arrays import defined_mean, log_sigmoid, ratio, sigmoid
from medfold.evaluation.metrics import Metric, OneVsRest, Tally

CALIBRATION_BINS = 10


def calibration_bins(probabilities: np.ndarray) -> np.ndarray:
    return np.minimum(probabilities * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)


def counts(column: OneVsRest, tally: Tally) -> np.ndarray:
    """True negatives, false positives, false negatives and true positives."""
    return tally(column.known, 2 * column.present + column.called, 4)


def _ranks(column: OneVsRest, tally: Tally) -> np.ndarray:
    """AUC times the cases behind it and that number, then the same for average precision.

    Two models' scores need not share a scale, so folds are weighted by their size, not pooled.
    Both figures change only at a positive case's score, so those are the steps.
    """
    present, known, log_odds, _ = column
    steps = np.append(np.unique(-log_odds[present]), np.inf)
    step = np.searchsorted(steps, -log_odds)
    kind = np.where(present, 0, np.where(steps[step] == -log_odds, 1, 2))
    positives, tied, above = tally(known, kind * len(steps) + step, 3 * len(steps)).reshape(3, len(steps), -1)
    true, false = positives.cumsum(0), (tied + above).cumsum(0)
    auc = 1 - ratio((positives * (false - tied / 2)).sum(0), true[-1] * false[-1])
    precision = ratio((positives * true / np.maximum(true + false, 1)).sum(0), true[-1])
    pairs = [(np.nan_to_num(value), ~np.isnan(value)) for value in (auc, precision)]
    return (true[-1] + false[-1]) * np.concatenate(pairs)


def _losses(column: OneVsRest, tally: Tally) -> np.ndarray:
    """Of absent and then present cases: their number, their squared errors and their cross-entropies."""
    present, known, log_odds, _ = column
    wrong_way = np.where(present, -log_odds, log_odds)
    values = known, known * sigmoid(wrong_way) ** 2, known * -log_sigmoid(-wrong_way)
    return np.concatenate([tally(each, present.astype(int), 2) for each in values])


def _gaps(column: OneVsRest, tally: Tally) -> np.ndarray:
    """The number of cases, then in each bin the expected less the observed number with the class."""
    probability, nowhere = sigmoid(column.log_odds), np.zeros(len(column.known), int)
    gaps = tally(
        column.known * (probability - column.present), calibration_bins(probability), CALIBRATION_BINS
    )
    return np.concatenate([tally(column.known, nowhere, 1), gaps])


ONE_VS_REST_METRICS = (
    Metric("auc", "AUC", _ranks, lambda *bins: ratio(*bins[:2])),
    Metric("average_precision", "Average precision", _ranks, lambda *bins: ratio(*bins[2:])),
    Metric(
        "accuracy",
        "Accuracy",
        counts,
        lambda tn, fp, fn, tp: ratio(tp + tn, tn + fp + fn + tp),
        rests_on=lambda column: column.known,
        freedom_per_group=0.5,  # Errors cluster in few groups, so its variance is less well known.
    ),
    Metric(
        "balanced_accuracy",
        "Balanced accuracy",
        counts,
        lambda tn, fp, fn, tp: (ratio(tp, tp + fn) + ratio(tn, tn + fp)) / 2,
    ),
    Metric(
        "sensitivity",
        "Sensitivity",
        counts,
        lambda tn, fp, fn, tp: ratio(tp, tp + fn),
        rests_on=lambda c: c.present,
    ),
    Metric(
        "specificity",
        "Specificity",
        counts,
        lambda tn, fp, fn, tp: ratio(tn, tn + fp),
        rests_on=lambda c: c.known & ~c.present,
    ),
    Metric(
        "precision",
        "Precision",
        counts,
        lambda tn, fp, fn, tp: ratio(tp, tp + fp),
        rests_on=lambda c: c.known & c.called,
        fails_as_zero=True,
    ),
    Metric(
        "npv",
        "NPV",
        counts,
        lambda tn, fp, fn, tp: ratio(tn, tn + fn),
        rests_on=lambda c: c.known & ~c.called,
        fails_as_zero=True,
    ),
    Metric("f1", "F1", counts, lambda tn, fp, fn, tp: ratio(2 * tp, 2 * tp + fp + fn)),
    Metric(
        "mcc",
        "MCC",
        counts,
        lambda tn, fp, fn, tp: ratio(
            tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
        ),
        lowest=-1,
        fails_as_zero=True,
    ),
    Metric(
        "kappa",
        "Kappa",
        counts,
        lambda tn, fp, fn, tp: ratio(2 * (tp * tn - fp * fn), (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
        lowest=-1,
    ),
    Metric("brier", "Brier score", _losses, lambda *bins: ratio(sum(bins[2:4]), sum(bins[:2])), is_loss=True),
    Metric(
        "cross_entropy",
        "Cross-entropy",
        _losses,
        lambda *bins: ratio(sum(bins[4:]), sum(bins[:2])),
        is_loss=True,
    ),
    Metric(
        "calibration_error",
        "Calibration error",
        _gaps,
        lambda cases, *gaps: ratio(np.abs(gaps).sum(0), cases),
        is_loss=True,
        has_interval=False,  # It overstates by more than it varies, so an interval would miss the truth.
    ),
)


def _agreement(matthews: bool, tn: np.ndarray, fp: np.ndarray, fn: np.ndarray, tp: np.ndarray) -> np.ndarray:
    """Matthews' correlation, or else Cohen's kappa."""
    actual, called = tp + fn, tp + fp
    total, chance = actual.sum(0), (actual * called).sum(0)
    spreads = (total**2 - (actual**2).sum(0)) * (total**2 - (called**2).sum(0))
    return ratio(tp.sum(0) * total - chance, np.sqrt(spreads) if matthews else total**2 - chance)


def _mean_sensitivity(tn: np.ndarray, fp: np.ndarray, fn: np.ndarray, tp: np.ndarray) -> np.ndarray:
    return np.where((tp + fn > 0).sum(0) > 1, defined_mean(ratio(tp, tp + fn)), np.nan)


def _changed(metrics: tuple[Metric, ...], **changes: dict) -> tuple[Metric, ...]:
    return tuple(replace(metric, **changes.get(metric.name, {})) for metric in metrics)


# Where each case has one class, these overall figures are no average of the classes' own.
BINARY_METRICS = _changed(
    ONE_VS_REST_METRICS,
    accuracy={
        "across_classes": lambda tn, fp, fn, tp: ratio(tp.sum(0), (tp + fn).sum(0)),
        "of_whole_cases": True,
    },
    balanced_accuracy={"across_classes": _mean_sensitivity},
    mcc={"across_classes": partial(_agreement, True)},
    kappa={"across_classes": partial(_agreement, False)},
    cross_entropy={
        "formula": lambda *bins: ratio(bins[5], bins[1]),
        "across_classes": lambda *bins: ratio(bins[5].sum(0), bins[1].sum(0)),
    },
)
EXCLUSIVE_METRICS = _changed(
    BINARY_METRICS, brier={"across_classes": lambda *bins: ratio(sum(bins[2:4]), sum(bins[:2])).sum(0)}
)
