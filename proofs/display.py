"""The one way up to `dpverify.reports`, which imports this package and so is bound late."""

from importlib import import_module
from typing import Any


def reports() -> Any:
    """The `dpverify.reports` package, imported only when something is to be typeset."""
    return import_module("dpverify.reports")


class Displayed:
    """Inherit from this to be typeset in Jupyter. `reports.notebook` has each class's layout."""

    def _repr_html_(self) -> str:
        return str(reports().notebook_html(self))
