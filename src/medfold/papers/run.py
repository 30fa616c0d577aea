"""From a table's name to its files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name

import msgspec
import pandas as pd

from medfold.config.request import Request
from medfold.errors import UserError, suggest
from medfold.observer import Observer
from medfold.papers.cells import fill
from medfold.papers.data import data_notes, missing_data
from medfold.papers.measure.measured import MEASUREMENTS, Measured, Order
from medfold.papers.tables import PublishedTable
from medfold.papers.write import figures_table, published_table, write_files
from medfold.report.figures.style import Plot
from medfold.report.table import Table
from medfold.store.publish import publish
from medfold.study.result import Study
from medfold.study.trials import slug


@dataclass(frozen=True)
class Reproduction:
    path: Path
    table: Table
    figures: pd.DataFrame
    """A line for each cell: `row`, `column`, `published`, `ours` and `difference`."""
    studies: list[Study]


def run_table(
    table: PublishedTable, words: Sequence[str], quick: bool, command: str, observer: Observer
) -> Reproduction:
    requests = {name: table.request(part, words, quick) for name, part in table.parts.items()}
    output = next(iter(requests.values())).config.output
    ready, notes = _with_data(table, requests, observer)
    sources: dict[str, Measured] = {}
    studies: list[Study] = []
    for name, request in ready.items():
        part = table.parts[name]
        if output and name != next(iter(table.parts)):
            request = replace(
                request, config=msgspec.structs.replace(request.config, output=f"{output}/{name}")
            )
        order = Order(request, quick, command, observer, studies)
        measure = resolve_name(f"medfold.papers.measure.{MEASUREMENTS[part.source.measure]}")
        sources[name] = measured = measure(order, **part.source.options)
        notes += [*request.caveats, *data_notes(part, request, measured.images), *measured.notes]
        notes += part.paper.notes

    stem, rows = slug(table.name), fill(table.layout, sources)
    folders = (output, *(source.folder for source in sources.values()), f"outputs/{stem}{'-quick' * quick}")
    path = Path(next(filter(None, folders))).expanduser().resolve()
    result = published_table(stem, table.layout, rows, [*notes, *table.layout.notes])
    figures = figures_table(rows)
    with publish(path / f"{stem}.html", "reproduce") as draft:
        write_files(draft, result, figures, _plots(table, sources), table.citation)
    return Reproduction(path, result, figures, studies)


def _with_data(
    table: PublishedTable, requests: Mapping[str, Request], observer: Observer
) -> tuple[dict[str, Request], list[str]]:
    """The sources that can run, and a note on the data that keeps each other one from it."""
    for part in table.parts.values():
        if (measure := part.source.measure) not in MEASUREMENTS:
            raise UserError(f"There is no measurement {measure}. {suggest(measure, MEASUREMENTS)}")
    lacking = {name: missing_data(table.parts[name], request) for name, request in requests.items()}
    missing = {name: table.data[name] for names in lacking.values() for name in names}
    advice = "\n".join(
        f"  {data.title}: {data.get} Then add {name}.root=FOLDER." for name, data in missing.items()
    )
    # A table that leads with a study is pointless without any data; one that leads with a profile is not.
    if next(iter(lacking.values())) and all(lacking[name] for name, part in table.parts.items() if part.data):
        raise UserError(f"{table.name} needs data.\n{advice}\nOr add --quick to try it on generated data.")
    if missing:
        observer.say(f"Part of {table.name} is left out, since it needs more data.\n{advice}")
    ready = {name: request for name, request in requests.items() if not lacking[name]}
    return ready, [f"Not run: what needs {data.title}." for data in missing.values()]


def _plots(table: PublishedTable, sources: Mapping[str, Measured]) -> Iterator[Plot]:
    for name, measured in sources.items():
        for wanted in table.parts[name].source.plots if measured.plots else ():
            if wanted not in measured.plots:
                raise UserError(f"{name} has no plot {wanted}. {suggest(wanted, measured.plots)}")
            if plot := measured.plots[wanted]():
                named = replace(plot, name=f"{slug(name)}_{plot.name}", caption=f"{name}: {plot.caption}")
                yield named if len(table.parts) > 1 else plot
