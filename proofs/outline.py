"""A claim's certificate as a tree of steps, for printing as an argument.

`outline(certificate)` gives one `Argument` for each side condition and each link of the claim.
An argument's `goal` is a relation. A rule speaks of its `function`: the larger side minus the
smaller, in normal form, so that the goal says `function >= 0` (or `> 0`, `== 0`, `!= 0`).

| rule | why the goal holds | `data` | roles of `premises` |
|---|---|---|---|
| evident | by algebra and the signs of the parts | | |
| cases | in each case | `on` | case |
| have | with a fact that is proved first | `fact` | fact, then |
| lemma | with an instance of a general bound | `claim`, `given`, `at` | lemma, applies, then |
| substitute | with `by` for `replace` | `replace`, `by`, `where` | same, fact, then |
| absurd | the case is empty, as `fact` fails | `fact` | contradiction |
| signs | the function has a stronger sign, or both | | sign |
| sum | it is `part` plus the rest | `part` | part, rest |
| combination | it is a weighted sum of `facts` plus the rest | `facts`, `weights` | rest |
| product | it is `factor` times the rest | `factor` | factor, rest |
| compare | apply exp, log or a power to both sides | `left`, `right`, `through` | side, then |
| roots | it is rational in `unknown`; isolate the roots | `unknown` | |
| monotone | it does not fall going away from `end` | `variable`, `end`, `side`, `derivative` | \
range, end or limit, slope |
| concave | it is concave between `ends` | `variable`, `ends`, `derivative` (the second) | \
range, end or limit, bend |
| derivatives | each of `chain` is at least 0 at 0 | `variable`, `chain` | factor, range |
| enclosure | by interval arithmetic on so many `boxes` | `boxes` | |
| induction | on `variable` from `start` | `variable`, `start` | range, base, step |
| descent | it falls as the integer `variable` grows, to a limit | `variable` | limit, step |
| telescope | each term of `sum` has `relation` to F(i + 1) - F(i); F is `partial` | \
`sum`, `index`, `partial`, `relation`, `skip` | range, term, then |
| termwise | compare sums term by term between `ends`, less the differences of any `partial` | \
`index`, `ends`, `partial` | range, term, rest |
| binomial | by the binomial theorem | `sum`, `x`, `y` | range, term, then |
| series | `sum` has `relation` to `total`, its whole series | `sum`, `relation`, `total` | \
term, then |
| euler | by Euler's formula, which is `fact` | `fact` | then |
| z3 | z3 finds no exception | | |

Any rule may have premises with the role "defined". `side` is 1 if `end` is below the variable,
and -1 if above; an infinite end is `oo` or `-oo`. An end with no premise has the limit plus
infinity. In `chain`, each function is f' - r*f for the one before, where exp(r*x) is its slowest
exponential, and the last is plainly not negative.
"""

from dataclasses import dataclass, replace
from typing import Any

from dpverify.core import formula as f
from dpverify.core.algebra import polynomial as poly
from dpverify.core.algebra.calculus import derivative
from dpverify.core.algebra.normal import Normaliser
from dpverify.core.algebra.scope import Goal, Scope
from dpverify.core.algebra.series import zeta
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import Value, constant, of_atom, quotient
from dpverify.core.algebra.writing import tidy, written
from dpverify.core.formula import Formula
from dpverify.core.parse import parse
from dpverify.core.rules import premises
from dpverify.core.rules.sums import even_zeta, whole_series
from dpverify.proofs.checker.claims import assumptions, obligations
from dpverify.proofs.checker.ledger import Proof, proof_key, relations
from dpverify.proofs.plainer import plainer

_FORMULAS = "on fact claim replace by part factor left start sum index partial x y variable"


@dataclass(frozen=True)
class Argument:
    #: What it is to the step above; at the top, "claim" or "defined".
    role: str
    rule: str
    #: As the author wrote it at the top, and in normal form below.
    goal: Formula
    function: Formula
    #: All that is assumed here, and the part of that which the step above did not assume.
    assumptions: tuple[Formula, ...]
    new_assumptions: tuple[Formula, ...]
    data: dict[str, Any]
    premises: tuple["Argument", ...]


