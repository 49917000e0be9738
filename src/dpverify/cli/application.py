"""Makes a subcommand of each module in `commands`.

Those modules import the engines only inside their `run`, which keeps `--help` quick.
"""

import pkgutil
from importlib import import_module
from typing import Annotated

import typer

from dpverify.cli import commands

_HELP = """Verify differential privacy symbolically: mechanisms, formulas and derivations.

Exit status: 0 all proved, 1 something refuted, 2 bad input, 3 something unknown, 4 a fault of ours.
"""


def application() -> typer.Typer:
    app = typer.Typer(
        help=_HELP,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_own_options)
    for module in pkgutil.iter_modules(commands.__path__):
        command = import_module(f"{commands.__name__}.{module.name}")
        app.command(module.name, **getattr(command, "SETTINGS", {}))(command.run)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"dpverify {version('dpverify')}")
        raise typer.Exit


def _own_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Typer reads the options that precede a subcommand from this signature."""
