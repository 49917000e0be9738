"""Keeps account of everything that a certificate has to prove."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from dpverify.core import formula as f
from dpverify.core.algebra.normal import Normaliser
from dpverify.core.algebra.scope import Goal, Scope
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import Value
from dpverify.core.formula import Formula
from dpverify.core.parse import parse
from dpverify.proofs.checker.rules import Rejected as Rejected
from dpverify.proofs.checker.rules import check_goal

Proof: TypeAlias = dict[str, Any]
#: Gets a goal and a note on where it arose.
Prover: TypeAlias = Callable[[Goal, Any], Proof | None]


@dataclass(frozen=True)
class Checked:
    """What was proved, as read from the certificate itself."""

    claim: str
    scope: str
    pairs: int | None = None
    #: What the proof trusts beyond the checker: z3, or a cited theorem.
    rests_on: tuple[str, ...] = ()


class Ledger:
    def __init__(self, prover: Prover | None = None) -> None:
        self._prover = prover
        self._unproved: list[str] = []
        self._rests_on: set[str] = set()

    def need(self, goal: Goal, proofs: dict[str, Proof], origin: Any = None, tag: str = "") -> None:
        """Require `goal`: it is evident, or `proofs` holds a proof under its text."""
        if evident(*goal.sign, goal.scope):
            return
        key = proof_key(goal, tag)
        if key not in proofs and self._prover and (proof := self._prover(goal, origin)):
            proofs[key] = proof
        if key in proofs:
            self._rests_on |= check_goal(goal, proofs[key])
        else:
            self.lacks(f"a proof of {key if len(key) < 200 else key[:200] + '...'}")

    def value(self, formula: Formula, scope: Scope, proofs: dict[str, Proof]) -> Value:
        """The normal form of `formula`, which is required to be defined throughout `scope`."""
        normaliser = Normaliser(scope)
        value = normaliser.value(formula)
        for condition in normaliser.conditions:
            self.need(condition, proofs)
        return value

    def lacks(self, what: str) -> None:
        """Note a gap, and go on: a later goal may yet be refuted."""
        self._unproved.append(what)

    def close(self, checked: Checked) -> Checked:
        if self._unproved:
            more = f" and {len(self._unproved) - 1:,} more" * (len(self._unproved) > 1)
            raise Rejected(f"it lacks {self._unproved[0]}{more}")
        return replace(checked, rests_on=tuple(sorted(self._rests_on)))


def proof_key(goal: Goal, tag: str = "") -> str:
    return f"{goal.sign.formula}{tag}"


def relations(texts: Sequence[str]) -> list[Formula]:
    """The two-sided relations that `texts` spell."""
    found = [parse(text) for text in texts]
    if not isinstance(texts, list) or any(x.kind != "chain" or len(x.args) != 2 for x in found):
        raise Rejected(f"{texts} is not a list of two-sided relations")
    return found


def constants(texts: Mapping[str, str]) -> dict[str, Formula]:
    point = {name: parse(text) for name, text in texts.items()}
    if f.names_in(*point.values()):
        raise Rejected(f"{texts} does not give each variable a number")
    return point


def check_witness(
    given: Sequence[Formula], integers: Sequence[str], point: Mapping[str, Formula]
) -> None:
    """Assumptions that cannot all hold prove nothing, so they must hold at `point`."""
    scope = Scope()
    for relation in given:
        normaliser = Normaliser(scope)
        sign = normaliser.sign(relation.substitute(point))
        if normaliser.conditions or not evident(*sign, scope):
            raise Rejected(f"its witness does not meet the assumption {relation}")
    for name in set(integers) & set(f.names_in(*given)):
        value = Normaliser(scope).value(point[name]).rational
        if value is None or value.denominator != 1:
            raise Rejected(f"its witness does not make {name} an integer")
