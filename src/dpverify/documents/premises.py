"""The assumptions under which a step is proved, and the narrower ones that refute it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from dpverify.core import formula as f
from dpverify.core.enclose import holds
from dpverify.core.formula import Formula
from dpverify.documents import conventions
from dpverify.documents.steps import Question
from dpverify.numeric.search import find_point
from dpverify.proofs.refuting import refute
from dpverify.proofs.series import summed


class Premises:
    def __init__(self, question: Question) -> None:
        self.question = question
        self.names = f.names_in(question.link, *question.given)
        whole = conventions.whole_in(question.link, *question.given)
        self.integers = sorted(
            {*question.integers, *whole, *(x for x in self.names if x[:5] == "card_")}
        )
        #: The text's assumptions. Where they contradict each other, the later ones.
        self.stated = self._compatible([], question.given[::-1], self.integers)[::-1]
        bounded = [name for name in self.names if name not in question.signed]
        customary = conventions.conventions(bounded, self.stated)
        spoken_of = {*question.signed, *f.names_in(*self.stated, *customary)}
        sums = conventions.nonempty_sums(question.link)
        customary += (link for link in sums if spoken_of.isdisjoint(link.names))
        self.customary = self._compatible(self.stated, customary, self.integers)
        self.given = [*self.stated, *self.customary]

    def notes(self) -> list[str]:
        whole = [f"{name} is an integer" for name in self.integers]
        stated = len([name for name in self.integers if name in self.question.integers])
        whole.sort(key=lambda text: text.split()[0] not in self.question.integers)
        groups = {
            "with": self.question.uses,
            "assuming": [*map(str, self.stated), *whole[:stated]],
            "by convention": [*map(str, self.customary), *whole[stated:]],
        }
        return [f"{title}: {', '.join(items)}" for title, items in groups.items() if items]

    @cached_property
    def cautious(self) -> tuple[list[Formula], list[str]]:
        """Conditions and integers that also meet all that the text could be assuming."""
        names = [name for name in self.question.link.names if name not in dict(self.question.terms)]
        integers = sorted({*self.integers, *filter(conventions.is_count, names)})
        if find_point(self.given, (), integers, quick=True) is None:
            integers = self.integers
        maybe = [x for x in self.question.maybe[::-1] if x.text != "=="]
        customary = conventions.conventions(names, self.stated)
        sums = conventions.nonempty_sums(self.question.link)
        wishes = [*maybe, *customary, *sums, *conventions.usual(names)]
        return [*self.given, *self._compatible(self.given, wishes, integers)], integers

    def meets_cautious(self, point: Mapping[str, Formula]) -> bool:
        given, integers = self.cautious
        return (
            point.keys() >= {*f.names_in(*given), *integers}
            and all(str(point[name]).lstrip("-").isdigit() for name in integers)
            and all(holds(condition, point) for condition in given)
        )

    @cached_property
    def one_sided(self) -> list[str]:
        """The variables that only one side depends on. One that cancels does not count."""
        found, sides = [], summed(self.question.link, self.given, self.integers).link.args
        for side, other in (sides, sides[::-1]):
            for name in (x for x in side.names if x not in other.names):
                twin = {name: f.name(f"{name}_twin")}
                given = [*self.given, *(x.substitute(twin) for x in self.given if name in x.names)]
                differs = f.relate(side, "!=", side.substitute(twin))
                integers = [*self.integers, *[f"{name}_twin"] * (name in self.integers)]
                if find_point([*given, differs], (), integers, quick=True) is not None:
                    found.append(name)
        return found

    def equation_in_doubt(self) -> Formula | None:
        """An equation of the text, in the step's variables, that may still be meant to hold."""
        names = set(self.question.link.names)
        for equation in self.question.maybe:
            related = equation.text == "==" and names.issuperset(equation.names)
            if related and equation != self.question.link:
                restricts = refute([equation], self.given, self.integers, quick=True)
                if restricts and holds_somewhere(equation, self.given, self.integers):
                    return equation
        return None

    @staticmethod
    def _compatible(
        fixed: Sequence[Formula], wishes: Iterable[Formula], integers: Sequence[str]
    ) -> list[Formula]:
        """As many of `wishes` as can hold together with `fixed`, favouring the first."""
        wanted = [wish for wish in dict.fromkeys(wishes) if wish not in fixed]
        if not wanted or find_point([*fixed, *wanted], (), integers, quick=True) is not None:
            return wanted
        kept: list[Formula] = []
        for wish in wanted:
            if find_point([*fixed, *kept, wish], (), integers, quick=True) is not None:
                kept.append(wish)
        return kept


def holds_somewhere(
    link: Formula, given: Sequence[Formula], integers: Sequence[str], *, touching: bool = True
) -> bool:
    """Whether it was seen to hold. Sides that only touch count for an equation, if `touching`."""
    link, converges, _ = summed(link, given, integers)

    def seen(relation: str) -> bool:
        wanted = f.relate(link.args[0], relation, link.args[1])
        return (
            find_point([*given, *converges, wanted], link.names, integers, quick=True) is not None
        )

    if link.text == "==":
        return seen("<") and seen(">") or touching and seen("==")
    return seen(link.text if link.text == "!=" else link.text[0])
