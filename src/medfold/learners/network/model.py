"""A trained network: predicting with it, and its files."""

from collections.abc import Callable
from dataclasses import dataclass

import msgspec
import numpy as np
import torch
from torch import Tensor

from medfold.config.schema.preprocess import Preprocess
from medfold.config.schema.training import Model
from medfold.data.pixels import Pixels
from medfold.data.spec import InputSpec
from medfold.errors import UserError
from medfold.learners.network.batches import in_order, read
from medfold.models.classifier import Classifier
from medfold.models.inputs import PIXELS, Tensors, prepare_inputs
from medfold.models.libraries import Architecture
from medfold.models.weights import encode_weights, load_weights, stored_architecture
from medfold.store.files import write_bytes, write_json
from medfold.store.folder import TrialFolder
from medfold.store.manifest import TaskRecord
from medfold.tasks import Task, task_of

WEIGHTS = "weights.safetensors"
_TOLERANCE = 2e-3
"""Of the largest logit. Another CPU's arithmetic changes them far less."""


class ModelCard(msgspec.Struct, frozen=True):
    """What `model.json` holds: with the weights, all that is needed to predict."""

    model: Model
    task_record: TaskRecord = msgspec.field(name="task")
    preprocess: Preprocess
    channels: int
    check_logits: tuple[float, ...] = ()
    """What the trained network gave for generated pictures. Older models have none."""

    @property
    def task(self) -> Task:
        return task_of(self.task_record)

    @property
    def size(self) -> int:
        assert self.preprocess.size is not None
        return self.preprocess.size

    def build(self, stored: Architecture | None = None) -> Classifier:
        specs = {PIXELS: InputSpec((self.size, self.size), self.channels)}
        return Classifier(self.model, specs, self.task.outputs, stored)

    def without_pretraining(self) -> "ModelCard":
        return msgspec.structs.replace(self, model=msgspec.structs.replace(self.model, pretrained=False))


@dataclass(frozen=True)
class NetworkModel:
    network: Classifier
    card: ModelCard

    def predict(self, inputs: Pixels) -> np.ndarray:
        return self.log_odds(self.logits(inputs))

    def logits(self, inputs: Pixels) -> Tensor:
        return self._run(self.network, inputs)

    def embeddings(self, inputs: Pixels) -> np.ndarray:
        """The pooled features that the heads are given."""
        return self._run(self.network.features, inputs).cpu().numpy()

    @torch.no_grad()
    def _run(self, layers: Callable[[Tensors], Tensor], inputs: Pixels) -> Tensor:
        # Passing through training mode drops what timm caches from earlier weights.
        device = self.network.train().eval().device
        batches = (prepare_inputs(read(inputs, rows.labelled), device) for rows in in_order(inputs))
        return torch.cat([layers(batch).float() for batch in batches])

    def log_odds(self, logits: Tensor) -> np.ndarray:
        return self.card.task.log_odds(logits.cpu().numpy())

    def save(self, folder: TrialFolder) -> None:
        """Leaves the network on the CPU."""
        card = msgspec.structs.replace(self.card, check_logits=tuple(self._check_logits().tolist()))
        weights = encode_weights(self.network, self.network.encoders[PIXELS].architecture)
        write_bytes(folder.path / WEIGHTS, weights)
        write_json(folder.path / "model.json", card.without_pretraining())

    @classmethod
    def load(cls, folder: TrialFolder) -> "NetworkModel":
        card = msgspec.json.decode((folder.path / "model.json").read_bytes(), type=ModelCard)
        # With an architecture given, no name that a study holds leads to a download.
        stored = stored_architecture(folder.path / WEIGHTS)
        network = card.without_pretraining().build(stored or Architecture(str(card.model.backbone)))
        load_weights(network, folder.path / WEIGHTS)
        model = cls(network, card)
        if card.check_logits:
            difference = np.abs(model._check_logits() - card.check_logits).max()
            if difference > _TOLERANCE * max(1, *map(abs, card.check_logits)):
                raise UserError(
                    f"The network in {folder.path} is not the one that was trained: its outputs for two test "
                    f"pictures differ by {difference:.2g}. Its files, its code or a library has changed.\n"
                    "Restore a copy, or install the versions that study.json lists."
                )
        return model

    @torch.no_grad()
    def _check_logits(self) -> np.ndarray:
        """In 32 bits on the CPU, which every machine has."""
        steps = torch.linspace(0, 1, self.card.size)
        waves = torch.arange(1.0, 2 * self.card.channels + 1).view(2, -1, 1, 1)
        pictures = 0.5 + 0.4 * torch.sin(7 * waves * steps) * torch.cos(11 * waves * steps[:, None] ** 2)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)  # A user's network may keep its dropout on.
            logits = self.network.cpu().train().eval()({PIXELS: pictures})
        self.network.train().eval()
        return logits.nan_to_num().flatten().numpy()
