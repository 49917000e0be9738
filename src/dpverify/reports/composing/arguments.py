"""The argument in a certificate, as sentences that a student can follow."""

from contextlib import suppress
from itertools import pairwise
from typing import Any

from dpverify.core import formula as f
from dpverify.core.algebra.calculus import derivative
from dpverify.core.algebra.normal import Normaliser, scope_of
from dpverify.core.algebra.signs import evident
from dpverify.core.algebra.value import Value
from dpverify.core.errors import Undecided
from dpverify.core.formula import Formula
from dpverify.proofs.derivation.rewriting import constants_first, factored, neat, size
from dpverify.proofs.outline import Argument, outline
from dpverify.reports.blocks import Styled
from dpverify.reports.composing.sheet import Item, listed

#: Past this depth, size of formula or number of steps, the arithmetic is only summed up.
_MAX_DEPTH, _MAX_NODES, _MAX_STEPS = 3, 50, 8
#: Premises that only keep the books.
_ROUTINE = ("defined", "range", "same", "applies", "side")
_ZERO = f.number(0)
_THROUGH = {"exp": "Take the exponential of", "log": "Take the logarithm of"}
#: The ideas that are named even where the steps are only summed up.
_METHODS = {
    "induction": "induction",
    "telescope": "a telescoping sum",
    "termwise": "a comparison term by term",
    "binomial": "the binomial theorem",
    "series": "a whole series",
    "euler": "Euler's formula",
}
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

Words = list[Item]


def of_certificate(certificate: dict[str, Any]) -> list[Words]:
    """A paragraph for each link of the claim, and for each of its cases."""
    if certificate["kind"] != "claim":
        return [["The checker has replayed a proof for every size. Its steps are not printed."]]
    links, found = [x for x in outline(certificate) if x.role == "claim"], []
    for link in links:
        telling = _Telling()
        if len(links) > 1:
            telling.say("We show that ", link.goal, ". ")
        telling.argue(link, 0)
        found += telling.paragraphs
    return found


