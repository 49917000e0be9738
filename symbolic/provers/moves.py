"""What the tactics share: moves, and the steps that several of them make."""

import math
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from dpverify.core.algebra.polynomial import CACHE_SIZE
from dpverify.core.algebra.scope import Goal, Sign
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import UNITY, Value, nested
from dpverify.core.algebra.writing import fresh, written
from dpverify.core.rules.step import Step, names_of


class Move(NamedTuple):
    """Steps, each applied to the last premise of the one before, and how much of a guess it is."""

    steps: list[Step]
    cost: float = 0
    #: The premises are as good as the goal, so nothing else need be tried.
    final: bool = False
    #: A final move that clears a denominator, with which a derivative may be simpler.
    rescales: bool = False


Tactic: TypeAlias = Callable[[Goal], Iterable[Move]]


@lru_cache(maxsize=CACHE_SIZE)
def text(value: Value) -> str:
    return str(written(value))


def statement(sign: Sign) -> str:
    return f"{text(sign.value)} {sign.relation} 0"


def new_name(goal: Goal, stem: str) -> str:
    return fresh(stem, names_of(goal))


def is_inequality(goal: Goal) -> bool:
    return goal.sign.relation in (">", ">=")


def dividing(goal: Goal, factor: Value) -> list[Step]:
    """Divide by a positive `factor`."""
    step = {"rule": "product", "factor": text(factor), "relations": [">", goal.sign.relation]}
    return [] if factor == UNITY else [step]


def proving(goal: Goal, fact: Sign) -> list[Move]:
    """Prove a fact first, unless it is evident as it is."""
    known = evident(*fact, goal.scope)
    return [] if known else [Move([{"rule": "have", "fact": statement(fact)}])]


def splitting(value: Value, *relations: str) -> Step:
    return {"rule": "cases", "on": text(value), "relations": list(relations or (">=", "<="))}


def replacing(
    old: Value, by: Value, where: dict[str, Value] | None = None, having: Iterable[Sign] = ()
) -> Step:
    return {
        "rule": "substitute",
        "replace": text(old),
        "by": text(by),
        "where": {name: text(value) for name, value in (where or {}).items()},
        "having": [statement(sign) for sign in having],
    }


@lru_cache(maxsize=CACHE_SIZE)
def size(value: Value) -> float:
    """A guess at how hard the sign of `value` is to prove."""
    hard = [atom for atom in nested(value) if atom.names and atom.args]
    weight = sum((3 if atom.kind == "call" else 2) + len(atom.args[0].top) / 2 for atom in hard)
    return (math.pow(len(value.top), 0.75) + weight) * (1 + len(value.names))
