"""One image's latency: eager PyTorch against the file that `medfold export` writes, in ONNX Runtime.

Usage: python scripts/benchmarks/latency.py [BACKBONE:SIZE ...]

All run on one thread, take turns and are timed by its CPU time. Weights are random, as they change no timing.
PyTorch is handed a ready tensor, in whichever memory layout suits it; the ONNX file starts from bytes.
"""

import sys
import time
from functools import partial

import numpy as np
import torch

from medfold.config.schema.preprocess import Preprocess
from medfold.config.schema.training import Model
from medfold.deploy.export.graph import assemble, convert, open_session
from medfold.deploy.export.int8 import to_int8
from medfold.evaluation.decision import Decision
from medfold.learners.network.model import ModelCard, NetworkModel
from medfold.models.inputs import PIXELS
from medfold.models.timing import mean_with_interval, take_turns
from medfold.tasks import Binary

DEFAULTS = ["compact:28", "mobilenetv3_small_100:224", "efficientformerv2_s2:224", "resnet18:224"]


def random_model(card: ModelCard) -> NetworkModel:
    """With no weight at zero, since the exporter drops what adds nothing."""
    network = card.build().eval().requires_grad_(False)
    for parameter in network.parameters():
        parameter += 0.01 * torch.randn_like(parameter)
    return NetworkModel(network, card)


def compare(backbone: str, size: int) -> str:
    card = ModelCard(Model(backbone, False), Binary(("a", "b")).record, Preprocess(size), 1)
    plain, channels_last = random_model(card), random_model(card)
    plain.network.encoders[PIXELS].channels_last = False
    plain.network.to(memory_format=torch.contiguous_format)
    pixels = torch.rand(1, 1, size, size)
    feed = {"image": (255 * pixels).byte().permute(0, 2, 3, 1).numpy()}
    exact = convert(plain, Decision())
    graphs = exact, to_int8(exact, iter([{PIXELS: pixels.numpy()}]))
    sessions = [
        open_session(assemble([graph], card, Decision(thresholds={"image": [0, 0]}))) for graph in graphs
    ]
    jobs = [partial(model.network, {PIXELS: pixels}) for model in (plain, channels_last)]
    jobs += [partial(session.run, None, feed) for session in sessions]
    with torch.inference_mode():
        *layouts, onnx, int8 = 1000 * np.transpose(list(take_turns(jobs, time.process_time)))
    eager = min(layouts, key=np.mean)
    cells = [f"{backbone} at {size} px", f"PyTorch {mean_with_interval(eager)[0]:.3g} ms"]
    for name, own in (("ONNX", onnx), ("int8", int8)):
        ratio, low, high = mean_with_interval(eager / own)
        cells.append(f"{name} {mean_with_interval(own)[0]:.3g} ms, {ratio:.1f}x ({low:.1f}, {high:.1f})")
    return " | ".join(cells)


if __name__ == "__main__":
    torch.set_num_threads(1)
    for word in sys.argv[1:] or DEFAULTS:
        name, _, side = word.partition(":")
        print(compare(name, int(side or 224)), flush=True)
