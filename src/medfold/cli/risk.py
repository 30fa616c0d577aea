"""`medfold risk`."""

from pathlib import Path
from typing import Annotated

import typer

from medfold.cli.console import say
from medfold.cli.nodules import Threshold
from medfold.cli.options import CsvOutput
from medfold.nodules import NOTICE
from medfold.nodules.risk.models import IndigenousRace
from medfold.nodules.stages import DEFAULT_THRESHOLD


def risk(
    table: Annotated[Path, typer.Argument(help="A CSV or xlsx file with a row per person or nodule.")],
    output: CsvOutput = Path("risk.csv"),
    marks: Annotated[Path | None, typer.Option(help="Marks from `medfold nodules`, to join.")] = None,
    threshold: Threshold = DEFAULT_THRESHOLD,
    higher_risk_race: Annotated[
        IndigenousRace | None, typer.Option(help="The group that gets PLCOm2012's disputed coefficient.")
    ] = None,
) -> None:
    """Add PLCOm2012 and Brock lung cancer risks to a table. For research, not for patient care."""
    from medfold.nodules.risk.table import assess_risk

    rows = assess_risk(table, output, marks, threshold, higher_risk_race)
    for model in ("plcom2012", "brock"):
        groups = rows[f"{model}_group"]
        say(f"{model}: {(groups == 'high').sum():,} high risk, {(groups == 'low').sum():,} low risk")
        for reason, count in rows[f"{model}_reason"][groups == ""].value_counts().head(5).items():
            say(f"  {count:,} with no number: {reason}")
    say(f"\nFile: {output}\n{NOTICE}")
