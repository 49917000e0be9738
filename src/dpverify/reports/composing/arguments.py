"""The argument in a certificate, as sentences that a student can follow."""

from collections.abc import Iterator

from dpverify.core import formula as f
from dpverify.core.formula import Formula
from dpverify.proofs.outline import Argument
from dpverify.reports.composing.sheet import Item, listed

#: Past this depth, size of formula or number of steps, the arithmetic is only summed up.
_MAX_DEPTH, _MAX_NODES, _MAX_STEPS = 4, 70, 12
#: Premises that only keep the books.
_ROUTINE = ("defined", "range", "same", "applies", "side")
_ZERO = f.number(0)
_THROUGH = {"exp": "Take the exponential of", "log": "Take the logarithm of"}

Words = list[Item]


def paragraphs(arguments: list[Argument]) -> Iterator[Words]:
    """One paragraph for each link of the claim."""
    links = [x for x in arguments if x.role == "claim"]
    for link in links:
        opening: Words = ["We show that ", link.goal, ". "] if len(links) > 1 else []
        yield [*opening, *_Telling().argue(link, 0)]


class _Telling:
    def __init__(self) -> None:
        self.steps = 0

    def argue(self, step: Argument, depth: int) -> Words:
        """Sentences that prove the goal of `step`, which the reader has just been told."""
        self.steps += step.rule != "evident"
        formulas = [step.function, *(x for x in step.data.values() if isinstance(x, Formula))]
        long = (
            depth > _MAX_DEPTH or self.steps > _MAX_STEPS or max(map(_size, formulas)) > _MAX_NODES
        )
        if step.rule == "evident":
            return _evident(step, depth, long)
        opening = None if long else self._opening(step, depth)
        if opening is None:
            count = _count(step)
            steps = f"{count} steps" if count > 1 else "one step"
            return [f"This takes {steps} of exact arithmetic, which the checker has replayed. "]
        for premise in step.premises:
            if premise.role not in _ROUTINE:
                opening += self._premise(step, premise, depth + 1)
        return opening + _closing(step)

    def _premise(self, step: Argument, premise: Argument, depth: int) -> Words:
        data, goal = step.data, premise.goal
        plain = premise.rule == "evident"
        lead: Words
        match premise.role:
            case "end" if premise.function == _ZERO and step.rule == "monotone":
                there = f.relate(data["variable"], "==", data["end"])
                return ["Both sides agree at " if depth == 1 else "It is zero at ", there, ". "]
            case "end" | "limit" if not premise.function.names and plain:
                where = "an end" if step.rule == "concave" else "that end"
                verb = "is" if premise.role == "end" else "tends to"
                return [f"At {where} of the range it {verb} ", premise.function, ". "]
            case "slope" | "bend" if "derivative" in data:
                rises = premise.role == "slope" and data["side"] > 0
                which = "second derivative" if premise.role == "bend" else "derivative"
                sign = "not negative" if rises else "not positive"
                start: Words = [f"The {which} of the difference is ", data["derivative"]]
                if plain:
                    return [*start, f", which is {sign} here. "]
                return [*start, f", and we claim that it is {sign}. ", *self.argue(premise, depth)]
            case "case":
                lead = ["Where ", *listed(premise.new_assumptions), ", "]
                lead = lead if premise.new_assumptions else ["In the other case, "]
            case "lemma":
                return (
                    [] if plain else ["(To prove that bound: ", *self.argue(premise, depth), ") "]
                )
            case role:
                lead = [_LEADS.get(role, "Next, ")]
        if _size(goal) > _MAX_NODES:
            return [*lead, "a long inequality remains. ", *self.argue(premise, depth)]
        if plain and premise.function == _ZERO:
            return [*lead, "the two sides are equal. "]
        if plain:
            return [*lead, goal, " is clear. "]
        return [*lead, "we need ", goal, ". ", *self.argue(premise, depth)]

    def _opening(self, step: Argument, depth: int) -> Words | None:
        data = step.data
        gap: Words = (
            [] if depth else ["Subtract one side from the other: we need ", _signed(step), ". "]
        )
        match step.rule:
            case "monotone" | "concave" | "signs":
                return gap
            case "cases":
                return ["We take cases on ", data["on"], ". "]
            case "have":
                return []
            case "lemma":
                at = [f.relate(f.name(x), "==", v) for x, v in data["at"].items() if f.name(x) != v]
                where: Words = [" for ", *listed(data["given"])] if data["given"] else []
                using: Words = [", with ", *listed(at)] if at else []
                return ["We use the bound ", data["claim"], *where, *using, ". "]
            case "substitute":
                return ["Write ", data["by"], " for ", data["replace"], ". "]
            case "absurd":
                return ["This case is empty. "]
            case "sum":
                return [*gap, "Split off the part ", data["part"], ". "]
            case "product":
                return [*gap, "Take out the factor ", data["factor"], ". "]
            case "compare":
                verb = _THROUGH.get(str(data["through"]), "Take a power of")
                return [
                    f"{verb} both ",
                    data["left"],
                    " and ",
                    data["right"],
                    ", which keeps their order. ",
                ]
            case "roots":
                rest = ", so its sign follows from its roots, which are isolated exactly. "
                return [*gap, "This is a rational function of ", data["unknown"], rest]
            case "derivatives":
                return [*gap, *_derivatives(step)]
            case "enclosure":
                pieces = (
                    f"each of {data['boxes']} pieces of the range"
                    if data["boxes"] > 1
                    else "the whole range"
                )
                on = f" on {pieces}" if step.function.names else ""
                return [*gap, f"Interval arithmetic confirms this{on}. "]
            case "induction":
                return ["We use induction on ", data["variable"], ", from ", data["start"], ". "]
            case "telescope":
                return [
                    "The sum ",
                    data["sum"],
                    " telescopes: compare its terms with the differences of ",
                    data["partial"],
                    ". ",
                ]
            case "binomial":
                return ["Apply the binomial theorem to ", data["sum"], ". "]
            case "z3":
                return [*gap, "The solver z3 finds that no real values break this. "]
        return None


