"""How well heat maps agree with masks and boxes."""

import numpy as np
import pandas as pd

from medfold.report.table import Table

_HEADINGS = {"hit": "Pointing accuracy", "heat_inside": "Heat inside", "iou": "IoU", "region_share": "Chance"}


def measure_overlap(heat: np.ndarray, region: np.ndarray) -> dict[str, float]:
    """`heat` peaks at 1. An empty map misses."""
    hot, total = heat >= 0.5, heat.sum()
    return {
        "hit": float(region[heat == 1].mean()) if total else 0.0,
        "heat_inside": float(heat[region].sum() / total) if total else 0.0,
        "iou": float((hot & region).sum() / (hot | region).sum()),
        "region_share": float(region.mean()),
    }


def overlap_table(cases: pd.DataFrame) -> Table | None:
    """The means over all images that have a mask or box, and over those of each outcome."""
    if "hit" not in cases:
        return None
    measured = cases.dropna(subset="hit")
    groups = dict(list(measured.groupby("outcome")))
    if len(groups) > 1:
        groups["all"] = measured
    rows = [
        [str(name), f"{len(group):,}", *(f"{group[column].mean():.3f}" for column in _HEADINGS)]
        for name, group in groups.items()
    ]
    notes = [
        "Pointing accuracy: the peak lies in the region. Heat inside: the region's share of the heat.",
        "IoU: of the region and the area above half of the peak. Chance: the region's share of the input.",
    ]
    return Table(
        "overlap", "Heat maps against regions", ["Cases", "Images", *_HEADINGS.values()], rows, notes
    )
