"""The `dpverify` command, and its exit statuses."""

import os
import sys

from dpverify.core.errors import InputError

PROVED, REFUTED, BAD_INPUT, UNKNOWN, FAULT, INTERRUPTED = 0, 1, 2, 3, 4, 130
#: How the names of the modules that hold users' files begin.
USERS_MODULES = "_user_"


def main(arguments: list[str] | None = None) -> None:
    try:
        from dpverify.cli.application import application  # Ctrl-C may come while it loads.

        application()(arguments, prog_name="dpverify")
    except InputError as error:
        print(f"dpverify: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception as error:
        if os.environ.get("DPVERIFY_DEBUG"):
            import traceback

            traceback.print_exc()
        print(
            f"dpverify: internal fault, {type(error).__name__}: {error}\n"
            "Nothing was decided. Set DPVERIFY_DEBUG=1 for a traceback to report.",
            file=sys.stderr,
        )
        sys.exit(FAULT)
