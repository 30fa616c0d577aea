"""From log-odds to a decision: a calibration and thresholds, fitted on held-out predictions."""

from typing import Literal

import msgspec
import numpy as np

from medfold.evaluation.predictions import Predictions

_MARGIN = 1e-6
"""Keeps a threshold off the score that placed it, where rounding would decide the call."""


class Calibration(msgspec.Struct, frozen=True):
    temperature: float = 1.0
    offsets: tuple[float, ...] = ()
    """Without them, a high temperature would draw every risk toward even odds, not toward the prevalence."""


class Decision(Calibration, frozen=True):
    """What was fitted for a trial, or for a variant's final model."""

    of_units: Calibration = Calibration()
    """Applied after pooling, where a unit takes its highest risk of an image, which is not its own risk."""
    thresholds: dict[str, list[float]] = msgspec.field(default_factory=dict)
    """For each level (`image`, and the unit's name), each class's threshold on the calibrated log-odds."""


def final_key(variant: str) -> str:
    """What `decisions.json` calls a variant's final model. No trial's folder has a space in its name."""
    return f"final {variant}"


def fit_thresholds(
    held_out: Predictions, rule: Literal["youden", "sensitivity"], target: float, fallback: np.ndarray
) -> np.ndarray:
    """Each class's threshold in log-odds."""
    cuts = [
        _threshold(log_odds[truth == 1], log_odds[truth == 0], rule, target)
        for truth, log_odds in zip(held_out.truth.T, held_out.log_odds.T, strict=True)
    ]
    return np.where(np.isnan(cuts), fallback, cuts)


def keep_specificity(images: Predictions, units: Predictions, thresholds: np.ndarray) -> np.ndarray:
    """Thresholds that clear as many of the healthy units as `thresholds` clear of the healthy images.

    A unit that takes the highest score of its images has one chance of a false alarm with each image.
    """
    raised = thresholds.copy()
    for column, threshold in enumerate(thresholds):
        of_images, of_units = (each.log_odds[each.truth[:, column] == 0, column] for each in (images, units))
        if len(of_units):
            cut = np.quantile(of_units, np.mean(of_images <= threshold), method="weibull")
            raised[column] = max(threshold, cut + _MARGIN)
    return raised


def _threshold(positives: np.ndarray, negatives: np.ndarray, rule: str, target: float) -> float:
    """A cut midway between two validation scores; NaN if the scores cannot place one."""
    scores = np.unique(np.concatenate([positives, negatives]))
    if not len(positives) or not len(negatives) or len(scores) == 1:
        return np.nan
    cuts = np.append(scores[0] - 1, (scores[:-1] + scores[1:]) / 2)
    sensitivity = 1 - np.searchsorted(np.sort(positives), scores) / len(positives)
    if rule == "sensitivity":
        return float(cuts[sensitivity >= target - 1e-12][-1])
    specificity = np.searchsorted(np.sort(negatives), scores) / len(negatives)
    youden = sensitivity + specificity - 1
    return float(cuts[youden.argmax()]) if youden.max() > 0 else np.nan
