"""Chooses the cases to explain, and the class to explain in each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd

from medfold.deploy.explain.overlap import overlap_table
from medfold.deploy.inputs import read_inputs
from medfold.deploy.score import score
from medfold.deploy.trained import Trained
from medfold.errors import UserError, first_few, suggest
from medfold.evaluation.arrays import sigmoid
from medfold.learners.registry import stored_learner
from medfold.observer import Observer
from medfold.report.formats.write import write_table
from medfold.report.table import Table
from medfold.store.csv import write_csv
from medfold.store.publish import publish

CASE_COLUMNS = ("id", "patient", "fold", "seed", "label", "predicted", "outcome", "explained", "probability")
_EXPLAINERS = {
    "grad_cam": "medfold.deploy.explain.heatmaps:explain_networks",
    "shap": "medfold.deploy.explain.shap_values:explain_fusion",
}
"""Each draws the cases into a folder, and gives their rows of `explain.csv`."""


@dataclass(frozen=True)
class Explanation:
    folder: Path
    cases: pd.DataFrame
    """`explain.csv`: a row for each case that was drawn or measured, or could not be read."""
    table: Table | None
    """How heat maps agree with masks or boxes, if there are any."""


def explain(
    trained: Trained, cases: pd.DataFrame, count: int, folder: Path, variant: str | None, observer: Observer
) -> Explanation:
    """Hand the cases to their models' explainer, with up to `count` of each outcome marked `shown`."""
    methods = {stored_learner(trial).explainer for trial in trained.trials}
    if len(methods) > 1:
        raise UserError("The folds' winners are models of different kinds. Name one with --variant.")
    if not (method := methods.pop()):
        raise UserError("This kind of model cannot be explained. Name another --variant.")
    shown = cases[cases["error"] == ""].groupby("outcome").head(count).index
    cases = cases.assign(shown=cases.index.isin(shown))
    with publish(folder / "explain.csv", "explain", variant) as draft:
        rows = resolve_name(_EXPLAINERS[method])(trained, cases, draft, observer)
        write_csv(draft / "explain.csv", rows)
        if table := overlap_table(rows):
            write_table(table, draft)
    return Explanation(folder, rows, table)


def held_out_cases(trained: Trained, target: str | None) -> pd.DataFrame:
    """Each test case, with a `trial` that did not train on it. Classes take turns, and patients too."""
    known, tables = trained.study.cases().set_index("id"), []
    for number, member in enumerate(trained.members()):
        stored = member.trials[0].predictions().query("part == 'test'")
        cases = known.loc[stored["id"]].reset_index()
        log_odds = member.combine(stored.drop(columns=["part", "id"]).to_numpy()[np.newaxis])
        verdicts = _verdicts(member, log_odds, target, trained.task.targets(cases))
        origin = {"fold": member.entries[0].fold, "seed": member.entries[0].seed, "trial": number}
        tables.append(cases[["id", "patient", "group"]].assign(**origin).join(verdicts))
    cases = pd.concat(tables).drop_duplicates("id").sample(frac=1, random_state=0)
    for keys in (["outcome", "group"], ["outcome", "label"]):
        cases = cases.iloc[np.argsort(cases.groupby(keys).cumcount().to_numpy(), kind="stable")]
    return cases.drop(columns="group").assign(error="").reset_index(drop=True)


def new_cases(
    trained: Trained, inputs: Sequence[str | Path], root: Path | None, target: str | None, observer: Observer
) -> pd.DataFrame:
    """The inputs, with what all the models together say of them."""
    cases = read_inputs(trained, inputs, root, None, observer)
    log_odds, errors, _ = score(trained, cases, observer)
    if (errors != "").all():
        raise UserError(f"No input can be read: {first_few(errors, 3)}")
    verdicts = _verdicts(trained, log_odds, target)
    return cases.join(verdicts[errors == ""]).assign(outcome="inputs", error=errors)


def _verdicts(
    trained: Trained, log_odds: np.ndarray, target: str | None, targets: np.ndarray | None = None
) -> pd.DataFrame:
    """The class to explain is the target, else the one predicted, else the most probable finding."""
    task, thresholds, rows = trained.task, trained.thresholds(), np.arange(len(log_odds))
    if target is not None and target not in task.classes:
        raise UserError(f"The study has no class {target}. {suggest(target, task.classes)}")
    explained = task.leading(log_odds, thresholds)
    if target is not None:
        explained[:] = task.classes.index(target)
    table = pd.DataFrame(
        {
            "predicted": task.names(task.call(log_odds, thresholds), explained),
            "explained": np.array(task.classes, dtype=object)[explained],
            "probability": sigmoid(log_odds[rows, explained]),
        }
    )
    if targets is not None:
        truth = task.truth(targets)
        table.insert(0, "label", task.names(truth, explained))
        outcome = np.where(table["label"] == table["predicted"], "right", "wrong")
        table["outcome"] = np.where(np.isnan(truth[rows, explained]), "unlabelled", outcome)
    return table
