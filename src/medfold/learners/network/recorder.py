"""Keeps a trial's folder up to date while it trains."""

import time
import zipfile
from typing import Any

import pandas as pd
import psutil
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import Checkpoint

from medfold.learners.base import Pruned, Pruner
from medfold.learners.network.module import ClassifierModule
from medfold.store.csv import write_csv
from medfold.store.files import atomic
from medfold.store.folder import TrialFolder


class Recorder(Checkpoint):
    """As a `Checkpoint`, it is called after the module has finished its epoch."""

    def __init__(self, folder: TrialFolder, pruner: Pruner | None) -> None:
        self.folder, self.pruner = folder, pruner
        self.earlier_seconds = self.peak_bytes = self._reported = 0.0
        self._started = time.time()

    @property
    def seconds(self) -> float:
        """The time spent training, over all attempts."""
        return self.earlier_seconds + time.time() - self._started

    def resume(self, training: ClassifierModule) -> None:
        """A checkpoint that was cut short lacks its archive's closing index, and training starts again."""
        if zipfile.is_zipfile(self.folder.checkpoint):
            saved = torch.load(self.folder.checkpoint, map_location="cpu", weights_only=True)
            training.restore(saved["training"])
            self.earlier_seconds, self.peak_bytes = saved["seconds"], saved["peak"]
            self._started = time.time()

    def consult_pruner(self, history: list[dict[str, float]]) -> None:
        if self.pruner and any(self.pruner(int(row["epoch"]), row["val_loss"]) for row in history):
            raise Pruned

    def on_train_batch_end(
        self, trainer: pl.Trainer, training: Any, outputs: Any, batch: Any, index: int
    ) -> None:
        if trainer.is_global_zero and time.time() > self._reported + 1:
            self._reported = time.time()
            epochs_done = len(training.history) + (index + 1) / len(training.batches)
            self.folder.write_progress(epochs_done / training.recipe.train.epochs)
            on_gpu = training.device.type == "cuda"
            used = torch.cuda.max_memory_allocated() if on_gpu else psutil.Process().memory_info().rss
            self.peak_bytes = max(self.peak_bytes, used)

    def on_train_epoch_end(self, trainer: pl.Trainer, training: Any) -> None:
        if not trainer.is_global_zero:
            return
        write_csv(self.folder.path / "history.csv", pd.DataFrame(training.history))
        self._save(training)
        figures = {name: value for name, value in training.history[-1].items() if name != "epoch"}
        print(f"epoch {len(training.history)}:", *(f"{name} {value:.4g}" for name, value in figures.items()))
        for logger in trainer.loggers:
            logger.log_metrics(figures, step=len(training.history))
        self.consult_pruner(training.history[-1:])

    def _save(self, training: ClassifierModule) -> None:
        state = {"training": training.snapshot(), "seconds": self.seconds, "peak": self.peak_bytes}
        with atomic(self.folder.checkpoint) as temporary, temporary.open("wb") as file:
            try:
                torch.save(state, file)
            except RuntimeError as error:  # It hides a full disk behind an error of its own.
                raise error.__context__ or error from None
