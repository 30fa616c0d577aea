"""From a study's folder to its results: stored log-odds are calibrated, pooled and thresholded."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from medfold.data.cases import EXTERNAL
from medfold.errors import UserError
from medfold.evaluation.bootstrap import Bootstrap
from medfold.evaluation.decision import Calibration, Decision, final_key
from medfold.evaluation.estimate import Estimate
from medfold.evaluation.predictions import ALL, Run, Trials, distinct_groups
from medfold.evaluation.variance import TrainingDesign
from medfold.report.cohort import StudyCases
from medfold.report.decide import CaseScores, Decider
from medfold.report.results import EstimateKey, Results
from medfold.store.folder import StudyFolder, TrialFolder
from medfold.store.manifest import Manifest, TrialEntry
from medfold.tasks.pooling import mean_log_odds, pool_log_odds


class Member(NamedTuple):
    """A trial, with its own calibration applied."""

    calibration: Calibration
    default_thresholds: np.ndarray
    parts: dict[str, CaseScores]


def load_results(folder: StudyFolder) -> Results:
    manifest = folder.manifest()
    done = sorted((e for e in manifest.trials if e.state == "done"), key=lambda e: (e.fold, e.seed))
    if not done:
        raise UserError(f"No trial in {folder.path} has finished. Run its `medfold train` command again.")
    cohort = StudyCases(folder.cases(), folder.splits(), manifest.data)
    decider = Decider(cohort, manifest.evaluation)
    members = {name: _read_member(folder.trial(name), decider) for name in {e.folder for e in done}}

    trials: dict[EstimateKey, Trials] = defaultdict(dict)
    decisions: dict[str, Decision] = {}

    def add(variant: str, run: Run, parts: dict[str, CaseScores], decision: Decision) -> None:
        for part, scores in parts.items():
            for level, predictions in decider.predictions(scores, decision).items():
                trials[EstimateKey(variant, part, level)][run] = predictions

    for variant in manifest.variants:
        if not (entries := [entry for entry in done if entry.variant == variant.name]):
            continue
        for run, names in _models(entries, manifest).items():
            parts, default = _mean([members[name] for name in names], external=False)
            thresholds = decider.thresholds(parts["val"], default)
            for name in names:
                own = members[name].calibration
                decisions[name] = Decision(own.temperature, own.offsets, thresholds=thresholds)
            add(variant.name, run, parts, decisions[name])
        external, final = _final_model([members[entry.folder] for entry in entries], decider)
        decisions[final_key(variant.name)] = final
        folds, seeds = {entry.fold for entry in entries}, {entry.seed for entry in entries}
        run = Run(*(min(own) if len(own) == 1 else ALL for own in (folds, seeds)))
        add(variant.name, run, external, final)

    return Results(folder, manifest, cohort, _estimates(trials, manifest, cohort), decisions)


def _models(entries: list[TrialEntry], manifest: Manifest) -> dict[Run, list[str]]:
    """The trial folders behind each of a variant's runs. An ensemble goes by its lowest seed."""
    models = defaultdict(list)
    first_seeds: dict[int, int] = {}
    for entry in entries:
        seed = first_seeds.setdefault(entry.fold, entry.seed) if manifest.evaluation.ensemble else entry.seed
        models[Run(entry.fold, seed)].append(entry.folder)
    return models


def _final_model(members: Collection[Member], decider: Decider) -> tuple[dict[str, CaseScores], Decision]:
    """The ensemble that `predict` uses: its scores on external sets, and what is fitted for it."""
    held_out, default = _mean(members, external=False)
    cross_validated = any(len(member.parts["test"].rows) < len(held_out["test"].rows) for member in members)
    # One split's test part must stay untouched, and its validation part is too small to calibrate unasked.
    fitted_on = held_out["test" if cross_validated else "val"]
    calibration = decider.calibration(fitted_on, with_offsets=True) if cross_validated else Calibration()
    default = decider.cohort.task.calibrate(default[np.newaxis], calibration)[0]
    fitted_on = decider.calibrated(fitted_on, calibration)
    decision = Decision(
        calibration.temperature, calibration.offsets, thresholds=decider.thresholds(fitted_on, default)
    )
    external = {
        part: decider.calibrated(scores, calibration) for part, scores in _mean(members, True)[0].items()
    }
    return external, decider.with_unit_risks(fitted_on, decision) if cross_validated else decision


def _mean(members: Collection[Member], external: bool) -> tuple[dict[str, CaseScores], np.ndarray]:
    """Each case's mean probability in the parts that all members scored, and their mean thresholds."""
    parts = {}
    for part in next(iter(members)).parts:
        if part.startswith(EXTERNAL) == external and all(part in member.parts for member in members):
            rows, log_odds = map(
                np.concatenate, zip(*(member.parts[part] for member in members), strict=True)
            )
            parts[part] = CaseScores(*pool_log_odds(log_odds, rows))
    return parts, mean_log_odds(np.stack([member.default_thresholds for member in members]))


def _estimates(
    trials: dict[EstimateKey, Trials], manifest: Manifest, cohort: StudyCases
) -> dict[EstimateKey, Estimate]:
    groups = defaultdict(list)
    for key, predicted in trials.items():
        groups[key.part].append(distinct_groups(predicted))
    resamples = manifest.evaluation.resamples
    bootstraps = {part: Bootstrap(np.concatenate(found), resamples) for part, found in groups.items()}
    total = sum(cohort.part_sizes[part] for part in ("train", "val", "test"))
    shares = cohort.part_sizes["train"] / total, cohort.part_sizes["test"] / total

    estimates = {}
    for key, predicted in trials.items():
        training = TrainingDesign(
            trials[key._replace(part="val")], *shares, manifest.split.method == "by_site"
        )
        estimates[key] = Estimate(predicted, bootstraps[key.part], training if key.part == "test" else None)
    if cohort.unit and cohort.unit not in cohort.levels:
        # Each unit has one image, so the figures are the same.
        estimates |= {key._replace(level=cohort.unit): estimate for key, estimate in estimates.items()}
    return estimates


def _read_member(trial: TrialFolder, decider: Decider) -> Member:
    cohort, parts = decider.cohort, _read_scores(trial, decider.cohort)
    calibration = Calibration()
    if decider.settings.temperature_scaling:
        calibration = decider.calibration(parts["val"], with_offsets=False)
    default = cohort.task.default_thresholds(trial.record().class_weights)
    return Member(
        calibration,
        cohort.task.calibrate(default[np.newaxis], calibration)[0],
        {part: decider.calibrated(scores, calibration) for part, scores in parts.items()},
    )


def _read_scores(trial: TrialFolder, cohort: StudyCases) -> dict[str, CaseScores]:
    damaged = f"The predictions in {trial.path} are damaged. Run the study's `medfold train` command again."
    try:
        table = trial.predictions()
        rows = cohort.ids.get_indexer(table["id"])
        log_odds = table[[f"logit_{name}" for name in cohort.task.classes]].to_numpy(float)
    except (FileNotFoundError, KeyError, ValueError) as error:
        raise UserError(damaged) from error
    if not {"val", "test"} <= set(table["part"].unique()) or (rows < 0).any() or np.isnan(log_odds).any():
        raise UserError(damaged)
    log_odds = np.nan_to_num(log_odds, posinf=1000, neginf=-1000)
    order = np.argsort(rows)
    codes, parts = pd.factorize(table["part"])
    chosen = {part: order[codes[order] == code] for code, part in enumerate(parts)}
    return {part: CaseScores(rows[kept], log_odds[kept]) for part, kept in chosen.items()}
