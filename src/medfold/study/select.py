"""Picks each fold's winner on its validation cases."""

from collections.abc import Mapping, Sequence
from itertools import groupby

import msgspec
import numpy as np

from medfold.evaluation.metrics import Metric
from medfold.store.folder import StudyFolder, TrialFolder
from medfold.store.manifest import Manifest, SearchCandidate, SearchResult, TrialEntry
from medfold.tasks import Task, task_of

SELECTED = "selected"


def validation_scores(
    trial: TrialFolder, labels: Mapping[str, object], task: Task, metric: str
) -> tuple[float, float]:
    """The metric and the cross-entropy."""
    predictions = trial.predictions().query("part == 'val'")
    targets = np.array([labels[case] for case in predictions["id"]])
    log_odds, weights = predictions.drop(columns=["part", "id"]).to_numpy(), trial.record().class_weights
    return task.score(metric, targets, log_odds, weights), task.score("cross_entropy", targets, log_odds)


def validation_score(scores_by_seed: Sequence[tuple[float, float]], metric: Metric) -> tuple[float, float]:
    """Higher is better. Cross-entropy decides where the metric ties or is undefined."""
    value, cross_entropy = np.mean(scores_by_seed, axis=0).tolist()
    return -cross_entropy if np.isnan(value) else metric.better_is_higher(value), -cross_entropy


def sweep_winners(study: StudyFolder, manifest: Manifest) -> list[TrialEntry]:
    """The `selected` entries of each fold whose trials have all ended."""
    cases, task, metric = study.cases(), task_of(manifest.data.task), manifest.evaluation.select_by
    labels = dict(zip(cases["id"], task.targets(cases), strict=True))
    models = {variant.name for variant in manifest.variants if variant.role == "model"}

    def variant_score(entries: list[TrialEntry]) -> tuple[float, float]:
        return validation_score(
            [validation_scores(study.trial(entry.folder), labels, task, metric) for entry in entries],
            task.metric(metric),
        )

    winners = []
    for fold in sorted({entry.fold for entry in manifest.trials}):
        entries = [entry for entry in manifest.trials if entry.fold == fold and entry.variant in models]
        by_variant = [list(same) for _, same in groupby(entries, lambda entry: entry.variant)]
        whole = [same for same in by_variant if all(entry.state == "done" for entry in same)]
        if whole and all(entry.state != "pending" for entry in entries):
            best = max(whole, key=variant_score)
            winners += [msgspec.structs.replace(entry, variant=SELECTED) for entry in best]
    return winners


def search_winners(study: StudyFolder, manifest: Manifest) -> tuple[list[TrialEntry], list[SearchCandidate]]:
    """The `selected` entries, which point to their fold's search until it is done, and all that was tried."""
    entries: list[TrialEntry] = []
    candidates: list[SearchCandidate] = []
    for fold, name in manifest.searches.items():
        search, winners = study.trial(name), {}
        if search.record().state == "done":
            result = msgspec.json.decode((search.path / "search.json").read_bytes(), type=SearchResult)
            winners = result.winners
            candidates += result.candidates
        for entry in manifest.trials:
            if (entry.variant, entry.fold) == (SELECTED, fold):
                folder = winners.get(entry.seed, name)
                entries.append(
                    TrialEntry(SELECTED, fold, entry.seed, folder, study.trial(folder).record().state)
                )
    return entries, candidates
