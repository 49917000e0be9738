"""The yardstick: a careful SymPy script that proves threshold ERM private on 3 records."""

import runpy
from functools import cache
from pathlib import Path

from measure import Measured, measure

SCRIPT = Path(__file__).parents[2] / "shared" / "sympy_baseline.py"
NAME = "SymPy script, 3 records"


@cache
def sympy_baseline() -> Measured | None:
    """Its time without imports, or None where the script is not beside the checkout."""
    if not SCRIPT.exists():
        return None
    is_private = runpy.run_path(str(SCRIPT))["threshold_erm_is_private"]
    return measure(lambda: is_private(3))
