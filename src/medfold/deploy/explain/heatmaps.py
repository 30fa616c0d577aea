"""Explains networks with heat maps, and measures them against masks and boxes."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from medfold.config.schema.preprocess import Preprocess
from medfold.data.cases import text_column
from medfold.data.parallel import map_images
from medfold.data.pixels import with_channels
from medfold.data.rows import Row, rows_of
from medfold.deploy.explain.cases import CASE_COLUMNS
from medfold.deploy.explain.gradcam import grad_cam, scaled
from medfold.deploy.explain.overlap import measure_overlap
from medfold.deploy.explain.sheets import Panel, write_sheets
from medfold.deploy.score import study_cases
from medfold.deploy.trained import Trained
from medfold.imaging.image import Image
from medfold.imaging.prepare import prepare
from medfold.imaging.read import Unreadable
from medfold.learners.network.learner import NetworkLearner, card_of
from medfold.learners.network.model import ModelCard, NetworkModel
from medfold.models.inputs import PIXELS, prepare_inputs
from medfold.observer import Observer
from medfold.store.folder import TrialFolder

_PIXELS_PER_BATCH = 4 * 224 * 224

View = tuple[np.ndarray, np.ndarray | None]
"""What the network sees, and the mask or box within it."""


def explain_networks(trained: Trained, cases: pd.DataFrame, folder: Path, observer: Observer) -> pd.DataFrame:
    observer.say(f"Drawing {cases['shown'].sum():,} of {len(cases):,} cases. --cases sets how many.")
    if "path" not in cases:
        sources = study_cases(trained)
        cases = cases.join(sources.drop(columns=cases.columns, errors="ignore"), on="id")
    outlined = (text_column(cases, "mask") != "") | (text_column(cases, "width") != "")
    cases = cases[cases["shown"] | outlined | (cases["error"] != "")]
    errors, panels, overlaps, done = cases["error"].copy(), {}, {}, 0
    for trials, own in _by_explainers(trained, cases[errors == ""]):
        for number, panel in _panels([NetworkLearner.load(trial) for trial in trials], own):
            if isinstance(panel, Unreadable):
                errors[number] = str(panel)
                continue
            if panel.region is not None:
                overlaps[number] = measure_overlap(panel.heat, panel.region)
            if cases.at[number, "shown"]:
                panels[number] = panel
            observer.progress("Drawing heat maps", done := done + 1, len(cases))
    rows = cases.filter(CASE_COLUMNS).join(pd.DataFrame.from_dict(overlaps, orient="index"))
    return rows.assign(picture=write_sheets(rows, panels, folder), error=errors).reset_index(drop=True)


def _by_explainers(trained: Trained, cases: pd.DataFrame) -> list[tuple[list[TrialFolder], pd.DataFrame]]:
    """A test case has its own trial. A new one has all that see it as the first does."""
    trials = trained.trials
    if "trial" in cases:
        return [([trials[number]], cases[cases["trial"] == number]) for number in cases["trial"].unique()]
    return [([t for t in trials if card_of(t).preprocess == card_of(trials[0]).preprocess], cases)]


def _panels(models: list[NetworkModel], cases: pd.DataFrame) -> Iterator[tuple[int, Panel | Unreadable]]:
    card, device = models[0].card, models[0].network.device
    classes = cases["explained"].map(card.task.classes.index)
    views = _read_views(cases, card)
    while batch := list(islice(views, max(1, _PIXELS_PER_BATCH // card.size**2))):
        yield from ((number, view) for number, view in batch if isinstance(view, Unreadable))
        read = {number: view for number, view in batch if not isinstance(view, Unreadable)}
        if read:
            pixels = np.stack([square for square, _ in read.values()])
            inputs = prepare_inputs({PIXELS: pixels}, device)
            wanted = torch.tensor(classes[list(read)].tolist(), device=device)
            maps = [grad_cam(model.network, inputs, wanted, card.task) for model in models]
            for (number, view), heat in zip(read.items(), scaled(torch.stack(maps).mean(0)), strict=True):
                yield number, Panel(*view, heat.cpu().numpy().copy())


def _read_views(cases: pd.DataFrame, card: ModelCard) -> Iterator[tuple[int, View | Unreadable]]:
    for numbers, views in map_images(partial(_views, card), rows_of(cases), 4 * card.size**2):
        for place, number in enumerate(cases.index[numbers]):
            yield number, views if isinstance(views, Unreadable) else views[place]


def _views(card: ModelCard, image: Image, rows: list[Row]) -> list[View]:
    settings, views = card.preprocess, []
    placing = Preprocess(settings.size, spacing=settings.spacing, crop=settings.crop, margin=settings.margin)
    for row in rows:
        region, frames, outline = row.region(image), [row.frame or 0], None
        # A point has no area, and wavelet tiles are no longer where the mask is.
        if region is not None and (row.mask or row.width) and not settings.wavelet:
            mask = Image(region * np.uint8(255), "mask", spacing=image.spacing, geometry=image.geometry)
            cover = prepare(mask, placing, frames, region)[0]
            outline = cover > cover.max() / 2 if cover.any() else None
        square = np.atleast_3d(prepare(image, settings, frames, region)[0])
        views.append((with_channels(square, card.channels), outline))
    return views
