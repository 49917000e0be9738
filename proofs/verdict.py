"""What every check returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from dpverify.core.algebra.normal import Normaliser
from dpverify.core.algebra.scope import Scope
from dpverify.core.enclose import Point, digits
from dpverify.core.formula import Formula
from dpverify.core.neighbours import shown
from dpverify.proofs.checker.ledger import Checked
from dpverify.proofs.display import Displayed

Status = Literal["proved", "refuted", "unknown"]


@dataclass(frozen=True)
class Counterexample:
    """A point at which a claim fails.

    `sides` are the two sides of the relation that fails there. For privacy they are the
    probabilities of `outputs` on the two inputs of `pair`.
    """

    point: Point
    sides: tuple[Formula, Formula]
    pair: tuple[Any, Any] | None = None
    outputs: tuple[Any, ...] | None = None

    @property
    def at(self) -> Mapping[str, Any]:
        """Each variable's exact value: a `Fraction`, or SymPy where it is irrational."""
        exact = {x: Normaliser(Scope()).value(value).rational for x, value in self.point.items()}
        return {x: self.point[x]._sympy_() if q is None else q for x, q in exact.items()}

    @property
    def values(self) -> tuple[str, str]:
        """The two sides at the point, with enough digits to tell them apart."""
        return distinct_digits(*self.sides, self.point)

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {
            "at": {name: str(value) for name, value in self.point.items()},
            "sides": [str(side) for side in self.sides],
            "values": list(self.values),
        }
        if self.pair is not None:
            data |= {"pair": _json(self.pair), "outputs": _json(self.outputs)}
        return data


@dataclass(frozen=True, repr=False)
class Verdict(Displayed):
    """True only when proved, so that `assert verdict` fails on anything else."""

    status: Status
    claim: str
    reason: str
    #: The sizes, values and parameter range that the claim covers.
    scope: str = ""
    certificate: dict[str, Any] | None = field(default=None, compare=False)
    counterexample: Counterexample | None = None
    #: The number of ordered adjacent pairs, for a claim about a mechanism.
    pairs: int | None = None
    #: What a proof trusts beyond the checker: z3, or a cited theorem.
    rests_on: tuple[str, ...] = ()

    @classmethod
    def proved(cls, checked: Checked, certificate: dict[str, Any]) -> Verdict:
        reason = f"holds for {checked.scope}" if checked.scope else "holds exactly"
        if checked.rests_on:
            reason += f"; rests on {', '.join(checked.rests_on)}"
        claim, scope = checked.claim, checked.scope
        return cls(
            "proved", claim, reason, scope, certificate, None, checked.pairs, checked.rests_on
        )

    def __bool__(self) -> bool:
        return self.status == "proved"

    def __repr__(self) -> str:
        return f"{self.status}: {self.claim}\n  " + self.reason.replace("\n", "\n  ")

    def to_json(self) -> dict[str, Any]:
        """Everything but the certificate."""
        data = {
            "claim": self.claim,
            "status": self.status,
            "reason": self.reason,
            "scope": self.scope,
            "counterexample": self.counterexample and self.counterexample.to_json(),
            "rests_on": list(self.rests_on),
        }
        return data if self.pairs is None else {**data, "pairs": self.pairs}


def point_text(point: Point) -> str:
    return ", ".join(f"{name} = {value}" for name, value in point.items())


def distinct_digits(left: Formula, right: Formula, point: Point) -> tuple[str, str]:
    for count in (6, 12, 24, 48):
        texts = digits(left, point, count), digits(right, point, count)
        if texts[0] != texts[1]:
            return texts
    return digits(left, point), digits(right, point)


def _json(data: Any) -> Any:
    data = data.tolist() if hasattr(data, "tolist") else data
    if isinstance(data, tuple | list):
        return [_json(item) for item in data]
    finite = not isinstance(data, float) or data - data == 0
    return data if finite and isinstance(data, int | float | str | None) else shown(data)
