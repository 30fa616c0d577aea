"""The FROC curve of a nodule detector."""

from collections.abc import Mapping

import numpy as np

from medfold.nodules.froc import CPM_RATES, Froc
from medfold.report.figures.style import Plot, add_legend, canvas_with_legend, look, short


def froc_plot(curves: Mapping[str, Froc]) -> Plot | None:
    """Scans with no nodule have no curve."""
    if any(froc.nodules.empty for froc in curves.values()):
        return None
    labels = [f"{short(name)} (CPM {froc.sensitivities().mean():.3f})" for name, froc in curves.items()]
    figure, axes = canvas_with_legend(labels)
    between = 60
    rates = np.geomspace(CPM_RATES[0], CPM_RATES[-1], between * (len(CPM_RATES) - 1) + 1)
    for number, froc in enumerate(curves.values()):
        sensitivities = froc.sensitivities(rates.tolist())
        axes.plot(rates, sensitivities, marker="o", markersize=3, markevery=between, **look(number))
    add_legend(figure, list(axes.lines), labels)
    axes.set(xscale="log", xlabel="False marks a scan", ylabel="Sensitivity", ylim=(-0.02, 1.02))
    axes.set_xticks(CPM_RATES, [f"{rate:g}" for rate in CPM_RATES])
    axes.minorticks_off()
    return Plot("froc", "FROC by LUNA16's rules. CPM is the mean sensitivity at the seven dots.", figure)
