"""Decides which images stay together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from medfold.data.audit.likeness import NEAR, compare, confirmed
from medfold.data.audit.moved import moved_copies
from medfold.data.audit.neighbours import connect, same_within
from medfold.data.cases import LINKED, number_rows, text_column
from medfold.data.pixels import Decoded

_LONGEST_CHAIN = 1 / 8
"""The share of the data beyond which a group of similar images is taken for a chain of look-alikes."""
_SPECK = 0.03


@dataclass(frozen=True)
class Grouping:
    """Three ever coarser numberings of the images. Images with the same number belong together."""

    identical: np.ndarray
    """The same pixels."""
    alike: np.ndarray
    """Also copies in another size or format and, without patient ids, near-identical images."""
    groups: np.ndarray
    """Also the same patient, unit, other id or file: what no split separates."""
    unchained: int
    """How many images were in a chain of look-alikes that had to be cut."""


def group_images(table: pd.DataFrame, decoded: Decoded) -> Grouping:
    count, patients = len(table), text_column(table, "patient")
    identical = pd.factorize(decoded.facts["digest"])[0]
    distinct = np.unique(identical, return_index=True)[1]
    thumbnails = decoded.thumbnails.take(distinct)
    saved = decoded.facts[["width", "height", "format"]].iloc[distinct]
    likeness = compare(thumbnails, saved)

    # An empty image is no sign that two patients are one, nor an all but empty slice that two volumes are.
    texture, is_slice = likeness.texture[identical], text_column(table, "frame") != ""
    empty = ((texture == 0) & (patients != "")) | ((texture < _SPECK) & is_slice)
    identical = np.where(empty, count + np.arange(count), identical)
    stated = [ties(text_column(table, name)) for name in ("patient", "unit", LINKED)]
    stated.append(ties(number_rows(table.filter(["path", "member", "item"]))))
    known = connect(count, *stated)

    pairs = distinct[likeness.pairs]
    identified = (patients[pairs] != "").all(axis=1)
    # One patient's slices are expected to be alike, but a copy in another size or format is worth a mention.
    telling = ~(same_within(pairs, known) & likeness.saved_alike) & ~empty[pairs].any(axis=1)
    joining = confirmed(likeness, telling, identified, thumbnails)
    pairs, distances = pairs[joining], likeness.distances[joining]

    certain = connect(count, ties(known), ties(identical))
    joined = connect(count, ties(certain), pairs)[distinct]
    moved, agreements = moved_copies(thumbnails, likeness, joined)
    pairs, distances = np.vstack([pairs, distinct[moved]]), np.append(distances, NEAR * (1 - agreements))
    kept, unchained = _cut_chains(certain, pairs, distances)
    alike = connect(count, ties(identical), pairs[kept])
    return Grouping(identical, alike, connect(count, ties(certain), pairs[kept]), unchained)


def _cut_chains(certain: np.ndarray, pairs: np.ndarray, distances: np.ndarray) -> tuple[np.ndarray, int]:
    """Which pairs to keep: in a group that takes too much of the data, the loosest ones are dropped."""
    sizes = np.bincount(certain)
    longest = max(_LONGEST_CHAIN * len(certain), 2 * sizes.max(), 32)
    kept, unchained = np.ones(len(pairs), dtype=bool), 0
    for limit in NEAR * 0.8 ** np.arange(1, 20):
        chains = connect(len(sizes), certain[pairs[kept]])
        too_long = (np.bincount(chains, sizes) > longest)[chains][certain]
        if not too_long.any():
            break
        unchained = max(unchained, int(too_long.sum()))
        kept &= ~too_long[pairs[:, 0]] | (distances < limit)
    return kept, unchained


def ties(values: np.ndarray) -> np.ndarray:
    """Pairs that tie each image to the first with its value. Empty text ties nothing."""
    codes = pd.factorize(values)[0]
    first = np.unique(codes, return_index=True)[1][codes]
    return np.column_stack([first, np.arange(len(values))])[values != ""]
