"""The loss of one head."""

import numpy as np
import torch
from torch import Tensor, nn

from medfold.config.schema.training import Train
from medfold.learners.network.balance import loss_weights
from medfold.tasks import Task


class Loss(nn.Module):
    """The task's loss, with class weights that come from the training targets alone."""

    weights: Tensor

    def __init__(self, targets: np.ndarray, task: Task, train: Train) -> None:
        super().__init__()
        self.task, self.smoothing = task, train.label_smoothing
        self.register_buffer("weights", torch.tensor(loss_weights(targets, task, train), dtype=torch.float32))

    def forward(self, logits: Tensor, targets: Tensor) -> Tensor:
        return self.task.loss(logits, targets, self.weights, self.smoothing)
