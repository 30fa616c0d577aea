"""Loss and validation AUC, epoch by epoch."""

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from medfold.report.figures.style import COLOURS, Plot, add_legend, canvas_with_legend
from medfold.report.results import Results

_SERIES = {"train_loss": "Training loss", "val_loss": "Validation loss", "val_auc": "Validation AUC"}


def learning_plot(results: Results) -> Plot | None:
    histories = [history for trial in results.trials(results.lead) if len(history := trial.history())]
    if not histories:
        return None
    by_epoch = pd.concat(histories).groupby("epoch")[list(_SERIES)]
    middle, lowest, highest = by_epoch.median(), by_epoch.min(), by_epoch.max()
    figure, axes = canvas_with_legend(list(_SERIES.values()))
    lines, marker = [], "o" if len(middle) == 1 else ""
    for name, colour in zip(_SERIES, COLOURS, strict=False):
        axes.fill_between(middle.index, lowest[name], highest[name], color=colour, alpha=0.15, linewidth=0)
        lines += axes.plot(middle.index, middle[name], color=colour, marker=marker)
    add_legend(figure, lines, list(_SERIES.values()))
    # A few wild epochs must not flatten all the others.
    top = max(1.03, 1.1 * np.percentile(np.nan_to_num(middle, posinf=0), 97))
    axes.set(xlabel="Epoch", ylabel="Loss, or AUC", ylim=(0, top))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    spread = f": the median and range of {len(histories)} trials" if len(histories) > 1 else ""
    return Plot("learning_curves", f"Learning curves of {results.lead_name}{spread}.", figure)
