"""The cut-offs of the model that `predict` and `export` use."""

from scipy.special import expit

from medfold.evaluation.decision import final_key
from medfold.report import notes
from medfold.report.results import Results
from medfold.report.table import Table
from medfold.report.text import number


def cutoffs_table(results: Results) -> Table:
    cohort, thresholds = results.cohort, results.decisions[final_key(results.lead)].thresholds
    columns = range(len(cohort.classes)) if cohort.positive is None else [cohort.positive]
    rows = [[cohort.classes[c], *(number(expit(own[c])) for own in thresholds.values())] for c in columns]
    rule = "A class is predicted if its probability is above its cut-off."
    if cohort.exclusive and len(cohort.classes) > 2:
        rule = "The class whose probability is the most times its cut-off is predicted."
    return Table(
        "cutoffs",
        f"Cut-offs of the final model of {results.lead_name}",
        ["Class", *(f"Probability per {cohort.noun(level, cohort.main)}" for level in thresholds)],
        rows,
        [rule, notes.final_model(results), *notes.caveats(results)],
    )
