"""Measures what each variant's network costs. The weights are random: they change none of it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from medfold.config.keys import with_values
from medfold.config.request import Request
from medfold.config.schema.root import Recipe
from medfold.data.rows import rows_of
from medfold.errors import UserError
from medfold.learners.network.hardware import choose_accelerator
from medfold.learners.network.model import ModelCard
from medfold.learners.registry import requirements
from medfold.models.cost import count_macs, peak_bytes
from medfold.models.inputs import PIXELS
from medfold.models.timing import ROUNDS, mean_with_interval, take_turns
from medfold.observer import Observer
from medfold.report.efficiency import write_profile
from medfold.store.files import digest
from medfold.store.publish import publish
from medfold.study.prepare import load_cases, named_variants, resolve_defaults
from medfold.tasks import one_of

_NETWORKS_IN_MEMORY = 10
_SAMPLED_IMAGES = 5


def run_profile(
    request: Request, observer: Observer, classes: int | None, channels: int | None
) -> pd.DataFrame:
    default = f"outputs/profile-{digest(request.to_yaml(), classes, channels)[:8]}"
    folder = Path(request.config.output or default).expanduser().resolve()
    with publish(folder / "profile.csv", "profile") as draft:
        profile = profile_request(request, observer, classes, channels)
        write_profile(profile, draft)
    profile.attrs["folder"] = str(folder)
    return profile


def profile_request(
    request: Request, observer: Observer, classes: int | None = None, channels: int | None = None
) -> pd.DataFrame:
    """A row per variant. Unless they are given, the data tells the classes and the channels."""
    if request.intervals:
        raise UserError("A profile compares a fixed set of models. List values in place of interval().")
    if channels not in (None, 1, 3):
        raise UserError(f"Images have 1 channel (grey) or 3 (colour), not {channels}.")
    if not all(requirements(recipe).picture for recipe in request.variants.values()):
        raise UserError(
            "A profile measures networks, and this model has none. Name one, as in model=resnet18."
        )
    cases = load_cases(request.config, observer)
    table = cases.table.iloc[np.linspace(0, len(cases.table) - 1, _SAMPLED_IMAGES, dtype=int)]
    images = [row.read() for row in rows_of(table)]
    untrained = {
        name: with_values(own, {"model.pretrained": False}) for name, own in request.variants.items()
    }
    request = resolve_defaults(replace(request, variants=untrained), cases, observer)
    threads = torch.get_num_threads()
    torch.set_num_threads(request.config.launcher.threads or threads)
    try:
        channels = channels or (3 if any(image.colour for image in images) else 1)
        return _profile(
            named_variants(request, cases.task), classes or len(cases.task.classes), channels, observer
        )
    finally:
        torch.set_num_threads(threads)


def _profile(recipes: Mapping[str, Recipe], classes: int, channels: int, observer: Observer) -> pd.DataFrame:
    names, rows = list(recipes), []
    for start in range(0, len(names), _NETWORKS_IN_MEMORY):
        observer.progress("Building the models")
        group = names[start : start + _NETWORKS_IN_MEMORY]
        benches = [_Bench(recipes[name], classes, channels) for name in group]
        rounds = []
        for turn in take_turns([job for bench in benches for job in bench.jobs()]):
            rounds.append(turn)
            observer.progress("Timing", start + len(group) * len(rounds) / ROUNDS, len(names))
        seconds = np.transpose(rounds).reshape(len(group), 2, ROUNDS)
        for name, bench, (single, batch) in zip(group, benches, seconds, strict=True):
            rows.append({"variant": name, **bench.figures(single, batch)})
    return pd.DataFrame(rows)


class _Bench:
    """A network on its device, with a batch of images."""

    def __init__(self, recipe: Recipe, classes: int, channels: int) -> None:
        assert recipe.train.batch_size is not None
        task = one_of(map(str, range(classes))).record
        card = ModelCard(recipe.model, task, recipe.preprocess, channels).without_pretraining()
        self.classes, self.device = classes, choose_accelerator(recipe.train)
        self.network = card.build().to(self.device).eval()
        self.images = torch.rand(recipe.train.batch_size, channels, card.size, card.size, device=self.device)

    def jobs(self) -> list[Callable[[], object]]:
        return [lambda: self._predict(self.images[:1]), lambda: self._predict(self.images)]

    def figures(self, single: np.ndarray, batch: np.ndarray) -> dict[str, object]:
        """`single` and `batch` hold each round's seconds for the two jobs."""
        parameters = sum(parameter.numel() for parameter in self.network.parameters())
        batch_size, channels, size, _ = self.images.shape
        return {
            "parameters": parameters,
            "size_mb": 4 * parameters / 1e6,
            "macs": count_macs(self.network, {PIXELS: self.images[:1]}),
            **_columns("latency_ms", 1000 * single),
            **_columns("images_per_second", batch_size / batch),
            "peak_memory_mb": peak_bytes(self.network, {PIXELS: self.images}) / 1e6,
            "classes": self.classes,
            "channels": channels,
            "image_size": size,
            "batch_size": batch_size,
            "device": self.device,
            "threads": torch.get_num_threads(),
        }

    @torch.no_grad()
    def _predict(self, images: torch.Tensor) -> None:
        self.network({PIXELS: images}).cpu()  # The copy waits for a GPU to finish.


def _columns(name: str, rounds: np.ndarray) -> dict[str, float]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), mean_with_interval(rounds), strict=True))
