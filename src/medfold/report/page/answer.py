"""What the report says first: how good the model is, and whether the data can be trusted."""

import numpy as np

from medfold.evaluation.decision import final_key
from medfold.report import notes
from medfold.report.cohort import IMAGE
from medfold.report.results import EstimateKey, Results
from medfold.report.tables.differences import contrasts
from medfold.report.text import describe_cutoffs, interval_of, part_name, with_interval
from medfold.wording import count


def headline_figures(results: Results) -> list[tuple[str, str, str]]:
    """The name, value and interval of each."""
    key = results.headline()
    return [
        (
            f"{results.task.metric(m).label} per {results.noun(key)}",
            *interval_of(results.estimates[key], m).partition(" ")[::2],
        )
        for m in ("auc", "accuracy", *results.task.summary_metrics)
    ]


def answer(results: Results) -> list[str]:
    """A paragraph for each set, and one on how to read them."""
    decision = results.decisions[final_key(results.lead)]
    cutoffs = {
        results.cohort.noun(level, results.cohort.main): own for level, own in decision.thresholds.items()
    }
    reading = [
        "Brackets hold 95% intervals.",
        results.task.averaging,
        *["Internal figures use each trial's own model and cut-off."]
        * (len(results.entries(results.lead)) > 1),
        describe_cutoffs(results.task, cutoffs),
        *notes.thin_thresholds(results),
    ]
    return [*(" ".join(_on_set(results, part)) for part in results.parts), " ".join(reading)]


def verdict(results: Results) -> str:
    severities = [finding.severity for finding in results.manifest.data.findings]
    if warnings := severities.count("warning"):
        return f"The audit raised {count(warnings, 'warning')}. Read the results in that light."
    if handled := severities.count("handled"):
        return f"The audit dealt with {count(handled, 'problem')} before training, and raised no warning."
    return "The audit raised no warning."


def _on_set(results: Results, part: str) -> list[str]:
    where = "the internal test data" if part == "test" else f"the {part_name(part)} set"
    if not (keys := results.lead_keys(part)):
        return [f"On {where}, {results.lead_name} was not scored, as that set lacks something that it needs."]
    model = "the variant selected on validation data" if results.with_role("selected") else results.lead_name
    subject = model if part == "test" else f"the final model of {results.lead_name}"
    aucs = [f"{interval_of(results.estimates[key], 'auc')} per {results.noun(key)}" for key in keys]
    cases = results.cohort.describe(results.rows(EstimateKey(results.lead, part, IMAGE)))
    return [
        f"On {where} ({cases}), {subject} reached an AUC of {', and '.join(aucs)}.",
        *_against_thumbnails(results, keys[0], where),
    ]


def _against_thumbnails(results: Results, key: EstimateKey, where: str) -> list[str]:
    if results.lead == "thumbnail" or "thumbnail" not in results.with_role("control"):
        return []
    rows = contrasts(results, key, "thumbnail", "")
    if not rows or np.isnan(rows[0].difference.low):
        return []
    gain = rows[0].difference
    outcome = "beats" if gain.low > 0 else "does worse than" if gain.high < 0 else "cannot be told from"
    size = with_interval(gain.value, gain.low, gain.high, "+")
    return [
        f"On {where}, it {outcome} a lookup of similar training thumbnails: the difference in AUC per "
        f"{results.noun(key)} is {size}."
    ]
