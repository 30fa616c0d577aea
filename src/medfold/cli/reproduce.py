"""`medfold reproduce`."""

from itertools import groupby
from typing import Annotated

import typer

from medfold import api
from medfold.cli.console import progress_display, say, show_table
from medfold.cli.options import Overrides
from medfold.cli.outcome import show_unfinished


def reproduce(
    table: Annotated[str | None, typer.Argument(metavar="[PAPER/TABLE]", help="A name, or a file.")] = None,
    overrides: Overrides = None,
    quick: Annotated[bool, typer.Option("--quick", help="Try it briefly on generated data.")] = False,
) -> None:
    """Run a published table and set it beside the paper's figures. With no name, list the tables."""
    if table is None:
        say(_listing())
        return
    with progress_display() as observer:
        result = api.reproduce(table, *overrides or [], quick=quick, observer=observer)
    show_table(result.table)
    say(f"Table:  {result.path / result.table.name}.html")
    for study in result.studies:
        say(f"Study:  {study.path}")
    for study in result.studies:
        show_unfinished(study)


def _listing() -> str:
    from medfold.papers.tables import published_tables

    lines = []
    for citation, same in groupby(published_tables(), lambda table: table.citation):
        tables = list(same)
        lines.append(citation)
        for table in tables:
            lines.append(f"  {table.name:<24}{table.layout.title} [{', '.join(table.data) or 'no data'}]")
        data_sets = {name: data for table in tables for name, data in table.data.items()}
        lines += [*(f"  [{name}] {data.title}. {data.get}" for name, data in data_sets.items()), ""]
    usage = "Run one with `medfold reproduce PAPER/TABLE NAME.root=FOLDER`, or try it with --quick."
    return "\n".join([*lines, usage])
