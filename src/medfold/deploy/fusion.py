"""Stored fusion models on a table of cases, measured exactly as for training."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial

import msgspec
import numpy as np
import pandas as pd

from medfold.config.schema.fusion import Fusion
from medfold.config.schema.radiomics import Radiomics
from medfold.data.appearance import describe
from medfold.data.cases import text_column
from medfold.data.new_images import read_pixels
from medfold.data.parallel import map_images
from medfold.data.pixels import Pixels
from medfold.data.rows import Row, rows_of
from medfold.data.text import key
from medfold.deploy.networks import Scored, card_of, intact
from medfold.errors import UserError, first_few
from medfold.imaging.image import Image
from medfold.imaging.read import Unreadable
from medfold.learners.fusion.columns import columns_for
from medfold.learners.fusion.gather import gather
from medfold.learners.fusion.inputs import FusionInputs
from medfold.learners.fusion.model import FusionModel
from medfold.learners.network.model import ModelCard
from medfold.observer import Observer
from medfold.store.cache.limit import temporary_cache
from medfold.store.folder import TrialFolder

_NO_REGION = "This model needs a mask that marks something, in a table's column or as NAME_mask.png."


def load_fusion(trial: TrialFolder) -> FusionModel:
    with intact(trial):
        return FusionModel.load(trial)


def score_fusion(trials: list[TrialFolder], cases: pd.DataFrame, observer: Observer) -> Scored:
    models = list(map(load_fusion, trials))
    faults = _faults(models, cases)
    usable = ~np.isin(np.arange(len(cases)), list(faults))
    log_odds = np.zeros((len(trials), len(cases), len(models[0].card.task.classes)))
    if usable.any():
        pairs = with_inputs(models, cases[usable].reset_index(drop=True), observer)
        log_odds[:, usable] = [model.predict(inputs) for model, inputs in pairs]
    if not _read_images(models, cases):
        return Scored(log_odds, faults, None)
    with read_pixels(cases, None, 1, observer) as (_, thumbnails, _):
        return Scored(log_odds, faults, describe(thumbnails))


def _read_images(models: list[FusionModel], cases: pd.DataFrame) -> bool:
    return "path" in cases and any(model.card.fusion.blocks for model in models)


def _faults(models: list[FusionModel], cases: pd.DataFrame) -> dict[int, str]:
    """Why some rows cannot be scored: their file, their region, or their case's lack of a modality."""
    faults: dict[int, str] = {}
    if _read_images(models, cases):
        views = [card_of(model.embedders[0].folder).preprocess for model in models if model.embedders]
        outlined = any(view.crop or view.tint for view in views) or any(
            "radiomics" in model.card.fusion.blocks for model in models
        )
        for numbers, found in map_images(_have_regions, rows_of(cases)):
            if isinstance(found, Unreadable):
                faults |= dict.fromkeys(numbers, str(found))
            elif outlined:
                faults |= {n: _NO_REGION for n, has in zip(numbers, found, strict=True) if not has}
    for modalities, unit in {(model.card.modalities, model.card.unit) for model in models}:
        named = _as_in_training(cases, modalities, unit).reset_index(drop=True)
        for modality in modalities:
            read = named.drop(index=list(faults))
            lacking = read.index[~read["unit"].isin(read["unit"][read["modality"] == modality])]
            faults |= dict.fromkeys(lacking, f"Its case has no usable image of the modality {modality}.")
    return faults


def _have_regions(image: Image, rows: list[Row]) -> list[bool]:
    return [(region := row.region(image)) is not None and bool(region.any()) for row in rows]


def with_inputs(
    models: Iterable[FusionModel], cases: pd.DataFrame, observer: Observer
) -> Iterator[tuple[FusionModel, FusionInputs]]:
    """Each model with its inputs. Images are measured once, in a folder that is gone afterwards."""
    with ExitStack() as stack:
        folder = stack.enter_context(temporary_cache())

        @cache
        def measured(fusion: Fusion, radiomics: Radiomics, unit: str | None) -> FusionInputs:
            table = _as_in_training(cases, fusion.modalities, unit)
            return gather(table, fusion, radiomics, folder, partial(observer.progress, "Measuring regions"))

        @cache
        def pixels(network: ModelCard) -> Pixels:
            found, _, faults = stack.enter_context(
                read_pixels(cases, network.preprocess, network.channels, observer)
            )
            if faults:
                raise UserError(f"These files cannot be used: {first_few(dict.fromkeys(faults.values()))}")
            return found

        for model in models:
            card = model.card
            blocks = tuple(block for block in card.fusion.blocks if block != "table")
            inputs = measured(Fusion(blocks, modalities=card.modalities), card.radiomics, card.unit)
            named = columns_for(cases, card.features, card.fusion.clinical)
            inputs = replace(inputs, blocks=inputs.blocks | named, modalities=card.modalities)
            if model.embedders:
                shared = msgspec.structs.replace(card_of(model.embedders[0].folder), check_logits=())
                inputs = replace(inputs, pixels=pixels(shared))
            yield model, inputs


def _as_in_training(cases: pd.DataFrame, modalities: tuple[str, ...], unit: str | None) -> pd.DataFrame:
    """The cases with the study's spelling of each modality, pooled by the study's unit as far as known."""
    named = pd.Series(text_column(cases, "modality"), cases.index)
    if len(modalities) == 1 and (modalities == ("",) or (named == "").all()):
        named[:] = modalities[0]
    spellings = {key(name): name for name in modalities}
    units = text_column(cases, "id")
    for column in {None: (), "volume": ("volume",), "patient": ("volume", "patient")}.get(unit, ("unit",)):
        units = np.where(text_column(cases, column) == "", units, text_column(cases, column))
    return cases.assign(unit=units, modality=named.map(lambda name: spellings.get(key(name), name)))
