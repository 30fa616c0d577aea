"""A network's pooled features as a block. They are computed once for the same weights and pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from medfold.config.schema.training import Train
from medfold.data.pixels import Pixels
from medfold.learners.fusion.inputs import FusionInputs
from medfold.store.cache.arrays import Arrays
from medfold.store.cache.results import CachedResults, filling
from medfold.store.files import file_digest, key_of
from medfold.store.folder import TrialFolder


@dataclass(frozen=True)
class Embedder:
    """A stored network, and the modality that it describes."""

    folder: TrialFolder
    modality: str
    unseen: frozenset[str] = frozenset()
    """With cross-fitting, the training images that it did not train on. It alone describes those."""


def embedding_block(inputs: FusionInputs, embedders: Sequence[Embedder], hardware: Train) -> pd.DataFrame:
    """Each image's mean embedding from its modality's networks."""
    assert inputs.pixels is not None
    total, count = np.zeros(()), np.zeros((len(inputs), 1))
    for embedder in embedders:
        used = inputs.images["modality"] == embedder.modality
        if embedder.unseen:
            used &= inputs.images["id"].isin(embedder.unseen)
        weights = used.to_numpy()[:, None]
        total = total + weights * embed(embedder.folder, inputs.pixels, inputs.cache, hardware)
        count += weights
    return pd.DataFrame(total / np.where(count, count, np.nan)).add_prefix("embedding_")


def embed(network: TrialFolder, pixels: Pixels, cache: Path, hardware: Train) -> np.ndarray:
    """An image's key is a hash of its prepared pixels, so all folds and later studies find it."""
    weights = [file_digest(network.path / name) for name in ("weights.safetensors", "model.json")]
    keys = [key_of(pixels.read(slice(row, row + 1)).tobytes()) for row in range(len(pixels))]
    results = CachedResults(cache, "embeddings", weights, keys)
    with filling(results):
        if rows := results.missing:
            computed = _compute(network, pixels.take(np.array(rows)), hardware)
            for row, embedding in zip(rows, computed, strict=True):
                results.add(row, embedding)
    return Arrays(*results.places()).read(slice(None))


def _compute(folder: TrialFolder, pixels: Pixels, hardware: Train) -> np.ndarray:
    from medfold.learners.network.hardware import choose_accelerator
    from medfold.learners.network.model import NetworkModel

    model = NetworkModel.load(folder)
    model.network.to(choose_accelerator(hardware))
    return model.embeddings(pixels)
