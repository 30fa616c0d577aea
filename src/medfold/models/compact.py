"""A five-layer network for small images."""

import torch
from torch import Tensor, nn


def compact(channels: int, size: int) -> nn.Module:
    """Larger inputs are brought to about 32 pixels by strided layers, so the cost hardly grows."""
    layers = []
    while size > 96:
        layers.append(_convolution(channels, 16, stride=2))
        channels, size = 16, size // 2
    return nn.Sequential(
        *layers,
        _convolution(channels, 16, stride=2 if size > 48 else 1),
        _convolution(16, 32, stride=2),
        _convolution(32, 64),
        _convolution(64, 128, stride=2),
        _convolution(128, 128),
        _MeanAndMaximum(),
    )


class _MeanAndMaximum(nn.Module):
    """The maximum keeps a small lesion that the average alone would dilute."""

    def forward(self, maps: Tensor) -> Tensor:
        # Not adaptive max pooling, which torch 2.9 cannot export to ONNX.
        return torch.cat([maps.mean(dim=(2, 3)), maps.flatten(2).max(dim=2).values], dim=1)


def _convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )
