"""Several studies side by side, each represented by its leading variant."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from medfold.evaluation.bootstrap import Bootstrap
from medfold.evaluation.estimate import Estimate
from medfold.evaluation.predictions import Predictions, distinct_cases
from medfold.report import notes
from medfold.report.figures.comparison import comparison_plot
from medfold.report.figures.style import save_plot, style
from medfold.report.formats.write import write_table
from medfold.report.load import load_results
from medfold.report.page.html import write_page
from medfold.report.results import EstimateKey, Results
from medfold.report.table import Table
from medfold.report.tables.differences import COMPARED, TRAINED, Contrast, differences_table
from medfold.report.text import interval_of, part_name, with_interval
from medfold.store.folder import StudyFolder
from medfold.wording import count, listed


def compare_studies(folders: Sequence[StudyFolder], output: Path) -> Table:
    """Write tables, a figure and `report.html` into `output`, and return each study minus the first."""
    studies = {f"{f.path.resolve().name} [{number}]": load_results(f) for number, f in enumerate(folders, 1)}
    (base_name, base), *others = studies.items()
    caveats = _caveats(studies)

    rows, remarks, answer = [], [], []
    for name, study in others:
        for part in (part for part in base.lead_parts if part in study.lead_parts):
            level = next(each for each in base.levels(part) if each in study.levels(part))
            noun = base.noun(EstimateKey(base.lead, part, level))
            shared = _on_shared_cases(study, base, part, level)
            pair = shared or (study.of(study.lead, part, level), base.of(base.lead, part, level))
            found = [
                Contrast([name, f"{noun}, {part_name(part)}"], metric, *pair, bool(shared))
                for metric in COMPARED
            ]
            gap = found[0].difference
            size = with_interval(gap.value, gap.low, gap.high, "+")
            answer.append(
                f"In AUC per {noun} on the {part_name(part)} set, {name} differs from {base_name} by {size}. "
                f"This compares {found[0].subject}{', not their recipes' * (found[0].subject == TRAINED)}."
            )
            remarks.append(f"{name}, {part_name(part)} set: {_basis(study, base, part, level, noun, shared)}")
            rows += found
    title = f"Each study minus {base_name}"
    differences = differences_table("differences", title, ["Study", "Per"], rows, remarks + caveats)

    tables = [differences, _studies_table(studies, caveats)]
    for table in tables:
        write_table(table, output / "tables")
    with style():
        leads = {name: study.estimates[study.headline()] for name, study in studies.items()}
        picture = save_plot(
            comparison_plot("comparison", "each on its own test cases", leads), output / "figures"
        )
    content = {"answer": answer + remarks, "caveats": caveats, "tables": tables, "pictures": [picture]}
    write_page(output / "report.html", title="Comparison of studies", **content)
    return differences


def _caveats(studies: dict[str, Results]) -> list[str]:
    """Each caveat once, with the studies that it concerns unless those are all."""
    concerned = defaultdict(list)
    for name, study in studies.items():
        for note in notes.caveats(study):
            concerned[note].append(name)
    return [
        note if len(names) == len(studies) else f"{listed(names)}: {note}"
        for note, names in concerned.items()
    ]


def _studies_table(studies: dict[str, Results], caveats: list[str]) -> Table:
    rows = [
        [name, study.data_name, study.label(study.lead), study.scope(key)]
        + [interval_of(study.estimates[key], metric) for metric in COMPARED]
        for name, study in studies.items()
        for key in study.keys([study.lead])
    ]
    header = ["Study", "Data", "Model", "Per", "AUC (95% CI)", "Accuracy (95% CI)"]
    remark = "Each study is represented by its selected or only model, with intervals from its own report."
    return Table("studies", "The studies, each on its own test cases", header, rows, [remark, *caveats])


def _on_shared_cases(
    study: Results, base: Results, part: str, level: str
) -> tuple[Estimate, Estimate] | None:
    """Both leading variants on the cases that both tested, numbered as in `base`. None if there are none."""
    ours, theirs = study.manifest.data, base.manifest.data
    # Ids such as `test/0` recur in unrelated data sets.
    if ours.task.classes != theirs.task.classes or (
        ours.fingerprint != theirs.fingerprint and ours.name != theirs.name
    ):
        return None
    rows = base.cohort.names(level).get_indexer(study.cohort.names(level))
    estimate, base_estimate = study.of(study.lead, part, level), base.of(base.lead, part, level)
    tested = distinct_cases(estimate.trials)
    shared = tested[np.isin(rows[tested], distinct_cases(base_estimate.trials))]
    truths = study.cohort.truth_at(level)[shared], base.cohort.truth_at(level)[rows[shared]]
    if not len(shared) or not np.array_equal(*truths, equal_nan=True):
        return None

    groups = np.zeros(len(base.cohort.ids), int)
    groupings = base.cohort.groups_at(level)[rows[shared]], study.cohort.groups_at(level)[shared]
    groups[rows[shared]] = min(groupings, key=lambda numbers: len(set(numbers)))  # The coarser is the safer.
    bootstrap = Bootstrap(groups[rows[shared]], base.manifest.evaluation.resamples)

    def regrouped(trial: Predictions) -> Predictions:
        return replace(trial, groups=groups[trial.cases])

    def renumbered(trial: Predictions) -> Predictions:
        kept = trial.where(np.isin(trial.cases, shared))
        return replace(kept, cases=rows[kept.cases]).where(np.argsort(rows[kept.cases]))

    def narrowed(trial: Predictions) -> Predictions:
        return trial.where(np.isin(trial.cases, rows[shared]))

    pair = estimate.changed(renumbered), base_estimate.changed(narrowed)
    first, second = (replace(each.changed(regrouped), bootstrap=bootstrap) for each in pair)
    return first, second


def _basis(
    study: Results, base: Results, part: str, level: str, noun: str, shared: tuple[Estimate, Estimate] | None
) -> str:
    if not shared:
        return "unpaired, since the studies share no test case. The gap may lie in the cases, not the models."
    own, other = (len(distinct_cases(each.of(each.lead, part, level).trials)) for each in (study, base))
    common = len(distinct_cases(shared[0].trials))
    whole = "" if common == own == other else f", of {own:,} and {other:,}"
    text = f"paired on the {count(common, noun)} that both studies tested{whole}."
    if study.manifest.data.fingerprint != base.manifest.data.fingerprint:
        text += " The studies' data are not identical, so cases were matched by id and label."
    return text