class _Telling:
    def __init__(self) -> None:
        self.steps, self.paragraphs = 0, [Words()]

    def say(self, *words: Item) -> None:
        self.paragraphs[-1] += words

    def argue(self, step: Argument, depth: int, *, fresh: bool = True) -> None:
        """Proves the goal of `step`. Unless `fresh`, its function has just been named."""
        self.steps += step.rule != "evident"
        formulas = [step.function, *(x for x in step.data.values() if isinstance(x, Formula))]
        long = max(map(size, formulas)) > _MAX_NODES
        gap: Words = ["The difference of the two sides is ", step.function, ". "] if fresh else []
        if step.rule == "evident":
            self.say(*_evident(step, long))
        elif long or depth > _MAX_DEPTH or self.steps > _MAX_STEPS:
            self.say(_summed_up(step))
        elif step.rule in ("monotone", "concave"):
            self.say(*gap)
            self._calculus(step, depth, fresh)
        elif step.rule == "derivatives":
            self.say(*gap, *_derivatives(step))
            if _is_strict(step):
                beyond = f.relate(step.data["variable"], ">", _ZERO)
                self.say("For ", beyond, " the last is positive, and so are those before it. ")
        elif step.rule == "product" and (rest := _past_factors(step)) is not step:
            if size(rest.function) > _MAX_NODES:
                self.say(_summed_up(step))
                return
            factor = _factor(step, rest)
            self.say(*["Taking out ", *factor, " leaves "] if factor else ["This is the same as "])
            self._goal(rest, depth)
        elif (opening := _opening(step, gap)) is None:
            self.say(_summed_up(step))
        else:
            self.say(*opening)
            for premise in _told(step):
                self._premise(step, premise, depth + 1)

    def _premise(self, step: Argument, premise: Argument, depth: int) -> None:
        if premise.role == "lemma":
            if premise.rule != "evident":
                self.say("That bound is proved as follows. ")
                self.argue(premise, depth + 1)
        elif premise.role == "case":
            self.paragraphs.append([])
            where = listed(premise.new_assumptions) or ["the rest"]
            self.say(Styled("Case"), " ", *where, ". ")
            if premise.function in (step.function, _ZERO) or premise.rule == "absurd":
                self.argue(premise, depth - 1)
            else:
                self.say("Here we need ")
                self._goal(premise, depth)
        elif premise.rule == "evident" and premise.function == _ZERO:
            self.say(_LEADS.get(premise.role, "Next, "), "the two sides are equal. ")
        else:
            self.say(_LEADS.get(premise.role, "Next, "), "we need ")
            self._goal(premise, depth)

    def _goal(self, step: Argument, depth: int) -> None:
        """Ends a sentence with the goal of `step`, and proves it."""
        goal, function = step.goal, _value(step, step.function)
        if _value(step, f.sub(*goal.args)) not in (function, -function):  # It was rescaled.
            sign = {"<": ">", "<=": ">="}.get(goal.text, goal.text)
            goal = f.relate(step.function, sign, _ZERO)
        self.say(goal if size(goal) <= _MAX_NODES else "a long inequality")
        if step.rule == "evident":
            self.say(*_because(step, ", which holds"), ". ")
        else:
            self.say(". ")
            self.argue(step, depth, fresh=goal is step.goal and goal.args[0] != step.function)

    def _calculus(self, step: Argument, depth: int, fresh: bool) -> None:
        data, bends = step.data, step.rule == "concave"
        variable, ends = data["variable"], data["ends"] if bends else (data["end"],)
        at_ends = [x for x in step.premises if x.role in ("end", "limit")]
        if len(at_ends) < len(ends):
            self.say("It grows without bound towards one end of the range. ")
        for end, premise in zip(ends, at_ends, strict=False):
            known = len(at_ends) == len(ends)
            there: Words = [f.relate(variable, "==", end)] if known else ["the other end"]
            value = constants_first(premise.function)
            if premise.role == "end" and value == _ZERO:
                self.say("Both sides agree at " if fresh else "It is zero at ", *there, ". ")
                continue
            towards: Words = ["As ", variable, " tends to ", end] if known else ["In the limit"]
            self.say(*["At ", *there] if premise.role == "end" else towards)
            self.say(" we get ", value)
            self._sign(premise, "not negative", depth)
        rises = not bends and data["side"] > 0
        name = f"The {'second ' * bends}derivative"
        within: Words = [" in ", variable] if len(step.function.names) > 1 else []
        self.say(name, *within, " of the difference" * fresh, " is ", data["derivative"])
        (slope,) = (x for x in step.premises if x.role in ("slope", "bend"))
        self._sign(slope, "not negative" if rises else "not positive", depth)
        subject: Item = "the difference" if fresh and not depth else step.function
        if bends:
            self.say("So ", subject, " is concave, and it is least at an end of the range. ")
        else:
            way = " rises from " if rises else " falls from "
            self.say("So ", subject, " can only grow as ", variable, way, ends[0], ". ")

    def _sign(self, premise: Argument, sign: str, depth: int) -> None:
        """Ends a sentence about a value with its sign."""
        if _is_strict(premise):
            sign = {"not negative": "positive", "not positive": "negative"}[sign]
        if premise.function == _ZERO:
            self.say(". ")
        elif _past_factors(premise).rule == "evident":
            inside = _is_strict(premise) and premise.role in ("slope", "bend")
            where = " inside the range" if inside else " here"
            self.say(f", which is {sign}{where * bool(premise.function.names)}. ")
        elif (rest := _past_factors(premise)) is not premise:
            factor = _factor(premise, rest)
            self.say(f". For it to be {sign}, ")
            self.say(*["take out ", *factor, " to leave "] if factor else ["we need "])
            self._goal(rest, depth + 1)
        else:
            self.say(f". For it to be {sign}, we need ")
            self._goal(premise, depth + 1)


def _opening(step: Argument, gap: Words) -> Words | None:
    data = step.data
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
            return [*gap, "Split off the part ", data["part"], ". "]
        case "product":
            return [*gap, "Take out the factor ", data["factor"], ". "]
        case "compare":
            verb = _THROUGH.get(str(data["through"]), "Take the same power of")
            return [f"{verb} ", data["left"], " and ", data["right"], ", which keeps their order. "]
        case "roots":
            rest = ", so its sign follows from its roots, which are isolated exactly. "
            return [*gap, "This is a rational function of ", data["unknown"], rest]
        case "enclosure":
            on = f" on each of {data['boxes']} pieces of the range" * (data["boxes"] > 1)
            return [f"Interval arithmetic confirms this{on}. "]
        case "induction":
            return ["We use induction on ", data["variable"], ", from ", data["start"], ". "]
        case "combination":
            return ["Add suitable multiples of ", *listed(data["facts"]), ". "]
        case "termwise":
            return ["Compare the sums term by term. "]
        case "descent":
            return ["The difference falls as ", data["variable"], " grows, towards a limit. "]
        case "telescope":
            compare = ": compare each term with the difference of two successive values of "
            return ["The sum ", data["sum"], " telescopes", compare, data["partial"], ". "]
        case "binomial":
            return ["Apply the binomial theorem to ", data["sum"], ". "]
        case "series":
            whole = " is at most its whole series, "
            return ["With no negative term, the sum ", data["sum"], whole, data["total"], ". "]
        case "euler":
            return ["We use Euler's formula ", data["fact"], ". "]
        case "z3":
            return ["The solver z3 finds that no real values break this. "]
    return None


