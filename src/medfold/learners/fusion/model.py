"""A fitted fusion model: predicting with it, and its files."""

from dataclasses import dataclass

import msgspec
import numpy as np
import pandas as pd
import safetensors.numpy

from medfold.config.schema.fusion import Fusion
from medfold.config.schema.radiomics import Radiomics
from medfold.config.schema.training import Train
from medfold.learners.fusion import scorer
from medfold.learners.fusion.embeddings import Embedder, embedding_block
from medfold.learners.fusion.inputs import Feature, FusionInputs
from medfold.store.files import write_bytes, write_json
from medfold.store.folder import TrialFolder
from medfold.store.manifest import FolderName, TaskRecord
from medfold.tasks import Task, task_of


class Chain(msgspec.Struct, frozen=True):
    """What tells one class from the rest. Two exclusive classes need one chain."""

    target: str
    columns: tuple[int, ...]
    """Which of the card's features it takes."""
    counts: dict[str, dict[str, int]]
    """The features from each source at the start, and after each step of selection."""


class FusionCard(msgspec.Struct, frozen=True, tag_field="learner", tag="fusion"):
    """What `model.json` holds."""

    task_record: TaskRecord = msgspec.field(name="task")
    unit: str | None
    """What a case is, if images were pooled."""
    fusion: Fusion
    radiomics: Radiomics
    modalities: tuple[str, ...]
    networks: tuple[tuple[FolderName, str], ...]
    """The folder beside this one and the modality of each network that gives embeddings."""
    outlines: dict[str, str]
    """For each modality with an ICC filter, where its second outlines came from."""
    features: tuple[Feature, ...]
    """Those that were selected."""
    chains: tuple[Chain, ...]

    @property
    def task(self) -> Task:
        return task_of(self.task_record)

    @classmethod
    def load(cls, folder: TrialFolder) -> "FusionCard":
        return msgspec.json.decode((folder.path / "model.json").read_bytes(), type=cls)


@dataclass(frozen=True)
class FusionModel:
    folder: TrialFolder
    card: FusionCard
    arrays: list[scorer.Arrays]
    """Each chain's numbers."""
    hardware: Train = Train()  # noqa: RUF009

    @property
    def embedders(self) -> list[Embedder]:
        trials = self.folder.path.parent
        return [Embedder(TrialFolder(trials / name), modality) for name, modality in self.card.networks]

    def predict(self, inputs: FusionInputs) -> np.ndarray:
        """Every image gets the log-odds of its case."""
        return self.log_odds(self.features(inputs))[inputs.sample_numbers]

    def features(self, inputs: FusionInputs) -> np.ndarray:
        """The selected features, a row per case."""
        blocks = dict(inputs.blocks)
        if self.embedders:
            blocks["embeddings"] = embedding_block(inputs, self.embedders, self.hardware)
        return inputs.pool(blocks)[pd.MultiIndex.from_tuples(self.card.features)].to_numpy(float)

    def chain_log_odds(self, number: int, values: np.ndarray) -> np.ndarray:
        """From the values of the chain's own columns."""
        return scorer.log_odds(self.arrays[number], self.card.fusion.classifier, values)

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        task, chains = self.card.task, self.card.chains
        odds = np.column_stack(
            [self.chain_log_odds(number, features[:, chain.columns]) for number, chain in enumerate(chains)]
        )
        return task.consistent(odds)

    def save(self) -> None:
        named = {
            f"{number}.{name}": np.ascontiguousarray(values)
            for number, arrays in enumerate(self.arrays)
            for name, values in arrays.items()
        }
        write_bytes(self.folder.path / "weights.safetensors", safetensors.numpy.save(named))
        write_json(self.folder.path / "model.json", self.card)

    def save_features(self, parts: dict[str, np.ndarray]) -> None:
        """Keep each part's selected features, so that figures and explanations need no images."""
        contiguous = {part: np.ascontiguousarray(values) for part, values in parts.items()}
        write_bytes(self.folder.path / "features.safetensors", safetensors.numpy.save(contiguous))

    @classmethod
    def load(cls, folder: TrialFolder) -> "FusionModel":
        card = FusionCard.load(folder)
        arrays: list[scorer.Arrays] = [{} for _ in card.chains]
        for key, values in safetensors.numpy.load_file(folder.path / "weights.safetensors").items():
            number, name = key.split(".")
            arrays[int(number)][name] = values
        return cls(folder, card, arrays)


def load_features(folder: TrialFolder) -> dict[str, np.ndarray]:
    return safetensors.numpy.load_file(folder.path / "features.safetensors")
