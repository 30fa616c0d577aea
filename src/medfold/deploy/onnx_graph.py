"""Networks as one ONNX graph, from a picture's bytes to probabilities and calls."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import numpy as np
import onnx
import onnx.parser
import torch
from torch import Tensor, nn

from medfold.deploy.onnx_input import resizing
from medfold.errors import UserError, import_extra
from medfold.evaluation.arrays import sigmoid
from medfold.evaluation.calibration import Calibration
from medfold.evaluation.decision import Decision
from medfold.learners.network.model import ModelCard, NetworkModel
from medfold.report.cohort import IMAGE

OPSET = 20
"""The first with GELU."""
_CALL_CLASS = """
    probabilities = Softmax(logits)
    margins = Div(probabilities, thresholds)
    predicted = ArgMax<axis=1, keepdims=0>(margins)"""
_CALL_FINDINGS = """
    pairs = Softmax(logits)
    present = Constant<value_int=1>()
    probabilities = Gather<axis=2>(pairs, present)
    predicted = Greater(probabilities, thresholds)"""


class _Calibrated(nn.Module):
    def __init__(self, model: NetworkModel, calibration: Calibration) -> None:
        super().__init__()
        self.network, self.multilabel = model.network, model.card.task.multilabel
        self.temperature, self.offsets = calibration.temperature, torch.tensor(calibration.offsets or 0.0)

    def forward(self, pixels: Tensor) -> Tensor:
        logits = self.network(pixels) / self.temperature + self.offsets
        # A finding becomes two classes, since 32 bits keep a probability near 0 but not one near 1.
        return (torch.stack([0 * logits, logits], dim=-1) if self.multilabel else logits).softmax(dim=-1)


def convert(model: NetworkModel, calibration: Calibration) -> onnx.ModelProto:
    """One network, from `pixels` as PyTorch takes them to its calibrated `probabilities`."""
    card = model.card
    module = _Calibrated(model, calibration).eval()
    example = torch.zeros(2, card.channels, card.size, card.size)
    module(example)  # Fills timm's caches, which the exporter then takes for constants.
    try:
        with quiet():
            program = torch.onnx.export(
                module,
                (example,),
                input_names=["pixels"],
                output_names=["probabilities"],
                opset_version=OPSET,
                dynamo=True,
                dynamic_shapes=({0: torch.export.Dim("batch")},),
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        raise UserError(
            f"PyTorch cannot export {card.model.backbone} ({reason}). Use `medfold predict`."
        ) from error
    assert program is not None
    proto = program.model_proto
    _forget_origins(proto)
    return proto


def resizer(card: ModelCard) -> onnx.ModelProto:
    """The first part of `assemble`'s graph, alone."""
    return onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": {OPSET}]>
        resizer (uint8[batch, height, width, {card.channels}] image) => (float[batch, ?, ?, ?] pixels)
        {{ {resizing(card.size)} }}""")


def assemble(members: list[onnx.ModelProto], card: ModelCard, decision: Decision) -> onnx.ModelProto:
    """Resizing and scaling before the members; their mean, its calibration and its calls behind them."""
    classes, multilabel = len(card.task.classes), card.task.multilabel
    shown = f"bool[batch, {classes}]" if multilabel else "int64[batch]"
    whole = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": {OPSET}], producer_name: "medfold">
        classifier (uint8[batch, height, width, {card.channels}] image)
            => (float[batch, {classes}] probabilities, {shown} predicted)
        {{
            {resizing(card.size)}
            mean = Mean({", ".join(f"m{n}_probabilities" for n in range(len(members)))})
            floored = Max(mean, tiny)
            logs = Log(floored)
            tempered = Div(logs, temperature)
            logits = Add(tempered, offsets)
            {_CALL_FINDINGS if multilabel else _CALL_CLASS}
        }}""")
    graph = whole.graph
    offsets = np.array(decision.offsets or [0] * classes)
    constants = {
        "tiny": np.finfo(np.float32).tiny,
        "temperature": decision.temperature,
        "offsets": np.outer(offsets, [0, 1]) if multilabel else offsets,
        "thresholds": sigmoid(np.array(decision.thresholds[IMAGE])),
    }
    for name, value in constants.items():
        graph.initializer.append(onnx.numpy_helper.from_array(np.array(value, np.float32), name))
    behind = len(graph.node) - [node.op_type for node in graph.node].index("Mean")
    for number, member in enumerate(members):
        inner = onnx.compose.add_prefix_graph(member.graph, f"m{number}_")
        graph.initializer.extend(inner.initializer)
        graph.value_info.extend(inner.value_info)
        feed = onnx.helper.make_node("Identity", ["pixels"], [f"m{number}_pixels"])
        for node in (feed, *inner.node):  # Nodes are listed in the order in which they can run.
            graph.node.insert(len(graph.node) - behind, node)
    return whole


def runtime() -> ModuleType:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is on by default, and is read once, at the start.
    onnxruntime = import_extra("onnxruntime", "export")
    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(3)
    return onnxruntime


def open_session(model: onnx.ModelProto) -> Any:
    options = runtime().SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    return runtime().InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


@contextmanager
def quiet() -> Iterator[None]:
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)


def _forget_origins(message: Any) -> None:
    """The exporter notes each node's stack trace, with the paths of this machine."""
    for field, value in message.ListFields():
        if field.name in ("doc_string", "metadata_props"):
            message.ClearField(field.name)
        elif field.message_type:
            for inner in [value] if hasattr(value, "ListFields") else value:
                _forget_origins(inner)
