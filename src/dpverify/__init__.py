"""Symbolic verification of differential privacy.

Names load on first use, so that importing the package, or its checker, does not import SymPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dpverify.core.boxes import box as box
    from dpverify.core.errors import InputError as InputError
    from dpverify.core.formula import Formula as Formula
    from dpverify.core.latex import read_latex as read_latex
    from dpverify.core.neighbours import add_remove as add_remove
    from dpverify.core.neighbours import each_within as each_within
    from dpverify.core.neighbours import pairs as pairs
    from dpverify.core.neighbours import replace_one as replace_one
    from dpverify.core.typeset import latex as latex
    from dpverify.core.workers import workers as workers
    from dpverify.proofs.claims import prove as prove
    from dpverify.proofs.derivation import Derivation as Derivation
    from dpverify.proofs.mechanisms.delta import smallest_delta as smallest_delta
    from dpverify.proofs.mechanisms.distribution import Distribution as Distribution
    from dpverify.proofs.mechanisms.distribution import distribution as distribution
    from dpverify.proofs.mechanisms.distribution import ratio as ratio
    from dpverify.proofs.mechanisms.questions import check_privacy as check_privacy
    from dpverify.proofs.mechanisms.questions import check_violation as check_violation
    from dpverify.proofs.mechanisms.questions import worst_case as worst_case
    from dpverify.proofs.mechanisms.worst import WorstCase as WorstCase
    from dpverify.proofs.replaying import replay as replay
    from dpverify.proofs.verdict import Counterexample as Counterexample
    from dpverify.proofs.verdict import Verdict as Verdict

_HOMES = {
    "Counterexample": "proofs.verdict",
    "Derivation": "proofs.derivation",
    "Distribution": "proofs.mechanisms.distribution",
    "Formula": "core.formula",
    "InputError": "core.errors",
    "Verdict": "proofs.verdict",
    "WorstCase": "proofs.mechanisms.worst",
    "add_remove": "core.neighbours",
    "box": "core.boxes",
    "check_privacy": "proofs.mechanisms.questions",
    "check_violation": "proofs.mechanisms.questions",
    "distribution": "proofs.mechanisms.distribution",
    "each_within": "core.neighbours",
    "latex": "core.typeset",
    "pairs": "core.neighbours",
    "prove": "proofs.claims",
    "ratio": "proofs.mechanisms.distribution",
    "read_latex": "core.latex",
    "replace_one": "core.neighbours",
    "replay": "proofs.replaying",
    "smallest_delta": "proofs.mechanisms.delta",
    "workers": "core.workers",
    "worst_case": "proofs.mechanisms.questions",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dpverify' has no attribute {name!r}")
    found = globals()[name] = getattr(import_module(f"dpverify.{_HOMES[name]}"), name)
    return found


def __dir__() -> list[str]:
    return __all__
