"""What one run has found out about its noise: each comparison is a branch, and a constraint."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from traceback import walk_stack
from typing import TYPE_CHECKING, Any, NamedTuple

from dpverify.core.enclose import COMPARE
from dpverify.core.errors import Undecided
from dpverify.core.integrals.trees import SUPPORT
from dpverify.core.running.interrupts import interrupt, place, refuse

if TYPE_CHECKING:
    from dpverify.core.running.noise import Noisy
    from dpverify.core.running.paths import Path


class Bound(NamedTuple):
    """`low <= sum(coefficient * draw) < high`. The first coefficient is one; None is no limit."""

    #: The same for bounds on the same sum.
    key: tuple[Any, ...]
    terms: dict[int, Any]
    low: Any
    high: Any
    #: Whether the branch's own probability has accounted for it, as for one uniform draw.
    counted: bool = False
    line: str = ""


@dataclass(frozen=True)
class Slot:
    """Stands, in an output, for the noisy value that was released at this position."""

    position: int


class Constraints:
    """The draws of one run, as (kind, success chance), and the bounds that it has put on them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.draws: list[tuple[str, Any]] = []
        self.bounds: dict[tuple[Any, ...], Bound] = {}
        self.released: list[Any] = []
        #: The draws whose logarithm goes on as a draw of its own, with the line that took it.
        self.spent: dict[int, str] = {}

    @property
    def needs_integral(self) -> bool:
        return not all(bound.counted for bound in self.bounds.values())

    @property
    def last_line(self) -> str:
        """Where noise was last compared, or else where the mechanism is."""
        lines = [bound.line for bound in self.bounds.values() if bound.line]
        return lines[-1] if lines else self.path.home

    def add(self, kind: str, p: Any = None) -> int:
        self.draws.append((kind, p))
        return len(self.draws) - 1

    def spend(self, draw: int) -> None:
        self.require_unspent([draw])
        self.spent[draw] = place(walk_stack(sys._getframe()))

    def require_unspent(self, draws: Iterable[int]) -> None:
        for line in (self.spent[draw] for draw in draws if draw in self.spent):
            interrupt(Undecided(f"{line}: noise whose log is taken here is also used otherwise"))

    def release(self, value: Any) -> Slot:
        self.released.append(value)
        return Slot(len(self.released) - 1)

    def is_discrete(self, value: Noisy) -> bool:
        return all(self.draws[draw][0] == "geometric" for draw in value.terms)

    def reduced(self, value: Noisy) -> Noisy:
        """`value` with its draws in order, and without those that have cancelled."""
        result, terms, path = value.item(), value.terms, self.path
        result.terms = {d: c for d in sorted(terms) if (c := terms[d]) is path.one or path.sign(c)}
        return result

    def decide(self, difference: Callable[[], Noisy], relation: str) -> bool:
        """This run's answer to `difference() relation 0`."""
        if self.path.known is not self:
            refuse("noise from an earlier call is used again")
        truth, bound = self.path.pick(lambda: self._options(difference(), relation))
        if bound is not None:
            self.bounds[bound.key] = bound
        return bool(truth)

    def extent(self, value: Noisy) -> tuple[Any, Any] | None:
        """The ends of the range of `value`, if it is known to have both."""
        value = self.reduced(value)
        if not value.terms:
            return value.offset, value.offset
        bound, leading = self.bound_on(value)
        if bound.low is None or bound.high is None:
            return None
        ends = (bound.low, bound.high - int(self.is_discrete(value)))
        low, high = (value.offset + leading * end for end in ends)
        return (low, high) if self.path.sign(leading) > 0 else (high, low)

    def bound_on(self, value: Noisy) -> tuple[Bound, Any]:
        """What is known of the sum in a reduced `value`, and the multiple of it that that holds."""
        path = self.path
        (first, leading), *rest = value.terms.items()
        if not rest and self.draws[first][0] == "uniform":
            fresh = Bound((first,), {first: path.one}, path.zero, path.one, counted=True)
            return self.bounds.get(fresh.key, fresh), leading
        terms = {first: path.one, **{draw: c / leading for draw, c in rest}}
        key = (first, *((draw, path.frozen(terms[draw])) for draw, _ in rest))
        if key in self.bounds:
            return self.bounds[key], leading
        kinds = {self.draws[draw][0] for draw in terms}
        if "geometric" in kinds and (
            len(kinds) > 1 or any(path.sign(c * c - 1) for c in terms.values())
        ):
            refuse("geometric noise can be combined only with geometric noise in the same units")
        ends = (None, None) if rest else SUPPORT[self.draws[first][0]]
        low, high = (None if end is None else path.lift(end) for end in ends)
        return Bound(key, terms, low, high, line=place(walk_stack(sys._getframe()))), leading

    def _options(self, difference: Noisy, relation: str) -> list[tuple[Any, Any]]:
        """Each answer that is still possible, with the bound that gives it."""
        path, difference = self.path, self.reduced(difference)
        if not difference.terms:
            return [((COMPARE[relation](path.sign(difference.offset), 0), None), path.one)]
        discrete = self.is_discrete(difference)
        if relation in ("==", "!=") and not discrete:  # Continuous noise hits no single point.
            return [((relation == "!=", None), path.one)]
        bound, leading = self.bound_on(difference)
        zero, way = -difference.offset, 1
        if leading is not path.one:
            zero, way = zero / leading, path.sign(leading)
        truths = [COMPARE[relation](side, 0) for side in (-way, 0, way)]
        if bound.counted:
            return self._shares(bound, zero, truths[0], truths[2])
        if discrete:
            cuts = [path.lift(-path.floor(-zero)), path.lift(path.floor(zero) + 1)]
            steps = [i for i in (0, 1) if truths[i] != truths[i + 1]]
            cuts, truths = [cuts[i] for i in steps], [truths[0], *(truths[i + 1] for i in steps)]
        else:
            cuts, truths = [zero], truths[::2]
        found = []
        for truth, low, high in zip(truths, (None, *cuts), (*cuts, None), strict=True):
            if low is None or bound.low is not None and path.sign(low - bound.low) < 0:
                low = bound.low
            if high is None or bound.high is not None and path.sign(high - bound.high) > 0:
                high = bound.high
            if low is None or high is None or path.sign(high - low) > 0:
                found.append((truth, bound._replace(low=low, high=high)))
        if len(found) == 1:
            return [((found[0][0], None), path.one)]
        return [(option, path.one) for option in found]

    def _shares(self, bound: Bound, cut: Any, below: bool, above: bool) -> list[tuple[Any, Any]]:
        """One uniform draw needs no integral: each side of the cut gets its share of the range."""
        path, (key, terms, low, high, _, _) = self.path, bound
        share = cut if low is path.zero and high is path.one else (cut - low) / (high - low)
        if share <= 0 or share >= 1:
            return [((below if share > 0 else above, None), path.one)]
        self.require_unspent(terms)
        return [
            ((below, Bound(key, terms, low, cut, True)), share),
            ((above, Bound(key, terms, cut, high, True)), 1 - share),
        ]
