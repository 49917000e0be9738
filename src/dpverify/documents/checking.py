"""Checks steps. The engines are imported only once there is something to prove."""

from collections.abc import Iterable
from dataclasses import replace

from dpverify.core.deadline import within
from dpverify.core.errors import InputError, Undecided
from dpverify.documents.results import Result
from dpverify.documents.steps import Step

DEFAULT_TIMEOUT = 5.0


def check_step(step: Step, *, timeout: float | None = DEFAULT_TIMEOUT) -> Result:
    """The result of one step. It depends on no other, so steps can be checked in any order."""
    question = step.question
    if question is None:
        return Result(step, step.status, step.reason)
    from dpverify.documents.judge import judge

    try:
        return within(timeout, lambda: judge(step, question))
    except (Undecided, InputError) as problem:
        return Result(step, step.status, str(problem))


def check_steps(steps: Iterable[Step], *, timeout: float | None = DEFAULT_TIMEOUT) -> list[Result]:
    return explained(check_step(step, timeout=timeout) for step in steps)


def explained(results: Iterable[Result]) -> list[Result]:
    """`results`, in the order of their steps, with a note where one line breaks two links."""
    found = list(results)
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
