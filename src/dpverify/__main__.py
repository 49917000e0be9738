"""The `dpverify` process."""

import gc

from dpverify.cli import main

#: Most objects here last as long as the process, so frequent searches for garbage only cost time.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def run() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    main()


if __name__ == "__main__":
    run()
