"""`prove`: identities and inequalities, for all real values that meet the assumptions."""

from typing import Any

from dpverify.core import formula as f
from dpverify.core import inputs
from dpverify.core.deadline import within
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula
from dpverify.numeric.search import find_point
from dpverify.proofs.checker import FORMAT, check
from dpverify.proofs.checker.ledger import Rejected
from dpverify.proofs.verdict import Counterexample, Verdict, point_text
from dpverify.symbolic.provers import find_proof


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
    whole = sorted({inputs.spelling(str(x), names) for x in (*inputs.as_items(integers), *whole)})
    text = " and ".join(map(str, links))
    try:
        return within(timeout, lambda: _judge(text, links, conditions, whole))
    except Undecided as problem:
        return Verdict("unknown", text, str(problem))


def _judge(text: str, links: list[Formula], given: list[Formula], integers: list[str]) -> Verdict:
    witness = find_point(given, (), integers)
    if witness is None:
        raise Undecided("no values were found that meet all the assumptions")
    certificate = {
        "format": FORMAT,
        "kind": "claim",
        "claim": [str(link) for link in links],
        "given": [str(condition) for condition in given],
        "integers": integers,
        "witness": {name: str(value) for name, value in witness.items()},
        "proofs": {},
    }
    try:
        return Verdict.proved(check(certificate, lambda goal, _: find_proof(goal)), certificate)
    except (Rejected, Undecided) as problem:
        for link in links:
            point = find_point([*given, link.negated()], f.names_in(*links), integers)
            if point is not None:
                found = Counterexample(point, (link.args[0], link.args[1]))
                left, right = found.values
                reason = f"at {point_text(point)} the left side is {left} and the right is {right}"
                return Verdict("refuted", text, reason, counterexample=found)
        raise Undecided(f"no proof or counterexample was found: {problem}") from None
