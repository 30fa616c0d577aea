"""Splits whole groups into parts, so that each part gets its share of every class."""

from collections.abc import Sequence

import numpy as np


def stratified_group_split(
    groups: np.ndarray, classes: np.ndarray, shares: Sequence[float], random: np.random.Generator
) -> np.ndarray:
    """Each image's part, as an index into `shares`. A class too rare for all parts goes to the first ones.

    `classes` is (images, classes) and says which classes an image has. scikit-learn's
    StratifiedGroupKFold takes neither several labels nor unequal shares, and can leave a part empty.
    """
    group_of_image = np.unique(groups, return_inverse=True)[1]
    # The last column counts all images, which keeps the parts' sizes in proportion.
    counts = np.column_stack(
        [np.bincount(group_of_image, column) for column in classes.T if column.any()]
        + [np.bincount(group_of_image)]
    )
    parts = _balance(counts, np.asarray(shares), random)
    _fill_gaps(parts, counts, len(shares))
    return parts[group_of_image]


def _balance(counts: np.ndarray, shares: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Give each group, heaviest first, to the part where it adds least to the squared imbalance."""
    # Scores are reported for images and for patients, so both are balanced; images count more.
    present = counts > 0
    weights = np.hstack([counts / counts.sum(axis=0), 0.5 * present / present.sum(axis=0)])
    squares = (weights**2).sum(axis=1)
    # Without the jitter, groups of unequal sizes would be split alike under every seed.
    order = np.argsort(-squares * random.uniform(0.25, 1, len(squares)))
    loads = np.zeros((len(shares), weights.shape[1]))
    parts = np.empty(len(counts), dtype=np.int64)
    for group in order:
        parts[group] = part = ((2 * loads @ weights[group] + squares[group]) / shares).argmin()
        loads[part] += weights[group]
    return parts


def _fill_gaps(parts: np.ndarray, counts: np.ndarray, part_count: int) -> None:
    """Move a small group to each part that lacks a class, from a part that can spare it."""
    present = counts > 0
    holders = np.stack([present[parts == part].sum(axis=0) for part in range(part_count)])
    for part, column in np.argwhere(holders == 0):
        if holders[part, column]:
            continue
        irreplaceable = present & (holders[parts] == 1)
        # The first part is the one that trains: it may take a class's only group, but no part's last one.
        spare = ~irreplaceable.any(axis=1)
        if part == 0 and not (spare & present[:, column]).any():
            spare = ~irreplaceable[:, -1]
        if len(candidates := np.flatnonzero(spare & present[:, column])):
            group = candidates[counts[candidates, -1].argmin()]
            holders[parts[group]] -= present[group]
            holders[part] += present[group]
            parts[group] = part
