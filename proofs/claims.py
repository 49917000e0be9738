"""`prove`: identities and inequalities, for all real values that meet the assumptions."""

from collections.abc import Iterable, Sequence
from typing import Any

from dpverify.core import inputs
from dpverify.core.algebra.normal import Undefined
from dpverify.core.algebra.scope import Goal
from dpverify.core.deadline import within
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula
from dpverify.numeric.search import find_point
from dpverify.proofs.checker import FORMAT, check
from dpverify.proofs.checker.claims import Obligation, obligations
from dpverify.proofs.checker.ledger import Proof, Rejected
from dpverify.proofs.refuting import find_witness, refute
from dpverify.proofs.verdict import Verdict, point_text
from dpverify.symbolic.provers import FULL_WORK, LOW_WORK, find_proof


def prove(
    claim: Any, *, given: Any = (), integers: Any = (), timeout: float | None = 10
) -> Verdict:
    """Prove or refute `claim`, which is formula text, LaTeX between dollar signs, or SymPy."""
    given = inputs.as_items(given)
    assumed, whole = inputs.assumed_by(claim, given)
    links = inputs.as_relations(claim)
    conditions = [*inputs.as_conditions(given), *assumed]
    names = inputs.variables(*links, *conditions)
    links, conditions = ([inputs.respell(x, names) for x in xs] for xs in (links, conditions))
    whole = sorted({inputs.spelling(x, names) for x in (*inputs.as_names(integers), *whole)})
    return prove_relations(links, conditions, whole, timeout=timeout)


def prove_relations(
    links: Sequence[Formula],
    given: Sequence[Formula] = (),
    integers: Iterable[str] = (),
    *,
    where_defined: bool = False,
    low_effort: bool = False,
    timeout: float | None = 10,
) -> Verdict:
    """`prove` for two-sided relations that are already read, with their variables spelled alike.

    With `where_defined`, a condition that the claim needs in order to be defined, and that does
    not follow from `given`, is assumed. The verdict's scope shows it, and the certificate lists
    it under "where_defined". With `low_effort`, both searches stop early.
    """
    claim = _Claim(list(links), list(given), sorted(integers))
    try:
        if any(formula.is_indexed for formula in (*links, *given)):
            from dpverify.proofs.indexed import judge

            return within(timeout, lambda: judge(claim.links, claim.given, claim.integers))
        return within(timeout, lambda: claim.judge(where_defined, low_effort))
    except Undecided as problem:
        return Verdict("unknown", claim.text, str(problem))
    except RecursionError:
        return Verdict("unknown", claim.text, "the claim is nested too deeply; name its parts")


class _Claim:
    def __init__(self, links: list[Formula], given: list[Formula], integers: list[str]) -> None:
        self.links, self.given, self.integers = links, given, integers
        self.text = " and ".join(map(str, links))
        self.assumed: list[Formula] = []
        self.proofs: dict[str, Proof] = {}
        self.gap: Obligation | None = None

    def judge(self, where_defined: bool, low_effort: bool) -> Verdict:
        """A short search for a counterexample and then for a proof; then a long one of each."""
        witness, problem = self._witness(), None
        for quick, work in ((True, LOW_WORK), (False, FULL_WORK))[: 1 if low_effort else 2]:
            if found := refute(self.links, self.given, self.integers, quick=quick):
                return Verdict(
                    "refuted", self.text, found.reason, counterexample=found.counterexample
                )
            try:
                if where_defined and quick and self._assume_defined():
                    witness = self._witness()
                return self._prove(witness, work)
            except (Rejected, Undecided) as error:
                problem = error
        if self.gap is not None:
            raise Undecided(self._explain(self.gap))
        prefix = "" if isinstance(problem, Undefined) else "no proof or counterexample was found: "
        raise Undecided(f"{prefix}{problem}")

    def _witness(self) -> dict[str, Formula]:
        witness = find_witness([*self.given, *self.assumed], self.integers)
        if witness is None:
            needs = f" and make the claim defined ({', '.join(map(str, self.assumed))})"
            raise Undecided(
                f"no values were found that meet all the assumptions{needs * bool(self.assumed)}; "
                "check that they can hold together"
            )
        return witness

    def _assume_defined(self) -> bool:
        for item in obligations(self.links, self.given, self.integers):
            if item.is_condition and not item.in_sum and not find_proof(item.goal, work=LOW_WORK):
                whole = _variable_to_be_whole(item.goal)
                if whole:
                    self.integers = sorted({*self.integers, whole})
                elif (condition := item.goal.sign.formula) not in self.assumed:
                    self.assumed.append(condition)
        return bool(self.assumed or self.integers)

    def _prove(self, witness: dict[str, Formula], work: int) -> Verdict:
        def prover(goal: Goal, item: Obligation) -> Proof | None:
            if self.gap is not None:
                return None
            proof = find_proof(goal, work=work)
            self.gap = None if proof else item
            return proof

        self.gap = None
        certificate = {
            "format": FORMAT,
            "kind": "claim",
            "claim": [str(link) for link in self.links],
            "given": [str(condition) for condition in self.given],
            "where_defined": [str(condition) for condition in self.assumed],
            "integers": self.integers,
            "witness": {name: str(value) for name, value in witness.items()},
            "proofs": self.proofs,
        }
        return Verdict.proved(check(certificate, prover), certificate)

    def _explain(self, gap: Obligation) -> str:
        """Why there is no proof, and what to try."""
        if not gap.is_condition:
            which = f" of {gap.link}" * (len(self.links) > 1)
            return (
                f"no proof{which} was found, and no counterexample; try smaller steps, "
                "narrower ranges, or a name for a part that repeats"
            )
        if whole := _variable_to_be_whole(gap.goal):
            return f"the claim is defined only if {whole} is an integer; declare it as one"
        condition = gap.goal.sign.formula
        if gap.in_sum:
            return f"every term of a sum needs {condition}, and no proof of that was found"
        point = find_point([*self.given, *self.assumed, condition.negated()], (), self.integers)
        if point is None:
            return (
                f"the claim is defined only if {condition}, and no proof of that was found; "
                "add it to the assumptions"
            )
        where = f" at {point_text(point)}" * bool(point)
        return f"the claim needs {condition}, which fails{where}; add it to the assumptions"


def _variable_to_be_whole(goal: Goal) -> str | None:
    """The variable, if a condition says that one is its own floor."""
    value, relation = goal.sign
    floors = [atom.args[0].atom for atom in value.atoms if atom.is_call("floor", "ceiling")]
    return (
        floors[0].name
        if relation == "==" and floors and floors[0] and floors[0].kind == "var"
        else None
    )
