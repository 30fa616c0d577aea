"""Collects what a fusion model needs for a table of images, and says what is missing."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from medfold.config.schema.fusion import Fusion
from medfold.config.schema.radiomics import Radiomics
from medfold.data.cache import Progress
from medfold.data.cases import is_external, text_column
from medfold.data.text import key
from medfold.errors import UserError, first_few, suggest
from medfold.learners.fusion.columns import clinical_block, ready_made_block
from medfold.learners.fusion.inputs import FusionInputs

FEWEST_READ_TWICE = 10
"""Cases. An ICC from fewer is mostly noise."""


def gather(
    table: pd.DataFrame, fusion: Fusion, radiomics: Radiomics, cache: Path, progress: Progress | None = None
) -> FusionInputs:
    """All but the pixels and the second reading. `table` has the columns of the cases."""
    units = table["unit" if "unit" in table else "id"]
    images = pd.DataFrame({"id": table["id"], "unit": units, "group": table.get("group", units)}).assign(
        modality=text_column(table, "modality")
    )
    modalities = _modalities(images, fusion)
    blocks: dict[str, pd.DataFrame] = {}
    skipped: dict[str, str] = {}
    if "radiomics" in fusion.blocks:
        wanted = table[images["modality"].isin(modalities)]
        features, skipped = _measure(wanted, radiomics, cache, progress)
        blocks["radiomics"] = features.reindex(table.index)
        _require_regions(images.loc[wanted.index], skipped)
    if "table" in fusion.blocks:
        blocks["table"] = ready_made_block(table)
    if fusion.clinical:
        blocks["clinical"] = clinical_block(table, fusion.clinical)
    return FusionInputs(images, modalities, blocks, cache, skipped=skipped)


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


def _modalities(images: pd.DataFrame, fusion: Fusion) -> tuple[str, ...]:
    """The ones to use, as the data spells them. Every case must have each."""
    if not fusion.blocks:
        return ()
    present = {key(name): name for name in sorted(set(images["modality"]))}
    if unknown := [name for name in fusion.modalities if key(name) not in present]:
        named = [name for name in present.values() if name]
        fix = suggest(unknown[0], named) if named else "Name their column in dataset.columns.modality."
        raise UserError(f"fusion.modalities asks for {unknown[0]}, which no image has. {fix}")
    chosen = dict.fromkeys([present[key(name)] for name in fusion.modalities] or present.values())
    if len(present) > 1 and "" in chosen:
        raise UserError(
            f"No modality is given for {first_few(images['id'][images['modality'] == ''])}. Fill it in."
        )
    if len(present) > 1 and images["unit"].is_unique:
        raise UserError(
            "Modalities are joined by patient, but no patient has several. Name dataset.columns.patient, "
            "or dataset.columns.unit if a patient's lesions have different labels. "
            "If the modalities are not to be joined, give their column another name."
        )
    for modality in chosen:
        lacking = set(images["unit"]) - set(images["unit"][images["modality"] == modality])
        if lacking:
            raise UserError(
                f"There is no {modality} image of {first_few(sorted(lacking))}. "
                "Add them, take those cases out of the table, or leave it out of fusion.modalities=[...]."
            )
    return tuple(chosen)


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
