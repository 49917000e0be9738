"""A mechanism traced over a whole neighbour space, and the certificates that come of it."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from functools import cached_property
from typing import Any

from dpverify.core.algebra.value import ZERO, Value
from dpverify.core.boxes import RealSpace
from dpverify.core.deadline import within
from dpverify.core.enclose import Point
from dpverify.core.errors import InputError, Undecided
from dpverify.core.integrals.densities import may_overlap
from dpverify.core.integrals.taylor import EFFORTS
from dpverify.core.neighbours import Neighbours
from dpverify.proofs.checker import FORMAT, check
from dpverify.proofs.checker.densities import Densities
from dpverify.proofs.checker.enclosures import Exceeds
from dpverify.proofs.checker.forms import Comparison, Forms
from dpverify.proofs.checker.ledger import Ledger, Prover, Rejected
from dpverify.proofs.checker.mechanisms import EXACT_FORMS, claim_text, scope_text
from dpverify.proofs.mechanisms.encoding import encoded
from dpverify.proofs.mechanisms.setting import Setting
from dpverify.proofs.mechanisms.tracing import Case, Fork, Progress, leaves, require_complete, trace
from dpverify.proofs.verdict import Counterexample, Status, Verdict

DEFAULT_TIMEOUT = 600.0
_INEXACT = (
    "; near(x) is a float that is known only to 4 ulps. Write np.exp(eps) for np.e**eps. To make "
    "another constant exact, compute it from a parameter and fix that, as in np.exp(eps) with "
    'at={"eps": 1}'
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
        self._forms: dict[int, Forms] = {}

    @cached_property
    def tree(self) -> Fork | Case:
        return trace(self.setting, self.inputs, self._progress)

    @cached_property
    def cases(self) -> list[Case]:
        return list(leaves(self.tree))

    @cached_property
    def outputs(self) -> list[Any]:
        found = (y for case in self.cases for law in case.laws for y in law.masses)
        return [*in_order(dict.fromkeys(found)), *self.shapes]

    @cached_property
    def shapes(self) -> list[Any]:
        """The outputs that hold noisy values, each with names in place of those."""
        return list({y: 0 for case in self.cases for law in case.laws for y in law.densities})

    @cached_property
    def positions(self) -> dict[Any, int]:
        return {output: i for i, output in enumerate(self.outputs)}

    @property
    def has_integrals(self) -> bool:
        return any(case.integrals for case in self.cases)

    @property
    def is_finite(self) -> bool:
        """Whether each law is no more than a closed form for each of finitely many outputs."""
        return not (self.shapes or self.has_integrals)

    @property
    def cross_check(self) -> str:
        if isinstance(self.space, RealSpace):
            from dpverify.proofs.mechanisms import real_records

            return real_records.cross_check(self)
        return next(case.cross_check for case in self.cases if case.cross_check)

    def at(self, point: Point) -> Survey:
        """The same mechanism and space, with every parameter fixed."""
        return Survey(Setting(self.setting.mechanism.function, (), point), self.space)

    def forms(self, case: Case) -> Forms:
        """The case as the checker will read it, but with no proof asked for."""
        if id(case) not in self._forms:
            stated, scope = encoded(case, self.positions), case.region.scope
            read = EXACT_FORMS[stated["form"]]
            self._forms[id(case)] = read(stated, scope, len(self.inputs), Ledger())
        return self._forms[id(case)]

    def require_disjoint(self) -> None:
        """Checking overlapping shapes apart bounds a ratio or a delta, but does not give it."""
        for shape, other in itertools.product(self.shapes, self.outputs):
            if shape != other and may_overlap(shape, other):
                raise Undecided(f"it returns both {shape!r} and {other!r}, which can be equal")

    def output(self, case: Case, comparison: Comparison) -> Any:
        a, b, position = comparison
        if case.has_densities and isinstance(forms := self.forms(case), Densities):
            position = forms.corners(a, b)[position][0]
        return self.outputs[position]

    def masses(self, case: Case, comparison: Comparison) -> tuple[Value, Value]:
        """The two probabilities; for densities, two values in the same ratio."""
        if case.has_densities:
            return self.forms(case).sides(comparison)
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

        def encode(node: Fork | Case, effort: int) -> dict[str, Any] | None:
            if isinstance(node, Case):
                if node.failure:
                    return None
                more = {"effort": effort} if node.integrals else {}
                return {**encoded(node, self.positions), **more, **extra(node)}
            branches = {"then": encode(node.then, effort), "else": encode(node.otherwise, effort)}
            return {"split": str(node.condition), "proofs": {}, **branches}

        for effort in range(len(EFFORTS) if self.has_integrals and not self.setting.free else 1):
            certificate = {
                **header,
                "witness": {name: str(value) for name, value in self.setting.witness.items()},
                "outputs": [repr(output) for output in self.outputs],
                "cases": encode(self.tree, effort),
            }
            try:
                return Verdict.proved(check(certificate, prover), certificate)
            except Exceeds:
                raise
            except Rejected as rejected:
                problem = str(rejected)
        require_complete(self.tree)
        raise Undecided(f"no counterexample was found, and the proof is not complete: {problem}")


def in_order(outputs: Any) -> list[Any]:
    """Sorted if they can be, and otherwise as they came."""
    try:
        return sorted(outputs)
    except TypeError:
        return list(outputs)
