"""The backbones of timm, the Hugging Face Hub and torchvision."""

import re
from dataclasses import dataclass
from typing import Any

import msgspec
import timm
import torchvision
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import nn

from medfold.errors import UserError, suggest
from medfold.models.built_in import BUILT_IN

HUB_PREFIX = re.compile(r"hf[-_]hub:")
_TORCHVISION = "torchvision/"
# What the libraries add on their own when they download weights. A file of those weights needs it too.
_PUBLISHED_ARGUMENTS: dict[str, dict[str, Any]] = {
    "fbnetc_100": {"bn_eps": 1e-3},
    "torchvision/googlenet": {"transform_input": True},
    "torchvision/inception_v3": {"transform_input": True},
    "torchvision/vit_h_14": {"image_size": 518},
}


class Architecture(msgspec.Struct, frozen=True):
    """All that a library needs to build the same network again, with no download."""

    name: str
    arguments: dict[str, Any] = {}


@dataclass(frozen=True)
class Backbone:
    module: nn.Module
    mean: tuple[float, ...] = IMAGENET_DEFAULT_MEAN
    """With `std`, the normalisation that its weights expect."""
    std: tuple[float, ...] = IMAGENET_DEFAULT_STD
    architecture: Architecture | None = None


def full_name(name: str) -> str:
    """The name, with `torchvision/` in front if only that library has it."""
    torchvision_names = [_TORCHVISION + known for known in torchvision.models.list_models(torchvision.models)]
    if name in torchvision_names:
        return name
    if timm.is_model(name):
        architecture, _, tag = name.partition(".")
        if tag and name not in (tagged := timm.list_pretrained(f"{architecture}.*")):
            raise UserError(f"{architecture} has no weights called {tag}. {suggest(name, tagged)}")
        return name
    if _TORCHVISION + name in torchvision_names:
        return _TORCHVISION + name
    known = [*BUILT_IN, *timm.list_models(), *torchvision_names]
    raise UserError(f"There is no backbone called {name}. {suggest(name, known)}")


def architecture_of(name: str, published_weights: bool) -> Architecture:
    """For a name on the Hub, this reads its config.json."""
    arguments: dict[str, Any] = {}
    if HUB_PREFIX.match(name):
        settings, name, given = timm.models.load_model_config_from_hf(HUB_PREFIX.sub("", name))
        arguments = {"in_chans": settings.get("input_size", [3])[0]}
        arguments |= {key: settings[key] for key in ["global_pool"] if settings.get(key) is not None} | given
    name = name.partition(".")[0]
    return Architecture(name, (_PUBLISHED_ARGUMENTS.get(name, {}) if published_weights else {}) | arguments)


def from_library(name: str, architecture: Architecture, download: bool, size: int) -> Backbone:
    if name.startswith(_TORCHVISION):
        return _from_torchvision(architecture, download)
    published = timm.models.get_pretrained_cfg(architecture.name, allow_unregistered=True)
    sized = "img_size" in architecture.arguments or (published and published.fixed_input_size)
    arguments: dict[str, Any] = (
        architecture.arguments | {"num_classes": 0} | ({"img_size": size} if sized else {})
    )
    arguments["checkpoint_path"] = None  # Someone else's study or config must not name a pickle to open.
    module = timm.create_model(name, pretrained=download, **arguments)
    settings = timm.data.resolve_model_data_config(module)
    return Backbone(module, settings["mean"], settings["std"], architecture)


def _from_torchvision(architecture: Architecture, download: bool) -> Backbone:
    name = architecture.name.removeprefix(_TORCHVISION)
    weights = torchvision.models.get_model_weights(name)["DEFAULT"]
    module = torchvision.models.get_model(
        name, weights=weights if download else None, **architecture.arguments
    )
    # GoogLeNet and Inception carry side classifiers, which medfold's own auxiliary head replaces.
    for side_head in ("aux1", "aux2", "AuxLogits"):
        if hasattr(module, side_head):
            setattr(module, side_head, None)
            module.aux_logits = False
    linear = [path for path, layer in module.named_modules() if isinstance(layer, nn.Linear)]
    if linear:
        module.set_submodule(linear[-1], nn.Identity())
    else:  # SqueezeNet classifies with a convolution.
        module.classifier = nn.AdaptiveAvgPool2d(1)
    expected = weights.transforms()
    return Backbone(module, tuple(expected.mean), tuple(expected.std), architecture)
