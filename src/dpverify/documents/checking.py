"""Checks steps. The engines are imported only once there is something to prove."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from dpverify.core.deadline import within
from dpverify.core.errors import InputError, Undecided
from dpverify.core.workers import spread
from dpverify.documents.results import Result
from dpverify.documents.steps import Step

DEFAULT_TIMEOUT = 10.0


def check_step(
    step: Step, *, timeout: float | None = DEFAULT_TIMEOUT, thorough: bool = False
) -> Result:
    """The result of one step. It depends on no other, so steps can be checked in any order.

    With `thorough`, the search for a proof goes on for as long as that of `prove`.
    """
    question = step.question
    if question is None:
        return Result(step, step.status, step.reason)
    from dpverify.documents.judge import judge

    def work() -> Result:
        try:
            return judge(step, question, thorough)
        except InputError as problem:  # With its definitions put in, it is past a limit.
            raise Undecided(str(problem).partition("\n")[0]) from None

    try:
        return within(timeout, work)
    except Undecided as problem:
        return Result(step, step.status, str(problem))


def check_steps(
    steps: Iterable[Step],
    *,
    timeout: float | None = DEFAULT_TIMEOUT,
    thorough: bool = False,
    progress: Callable[[str, int, int], None] | None = None,
) -> list[Result]:
    """The result of each step, in order. Within `workers`, they share the steps."""
    steps = list(steps)
    results: list[Result] = []
    try:
        for result in spread(partial(check_step, timeout=timeout, thorough=thorough), steps):
            results.append(result)
            if progress:
                progress("checking", len(results), len(steps))
    except Undecided as problem:
        for step in steps[len(results) :]:
            results.append(
                Result(step, "unknown", str(problem)) if step.checkable else check_step(step)
            )
    return _explained(results)


def _explained(found: list[Result]) -> list[Result]:
    """Adds a note where one line breaks two links."""
    for index in range(1, len(found)):
        first, second = found[index - 1 : index + 1]
        if first.status == second.status == "refuted" and second.bypassed:
            note = (
                f"one slip breaks two links: the expression on line {first.step.line} is wrong, "
                "and those before and after it are equal"
            )
            found[index - 1] = replace(first, notes=(*first.notes, note))
            found[index] = replace(second, notes=(*second.notes, note))
    return found
