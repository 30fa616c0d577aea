"""A backbone with its normalisation and its one or two heads."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from medfold.config.schema.training import Model
from medfold.errors import UserError
from medfold.models.backbones import create_backbone
from medfold.models.libraries import Architecture


class Classifier(nn.Module):
    """Takes square grey or colour images with values in 0 to 1, and gives the primary head's logits."""

    mean: Tensor
    std: Tensor

    def __init__(
        self, model: Model, classes: int, channels: int, size: int, stored: Architecture | None = None
    ) -> None:
        super().__init__()
        assert model.backbone is not None
        backbone = create_backbone(model, channels, size, stored)
        self.backbone, self.architecture = backbone.module, backbone.architecture
        self.register_buffer("mean", torch.tensor(backbone.mean).view(-1, 1, 1))
        self.register_buffer("std", torch.tensor(backbone.std).view(-1, 1, 1))
        # A user's own code may reshape with `view`, which needs PyTorch's usual layout.
        self.channels_last = model._target_ is None
        self.dropout = nn.Dropout(model.dropout)
        width = self._feature_width(model.backbone, channels, size)
        self.head = nn.Linear(width, classes)
        self.aux_head = nn.Linear(width, classes) if model.aux_head else None
        self.to(memory_format=self.layout)

    @property
    def layout(self) -> torch.memory_format:
        return torch.channels_last if self.channels_last else torch.contiguous_format

    def normalise_by(self, mean: Sequence[float], std: Sequence[float]) -> None:
        self.mean[:] = torch.tensor(mean).view(-1, 1, 1)
        self.std[:] = torch.tensor(std).view(-1, 1, 1)

    def features(self, images: Tensor) -> Tensor:
        # Broadcasting also turns a grey image into the three channels that a library's backbone takes.
        normalised = (images - self.mean) / self.std
        # One channel counts as contiguous in both layouts, so only a copy sets its strides.
        return self.backbone(normalised.clone(memory_format=self.layout))

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.features(images))

    def all_heads(self, features: Tensor) -> list[Tensor]:
        features = self.dropout(features)
        return [head(features) for head in (self.head, self.aux_head) if head is not None]

    def _feature_width(self, name: str, channels: int, size: int) -> int:
        """Measured, since `num_features` is not the output's width in every family."""
        try:
            with torch.no_grad():
                features = self.eval().features(torch.zeros(1, channels, size, size))
        except (RuntimeError, AssertionError, ValueError) as error:
            reason = str(error).partition("\n")[0]
            raise UserError(f"{name} does not take preprocess.size={size} ({reason}). Try 224.") from error
        finally:
            self.train()
        if not isinstance(features, Tensor) or features.ndim != 2:
            raise UserError(
                f"{name} must give one row of features for each image. End it with pooling and Flatten."
            )
        return features.shape[1]
