"""A step of a derivation: two mechanisms have one distribution."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from dpverify.core import formula as f
from dpverify.core.algebra.polynomial import ONE
from dpverify.core.algebra.value import ZERO, Value
from dpverify.core.algebra.writing import written
from dpverify.core.errors import Undecided
from dpverify.proofs.claims import prove_relations
from dpverify.proofs.derivation.mechanism_steps import Subject
from dpverify.proofs.derivation.steps import Context, Result, Step
from dpverify.proofs.mechanisms.distribution import Distribution


@dataclass(frozen=True)
class SameLaw(Step):
    """On `data`, both give each output the same probability. `stated` counts the outputs."""

    mechanisms: tuple[Callable[..., Any], ...]
    data: Any

    def check(self, context: Context) -> Result:
        first, second = (Subject(x).law(context, self.data) for x in self.mechanisms)
        outputs = list(dict.fromkeys([*first, *second]))
        mine, theirs = _masses(first), _masses(second)
        pairs: list[tuple[Value, Value]] = []
        for p, q in ((mine.get(y, ZERO), theirs.get(y, ZERO)) for y in outputs):
            # A shared denominator can be long, and is not zero, so it is left out.
            shared = p.bottom == q.bottom
            pairs.append((Value(p.top, ONE), Value(q.top, ONE)) if shared else (p, q))
        links = [f.relate(written(p), "==", written(q)) for p, q in dict.fromkeys(pairs)]
        count = f.number(len(outputs))
        links.append(f.relate(count, "==", self.stated))
        verdict = prove_relations(links, first.setting.conditions, timeout=context.timeout or 60)
        names = " and ".join(x.setting.mechanism.name for x in (first, second))
        claim = f"{names} have the same distribution, on {self.stated} outputs"
        return Result(self, replace(verdict, claim=claim), count, first.cross_check)


def _masses(law: Distribution) -> dict[Any, Value]:
    case, *others = law.cases
    if others or case.has_densities or case.integrals:
        raise Undecided("only finitely many outputs, each with one closed form, can be compared")
    return case.laws[0].masses
