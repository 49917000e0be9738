"""The `dpverify` process."""

import gc
import sys

from dpverify.cli import USERS_MODULES, main

#: Most objects here last as long as the process, so frequent searches for garbage only cost time.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def run() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        main()
    finally:
        if not any(name.startswith(USERS_MODULES) for name in sys.modules):
            gc.freeze()  # Spares the search at exit, which only users' unclosed files need.


if __name__ == "__main__":
    run()
