"""The loss of one head."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from medfold.config.schema.training import Train
from medfold.learners.network.balance import loss_weights


def create_loss(targets: np.ndarray, classes: int, train: Train) -> nn.Module:
    """Class weights come from the training targets alone."""
    weights = torch.tensor(loss_weights(targets, classes, train), dtype=torch.float32)
    if targets.ndim == 2:
        return MultilabelLoss(weights, train.label_smoothing)
    return nn.CrossEntropyLoss(weights, label_smoothing=train.label_smoothing)


class MultilabelLoss(nn.Module):
    """Binary cross-entropy over the cells whose label is known."""

    positive_weights: Tensor

    def __init__(self, positive_weights: Tensor, smoothing: float) -> None:
        super().__init__()
        self.register_buffer("positive_weights", positive_weights)
        self.smoothing = smoothing

    def forward(self, logits: Tensor, targets: Tensor) -> Tensor:
        known = ~targets.isnan()
        smoothed = targets.nan_to_num() * (1 - self.smoothing) + self.smoothing / 2
        losses = functional.binary_cross_entropy_with_logits(
            logits, smoothed, pos_weight=self.positive_weights, reduction="none"
        )
        return (losses * known).sum() / known.sum().clamp(min=1)
