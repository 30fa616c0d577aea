"""Fills the settings that a network's recipe leaves open, to suit the data."""

import math
import re
from pathlib import Path

from medfold.config.keys import values_of, with_values
from medfold.config.schema.root import Recipe
from medfold.config.schema.training import Model
from medfold.errors import UserError
from medfold.models.built_in import BUILT_IN

SMALL_IMAGE = 96
"""Up to this side, images get the compact network."""

_A1_WEIGHTS = re.compile(r"(hf[-_]hub:timm/)?resnet(18|34|50)(\.a1_in1k)?")
"""timm's default ResNets, which hardly move at the usual rate of fine-tuning."""
_OPTIMIZER_SCALE = {"adamw": 1, "adam": 1, "sgd": 20, "rmsprop": 0.1}


def fill_defaults(
    recipe: Recipe, images: int, side: int, max_epochs: int | None, frozen: bool = False
) -> Recipe:
    backbone = _named(recipe.model) or (
        "compact" if side <= SMALL_IMAGE and not frozen else "resnet18.a1_in1k"
    )
    pretrained = recipe.model.pretrained
    if pretrained is None:
        pretrained = backbone not in BUILT_IN and not recipe.model._target_
    small = (
        side <= SMALL_IMAGE
        if recipe.model._target_
        else backbone in BUILT_IN and BUILT_IN[backbone].for_small_images
    )
    if frozen and not pretrained:
        raise UserError(
            f"A frozen {backbone} without pretrained weights gives random embeddings. "
            "Set model.pretrained, or train it in the fold with fusion.network=trained."
        )
    high_learning_rate = backbone == "compact" or (pretrained is True and _A1_WEIGHTS.fullmatch(backbone))
    lr = 3e-3 if high_learning_rate else 3e-4 if pretrained else 1e-3
    # More data needs more steps but fewer passes, and a pretrained network needs fewer of both.
    passes = min(max((300 if pretrained else 1200) / math.sqrt(images), 5), 20 if pretrained else 60)
    choices = {
        "model.backbone": backbone,
        "model.pretrained": pretrained,
        "preprocess.size": min(max(side, 16), 128) if small else _published_size(backbone),
        "optimizer.lr": lr * _OPTIMIZER_SCALE[recipe.optimizer.name],
        "train.epochs": round(min(passes, max_epochs or passes)),
        # On few images, fine-tuning grows overconfident early, so its loss is lowest before it has learnt.
        "train.early_stopping.monitor": "auc" if pretrained else "loss",
        "train.batch_size": 64 if backbone == "compact" and images > 2000 else 32,
    }
    given = values_of(recipe)
    filled = {key: value for key, value in choices.items() if given[key] is None}
    if isinstance(pretrained, str):
        filled["model.pretrained"] = _weights_file(pretrained)
    return with_values(recipe, filled)


def _named(model: Model) -> str | None:
    """A user's own network goes by the last word of its `_target_`."""
    if model._target_ is None:
        return model.backbone
    name = model._target_.rpartition(".")[2]
    if model.backbone not in (None, name):
        raise UserError(
            f"Both model.backbone={model.backbone} and model._target_ name a network. Set one to null."
        )
    return name


def _published_size(backbone: str) -> int:
    in_name = re.search(r"_(256|384|448|512)(\.|$)", backbone)
    return int(in_name[1]) if in_name else 224


def _weights_file(path: str) -> str:
    file = Path(path).expanduser().resolve()
    if not file.is_file():
        raise UserError(f"model.pretrained must be true, false or a weights file, and {path} is no file.")
    return str(file)
