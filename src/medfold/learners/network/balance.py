"""How far class weights or resampling tilt a network's odds, and how that is undone."""

import numpy as np
import torch

from medfold.config.schema.training import Train
from medfold.evaluation.arrays import log_sigmoid
from medfold.learners.base import class_members
from medfold.models.classifier import Classifier
from medfold.tasks import Task

_POWERS = np.linspace(0, 2, 41)


def loss_weights(targets: np.ndarray, task: Task, train: Train) -> np.ndarray:
    """Each class's weight in the loss, or the weight of each finding's positive cells."""
    inside, outside = (members.sum(axis=0) for members in class_members(targets, task))
    rarity = task.rivals(inside, outside, np.fmax) / np.maximum(inside, 1)
    return rarity.clip(1, train.max_class_weight if train.balance == "weights" else 1)


def class_weights(targets: np.ndarray, task: Task, train: Train, draws: np.ndarray) -> np.ndarray:
    """The factor on each class's probability, or each finding's odds. `draws` is per image and epoch."""
    inside, outside = (
        np.array([draws[column].mean() if column.any() else np.nan for column in members.T])
        for members in class_members(targets, task)
    )
    resampling = inside / task.rivals(inside, outside, np.fmin)
    return loss_weights(targets, task, train) * np.nan_to_num(resampling, nan=1)


def learnt_weights(
    task: Task, weights: np.ndarray, logits: np.ndarray, val: np.ndarray, train: np.ndarray
) -> np.ndarray:
    """The weights, raised to the power at which undoing them gives the best risks on the validation part.

    In theory that is 1. But a network that has memorised its images is hardly tilted, and undoing the whole
    weight would understate every risk. `val` and `train` are targets; classes count by their training shares.
    """
    inside, outside = class_members(val, task)
    known = inside.any(axis=0) & outside.any(axis=0)
    positives, negatives = (members.sum(axis=0)[known] for members in class_members(train, task))
    prevalence = positives / np.maximum(positives + negatives, 1)

    def cost(power: float) -> float:
        odds = task.log_odds(logits - power * np.log(weights))[:, known]
        losses = -prevalence * log_sigmoid(odds).mean(axis=0, where=inside[:, known])
        losses -= (1 - prevalence) * log_sigmoid(-odds).mean(axis=0, where=outside[:, known])
        return len(val) * losses.sum() + (power - 1) ** 2  # Few cases leave it near 1.

    return weights ** min(_POWERS, key=cost)


@torch.no_grad()
def multiply_odds(network: Classifier, factors: np.ndarray) -> None:
    bias = network.head.bias
    bias.add_(torch.tensor(np.log(factors), dtype=bias.dtype, device=bias.device))
