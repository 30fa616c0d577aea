"""Follows a trial while it trains: its history, its best weights, when it stops, and its folder."""

import math
import time
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd
import psutil
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins import TorchCheckpointIO

from medfold.config.schema.training import Train
from medfold.learners.base import FitFailed, Pruned, Pruner
from medfold.learners.network.stopping import best_epoch, finished
from medfold.store.csv import write_csv
from medfold.store.files import atomic
from medfold.store.folder import TrialFolder


class CheckpointFile(TorchCheckpointIO):
    """Written whole or not at all, and read without running any code that it holds."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        with atomic(Path(path)) as temporary, temporary.open("wb") as file:
            try:
                torch.save(checkpoint, file)
            except RuntimeError as error:  # It hides a full disk behind an error of its own.
                raise error.__context__ or error from None

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        return torch.load(path, map_location="cpu", weights_only=True)


class Recorder(Checkpoint):
    def __init__(self, folder: TrialFolder, train: Train, pruner: Pruner | None) -> None:
        self.folder, self.train, self.pruner, self._reported = folder, train, pruner, 0.0
        self.load_state_dict({"history": [], "best": {}, "seconds": 0.0, "peak": 0})

    @property
    def seconds(self) -> float:
        """The time spent training, over all attempts."""
        return time.time() - self._started

    def state_dict(self) -> dict[str, Any]:
        return {"history": self.history, "best": self.best, "seconds": self.seconds, "peak": self.peak_bytes}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.history, self.best, self.peak_bytes = state["history"], state["best"], state["peak"]
        self._started = time.time() - state["seconds"]

    def resume(self) -> None:
        """A checkpoint that was cut short lacks its archive's closing index, and training starts again."""
        if zipfile.is_zipfile(file := self.folder.checkpoint):
            self.load_state_dict(CheckpointFile().load_checkpoint(file)["callbacks"][self.state_key])

    def consult_pruner(self, history: list[dict[str, float]]) -> None:
        if self.pruner and any(self.pruner(int(row["epoch"]), row["val_loss"]) for row in history):
            raise Pruned

    def on_train_epoch_start(self, trainer: pl.Trainer, module: Any) -> None:
        self._lr = trainer.optimizers[0].param_groups[0]["lr"]

    def on_train_batch_end(self, trainer: Any, module: Any, outputs: Any, batch: Any, index: int) -> None:
        if trainer.is_global_zero and time.time() > self._reported + 1:
            self._reported = time.time()
            epochs_done = len(self.history) + (index + 1) / trainer.num_training_batches
            self.folder.write_progress(epochs_done / trainer.max_epochs)
            on_gpu = module.device.type == "cuda"
            used = torch.cuda.max_memory_allocated() if on_gpu else psutil.Process().memory_info().rss
            self.peak_bytes = max(self.peak_bytes, used)

    def on_train_epoch_end(self, trainer: pl.Trainer, module: Any) -> None:
        logged = {name: value.item() for name, value in trainer.callback_metrics.items()}
        epoch, figures = len(self.history) + 1, {"lr": self._lr, "train_loss": logged["train_loss"]} | logged
        if not math.isfinite(figures["train_loss"] + figures["val_loss"]):
            raise FitFailed(f"The loss became NaN or infinite in epoch {epoch}. Lower optimizer.lr.")
        self.history.append({"epoch": epoch} | figures)
        if best_epoch(self.history, self.train.early_stopping) == epoch:
            weights = module.predictor.state_dict()
            self.best = {name: value.to("cpu", copy=True) for name, value in weights.items()}
        trainer.should_stop = finished(self.history, self.train)
        if trainer.is_global_zero:
            write_csv(self.folder.path / "history.csv", pd.DataFrame(self.history))
        trainer.save_checkpoint(self.folder.checkpoint, weights_only=False)
        if trainer.is_global_zero:
            print(f"epoch {epoch}:", *(f"{name} {value:.4g}" for name, value in figures.items()))
            for logger in trainer.loggers:
                logger.log_metrics(figures, step=epoch)
            self.consult_pruner(self.history[-1:])
