"""A mechanism traced over a whole neighbour space, and the certificates that come of it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.polynomial import ONE, Monomial, Poly
from dpverify.core.algebra.value import ZERO, Value, of_term
from dpverify.core.algebra.writing import written
from dpverify.core.deadline import within
from dpverify.core.errors import InputError, Undecided
from dpverify.core.neighbours import Neighbours
from dpverify.proofs.checker import FORMAT, check
from dpverify.proofs.checker.ledger import Prover, Rejected
from dpverify.proofs.checker.mechanisms import claim_text, scope_text
from dpverify.proofs.checker.sweep import Comparison
from dpverify.proofs.setting import Setting
from dpverify.proofs.tracing import Case, Fork, Progress, leaves, require_complete, trace
from dpverify.proofs.verdict import Counterexample, Status, Verdict

DEFAULT_TIMEOUT = 600.0
_INEXACT = (
    "; near(x) is a float that is known only to 4 ulps. To make it exact, compute it from a "
    'parameter and fix that, as in np.exp(eps) with at={"eps": 1}'
)


class Survey:
    """Tracing happens once, on first use, however many claims are then judged."""

    def __init__(
        self, setting: Setting, neighbours: Neighbours, progress: Progress | None = None
    ) -> None:
        if not isinstance(neighbours, Neighbours):
            raise InputError(
                f"neighbours={neighbours!r} must come from replace_one, add_remove, each_within "
                "or pairs."
            )
        self.setting, self.space, self.inputs = setting, neighbours, neighbours.inputs
        self._progress = progress

    @cached_property
    def tree(self) -> Fork | Case:
        return trace(self.setting, self.inputs, self._progress)

    @cached_property
    def cases(self) -> list[Case]:
        return list(leaves(self.tree))

    @cached_property
    def outputs(self) -> list[Any]:
        found = (y for case in self.cases for law in case.laws for y in law.masses)
        return in_order(dict.fromkeys(found))

    @property
    def cross_check(self) -> str:
        return next(case.cross_check for case in self.cases if case.cross_check)

    def masses(self, case: Case, comparison: Comparison) -> tuple[Value, Value]:
        a, b, output = comparison
        p, q = (case.laws[i].masses.get(self.outputs[output], ZERO) for i in (a, b))
        return p, q

    def header(self, kind: str, **claim: str) -> dict[str, Any]:
        """What a certificate claims, without its proof."""
        setting = self.setting
        return {
            "format": FORMAT,
            "kind": kind,
            "mechanism": setting.mechanism.name,
            **claim,
            "parameters": list(setting.parameters),
            "given": [str(condition) for condition in setting.given],
            "at": {name: str(value) for name, value in setting.at.items()},
            "neighbours": self.space.to_json(),
        }

    def verdict(
        self,
        status: Status,
        header: dict[str, Any],
        reason: str,
        counterexample: Counterexample | None = None,
    ) -> Verdict:
        """A verdict other than "proved"."""
        claim, scope = claim_text(header), scope_text(header, self.space)
        return Verdict(status, claim, reason, scope, None, counterexample, self.space.pair_count)

    def judge(
        self, header: dict[str, Any], timeout: float | None, work: Callable[[], Verdict]
    ) -> Verdict:
        """The result of `work`, or "unknown" with the reason why there is none."""
        try:
            return within(timeout, work)
        except Undecided as problem:
            reason = str(problem)
            return self.verdict("unknown", header, reason + _INEXACT * ("near(" in reason))

    def certify(
        self,
        header: dict[str, Any],
        prover: Prover,
        extra: Callable[[Case], dict[str, Any]] = lambda case: {},
    ) -> Verdict:
        """Have the checker replay the closed forms, with what `extra` adds to each case."""

        def encode(node: Fork | Case) -> dict[str, Any] | None:
            if isinstance(node, Case):
                return None if node.failure else {**self._table(node), **extra(node)}
            branches = {"then": encode(node.then), "else": encode(node.otherwise)}
            return {"split": str(node.condition), "proofs": {}, **branches}

        certificate = {
            **header,
            "witness": {name: str(value) for name, value in self.setting.witness.items()},
            "outputs": [repr(output) for output in self.outputs],
            "cases": encode(self.tree),
        }
        try:
            return Verdict.proved(check(certificate, prover), certificate)
        except Rejected as problem:
            require_complete(self.tree)
            raise Undecided(
                f"no counterexample was found, and the proof is not complete: {problem}"
            ) from None

    def _table(self, case: Case) -> dict[str, Any]:
        """The closed forms, with each distinct monomial, sum, mass and law written once."""
        position = {output: i for i, output in enumerate(self.outputs)}
        monomials: dict[Monomial, int] = {}
        sums: dict[Poly, int] = {}
        masses: dict[Value, int] = {}
        laws: dict[tuple[tuple[int, int], ...], int] = {}
        inputs = []
        for law in case.laws:
            row = ((position[y], masses.setdefault(p, len(masses))) for y, p in law.masses.items())
            inputs.append(laws.setdefault(tuple(sorted(row)), len(laws)))
        quotients = []
        for top, bottom in masses:
            if any(c < 0 for _, c in bottom) and case.region.truth(Value(bottom, ONE), "<"):
                top, bottom = poly.scaled(top, -1), poly.scaled(bottom, -1)
            quotients.append([sums.setdefault(p, len(sums)) for p in (top, bottom)])
        for m in sorted({m for p in sums for m, _ in p}, key=lambda m: m.key):
            monomials[m] = len(monomials)
        return {
            "monomials": [str(written(of_term(m))) for m in monomials],
            "sums": [[[c, m] for m, c in sorted((monomials[m], c) for m, c in p)] for p in sums],
            "masses": quotients,
            "laws": [[list(entry) for entry in row] for row in laws],
            "inputs": inputs,
            "proofs": {},
        }


def in_order(outputs: Any) -> list[Any]:
    """Sorted if they can be, and otherwise as they came."""
    try:
        return sorted(outputs)
    except TypeError:
        return list(outputs)
