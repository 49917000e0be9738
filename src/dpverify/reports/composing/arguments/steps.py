"""What a reader needs of a proof's steps: which premises matter, and what can be passed over."""

from dpverify.core.algebra.normal import Normaliser, scope_of
from dpverify.core.algebra.value import Value
from dpverify.core.formula import Formula
from dpverify.proofs.outline import Argument
from dpverify.reports.composing.sheet import listed

#: Premises that only keep the books.
_ROUTINE = ("defined", "range", "same", "applies", "side")
#: The ideas that are named even where the steps are only summed up.
_METHODS = {
    "induction": "induction",
    "telescope": "a telescoping sum",
    "termwise": "a comparison term by term",
    "binomial": "the binomial theorem",
    "series": "a whole series",
    "euler": "Euler's formula",
}


def value_in(step: Argument, formula: Formula | None = None) -> Value:
    """`formula` under the step's assumptions. By default, the step's own function."""
    normaliser = Normaliser(scope_of(step.assumptions))
    return normaliser.value(step.function if formula is None else formula)


def is_inequality(step: Argument) -> bool:
    return step.goal.text not in ("==", "!=")


def is_strict(step: Argument) -> bool:
    return step.goal.text in ("<", ">")


def told(step: Argument, *roles: str) -> list[Argument]:
    """The premises in these roles. By default, all that are not routine."""
    return [x for x in step.premises if (x.role in roles if roles else x.role not in _ROUTINE)]


def past_factors(step: Argument) -> Argument:
    """What is left to prove once factors whose sign is plain have been cancelled."""
    if step.rule == "product":
        parts = {premise.role: premise for premise in told(step)}
        if parts.keys() == {"factor", "rest"} and parts["factor"].rule == "evident":
            return past_factors(parts["rest"])
    return step


def summed_up(step: Argument) -> str:
    rules = _rules(step)
    steps = f"{len(rules)} steps" if len(rules) > 1 else "one step"
    methods = [_METHODS[rule] for rule in dict.fromkeys(rules) if rule in _METHODS]
    using = f" (using {''.join(map(str, listed(methods)))})" if methods else ""
    return f"This takes {steps} of exact arithmetic{using}, which the checker has replayed. "


def _rules(step: Argument) -> list[str]:
    below = [rule for premise in step.premises for rule in _rules(premise)]
    return below if step.rule == "evident" else [step.rule, *below]
