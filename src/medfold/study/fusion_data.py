"""Gets a study's data ready for its fusion models."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import pandas as pd

from medfold.config.schema.dataset import Dataset
from medfold.config.schema.fusion import Fusion
from medfold.config.schema.preprocess import Preprocess
from medfold.config.schema.radiomics import Radiomics
from medfold.config.schema.root import Recipe
from medfold.data.cases import text_column
from medfold.data.text import column_key
from medfold.errors import first_few
from medfold.imaging.read import files_of
from medfold.learners.base import Examples
from medfold.learners.fusion.gather import add_second_reading, gather
from medfold.learners.fusion.inputs import FusionInputs
from medfold.observer import Observer
from medfold.store.files import digest, file_digest
from medfold.study.unscored import scored_rows, unscored_sets


class FeatureRequest(NamedTuple):
    """The settings that decide a fusion model's inputs. Variants that agree on them share those."""

    sources: Fusion
    radiomics: Radiomics
    second_reading: bool
    preprocess: Preprocess | None

    @classmethod
    def of(cls, recipe: Recipe) -> "FeatureRequest":
        fusion, measured = recipe.fusion, "radiomics" in recipe.fusion.blocks
        return cls(
            Fusion(fusion.blocks, fusion.clinical, fusion.modalities),
            recipe.radiomics if measured else Radiomics(),
            measured and fusion.icc is not None,
            recipe.preprocess if recipe.network else None,
        )


class Features(NamedTuple):
    examples: Examples[FusionInputs]
    digest: str
    """A hash of what the inputs hold beyond the data's fingerprint."""


def keeping_clinical(dataset: Dataset, recipes: Iterable[Recipe]) -> Dataset:
    """The data set with each column that a model uses among its clinical ones, where the audit sees it."""
    names: dict[str, str] = {}
    for name in (*dataset.columns.clinical, *(name for recipe in recipes for name in recipe.fusion.clinical)):
        names.setdefault(column_key(name), name)
    columns = msgspec.structs.replace(dataset.columns, clinical=tuple(names.values()))
    return msgspec.structs.replace(dataset, columns=columns)


def load_features(
    wanted: FeatureRequest, table: pd.DataFrame, examples: Examples, cache: Path, observer: Observer
) -> Features:
    """`examples` hold the pixels that the request asks for."""
    rows, places = scored_rows(table, unscored_sets(table, wanted.sources, wanted.preprocess))
    table = table.iloc[rows].reset_index(drop=True)
    inputs = gather(
        table, wanted.sources, wanted.radiomics, cache, partial(observer.progress, "Measuring regions")
    )
    if inputs.skipped:
        named = first_few(f"{id} ({reason})" for id, reason in inputs.skipped.items())
        observer.say(f"Frames left out of their case's radiomics features: {named}.")
    if wanted.second_reading:
        progress = partial(observer.progress, "Measuring second outlines")
        inputs = add_second_reading(inputs, table, wanted.radiomics, progress)
    for_all = replace(inputs.take(places), pixels=examples.inputs if wanted.preprocess else None)
    return Features(Examples(examples.ids, for_all, examples.targets), _content(inputs, table))


def _content(inputs: FusionInputs, table: pd.DataFrame) -> str:
    """Radiomics values differ in their last digits between machines, so what they come from is hashed."""
    content: dict[str, object] = {"images": inputs.images.to_numpy().tolist()}
    for kind, block in inputs.blocks.items():
        content[kind] = (
            _radiomics_version() if kind == "radiomics" else (list(block), block.to_numpy().tobytes())
        )
    if inputs.second_reading is not None:
        masks = text_column(table, "second_mask")
        content["second masks"] = [
            mask and [file_digest(Path(file)) for file in files_of(mask)] for mask in masks
        ]
    return digest(content)


def _radiomics_version() -> int:
    from medfold.radiomics.table import VERSION

    return VERSION
