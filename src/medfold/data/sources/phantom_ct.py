"""Draws the phantom's chest CT slices.

Every patient has one marked spot in a lung: a vessel (normal), a smooth round nodule (benign), or a
larger, lobed nodule with a hazy rim (malignant). Their sizes overlap, and nothing else tells the class.
"""

from typing import NamedTuple

import numpy as np

SIZE = 64
Y, X = np.mgrid[:SIZE, :SIZE] - (SIZE - 1) / 2


class Scanner(NamedTuple):
    noise: float
    gain: float
    edge: float
    """The width of an edge, in pixels."""


class Lesion(NamedTuple):
    radii: tuple[float, float]
    lobes: float
    """The depth of its lobes, as a share of the radius."""
    haze: float


SCANNERS = {"A": Scanner(0.02, 1.0, 0.9), "B": Scanner(0.035, 0.94, 0.7), "C": Scanner(0.025, 1.05, 1.2)}
LESIONS = {
    "normal": Lesion((1.0, 2.3), 0.0, 0.0),
    "benign": Lesion((2.1, 4.4), 0.05, 0.0),
    "malignant": Lesion((3.2, 5.6), 0.22, 0.09),
}


def draw_patient(
    label: str, site: str, count: int, rng: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Neighbouring slices through the marked spot, each with its mask, as uint8."""
    scanner, lesion = SCANNERS[site], LESIONS[label]
    turn, shift = rng.normal(0, 0.12), rng.uniform(-2.5, 2.5, 2)
    x = np.cos(turn) * X + np.sin(turn) * Y + shift[0]
    y = np.cos(turn) * Y - np.sin(turn) * X + shift[1]
    width, depth = rng.uniform(26, 31), rng.uniform(20, 27)
    chest, lungs = _chest(x / width, y / depth, scanner.edge / depth, rng)
    centre = rng.choice([-0.47, 0.47]) * width + rng.uniform(-2, 2), rng.uniform(-0.35, 0.35) * depth
    radius, phases = rng.uniform(*lesion.radii), rng.uniform(0, 2 * np.pi, 2)
    vessels = rng.uniform(-0.8, 0.8, (14, 2)) * (width, depth)
    distance, angle = np.hypot(x - centre[0], y - centre[1]), np.arctan2(y - centre[1], x - centre[0])

    slices = []
    for height in np.linspace(-0.5, 0.5, count):
        vessels += rng.normal(0, 0.7, vessels.shape)
        lobes = np.sin(3 * angle + phases[0] + height) + np.sin(5 * angle + phases[1] - height)
        outline = radius * np.sqrt(1 - height**2) * (1 + lesion.lobes * lobes / 1.5)
        spot = _inside(distance - outline, scanner.edge)
        haze = lesion.haze * np.exp(-((distance / (2 * radius)) ** 2))
        picture = chest + lungs * (haze + 0.4 * _dots(x, y, vessels))
        picture = (picture + spot * (0.85 - picture)) * scanner.gain + rng.normal(0, scanner.noise, x.shape)
        slices.append((_bytes(picture), _bytes(distance <= outline)))
    return slices


def _chest(
    x: np.ndarray, y: np.ndarray, edge: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A body of radius 1 with its heart and spine, and where its lungs are."""

    def oval(centre_x: float, centre_y: float, half_width: float, half_height: float) -> np.ndarray:
        dx, dy = (x - centre_x) / half_width, (y - centre_y) / half_height
        ripple = 1 + 0.04 * np.sin(rng.integers(3, 6) * np.arctan2(dy, dx) + rng.uniform(0, 2 * np.pi))
        return _inside(np.hypot(dx, dy) - ripple, edge / half_height)

    lungs = sum(oval(side, 0, rng.uniform(0.32, 0.39), rng.uniform(0.6, 0.76)) for side in (-0.47, 0.47))
    lungs = lungs * (1 - oval(rng.uniform(0, 0.15), rng.uniform(-0.4, -0.2), rng.uniform(0.18, 0.28), 0.3))
    body = rng.uniform(0.42, 0.55) * oval(0, 0, 1, 1) + 0.25 * oval(0, 0.68, 0.11, 0.14)
    return body + lungs * (rng.uniform(0.08, 0.16) - body), lungs


def _dots(x: np.ndarray, y: np.ndarray, centres: np.ndarray) -> np.ndarray:
    squared = (x[..., None] - centres[:, 0]) ** 2 + (y[..., None] - centres[:, 1]) ** 2
    return np.exp(-squared / 1.6).max(axis=-1)


def _inside(distance: np.ndarray, edge: float) -> np.ndarray:
    """1 well inside an outline and 0 well outside, from the signed distance to it."""
    return np.clip(0.5 - distance / (2 * edge), 0, 1)


def _bytes(levels: np.ndarray) -> np.ndarray:
    return np.rint(np.clip(levels, 0, 1) * 255).astype(np.uint8)