_LEADS = {
    "fact": "First, ",
    "then": "With that, ",
    "base": "At the start, ",
    "step": "For the step, ",
    "part": "For that part, ",
    "factor": "For the factor, ",
    "rest": "For the rest, ",
    "term": "For one term, ",
    "end": "At the end of the range, ",
    "limit": "In the limit, ",
    "sign": "In fact, ",
    "contradiction": "For that, ",
}


def _signed(step: Argument) -> Formula:
    return f.relate(
        step.function, {"<": ">", "<=": ">="}.get(step.goal.text, step.goal.text), _ZERO
    )


def _evident(step: Argument, depth: int, long: bool) -> Words:
    if step.function == _ZERO:
        return ["Multiplied out over a common denominator, the two sides have the same terms. "]
    if long or depth:
        return ["This is clear from the signs of the parts. "]
    return [
        "Subtracting one side from the other gives ",
        _signed(step),
        ", which is clear from the signs of the parts. ",
    ]


def _derivatives(step: Argument) -> Words:
    variable, (first, *rest) = step.data["variable"], step.data["chain"]
    start = f.relate(variable, "==", _ZERO)
    words: Words = [] if first == step.function else ["Its numerator is ", first, ". "]
    how = "Divide by the slowest exponential, differentiate, and multiply it back"
    if len(rest) > 3 or any(_size(x) > _MAX_NODES for x in rest):
        words += [f"{how}; after {len(rest)} rounds of this no term is negative. "]
    elif rest:
        words += [f"{how}{', and repeat' * (len(rest) > 1)}. This gives ", *listed(rest)]
        words += [
            ", and " + ("the last of these" if len(rest) > 1 else "it") + " has no negative term. "
        ]
    return [
        *words,
        "Each function on the way is at least zero at ",
        start,
        ", so, working back, none is ever negative. ",
    ]


def _closing(step: Argument) -> Words:
    if step.rule == "monotone":
        end: Words = [" moves away from ", step.data["end"]]
        return ["So ", step.function, " does not fall as ", step.data["variable"], *end, ". "]
    if step.rule == "concave":
        low, high = step.data["ends"]
        return ["A concave function between ", low, " and ", high, " is least at an end. "]
    return []


def _size(formula: Formula) -> int:
    return sum(1 for _ in formula.walk())


def _count(step: Argument) -> int:
    return (step.rule != "evident") + sum(map(_count, step.premises))
