"""Any backbone by name: images in, pooled features out."""

from pathlib import Path
from pkgutil import resolve_name

from safetensors import SafetensorError
from torch import nn

from medfold.config.schema.training import Model
from medfold.errors import UserError, first_few
from medfold.models.built_in import BUILT_IN
from medfold.models.libraries import (
    HUB_PREFIX,
    Architecture,
    Backbone,
    architecture_of,
    from_library,
    full_name,
)
from medfold.models.weights import stored_architecture, unusable, with_weights
from medfold.plugins import call_target, takes


def create_backbone(model: Model, channels: int, size: int, stored: Architecture | None = None) -> Backbone:
    """`stored` is the architecture of a trained network whose weights are about to be loaded."""
    name, pretrained = str(model.backbone), model.pretrained
    if pretrained is True and (model._target_ or name in BUILT_IN):
        raise UserError(f"{name} has no published weights. Set model.pretrained=false, or give a file.")
    if model._target_:
        module = call_target(model._target_, model.arguments or {}, channels=channels, size=size)
        if not isinstance(module, nn.Module):
            raise UserError(f"{model._target_} must give a torch.nn.Module, not a {type(module).__name__}.")
        backbone = _unpublished(module, channels if takes(model._target_, "channels") else 3)
    elif name in BUILT_IN:
        build = resolve_name(f"medfold.models.{BUILT_IN[name].builder}")
        backbone = _unpublished(build(channels, size, *BUILT_IN[name].arguments), channels)
    else:
        backbone = _published(name, pretrained, size, stored)
    return with_weights(backbone, Path(pretrained), name) if isinstance(pretrained, str) else backbone


def _unpublished(module: nn.Module, channels: int) -> Backbone:
    return Backbone(module, (0.5,) * channels, (0.25,) * channels)


def _published(name: str, pretrained: bool | str | None, size: int, stored: Architecture | None) -> Backbone:
    if isinstance(pretrained, str):
        try:
            stored = stored_architecture(Path(pretrained))
        except SafetensorError as error:
            raise unusable(Path(pretrained), name, error) from error
    if not HUB_PREFIX.match(name):
        name = full_name(name)
    elif stored:
        name = full_name(stored.name)
    try:
        if not stored or stored.name != name.partition(".")[0]:
            stored = architecture_of(name, published_weights=bool(pretrained))
        return from_library(name, stored, pretrained is True, size)
    except Exception as error:  # The libraries and their hubs share no error type.
        raise UserError(_creation_problem(name, pretrained is True, size, error)) from error


def _creation_problem(name: str, download: bool, size: int, error: Exception) -> str:
    reason = first_few(str(error).strip().splitlines()[:2]) or type(error).__name__
    if HUB_PREFIX.match(name):
        return (
            f"Could not load {name} at preprocess.size={size} ({reason}).\n"
            "It must be a timm model on the Hugging Face Hub. Check its name and the connection."
        )
    if not download:
        return f"{name} cannot be built for preprocess.size={size} ({reason}). Try 224."
    return (
        f"Could not load the pretrained weights of {name} at preprocess.size={size} ({reason}).\n"
        "Connect to the internet once, give a file with model.pretrained=PATH, "
        "or train from scratch with model.pretrained=false."
    )
