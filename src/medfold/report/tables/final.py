"""The cut-offs of the model that `predict` and `export` use."""

from scipy.special import expit

from medfold.evaluation.decision import final_key
from medfold.report import notes
from medfold.report.results import Results
from medfold.report.table import Table
from medfold.report.text import number


def cutoffs_table(results: Results) -> Table:
    cohort, thresholds = results.cohort, results.decisions[final_key(results.lead)].thresholds
    rows = [
        [cohort.task.classes[c], *(number(expit(own[c])) for own in thresholds.values())]
        for c in cohort.task.reported
    ]
    return Table(
        "cutoffs",
        f"Cut-offs of the final model of {results.lead_name}",
        ["Class", *(f"Probability per {cohort.noun(level, cohort.main)}" for level in thresholds)],
        rows,
        [cohort.task.calling, notes.final_model(results)],
    )
