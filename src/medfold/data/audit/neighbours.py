"""Finds the pairs of vectors that are much closer to each other than to the rest, in near-linear time."""

from collections.abc import Iterator

import numpy as np

_CROWD = 32
_CELL = 1000
_PASSES = 6
_NEAREST_CELL = 300
_NEAREST_PASSES = 3


def close_pairs(vectors: np.ndarray, among: np.ndarray, limit: float) -> tuple[np.ndarray, np.ndarray]:
    """Pairs (m, 2) of the rows marked in `among` whose relative distance is below `limit`, with it.

    A distance is relative to how far the crowd is, from whichever of the two is nearer to it. So where
    images merely look alike, and all are close together, only those that stand out are paired.
    """
    vectors, count = vectors[among], among.sum()
    if count < 3:
        return np.empty((0, 2), dtype=np.int64), np.empty(0)
    random = np.random.default_rng(0)
    rank = min(max(count // 4, 4), _CROWD, count - 1)
    floor = _least_crowd_distance(vectors, random)
    crowd = np.full(count, np.inf, dtype=np.float32)
    found = []
    for rows, cell in _blocks(vectors, random):
        squares = _squared_distances(vectors[rows], vectors[cell])
        # Rank 0 is the row itself.
        ranked = np.sqrt(np.partition(squares, rank, axis=1)[:, rank].clip(0))
        crowd[rows] = np.minimum(crowd[rows], np.maximum(ranked, floor[rows]))
        reach = np.minimum(limit * crowd[rows], ranked + 1e-3)
        first, second = np.nonzero(squares < reach[:, None] ** 2)
        found.append((rows[first], cell[second], squares[first, second]))
    first, second, squares = map(np.concatenate, zip(*found, strict=True))
    pairs = np.sort(np.column_stack([first, second]), axis=1)
    unique = np.unique(pairs[:, 0] * count + pairs[:, 1], return_index=True)[1]
    pairs = pairs[unique]
    relative = np.sqrt(squares[unique].clip(0)) / crowd[pairs].min(axis=1).clip(1e-6)
    close = (relative < limit) & (pairs[:, 0] != pairs[:, 1])
    return np.flatnonzero(among)[pairs[close]], relative[close]


def nearest(vectors: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each unit vector, the most similar one found in another group, and their cosine; else -1."""
    random, everything = np.random.default_rng(0), np.arange(len(vectors))
    rows, cosines = everything.copy(), np.full(len(vectors), -1, np.float32)
    for _ in range(_NEAREST_PASSES):
        for cell in _cells(vectors, everything, random, _NEAREST_CELL):
            members, own = vectors.take(cell, axis=0), groups[cell].astype(np.int32)
            similar = members @ members.T.copy()  # the routine for symmetric products is slower
            np.copyto(similar, -1, where=own == own[:, None])
            best = similar.argmax(axis=1)
            found = similar[np.arange(len(cell)), best]
            better = found > cosines[cell]
            rows[cell[better]], cosines[cell[better]] = cell[best[better]], found[better]
    return rows, cosines


def same_within(pairs: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Whether the two rows of each pair have the same value."""
    return values[pairs[:, 0]] == values[pairs[:, 1]]


def connect(count: int, *pair_lists: np.ndarray) -> np.ndarray:
    """Number the sets that the pairs connect."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first, second = np.concatenate(pair_lists).T
    graph = coo_array((np.ones(len(first), dtype=bool), (first, second)), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def shortest_links(count: int, pairs: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Which pairs are enough to connect what all of them connect, by the shortest distances."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    order = np.argsort(distances, kind="stable")
    # Ranks stand in for the distances, so that the tree's weights name its pairs.
    graph = coo_array((np.arange(len(pairs)) + 1.0, pairs[order].T.astype(np.int32)), shape=(count, count))
    return order[minimum_spanning_tree(graph).data.astype(int) - 1]


def _least_crowd_distance(vectors: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A floor from the data at large, since a still clip's frames would be their own crowd."""
    sample = vectors[random.permutation(len(vectors))[:200]]
    rank = len(sample) // 5
    return 0.4 * np.sqrt(np.partition(_squared_distances(vectors, sample), rank, axis=1)[:, rank].clip(0))


def _blocks(vectors: np.ndarray, random: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows, and the rows to compare them with: all if they are few, else those of the same cell."""
    everything = np.arange(len(vectors))
    if len(vectors) <= _PASSES * _CELL:
        yield from ((rows, everything) for rows in np.array_split(everything, len(vectors) // 256 + 1))
        return
    for _ in range(_PASSES):
        # Neighbours that one pass cuts apart share a cell in another.
        yield from ((cell, cell) for cell in _cells(vectors, everything, random, _CELL))


def _cells(
    vectors: np.ndarray, rows: np.ndarray, random: np.random.Generator, size: int
) -> Iterator[np.ndarray]:
    """Halve the rows again and again, along random directions in which they spread."""
    cells = -(-len(rows) // size)
    if cells == 1:
        yield rows
        return
    sample = vectors[rows[random.integers(len(rows), size=16)]]
    sample = sample - sample.mean(axis=0)
    direction = (sample @ sample[0]) @ sample
    middle = len(rows) * (cells // 2) // cells
    ordered = rows[np.argpartition(vectors.take(rows, axis=0) @ direction, middle)]
    for half in (ordered[:middle], ordered[middle:]):
        yield from _cells(vectors, half, random, size)


def _squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    squares = (-2 * first) @ second.T
    squares += np.einsum("ij,ij->i", second, second)
    squares += np.einsum("ij,ij->i", first, first)[:, None]
    return squares
