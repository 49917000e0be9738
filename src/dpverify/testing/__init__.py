"""Assertions and a pytest plug-in for formulas.

Every pytest run imports this package, so names load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dpverify.testing.assertions import assert_equivalent as assert_equivalent
    from dpverify.testing.assertions import assert_private as assert_private
    from dpverify.testing.assertions import assert_proved as assert_proved
    from dpverify.testing.labels import formula_in as formula_in
    from dpverify.testing.matching import assert_matches as assert_matches
    from dpverify.testing.pins import Formulas as Formulas

_HOMES = {
    "Formulas": "pins",
    "assert_equivalent": "assertions",
    "assert_matches": "matching",
    "assert_private": "assertions",
    "assert_proved": "assertions",
    "formula_in": "labels",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dpverify.testing' has no attribute {name!r}")
    return getattr(import_module(f"dpverify.testing.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
