"""The external sets that a model cannot score, for want of a column, of masks or of a modality."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from medfold.config.schema.fusion import Fusion
from medfold.config.schema.preprocess import Preprocess
from medfold.data.cases import FEATURE, is_external, text_column
from medfold.data.text import key
from medfold.errors import first_few
from medfold.learners.fusion.columns import find_values


def unscored_sets(table: pd.DataFrame, fusion: Fusion, preprocess: Preprocess | None) -> dict[str, str]:
    """Each such set's part, with what it lacks."""
    external = is_external(table)
    main, sets = table[~external], table[external].groupby(text_column(table, "partition")[external])
    lacking = {str(part): list(_lacking(main, cases, fusion, preprocess)) for part, cases in sets}
    return {part: " and ".join(needs) for part, needs in lacking.items() if needs}


def scored_rows(table: pd.DataFrame, unscored: Collection[str]) -> tuple[np.ndarray, np.ndarray]:
    """The rows that can be scored, and each row's place among them.

    The others get a neighbour's place, so that folds can go on counting the whole table's rows.
    """
    scored = ~np.isin(text_column(table, "partition"), list(unscored))
    return np.flatnonzero(scored), np.maximum(scored.cumsum() - 1, 0)


def _lacking(
    main: pd.DataFrame, cases: pd.DataFrame, fusion: Fusion, preprocess: Preprocess | None
) -> Iterator[str]:
    def absent(*columns: str) -> bool:
        in_main, in_cases = (
            any((text_column(part, name) != "").any() for name in columns) for part in (main, cases)
        )
        return in_main and not in_cases

    needs_region = preprocess and (preprocess.crop or preprocess.tint)
    if ("radiomics" in fusion.blocks and absent("mask")) or (needs_region and absent("mask", "x")):
        yield "masks"
    if columns := [name for name in fusion.clinical if find_values(cases, name).isna().all()]:
        yield f"the column {first_few(columns)}"
    if "table" in fusion.blocks and (
        names := [name for name in main if name.startswith(FEATURE) and absent(name)]
    ):
        yield f"the features {first_few(name.removeprefix(FEATURE) for name in names)}"
    present = set(map(key, set(text_column(cases, "modality"))))
    wanted = fusion.modalities or sorted(set(text_column(main, "modality")) - {""})
    if fusion.blocks and (modalities := [name for name in wanted if key(name) not in present]):
        yield f"the modality {first_few(modalities)}"
