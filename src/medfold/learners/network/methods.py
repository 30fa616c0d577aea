"""A network and its training, in words."""

import msgspec

from medfold.config.schema.root import Recipe
from medfold.wording import count, without_paths

_OPTIMIZERS = {"adamw": "AdamW", "adam": "Adam", "sgd": "SGD", "rmsprop": "RMSprop"}
_SCHEDULES = {"onecycle": "one-cycle", "plateau": "reduce-on-plateau", "none": "constant"}
_MIXED = {"bf16": "bfloat16", "16": "float16"}
_BALANCE = {
    "weights": "Rare classes were weighted up in the loss, and that was undone in the probabilities.",
    "oversample": "Classes were balanced by oversampling, and that was undone in the probabilities.",
    "undersample": "Classes were balanced by undersampling, and that was undone in the probabilities.",
    "none": "Classes were not balanced.",
}


def network(recipe: Recipe) -> dict[str, list[str]]:
    return {"preprocessing": [_preprocessing(recipe)], "model": _network(recipe)}


def training(recipe: Recipe) -> dict[str, list[str]]:
    return {"training": _training(recipe), "selection": [_stopping(recipe)]}


def _preprocessing(recipe: Recipe) -> str:
    size, changed = recipe.preprocess.size, _changes(recipe.preprocess, skip=("size",))
    text = f"Images were brought to {size} by {size} pixels" if size else "Images were resized"
    return f"{text} ({changed})." if changed else f"{text}."


def _network(recipe: Recipe) -> list[str]:
    model = recipe.model
    starts = {True: ", starting from pretrained weights", False: ", starting from random weights", None: ""}
    start = (
        ", starting from a weights file" if isinstance(model.pretrained, str) else starts[model.pretrained]
    )
    sentences = [f'The network was "{without_paths(model.backbone or "default")}"{start}.']
    if model.aux_head:
        sentences.append(f"An auxiliary head carried {model.aux_weight:.0%} of the loss.")
    if model.dropout:
        sentences.append(f"Dropout was {model.dropout:g}.")
    return sentences


def _training(recipe: Recipe) -> list[str]:
    train, optimizer = recipe.train, recipe.optimizer
    rate = f"learning rate {optimizer.lr:g}, " if optimizer.lr else ""
    schedule = _SCHEDULES.get(recipe.scheduler.name, recipe.scheduler.name)
    limit = "up to " if train.early_stopping.patience else ""
    length = f" for {limit}{count(train.epochs, 'epoch')}" if train.epochs else ""
    batches = f", in batches of up to {train.batch_size}" if train.batch_size else ""
    sentences = [
        f"The network was trained{length} with {_OPTIMIZERS[optimizer.name]} "
        f"({rate}weight decay {optimizer.weight_decay:g}) on a {schedule} schedule{batches}.",
        _BALANCE[train.balance],
        f"Augmentation: {_changes(recipe.augment) or 'none'}.",
    ]
    if train.precision in _MIXED:
        sentences.append(f"Training used mixed precision ({_MIXED[train.precision]}).")
    if others := _changes(train, skip=("epochs", "batch_size", "balance", "early_stopping", "precision")):
        sentences.append(f"Further settings: {others}.")
    if recipe.sscl.enabled:
        changed = _changes(recipe.sscl, skip=("enabled",))
        sentences.append(
            "The network also learnt from unlabelled images of no validation or test patient, through "
            f"confident pseudo-labels and a contrastive loss{f' ({changed})' * bool(changed)}."
        )
    if recipe.stages:
        sentences.append(f"This followed {count(len(recipe.stages), 'earlier stage')} of training.")
    return sentences


def _stopping(recipe: Recipe) -> str:
    rule = recipe.train.early_stopping
    if rule.monitor == "last":
        return "The last epoch was kept."
    epochs = count(rule.patience or 0, "epoch")
    patience = f", and training would stop after {epochs} without a better one" if rule.patience else ""
    figure = (rule.monitor or "loss").replace("auc", "AUC")
    return f"The epoch with the best validation {figure} was kept{patience}."


def _changes(settings: msgspec.Struct, skip: tuple[str, ...] = ()) -> str:
    """The settings that differ from their defaults."""
    values, defaults = msgspec.to_builtins(settings), msgspec.to_builtins(type(settings)())
    return ", ".join(
        name.replace("_", " ") + ("" if value is True else f" {value}")
        for name, value in values.items()
        if name not in skip and value != defaults[name]
    )
