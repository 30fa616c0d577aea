"""Writes a study's networks as one ONNX file, which holds nothing about its patients or its machine."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import msgspec
import numpy as np
import onnx
import pandas as pd

from medfold.config.schema.preprocess import Preprocess
from medfold.deploy.export.graph import assemble, convert, open_session, resizer, runtime
from medfold.deploy.export.int8 import quantise
from medfold.deploy.export.picture_input import describe_input, generated_pictures
from medfold.deploy.score import study_cases
from medfold.deploy.trained import Trained
from medfold.errors import UserError
from medfold.evaluation.arrays import sigmoid
from medfold.imaging.image import Image
from medfold.imaging.prepare import prepare
from medfold.learners.network.learner import NetworkLearner, card_of
from medfold.learners.network.model import ModelCard
from medfold.learners.registry import stored_learner
from medfold.models.inputs import PIXELS, prepare_inputs
from medfold.observer import Observer
from medfold.report.cohort import IMAGE
from medfold.report.text import describe_cutoffs
from medfold.store.files import write_bytes
from medfold.store.publish import publish

MAX_BYTES = 2_000_000_000
"""A little below what one protobuf message can hold."""
TOLERANCE = 1e-3
"""Of a probability, relative to its size."""
RESIZING_TOLERANCE = 0.2
"""The mean difference, in grey levels. Only a value that lies half way may be rounded the other way."""


@dataclass(frozen=True)
class Exported:
    path: Path
    difference: float
    """The largest difference from PyTorch in a probability, before any quantising."""
    input: str
    """What the file takes, in words."""
    int8_loss: pd.DataFrame | None
    """Each model's validation figures without and with int8."""


def export(trained: Trained, output: Path, int8: bool, observer: Observer) -> Exported:
    runtime()
    card = _shared_card(trained)
    if output.suffix.lower() != ".onnx":
        raise UserError(f"Name a file that ends in .onnx, as in -o model.onnx, in place of {output}.")
    with publish(output, "export", record=False) as draft:
        whole, difference, loss = _build(trained, card, int8, observer)
        write_bytes(draft / output.name, whole.SerializeToString())
    return Exported(output, difference, describe_input(card), loss)


def _build(
    trained: Trained, card: ModelCard, int8: bool, observer: Observer
) -> tuple[onnx.ModelProto, float, pd.DataFrame | None]:
    observer.say(f"Model: {trained.description}")
    observer.say(describe_cutoffs(trained.task, {IMAGE: trained.thresholds()}))
    cases = study_cases(trained) if int8 else None
    batches, resized = _test_pictures(card)
    members, expected = [], []
    for number, (trial, decision) in enumerate(zip(trained.trials, trained.decisions, strict=True)):
        observer.progress("Converting", number, len(trained.trials))
        model = NetworkLearner.load(trial, "cpu")
        expected.append(model.log_odds(model.network(prepare_inputs({PIXELS: resized}))))
        members.append(convert(model, decision))
    whole = assemble(members, card, trained.decision)
    difference = _check(whole, batches, sigmoid(trained.combine(np.stack(expected))))

    loss = None
    if cases is not None:
        observer.progress("Quantising")
        results = [quantise(*pair, cases) for pair in zip(members, trained.members(), strict=True)]
        whole = assemble([small for small, _ in results], card, trained.decision)
        open_session(whole).run(None, {"image": batches[0]})  # No file is written that would not run.
        loss = pd.DataFrame([figures for _, figures in results])
    onnx.helper.set_model_props(whole, _metadata(trained, card, int8))
    return whole, difference, loss


def _shared_card(trained: Trained) -> ModelCard:
    if not all(stored_learner(trial).exportable for trial in trained.trials):
        raise UserError("Only networks can be exported. Use `medfold predict`, or name another --variant.")
    first, *others = map(card_of, trained.trials)
    if any(other.preprocess != first.preprocess for other in others):
        raise UserError("The folds' winners prepare their images differently. Name a --variant or a --fold.")
    if first.preprocess.filters or first.preprocess.wavelet or first.preprocess.tint:
        raise UserError("ONNX cannot hold preprocess.filters, .wavelet or .tint. Use `medfold predict`.")
    if sum((trial.path / "weights.safetensors").stat().st_size for trial in trained.trials) > MAX_BYTES:
        raise UserError("Together these models pass the 2 GB that an ONNX file holds. Name one --fold.")
    return first


def _test_pictures(card: ModelCard) -> tuple[list[np.ndarray], np.ndarray]:
    """Batches of three sizes, and all of them as the file resizes them, which must be as medfold does."""
    size, session = card.size, open_session(resizer(card))
    # Batches of 1 and 3, since the networks are traced with 2.
    shapes = (3, size, size), (1, 4 * size + 3, 2 * size + 1), (1, size // 2 + 1, size - 1)
    batches = [generated_pictures(*shape, card.channels) for shape in shapes]
    planes = np.vstack([session.run(None, {"image": batch})[0] for batch in batches])
    found = np.rint(255 * planes.transpose(0, 2, 3, 1))
    colour = card.channels == 3
    pictures = (Image(one if colour else one[..., 0], "", colour) for batch in batches for one in batch)
    expected = np.stack([np.atleast_3d(prepare(picture, Preprocess(size))[0]) for picture in pictures])
    if (levels := np.abs(found - expected).mean(axis=(1, 2, 3)).max()) > RESIZING_TOLERANCE:
        raise UserError(
            f"ONNX Runtime resizes pictures differently from medfold, by {levels:.2g} grey levels, so no "
            "file was written. Upgrade onnxruntime."
        )
    return batches, found.astype(np.uint8)


def _check(whole: onnx.ModelProto, batches: list[np.ndarray], expected: np.ndarray) -> float:
    session = open_session(whole)
    found = np.vstack([session.run(["probabilities"], {"image": batch})[0] for batch in batches])
    difference = float(np.abs(found - expected).max())
    if not np.allclose(found, expected, rtol=TOLERANCE, atol=1e-6):
        raise UserError(
            f"The ONNX graph differs from PyTorch by up to {difference:.2g}, so no file was written. "
            "Use `medfold predict` with this model."
        )
    return difference


def _metadata(trained: Trained, card: ModelCard, int8: bool) -> dict[str, str]:
    """Each value is JSON."""
    values = {
        "classes": card.task.classes,
        "task": card.task.kind,
        "positive": card.task.positive,
        "thresholds": list(trained.cutoffs().values()),
        "cutoffs": {level: trained.cutoffs(level) for level in trained.decision.thresholds},
        "input": describe_input(card),
        "preprocess": card.preprocess,
        "frames": trained.settings.dataset.frames,
        "backbones": [card_of(trial).model.backbone for trial in trained.trials],
        "precision": "int8" if int8 else "float32",
        "medfold": version("medfold"),
    }
    return {key: msgspec.json.encode(value).decode() for key, value in values.items()}
