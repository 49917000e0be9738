"""`assert_matches`: floating-point code against the exact formula."""

import inspect
import math
import numbers
import traceback
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from dpverify.core import formula as f
from dpverify.core import inputs
from dpverify.core.deadline import within
from dpverify.core.errors import InputError, Undecided
from dpverify.core.parse import spelled
from dpverify.numeric.audit import Auditor, Failure
from dpverify.numeric.floatrange import FloatRange, Inputs
from dpverify.testing.frames import Failed, without_our_frames
from dpverify.testing.meaning import Meaning, meaning_of, pieces_text


@without_our_frames
def assert_matches(
    function: Callable[..., Any],
    formula: Any,
    *,
    given: Any = (),
    integers: Any = (),
    rtol: float = 1e-9,
    atol: float = 0.0,
    samples: int = 3000,
    seed: int = 0,
    timeout: float | None = 60,
) -> None:
    """Raise `AssertionError` at an input where `function` is far from the exact `formula`.

    The variables are passed by keyword. An error is tolerated up to `rtol` of the value, or
    `atol`, plus what rounding the inputs would do to the formula itself. A tuple of formulas or
    a distribution is compared with the sequence or mapping that the function returns.
    """
    for option, value in {"rtol": rtol, "atol": atol, "samples": samples}.items():
        if not isinstance(value, numbers.Real) or not 0 <= value < math.inf:
            raise InputError(f"{option}={value!r} must be a finite number, zero or more.")
    if getattr(formula, "densities", None):
        raise InputError("This distribution has noisy outputs. Pass one of its .densities instead.")
    meaning = meaning_of(formula, given, integers)
    code = _Code(function, meaning)
    allowed = FloatRange(meaning.formulas, meaning.given, meaning.integers)
    indices: Sequence[Any] = (
        list(formula) if meaning.kind == "outputs" else range(len(meaning.parts))
    )
    for index, pieces in zip(indices, meaning.parts.values(), strict=True):
        code.index = index
        search = partial(Auditor(code, pieces, rtol, atol).search, allowed, int(samples), seed)
        claim = pieces_text(pieces)
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
                audit = within(timeout, search)
        except Undecided as problem:
            raise Failed(
                f"the audit of {code.name} against {claim} did not finish: {problem}, or bound "
                f"the variables in given\n  the last call was {code.call_text(code.last)}"
            ) from None
        if audit.failure:
            raise Failed(_explained(audit.failure, code, claim))
        if not audit.compared:
            why = f"no inputs were found that meet {', '.join(map(str, meaning.given))}"
            if audit.tried:
                why = "the formula is undefined, or too large for a float, at every input tried"
            raise Failed(f"{code.name} could not be compared with {claim}: {why}")


class _Code:
    """Calls the user's function on the formula's variables, and takes one number from it."""

    def __init__(self, function: Callable[..., Any], meaning: Meaning) -> None:
        if not callable(function):
            raise InputError(f"The first argument must be the code to audit, but is {function!r}.")
        name = getattr(function, "__name__", "<lambda>")
        self.name = "function" if name == "<lambda>" else name
        self.index: Any = None
        self.last: Inputs = {}
        self._function, self._kind, self._length = function, meaning.kind, len(meaning.parts)
        self._positional: list[str] = []
        self._keywords: dict[str, str] = {}
        self._bind(meaning.names, f.names_in(*meaning.formulas))

    def __call__(self, point: Inputs) -> Any:
        self.last = point
        keywords = {key: point[name] for key, name in self._keywords.items()}
        result = self._function(*(point[name] for name in self._positional), **keywords)
        if self._kind != "formula":
            if self._kind == "components" and np.size(result) != self._length:
                return tuple(np.ravel(result).tolist())
            result = result[self.index]
        single = isinstance(result, np.generic | np.ndarray) and result.size == 1
        return result.item() if single else result

    def call_text(self, point: Inputs) -> str:
        arguments = [repr(point.get(name)) for name in self._positional]
        arguments += [f"{key}={point.get(name)!r}" for key, name in self._keywords.items()]
        return f"{self.name}({', '.join(arguments)})" + f"[{self.index!r}]" * (
            self._kind != "formula"
        )

    def _bind(self, names: Sequence[str], needed: Sequence[str]) -> None:
        try:
            parameters = list(inspect.signature(self._function).parameters.values())
        except ValueError:  # Some built-in functions have no signature.
            parameters = [inspect.Parameter("x", inspect.Parameter.POSITIONAL_ONLY)]
        for parameter in parameters:
            name = inputs.spelling(spelled(parameter.name), names)
            if name not in names:
                name = spelled(parameter.name.removesuffix("_"))
            required = parameter.default is parameter.empty
            if parameter.kind is parameter.VAR_KEYWORD:
                taken = {*self._positional, *self._keywords.values()}
                self._keywords |= {x: x for x in needed if x not in taken}
            elif parameter.kind is parameter.VAR_POSITIONAL:
                continue
            elif parameter.kind is parameter.POSITIONAL_ONLY and required:
                only = len(needed) == 1 and not self._positional
                self._positional.append(needed[0] if only else self._known(name, names))
            elif required or name in names:
                self._keywords[parameter.name] = self._known(name, names)
        for name in needed:
            if name not in (*self._positional, *self._keywords.values()):
                raise InputError(
                    f"The formula uses {name}, but {self.name} has no argument of that name. "
                    f"Wrap it: lambda {', '.join(needed)}: {self.name}(...)."
                )

    def _known(self, name: str, names: Sequence[str]) -> str:
        if name not in names:
            raise InputError(
                f"{self.name} needs the argument {name}, but the variables of the formula and "
                f"given are: {', '.join(names) or 'none'}. Rename one, or give {name} a range."
            )
        return name


def _explained(failure: Failure, code: _Code, claim: str) -> str:
    got = failure.got
    outcome = f"returns {got!r}"
    if isinstance(got, Exception):
        outcome = f"raises {type(got).__name__}: {got}"
        for frame in traceback.extract_tb(got.__traceback__)[2:][-1:]:
            outcome += f" ({frame.filename}:{frame.lineno})"
    lines = [
        f"{code.name} does not match {claim}",
        "at " + ", ".join(f"{name} = {x!r}" for name, x in failure.at.items()),
        f"{code.call_text(failure.at)} {outcome}",
        f"the exact value is {failure.exact}",
    ]
    if isinstance(got, TypeError) and "integer" in str(got):
        lines.append("variables are passed as floats, unless integers= lists them")
    if failure.error < 1e100:
        lines.append(f"the relative error is {failure.error:.2g}; {failure.allowed:.2g} is allowed")
    return "\n  ".join(line for line in lines if line != "at ")
