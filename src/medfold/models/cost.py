"""What a network costs to run."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import FlopCounterMode

from medfold.models.classifier import Classifier
from medfold.models.inputs import Tensors


@dataclass
class Cost:
    parameters: int
    multiply_adds: int = 0
    """In convolutions and linear layers."""
    outputs: int = 0
    """The values that those layers give out."""


def measure_cost(network: Classifier) -> Cost:
    cost = Cost(sum(parameter.numel() for parameter in network.parameters()))

    def count(layer: nn.Conv2d | nn.Linear, inputs: object, output: Tensor) -> None:
        cost.outputs += output.numel()
        cost.multiply_adds += output.numel() * layer.weight[0].numel()

    layers = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d | nn.Linear)]
    hooks = [layer.register_forward_hook(count) for layer in layers]
    with torch.no_grad():
        network.eval()(network.blank())
    network.train()
    for hook in hooks:
        hook.remove()
    return cost


def count_macs(network: nn.Module, inputs: Tensors | Tensor) -> int:
    """The multiply-adds of all convolutions and matrix products, those of attention included."""
    # The counter cannot see into fused attention, which these two settings keep PyTorch from using.
    with torch.enable_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        network(inputs)
    return counter.get_total_flops() // 2


def peak_bytes(network: nn.Module, inputs: Tensors | Tensor) -> int:
    """The weights, the inputs, and the most that intermediate tensors hold at once while it predicts."""
    with torch.no_grad(), _LiveTensors([inputs, *network.parameters(), *network.buffers()]) as live:
        network(inputs)
    return live.peak


class _LiveTensors(TorchDispatchMode):
    """Unlike the process's own figure, this is the same on every run, whatever ran before."""

    def __init__(self, tensors: Any) -> None:
        super().__init__()
        self.sizes: dict[int, int] = {}
        self.peak = 0
        self._add(tensors)

    def __torch_dispatch__(self, func: Callable, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        self._add(result)
        return result

    def _add(self, tensors: Any) -> None:
        for storage in (leaf.untyped_storage() for leaf in tree_leaves(tensors) if isinstance(leaf, Tensor)):
            if id(storage) not in self.sizes:
                self.sizes[id(storage)] = storage.nbytes()
                weakref.finalize(storage, self.sizes.pop, id(storage))
                self.peak = max(self.peak, sum(self.sizes.values()))
