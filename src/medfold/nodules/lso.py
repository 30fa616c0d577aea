"""The Light Spectrum Optimizer with a Weibull-distributed scale factor (WDSI-LSO)."""

from collections.abc import Callable

import numpy as np

POPULATION, ITERATIONS = 40, 150
WEIBULL_SHAPE = 1.5
REFRACTIVE_INDEX = (1.3318, 1.3435)  # of water, for red and for violet light


def maximise(
    fitness: Callable[[np.ndarray], np.ndarray], dimensions: int, rng: np.random.Generator
) -> np.ndarray:
    """The best point found in the unit cube. `fitness` scores each row of an array of points."""
    rays = rng.random((POPULATION, dimensions))
    scores = fitness(rays)

    def keep_if_no_worse(tries: np.ndarray) -> None:
        tries = _into_bounds(tries, rng)
        new_scores = fitness(tries)
        kept = new_scores >= scores
        rays[kept], scores[kept] = tries[kept], new_scores[kept]

    for iteration in range(ITERATIONS):
        keep_if_no_worse(_disperse(rays, rays[scores.argmax()], 1 - iteration / ITERATIONS, rng))
        keep_if_no_worse(_scatter(rays, scores, rng))
    return rays[scores.argmax()]


def _disperse(rays: np.ndarray, best: np.ndarray, time_left: float, rng: np.random.Generator) -> np.ndarray:
    """Explore: step along the path of light that enters a droplet, is reflected and leaves."""
    column = (len(rays), 1)
    k = rng.uniform(*REFRACTIVE_INDEX, column)
    mirror = _unit(rays)
    entered = _refract(_unit(rays.mean(axis=0)), _unit(rng.permutation(rays)), 1 / k, side=-1)
    reflected = entered - 2 * mirror * _dot(entered, mirror)
    left = _refract(reflected, _unit(best), k, side=1)
    inner = np.where(rng.random(column) < 0.5, entered, reflected)

    a = rng.random(column) * time_left
    reach = -time_left * np.log1p(-a) * a  # G a, where G = -(a / u) ln(1 - a)
    scale = reach * rng.standard_normal(rays.shape) * rng.weibull(WEIBULL_SHAPE, rays.shape)
    return rays + scale * (inner - left) * (rng.permutation(rays) - rng.permutation(rays))


def _scatter(rays: np.ndarray, scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Exploit: move good rays a little, and rebuild poor ones from the others."""
    column = (len(rays), 1)
    best = rays[scores.argmax()]
    a, b, c = (rng.permutation(rays) for _ in range(3))
    lag = (scores.max() - scores[:, None]) / (np.ptp(scores) or 1)

    pull = (rng.random(column) < 0.05) * rng.random(rays.shape) * (best - rays)
    nudged = rays + rng.random(column) * (a - b) + pull
    swung = 2 * np.cos(np.pi * rng.random(column)) * best * rays
    mixed = a + np.abs(rng.standard_normal(column)) * (b - c)
    rebuilt = np.where(rng.random(rays.shape) > rng.random(rays.shape), mixed, rays)
    is_good = (lag < rng.random(column)) | (rng.random(column) < 0.05)
    return np.where(is_good, np.where(rng.random(column) < 0.6, nudged, swung), rebuilt)


def _refract(light: np.ndarray, normal: np.ndarray, ratio: np.ndarray, side: int) -> np.ndarray:
    cosine = _dot(normal, light)
    return ratio * (light - normal * cosine) + side * normal * np.sqrt(np.abs(1 - ratio**2 * (1 - cosine**2)))


def _into_bounds(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    clipped = np.clip(points, 0, 1)
    redrawn = (clipped != points) & (rng.random(points.shape) >= 0.4)
    return np.where(redrawn, rng.random(points.shape), clipped)


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.sum(a * b, axis=-1, keepdims=True)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt(_dot(vectors, vectors)), 1e-12)
