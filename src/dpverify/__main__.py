"""The `dpverify` process."""

import gc
import sys

from dpverify.cli import USERS_MODULES, main
from dpverify.core.garbage import seldom_collected


def run() -> None:
    with seldom_collected():
        try:
            main()
        finally:
            if not any(name.startswith(USERS_MODULES) for name in sys.modules):
                gc.freeze()  # Spares the search at exit, which only users' unclosed files need.


if __name__ == "__main__":
    run()
