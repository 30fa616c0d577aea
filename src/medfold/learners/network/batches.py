"""Training batches, cut straight from the pixel cache."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from medfold.config.schema.root import Recipe
from medfold.data.pixels import Pixels
from medfold.learners.base import Examples, class_members
from medfold.tasks import Task


class Batches:
    """An epoch depends only on the seed and its number, so a resumed run sees the same batches."""

    def __init__(
        self, examples: Examples, task: Task, recipe: Recipe, seed: int, unlabelled: Pixels | None = None
    ) -> None:
        train = recipe.train
        assert train.batch_size is not None
        self.examples, self.balance, self.seed = examples, train.balance, seed
        self.devices, self.labelled_share = train.devices, train.labelled_share
        self.unlabelled, self.ratio = unlabelled, recipe.sscl.ratio
        self.epoch = self.rank = 0
        inside, _ = class_members(examples.targets, task)
        # An image counts toward its rarest class or finding; images with none are a class of their own.
        rarity = np.where(inside, inside.sum(axis=0), np.inf)
        strata = np.where(inside.any(axis=1), rarity.argmin(axis=1), -1)
        self.rows_by_class = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
        images = len(self._order(np.random.default_rng(0)))
        # Batches are of even size, since BatchNorm cannot train on a lone last image.
        self.steps = max(1, min(math.ceil(images / train.batch_size), images // (2 * train.devices)))

    def __len__(self) -> int:
        return self.steps

    def __iter__(self) -> Iterator[list[Tensor]]:
        """Pixels and targets and, for SSCL, unlabelled pixels."""
        random = np.random.default_rng([self.seed, self.epoch])
        order = self._order(random)
        torch.manual_seed(int(random.integers(2**62)) + self.rank)
        for batch in np.array_split(order, self.steps):
            rows = batch[self.rank :: self.devices]
            arrays = [self.examples.inputs.read(rows), self.examples.targets[rows]]
            if self.unlabelled:
                drawn = random.integers(len(self.unlabelled), size=len(batch) * self.ratio)
                arrays.append(self.unlabelled.read(drawn[self.rank :: self.devices]))
            yield [torch.from_numpy(array) for array in arrays]

    def _order(self, random: np.random.Generator) -> np.ndarray:
        """Where labels are hidden, the rest come round more often, so that runs compare at equal steps."""
        rounds = [random.permutation(self._draw(random)) for _ in range(math.ceil(1 / self.labelled_share))]
        return np.concatenate(rounds)[: round(len(rounds[0]) / self.labelled_share)]

    @property
    def draws(self) -> np.ndarray:
        """How often each image is drawn in a round, on average."""
        draws = np.ones(len(self.examples))
        for rows in self.rows_by_class:
            draws[rows] = (self._class_size or len(rows)) / len(rows)
        return draws

    @property
    def _class_size(self) -> int | None:
        sizes = [len(rows) for rows in self.rows_by_class]
        return {"oversample": math.ceil(sum(sizes) / len(sizes)), "undersample": min(sizes)}.get(self.balance)

    def _draw(self, random: np.random.Generator) -> np.ndarray:
        if (each := self._class_size) is None:
            return np.arange(len(self.examples))
        return np.concatenate([np.resize(random.permutation(rows), each) for rows in self.rows_by_class])
