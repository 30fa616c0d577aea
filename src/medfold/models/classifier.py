"""A network: an encoder for each input, the pooling of their features, and one or two heads."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from medfold.config.schema.training import Model
from medfold.data.spec import InputSpec
from medfold.errors import UserError
from medfold.models.backbones import create_backbone
from medfold.models.inputs import Tensors
from medfold.models.libraries import Architecture


class Encoder(nn.Module):
    """A backbone with its normalisation. It gives `width` features for each sample."""

    def __init__(self, model: Model, spec: InputSpec, stored: Architecture | None) -> None:
        super().__init__()
        backbone = create_backbone(model, spec.channels, max(spec.shape), stored)
        self.spec, self.backbone, self.architecture = spec, backbone.module, backbone.architecture
        # A user's own code may reshape with `view`, which needs PyTorch's usual layout.
        self.channels_last = model._target_ is None
        self.mean = nn.Buffer(torch.tensor(backbone.mean).view(-1, 1, 1))
        self.std = nn.Buffer(torch.tensor(backbone.std).view(-1, 1, 1))
        self.width = self._measure_width(str(model.backbone))
        self.to(memory_format=self.layout)

    @property
    def layout(self) -> torch.memory_format:
        """Not an attribute, since a memory format does not pickle reliably."""
        return torch.channels_last if self.channels_last else torch.contiguous_format

    def normalise_by(self, mean: Sequence[float], std: Sequence[float]) -> None:
        self.mean[:] = torch.tensor(mean).view(-1, 1, 1)
        self.std[:] = torch.tensor(std).view(-1, 1, 1)

    def forward(self, images: Tensor) -> Tensor:
        # Broadcasting also turns a grey image into the three channels that a library's backbone takes.
        normalised = (images - self.mean) / self.std
        # One channel counts as contiguous in both layouts, so only a copy sets its strides.
        return self.backbone(normalised.clone(memory_format=self.layout))

    def blank(self, count: int = 1) -> Tensor:
        return torch.zeros(count, self.spec.channels, *self.spec.shape, device=self.mean.device)

    @torch.no_grad()
    def _measure_width(self, name: str) -> int:
        """`num_features` is not the output's width in every family."""
        try:
            features = self.eval()(self.blank())
        except (RuntimeError, AssertionError, ValueError) as error:
            size, reason = max(self.spec.shape), str(error).partition("\n")[0]
            raise UserError(f"{name} does not take preprocess.size={size} ({reason}). Try 224.") from error
        self.train()
        if not isinstance(features, Tensor) or features.ndim != 2:
            raise UserError(
                f"{name} must give one row of features for each image. End it with pooling and Flatten."
            )
        return features.shape[1]


class Classifier(nn.Module):
    """Takes prepared inputs, and gives the primary head's logits."""

    def __init__(
        self, model: Model, specs: Mapping[str, InputSpec], outputs: int, stored: Architecture | None = None
    ) -> None:
        super().__init__()
        encoders = {name: Encoder(model, spec, stored) for name, spec in specs.items()}
        width = sum(encoder.width for encoder in encoders.values())
        self.encoders: Any = nn.ModuleDict(encoders)
        self.pooling = partial(torch.cat, dim=1)
        self.dropout = nn.Dropout(model.dropout)
        self.head = nn.Linear(width, outputs)
        self.aux_head = nn.Linear(width, outputs) if model.aux_head else None

    @property
    def device(self) -> torch.device:
        return self.head.weight.device

    def features(self, inputs: Tensors) -> Tensor:
        return self.pooling([encoder(inputs[name]) for name, encoder in self.encoders.items()])

    def forward(self, inputs: Tensors) -> Tensor:
        return self.head(self.features(inputs))

    def all_heads(self, features: Tensor) -> list[Tensor]:
        features = self.dropout(features)
        return [head(features) for head in (self.head, self.aux_head) if head is not None]

    def blank(self, count: int = 1) -> Tensors:
        return {name: encoder.blank(count) for name, encoder in self.encoders.items()}
