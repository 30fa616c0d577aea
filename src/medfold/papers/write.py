"""A reproduced table and its files."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from medfold.papers.cells import Cell
from medfold.papers.schema import Layout
from medfold.report.figures.style import Plot, save_plot, style
from medfold.report.formats.write import write_table
from medfold.report.page.html import write_page
from medfold.report.table import Table
from medfold.store.csv import write_csv

KINDS = ("published", "ours", "difference")
WIDEST = 3
"""A table with more columns gets three lines a row, in place of three columns for each."""


def published_table(name: str, layout: Layout, rows: list[list[Cell]], notes: Sequence[str]) -> Table:
    if len(layout.columns) <= WIDEST:
        header = [layout.corner, *(f"{column}: {kind}" for column in layout.columns for kind in KINDS)]
        lines = [[row[0].row, *(text for cell in row for text in cell.texts)] for row in rows]
    else:
        header = [layout.corner, "Figure", *layout.columns]
        lines = [
            ["" if number else row[0].row, kind, *(cell.texts[number] for cell in row)]
            for row in rows
            for number, kind in enumerate(KINDS)
        ]
    cells = [cell for row in rows for cell in row]
    methods = [cell.figure.note for cell in cells if cell.figure]
    absent = [f"Not built: {cell.select.absent}" for cell in cells if cell.select.absent]
    legend = "The difference is ours minus the published figure."
    sentences = dict.fromkeys(filter(None, [*notes, *absent, *methods, legend]))
    return Table(name, layout.title, header, lines, list(sentences))


def figures_table(rows: list[list[Cell]]) -> pd.DataFrame:
    figures = pd.DataFrame(
        [(cell.row, cell.column, cell.published, cell.ours) for row in rows for cell in row],
        columns=["row", "column", "published", "ours"],
    )
    return figures.assign(difference=figures["ours"] - figures["published"])


def write_files(
    folder: Path, table: Table, figures: pd.DataFrame, plots: Iterable[Plot], citation: str
) -> None:
    """`plots` is read inside the figures' style, so it should draw them only then."""
    write_table(table, folder / "tables")
    write_csv(folder / "tables" / f"{table.name}.csv", figures)
    with style():
        pictures = [
            save_plot(replace(plot, name=f"{table.name}_{plot.name}"), folder / "figures") for plot in plots
        ]
    page = folder / f"{table.name}.html"
    write_page(page, title=table.title, answer=[citation], tables=[table], pictures=pictures)
