"""The Lightning module."""

import math
from collections.abc import Sequence
from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import ReduceLROnPlateau
from torch.optim.swa_utils import AveragedModel

from medfold.config.schema.root import Recipe
from medfold.learners.base import Examples, FitFailed
from medfold.learners.network.batches import Batches
from medfold.learners.network.model import NetworkModel
from medfold.learners.network.objectives import SemiSupervised, Supervised
from medfold.learners.network.optimization import create_optimizer, create_scheduler, hold_frozen_statistics
from medfold.learners.network.stopping import best_epoch, out_of_patience


class ClassifierModule(pl.LightningModule):
    """Trains epoch by epoch, validates after each, and keeps the best weights.

    It counts epochs by its own history, so a new trainer can go on from any `snapshot`.
    """

    def __init__(
        self, model: NetworkModel, loss: nn.Module, batches: Batches, val: Examples, recipe: Recipe
    ) -> None:
        super().__init__()
        self.network, self.card = model.network, model.card
        self.loss, self.batches, self.val, self.recipe = loss, batches, val, recipe
        self.objective = (
            SemiSupervised(recipe, loss, self.network.head.in_features, self.card.task)
            if recipe.sscl.enabled
            else Supervised(recipe, loss)
        )
        self.average = None
        if recipe.train.weight_averaging:
            # Training on several devices waits for a gradient from every parameter that asks for one.
            self.average = AveragedModel(self.network, use_buffers=True).requires_grad_(False)
        self.history: list[dict[str, float]] = []
        self.best_weights: dict[str, Tensor] = {}
        self._optimizer_states: dict[str, Any] = {}
        self._losses: list[Tensor] = []

    @property
    def epochs_left(self) -> int:
        train = self.recipe.train
        assert train.epochs is not None
        return 0 if out_of_patience(self.history, train.early_stopping) else train.epochs - len(self.history)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        assert self.recipe.train.epochs is not None
        self.optimizer = create_optimizer(
            [*self.network.parameters(), *self.objective.parameters()], self.recipe.optimizer
        )
        self.scheduler = create_scheduler(
            self.optimizer, self.recipe.scheduler, self.recipe.train.epochs, len(self.batches)
        )
        if self._optimizer_states:
            self.optimizer.load_state_dict(self._optimizer_states.pop("optimizer"))
            self.scheduler.load_state_dict(self._optimizer_states.pop("scheduler"))
        return self.optimizer

    def train_dataloader(self) -> Batches:
        return self.batches

    def on_train_epoch_start(self) -> None:
        self.batches.epoch, self.batches.rank = len(self.history), self.global_rank
        hold_frozen_statistics(self.network.train())
        self._losses.clear()
        self._first_lr = self.optimizer.param_groups[0]["lr"]

    def training_step(self, batch: Sequence[Tensor]) -> Tensor:
        loss = self.objective(self.network, *batch)
        self._losses.append(loss.detach())
        return loss

    def on_train_batch_end(self, *_: Any) -> None:
        if not isinstance(self.scheduler, ReduceLROnPlateau):
            self.scheduler.step()
        if self.average:
            # A short memory at first, so that the untrained weights soon leave the average.
            steps = int(self.average.n_averaged)
            decay = min(self.recipe.train.weight_averaging, steps / (steps + 9))
            self.average.multi_avg_fn = torch.optim.swa_utils.get_ema_multi_avg_fn(decay)
            self.average.update_parameters(self.network)

    def on_train_epoch_end(self) -> None:
        model = NetworkModel(self.average.module if self.average else self.network, self.card)  # type: ignore[arg-type]
        row = self.trainer.strategy.broadcast(self._assess(model) if self.trainer.is_global_zero else None)
        assert row is not None
        if not math.isfinite(row["train_loss"] + row["val_loss"]):
            raise FitFailed(f"The loss became NaN or infinite in epoch {row['epoch']}. Lower optimizer.lr.")
        self.history.append(row)
        if best_epoch(self.history, self.recipe.train.early_stopping) == len(self.history):
            weights = model.network.state_dict()
            self.best_weights = {name: value.to("cpu", copy=True) for name, value in weights.items()}
        if isinstance(self.scheduler, ReduceLROnPlateau):
            self.scheduler.step(row["val_loss"])
        self.trainer.should_stop = self.epochs_left == 0

    def _assess(self, model: NetworkModel) -> dict[str, float]:
        with self.trainer.precision_plugin.forward_context():
            logits = model.logits(self.val.inputs)
        log_odds = model.log_odds(logits.nan_to_num())
        return {
            "epoch": len(self.history) + 1,
            "lr": self._first_lr,
            "train_loss": torch.stack(self._losses).mean().item(),
            "val_loss": self.loss(logits, torch.tensor(self.val.targets, device=self.device)).item(),
            "val_auc": (self.card.task.score("auc", self.val.targets, log_odds)),
            "val_accuracy": (self.card.task.score("accuracy", self.val.targets, log_odds)),
            "val_f1": (self.card.task.score("f1", self.val.targets, log_odds)),
        }

    def snapshot(self) -> dict[str, Any]:
        states = {"optimizer": self.optimizer.state_dict(), "scheduler": self.scheduler.state_dict()}
        return {
            "weights": self.state_dict(),
            "best": self.best_weights,
            "history": self.history,
            "states": states,
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.load_state_dict(snapshot["weights"])
        self.best_weights, self.history = snapshot["best"], snapshot["history"]
        self._optimizer_states = snapshot["states"]
