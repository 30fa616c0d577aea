"""Plots that papers draw from a study, beyond those of its report."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from medfold.report.figures.style import Plot, add_legend, canvas_with_legend, look, short
from medfold.report.results import Results
from medfold.report.text import part_name


def by_epoch(column: str, title: str, results: Results) -> Plot:
    models = results.with_role("model")
    labels = [short(results.label(name)) for name in models]
    figure, axes = canvas_with_legend(labels)
    for number, name in enumerate(models):
        histories = pd.concat(trial.history() for trial in results.trials(name))
        curve = histories.reindex(columns=["epoch", column]).groupby("epoch")[column].mean()
        axes.plot(curve.index, curve, marker="o" if len(curve) < 5 else "", **look(number))
    add_legend(figure, list(axes.lines), labels)
    axes.set(xlabel="Epoch", ylabel=title)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    return Plot(column, f"{title} by epoch, as the mean of the trials that reached it.", figure)


def by_fold(metric: str, results: Results) -> Plot:
    parts = [part for part in ("train", "val", "test") if (results.lead, part, "image") in results.estimates]
    labels = [part_name(part).capitalize() for part in parts]
    figure, axes = canvas_with_legend(labels)
    for number, part in enumerate(parts):
        estimate = results.of(results.lead, part)
        folds = estimate.by_fold
        values = [figures[estimate.cell(metric)] for figures in folds.values()]
        axes.plot(np.array(list(folds)) + 1, values, marker="o", **look(number))
    add_legend(figure, list(axes.lines), labels)
    axes.set(xlabel="Fold", ylabel=results.task.metric(metric).label)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    caption = f"{results.task.metric(metric).label} of {results.label(results.lead)} in each fold."
    return Plot(f"{metric}_by_fold", caption, figure)


def auc_by_size(results: Results) -> Plot:
    models = results.with_role("model")
    labels = [short(results.label(name)) for name in models]
    figure, axes = canvas_with_legend(labels)
    points = []
    for number, name in enumerate(models):
        estimate = results.of(name)
        millions = (results.trials(name)[0].record().parameters or 0) / 1e6
        colour = look(number)["color"]
        axes.vlines(millions, *estimate.bounds("auc"), color=colour, linewidth=1)
        points += axes.plot(millions, estimate.value("auc"), "o", color=colour)
    add_legend(figure, points, labels)
    axes.set(xlabel="Parameters (millions)", ylabel="Test AUC", xlim=(0, None))
    return Plot("auc_by_size", "Test AUC, with its 95% interval, against the network's size.", figure)


PLOTS: dict[str, Callable[[Results], Plot]] = {
    "train_loss": partial(by_epoch, "train_loss", "Training loss"),
    "val_loss": partial(by_epoch, "val_loss", "Validation loss"),
    "val_f1": partial(by_epoch, "val_f1", "Validation F1"),
    "lr": partial(by_epoch, "lr", "Learning rate"),
    **{f"{metric}_by_fold": partial(by_fold, metric) for metric in ("accuracy", "auc", "cross_entropy")},
    "auc_by_size": auc_by_size,
}
