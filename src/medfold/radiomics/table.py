"""Radiomics features for a table of cases: in parallel, and cached by content."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from medfold.config.schema.radiomics import Radiomics
from medfold.data.cache import Progress, fill, keys_of
from medfold.data.rows import rows_of
from medfold.errors import UserError, first_few
from medfold.radiomics.extraction import extract
from medfold.radiomics.measure import Result, content_keys, measure
from medfold.store.cache.results import CachedResults, filling
from medfold.store.files import key_of

VERSION = 1
"""Rises whenever the same pixels and settings would give other features. Trials depend on it too."""
ROW_EFFORT = 100
"""Measuring a region takes about as long as reading this many pictures."""


class FeatureTable(NamedTuple):
    features: pd.DataFrame
    """`id`, then a column per feature; a row for each case that was not skipped, in the cases' order."""
    skipped: dict[str, str]
    """The other ids, each with its reason."""


def feature_table(
    table: pd.DataFrame,
    settings: Radiomics,
    cache: Path,
    progress: Progress | None = None,
    *,
    mask_column: str = "mask",
    perturb_seed: int | None = None,
) -> FeatureTable:
    """The features of each case inside the mask that `mask_column` names.

    With `perturb_seed`, every outline is first moved as another reader might draw it. A case with no
    usable region is skipped; files that cannot be used raise one error.
    """
    if mask_column not in table:
        raise UserError(
            f"Radiomics features need masks, and the cases have no `{mask_column}` column. "
            "Name the label table's column of mask files with dataset.columns.mask=NAME."
        )
    rows = rows_of(table.assign(mask=table[mask_column]))
    masked = [row for row in rows if row.mask]
    # Features are found by content, and the content by the files' stamps, so a second run reads no image.
    contents = CachedResults(cache, "radiomics", "contents", keys_of(masked))
    _require_sound(fill([contents], content_keys, masked))
    results = CachedResults(cache, "radiomics", [VERSION, settings, perturb_seed], contents.values())
    function = partial(measure, settings, perturb_seed)
    _require_sound(fill([results], function, masked, progress, row_effort=ROW_EFFORT))
    found = dict(zip(masked, results.values(), strict=True))
    by_id = {id: found.get(row, "no mask") for id, row in zip(table["id"], rows, strict=True)}
    return _assemble(by_id, _names(settings, cache))


def _names(settings: Radiomics, cache: Path) -> list[str]:
    names = CachedResults(cache, "radiomics", [VERSION, settings], [key_of(b"names")])
    with filling(names):
        if names.missing:
            names.add(0, list(extract(np.zeros((2, 2)), np.ones((2, 2)), settings=settings)))
    return names.values()[0]


def _require_sound(faults: dict[int, str]) -> None:
    if lines := [f"\n  {fault}" for fault in dict.fromkeys(faults.values())]:
        raise UserError(f"Cannot compute radiomics features from:{first_few(lines)}")


def _assemble(results: dict[str, Result], names: list[str]) -> FeatureTable:
    measured = {id: result for id, result in results.items() if isinstance(result, bytes)}
    features = pd.DataFrame(
        np.frombuffer(bytearray().join(measured.values())).reshape(-1, len(names)), columns=names
    )
    features.insert(0, "id", list(measured))
    return FeatureTable(features, {id: result for id, result in results.items() if isinstance(result, str)})
