"""What a fusion model is given for each image."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from medfold.data.pixels import Pixels
from medfold.data.samples import Samples


class Feature(NamedTuple):
    modality: str
    """Empty for clinical columns, and where the data names no modalities."""
    kind: str
    name: str

    @property
    def source(self) -> str:
        return f"{self.modality} {self.kind}".strip()

    @property
    def label(self) -> str:
        return f"{self.modality} {self.name}".strip()


@dataclass(frozen=True)
class FusionInputs(Samples):
    blocks: dict[str, pd.DataFrame]
    """The features of each kind, a row per image."""
    cache: Path
    pixels: Pixels | None = None
    """The images to take embeddings from."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The images that have no radiomics features, each with the reason."""
    second_reading: pd.DataFrame | None = None
    """The radiomics features under another outline; NaN where an image has none."""
    outlines: dict[str, str] = field(default_factory=dict)
    """For each modality, where those other outlines came from."""

    def take(self, rows: np.ndarray) -> "FusionInputs":
        def cut(table: pd.DataFrame) -> pd.DataFrame:
            return table.iloc[rows].reset_index(drop=True)

        return replace(
            self,
            images=cut(self.images),
            blocks={kind: cut(block) for kind, block in self.blocks.items()},
            pixels=None if self.pixels is None else self.pixels.take(rows),
            second_reading=None if self.second_reading is None else cut(self.second_reading),
        )

    def pool(self, blocks: dict[str, pd.DataFrame]) -> pd.DataFrame:
        """A row per case and a column per `Feature`: the mean over the case's frames of each modality."""
        pooled = {
            (modality or "", kind): self.mean(block, modality)
            for kind, block in blocks.items()
            for modality in ((None,) if kind == "clinical" else self.modalities)
        }
        return pd.concat(pooled, axis=1)

    def readings(self, features: pd.Index) -> np.ndarray | None:
        """The features under each outline, (2, cases, features), from the frames that have both."""
        if self.second_reading is None:
            return None
        first, second = self.blocks["radiomics"], self.second_reading
        both = first.notna() & second.notna()
        pooled = (self.pool({"radiomics": reading.where(both)}) for reading in (first, second))
        return np.stack([reading.reindex(columns=features).to_numpy() for reading in pooled])
