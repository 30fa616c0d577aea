"""Fills a table's layout: each cell with the published figure and ours."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

import msgspec

from medfold.data.text import column_key
from medfold.papers.measure.measured import Figure, Measured
from medfold.papers.schema import Layout, Select, TableRow
from medfold.report.text import UNDEFINED

NONE = "n/a"


@dataclass(frozen=True)
class Cell:
    row: str
    column: str
    select: Select
    printed: str
    """The published figure, as the paper prints it."""
    figure: Figure | None
    lacking: str
    """What stands in the place of our figure if there is none."""

    @property
    def published(self) -> float:
        """The number that the printed figure starts with. A bound such as `<0.05` is none."""
        number = re.match(r"[-+]?\d*\.?\d+", self.printed)
        return float(number[0]) if number else math.nan

    @property
    def ours(self) -> float:
        return self.figure.value * (self.select.scale or 1) if self.figure else math.nan

    @property
    def texts(self) -> list[str]:
        """Published, ours, and ours minus published."""
        difference = math.nan if self.select.show == "p" else self.ours - self.published
        gap = NONE if math.isnan(difference) else f"{difference:+z.{self._decimals}f}"
        return [self.printed or NONE, self._text(self.figure) if self.figure else self.lacking, gap]

    @property
    def _decimals(self) -> int:
        return 3 if self.select.decimals is None else self.select.decimals

    def _text(self, figure: Figure) -> str:
        if math.isnan(figure.value):
            return figure.words or UNDEFINED
        if self.select.show == "p" and figure.value < 0.001:
            return "<0.001"
        numbers = (figure.value, figure.sd, *figure.interval)
        text, sd, low, high = (f"{each * (self.select.scale or 1):z.{self._decimals}f}" for each in numbers)
        if self.select.spread in ("sd", "t") and not math.isnan(figure.sd):
            text += f" ± {sd}"
        if self.select.spread in ("t", "bootstrap") and not math.isnan(figure.interval[0]):
            text += f" [{low}, {high}]"
        return f"{text} ({figure.label})" if figure.label else text


def fill(layout: Layout, sources: Mapping[str, Measured]) -> list[list[Cell]]:
    """The cells, row by row. `sources` lacks those that were not run."""
    table = []
    for label, row in _with_own_classes(layout, sources).items():
        printed = row.published.split("|") if row.published else [""] * len(layout.columns)
        cells = []
        for (heading, column), text in zip(layout.columns.items(), printed, strict=True):
            select = _joined(layout.select, row, column)
            source = sources.get(select.source or next(iter(layout.sources)))
            figure = source.figure(select) if source and not select.absent else None
            lacking = "not built" if select.absent else NONE if source else "not run"
            cells.append(Cell(label, heading, select, text.strip(), figure, lacking))
        table.append(cells)
    return table


def _joined(*selects: Select) -> Select:
    choices = {key: value for select in selects for key, value in msgspec.to_builtins(select).items()}
    choices.pop("published", None)
    return msgspec.convert(choices, Select)


def _with_own_classes(layout: Layout, sources: Mapping[str, Measured]) -> dict[str, TableRow]:
    """Where rows are classes, other data's classes get rows of their own, after the paper's."""
    by_class = [label for label, row in layout.rows.items() if row.class_]
    named = {column_key(str(layout.rows[label].class_)) for label in by_class}
    others = [name for source in sources.values() for name in source.classes if column_key(name) not in named]
    rows = {}
    for label, row in layout.rows.items():
        rows[label] = row
        if by_class and label == by_class[-1]:
            for name in others:
                rows[f"{name} (this data)"] = msgspec.structs.replace(row, class_=name, published="")
    return rows
