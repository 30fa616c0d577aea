"""Groups images into samples: all the frames and modalities that one prediction is made from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from medfold.data.cases import text_column
from medfold.data.text import key
from medfold.errors import UserError, first_few, suggest


@dataclass(frozen=True)
class Samples:
    images: pd.DataFrame
    """`id`, `unit` (its sample), `group` (what stays together) and `modality`."""
    modalities: tuple[str, ...]
    """The ones that are used. Every sample has each."""

    def __len__(self) -> int:
        return len(self.images)

    @property
    def sample_numbers(self) -> np.ndarray:
        """The number of each image's sample, from 0."""
        return pd.factorize(self.images["unit"])[0]

    def mean(self, values: pd.DataFrame, modality: str | None) -> pd.DataFrame:
        """From a row per image to a row per sample, over its images of one modality or of all."""
        numbers = self.sample_numbers
        own = (self.images["modality"] == modality).to_numpy() | (modality is None)
        return values[own].groupby(numbers[own]).mean().reindex(range(numbers.max() + 1))


def group_samples(table: pd.DataFrame, modalities: tuple[str, ...] | None) -> Samples:
    """`modalities` names those to join; empty stands for all, and None for none."""
    units = table["unit" if "unit" in table else "id"]
    images = pd.DataFrame({"id": table["id"], "unit": units, "group": table.get("group", units)})
    images["modality"] = text_column(table, "modality")
    return Samples(images, () if modalities is None else _modalities(images, modalities))


def lacking(images: pd.DataFrame, modality: str) -> pd.DataFrame:
    """The images of the samples that have none of this modality."""
    return images[~images["unit"].isin(images["unit"][images["modality"] == modality])]


def as_in_training(cases: pd.DataFrame, modalities: tuple[str, ...], unit: str | None) -> pd.DataFrame:
    """The cases with the study's spelling of each modality, pooled by the study's unit as far as known."""
    named = pd.Series(text_column(cases, "modality"), cases.index)
    if len(modalities) == 1 and (modalities == ("",) or (named == "").all()):
        named[:] = modalities[0]
    spellings = {key(name): name for name in modalities}
    units = text_column(cases, "id")
    for column in {None: (), "volume": ("volume",), "patient": ("volume", "patient")}.get(unit, ("unit",)):
        units = np.where(text_column(cases, column) == "", units, text_column(cases, column))
    return cases.assign(unit=units, modality=named.map(lambda name: spellings.get(key(name), name)))


def _modalities(images: pd.DataFrame, wanted: tuple[str, ...]) -> tuple[str, ...]:
    """The ones to use, as the data spells them."""
    present = {key(name): name for name in sorted(set(images["modality"]))}
    if unknown := [name for name in wanted if key(name) not in present]:
        named = [name for name in present.values() if name]
        fix = suggest(unknown[0], named) if named else "Name their column in dataset.columns.modality."
        raise UserError(f"fusion.modalities asks for {unknown[0]}, which no image has. {fix}")
    chosen = dict.fromkeys([present[key(name)] for name in wanted] or present.values())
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
        if units := sorted(set(lacking(images, modality)["unit"])):
            raise UserError(
                f"There is no {modality} image of {first_few(units)}. "
                "Add them, take those cases out of the table, or leave it out of fusion.modalities=[...]."
            )
    return tuple(chosen)
