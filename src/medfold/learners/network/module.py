"""The Lightning module."""

from collections.abc import Callable
from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor, nn

from medfold.learners.network.objectives import Supervised
from medfold.learners.network.optimization import MovingAverage, hold_frozen_statistics
from medfold.models.inputs import Batch, prepare_inputs


class ClassifierModule(pl.LightningModule):
    """What it logs, `Recorder` takes to history.csv and the loggers."""

    def __init__(
        self,
        network: nn.Module,
        objective: Supervised,
        optimizer: Callable[[list[nn.Parameter]], Any],
        metrics: Callable[[Tensor, Tensor], dict[str, Tensor]],
        weight_averaging: float = 0,
    ) -> None:
        super().__init__()
        self.network, self.objective, self.optimizer, self.metrics = network, objective, optimizer, metrics
        self.average = MovingAverage(network, weight_averaging) if weight_averaging else None
        self.validation_outputs: list[tuple[Tensor, Tensor]] = []

    @property
    def predictor(self) -> nn.Module:
        """The network that is validated and kept."""
        return self.average.module if self.average else self.network

    def configure_optimizers(self) -> Any:
        return self.optimizer([parameter for parameter in self.parameters() if parameter.requires_grad])

    def on_train_epoch_start(self) -> None:
        self.train()  # This also drops what timm cached during validation.
        hold_frozen_statistics(self.network)

    def training_step(self, batch: Batch) -> Tensor:
        loss = self.objective(self.network, batch)
        self.log("train_loss", loss, on_step=False, on_epoch=True, batch_size=1, logger=False, sync_dist=True)
        return loss

    def on_train_batch_end(self, *_: Any) -> None:
        if self.average:
            self.average.update_parameters(self.network)

    def validation_step(self, batch: Batch) -> None:
        """Every process scores the whole part, so no case is repeated to fill a share."""
        self.validation_outputs.append((self.predictor(prepare_inputs(batch.inputs)).float(), batch.targets))

    def on_validation_epoch_end(self) -> None:
        logits, targets = map(torch.cat, zip(*self.validation_outputs, strict=True))
        self.validation_outputs.clear()
        figures = {"loss": self.objective.loss(logits, targets)} | self.metrics(logits, targets)
        self.log_dict({f"val_{name}": value for name, value in figures.items()}, logger=False, sync_dist=True)
