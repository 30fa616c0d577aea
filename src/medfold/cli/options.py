"""The arguments that commands share."""

from pathlib import Path
from typing import Annotated

import typer

Overrides = Annotated[
    list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Settings, in Hydra's grammar.")
]
Multirun = Annotated[
    bool, typer.Option("--multirun", "-m", help="Commas, range(), glob() and interval() sweep.")
]
ConfigDir = Annotated[
    Path | None, typer.Option("--config-dir", "-cd", help="A folder of your own YAML files.")
]
ConfigName = Annotated[str | None, typer.Option("--config-name", "-cn", help="A YAML file to start from.")]
StudyDir = Annotated[Path, typer.Argument(metavar="DIR", help="A finished study.")]
Variant = Annotated[str | None, typer.Option(help="In a sweep, in place of each fold's winner.")]
Fold = Annotated[int | None, typer.Option(help="Only this fold's model, counted from 0.")]
Root = Annotated[Path | None, typer.Option(help="Where a table's images are; by default beside it.")]
TrustCode = Annotated[bool, typer.Option("--trust-code", help="Run the code that a stored study names.")]
CsvOutput = Annotated[Path, typer.Option("--output", "-o", help="The CSV file to write.")]
FileOutput = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