def outline(certificate: dict[str, Any]) -> list[Argument]:
    """The argument in the certificate of a proved claim."""
    links, given = relations(certificate["claim"]), assumptions(certificate)
    found = []
    for item in obligations(links, given, certificate["integers"]):
        proof = {"rule": "evident"}
        if not evident(*item.goal.sign, item.goal.scope):
            proof = plainer(item.goal, certificate["proofs"][proof_key(item.goal, item.tag)])
        top = _argument("defined", item.goal, proof, item.goal.scope)
        own = replace(top, role="claim", goal=item.link, assumptions=tuple(given))
        found.append(top if item.is_condition else own)
    return found


def _argument(role: str, goal: Goal, proof: Proof, above: Scope) -> Argument:
    if proof["rule"] == "forget":  # It says nothing to a reader.
        inner = premises(goal, proof)[0].goal
        kept = _argument(role, inner, proof["from"][0], inner.scope)
        fresh = (fact.formula for fact in goal.scope.facts if fact not in above.facts)
        return replace(kept, new_assumptions=tuple(fresh))
    below = zip(premises(goal, proof), proof.get("from", []), strict=True)
    facts = goal.scope.facts
    return Argument(
        role,
        proof["rule"],
        goal.sign.formula,
        tidy(goal.sign.value),
        tuple(fact.formula for fact in facts),
        tuple(fact.formula for fact in facts if fact not in above.facts),
        _data(goal, proof),
        tuple(_argument(*premise, part, goal.scope) for premise, part in below),
    )


def _data(goal: Goal, proof: Proof) -> dict[str, Any]:
    value, name = goal.sign.value, proof.get("variable", "")
    if proof["rule"] == "absurd":
        return {"fact": goal.scope.facts[proof["fact"]].formula}
    data: dict[str, Any] = {key: parse(proof[key]) for key in _FORMULAS.split() if key in proof}
    data |= {key: proof[key] for key in ("through", "side", "relation", "skip") if key in proof}
    for key in {"at", "where"} & proof.keys():
        data[key] = {x: parse(text) for x, text in proof[key].items()}
    match proof["rule"]:
        case "lemma":
            data["given"] = tuple(map(parse, proof["given"]))
        case "termwise":
            data["ends"] = tuple(map(parse, proof["ends"]))
        case "combination":
            data["facts"] = tuple(goal.scope.facts[k].formula for k, _ in proof["weights"])
            data["weights"] = tuple(parse(weight) for _, weight in proof["weights"])
        case "compare":
            data["right"] = tidy(Normaliser(goal.scope).value(data["left"]) - value)
        case "roots":
            (atom,) = value.atoms
            data["unknown"] = written(of_atom(atom, poly.Ring(*poly.cleared(*value)).steps[atom]))
        case "monotone":
            data["end"] = _end(proof["end"], proof["side"])
            data["derivative"] = tidy(derivative(value, name))
        case "concave":
            data["ends"] = tuple(map(_end, proof["ends"], (1, -1)))
            data["derivative"] = tidy(derivative(derivative(value, name), name))
        case "derivatives":
            (name,) = value.names
            data |= {"variable": f.name(name), "chain": _chain(value, name)}
        case "series":
            normaliser = Normaliser(goal.scope)
            data["total"] = tidy(normaliser.value(whole_series(normaliser.value(data["sum"]))))
        case "euler":
            series = written(of_atom(zeta(proof["power"])))
            data["fact"] = f.relate(series, "==", tidy(even_zeta(proof["power"])))
        case "enclosure":
            data["boxes"] = proof["cuts"].count(None)
    return data


def _end(end: Proof, side: int) -> Formula:
    return parse(end["at"]) if end["at"] else f.neg(f.INFINITY) if side > 0 else f.INFINITY


def _chain(value: Value, name: str) -> tuple[Formula, ...]:
    chain = [quotient(value.top) if len(value.bottom) > 1 else value]
    while any(c < 0 for _, c in chain[-1].top):
        rates = (sum(e for x, e in m.powers.items() if x.kind == "exp") for m, _ in chain[-1].top)
        chain.append(derivative(chain[-1], name) - constant(min(rates)) * chain[-1])
    return tuple(map(written, chain))
