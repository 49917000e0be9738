"""Tells a proof step by step, until its arithmetic is better summed up."""

from contextlib import suppress

from dpverify.core import formula as f
from dpverify.core.algebra.normal import scope_of
from dpverify.core.algebra.signs import evident
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula
from dpverify.proofs.derivation.rewriting import factored, size
from dpverify.proofs.outline import Argument
from dpverify.reports.blocks import Styled
from dpverify.reports.composing.arguments import calculus, shapes
from dpverify.reports.composing.arguments.shapes import ZERO
from dpverify.reports.composing.arguments.steps import past_factors, summed_up, told, value_in
from dpverify.reports.composing.sheet import Item, listed

#: Past this depth, size of formula or number of steps, the arithmetic is only summed up.
_MAX_DEPTH, _MAX_NODES, _MAX_STEPS = 4, 50, 8
#: A factor with more nodes than this is not printed.
_MAX_FACTOR = 14
_LETTERS = "fghuvwFGHUVW"
_THROUGH = {"exp": "Take the exponential of", "log": "Take the logarithm of", "2": "Square"}
#: Premises, by rule and role, that go without saying when they are evident.
_UNDERSTOOD = {("substitute", "fact"), ("telescope", "term"), ("binomial", "term")}
_LEADS = {
    "fact": "First, ",
    "then": "Then ",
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

Words = list[Item]


class Telling:
    """The paragraphs that prove one link of a claim."""

    def __init__(self, link: Argument) -> None:
        self.steps, self.paragraphs = 0, [Words()]
        self._link, self._sums = link, shapes.sums_as_written(link)
        self._taken = set(_names_in(link))

    def quote(self, *words: Item) -> None:
        """As `say`, for formulas that are to keep their form."""
        self.paragraphs[-1] += words

    def say(self, *words: Item) -> None:
        self.quote(*(self.readable(x) if isinstance(x, Formula) else x for x in words))

    def readable(self, formula: Formula) -> Formula:
        return shapes.readable(self._link, formula, self._sums)

    def letter(self) -> str:
        """A name for a function, which stands for nothing else."""
        letters = (*_LETTERS, *(f"f_{{{k}}}" for k in range(len(self._taken) + 1)))
        name = next(x for x in letters if x not in self._taken)
        self._taken.add(name)
        return name

    def is_long(self, formula: Formula) -> bool:
        return size(formula) > _MAX_NODES

    def is_spent(self, depth: int) -> bool:
        return depth > _MAX_DEPTH or self.steps >= _MAX_STEPS

    def argue(self, step: Argument, depth: int) -> None:
        """Proves the goal of `step`, which the reader knows."""
        rest = past_factors(step)
        if step.rule == "evident":
            self.say(*_evident(step, self.is_long(step.function)))
        elif self.is_spent(depth):
            self.say(summed_up(step))
        elif calculus.applies(self, step):
            calculus.argue(self, step, depth)
        elif rest is not step and self.is_long(rest.goal) and rest.rule != "cases":
            self.say(summed_up(step))
        elif rest is not step and rest.rule != "cases" and (factor := _factor(step, rest)):
            self.say("Taking out ", *factor, " leaves ")
            self.goal(rest, depth)
        elif rest is not step:
            self.argue(rest, depth)
        elif (opening := _opening(self, step)) is None or any(
            isinstance(x, Formula) and self.is_long(x) for x in opening
        ):
            self.say(summed_up(step))
        else:
            self.steps += 1
            self.say(*opening)
            for premise in told(step):
                self._premise(step, premise, depth + 1)

    def goal(self, step: Argument, depth: int) -> None:
        """Ends a sentence with the goal of `step`, and proves it."""
        kind = "equation" if step.goal.text == "==" else "inequality"
        self.say(f"a long {kind}" if self.is_long(step.goal) else step.goal)
        if step.rule == "evident":
            self.say(*_because(step, ", which holds"), ". ")
        else:
            self.say(". ")
            self.argue(step, depth)

    def _premise(self, step: Argument, premise: Argument, depth: int) -> None:
        lead, is_same = _LEADS.get(premise.role, "Next, "), premise.function == step.function
        if premise.role == "lemma":
            if premise.rule != "evident":
                self.say("That bound is proved as follows. ")
                self.argue(premise, depth + 1)
                self.paragraphs.append([])
            return
        if premise.role == "case":
            self.paragraphs.append([])
            self.say(Styled("Case"), " ", *listed(premise.new_assumptions) or ["the rest"], ". ")
            if is_same or premise.function == ZERO or premise.rule == "absurd":
                self.argue(premise, depth - 1)
                return
            lead = "Here "
        if premise.rule == "evident" and (step.rule, premise.role) in _UNDERSTOOD:
            return
        if premise.rule == "evident" and premise.function == ZERO:
            self.say(lead, "the two sides are equal. ")
        elif premise.role == "then" and is_same:
            self._go_on(step, premise, depth)
        elif calculus.applies(self, premise) and not self.is_spent(depth):
            calculus.argue(self, premise, depth, lead)
        else:
            self.say(lead, "we need ")
            self.goal(premise, depth)

    def _go_on(self, step: Argument, premise: Argument, depth: int) -> None:
        """The same goal again, with what has just been established."""
        facts = [x for x in premise.new_assumptions if not self.is_long(x)]
        if facts and step.rule != "have":
            self.say("This gives ", *listed(facts), ". ")
        if premise.rule == "evident":
            self.say("The claim follows. " if step is self._link else "That is enough. ")
        else:
            self.argue(premise, depth - 1)


def _names_in(step: Argument) -> list[str]:
    own = [node.text for x in (step.goal, *step.assumptions) for node in x.walk()]
    return [*own, *(name for premise in step.premises for name in _names_in(premise))]


def _opening(telling: Telling, step: Argument) -> Words | None:
    data, gap = step.data, "The difference of the two sides"
    match step.rule:
        case "signs" | "have":
            return []
        case "cases":
            return ["We take cases on the sign of ", data["on"], ". "]
        case "lemma":
            at = [f.relate(f.name(x), "==", v) for x, v in data["at"].items() if f.name(x) != v]
            where: Words = [" for ", *listed(data["given"])] if data["given"] else []
            using: Words = [", with ", *listed(at)] if at else []
            return ["We use the bound ", data["claim"], *where, *using, ". "]
        case "substitute":
            return ["Write ", data["by"], " for ", data["replace"], ". "]
        case "absurd":
            return ["This cannot happen. "]
        case "sum":
            return ["From the difference of the two sides, split off ", data["part"], ". "]
        case "product":
            return [f"{gap} has the factor ", data["factor"], ". "]
        case "compare":
            verb = _THROUGH.get(str(data["through"]), "Take the same power of")
            sides = listed([data["left"], data["right"]])
            if size(data["left"]) + size(data["right"]) > _MAX_NODES:
                return [f"Gather the terms on two sides. {verb} both, which keeps their order. "]
            return [f"{verb} ", *sides, ", which keeps their order. "]
        case "roots":
            rest = ", so its sign follows from its roots, which are isolated exactly. "
            return [f"{gap} is a rational function of ", data["unknown"], rest]
        case "enclosure":
            on = f" on each of {data['boxes']} pieces of the range" * (data["boxes"] > 1)
            return [f"Interval arithmetic confirms this{on}. "]
        case "induction":
            return ["We use induction on ", data["variable"], ", from ", data["start"], ". "]
        case "combination":
            return ["Add suitable multiples of ", *listed(data["facts"]), ". "]
        case "termwise" if "partial" in data:
            compare = "Together the sums telescope: compare their terms with the differences of "
            return [compare, data["partial"], ". "]
        case "termwise":
            return ["Compare the sums term by term. "]
        case "descent":
            return ["The difference falls as ", data["variable"], " grows, towards a limit. "]
        case "telescope":
            index, name = data["index"], telling.letter()
            rise = f.sub(f.call(name, f.add(index, f.number(1))), f.call(name, index))
            how = {"==": "is", "<=": "is at most", ">=": "is at least"}[data["relation"]]
            return [
                *("Let ", f.relate(f.call(name, index), "==", data["partial"]), ". In "),
                *(data["sum"], ", apart from its first term" * data["skip"], ", term ", index),
                *(f" {how} ", rise, ", and those differences telescope. "),
            ]
        case "binomial":
            return ["Apply the binomial theorem to ", data["sum"], ". "]
        case "series":
            strict = data["relation"] == "<"
            terms, bound = ("positive", "less than") if strict else ("no negative", "at most")
            whole = f" is {bound} its whole series, "
            return [f"With {terms} terms, the sum ", data["sum"], whole, data["total"], ". "]
        case "euler":
            return ["We use Euler's formula ", data["fact"], ". "]
        case "z3":
            return ["The solver z3 finds that no real values break this. "]
    return None


def _factor(step: Argument, rest: Argument) -> Words:
    """Names what `past_factors` cancelled on the way from `step` to `rest`, if anything."""
    with suppress(Undecided):
        factor = value_in(step) / value_in(rest)
        if factor.rational is not None:
            return []
        if size(form := shapes.quotient(step, factor)) <= _MAX_FACTOR:
            return ["the factor ", form, ", whose sign is known,"]
    return ["a factor of known sign"]


def _evident(step: Argument, long: bool) -> Words:
    if step.function == ZERO:
        return ["Expanded and put over a common denominator, the two sides are the same. "]
    if long:
        return ["After multiplying out, this follows from the signs of the terms. "]
    words = _because(step, "This holds")
    if len(words) == 1:
        return [
            "The difference of the two sides is ",
            shapes.quotient(step, value_in(step)),
            ", whose sign is plain here. ",
        ]
    return [*words, ". "]


def _because(step: Argument, start: str) -> Words:
    """A factorisation, where there is one, is the best short reason for a sign."""
    with suppress(Undecided):
        form = factored(value_in(step))
        parts = form.args if form.kind == "mul" else (form,)
        sums = [x for x in parts if x.kind == "add" or x.kind == "pow" and x.args[0].kind == "add"]
        scope, values = scope_of(step.assumptions), [value_in(step, x) for x in parts]
        known = all(evident(x, ">=", scope) or evident(-x, ">=", scope) for x in values)
        if known and (len(sums) > 1 or sums and sums[0].kind == "pow") and size(form) <= _MAX_NODES:
            reason = ", and the sign of each factor is known" * (len(sums) > 1)
            return [f"{start} because the difference of the two sides is ", form, reason]
    return [f"{start} here"]
