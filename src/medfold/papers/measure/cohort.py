"""Who is in each set of a study, as figures for a paper's table of baseline characteristics."""

from functools import partial

import pandas as pd
from scipy import stats

from medfold.data.cases import EXTERNAL
from medfold.data.text import column_key, key
from medfold.papers.measure.measured import Figure, Measured, Order
from medfold.papers.schema import Select
from medfold.study.prepare import load_cases, prepare

_NOTES = [
    "Each patient counts once. Figures are a percentage with its count, or a median with its quartiles.",
    "The training set includes the validation part. p is from the chi-squared or the Kruskal-Wallis test.",
]


def measured_cohort(order: Order) -> Measured:
    """Of the first fold. A cell's `metric` is `patients`, a column of numbers, or `column=value`."""
    config, observer = order.request.config, order.observer
    cohort = prepare(load_cases(config, observer), config, {}, observer).cohort
    parts = cohort.splits.query("fold == 0").set_index("id")["part"].replace("val", "train")
    images = cohort.table.assign(part=cohort.table["id"].map(parts)).dropna(subset="part")
    people = images["patient"].where(images["patient"] != "", images["group"])
    patients = images[~pd.concat([people, images["part"]], axis=1).duplicated()]
    sets = images["part"].str.replace(EXTERNAL, "dataset.external.").replace(["train", "test"], "dataset")
    notes = [*cohort.record.caveats, *_NOTES]
    return Measured(
        partial(_figure, patients), notes, sets.value_counts().to_dict(), cohort.record.task.classes
    )


def _figure(patients: pd.DataFrame, select: Select) -> Figure | None:
    inside = patients["part"] == select.part
    if select.metric == "patients":
        return Figure(inside.sum()) if inside.any() else None
    name, _, value = (f"label={select.class_}" if select.class_ else select.metric or "").partition("=")
    column = next((patients[own] for own in patients if column_key(own) == column_key(name)), None)
    if column is None:
        return None
    values = (column.dropna().map(key) if value else pd.to_numeric(column, errors="coerce")).dropna()
    if values.empty or (value and key(value) not in set(values)):
        return None
    if select.show == "p":
        return _test(values, patients["part"][values.index], categorical=bool(value))
    if (own := values[inside]).empty:
        return None
    if value:
        found = own == key(value)
        return Figure(100 * found.mean(), label=f"{found.sum():,}")
    low, median, high = own.quantile([0.25, 0.5, 0.75])
    return Figure(median, label=f"{low:.3g} to {high:.3g}")


def _test(values: pd.Series, parts: pd.Series, categorical: bool) -> Figure | None:
    if values.nunique() < 2 or parts.nunique() < 2:
        return None
    if categorical:
        return Figure(stats.chi2_contingency(pd.crosstab(values, parts)).pvalue)
    return Figure(stats.kruskal(*(own for _, own in values.groupby(parts))).pvalue)
