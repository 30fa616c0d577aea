"""What the terminal shows. Users' text is printed as it is, never as markup."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from medfold.observer import Observer

if TYPE_CHECKING:
    from rich.progress import Progress

    from medfold.report.table import Table


def say(message: str) -> None:
    typer.echo(message)


def complain(message: str) -> None:
    typer.echo(f"{typer.style('Error:', fg='red', bold=True)} {message}", err=True)


def show_table(table: "Table") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column
    from rich.table import Table as Grid

    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    columns = (Column(name, overflow="fold") for name in table.header)
    grid = Grid(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in table.rows:
        grid.add_row(*row)
    console.print(f"\n{table.title}", style="bold")
    console.print(grid)
    console.print("\n".join(["", *table.notes, ""]), style="dim")


@contextmanager
def progress_display() -> Iterator[Observer]:
    """One line that shows the current activity and its time left, and is gone afterwards."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    columns = TextColumn("{task.description}"), BarColumn(), TimeRemainingColumn()
    with Progress(
        *columns, console=console, transient=True, speed_estimate_period=600, disable=not console.is_terminal
    ) as progress:
        yield _Display(progress)


class _Display(Observer):
    def __init__(self, progress: "Progress") -> None:
        self._progress, self._stage = progress, ""

    def say(self, message: str) -> None:
        self._progress.stop()
        say(message)
        self._progress.start()

    def progress(self, activity: str, done: float = 0, total: float | None = None) -> None:
        stage = activity.partition(":")[0]
        if stage != self._stage:
            self._stage = stage
            for task in self._progress.task_ids:
                self._progress.remove_task(task)
            self._progress.add_task(activity, total=total, completed=int(done))
        self._progress.update(self._progress.task_ids[0], description=activity, completed=done, total=total)
