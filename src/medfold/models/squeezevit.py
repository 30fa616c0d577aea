"""SqueezeViT: SqueezeNet's Fire modules around one MobileViT-like transformer block."""

from collections import OrderedDict
from itertools import pairwise

import torch
from torch import Tensor, nn

PATCH = 4
WIDTH = 64
"""Of the transformer."""


class Fire(nn.Module):
    def __init__(self, inputs: int, outputs: int, squeezed: int | None = None) -> None:
        super().__init__()
        squeezed = squeezed or inputs // 2
        self.squeeze = nn.Sequential(nn.Conv2d(inputs, squeezed, 1, bias=False), nn.SiLU())
        self.point = nn.Conv2d(squeezed, outputs // 2, 1, bias=False)
        self.window = nn.Conv2d(squeezed, outputs // 2, 3, padding=1, bias=False)
        # With PyTorch's default, the signal fades so far that the BatchNorm layers after it misjudge it.
        for weight in self.parameters():
            nn.init.kaiming_uniform_(weight)

    def forward(self, features: Tensor) -> Tensor:
        squeezed = self.squeeze(features)
        return torch.cat([self.point(squeezed), self.window(squeezed)], dim=1).relu()


class Translution(nn.Module):
    """Pixels at the same place in each patch attend to each other. It gives out 128 channels."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.local = nn.Sequential(Fire(inputs, 256, WIDTH), Fire(256, WIDTH, WIDTH))
        self.encoder = nn.Sequential(*(_encoder_layer() for _ in range(3)), nn.LayerNorm(WIDTH))
        self.project = _pointwise(WIDTH, 128)
        self.fuse = Fire(inputs + 128, 128, WIDTH)

    def forward(self, features: Tensor) -> Tensor:
        attended = self.project(self._attend(self.local(features)))
        return self.fuse(torch.cat([features, attended], dim=1))

    def _attend(self, local: Tensor) -> Tensor:
        height, width = local.shape[2:]
        padded = nn.functional.pad(local, (0, -width % PATCH, 0, -height % PATCH))
        rows, columns = padded.shape[2] // PATCH, padded.shape[3] // PATCH
        grid = padded.reshape(-1, WIDTH, rows, PATCH, columns, PATCH).permute(0, 3, 5, 2, 4, 1)
        encoded = self.encoder(grid.reshape(-1, rows * columns, WIDTH))
        folded = encoded.reshape(-1, PATCH, PATCH, rows, columns, WIDTH).permute(0, 5, 3, 1, 4, 2)
        return folded.reshape(-1, WIDTH, rows * PATCH, columns * PATCH)[:, :, :height, :width]


def squeezevit(channels: int, size: int, without: str | None = None) -> nn.Module:
    """A stage that is left out keeps its pooling, and the next takes the channels that there are."""
    stem = nn.Sequential(nn.Conv2d(channels, 3, 3, stride=2, padding=1, bias=False), nn.SiLU(), _pool())
    widths = [3] if without == "stage1" else [3, 32, 64, 64, 128]
    last_widths = [128] if without == "stage3" else [128, 256]
    parts = OrderedDict(
        stem=stem,
        stage1=_fire_block(widths),
        translution=nn.Identity() if without == "translution" else Translution(widths[-1]),
        stage3=_fire_block(last_widths),
        summary=nn.Sequential(_pointwise(last_widths[-1], 256), nn.AdaptiveAvgPool2d(1), nn.Flatten()),
    )
    return nn.Sequential(parts)


def _fire_block(widths: list[int]) -> nn.Module:
    return nn.Sequential(*(Fire(inputs, outputs) for inputs, outputs in pairwise(widths)), _pool())


def _encoder_layer() -> nn.Module:
    return nn.TransformerEncoderLayer(
        WIDTH, 4, 4 * WIDTH, dropout=0.0, activation="gelu", batch_first=True, norm_first=True
    )


def _pointwise(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs), nn.SiLU())


def _pool() -> nn.Module:
    return nn.MaxPool2d(3, stride=2, padding=1)
