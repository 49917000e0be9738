"""What the rules share: premises, and reading the formulas in a step."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from dpverify.core.algebra.functions import merged
from dpverify.core.algebra.normal import Normaliser
from dpverify.core.algebra.polynomial import Atom
from dpverify.core.algebra.scope import Goal, Scope, Sign, shared
from dpverify.core.algebra.signs import ALLOWED, evident
from dpverify.core.algebra.value import Value
from dpverify.core.parse import parse

#: JSON data: the name of a rule under "rule", and what that rule reads.
Step: TypeAlias = dict[str, Any]

parsed = lru_cache(maxsize=4096)(parse)


class Rejected(Exception):
    """The certificate does not prove its claim. The claim may still be true."""


class Premise(NamedTuple):
    """A goal that a step leaves. The one that carries the argument on comes last."""

    role: str
    goal: Goal


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Rejected(problem)


def premise(role: str, scope: Scope, value: Value, relation: str) -> Premise:
    require(relation in (*ALLOWED, "<", "<="), f"{relation!r} is not a relation")
    return Premise(role, Goal(scope, Sign.of(merged(value), relation)))


def allowed(relation: str) -> frozenset[int]:
    """The signs that meet any of the six relations."""
    if relation in ("<", "<="):
        return frozenset(-sign for sign in ALLOWED[relation.replace("<", ">")])
    return ALLOWED[relation]


def is_strict(goal: Goal) -> bool:
    """Tells `>` from `>=`, for the rules that prove nothing else."""
    require(goal.sign.relation in (">", ">="), "the rule proves only inequalities")
    return goal.sign.relation == ">"


def defined(conditions: Iterable[Goal], goal: Goal | None = None) -> list[Premise]:
    """Side conditions as premises, but for those that follow from `goal` being defined."""
    left = list(dict.fromkeys(conditions))
    if left and goal is not None:
        normaliser = Normaliser(goal.scope)
        normaliser.again(goal.sign.value)
        left = [x for x in left if not _follows(x, normaliser.necessary, goal.scope)]
    return [Premise("defined", condition) for condition in left]


def _follows(condition: Goal, known: list[Sign], outer: Scope) -> bool:
    """A sum's index may share its name with a variable that `known` speaks of."""
    indices = condition.scope.integers - outer.integers
    usable = (fact for fact in known if indices.isdisjoint(fact.value.names))
    return evident(*condition.sign, condition.scope.assuming(*usable))


def read(text: str, goal: Goal) -> tuple[Value, list[Premise]]:
    """A formula of a step, and what makes it defined wherever `goal` is."""
    normaliser = Normaliser(goal.scope)
    return normaliser.value(parsed(text)), defined(normaliser.conditions, goal)


def relation_in(text: str, normaliser: Normaliser) -> Sign:
    node = parsed(text)
    require(node.kind == "chain" and len(node.args) == 2, f"{text} is not a two-sided relation")
    return normaliser.sign(node)


def number_in(text: str) -> Fraction:
    number = Normaliser(Scope()).value(parsed(text)).rational
    if number is None:
        raise Rejected(f"{text} is not a rational number")
    return number


def variable_in(text: str) -> str:
    require(parsed(text).kind == "name" and parsed(text).text == text, f"{text} is not a variable")
    return text


def names_of(goal: Goal) -> frozenset[str]:
    signs = (goal.sign, *goal.scope.facts)
    return goal.scope.integers.union(*(sign.value.names for sign in signs))


def rewritten(goal: Goal, start: Scope, at: Mapping[Atom, Value] | None = None) -> Goal:
    """`goal` normalised anew under the facts of `start` as well, with replacements made.

    Rewriting keeps a value wherever it was defined, so it leaves nothing to prove.
    """
    plain = [fact for fact in goal.scope.facts if _is_plain(fact, at or {})]
    scope = shared(tuple(plain), start.integers).assuming(*start.facts)
    for fact in goal.scope.facts:
        if fact not in plain:
            again = Sign(Normaliser(scope, at).again(fact.value), fact.relation)
            scope = scope if evident(*again, scope) else scope.assuming(again)
    return Goal(scope, Sign(Normaliser(scope, at).again(goal.sign.value), goal.sign.relation))


def _is_plain(fact: Sign, at: Mapping[Atom, Value]) -> bool:
    return all(
        not atom.names or (atom.kind == "var" and atom not in at) for atom in fact.value.atoms
    )
