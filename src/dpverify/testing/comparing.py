"""Whether two formulas mean the same. Only equal text or a proof says yes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dpverify.core import formula as f
from dpverify.core.enclose import digits, enclose
from dpverify.core.formula import Formula
from dpverify.core.pieces import Pieces
from dpverify.proofs.claims import prove
from dpverify.proofs.verdict import Verdict, point_text
from dpverify.testing.meaning import Meaning, pieces_text

_IMPOSSIBLE: Pieces = (((), f.number(0)),)
_NOUNS = {"components": "a tuple", "outputs": "a distribution"}


@dataclass(frozen=True)
class Difference:
    #: False when the two could be neither proved equal nor told apart.
    certain: bool
    headline: str
    details: tuple[str, ...]

    def __str__(self) -> str:
        return "\n  ".join([self.headline, *(x.replace("\n", "\n  ") for x in self.details)])


class Comparison:
    """Compares `first` with `second`, which messages call by their `labels`."""

    def __init__(
        self, first: Meaning, second: Meaning, labels: tuple[str, str], timeout: float | None
    ) -> None:
        self._first, self._second = first, second.respelled(first.names)
        self._labels, self._timeout = labels, timeout

    def difference(self) -> Difference | None:
        """The first certain difference, or failing that the first doubt."""
        doubt = None
        for search in (self._in_assumptions, self._in_values):
            for found in search():
                if found.certain:
                    return found
                doubt = doubt or found
        return doubt

    def _in_assumptions(self) -> Iterator[Difference]:
        both = self._first, self._second
        texts = self._labelled(*map(_assumptions_text, both))
        if self._first.integers != self._second.integers:
            yield Difference(True, "the assumptions differ", texts)
        for (one, other), label in zip((both, both[::-1]), self._labels, strict=True):
            for condition in (c for c in other.given if c not in one.given):
                verdict = self._prove(condition, one.given)
                if verdict.counterexample is not None:
                    point = point_text(verdict.counterexample.point)
                    why = f"{point} meets the {label} assumptions, but not {condition}"
                    yield Difference(True, "the assumptions differ", (*texts, why))
                elif not verdict:
                    why = f"unknown whether the {label} ones imply {condition}: {verdict.reason}"
                    yield Difference(False, "the assumptions may differ", (*texts, why))

    def _in_values(self) -> Iterator[Difference]:
        first, second = self._first, self._second
        if first.kind != second.kind or (
            first.kind == "components" and len(first.parts) != len(second.parts)
        ):
            yield Difference(
                True, "the shapes differ", self._labelled(*map(_shape, (first, second)))
            )
            return
        for key in {**first.parts, **second.parts}:
            one, other = (x.parts.get(key, _IMPOSSIBLE) for x in (first, second))
            if pieces_text(one) == pieces_text(other):
                continue
            subject = {
                "formula": "the values",
                "components": f"the values of component {key}",
                "outputs": f"the probabilities of output {key}",
            }[first.kind]
            texts = self._labelled(
                *(
                    pieces_text(x.parts[key]) if key in x.parts else "0 (no such output)"
                    for x in (first, second)
                )
            )
            for outer, a in self._cases(one, first.given):
                for region, b in self._cases(other, outer):
                    yield from self._unequal(a, b, region, subject, texts)

    def _unequal(
        self, a: Formula, b: Formula, given: Sequence[Formula], subject: str, texts: Sequence[str]
    ) -> Iterator[Difference]:
        if a == b or (verdict := self._prove(f.relate(a, "==", b), given)):
            return
        if (found := verdict.counterexample) is None:
            if self._equal_on_one_domain(a, b, given):
                return
            why = f"unknown: {verdict.reason}"
            yield Difference(False, f"{subject} could not be proved equal", (*texts, why))
        else:
            values = (f"{x} is {y}" for x, y in zip(self._labels, found.values, strict=True))
            why = f"at {point_text(found.point)}, " * bool(found.point) + " and ".join(values)
            why += f", a difference of {digits(f.sub(b, a), found.point, 3)}"
            yield Difference(True, f"{subject} differ", (*texts, why))

    def _equal_on_one_domain(self, a: Formula, b: Formula, given: Sequence[Formula]) -> bool:
        """Whether both are undefined at the same points of `given`, and equal at the others."""
        of_a, of_b = _needs(a), _needs(b)
        return bool(
            (of_a or of_b)
            and all(x in of_b or self._prove(x, [*given, *of_b]) for x in of_a)
            and self._prove(f.relate(a, "==", b), [*given, *of_a])
        )

    def _cases(
        self, pieces: Pieces, given: Sequence[Formula]
    ) -> Iterator[tuple[Sequence[Formula], Formula]]:
        """Regions that cover `given`, each with the formula that applies in it."""
        (where, formula), rest = pieces[0], pieces[1:]
        for condition in where:
            opposite = condition.negated()
            if condition in given or opposite not in given and self._prove(condition, given):
                continue
            if opposite in given or self._prove(opposite, given):
                yield from self._cases(rest, given)
                return
            yield from self._cases(rest, [*given, opposite])
            given = [*given, condition]
        yield given, formula

    def _prove(self, claim: Formula, given: Sequence[Formula]) -> Verdict:
        return prove(claim, given=given, integers=self._first.integers, timeout=self._timeout)

    def _labelled(self, *texts: str) -> tuple[str, ...]:
        width = max(map(len, self._labels)) + 1
        return tuple(f"{x + ':':{width}} {y}" for x, y in zip(self._labels, texts, strict=True))


def _needs(node: Formula) -> list[Formula]:
    """Conditions without which a formula is undefined, innermost first."""
    if node.is_call("Sum") or not node.names:
        return []
    needs = [need for arg in node.args for need in _needs(arg)]
    if node.kind == "div":
        needs.append(f.relate(node.args[1], "!=", f.number(0)))
    elif node.kind == "pow" and not node.args[1].names and enclose(node.args[1], {}) < 0:
        needs.append(f.relate(node.args[0], "!=", f.number(0)))
    elif node.is_call("log") or node.is_call("sqrt"):
        needs.append(f.relate(node.args[0], ">" if node.text == "log" else ">=", f.number(0)))
    return [need for need in dict.fromkeys(needs) if need.names]


def _assumptions_text(meaning: Meaning) -> str:
    whole = (f"{name} an integer" for name in meaning.integers)
    return ", ".join([*map(str, meaning.given), *whole]) or "none"


def _shape(meaning: Meaning) -> str:
    if meaning.kind == "formula":
        return pieces_text(meaning.parts[""])
    return f"{_NOUNS[meaning.kind]} with {len(meaning.parts)} {meaning.kind}"
