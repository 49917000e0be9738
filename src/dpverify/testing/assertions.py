"""Assertions that pass only on a proof. "Unknown" fails, with its reason."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import dpverify
from dpverify.core import inputs
from dpverify.core.neighbours import Neighbours
from dpverify.proofs.verdict import Verdict
from dpverify.testing.comparing import Comparison
from dpverify.testing.frames import Failed, without_our_frames
from dpverify.testing.meaning import meaning_of


@without_our_frames
def assert_proved(claim: Any, *, given: Any = (), integers: Any = (), **options: Any) -> Verdict:
    """As `prove`, but raises `AssertionError` unless the claim is proved."""
    given = inputs.as_items(given)
    verdict = dpverify.prove(claim, given=given, integers=integers, **options)
    if not verdict:
        conditions = ", ".join(map(str, [*given, *inputs.assumed_by(claim, given)[0]]))
        raise Failed(repr(verdict) + f"\n  given {conditions}" * bool(conditions))
    return verdict


@without_our_frames
def assert_private(
    mechanism: Callable[..., Any],
    neighbours: Neighbours,
    epsilon: Any,
    delta: Any = 0,
    **options: Any,
) -> Verdict:
    """As `check_privacy`, but raises `AssertionError` unless the bound is proved."""
    verdict = dpverify.check_privacy(mechanism, neighbours, epsilon, delta, **options)
    if not verdict:
        raise Failed(repr(verdict))
    return verdict


@without_our_frames
def assert_equivalent(
    first: Any, second: Any, *, given: Any = (), integers: Any = (), timeout: float | None = 10
) -> None:
    """Two formulas, tuples or distributions are equal wherever all their assumptions hold.

    A distribution may be written as a dictionary from output to formula.
    """
    one, other = meaning_of(first, given, integers), meaning_of(second)
    one = replace(one, given=one.given + other.given, integers=one.integers + other.integers)
    one = one.respelled(one.names)
    other = replace(other, given=one.given, integers=one.integers)
    if difference := Comparison(one, other, ("first", "second"), timeout).difference():
        raise Failed(str(difference))
