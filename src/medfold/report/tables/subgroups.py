"""How the leading variant does in each subgroup."""

import numpy as np

from medfold.evaluation.estimate import Estimate
from medfold.evaluation.predictions import distinct_cases, outcome_counts
from medfold.report import clinical, notes
from medfold.report.results import Results
from medfold.report.table import Table
from medfold.report.text import capital, interval_of, mean_of

_COUNTED = {"sensitivity": [0, 1], "specificity": [3, 2]}
"""The columns of `outcome_counts` that hold their right and wrong cases."""


def subgroups_table(results: Results) -> Table | None:
    cohort, key = results.cohort, results.headline()
    whole, firsts = results.estimates[key], cohort.first_images(key.level)
    tested, rows = firsts[distinct_cases(whole.trials)], []
    for column in clinical.columns(results):
        if not clinical.is_named(column, "sex", "gender", "age", "site"):
            continue
        masks = clinical.categories(results, column)
        hidden = clinical.hidden(results, masks, tested)
        for value, mask in masks.items():
            if value not in hidden and (estimate := whole.subgroup(np.flatnonzero(mask[firsts]))):
                rows.append([f"{column}: {value}", *_figures(results, estimate)])
    if not rows:
        return None
    extras = [
        results.task.metric(name).label + " (n/N)" * (name in _COUNTED)
        for name in results.task.summary_metrics
    ]
    remarks = [
        "A subgroup's held-out predictions are pooled over the folds. Its n is a mean where seeds differ.",
        clinical.HIDING,
        notes.intervals(results),
        results.task.averaging,
    ]
    return Table(
        "subgroups",
        f"Test results of {results.lead_name} by subgroup, per {results.noun(key)}",
        ["Subgroup", capital(f"{results.noun(key)}s"), "AUC (95% CI)", "Accuracy (95% CI)", *extras],
        rows,
        remarks,
    )


def _figures(results: Results, estimate: Estimate) -> list[str]:
    cells = [
        f"{len(distinct_cases(estimate.trials)):,}",
        *(interval_of(estimate, m) for m in ("auc", "accuracy")),
    ]
    for metric in results.task.summary_metrics:
        cells.append(mean_of(estimate, metric))
        if metric in _COUNTED:
            right, wrong = outcome_counts(estimate.trials)[results.task.positive_index, _COUNTED[metric]]
            cells[-1] += f" ({f'{right:,.1f}'.removesuffix('.0')}/{right + wrong:,.0f})"
    return cells
