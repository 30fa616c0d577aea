"""Gathers what the trials have stored, and builds the study's results from it."""

from msgspec.structs import replace

from medfold.report.build import build_report
from medfold.report.table import Table
from medfold.store.folder import StudyFolder
from medfold.store.manifest import SearchCandidate
from medfold.study.select import SELECTED, search_winners, sweep_winners


def collect(study: StudyFolder) -> Table | None:
    """Return the main table, or None while no model has finished."""
    study.manifest()  # Refuses a folder that is no study before a lock file is put there.
    with study.lock():
        manifest = study.manifest()
        entries = [
            replace(entry, state=study.trial(entry.folder).record().state)
            for entry in manifest.trials
            if entry.variant != SELECTED
        ]
        candidates: list[SearchCandidate] = []
        if manifest.searches:
            winners, candidates = search_winners(study, manifest)
            entries += winners
        elif any(variant.role == "selected" for variant in manifest.variants):
            entries += sweep_winners(study, replace(manifest, trials=tuple(entries)))
        study.write_manifest(replace(manifest, trials=tuple(entries), candidates=tuple(candidates)))
        controls = {variant.name for variant in manifest.variants if variant.role == "control"}
        if any(entry.state == "done" and entry.variant not in controls for entry in entries):
            return build_report(study)
    return None
