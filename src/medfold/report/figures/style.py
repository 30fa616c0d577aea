"""One look for all figures, and their files.

Figures are laid out in inches by hand. Matplotlib's layout engines draw everything an extra time, and
drawing is most of what a small study's report costs.
"""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from medfold.report.figures.fonts import add_fallback_fonts
from medfold.report.table import one_line
from medfold.store.files import write_bytes

# Okabe and Ito's colours, less the yellow that fades on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#777777"
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": ":"}
WIDTH = 4.4
LETTER = 0.068
"""The width of an average letter, in inches."""

_STYLE = {
    "font.size": 9,
    "text.parse_math": False,  # A class name may hold dollar signs.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.5,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # Journals refuse the default, Type 3.
}


@dataclass(frozen=True)
class Plot:
    name: str
    """The stem of its files."""
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Picture:
    caption: str
    png: bytes


@contextmanager
def style() -> Iterator[None]:
    """Make and save figures inside this block."""
    with matplotlib.style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # `fonts` says it more plainly.
        yield


def canvas(
    width: float = 3.6, height: float = 3.0, left: float = 0.72, bottom: float = 0.5
) -> tuple[Figure, Axes]:
    """A figure around axes of this size, with these margins for their labels."""
    size = left + width + 0.15, bottom + height + 0.12
    figure = Figure(size)
    return figure, figure.add_axes((left / size[0], bottom / size[1], width / size[0], height / size[1]))


def canvas_with_legend(labels: list[str]) -> tuple[Figure, Axes]:
    """A canvas with room for `add_legend` below the axes, where it hides no curve."""
    rows = -(-len(labels) // _legend_columns(labels))
    return canvas(bottom=0.6 + 0.17 * rows)


def add_legend(figure: Figure, lines: list[Any], labels: list[str]) -> None:
    figure.legend(lines, labels, loc="lower center", ncols=_legend_columns(labels), columnspacing=1.2)


def look(number: int) -> dict[str, Any]:
    """The colour and dashes of the numbered line."""
    return {
        "color": COLOURS[number % len(COLOURS)],
        "linestyle": ("-", "--", "-.")[number // len(COLOURS) % 3],
    }


def short(text: str, letters: int = 44) -> str:
    """The text, less its middle if it is long: names of variants often differ only at the end."""
    text = one_line(text)
    return text if len(text) <= letters else f"{text[: letters // 2 - 1]}…{text[-letters // 2 :]}"


def wrapped(text: str, letters: int) -> str:
    return textwrap.fill(short(text, 2 * letters - 4), letters)


def save_plot(plot: Plot, folder: Path) -> Picture:
    """Write `<name>.png` and `<name>.pdf`."""
    png, pdf = io.BytesIO(), io.BytesIO()
    # Margins were measured for Latin letters, and others can be twice as wide.
    bounds = "tight" if add_fallback_fonts(plot.figure) else None
    plot.figure.savefig(png, format="png", bbox_inches=bounds, pil_kwargs={"compress_level": 3})
    plot.figure.savefig(pdf, format="pdf", bbox_inches=bounds, metadata={"CreationDate": None})
    write_bytes(folder / f"{plot.name}.png", png.getvalue())
    write_bytes(folder / f"{plot.name}.pdf", pdf.getvalue())
    return Picture(plot.caption, png.getvalue())


def _legend_columns(labels: list[str]) -> int:
    return max(1, min(len(labels), int(WIDTH / (0.45 + 0.9 * LETTER * max(map(len, labels))))))
