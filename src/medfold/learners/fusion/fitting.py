"""Fits a pipeline for each class on a fold's training cases."""

import time
from collections import Counter

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from medfold.data.splits.stratify import stratified_group_split
from medfold.learners.base import Examples, FitContext, FitFailed
from medfold.learners.calibration import platt
from medfold.learners.fusion.embeddings import Embedder, embedding_block
from medfold.learners.fusion.inputs import Feature, FusionInputs
from medfold.learners.fusion.learner import FusionLearner
from medfold.learners.fusion.model import Chain, FusionCard, FusionModel
from medfold.learners.fusion.pipeline import build_pipeline, held_out_scores, survivors
from medfold.learners.fusion.scorer import Arrays, log_odds, to_arrays
from medfold.learners.fusion.selection import InnerFolds
from medfold.store.manifest import TrialRecord
from medfold.tasks.pooling import pool_truth

INNER_FOLDS = 5
"""They choose the LASSO's penalty and calibrate the classifier."""


def fit_fusion(
    learner: FusionLearner, train: Examples[FusionInputs], val: Examples[FusionInputs], context: FitContext
) -> tuple[FusionModel, TrialRecord]:
    start, recipe, inputs = time.perf_counter(), learner.recipe, train.inputs
    embedders = [Embedder(folder, *role) for folder, role in zip(context.earlier, learner.roles, strict=True)]
    blocks = dict(inputs.blocks)
    if embedders:
        blocks["embeddings"] = embedding_block(inputs, embedders, recipe.train)
    table = inputs.pool(blocks)
    readings, features = inputs.readings(table.columns), [Feature(*column) for column in table.columns]
    groups = inputs.images["group"].groupby(inputs.sample_numbers).first().to_numpy()

    with threadpool_limits(1):  # So that the features selected do not depend on the launcher.
        fitted = {
            name: _fit_chain(learner, table.to_numpy(float), readings, groups, truth)
            for name, truth in _truths(learner, train).items()
        }
    chosen = {name: list(left.values())[-1] for name, (_, left) in fitted.items()}
    selected = np.unique(np.concatenate(list(chosen.values())))
    card = FusionCard(
        task_record=learner.task.record,
        unit=learner.unit,
        fusion=recipe.fusion,
        radiomics=recipe.radiomics,
        modalities=inputs.modalities,
        networks=tuple((each.folder.path.name, each.modality) for each in embedders),
        outlines=inputs.outlines,
        features=tuple(features[column] for column in selected),
        chains=tuple(
            Chain(name, tuple(selected.searchsorted(chosen[name]).tolist()), _counts(features, left))
            for name, (_, left) in fitted.items()
        ),
    )
    model = FusionModel(context.folder, card, [arrays for arrays, _ in fitted.values()], recipe.train)
    if embedders and recipe.fusion.network == "trained":
        _calibrate_on(val, model, learner)
    model.save()
    return model, TrialRecord(seconds=time.perf_counter() - start, device="cpu", threads=1)


def _calibrate_on(val: Examples[FusionInputs], model: FusionModel, learner: FusionLearner) -> None:
    """The network has learnt the labels of all inner folds, so only validation cases are new to it."""
    features, truths = model.features(val.inputs), _truths(learner, val)
    for chain, arrays in zip(model.card.chains, model.arrays, strict=True):
        if (truth := truths[chain.target]).nunique() == 2:
            del arrays["platt"]
            scores = log_odds(arrays, model.card.fusion.classifier, features[truth.index][:, chain.columns])
            arrays["platt"] = np.array(platt(scores, truth.to_numpy()))


def _truths(learner: FusionLearner, part: Examples[FusionInputs]) -> dict[str, pd.Series]:
    """For each class that needs a chain, whether each case has it. Cases that are not known are left out."""
    task = learner.task
    truth = pool_truth(task.truth(part.targets), part.inputs.sample_numbers, learner.unit_label, task)
    columns = pd.DataFrame(truth, columns=task.classes).iloc[:, task.modelled]
    return {name: columns[name].dropna().astype(bool) for name in columns}


def _fit_chain(
    learner: FusionLearner,
    values: np.ndarray,
    readings: np.ndarray | None,
    groups: np.ndarray,
    truth: pd.Series,
) -> tuple[Arrays, Arrays]:
    """The fitted numbers, and the columns left after each step."""
    known, fusion = truth.index.to_numpy(), learner.recipe.fusion
    folds = _inner_folds(groups[known], truth, learner.seed)
    pipeline = build_pipeline(fusion, readings, folds, learner.seed).fit(values[known], truth.to_numpy())
    left, scores = survivors(pipeline), held_out_scores(pipeline, values[known], truth.to_numpy(), folds)
    calibration = {"platt": np.array(platt(scores, truth.to_numpy()))}
    return to_arrays(pipeline, fusion.classifier, left) | calibration, left


def _inner_folds(groups: np.ndarray, truth: pd.Series, seed: int) -> InnerFolds:
    sides = np.column_stack([truth, ~truth])
    count = min(INNER_FOLDS, *(len(set(groups[side])) for side in sides.T))
    if count < 2:
        raise FitFailed(
            f"The training part needs two patients with {truth.name} and two without. "
            "Merge or drop rare classes with dataset.labels.rename or dataset.labels.drop."
        )
    parts = stratified_group_split(groups, sides, [1 / count] * count, np.random.default_rng(seed))
    return [(np.flatnonzero(parts != part), np.flatnonzero(parts == part)) for part in range(count)]


def _counts(features: list[Feature], left: Arrays) -> dict[str, dict[str, int]]:
    steps = {"all": np.arange(len(features)), **left}
    return {step: Counter(features[column].source for column in columns) for step, columns in steps.items()}
