"""2.5D: a volume, series or clip becomes a few of its slices."""

from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import pandas as pd

from medfold.config.schema.frames import Frames
from medfold.data.cache import fill, keys_of
from medfold.data.cases import Cases
from medfold.data.rows import Row, rows_of
from medfold.imaging.image import Image
from medfold.imaging.read import PICTURES, may_be_stack
from medfold.imaging.slices import choose_slices
from medfold.store.cache.results import CachedResults, filling


def expand_frames(cases: Cases, frames: Frames, cache: Path) -> Cases:
    """Replace each volume's row by rows for its slices. The choice is cached, as it reads every volume."""
    table = cases.table.reset_index(drop=True)
    undecided = ~table["path"].astype(str).str.lower().str.endswith(PICTURES)
    if "frame" in table:
        undecided &= table["frame"].isna()
    if not undecided.any():
        return cases
    chosen = _choose(rows_of(table[undecided]), frames, cache)
    if not any(chosen):
        return cases

    slices = pd.Series(chosen, table.index[undecided]).reindex(table.index).explode().astype("Int64")
    table, frame = table.loc[slices.index].reset_index(drop=True), slices.reset_index(drop=True)
    table["volume"] = table["id"]
    table["id"] = table["id"].where(frame.isna(), table["id"] + "#" + frame.astype(str))
    table["frame"] = frame.fillna(table["frame"].astype("Int64")) if "frame" in table else frame
    if cases.unit is None:
        table["unit"] = table["volume"]
    return replace(cases, table=table, unit=cases.unit or "volume")


def _choose(rows: list[Row], frames: Frames, cache: Path) -> list[list[int]]:
    """Each row's slices: none for a picture, or for an unreadable file, which `decode` will name."""
    chosen = CachedResults(cache, "frames", frames, keys_of(rows))
    with filling(chosen):
        may_be = lru_cache(may_be_stack)
        for number in chosen.missing:
            if not may_be(rows[number].path, rows[number].member, rows[number].item is not None):
                chosen.add(number, [])
    fill([chosen], partial(_slices, frames), rows)
    return chosen.values(default=[])


def _slices(frames: Frames, image: Image, rows: list[Row]) -> list[tuple[list[int]]]:
    if not image.is_stack:
        return [([],) for _ in rows]
    regions = (row.region(image) if frames.pick == "region" else None for row in rows)
    return [(choose_slices(image, frames.count, region),) for region in regions]
