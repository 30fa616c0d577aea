"""Gathers what the trials have stored into a finished study, as the Python API returns it."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import pandas as pd
from msgspec.structs import replace

from medfold.report.build import build_report
from medfold.report.table import Table
from medfold.store.csv import read_csv
from medfold.store.folder import StudyFolder
from medfold.store.manifest import SearchCandidate
from medfold.study.select import SELECTED, search_winners, sweep_winners


@dataclass(frozen=True)
class Study:
    """Each DataFrame is read from the file of the same name."""

    path: Path
    table: Table | None = None
    """The main table, once a model has finished."""

    @property
    def cases(self) -> pd.DataFrame:
        return StudyFolder(self.path).cases()

    @property
    def splits(self) -> pd.DataFrame:
        return StudyFolder(self.path).splits()

    @property
    def trials(self) -> pd.DataFrame:
        """A row per variant, fold and seed, with its state, error and cost."""
        study = StudyFolder(self.path)
        return pd.DataFrame(
            msgspec.to_builtins(entry) | msgspec.to_builtins(study.trial(entry.folder).record())
            for entry in study.manifest().trials
        )

    @property
    def predictions(self) -> pd.DataFrame:
        numeric = ("prob_", "logit_", "label_", "predicted_")
        table = read_csv(self.path / "predictions.csv", lambda column: column.startswith(numeric))
        return table.astype({"seed": int, "fold": int})

    @property
    def metrics(self) -> pd.DataFrame:
        return read_csv(self.path / "metrics.csv", {"value"}.__contains__).astype({"seed": int, "fold": int})

    @property
    def summary(self) -> pd.DataFrame:
        text = {"variant", "part", "level", "class", "metric", "ci_method"}
        return read_csv(self.path / "summary.csv", lambda column: column not in text)


def write_results(study: StudyFolder) -> Study:
    """Pick the winners and write the report, if any model has finished."""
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
        if any(entry.state == "done" and entry.variant not in manifest.controls for entry in entries):
            return Study(study.path, build_report(study))
    return Study(study.path)
