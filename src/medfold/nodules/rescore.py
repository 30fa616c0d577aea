"""Gives a scan's marks the probabilities of a study that has not learnt from that scan."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from medfold.config.sources import SCAN_SOURCES
from medfold.deploy.score import score
from medfold.deploy.trained import Trained, open_trained
from medfold.errors import UserError
from medfold.evaluation.arrays import sigmoid
from medfold.nodules.detect import Detection, standardise
from medfold.nodules.patches import content_key, cut_patches
from medfold.nodules.source.luna16 import NODULE
from medfold.nodules.source.scans import ScanFile
from medfold.nodules.volume import Volume
from medfold.observer import Observer


class Rescorer:
    def __init__(self, study: str | Path, variant: str | None, trust_code: bool) -> None:
        self.trained = open_trained(study, variant, trust_code=trust_code)
        if self.trained.settings.dataset.source not in SCAN_SOURCES or self.trained.task.positive != NODULE:
            raise UserError(f"{study} has not learnt to tell nodules among marks. Train with dataset=luna16.")
        # Validation cases count too: they chose the epoch and the calibration.
        fitted = self.trained.study.splits().query("part in ['train', 'val']")
        cases = fitted.merge(self.trained.study.cases()[["id", "patient"]], on="id")
        cases[["seriesuid", "content", "number"]] = cases["id"].str.rsplit("/", n=2, expand=True)
        self.seen = cases[["fold", "seriesuid", "patient", "content"]].drop_duplicates()

    def __call__(self, scan: ScanFile, volume: Volume, detection: Detection) -> Detection:
        volume = standardise(volume)
        models = self.models_for(scan, content_key(volume))
        if not detection.candidates:
            return detection
        patches = cut_patches(volume, detection.marks())
        with TemporaryDirectory() as folder:
            np.save(file := Path(folder, "patches.npy"), patches)
            cases = pd.DataFrame({"item": range(len(patches)), "path": str(file)})
            log_odds, errors, _ = score(models, cases.assign(id=cases["item"].astype(str)), Observer())
        if any(errors):
            raise UserError(f"The study cannot score its marks: {max(errors)}")
        return detection.rescored(sigmoid(log_odds)[:, models.task.classes.index(NODULE)])

    def models_for(self, scan: ScanFile, content: str) -> Trained:
        """Those of the folds that were fitted to neither this scan, a copy of it, nor its patient."""
        names = {"seriesuid": [scan.seriesuid], "patient": [scan.patient], "content": [content]}
        fitted = set(self.seen["fold"][self.seen.isin(names).any(axis=1)])
        entries = tuple(entry for entry in self.trained.entries if entry.fold not in fitted)
        if not entries:
            raise UserError(
                "Each of the study's models has learnt from this scan, its patient or a scan of its name. "
                "Leave it out, or train all folds of a cross-validation."
            )
        return replace(self.trained, entries=entries)
