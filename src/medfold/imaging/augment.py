"""Augmentation of whole batches on their device, with separate random values for each image."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from medfold.config.schema.training import Augment

# The rows of the NTSC matrix: brightness, then the two axes of the colour plane.
_RGB_TO_YIQ = ((0.299, 0.587, 0.114), (0.596, -0.274, -0.322), (0.211, -0.523, 0.312))


def augment(images: Tensor, settings: Augment) -> Tensor:
    """Randomly change a batch of square images, (n, channels, side, side) with values in 0 to 1."""
    if settings.flip or settings.vertical_flip or settings.rotate or settings.shift or settings.zoom:
        images = _move(images, settings)
    if settings.brightness or settings.contrast:
        images = _relight(images, settings)
    if images.shape[1] == 3 and (settings.saturation or settings.hue):
        images = _recolour(images, settings)
    if settings.noise:
        strength = _around_zero(images, settings.noise).abs().view(-1, 1, 1, 1)
        images = (images + strength * torch.randn_like(images)).clamp_(0, 1)
    if settings.erase:
        images = _erase(images, settings.erase)
    return images


def _around_zero(images: Tensor, limit: float) -> Tensor:
    """A uniform value between -limit and limit for each image."""
    return torch.empty(len(images), device=images.device).uniform_(-limit, limit)


def _move(images: Tensor, settings: Augment) -> Tensor:
    """Flips, rotation, zoom and shift, in one resampling."""
    moved = torch.rand(len(images), device=images.device) < settings.moved_share
    angle = moved * _around_zero(images, math.radians(settings.rotate))
    scale = 1 / (1 + moved * _around_zero(images, settings.zoom))
    across, down = (
        torch.where(_around_zero(images, 1) < 0, -scale, scale) if flip else scale
        for flip in (settings.flip, settings.vertical_flip)
    )
    # The sampling grid spans -1 to 1, so a share of the side counts twice.
    shift_x, shift_y = (moved * _around_zero(images, 2 * settings.shift) for _ in range(2))
    cos, sin = angle.cos(), angle.sin()
    matrix = torch.stack([across * cos, -across * sin, shift_x, down * sin, down * cos, shift_y], dim=1)
    grid = functional.affine_grid(matrix.view(-1, 2, 3), list(images.shape), align_corners=False)
    # Black corners would make training images unlike the ones that are scored.
    # Stopping at the outer pixels' centres is border padding, which Apple's MPS lacks before torch 2.13.
    edge = 1 - 1 / images.shape[-1]
    return functional.grid_sample(images, grid.clamp_(-edge, edge), align_corners=False)


def _relight(images: Tensor, settings: Augment) -> Tensor:
    brightness = 1 + _around_zero(images, settings.brightness).view(-1, 1, 1, 1)
    contrast = 1 + _around_zero(images, settings.contrast).view(-1, 1, 1, 1)
    mean = images.mean(dim=(1, 2, 3), keepdim=True)
    return torch.addcmul(brightness * (1 - contrast) * mean, images, brightness * contrast).clamp_(0, 1)


def _recolour(images: Tensor, settings: Augment) -> Tensor:
    """Saturation scales the colour plane and hue turns it, so both are one matrix per image."""
    saturation = 1 + _around_zero(images, settings.saturation)
    angle = _around_zero(images, 2 * math.pi * settings.hue)
    cos, sin = saturation * angle.cos(), saturation * angle.sin()
    change = torch.eye(3, device=images.device).repeat(len(images), 1, 1)
    change[:, 1:, 1:] = torch.stack([cos, -sin, sin, cos], dim=1).view(-1, 2, 2)
    to_yiq = torch.tensor(_RGB_TO_YIQ)
    matrix = to_yiq.inverse().to(images.device) @ change @ to_yiq.to(images.device)
    return (matrix @ images.flatten(2)).view(images.shape).clamp_(0, 1)


def _erase(images: Tensor, largest_side: float) -> Tensor:
    half_side = _around_zero(images, largest_side / 2).abs()[:, None]
    position = torch.linspace(-0.5, 0.5, images.shape[-1], device=images.device)
    rows, columns = ((position - _around_zero(images, 0.5)[:, None]).abs() < half_side for _ in range(2))
    return images.masked_fill(rows[:, None, :, None] & columns[:, None, None, :], 0)
