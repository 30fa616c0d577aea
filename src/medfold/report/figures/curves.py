"""ROC, precision-recall, calibration and decision curves, at the level of the headline."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from medfold.evaluation.arrays import ratio, sigmoid
from medfold.evaluation.curves import calibration_curve, net_benefit, precision_curve, roc_curve
from medfold.evaluation.estimate import Estimate
from medfold.report.figures.style import GUIDE, Plot, add_legend, canvas_with_legend, look, short
from medfold.report.results import Results
from medfold.report.text import mean_of, part_name, part_suffix

MOST_VARIANTS, MOST_CLASSES = 5, 21
_GRID = np.linspace(0, 1, 501)
_THRESHOLDS = np.linspace(0.01, 0.99, 99)
_SQUARE = {"xlim": (-0.01, 1.01), "ylim": (-0.01, 1.01)}


@dataclass(frozen=True)
class Line:
    """One class of one variant."""

    label: str
    estimate: Estimate
    column: int

    def averaged(self, curve: Callable[..., np.ndarray]) -> np.ndarray:
        """The trials' curves weighted by their size, so that the area is the figure that the tables give."""
        pairs = [(t.truth[:, self.column], t.log_odds[:, self.column]) for t in self.estimate.trials.values()]
        curves = np.stack([curve(*pair, _GRID) for pair in pairs])
        sizes = np.array([np.count_nonzero(~np.isnan(truth)) for truth, _ in pairs])
        return ratio(sizes @ np.nan_to_num(curves), sizes @ ~np.isnan(curves))

    def pooled(self) -> tuple[np.ndarray, np.ndarray]:
        """The truth and the probabilities of all trials."""
        trials = self.estimate.trials.values()
        truth = np.concatenate([trial.truth[:, self.column] for trial in trials])
        return truth, sigmoid(np.concatenate([trial.log_odds[:, self.column] for trial in trials]))


def curve_plots(results: Results, part: str) -> Iterator[Plot]:
    lines, subject = _lines(results, part)
    cases = f"{part_name(part)} {results.noun(results.headline(part))}s"
    drawings = {
        "roc": (_roc, "ROC curves with their AUC"),
        "precision_recall": (_precision, "Precision-recall curves with average precision"),
        "calibration": (_calibration, "Calibration in 10 bins; on the dotted line, probabilities are right"),
        "decision_curve": (_decision, "Decision curves; dotted lines treat everyone, or no one"),
    }
    for name, (draw, caption) in drawings.items():
        yield Plot(name + part_suffix(part), f"{caption}. {subject}, {cases}.", draw(lines))


def _lines(results: Results, part: str) -> tuple[list[Line], str]:
    """A line for each variant if there is a positive class, else for each class of the leading variant."""
    classes, positive = results.task.classes, results.task.positive_index
    headline = results.headline(part)
    if positive is None:
        estimate = results.estimates[headline]
        lines = [Line(short(name), estimate, column) for column, name in enumerate(classes[:MOST_CLASSES])]
        which = "Each class" if len(lines) == len(classes) else f"Each of the first {len(lines)} classes"
        return lines, f"{which} against the rest, for {results.lead_name}"
    models = list(dict.fromkeys([results.lead, *results.with_role("model")]))
    controls = [name for name in results.with_role("control") if name not in ("majority", results.lead)]
    keys = [key for key in results.keys(models[:MOST_VARIANTS] + controls) if key[1:] == headline[1:]]
    lines = [Line(short(results.label(key.variant)), results.estimates[key], positive) for key in keys]
    which = f" with {MOST_VARIANTS} of the variants" * (len(models) > MOST_VARIANTS)
    return lines, f"Detection of {classes[positive]}{which}"


def _draw(
    lines: list[Line],
    points: list[tuple[np.ndarray, np.ndarray]],
    metric: str | None = None,
    marker: str = "",
) -> tuple[Figure, Axes]:
    labels = [
        f"{line.label} ({mean_of(line.estimate, metric, line.column)})" if metric else line.label
        for line in lines
    ]
    figure, axes = canvas_with_legend(labels)
    drawn = [
        axes.plot(x, y, marker=marker, markersize=3, zorder=3 - number / 100, **look(number))[0]
        for number, (x, y) in enumerate(points)
    ]
    add_legend(figure, drawn, labels)
    return figure, axes


def _roc(lines: list[Line]) -> Figure:
    points = [(np.append(0, _GRID), np.append(0, line.averaged(roc_curve))) for line in lines]
    figure, axes = _draw(lines, points, "auc")
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.set(xlabel="1 - specificity", ylabel="Sensitivity", **_SQUARE)
    return figure


def _precision(lines: list[Line]) -> Figure:
    figure, axes = _draw(
        lines, [(_GRID, line.averaged(precision_curve)) for line in lines], "average_precision"
    )
    axes.set(xlabel="Recall (sensitivity)", ylabel="Precision", **_SQUARE)
    return figure


def _calibration(lines: list[Line]) -> Figure:
    figure, axes = _draw(lines, [calibration_curve(*line.pooled()) for line in lines], marker="o")
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.set(xlabel="Predicted probability", ylabel="Observed share", **_SQUARE)
    return figure


def _decision(lines: list[Line]) -> Figure:
    pooled = [line.pooled() for line in lines]
    figure, axes = _draw(lines, [(_THRESHOLDS, net_benefit(*pair, _THRESHOLDS)) for pair in pooled])
    truths = {line.column: truth for line, (truth, _) in zip(lines, pooled, strict=True)}
    everyone = [net_benefit(truth, np.ones(len(truth)), _THRESHOLDS) for truth in truths.values()]
    for number, benefit in enumerate(everyone):
        axes.plot(
            _THRESHOLDS, benefit, **GUIDE | ({"color": look(number)["color"]} if len(truths) > 1 else {})
        )
    axes.plot([0, 1], [0, 0], **GUIDE)
    top = np.nanmax(np.append(everyone, 0.01))
    axes.set(xlabel="Threshold probability", ylabel="Net benefit", xlim=(0, 1), ylim=(-0.15 * top, 1.1 * top))
    return figure
