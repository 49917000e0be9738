"""A mechanism together with the range of its parameters, checked as user input."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from dpverify.core import formula as f
from dpverify.core import inputs
from dpverify.core.enclose import Point, holds
from dpverify.core.errors import InputError, Undecided
from dpverify.core.formula import Formula
from dpverify.core.parse import parse, spelled
from dpverify.core.running.guards import Guards
from dpverify.core.running.mechanism import Mechanism
from dpverify.numeric.search import find_point
from dpverify.proofs.verdict import point_text


class Setting:
    """Every positive value of the parameters that meets `given`, with those in `at` fixed."""

    def __init__(self, function: Callable[..., Any], given: Any, at: Any) -> None:
        self.mechanism = Mechanism(function)
        #: Each parameter's name in formulas, and its name in Python.
        self.parameters = {_variable(name): name for name in self.mechanism.parameters}
        if not isinstance(at, Mapping | None):
            raise InputError(f'at={at!r} must map names to values, as in at={{"eps": 1}}.')
        self.at = dict(self._fixed(name, value) for name, value in (at or {}).items())
        self.mechanism.fix_whole({self.parameters[x]: str(n) for x, n in self.at.items()})
        self.free = [name for name in self.parameters if name not in self.at]
        self.given = [self._known(x, "given") for x in inputs.as_conditions(given)]
        positive = [f.relate(f.name(name), ">", f.number(0)) for name in self.free]
        #: What holds of the free parameters.
        self.conditions = [*positive, *(x.substitute(self.at) for x in self.given)]
        for condition in self.given:
            if set(condition.names) <= self.at.keys() and holds(condition, self.at) is False:
                raise InputError(f"{condition} does not hold at {point_text(self.at)}.")

    @cached_property
    def guards(self) -> Guards:
        return Guards(self.mechanism)

    @cached_property
    def witness(self) -> Point:
        point = find_point(self.conditions, self.free)
        if point is None:
            given = ", ".join(map(str, self.given))
            raise Undecided(f"no positive parameter values were found that meet {given}")
        return point

    def expression(self, value: Any, role: str) -> Formula:
        """A formula in the parameters, such as a bound."""
        return self._known(inputs.as_expression(value, role), role)

    def completed(self, point: Point) -> dict[str, Formula]:
        """All parameters' values, from those of the free ones."""
        return {name: self.at[name] if name in self.at else point[name] for name in self.parameters}

    def arguments(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """`values` by the names that the function uses."""
        return {argument: values[name] for name, argument in self.parameters.items()}

    def _known(self, formula: Formula, role: str) -> Formula:
        if formula.is_indexed:
            raise InputError(
                f"{role} holds a family or All, which only prove and derivations take."
            )
        formula = inputs.respell(formula, self.parameters)
        for name in formula.names:
            if name not in self.parameters:
                known = ", ".join(self.parameters) or "none"
                raise InputError(
                    f"{role} uses {name}, which is not a parameter of {self.mechanism.name}. "
                    f"Its parameters are the arguments after data that have no default: {known}."
                )
        return formula

    def _fixed(self, name: Any, value: Any) -> tuple[str, Formula]:
        variable = self._known(f.name(spelled(str(name))), "at").text
        formula = inputs.as_expression(value, f"The value of {name}")
        if formula.names or not holds(f.relate(formula, ">", f.number(0)), {}):
            raise InputError(f"at gives {name} the value {formula}; it must be a positive number.")
        return variable, formula


def _variable(argument: str) -> str:
    try:
        formula = parse(argument)
    except InputError:
        formula = f.number(0)
    if formula.kind != "name":
        raise InputError(
            f"The parameter {argument} has the name of a constant or function in formulas. "
            "Give it another name."
        )
    return formula.text
