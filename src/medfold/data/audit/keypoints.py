"""Describes a few spots of each image, in a way that turning, mirroring and shifting it do not change."""

import numpy as np

from medfold.data.audit.sampling import blurred, grid, sample, without_fill

_SIDE = 32
_SIGMAS = (1.45, 1.75, 2.1, 2.55)
"""In pixels of a thumbnail. In a zoomed copy, a spot turns up at another of these blurs."""
_SPOTS = 5
_WINDOW = 0.7
"""The radius in which spots are sought. Beyond it, a turned copy may be filled with anything."""
_RINGS = np.array([1.2, 2.6, 4.2, 6.0], np.float32)
"""Their radii, in sigmas."""
_CIRCLE = np.exp(2j * np.pi * np.arange(12) / 12).astype(np.complex64)
_ORDERS = 5
_BLACK = 2
_FULL = 0.88
"""The share that is not black in a copy that was turned within its canvas."""
_SQUEEZE = 1.15
"""So much is left undone, as a copy may have been squeezed into a square before it was turned."""


def keypoints(thumbnails: np.ndarray, aspects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each spot's descriptor (n, spots, length), and the affine map from its own axes to the thumbnail's.

    `aspects` are the widths over the heights, from before the thumbnails were squeezed into squares.
    """
    images, stretch = without_fill(thumbnails), aspects / aspects.clip(1 / _SQUEEZE, _SQUEEZE)
    # A black canvas may have been enlarged to hold a turned copy, so zoom in by as much.
    zoom = np.sqrt((images > _BLACK).mean(axis=(1, 2)) / _FULL).clip(0.5, 1)
    scales = (zoom[:, None] * stretch[:, None] ** [-0.5, 0.5]).astype(np.float32)[..., None]
    if (redrawn := (scales != 1).any(axis=(1, 2))).any():
        x, y = (scales[redrawn] * grid(images.shape[1])[:2]).swapaxes(0, 1)
        images[redrawn] = sample(images[redrawn], x, y).reshape(-1, *images.shape[1:])
    found = [_describe(blurred(images, sigma, _SIDE), 2 * sigma / images.shape[1]) for sigma in _SIGMAS]
    descriptors, axes = (np.concatenate(each, axis=1) for each in zip(*found, strict=True))
    return descriptors, axes * scales[:, None]


def _describe(images: np.ndarray, sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """The angular harmonics on rings around each spot, after turning and mirroring it into a fixed pose."""
    x, y = _spots(images)
    offsets = np.outer(_RINGS * sigma, _CIRCLE).ravel()
    rings = sample(images, x[..., None] + offsets.real, y[..., None] + offsets.imag)
    waves = (_CIRCLE[:, None] ** np.arange(_ORDERS)).astype(np.complex64).view(np.float32)
    harmonics = (rings.reshape(-1, len(_CIRCLE)) @ waves).view(np.complex64).reshape(x.size, -1, _ORDERS)

    # The first harmonic points to the bright side, and the second then tells a spot from its mirror image.
    heading = np.sign(harmonics[:, 1, 1] + harmonics[:, 2, 1] + 1e-6)
    harmonics *= np.vander(heading.conj(), _ORDERS, increasing=True).astype(np.complex64)[:, None]
    mirror = np.copysign(1, harmonics[:, 1, 2].imag + harmonics[:, 2, 2].imag)
    harmonics.imag *= mirror[:, None, None]

    radial, angular = np.diff(harmonics[..., 0].real), harmonics[..., 1:].view(np.float32)
    descriptors = np.hstack([radial, angular.reshape(x.size, -1)])
    descriptors /= np.linalg.norm(descriptors, axis=1, keepdims=True).clip(1e-3)
    cos, sin = heading.real * sigma, heading.imag * sigma
    axes = np.column_stack([cos, -sin * mirror, x.ravel(), sin, cos * mirror, y.ravel()])
    return descriptors.reshape(*x.shape, -1).astype(np.float16), axes.reshape(*x.shape, 2, 3)


def _spots(images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The x and y of the strongest blobs and saddles: peaks of the Hessian's determinant."""
    count, margin = len(images), int(_SIDE * (1 - _WINDOW) / 2) - 1
    inner, side = (..., slice(margin, -margin), slice(margin, -margin)), _SIDE - 2 * margin
    # As one long row, which is far quicker. What wraps around lies outside the window.
    flat = images[inner].ravel()
    xx, yy = (_across(np.add, flat, step) - 2 * flat for step in (1, side))
    xy = _across(np.subtract, _across(np.subtract, flat, 1), side) / 4
    highest = strength = np.abs(xx * yy - xy * xy)
    for step in (1, side):
        highest = np.maximum(highest, _across(np.maximum, highest, step))
    x, y, _ = grid(_SIDE).reshape(3, _SIDE, _SIDE)[inner].reshape(3, -1)
    window = (1 - (x**2 + y**2) / _WINDOW**2).clip(0) ** 2
    peaks, starts = (strength * (strength == highest)).reshape(count, -1) * window, np.arange(count) * side**2
    best = np.empty((count, _SPOTS), np.intp)
    for spot in range(_SPOTS):
        best[:, spot] = peaks.argmax(axis=1)
        peaks.put(starts + best[:, spot], -1)

    def vertex(step: int) -> np.ndarray:
        """How far from its pixel the peak lies, by a parabola through three."""
        at = starts[:, None] + best
        before, here, after = (strength.take(at + offset, mode="clip") for offset in (-step, 0, step))
        return ((after - before) / (2 * here - before - after).clip(1e-9)).clip(-1, 1) / _SIDE

    return x[best] + vertex(1), y[best] + vertex(side)


def _across(operation: np.ufunc, values: np.ndarray, step: int) -> np.ndarray:
    """Combines the value `step` before each one with the value `step` after it."""
    result = np.zeros_like(values)
    operation(values[: -2 * step], values[2 * step :], out=result[step:-step])
    return result
