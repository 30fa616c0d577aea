"""The confusion matrix, with each case counted once however many trials scored it."""

import numpy as np

from medfold.report.figures.style import LETTER, Plot, canvas, short
from medfold.report.results import Results
from medfold.report.text import part_name, part_suffix

MOST_WRITTEN = 15
"""With more columns than this, their numbers would not be legible."""


def confusion_plot(results: Results, part: str) -> Plot:
    key = results.headline(part)
    counts, shares, headings, *titles = results.task.confusion(results.estimates[key].trials)
    rows, columns = ([short(name, 22) for name in names] for names in (results.task.classes, headings))
    width = float(np.clip(0.4 * len(columns), 2.8, 7))
    height = width if rows == columns else float(np.clip(0.26 * len(rows), 1, 8))
    longest = LETTER * max(map(len, columns))
    slanted = longest > width / len(columns) * 1.1
    left, bottom = 0.5 + 1.1 * LETTER * max(map(len, rows)), 0.55 + slanted * 0.75 * longest
    figure, axes = canvas(width, height, left, bottom)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
    size = min(9, 60 * height / len(rows))
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns, size=min(size, 8))
    for label in axes.get_xticklabels() if slanted else ():
        label.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows, size=size)
    axes.set(ylim=(len(rows), 0), frame_on=False, ylabel=titles[0], xlabel=titles[1])
    axes.tick_params(length=0)
    if len(columns) <= MOST_WRITTEN:
        for (row, column), share in np.ndenumerate(shares):
            text = f"{counts[row, column]:,.0f}"
            text += f"\n{share:.0%}" * bool(height / len(rows) > 0.38 and not np.isnan(share))
            colour = "white" if share > 0.55 else "black"
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, size=8)
    caption = (
        f"Confusion matrix of {results.lead_name}, {part_name(part)} {results.noun(key)}s. One that several "
        "trials scored is shared out among their predictions. Shading is the share of those with that truth."
    )
    return Plot(f"confusion{part_suffix(part)}", caption, figure)
