"""Writes a study's networks as one ONNX file, which holds nothing about its patients or its machine."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import msgspec
import numpy as np
import onnx
import pandas as pd
import torch
from torch.nn import functional

from medfold.deploy.kinds import learner_of
from medfold.deploy.networks import card_of, load_network, study_cases
from medfold.deploy.onnx_graph import assemble, convert, open_session, runtime
from medfold.deploy.onnx_int8 import quantise
from medfold.deploy.trained import Trained
from medfold.errors import UserError
from medfold.evaluation.arrays import sigmoid
from medfold.imaging.windows import WINDOWS
from medfold.learners.network.batches import to_images
from medfold.learners.network.model import ModelCard
from medfold.report.cohort import IMAGE
from medfold.report.text import describe_cutoffs
from medfold.store.files import write_bytes
from medfold.study.observer import Observer

MAX_BYTES = 2_000_000_000
"""A little below what one protobuf message can hold."""
TOLERANCE = 1e-3
"""Of a probability, relative to its size."""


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
    observer.say(f"Model: {trained.description}")
    observer.say(describe_cutoffs(trained.task, {IMAGE: trained.thresholds()}))
    cases = study_cases(trained) if int8 else None
    images = _test_images(card)
    members, expected = [], []
    for number, (trial, decision) in enumerate(zip(trained.trials, trained.decisions, strict=True)):
        observer.progress("Converting", number, len(trained.trials))
        model = load_network(trial, "cpu")
        expected.append(model.log_odds(model.network(to_images(torch.tensor(images)))))
        members.append(convert(model, decision))
    whole = assemble(members, card, trained.decision)
    difference = _check(whole, images, sigmoid(trained.combine(np.stack(expected))))

    loss = None
    if cases is not None:
        observer.progress("Quantising")
        results = [quantise(*pair, cases) for pair in zip(members, trained.members(), strict=True)]
        whole = assemble([small for small, _ in results], card, trained.decision)
        open_session(whole).run(None, {"image": images})  # No file is written that would not run.
        loss = pd.DataFrame([figures for _, figures in results])
    onnx.helper.set_model_props(whole, _metadata(trained, card, int8))
    write_bytes(output, whole.SerializeToString())
    return Exported(output, difference, _describe_input(card), loss)


def _shared_card(trained: Trained) -> ModelCard:
    if any(learner_of(trial) != "network" for trial in trained.trials):
        raise UserError("Only networks can be exported. Use `medfold predict`, or name another --variant.")
    first, *others = map(card_of, trained.trials)
    if any(other.preprocess != first.preprocess for other in others):
        raise UserError("The folds' winners prepare their images differently. Name a --variant or a --fold.")
    if first.preprocess.filters or first.preprocess.wavelet or first.preprocess.tint:
        raise UserError("ONNX cannot hold preprocess.filters, .wavelet or .tint. Use `medfold predict`.")
    if sum((trial.path / "weights.safetensors").stat().st_size for trial in trained.trials) > MAX_BYTES:
        raise UserError("Together these models pass the 2 GB that an ONNX file holds. Name one --fold.")
    return first


def _test_images(card: ModelCard) -> np.ndarray:
    """Three smooth random pictures. Noise would drive a network to probabilities of 0 and 1."""
    coarse = torch.rand(3, card.channels, 5, 5, generator=torch.Generator().manual_seed(0))
    smooth = functional.interpolate(coarse, (card.size, card.size), mode="bilinear")
    return (255 * smooth).byte().permute(0, 2, 3, 1).contiguous().numpy()


def _check(whole: onnx.ModelProto, images: np.ndarray, expected: np.ndarray) -> float:
    """Batches of 1 and 3, since the networks were traced with 2."""
    session = open_session(whole)
    found = np.vstack([session.run(["probabilities"], {"image": batch})[0] for batch in (images[:1], images)])
    expected = np.vstack([expected[:1], expected])
    difference = float(np.abs(found - expected).max())
    if not np.allclose(found, expected, rtol=TOLERANCE, atol=1e-6):
        raise UserError(
            f"The ONNX graph differs from PyTorch by up to {difference:.2g}, so no file was written. "
            "Use `medfold predict` with this model."
        )
    return difference


def _describe_input(card: ModelCard) -> str:
    settings, colour = card.preprocess, "grey" if card.channels == 1 else "RGB"
    sentences = [f"image: uint8 (batch, height, width, {card.channels}), {colour} pictures of any size."]
    if window := settings.window:
        level, width = WINDOWS[window] if isinstance(window, str) else window
        sentences.append(f"First map the window of level {level:g} and width {width:g} to 0 to 255.")
    if settings.spacing:
        around = "region" if settings.crop else "image"
        sentences.append(
            f"First cut a square of {card.size * settings.spacing:g} mm around the {around}'s middle."
        )
    elif settings.crop:
        sentences.append(
            f"First cut a square around the region, {1 + 2 * settings.margin:g} times its longer side."
        )
    return " ".join(sentences)


def _metadata(trained: Trained, card: ModelCard, int8: bool) -> dict[str, str]:
    """Each value is JSON."""
    values = {
        "classes": card.task.classes,
        "task": card.task.kind,
        "positive": card.task.positive,
        "thresholds": list(trained.cutoffs().values()),
        "cutoffs": {level: trained.cutoffs(level) for level in trained.decision.thresholds},
        "input": _describe_input(card),
        "preprocess": card.preprocess,
        "frames": trained.settings.dataset.frames,
        "backbones": [card_of(trial).model.backbone for trial in trained.trials],
        "precision": "int8" if int8 else "float32",
        "medfold": version("medfold"),
    }
    return {key: msgspec.json.encode(value).decode() for key, value in values.items()}
