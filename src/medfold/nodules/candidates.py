"""From a denoised volume of 1 mm voxels and its thresholds to ranked 3D regions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

from medfold.nodules.rays import Blobs
from medfold.nodules.regions import NoduleRegion, cut_region
from medfold.nodules.seeds import find_seeds
from medfold.nodules.stages import Ranking
from medfold.nodules.volume import Volume

SOFT_TISSUE_HU = 100  # values are capped here, so that contrast agent and calcium do not count as shape
DENSEST_CLEAR_LUNG_HU = np.float32(-700)  # matters when the mask holds more tissue than air
REFINED_BLOBS = 1000


@dataclass(frozen=True)
class Candidate:
    region: NoduleRegion
    core_hu: float
    probability: float


def find_candidates(
    scan: Volume, lungs: np.ndarray, levels: np.ndarray, ranking: Ranking
) -> Iterator[Candidate]:
    """Candidates that do not touch, best first. `lungs` is each voxel's share inside the lung mask."""
    hu = np.minimum(scan.values, SOFT_TISSUE_HU)
    blobs = _find_blobs(scan.holding(hu), lungs, levels)
    blobs = blobs[np.argsort(-_log_odds(blobs, lungs, ranking), kind="stable")[:REFINED_BLOBS]]
    blobs = Blobs.sample(hu, *blobs.fit_spheres())

    log_odds, lengths = _log_odds(blobs, lungs, ranking), blobs.lengths(0.5)
    own_levels = levels[np.abs(levels - blobs.level(0.5)[:, None]).argmin(axis=1)]
    taken = np.zeros(len(log_odds), bool)
    for index in np.argsort(-log_odds, kind="stable"):
        if taken[index]:
            continue
        centre, radius = blobs.centres[index], blobs.radii[index]
        region = cut_region(hu, centre, radius, lengths[index], own_levels[index])
        if region.volume_mm3 and (ranking == "none" or region.could_be_nodule()):
            taken |= np.linalg.norm(blobs.centres - centre, axis=1) < np.maximum(blobs.radii, radius) + 2
            yield Candidate(region, float(blobs.core[index]), float(special.expit(log_odds[index])))


def _find_blobs(scan: Volume, lungs: np.ndarray, levels: np.ndarray) -> Blobs:
    """Spheres fitted around the seeds that stand out from the lung's own grey classes."""
    hu = scan.values
    clear_lung = min(np.quantile(hu[lungs > 0.5], 0.4), DENSEST_CLEAR_LUNG_HU)
    centres, radii = find_seeds(scan.holding(np.maximum(hu - clear_lung, 0) * lungs))
    # Of several levels, the lowest only parts darker lung from brighter lung.
    bright = ndimage.map_coordinates(hu, centres.T, order=1, mode="nearest") > levels[:2].max()
    return Blobs.sample(hu, *Blobs.sample(hu, centres[bright], radii[bright]).fit_spheres())


def _log_odds(blobs: Blobs, lungs: np.ndarray, ranking: Ranking) -> np.ndarray:
    """A nodule is round, as wide in every direction, dense, and larger than the many small vessels."""
    if ranking == "none":
        return (blobs.contrast - 700) / 100
    density = np.minimum(blobs.contrast, 700) / 700
    smallness = np.maximum(3 - blobs.radii, 0)
    return 19 * blobs.roundness(lungs) - 24 * blobs.stretch() + 7 * density - 4.5 * smallness - 16
