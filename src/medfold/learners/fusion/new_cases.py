"""The inputs of a stored fusion model for new cases, measured exactly as for training."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from medfold.config.schema.fusion import Fusion
from medfold.data.parallel import map_images
from medfold.data.rows import Row, rows_of
from medfold.data.samples import as_in_training, lacking
from medfold.imaging.image import Image
from medfold.imaging.read import Unreadable
from medfold.learners.fusion.columns import columns_for
from medfold.learners.fusion.gather import add_radiomics, gather
from medfold.learners.fusion.inputs import FusionInputs
from medfold.learners.fusion.model import FusionCard, FusionModel
from medfold.learners.network.learner import card_of
from medfold.learners.new_cases import NewCases
from medfold.learners.requirements import Requirements
from medfold.store.cache.limit import temporary_cache

_NO_REGION = "This model needs a mask that marks something, in a table's column or as NAME_mask.png."


def read_inputs(model: FusionModel, new: NewCases) -> tuple[np.ndarray, FusionInputs | None]:
    """The rows that can be scored, and their inputs if there are any."""
    card, pixels = model.card, None
    network = card_of(model.embedders[0].folder) if model.embedders else None
    if card.fusion.blocks and "path" in new.table:
        pixels = new.pixels(network.preprocess, network.channels) if network else new.pixels()
        needs = Requirements(network.preprocess if network else None, masks="radiomics" in card.fusion.blocks)
        if needs.uses_regions:
            new.faults |= new.once("regions", lambda: _without_regions(new.table))
    table = as_in_training(new.table, card.modalities, card.unit)
    for modality in card.modalities:
        rows = lacking(table.drop(index=list(new.faults)), modality).index
        new.faults |= dict.fromkeys(rows, f"Its case has no usable image of the modality {modality}.")
    usable = np.setdiff1d(table.index, list(new.faults))
    if not len(usable):
        return usable, None
    table = table.iloc[usable].reset_index(drop=True)
    settings = card.fusion.blocks, card.modalities, card.radiomics, card.unit, len(usable)
    inputs = new.once(settings, lambda: _measure(table, card, new))
    blocks = inputs.blocks | columns_for(table, card.features, card.fusion.clinical)
    return usable, replace(inputs, blocks=blocks, pixels=pixels.take(usable) if pixels else None)


def _measure(table: pd.DataFrame, card: FusionCard, new: NewCases) -> FusionInputs:
    cache = new.enter_context(temporary_cache())
    blocks = tuple(block for block in card.fusion.blocks if block != "table")
    inputs = replace(
        gather(table, Fusion(blocks, modalities=card.modalities), cache), modalities=card.modalities
    )
    if "radiomics" in blocks:
        return add_radiomics(
            inputs, table, card.radiomics, partial(new.observer.progress, "Measuring regions")
        )
    return inputs


def _without_regions(table: pd.DataFrame) -> dict[int, str]:
    faults: dict[int, str] = {}
    for numbers, found in map_images(_have_regions, rows_of(table)):
        if isinstance(found, Unreadable):
            faults |= dict.fromkeys(numbers, str(found))
        else:
            faults |= {number: _NO_REGION for number, has in zip(numbers, found, strict=True) if not has}
    return faults


def _have_regions(image: Image, rows: list[Row]) -> list[bool]:
    return [(region := row.region(image)) is not None and bool(region.any()) for row in rows]
