"""Collects what a fusion model needs for a table of images, and says what is missing."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from medfold.config.schema.fusion import Fusion
from medfold.config.schema.radiomics import Radiomics
from medfold.data.cache import Progress
from medfold.data.cases import is_external, text_column
from medfold.data.samples import group_samples
from medfold.errors import UserError, first_few
from medfold.learners.fusion.columns import clinical_block, ready_made_block
from medfold.learners.fusion.inputs import FusionInputs

FEWEST_READ_TWICE = 10
"""Cases. An ICC from fewer is mostly noise."""


def gather(table: pd.DataFrame, fusion: Fusion, cache: Path) -> FusionInputs:
    """All that needs no image to be read. `table` has the columns of the cases."""
    samples = group_samples(table, fusion.modalities if fusion.blocks else None)
    blocks = {"table": ready_made_block(table)} if "table" in fusion.blocks else {}
    if fusion.clinical:
        blocks["clinical"] = clinical_block(table, fusion.clinical)
    return FusionInputs(samples.images, samples.modalities, blocks, cache)


def add_radiomics(
    inputs: FusionInputs, table: pd.DataFrame, radiomics: Radiomics, progress: Progress | None = None
) -> FusionInputs:
    wanted = table[inputs.images["modality"].isin(inputs.modalities)]
    features, skipped = _measure(wanted, radiomics, inputs.cache, progress)
    _require_regions(inputs.images.loc[wanted.index], skipped)
    return replace(
        inputs, blocks={"radiomics": features.reindex(table.index)} | inputs.blocks, skipped=skipped
    )


def add_second_reading(
    inputs: FusionInputs, table: pd.DataFrame, radiomics: Radiomics, progress: Progress | None = None
) -> FusionInputs:
    """From the second reader's masks, or from perturbed masks in a modality that has none."""
    trainable = ~is_external(table)
    readings, outlines = [], {}
    for modality in inputs.modalities:
        own = table[trainable & (inputs.images["modality"] == modality)]
        twice = own[text_column(own, "second_mask") != ""]
        if 0 < (cases := inputs.images["unit"][twice.index].nunique()) < FEWEST_READ_TWICE:
            raise UserError(
                f"Only {cases} cases have a second mask, and an ICC needs {FEWEST_READ_TWICE}. "
                "Add more, or remove the column to use perturbed masks."
            )
        outlines[modality] = "a second reader's" if cases else "perturbed ones"
        how: dict[str, Any] = {"mask_column": "second_mask"} if cases else {"perturb_seed": 0}
        readings.append(_measure(own, radiomics, inputs.cache, progress, **how)[0])
    return replace(inputs, second_reading=pd.concat(readings).reindex(table.index), outlines=outlines)


def _measure(
    table: pd.DataFrame, settings: Radiomics, cache: Path, progress: Progress | None, **how: Any
) -> tuple[pd.DataFrame, dict[str, str]]:
    """A row for each row of the table, with NaN where it has no usable region."""
    from medfold.radiomics.table import feature_table

    features, skipped = feature_table(table, settings, cache, progress, **how)
    return features.set_index("id").reindex(table["id"]).set_axis(table.index), skipped


def _require_regions(images: pd.DataFrame, skipped: dict[str, str]) -> None:
    """A frame with no region is left out of its case's mean, which needs at least one."""
    lost = images["id"].isin(skipped).groupby([images["unit"], images["modality"]]).transform("all")
    if lost.any():
        raise UserError(
            "Radiomics features need a region in every case, and these have none: "
            f"{first_few(f'{id} ({skipped[id]})' for id in images['id'][lost])}.\n"
            "Correct their masks, or leave them out with dataset.labels.drop or dataset.where."
        )
