"""Explains fusion models with SHAP values: what each feature adds to a case's log-odds."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from medfold.deploy.explain.cases import CASE_COLUMNS
from medfold.deploy.explain.shap_plots import shap_plots
from medfold.deploy.trained import Trained
from medfold.learners.fusion.inputs import Feature
from medfold.learners.fusion.learner import FusionLearner
from medfold.learners.fusion.model import FusionModel, load_features
from medfold.learners.fusion.new_cases import read_inputs
from medfold.learners.fusion.shapley import shapley_values
from medfold.learners.new_cases import NewCases
from medfold.observer import Observer
from medfold.report.figures.style import save_plot, style
from medfold.store.csv import write_csv
from medfold.study.trials import slug


def explain_fusion(trained: Trained, cases: pd.DataFrame, folder: Path, observer: Observer) -> pd.DataFrame:
    """Writes the plots and `shap.csv`. A test case is explained by its own trial, and a new one by all."""
    classes, task = list(cases["explained"].unique()), trained.task
    if len(classes) > len(task.modelled):  # Of two classes, one's values are the other's, negated.
        classes = [task.classes[column] for column in task.modelled]
    tables: list[pd.DataFrame] = []
    for model, features in (_held_out if "trial" in cases else _new)(trained, cases, observer):
        observer.progress("Computing SHAP values", len(tables) / len(classes), len(trained.trials))
        tables += [_values(model, features, name) for name in classes]
    # A feature that a model did not select adds nothing in that model.
    models = 1 if "trial" in cases else len(trained.trials)
    by_feature = pd.concat(tables).groupby(["class", "case", *Feature._fields], as_index=False)
    values = by_feature.agg(value=("value", "mean"), shap=("shap", "sum")).eval(f"shap = shap / {models}")
    write_csv(folder / "shap.csv", values)
    with style():
        for name, own in values.groupby("class"):
            suffix = f"_{task.classes.index(str(name))}_{slug(str(name))}" * (len(task.modelled) > 1)
            for plot in shap_plots(own, str(name), suffix):
                save_plot(plot, folder)
    observer.say(f"Drew SHAP bar and beeswarm plots of {values['case'].nunique():,} cases.")
    return cases.filter([*CASE_COLUMNS, "error"])


def _held_out(
    trained: Trained, cases: pd.DataFrame, observer: Observer
) -> Iterator[tuple[FusionModel, pd.DataFrame]]:
    """Trials store their cases' features, so this reads no image."""
    known = trained.study.cases().set_index("id", drop=False)
    units = known["unit" if "unit" in known else "id"]
    for number, own in cases.groupby("trial")["id"]:
        trial = trained.trials[int(str(number))]
        tested = units[trial.predictions().query("part == 'test'")["id"]].unique()
        features = pd.DataFrame(load_features(trial)["test"], tested)
        yield FusionLearner.load(trial), features.loc[units[own].unique()]


def _new(
    trained: Trained, cases: pd.DataFrame, observer: Observer
) -> Iterator[tuple[FusionModel, pd.DataFrame]]:
    with NewCases(cases[cases["error"] == ""], observer) as new:
        for model in map(FusionLearner.load, trained.trials):
            if inputs := read_inputs(model, new)[1]:
                yield model, pd.DataFrame(model.features(inputs), inputs.images["unit"].unique())


def _values(model: FusionModel, features: pd.DataFrame, target: str) -> pd.DataFrame:
    """A row for each case and each feature of the target's chain, against the training cases."""
    targets = [chain.target for chain in model.card.chains]
    number, sign = (targets.index(target), 1) if target in targets else (0, -1)
    columns = list(model.card.chains[number].columns)
    own, background = features.to_numpy()[:, columns], load_features(model.folder)["train"][:, columns]
    shap = sign * shapley_values(partial(model.chain_log_odds, number), own, background)
    names = pd.DataFrame([model.card.features[column] for column in columns])
    table = pd.DataFrame({"class": target, "case": np.asarray(features.index)}).merge(names, how="cross")
    return table.assign(value=own.ravel(), shap=shap.ravel())
