"""MedMNIST's ResNets for 28-pixel images (Yang et al. 2023): a 3x3 stem that keeps the resolution."""

import torchvision
from torch import nn


def small_resnet(channels: int, size: int, name: str) -> nn.Module:
    network = torchvision.models.get_model(name)
    network.conv1 = nn.Conv2d(channels, 64, 3, padding=1, bias=False)
    network.maxpool = nn.Identity()
    network.fc = nn.Identity()
    return network
