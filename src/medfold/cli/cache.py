"""`medfold cache`."""

from typing import Annotated

import typer

from medfold import api
from medfold.cli.console import say
from medfold.cli.options import ConfigDir, ConfigName, Overrides


def cache(
    overrides: Overrides = None,
    clear: Annotated[bool, typer.Option("--clear", help="Delete all that no study is using.")] = False,
    config_dir: ConfigDir = None,
    config_name: ConfigName = None,
) -> None:
    """Show what the cache holds, or clear it. Name another one with cache=FOLDER."""
    kinds = api.cache(*overrides or [], clear=clear, config_dir=config_dir, config_name=config_name)
    say(f"{kinds.attrs['folder']} holds {kinds['mb'].sum():,.1f} MB.")
    for kind, size, used in kinds.itertuples(index=False):
        say(
            f"  {kind:14}{size:10,.1f} MB"
            + f", {used:,.1f} MB of it kept for unfinished studies" * (used > 0)
        )