def _is_strict(step: Argument) -> bool:
    return step.goal.text in ("<", ">")


def _told(step: Argument) -> list[Argument]:
    return [premise for premise in step.premises if premise.role not in _ROUTINE]


def _past_factors(step: Argument) -> Argument:
    """What is left to prove once factors whose sign is plain have been cancelled."""
    if step.rule == "product":
        parts = {premise.role: premise for premise in _told(step)}
        if parts.keys() == {"factor", "rest"} and parts["factor"].rule == "evident":
            return _past_factors(parts["rest"])
    return step


def _factor(step: Argument, rest: Argument) -> Words:
    """Names what `_past_factors` cancelled on the way from `step` to `rest`, if anything."""
    with suppress(Undecided):
        factor = neat(_value(step, step.function) / _value(step, rest.function))
        if factor == f.number(1):
            return []
        if size(factor) <= _MAX_NODES:
            return ["the factor ", factor, ", whose sign is known,"]
    return ["a factor of known sign"]


def _evident(step: Argument, long: bool) -> Words:
    if step.function == _ZERO:
        return ["Expanded and put over a common denominator, the two sides are the same. "]
    if long:
        return ["After multiplying out, this follows from the signs of the terms. "]
    words = _because(step, "This holds")
    if len(words) == 1:
        return [
            "The difference of the two sides is ",
            step.function,
            ", whose sign is plain here. ",
        ]
    return [*words, ". "]


def _because(step: Argument, start: str) -> Words:
    """A factorisation, where there is one, is the best short reason for a sign."""
    with suppress(Undecided):
        form = factored(_value(step, step.function))
        parts = form.args if form.kind == "mul" else (form,)
        sums = [x for x in parts if x.kind == "add" or x.kind == "pow" and x.args[0].kind == "add"]
        scope, values = scope_of(step.assumptions), [_value(step, x) for x in parts]
        known = all(evident(x, ">=", scope) or evident(-x, ">=", scope) for x in values)
        if known and (len(sums) > 1 or sums and sums[0].kind == "pow") and size(form) <= _MAX_NODES:
            reason = ", and the sign of each factor is known" * (len(sums) > 1)
            return [f"{start} because the difference of the two sides is ", form, reason]
    return [f"{start} here"]


def _derivatives(step: Argument) -> Words:
    variable, chain = step.data["variable"], step.data["chain"]
    start = f.relate(variable, "==", _ZERO)
    words: Words = []
    if _value(step, chain[0]) != _value(step, step.function):
        words = ["Its denominator is positive, so consider the numerator, ", chain[0], ". "]
    if len(chain) > 5 or any(size(x) > _MAX_NODES for x in chain):
        return [
            *words,
            "Divide by the slowest exponential and differentiate. After "
            f"{len(chain) - 1} rounds of this no term is negative, and no function on the way is "
            "negative at ",
            *(start, ". So, working back, none of them is ever negative. "),
        ]
    for position, (before, after) in enumerate(pairwise(chain)):
        there = neat(_value(step, before.substitute({variable.text: _ZERO})))
        if there == _ZERO and not (position or words):
            words += ["Both sides agree at ", start, ", and the derivative of the difference "]
        else:
            words += ["That is ", there, " at ", start, ", and its derivative "]
        if derivative(_value(step, before), variable.text) == _value(step, after):
            words += ["is ", after, ". "]
        else:
            words += ["after dividing by its slowest exponential has the sign of ", after, ". "]
    if len(chain) == 1:
        return [*words, "No term of it is negative. "]
    return [*words, "No term of this is negative, so, working back, none of them is negative. "]


def _value(step: Argument, formula: Formula) -> Value:
    return Normaliser(scope_of(step.assumptions)).value(formula)


def _summed_up(step: Argument) -> str:
    rules = _rules(step)
    steps = f"{len(rules)} more steps" if len(rules) > 1 else "one more step"
    methods = [_METHODS[rule] for rule in dict.fromkeys(rules) if rule in _METHODS]
    using = f" (using {''.join(map(str, listed(methods)))})" if methods else ""
    return f"This takes {steps} of exact arithmetic{using}, which the checker has replayed. "


def _rules(step: Argument) -> list[str]:
    below = [rule for premise in step.premises for rule in _rules(premise)]
    return below if step.rule == "evident" else [step.rule, *below]
