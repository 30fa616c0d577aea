"""Each variant's AUC with its interval, one below the other."""

from collections.abc import Collection

from matplotlib.ticker import MaxNLocator

from medfold.evaluation.estimate import Estimate
from medfold.report.figures.style import COLOURS, GREY, LETTER, Plot, canvas, wrapped

MOST_ROWS = 40


def comparison_plot(
    name: str, scope: str, estimates: dict[str, Estimate], controls: Collection[str] = ()
) -> Plot:
    """`estimates` are keyed by their labels; those in `controls` are grey, and are always shown."""
    models = [label for label in estimates if label not in controls]
    shown = [*models[:MOST_ROWS], *controls]
    labels = [wrapped(label, 26) for label in shown]
    letters = max(len(line) for label in labels for line in label.split("\n"))
    left = 0.25 + 1.05 * LETTER * letters
    figure, axes = canvas(max(4.25 - left, 2.6), 0.34 * len(shown) + 0.2, left)
    for row, label in enumerate(shown):
        estimate, colour = estimates[label], GREY if label in controls else COLOURS[0]
        axes.plot(estimate.bounds("auc"), [row, row], color=colour)
        axes.plot(estimate.value("auc"), row, "o", color=colour, markersize=5)
        if len(seeds := estimate.by_seed[:, *estimate.cell("auc")]) > 1:
            axes.plot(seeds, [row + 0.25] * len(seeds), "|", color=COLOURS[1], markersize=5)
    axes.set_yticks(range(len(shown)), labels)
    axes.set(xlabel="AUC", ylim=(len(shown) - 0.4, -0.6), axisbelow=True)
    axes.set_xlim(right=min(axes.get_xlim()[1], 1.005))
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.grid(axis="x", color="#E5E5E5")
    caption = f"AUC with its 95% interval, {scope}."
    if any(len(estimates[label].by_seed) > 1 for label in shown):
        caption += " The ticks below a line are its seeds."
    if len(models) > MOST_ROWS:
        caption += f" The first {MOST_ROWS} of {len(models)} variants are shown."
    return Plot(name, caption, figure)
