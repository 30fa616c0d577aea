"""Paired differences: of the leading variant from the controls, and between the variants of a sweep."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from medfold.evaluation.estimate import Estimate
from medfold.evaluation.significance import Difference, compare, holm
from medfold.report.results import EstimateKey, Results
from medfold.report.table import Table
from medfold.report.text import p_value, with_interval

COMPARED = ("auc", "accuracy")
RECIPES, TRAINED = "recipes", "these models"
_NOTES = {
    "DeLong": "DeLong's test is for AUC on independent cases.",
    "McNemar": "McNemar's exact test is for accuracy on independent cases; the interval is bootstrapped.",
    "paired bootstrap": "The paired bootstrap resamples whole groups.",
    "unpaired bootstrap": "The unpaired bootstrap takes the two test sets to be independent.",
    RECIPES: "A comparison of recipes also allows for the choice of training patients, and for variation "
    "between training runs.",
    TRAINED: "A comparison of these models makes no claim about their recipes: training them again could "
    "reverse it. To compare recipes, train them with seeds=[0,1,2].",
}


@dataclass(frozen=True)
class Contrast:
    """A row: one estimate minus another."""

    labels: list[str]
    metric: str
    first: Estimate
    second: Estimate
    paired: bool = True
    against_control: bool = False
    """A control has no seed, so one run of it is all there is."""

    @cached_property
    def difference(self) -> Difference:
        return compare(self.first, self.second, self.metric, self.paired)

    @property
    def subject(self) -> str:
        retrained = self.first.allows_for_runs and (self.against_control or self.second.allows_for_runs)
        return RECIPES if retrained else TRAINED


def controls_table(results: Results) -> Table | None:
    rows = [
        row
        for name in results.with_role("control")
        for key in results.keys([results.lead] * (name != results.lead))
        for row in contrasts(results, key, name, results.label(name))
    ]
    title = f"Gain of {results.lead_name} over the controls"
    return differences_table("controls", title, ["Control", "Per"], rows, _remarks(results)) if rows else None


def ablation_table(results: Results) -> Table | None:
    base, *others = results.with_role("model") or [""]
    rows = [
        row
        for name in others
        for key in results.keys([name])
        for row in contrasts(results, key, base, results.label(name))
    ]
    if not rows:
        return None
    title = f"Each variant minus {results.label(base)}"
    return differences_table("ablation", title, ["Variant", "Per"], rows, _remarks(results))


def contrasts(results: Results, key: EstimateKey, other: str, label: str) -> list[Contrast]:
    """One estimate minus another variant's, on the folds that both have finished."""
    first, second = results.estimates[key], results.estimates.get(key._replace(variant=other))
    if second is None:
        return []
    if key.part == "test":
        if not (folds := first.by_fold.keys() & second.by_fold.keys()):
            return []
        first, second = first.in_folds(folds), second.in_folds(folds)
    control = other in results.with_role("control")
    labels = [label, results.scope(key)]
    return [Contrast(labels, metric, first, second, against_control=control) for metric in COMPARED]


def differences_table(
    name: str, title: str, header: list[str], rows: list[Contrast], remarks: list[str]
) -> Table:
    """`header` names the rows' labels. Rows with one metric and one last label are a family for Holm."""
    found = [row.difference for row in rows]
    families = np.array([f"{row.metric} {row.labels[-1]}" for row in rows])
    p_values = np.array([each.p for each in found], dtype=float)
    for family in set(families):
        p_values[families == family] = holm(p_values[families == family])

    columns = {
        "Metric": [row.first.task.metrics[row.first.cell(row.metric)[0]].label for row in rows],
        "Difference (95% CI)": [with_interval(each.value, each.low, each.high, "+") for each in found],
        "Test": [each.test for each in found],
        "p": [p_value(p) for p in p_values],
        "Compares": [row.subject for row in rows],
    }
    method = [_NOTES[word] for word in dict.fromkeys([*columns["Test"], *columns["Compares"]])]
    method.append("p is two-sided, with Holm's correction over the rows of one metric, set and level.")
    cells = [[*row.labels, *values] for row, *values in zip(rows, *columns.values(), strict=True)]
    return Table(name, title, [*header, *columns], cells, method + remarks)


def _remarks(results: Results) -> list[str]:
    return ["Each pair is compared on the folds that both finished."] * bool(results.unfinished)
