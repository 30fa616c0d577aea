"""Which parameters train, and by which optimizer and schedule."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from torch import nn, optim
from torch.optim import lr_scheduler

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


def create_optimizer(parameters: Iterable[nn.Parameter], settings: Optimizer) -> optim.Optimizer:
    assert settings.lr is not None
    trainable = [parameter for parameter in parameters if parameter.requires_grad]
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


def create_scheduler(
    optimizer: optim.Optimizer, settings: Scheduler, epochs: int, steps_per_epoch: int
) -> lr_scheduler.LRScheduler:
    """`plateau` is stepped after each epoch, all others after each batch."""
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
