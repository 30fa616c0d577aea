"""Bar and beeswarm plots of SHAP values, by feature and by modality and kind of feature."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from medfold.learners.fusion.inputs import Feature
from medfold.report.figures.style import GUIDE, LETTER, Plot, canvas, look, short

MOST_FEATURES = 20
_BINS = 80
_WIDTH = 3.2


def shap_plots(values: pd.DataFrame, target: str, suffix: str) -> Iterator[Plot]:
    """`values` has the columns of `shap.csv`, for one class."""
    wide = values.pivot(index="case", columns=list(Feature._fields), values=["value", "shap"])
    shap = _by_importance(wide["shap"])
    features = [Feature(*column) for column in shap]
    sources = _by_importance(shap.T.groupby([feature.source for feature in features]).sum().T)
    colours = {source: look(number)["color"] for number, source in enumerate(sorted(sources))}
    top, shap = features[:MOST_FEATURES], shap.iloc[:, :MOST_FEATURES]
    labels, effect = [feature.label for feature in top], f"log-odds of {short(target, 24)}"

    figure = _bars(shap, labels, [colours[feature.source] for feature in top], effect, len(colours))
    legend = [Patch(color=colour, label=short(source, 24)) for source, colour in colours.items()]
    figure.legend(handles=legend, loc="lower right", ncols=2)
    yield Plot(f"shap_bar{suffix}", "The features that matter most.", figure)
    figure = _swarm(shap, labels, effect, wide["value"][shap.columns].rank(pct=True))
    yield Plot(f"shap_beeswarm{suffix}", "Each case's SHAP value for those features.", figure)
    figure = _bars(sources, list(sources), [colours[source] for source in sources], effect)
    yield Plot(f"shap_bar_by_kind{suffix}", "What each modality's kinds of feature add up to.", figure)
    figure = _swarm(sources, list(sources), effect)
    yield Plot(f"shap_beeswarm_by_kind{suffix}", "Those sums for each case.", figure)


def _by_importance(shap: pd.DataFrame) -> pd.DataFrame:
    return shap[shap.abs().sum().sort_values(ascending=False).index]


def _bars(
    shap: pd.DataFrame, labels: Sequence[str], colours: Sequence[str], effect: str, legend: int = 0
) -> Figure:
    figure, axes = _rows(labels, bottom=0.55 + 0.19 * -(-legend // 2))
    axes.barh(range(len(labels)), shap.abs().sum() / len(shap), height=0.7, color=colours)
    axes.set_xlabel(f"Mean absolute SHAP value ({effect})")
    return figure


def _swarm(
    shap: pd.DataFrame, labels: Sequence[str], effect: str, ranks: pd.DataFrame | None = None
) -> Figure:
    figure, axes = _rows(labels, bottom=0.55 if ranks is None else 1.05)
    axes.axvline(0, zorder=0, **GUIDE)
    edges = np.linspace(shap.min(axis=None), shap.max(axis=None), _BINS)
    for row, column in enumerate(shap):
        own = shap[column].dropna()
        place = own.groupby(np.digitize(own, edges)).cumcount().to_numpy()
        offsets = (place + 1) // 2 * (-1) ** place  # 0, -1, 1, -2, 2 within a bin
        heights = row + 0.38 * offsets / max(np.abs(offsets).max(), 4)
        if ranks is None:
            axes.scatter(own, heights, s=6, linewidths=0, color=look(0)["color"])
        else:
            colours = ranks[column][own.index].fillna(0.5)
            axes.scatter(own, heights, s=6, linewidths=0, c=colours, cmap="coolwarm", vmin=0, vmax=1)
    axes.set_xlabel(f"SHAP value ({effect})")
    if ranks is not None:
        height = axes.get_position().height * figure.get_figheight()
        scale = axes.inset_axes((0.2, -0.68 / height, 0.6, 0.08 / height))
        figure.colorbar(axes.collections[0], scale, orientation="horizontal")
        scale.set_xticks([0, 0.5, 1], ["Low", "The feature's value", "High"])
    return figure


def _rows(labels: Sequence[str], bottom: float) -> tuple[Figure, Axes]:
    labels = [short(label, 64) for label in labels]
    left = 0.3 + 0.92 * LETTER * max(map(len, labels))
    figure, axes = canvas(_WIDTH, max(0.23 * len(labels), 1.0), left, bottom)
    axes.set_yticks(range(len(labels)), labels, fontsize=8)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    return figure, axes
