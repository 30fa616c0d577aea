"""Grad-CAM (Selvaraju et al. 2017) on a layer that is found by following the gradient."""

import math
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from medfold.errors import UserError
from medfold.models.classifier import Classifier
from medfold.models.inputs import PIXELS, Tensors
from medfold.tasks import Task

FINE_ENOUGH = 4
"""A coarser grid, such as the last of a network for 224 pixels on a 28-pixel image, points at nothing."""
_ATTENTION = re.compile("attention|attn", re.IGNORECASE)


@torch.enable_grad()
def grad_cam(network: Classifier, inputs: Tensors, classes: Tensor, task: Task) -> Tensor:
    """For each image, where it raises its class's log-odds: (n, size, size), at most 1, or all 0."""
    images = inputs[PIXELS].detach().requires_grad_()  # so that frozen layers have gradients too
    backbone = network.encoders[PIXELS].backbone
    with _recording(backbone) as outputs:
        logits = network(inputs | {PIXELS: images})
    score = _log_odds(logits, classes, task).sum()
    grids = [output for output in outputs if _is_grid(output, len(images))]
    last = _last_that_counts(score, grids)
    if last.ndim == 4:
        heat = _weigh_channels(score, last)
    else:
        heat = _weigh_tokens(score, [output for output in grids if output.shape == last.shape])
    return scaled(_enlarge(heat.detach().relu(), images.shape[-1], _keeps_first_pixel(backbone)))


def scaled(heat: Tensor) -> Tensor:
    return heat / heat.amax(dim=(1, 2), keepdim=True).clamp(min=torch.finfo(heat.dtype).tiny)


def _last_that_counts(score: Tensor, grids: list[Tensor]) -> Tensor:
    """The last output that is fine enough and whose places still reach the prediction."""
    coarsest_first = sorted(grids, key=lambda grid: min(_as_grid(grid).shape[-1], FINE_ENOUGH))
    for output in reversed(coarsest_first):
        if _gradients(score, [output])[0].any():
            return output
    raise UserError("This network's prediction does not depend on any place in the image. Train it longer.")


def _weigh_channels(score: Tensor, output: Tensor) -> Tensor:
    heat = (_grid_mean(_gradients(score, [output])[0]) * _as_grid(output)).sum(dim=1, keepdim=True)
    # Where biases carry a class, its whole map can lie below zero. Lifting it moves no peak.
    return heat - _grid_mean(heat).clamp(max=0)


def _weigh_tokens(score: Tensor, outputs: list[Tensor]) -> Tensor:
    """A class token reads patches unevenly and in every block, so one layer's mean gradient won't do."""
    later = outputs[len(outputs) // 2 :]
    pairs = zip(_gradients(score, later), map(_as_grid, later), strict=True)
    # What all patches share marks no place.
    maps = [(gradient * (tokens - _grid_mean(tokens))).sum(dim=1, keepdim=True) for gradient, tokens in pairs]
    return torch.stack(maps).sum(dim=0)


def _gradients(score: Tensor, outputs: list[Tensor]) -> list[Tensor]:
    return list(map(_as_grid, torch.autograd.grad(score, outputs, retain_graph=True, materialize_grads=True)))


def _grid_mean(values: Tensor) -> Tensor:
    return values.mean(dim=(2, 3), keepdim=True)


def _keeps_first_pixel(backbone: nn.Module) -> bool:
    """Strides with symmetric padding centre each cell on its first pixel, not on its middle."""
    layers = (layer for layer in backbone.modules() if isinstance(layer, nn.Conv2d | nn.MaxPool2d))
    strided = [layer for layer in layers if np.max(layer.stride) > 1]
    return bool(strided) and all(2 * np.max(s.padding) + 1 == np.max(s.kernel_size) for s in strided)


def _enlarge(heat: Tensor, size: int, from_first_pixel: bool) -> Tensor:
    shift = size // heat.shape[-1] // 2 if from_first_pixel else 0
    large = functional.interpolate(heat, (size, size), mode="bilinear")
    return functional.pad(large[..., shift:, shift:], (0, shift, 0, shift), mode="replicate")[:, 0]


def _log_odds(logits: Tensor, classes: Tensor, task: Task) -> Tensor:
    """A softmax learns only differences between logits, so a logit by itself would mislead."""
    outcomes = torch.as_tensor(task.outcomes, dtype=logits.dtype, device=logits.device)
    answers, own = torch.tensordot(logits, outcomes, 1), outcomes[classes].bool()
    rivals = own.any(dim=2, keepdim=True) & ~own
    return answers[own] - answers.masked_fill(~rivals, -math.inf).logsumexp(dim=(1, 2))


def _is_grid(values: Tensor, batch: int) -> bool:
    if values.ndim not in (3, 4) or len(values) != batch:
        return False
    height, width = _as_grid(values).shape[2:]
    return height == width > 1


def _as_grid(values: Tensor) -> Tensor:
    """A feature map in either order of axes, or a sequence of patches, as (n, channels, side, side)."""
    if values.ndim == 3:
        side = math.isqrt(values.shape[1])  # Class and register tokens come first.
        return values[:, -(side**2) :].transpose(1, 2).unflatten(2, (side, side))
    return values if values.shape[2] == values.shape[3] else values.permute(0, 3, 1, 2)


@contextmanager
def _recording(backbone: nn.Module) -> Iterator[list[Tensor]]:
    """The layers' outputs, in the order in which they are made."""
    outputs: list[Tensor] = []

    def record(layer: nn.Module, inputs: object, output: object) -> None:
        if isinstance(output, Tensor) and output.requires_grad:
            outputs.append(output)

    with ExitStack() as hooks:
        for layer in _layers(backbone):
            hooks.enter_context(layer.register_forward_hook(record))
        yield outputs


def _layers(module: nn.Module) -> Iterator[nn.Module]:
    """Not those inside attention, whose square matrices would pass for feature maps."""
    yield module
    # A whole block may be named after the attention that it holds.
    if not _is_attention(module) or any(map(_is_attention, module.children())):
        for child in module.children():
            yield from _layers(child)


def _is_attention(module: nn.Module) -> bool:
    return bool(_ATTENTION.search(type(module).__name__))
