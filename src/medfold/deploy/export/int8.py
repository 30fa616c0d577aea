"""Quantises each network on its own training images, and measures the loss on its own validation images."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import onnx
import pandas as pd

from medfold.data.new_images import read_pixels
from medfold.deploy.export.graph import open_session, quiet, runtime
from medfold.deploy.trained import Trained
from medfold.errors import UserError, first_few
from medfold.learners.network.learner import card_of
from medfold.models.inputs import PIXELS, prepare_inputs
from medfold.observer import Observer
from medfold.report.table import Table
from medfold.report.text import number

CALIBRATION_IMAGES = 64
_BATCH = 4
_OPERATORS = ["Conv", "MatMul", "Gemm", "Relu", "Clip", "MaxPool"]


def quantise(
    exact: onnx.ModelProto, member: Trained, cases: pd.DataFrame
) -> tuple[onnx.ModelProto, dict[str, float]]:
    """The network with 8-bit weights and activations, and its validation figures before and after."""
    splits = member.study.splits()
    fold = splits[splits["fold"] == member.entries[0].fold]
    train, val = (cases.loc[fold["id"][fold["part"] == part]] for part in ("train", "val"))
    sample = train.sample(min(len(train), CALIBRATION_IMAGES), random_state=0)
    small = to_int8(exact, _batches(member, sample))

    sessions = open_session(exact), open_session(small)
    outputs = [[session.run(None, feed)[0] for session in sessions] for feed in _batches(member, val)]
    before, after = (member.task.log_odds(np.concatenate(own)) for own in zip(*outputs, strict=True))
    truth = member.task.targets(val)
    figures: dict[str, float] = {"fold": member.entries[0].fold, "images": len(val)}
    for metric in ("auc", "accuracy"):
        figures[metric], figures[f"{metric}_int8"] = (
            member.task.score(metric, truth, odds) for odds in (before, after)
        )
    calls = [member.task.call(odds, member.thresholds()) for odds in (before, after)]
    return small, figures | {"changed": int((calls[0] != calls[1]).any(axis=1).sum())}


def loss_table(loss: pd.DataFrame) -> Table:
    def change(row: pd.Series, metric: str) -> list[str]:
        return [number(row[metric]), number(row[f"{metric}_int8"] - row[metric], "+")]

    rows = [
        [
            f"{row['fold']:.0f}",
            f"{row['images']:,.0f}",
            *change(row, "auc"),
            *change(row, "accuracy"),
            f"{row['changed']:,.0f}",
        ]
        for _, row in loss.iterrows()
    ]
    header = ["Fold", "Images", "AUC", "With int8", "Accuracy", "With int8", "Calls changed"]
    return Table("int8", "What int8 loses", header, rows, ["Each model on its own validation images."])


def _batches(member: Trained, cases: pd.DataFrame) -> Iterator[dict[str, np.ndarray]]:
    card = card_of(member.trials[0])
    with read_pixels(cases, card.preprocess, card.channels, Observer()) as (pixels, _, faults):
        if faults:
            raise UserError(f"int8 needs the study's own images, but {first_few(faults.values(), 2)}")
        for start in range(0, len(pixels), _BATCH):
            inputs = prepare_inputs({PIXELS: pixels.read(slice(start, start + _BATCH))})
            yield {name: values.numpy() for name, values in inputs.items()}


def to_int8(exact: onnx.ModelProto, feeds: Iterator[dict[str, np.ndarray]]) -> onnx.ModelProto:
    runtime()
    from onnxruntime.quantization import QuantType, quantize_static

    with TemporaryDirectory() as folder, quiet():
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(exact, source)
        quantize_static(
            source,
            target,
            SimpleNamespace(get_next=lambda: next(feeds, None)),
            op_types_to_quantize=_OPERATORS,
            per_channel=True,
            activation_type=QuantType.QUInt8,
            # With all 8 bits in the weights, sums overflow on x86 processors that lack VNNI.
            reduce_range=True,
        )
        return onnx.load(target)
