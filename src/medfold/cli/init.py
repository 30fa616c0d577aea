"""`medfold init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from medfold import api
from medfold.cli.console import progress_display, say
from medfold.cli.options import FileOutput


def init(
    data: Annotated[
        Path, typer.Argument(metavar="FOLDER_OR_TABLE", help="Your images, or their label table.")
    ],
    output: FileOutput = Path("experiment.yaml"),
    label: Annotated[
        str | None,
        typer.Option(help="The column to predict, several joined by commas, or a pattern such as {label}_*."),
    ] = None,
) -> None:
    """Look at your data, and write an experiment file to start from."""
    with progress_display() as observer:
        api.init(data, output, label, observer)
    say(f"\nRead {output}, then run: {shlex.join(['medfold', 'train', f'experiment={output}'])}")
