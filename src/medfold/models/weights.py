"""Files of weights: a trial's own, and published ones."""

import sys
from dataclasses import replace
from pathlib import Path

import msgspec
import safetensors.torch
import timm
from torch import nn

from medfold.errors import UserError, first_few
from medfold.models.inputs import PIXELS
from medfold.models.libraries import Architecture, Backbone

_ARCHITECTURE = "medfold.architecture"
_OWN_KEYS = {"mean", "std", "head.weight"}
"""What a trial's file holds beside the backbone."""


def public_name(name: str) -> str:
    """A weight's name in files and in `train.freeze`, where a network's only encoder goes unnamed."""
    return name.removeprefix(f"encoders.{PIXELS}.")


def load_weights(network: nn.Module, file: Path) -> None:
    own = {public_name(name): name for name in network.state_dict()}
    stored = safetensors.torch.load_file(file)
    network.load_state_dict({own.get(name, name): value for name, value in stored.items()})


def encode_weights(network: nn.Module, architecture: Architecture | None) -> bytes:
    tensors = {public_name(name): value.contiguous().clone() for name, value in network.state_dict().items()}
    metadata = {_ARCHITECTURE: msgspec.json.encode(architecture).decode()} if architecture else None
    return safetensors.torch.save(tensors, metadata)


def stored_architecture(file: Path) -> Architecture | None:
    if file.suffix != ".safetensors":
        return None
    with safetensors.safe_open(file, "pt") as content:
        text = (content.metadata() or {}).get(_ARCHITECTURE)
    return msgspec.json.decode(text, type=Architecture) if text else None


def with_weights(backbone: Backbone, file: Path, name: str) -> Backbone:
    """Unlike timm's loader, refuse a file that would leave any layer random."""
    module = backbone.module
    try:
        weights = timm.models.load_state_dict(str(file))
        if weights.keys() >= _OWN_KEYS:
            mean, std = (tuple(weights.pop(key).flatten().tolist()) for key in ("mean", "std"))
            backbone = replace(backbone, mean=mean, std=std)
            weights = {key: value for key, value in weights.items() if key.startswith("backbone.")}
        weights = {key.removeprefix("backbone."): value for key, value in weights.items()}
        # timm keeps the renaming and resizing of a family's checkpoints beside its class.
        if adapt := getattr(sys.modules[type(module).__module__], "checkpoint_filter_fn", None):
            weights = adapt(weights, module)
        missing = module.load_state_dict(weights, strict=False).missing_keys
    except Exception as error:  # safetensors, pickle and torch each raise their own.
        raise unusable(file, name, error) from error
    if missing:
        raise UserError(f"{file} lacks layers of {name}: {first_few(missing, 3)}. Check both settings.")
    return backbone


def unusable(file: Path, name: str, error: Exception) -> UserError:
    reason = first_few(str(error).strip().splitlines()[:2])
    return UserError(f"{file} does not hold weights for {name} ({reason}). Check both settings.")
