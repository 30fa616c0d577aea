"""Pages of cases, each as original, heat map and overlay."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from medfold.report.figures.style import Plot, save_plot, short, style

CASES_PER_SHEET = 6
_SIDE, _GAP, _CAPTION, _HEADING = 1.9, 0.05, 0.42, 0.28
_OUTLINE = "#00FFAA"


class Panel(NamedTuple):
    picture: np.ndarray
    region: np.ndarray | None
    heat: np.ndarray


def write_sheets(cases: pd.DataFrame, panels: dict[int, Panel], folder: Path) -> pd.Series:
    """Draw the cases that have a panel, by outcome, and return the file that each is in."""
    shown = cases.loc[sorted(panels)]
    pages = shown.groupby("outcome").cumcount() // CASES_PER_SHEET + 1
    names = shown["outcome"].astype(str) + "-" + pages.astype(str)
    with style():
        for name, page in shown.groupby(names):
            save_plot(Plot(str(name), "Grad-CAM", _sheet(page, panels)), folder)
    return names + ".png"


def _sheet(cases: pd.DataFrame, panels: dict[int, Panel]) -> Figure:
    width, height = 3 * _SIDE + 4 * _GAP, _HEADING + len(cases) * (_SIDE + _CAPTION)
    figure = Figure((width, height))
    for column, heading in enumerate(("Original", "Heat map", "Overlay")):
        figure.text(
            (_GAP + column * (_SIDE + _GAP) + _SIDE / 2) / width, 1 - 0.19 / height, heading, ha="center"
        )
    for row, number in enumerate(cases.index):
        panel, bottom = panels[number], height - _HEADING - row * (_SIDE + _CAPTION) - _SIDE
        original, heat, overlay = (
            figure.add_axes((left / width, bottom / height, _SIDE / width, _SIDE / height))
            for left in _GAP + np.arange(3) * (_SIDE + _GAP)
        )
        for axes in (original, overlay):
            axes.imshow(panel.picture, cmap="gray", vmin=0, vmax=255)
            if panel.region is not None and not panel.region.all():
                axes.contour(panel.region, [0.5], colors=_OUTLINE, linewidths=0.6)
        heat.imshow(panel.heat, cmap="inferno", vmin=0, vmax=1)
        overlay.imshow(panel.heat, cmap="inferno", vmin=0, vmax=1, alpha=0.5)
        for axes in (original, heat, overlay):
            axes.set_axis_off()
        figure.text(
            _GAP / width, (bottom - 0.04) / height, _caption(cases.loc[number], panel), va="top", size=8
        )
    return figure


def _caption(case: pd.Series, panel: Panel) -> str:
    label = f"Label: {short(case['label'], 20)}. " if "label" in case else ""
    heat = "Heat for" if panel.heat.any() else "Nothing speaks for"
    return (
        f"{short(case['id'], 90)}\n{label}Predicted: {short(case['predicted'], 20)}. "
        f"{heat} {short(case['explained'], 20)} (p = {case['probability']:.2f})."
    )
