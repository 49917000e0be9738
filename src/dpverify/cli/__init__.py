"""The `dpverify` command. Each module in `commands` is one subcommand.

Those modules import the engines only inside their `run`, which keeps `--help` quick.
"""

import os
import pkgutil
import sys
import traceback
from importlib import import_module

import typer

from dpverify.cli import commands
from dpverify.cli.output import BAD_INPUT, FAULT, INTERRUPTED
from dpverify.core.errors import InputError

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
    for module in pkgutil.iter_modules(commands.__path__):
        command = import_module(f"{commands.__name__}.{module.name}")
        app.command(module.name, **getattr(command, "SETTINGS", {}))(command.run)
    return app


def main(arguments: list[str] | None = None) -> None:
    try:
        application()(arguments, prog_name="dpverify")
    except InputError as error:
        print(f"dpverify: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception as error:
        if os.environ.get("DPVERIFY_DEBUG"):
            traceback.print_exc()
        print(
            f"dpverify: internal fault, {type(error).__name__}: {error}\n"
            "Nothing was decided. Set DPVERIFY_DEBUG=1 for a traceback to report.",
            file=sys.stderr,
        )
        sys.exit(FAULT)
