"""Fits a study's calibrations and thresholds, and applies them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from medfold.config.schema.evaluation import Evaluation
from medfold.evaluation.decision import Calibration, Decision, fit_thresholds, keep_specificity
from medfold.report.cohort import IMAGE, Levels, StudyCases
from medfold.tasks.calibration import fit_calibration

Thresholds = dict[str, list[float]]


class CaseScores(NamedTuple):
    rows: np.ndarray
    """Of the table of cases, in order."""
    log_odds: np.ndarray


@dataclass(frozen=True)
class Decider:
    cohort: StudyCases
    settings: Evaluation

    def calibration(self, held_out: CaseScores, with_offsets: bool) -> Calibration:
        return fit_calibration(
            self.cohort.task, self.cohort.truth[held_out.rows], held_out.log_odds, with_offsets
        )

    def calibrated(self, scores: CaseScores, calibration: Calibration) -> CaseScores:
        return CaseScores(scores.rows, self.cohort.task.calibrate(scores.log_odds, calibration))

    def thresholds(self, held_out: CaseScores, default: np.ndarray) -> Thresholds:
        rule, levels = self.settings.threshold, self.cohort.predictions(*held_out)
        thresholds = {}
        for level, scored in levels.items():
            cuts = default
            if level != IMAGE and self.cohort.unit_label == "any":
                cuts = keep_specificity(levels[IMAGE], scored, default)
            if rule != "default":
                cuts = fit_thresholds(scored, rule, self.settings.target_sensitivity, cuts)
            thresholds[level] = self.cohort.task.settled_thresholds(cuts).tolist()
        return thresholds

    def with_unit_risks(self, held_out: CaseScores, decision: Decision) -> Decision:
        task, level = self.cohort.task, self.cohort.levels[-1]
        if level == IMAGE or self.cohort.unit_label != "any":
            return decision
        units = self.cohort.predictions(*held_out)[level]
        calibration = fit_calibration(task, units.truth, units.log_odds)
        cuts = task.calibrate(np.array([decision.thresholds[level]]), calibration)[0].tolist()
        return structs.replace(decision, of_units=calibration, thresholds=decision.thresholds | {level: cuts})

    def predictions(self, scores: CaseScores, decision: Decision) -> Levels:
        task, levels = self.cohort.task, self.cohort.predictions(*scores)
        for level, scored in levels.items():
            log_odds = (
                scored.log_odds if level == IMAGE else task.calibrate(scored.log_odds, decision.of_units)
            )
            called = task.call(log_odds, np.array(decision.thresholds[level]))
            levels[level] = replace(scored, log_odds=log_odds, called=called)
        return levels
