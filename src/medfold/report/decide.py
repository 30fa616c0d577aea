"""Fits a study's calibrations and thresholds, and applies them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from medfold.config.schema.evaluation import Evaluation
from medfold.evaluation.calibration import Calibration, fit_calibration
from medfold.evaluation.decision import fit_thresholds, keep_specificity
from medfold.evaluation.predictions import call
from medfold.report.cohort import IMAGE, Cohort, Levels

Thresholds = dict[str, list[float]]


class Scores(NamedTuple):
    rows: np.ndarray
    """Of the table of cases, in order."""
    log_odds: np.ndarray


@dataclass(frozen=True)
class Decider:
    cohort: Cohort
    settings: Evaluation

    def calibration(self, held_out: Scores, with_offsets: bool) -> Calibration:
        return fit_calibration(self.cohort.predictions(*held_out)[IMAGE], with_offsets)

    def calibrated(self, scores: Scores, calibration: Calibration) -> Scores:
        return Scores(scores.rows, calibration.apply(scores.log_odds, self.cohort.exclusive))

    def thresholds(self, held_out: Scores, default: np.ndarray) -> Thresholds:
        rule, levels = self.settings.threshold, self.cohort.predictions(*held_out)
        thresholds = {}
        for level, scored in levels.items():
            cuts = default
            if level != IMAGE and self.cohort.unit_label == "any":
                cuts = keep_specificity(levels[IMAGE], scored, default)
            if rule != "default":
                cuts = fit_thresholds(scored, rule, self.settings.target_sensitivity, cuts)
            thresholds[level] = cuts.tolist()
        return thresholds

    def predictions(self, scores: Scores, thresholds: Thresholds) -> Levels:
        return {
            level: replace(
                scored, called=call(scored.log_odds, scored.exclusive, np.array(thresholds[level]))
            )
            for level, scored in self.cohort.predictions(*scores).items()
        }
