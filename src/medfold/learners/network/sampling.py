"""Which rows make up each batch."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from medfold.config.schema.root import Recipe


class Rows(NamedTuple):
    labelled: np.ndarray | slice
    unlabelled: np.ndarray | slice = slice(0)


class EpochSampler:
    """An epoch depends only on the seed and its number, so a resumed run sees the same batches."""

    def __init__(self, truth: np.ndarray, recipe: Recipe, seed: int, unlabelled: int = 0) -> None:
        train, inside = recipe.train, truth == 1
        assert train.batch_size is not None
        self.train, self.seed, self.epoch = train, seed, 0
        self.labelled, self.unlabelled, self.ratio = len(truth), unlabelled, recipe.sscl.ratio
        # An image counts toward its rarest class or finding; images with none are a class of their own.
        rarity = np.where(inside, inside.sum(axis=0), np.inf)
        strata = np.where(inside.any(axis=1), rarity.argmin(axis=1), -1)
        self.rows_by_class = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
        sizes = [len(rows) for rows in self.rows_by_class]
        even = {"oversample": math.ceil(sum(sizes) / len(sizes)), "undersample": min(sizes)}
        self.class_size = even.get(train.balance)
        images = len(self._order(np.random.default_rng(0)))
        # Batches are of even size, since BatchNorm cannot train on a lone last image.
        self.steps = max(1, min(math.ceil(images / train.batch_size), images // (2 * train.devices)))

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return self.steps

    def __iter__(self) -> Iterator[Rows]:
        rank = torch.distributed.get_rank() if self.train.devices > 1 else 0
        random, own = np.random.default_rng([self.seed, self.epoch]), slice(rank, None, self.train.devices)
        order = self._order(random)
        torch.manual_seed(int(random.integers(2**62)) + rank)  # For augmentation and dropout.
        for batch in np.array_split(order, self.steps):
            drawn = random.integers(self.unlabelled, size=len(batch) * self.ratio * bool(self.unlabelled))
            yield Rows(batch[own], drawn[own])

    @property
    def draws(self) -> np.ndarray:
        """How often each image is drawn in a round, on average."""
        draws = np.ones(self.labelled)
        for rows in self.rows_by_class:
            draws[rows] = (self.class_size or len(rows)) / len(rows)
        return draws

    def _order(self, random: np.random.Generator) -> np.ndarray:
        """Where labels are hidden, the rest come round more often, so that runs compare at equal steps."""
        share = self.train.labelled_share
        rounds = [random.permutation(self._draw(random)) for _ in range(math.ceil(1 / share))]
        return np.concatenate(rounds)[: round(len(rounds[0]) / share)]

    def _draw(self, random: np.random.Generator) -> np.ndarray:
        if (each := self.class_size) is None:
            return np.arange(self.labelled)
        return np.concatenate([np.resize(random.permutation(rows), each) for rows in self.rows_by_class])
