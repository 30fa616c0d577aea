"""What a network is shown: a tensor for each of its named inputs."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

PIXELS = "pixels"
"""The name of the input, where a sample is one image."""
Tensors = dict[str, Tensor]


class Batch(NamedTuple):
    """Its inputs are as they are cached, and so are cheap to move to a device."""

    inputs: Tensors
    targets: Tensor
    unlabelled: Tensors


def prepare_inputs(stored: Mapping[str, Tensor | np.ndarray], device: torch.device | None = None) -> Tensors:
    """From whole numbers as they are cached, (n, *shape, channels), to (n, channels, *shape) in 0 to 1."""
    tensors = {name: torch.as_tensor(values, device=device) for name, values in stored.items()}
    return {name: own.movedim(-1, 1) / torch.iinfo(own.dtype).max for name, own in tensors.items()}
