"""Judges from thumbnails which images are near-identical, and which are true copies."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from medfold.data.audit.align import IDENTITY, agreements
from medfold.data.audit.neighbours import close_pairs, connect, same_within, shortest_links
from medfold.data.audit.sampling import blurred, without_fill
from medfold.data.cases import number_rows
from medfold.data.pixels import Pixels

# Limits on the distance of two images, relative to the images around them.
NEAR = 0.48
_NEAR_IF_PLAIN = 0.2
# Limits on the agreement of their fine detail.
_SIMILAR = 0.4
_COPY = ((2, 5, 10), (0.45, 0.65, 0.8))
"""Contrasts and their limits: noise blurs faint detail, but strong anatomy agrees even between people."""
_COPY_IF_SMALL = ((10, 40), (0.63, 0.8))

_NOISE = 0.35
"""The most that a blur leaves of a difference that is only noise."""
_PLAIN_TEXTURE = 0.25
_SMALL_SIDE = 48
_SKETCH = 256
_BATCH = 256


@dataclass(frozen=True)
class Likeness:
    pairs: np.ndarray
    """The rows of images that are close to each other, (m, 2)."""
    distances: np.ndarray
    """Each pair's relative distance, below `NEAR`."""
    saved_alike: np.ndarray
    """Whether a pair has one size and format, so that neither can explain a difference."""
    texture: np.ndarray
    """The share of each image that is not flat; 0 for an image of one grey level."""
    contrast: np.ndarray
    """The strength of the detail in the middle of each image, in grey levels."""
    sizes: np.ndarray
    """Each image's width and height."""

    @property
    def plain(self) -> np.ndarray:
        return self.texture < _PLAIN_TEXTURE

    @property
    def small(self) -> np.ndarray:
        return self.sizes.min(axis=1) < _SMALL_SIDE

    def copy_limits(self, pairs: np.ndarray) -> np.ndarray:
        """The agreement from which each pair shows one picture."""
        contrast = self.contrast[pairs].mean(axis=1)
        limits = (np.interp(contrast, *points) for points in (_COPY_IF_SMALL, _COPY))
        return np.where(self.small[pairs].any(axis=1), *limits)


def compare(thumbnails: Pixels, saved: pd.DataFrame) -> Likeness:
    """`saved` holds each image's `width`, `height` and `format`."""
    batches = (thumbnails.read_grey(slice(i, i + _BATCH)) for i in range(0, len(thumbnails), _BATCH))
    sketches, texture, contrast = map(np.concatenate, zip(*map(_describe, batches), strict=True))
    pairs, distances = close_pairs(sketches, texture > 0, NEAR)
    saved_alike = same_within(pairs, number_rows(saved))
    # Small shapes on black match by chance, so they have to be closer.
    by_chance = (texture[pairs] < _PLAIN_TEXTURE).any(axis=1) & saved_alike
    near = ~by_chance | (distances < _NEAR_IF_PLAIN)
    sizes = saved[["width", "height"]].to_numpy()
    return Likeness(pairs[near], distances[near], saved_alike[near], texture, contrast, sizes)


def confirmed(likeness: Likeness, asked: np.ndarray, strict: np.ndarray, thumbnails: Pixels) -> np.ndarray:
    """Enough of the `asked` pairs to connect the images that are still alike on a closer look.

    Smooth images of one shape are often close by chance, but then differ in their detail and their shading.
    A `strict` pair must show one picture, down to the detail in which two people differ.
    """
    pairs, count = likeness.pairs, len(thumbnails)
    plain = likeness.plain[pairs].any(axis=1)
    rows, passed = np.flatnonzero(asked & ~(strict & plain & likeness.saved_alike)), np.zeros_like(asked)

    def check(rows: np.ndarray) -> None:
        lenient = rows[~strict[rows]]
        passed[lenient] = plain[lenient] | _differ_by_noise(thumbnails, pairs[lenient])
        rows = rows[~passed[rows]]
        scores = agreements(thumbnails, pairs[rows], np.tile(IDENTITY, (len(rows), 1, 1)), likeness.small)
        passed[rows] = scores > np.where(strict[rows], likeness.copy_limits(pairs[rows]), _SIMILAR)

    # Looking closer is slow, and most pairs of a clip or a stack connect nothing new.
    first = rows[shortest_links(count, pairs[rows], likeness.distances[rows])]
    check(first)
    rows = np.setdiff1d(rows, first)
    check(rows[~same_within(pairs[rows], connect(count, pairs[passed]))])
    return passed


def _differ_by_noise(thumbnails: Pixels, pairs: np.ndarray) -> np.ndarray:
    """Whether a blur removes most of the difference, once brightness and contrast are evened out."""
    noise = np.empty(len(pairs), dtype=bool)
    for start in range(0, len(pairs), _BATCH):
        first, second = (_standardise(thumbnails.read_grey(rows)) for rows in pairs[start : start + _BATCH].T)
        difference = first - second * np.vecdot(first, second)[:, None]
        smooth = blurred(difference.reshape(-1, *thumbnails.spec.shape), 4, 16)
        noise[start : start + _BATCH] = np.abs(smooth).mean((1, 2)) <= _NOISE * np.abs(difference).mean(1)
    return noise


def _describe(thumbnails: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Short vectors that keep the images' distances, their share of texture, and their contrast."""
    images = without_fill(thumbnails)
    rows = images[:, ::2] + images[:, 1::2]
    images = (rows[:, :, ::2] + rows[:, :, 1::2]) / 4
    corners = images[:, :-1, :-1]
    slopes = np.abs(images[:, 1:, :-1] - corners) + np.abs(images[:, :-1, 1:] - corners)
    middle = images[:, 7:-7, 7:-7]
    laplacian = np.diff(middle, 2, axis=1)[:, :, 1:-1] + np.diff(middle, 2, axis=2)[:, 1:-1]
    strengths = np.sort(np.abs(laplacian).reshape(len(images), -1))
    sketches = _standardise(images) @ _projection(images[0].size)
    return sketches, (slopes >= 0.5).mean(axis=(1, 2)), strengths[:, strengths.shape[1] // 2].copy()


def _standardise(images: np.ndarray) -> np.ndarray:
    """Unit vectors that brightness and contrast do not change."""
    vectors = images.reshape(len(images), -1).astype(np.float32)
    vectors = vectors - vectors.mean(axis=1, keepdims=True)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)


@cache
def _projection(length: int) -> np.ndarray:
    """Adds up pixels from all over the image with random signs, which keeps distances to about 4%."""
    random = np.random.default_rng(0)
    matrix = np.zeros((length, _SKETCH), dtype=np.float32)
    matrix[random.permutation(length), np.arange(length) % _SKETCH] = random.choice([-1, 1], length)
    return matrix
