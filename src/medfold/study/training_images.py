"""`training_images.json`: what new images must share with a study's own."""

from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from medfold.config.schema.frames import Frames
from medfold.data.appearance import Appearance, fit_appearance
from medfold.data.cases import text_column
from medfold.data.cohort import Cohort
from medfold.errors import UserError
from medfold.store.files import write_bytes

FILE = "training_images.json"


class TrainingImages(msgspec.Struct, frozen=True):
    appearance: Appearance | None = None
    slices_by_region: bool = False
    """Masks or points chose the slices of the volumes."""


def write_training_images(cohort: Cohort, frames: Frames, folder: Path) -> None:
    if not cohort.thumbnails:
        return
    splits = cohort.splits
    own = cohort.table["id"].isin(splits["id"][splits["part"].isin(["train", "val"])]).to_numpy()
    cases = cohort.table[own]
    appearance = fit_appearance(cohort.thumbnails.take(own), text_column(cases, "group"))
    by_region = frames.pick == "region" and bool((is_chosen_slice(cases) & has_region(cases)).any())
    write_bytes(folder / FILE, msgspec.json.encode(TrainingImages(appearance, by_region)))


def read_training_images(folder: Path) -> TrainingImages:
    try:
        return msgspec.json.decode((folder / FILE).read_bytes(), type=TrainingImages)
    except FileNotFoundError:  # A table of features has none, and neither have older studies.
        return TrainingImages()
    except msgspec.DecodeError as error:
        raise UserError(
            f"{folder / FILE} is damaged. The study's `medfold train` writes it again."
        ) from error


def is_chosen_slice(cases: pd.DataFrame) -> np.ndarray:
    """Not a picture, and not a slice that a table names."""
    volumes = text_column(cases, "volume")
    return (volumes != "") & (volumes != text_column(cases, "id"))


def has_region(cases: pd.DataFrame) -> np.ndarray:
    """A box or point without a z lies alike in every slice, so it chooses none."""
    return (text_column(cases, "mask") != "") | (text_column(cases, "z") != "")
