"""The public questions about a mechanism on a neighbour space."""

from collections.abc import Callable, Mapping
from typing import Any

from dpverify.core.neighbours import Neighbours
from dpverify.proofs.mechanisms.privacy import privacy_of, violation_of
from dpverify.proofs.mechanisms.setting import Setting
from dpverify.proofs.mechanisms.survey import DEFAULT_TIMEOUT, Survey
from dpverify.proofs.mechanisms.tracing import Progress
from dpverify.proofs.mechanisms.worst import WorstCase, worst_of
from dpverify.proofs.verdict import Verdict


def check_privacy(
    mechanism: Callable[..., Any],
    neighbours: Neighbours,
    epsilon: Any,
    delta: Any = 0,
    *,
    given: Any = (),
    at: Mapping[str, Any] | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    progress: Progress | None = None,
) -> Verdict:
    """Whether `mechanism` is (epsilon, delta)-private on every adjacent pair, both ways.

    That is for every positive value of its parameters that meets `given`; `at` fixes values.
    """
    survey = Survey(Setting(mechanism, given, at), neighbours, progress)
    return privacy_of(survey, epsilon, delta, timeout)


def check_violation(
    mechanism: Callable[..., Any],
    neighbours: Neighbours,
    epsilon: Any,
    *,
    given: Any = (),
    at: Mapping[str, Any] | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Verdict:
    """Prove that `mechanism` is not (epsilon, 0)-private for any value of its parameters."""
    return violation_of(Survey(Setting(mechanism, given, at), neighbours), epsilon, timeout)


def worst_case(
    mechanism: Callable[..., Any],
    neighbours: Neighbours,
    *,
    given: Any = (),
    at: Mapping[str, Any] | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    progress: Progress | None = None,
) -> WorstCase:
    """The largest ratio of one output's probabilities on two adjacent inputs."""
    return worst_of(Survey(Setting(mechanism, given, at), neighbours, progress), timeout)
