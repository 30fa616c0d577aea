"""The command line: a module per command."""

import sys

import typer

from medfold.cli.audit import audit
from medfold.cli.cache import cache
from medfold.cli.console import complain
from medfold.cli.explain import explain
from medfold.cli.export import export
from medfold.cli.features import features
from medfold.cli.init import init
from medfold.cli.nodules import nodules
from medfold.cli.predict import predict
from medfold.cli.profile import profile
from medfold.cli.report import report
from medfold.cli.reproduce import reproduce
from medfold.cli.risk import risk
from medfold.cli.train import train
from medfold.errors import UserError, is_disk_full

app = typer.Typer(
    help="From a folder of medical images to tables fit for a paper.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_STUDIES = (init, train, audit, reproduce, report)
for command in (*_STUDIES, predict, explain, export, profile, features, nodules, risk, cache):
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="medfold")
    except UserError as error:
        complain(str(error))
        sys.exit(2)
    except OSError as error:
        if is_disk_full(error):
            complain("The disk is full. Free some space and run the same command: finished work is kept.")
        else:
            complain(f"{error}. Check the path and its permissions.")
        sys.exit(2)
