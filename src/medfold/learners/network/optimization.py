"""Which parameters train, and by which optimizer, schedule and average."""

from fnmatch import fnmatchcase
from typing import Any

from torch import nn, optim
from torch.optim import lr_scheduler, swa_utils

from medfold.config.schema.root import Recipe
from medfold.config.schema.training import Optimizer, Scheduler, Train
from medfold.errors import UserError, first_few
from medfold.models.weights import public_name


def freeze(network: nn.Module, train: Train) -> None:
    parameters = {public_name(name): parameter for name, parameter in network.named_parameters()}
    for patterns, trains in ((train.freeze, False), (train.unfreeze, True)):
        for pattern in patterns:
            names = [name for name in parameters if fnmatchcase(name, pattern)]
            if not names:
                layers = dict.fromkeys(".".join(name.split(".")[:2]) for name in parameters)
                raise UserError(
                    f"No parameter matches {pattern}. End a layer's name with * to match all of it. "
                    f"This network has {first_few(layers, 15)}."
                )
            for name in names:
                parameters[name].requires_grad_(trains)
    if not any(parameter.requires_grad for parameter in parameters.values()):
        raise UserError("train.freeze leaves nothing to train. Add train.unfreeze=[head.*].")


def hold_frozen_statistics(network: nn.Module) -> None:
    """A frozen BatchNorm layer would otherwise go on changing through its running statistics."""
    for layer in network.modules():
        if (
            isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d)
            and layer.affine
            and not layer.weight.requires_grad
        ):
            layer.eval()


def optimizer_with_schedule(recipe: Recipe, steps_per_epoch: int, trainable: list[nn.Parameter]) -> Any:
    """As Lightning takes them. With an interval of "epoch", it would step `plateau` after the checkpoint."""
    assert recipe.train.epochs is not None
    optimizer = _optimizer(trainable, recipe.optimizer)
    scheduler = _scheduler(optimizer, recipe.scheduler, recipe.train.epochs, steps_per_epoch)
    frequency = steps_per_epoch if recipe.scheduler.name == "plateau" else 1
    schedule = {"scheduler": scheduler, "monitor": "val_loss", "interval": "step", "frequency": frequency}
    return {"optimizer": optimizer, "lr_scheduler": schedule}


def _optimizer(trainable: list[nn.Parameter], settings: Optimizer) -> optim.Optimizer:
    assert settings.lr is not None
    lr, decay = settings.lr, settings.weight_decay
    match settings.name:
        case "adamw":
            return optim.AdamW(trainable, lr, weight_decay=decay, fused=True)
        case "adam":
            return optim.Adam(trainable, lr, weight_decay=decay, fused=True)
        case "sgd":
            return optim.SGD(trainable, lr, settings.momentum, weight_decay=decay, foreach=True)
        case "rmsprop":
            return optim.RMSprop(trainable, lr, momentum=settings.momentum, weight_decay=decay, foreach=True)


def _scheduler(optimizer: optim.Optimizer, settings: Scheduler, epochs: int, steps_per_epoch: int) -> Any:
    steps = epochs * steps_per_epoch
    match settings.name:
        case "onecycle":
            peak = optimizer.defaults["lr"]
            return lr_scheduler.OneCycleLR(optimizer, peak, total_steps=steps, cycle_momentum=False)
        case "cosine":
            return lr_scheduler.CosineAnnealingLR(optimizer, steps)
        case "step":
            milestones = [max(1, round(share * epochs)) * steps_per_epoch for share in settings.milestones]
            return lr_scheduler.MultiStepLR(optimizer, milestones, settings.factor)
        case "plateau":
            return lr_scheduler.ReduceLROnPlateau(
                optimizer, factor=settings.factor, patience=settings.patience
            )
        case "none":
            return lr_scheduler.ConstantLR(optimizer, factor=1)


class MovingAverage(swa_utils.AveragedModel):
    def __init__(self, network: nn.Module, decay: float) -> None:
        super().__init__(network, use_buffers=True)
        self.decay = decay
        self.requires_grad_(False)

    def update_parameters(self, model: nn.Module) -> None:
        # A short memory at first, so that the untrained weights soon leave the average.
        steps = int(self.n_averaged)
        self.multi_avg_fn = swa_utils.get_ema_multi_avg_fn(min(self.decay, steps / (steps + 9)))
        super().update_parameters(model)
