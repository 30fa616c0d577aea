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

from medfold.deploy.export.picture_input import resizing
from medfold.errors import UserError, import_extra
from medfold.evaluation.arrays import sigmoid
from medfold.evaluation.decision import Calibration, Decision
from medfold.learners.network.model import ModelCard, NetworkModel
from medfold.models.inputs import PIXELS
from medfold.report.cohort import IMAGE

OPSET = 20
"""The first with GELU."""


class _Calibrated(nn.Module):
    def __init__(self, model: NetworkModel, calibration: Calibration) -> None:
        super().__init__()
        self.network, self.temperature = model.network, calibration.temperature
        self.offsets = torch.tensor(calibration.offsets or 0.0)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.network({PIXELS: pixels}) / self.temperature + self.offsets


def convert(model: NetworkModel, calibration: Calibration) -> onnx.ModelProto:
    """One network, from `pixels` as PyTorch takes them to its calibrated `logits`."""
    module = _Calibrated(model, calibration).eval()
    example = model.network.blank(2)[PIXELS]
    module(example)  # Fills timm's caches, which the exporter then takes for constants.
    try:
        with quiet():
            program = torch.onnx.export(
                module,
                (example,),
                input_names=[PIXELS],
                output_names=["logits"],
                opset_version=OPSET,
                dynamo=True,
                dynamic_shapes=({0: torch.export.Dim("batch")},),
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        raise UserError(
            f"PyTorch cannot export {model.card.model.backbone} ({reason}). Use `medfold predict`."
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
    outcomes, (call_type, call) = card.task.outcomes, card.task.onnx_call
    classes, questions, answers = outcomes.shape
    each = (
        f"flat{n} = MatMul(m{n}_logits, spread) asked{n} = Reshape(flat{n}, layout) p{n} = Softmax(asked{n})"
        for n in range(len(members))
    )
    whole = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": {OPSET}], producer_name: "medfold">
        classifier (uint8[batch, height, width, {card.channels}] image)
            => (float[batch, {classes}] probabilities, {call_type} predicted)
        <int64[3] layout = {{-1, {questions}, {answers}}}>
        {{
            {resizing(card.size)}
            {" ".join(each)}
            mean = Mean({", ".join(f"p{n}" for n in range(len(members)))})
            floored = Max(mean, tiny)
            logs = Log(floored)
            tempered = Div(logs, temperature)
            logits = Add(tempered, offsets)
            calibrated = Softmax(logits)
            flat = Flatten(calibrated)
            probabilities = MatMul(flat, gather)
            {call}
        }}""")
    graph = whole.graph
    constants = {
        # Each answer gets a probability of its own, since 32 bits keep one near 0 but not one near 1.
        "spread": outcomes.reshape(classes, -1),
        "gather": outcomes.reshape(classes, -1).T,
        "tiny": np.finfo(np.float32).tiny,
        "temperature": decision.temperature,
        "offsets": np.tensordot(decision.offsets or [0] * classes, outcomes, 1),
        "thresholds": sigmoid(np.array(decision.thresholds[IMAGE])),
    }
    for name, value in constants.items():
        graph.initializer.append(onnx.numpy_helper.from_array(np.array(value, np.float32), name))
    behind = len(graph.node) - [node.output[0] for node in graph.node].index("flat0")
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
