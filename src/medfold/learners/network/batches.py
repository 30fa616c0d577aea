"""Batches, cut straight from the pixel cache."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
import torch
from torch.utils.data import Dataset

from medfold.data.pixels import Pixels
from medfold.learners.base import Examples
from medfold.learners.network.sampling import Rows
from medfold.models.inputs import PIXELS, Batch, Tensors

_PIXELS_PER_BATCH = 16 * 224 * 224
# Lightning advises workers, but a batch is one copy from memory.
warnings.filterwarnings("ignore", ".*does not have many workers")


@dataclass
class Batches(Dataset[Batch]):
    examples: Examples
    unlabelled: Pixels | None = None

    def __getitem__(self, rows: Rows) -> Batch:
        inputs, targets = read(self.examples.inputs, rows.labelled), self.examples.targets[rows.labelled]
        unlabelled = read(self.unlabelled, rows.unlabelled) if self.unlabelled else {}
        return Batch(inputs, torch.tensor(targets), unlabelled)


def read(inputs: Pixels, rows: np.ndarray | slice) -> Tensors:
    return {PIXELS: torch.from_numpy(inputs.read(rows))}


def in_order(inputs: Pixels) -> list[Rows]:
    """Every row once, for predicting."""
    step = max(1, min(256, _PIXELS_PER_BATCH // math.prod(inputs.spec.shape)))
    return [Rows(slice(start, start + step)) for start in range(0, len(inputs), step)]
