"""From images to the units that they show, such as patients or nodules."""

import numpy as np

from medfold.evaluation.arrays import log_sigmoid
from medfold.tasks.base import Task


def pool_log_odds(
    log_odds: np.ndarray, units: np.ndarray, rule: str | None = None, task: Task | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct units, and the log-odds of their images' mean probability.

    Under the rule `any`, one image is enough for a finding, so the most suspicious image speaks for its unit.
    """
    order = np.argsort(units, kind="stable")
    distinct, starts = np.unique(units[order], return_index=True)
    log_odds = log_odds[order]
    if task and rule == "any":
        highest, lowest = np.maximum.reduceat(log_odds, starts), np.minimum.reduceat(log_odds, starts)
        findings = np.isin(np.arange(task.outputs), task.reported)
        return distinct, np.where(findings, highest, lowest)
    present, absent = (np.logaddexp.reduceat(log_sigmoid(side), starts) for side in (log_odds, -log_odds))
    # Rounding must not rank units whose images all have one score.
    bounds = np.minimum.reduceat(log_odds, starts), np.maximum.reduceat(log_odds, starts)
    return distinct, np.clip(present - absent, *bounds)


def pool_truth(truth: np.ndarray, units: np.ndarray, rule: str | None, task: Task) -> np.ndarray:
    """The truth of units 0, 1, ...: any finding of their images, or else the commonest, with ties for it."""
    present, known = (
        np.column_stack([np.bincount(units, column) for column in cells.T])
        for cells in (truth == 1, ~np.isnan(truth))
    )
    return task.unit_truth(present, present > 0 if rule == "any" else 2 * present >= known, known)


def mean_log_odds(log_odds: np.ndarray) -> np.ndarray:
    """The log-odds of the mean probability along the first axis."""
    return pool_log_odds(log_odds, np.zeros(len(log_odds)))[1][0]
