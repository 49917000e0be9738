"""Derivations: prose with checked steps."""

from dpverify.proofs.derivation.derivation import Derivation
from dpverify.proofs.derivation.steps import Context, Result, Step

__all__ = ["Context", "Derivation", "Result", "Step"]
