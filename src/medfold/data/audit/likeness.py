"""Judges from thumbnails which images are near-identical, and which are true copies."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from medfold.data.audit.moved import aligned_correlations, spectra
from medfold.data.audit.neighbours import close_pairs, connect, same_within
from medfold.data.pixels import Pixels

# Limits on the distance of two images, relative to the images around them.
NEAR = 0.48
_NEAR_IF_PLAIN = 0.2
_NEAR_SPECTRA = 0.6
_COPY = 0.35
# Limits on the correlation of their edges.
_SAME_EDGES = 0.9
_SAME_EDGES_IF_SAVED_ALIKE = 0.98

_PLAIN_TEXTURE = 0.25
_MOVED_CANDIDATES = 4
_SKETCH = 256
_BATCH = 512


@dataclass(frozen=True)
class Likeness:
    pairs: np.ndarray
    """The rows of near-identical images, (m, 2)."""
    distances: np.ndarray
    """Each pair's relative distance, below `NEAR`."""
    saved_alike: np.ndarray
    """Whether a pair has one size and format, so that neither can explain a difference."""
    texture: np.ndarray
    """The share of each image that is not flat; 0 for an image of one shade."""


def compare(thumbnails: Pixels, encodings: np.ndarray) -> Likeness:
    """`encodings` numbers each image's size and format."""
    batches = (
        _describe(thumbnails.read_grey(slice(i, i + _BATCH))) for i in range(0, len(thumbnails), _BATCH)
    )
    sketches, waves, texture = map(np.concatenate, zip(*batches, strict=True))
    plain = texture < _PLAIN_TEXTURE
    pairs, distances = close_pairs(sketches, texture > 0, NEAR)
    # Small shapes on black match by chance, so they have to be closer.
    by_chance = plain[pairs].any(axis=1) & same_within(pairs, encodings)
    near = ~by_chance | (distances < _NEAR_IF_PLAIN)
    moved, moved_distances = _moved_pairs(thumbnails, waves, ~plain, connect(len(plain), pairs[near]))
    pairs, distances = np.concatenate([pairs[near], moved]), np.append(distances[near], moved_distances)
    return Likeness(pairs, distances, same_within(pairs, encodings), texture)


def are_copies(likeness: Likeness, asked: np.ndarray, thumbnails: Pixels) -> np.ndarray:
    """Which of the `asked` pairs show one picture, down to the detail in which two people differ."""
    plain = (likeness.texture[likeness.pairs] < _PLAIN_TEXTURE).any(axis=1)
    copies = asked & (likeness.distances < _COPY) & ~(plain & likeness.saved_alike)
    limits = np.where(likeness.saved_alike[copies], _SAME_EDGES_IF_SAVED_ALIKE, _SAME_EDGES)
    copies[copies] = _correlations(thumbnails, likeness.pairs[copies]) > limits
    return copies


def _moved_pairs(
    thumbnails: Pixels, waves: np.ndarray, among: np.ndarray, joined: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Mirrored, turned and shifted copies that are not `joined` yet, and their distances."""
    pairs, distances = close_pairs(waves, among, _NEAR_SPECTRA)
    order = np.argsort(distances, kind="stable")
    order = order[~same_within(pairs[order], joined)]
    # Aligning a pair is slow, so each image gets only a few tries.
    order = order[pd.Series(order).groupby(pairs[order, 1]).cumcount() < _MOVED_CANDIDATES]
    order = order[_correlations(thumbnails, pairs[order]) > _SAME_EDGES]
    return pairs[order], distances[order] * NEAR / _NEAR_SPECTRA


def _correlations(thumbnails: Pixels, pairs: np.ndarray) -> np.ndarray:
    correlations = np.empty(len(pairs))
    for start in range(0, len(pairs), _BATCH):
        sides = (thumbnails.read_grey(rows).astype(np.float32) for rows in pairs[start : start + _BATCH].T)
        correlations[start : start + _BATCH] = aligned_correlations(*sides)
    return correlations


def _describe(thumbnails: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Short vectors that keep the images' distances, their spectra, and their share of texture."""
    rows = thumbnails[:, ::2].astype(np.uint16) + thumbnails[:, 1::2]
    images = (rows[:, :, ::2] + rows[:, :, 1::2]).astype(np.float32) / 4
    corners = images[:, :-1, :-1]
    slopes = np.abs(images[:, 1:, :-1] - corners) + np.abs(images[:, :-1, 1:] - corners)
    sketches = _standardise(images) @ _projection(images[0].size)
    return sketches, _standardise(spectra(images)), (slopes >= 0.5).mean(axis=(1, 2))


def _standardise(images: np.ndarray) -> np.ndarray:
    """Unit vectors that brightness and contrast do not change."""
    vectors = images.reshape(len(images), -1)
    vectors = vectors - vectors.mean(axis=1, keepdims=True)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)


@cache
def _projection(length: int) -> np.ndarray:
    """Adds up pixels from all over the image with random signs, which keeps distances to about 4%."""
    random = np.random.default_rng(0)
    matrix = np.zeros((length, _SKETCH), dtype=np.float32)
    matrix[random.permutation(length), np.arange(length) % _SKETCH] = random.choice([-1, 1], length)
    return matrix
