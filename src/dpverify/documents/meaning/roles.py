"""Tells definitions, cases and conditions from claims, and enters them in the context.

Each method that looks at a relation returns why it is assumed, or nothing if it is a claim.
"""

import re

from dpverify.core import formula as f
from dpverify.core.latex.tokens import Unreadable
from dpverify.documents.meaning import cues, domains
from dpverify.documents.meaning.context import Context, Definition, Origin, Reach
from dpverify.documents.meaning.expressions import Expression, plain
from dpverify.documents.meaning.questions import Resolver
from dpverify.documents.meaning.sentences import Phrase
from dpverify.documents.reading.sources import Place

_CASE, _CONDITION = "sets a case", "a condition"


class Roles:
    def __init__(self, context: Context, phrase: Phrase, place: Place) -> None:
        self.context, self.phrase, self.cue, self.place = context, phrase, phrase.cue, place
        #: Whether the statement has defined a name.
        self.defining = False
        #: How long what the statement says lasts.
        self.reach: Reach = "block"
        if phrase.trailing and self.cue.word != "where":
            self.reach = "sentence"
        elif self.cue.word == "with" and cues.ASSUMING.match(phrase.lead):
            self.reach = "block"
        elif self.cue.kind in ("if", "for", "with"):
            self.reach = "paragraph"

    @property
    def is_excluded(self) -> bool:
        """Whether it is a condition that does not hold, as after "unless"."""
        phrase = self.phrase
        denied = self.cue.denied or cues.EXCLUDED.match(phrase.after)
        cued = self.cue.conditions and not self.cue.carried
        return (
            bool(denied and (cued or phrase.statement.is_about_name)) or self.cue.word == "unless"
        )

    def mention(self, side: Expression | Unreadable) -> None:
        """Both "let x be" and "for all x" start afresh with x."""
        introduced = self.cue.word == "let" and re.match(r"\s*(be|denote)\b", self.phrase.after)
        anew = introduced or self.cue.universal and self.cue.conditions
        if anew and isinstance(side, Expression) and side.name:
            self.free(side.name)
            if cues.ALL.search(self.phrase.before) and cues.UNQUALIFIED.match(self.phrase.after):
                if "real" in self.phrase.before[-20:]:
                    self.context.widen(side, self.reach)
                self.context.assume(side, "any", side, self.reach)

    def note_particular(self, side: Expression | Unreadable) -> None:
        """After "let x be the root", an equation in x need not hold for every x."""
        if isinstance(side, Expression) and side.name and cues.PARTICULAR.match(self.phrase.after):
            self.context.assume(side, "particular", side, self.reach)

    def note_array(self, side: Expression | Unreadable) -> None:
        phrase = self.phrase
        kind = domains.array_kind(
            phrase.statement, phrase.lead, phrase.clause[len(phrase.lead) + 3 :]
        )
        if kind and isinstance(side, Expression) and side.name:
            self.context.assume(side, kind, side, "block")

    def free(self, name: str) -> None:
        if self.context.definition(name, lapsed=True):
            self.context.define(name, Definition(None, self.place, self.context.scope(self.reach)))

    def define(
        self, target: Expression, value: Expression, place: Place, origin: Origin, reach: Reach
    ) -> str:
        key, context = _key(target), self.context
        if not key or target.name in value.names:
            return self._assume(target, "==", value)
        if target.name in Resolver(context, keep=[key])(value).names:
            context.forget_definitions_using(target.name, value.names)
        term = target.terms.get(target.name)
        parameters = tuple(arg.text for arg in term.args) if term and key != target.name else ()

        opaque = term is not None and origin == "implied" and not parameters
        scope, section = context.scope(reach), context.scope("block")
        if self.phrase.qualified == "if" or self.phrase.qualified and origin == "implied":
            scope = context.sentence  # One branch of a definition by cases.
        entry = Definition(
            value, place, scope, origin, parameters, section, opaque, context.sentence
        )
        context.define(key, entry)
        self.defining = True
        self._note_supposition()
        return _CASE if origin == "case" else f"defines {target.name}"

    def may_replace(self, left: Expression, right: Expression) -> bool:
        """Whether a second formula for a name may be about something else than the first."""
        old = self.context.definition(_key(left))
        if not old or not old.value or not old.value.names or self.cue.conditions:
            return False
        if not Resolver(self.context)(right).names or left.name in right.names:
            return False
        elsewhere = old.section is not None and not old.section.open
        setting = old.origin != "stated" and cues.SETTING.match(self.phrase.lead)
        return bool(elsewhere or setting or cues.CHANGING.search(self.phrase.lead))

    def equation(self, left: Expression, right: Expression, place: Place, *, rough: bool) -> str:
        """The first link of a chain."""
        if not rough:
            left, right = self._solved(left, right)
        cue, key = self.cue, _key(left)
        if right.formula.kind == "add" and left.name and right.formula.args[0] == left.formula:
            self.free(left.name)
            return "an update"
        if not key or left.name in right.names:
            return self._assume(left, "==", right) if cue.kind in ("if", "assume") else ""
        old = self.context.definition(key)
        if old and self._is_alternative():
            self.free(key)
            return "one of several cases"
        if right.is_literal and cues.NEARBY.search(self.phrase.before) and not cue.conditions:
            return "names a value"
        if rough:
            return "" if old and not cue.conditions or left.terms else "gives a rough value"
        derived = bool(old and old.value and old.value.names)
        if cue.conditions and not (
            derived and (cue.carried or cues.RECALLING.search(self.phrase.before))
        ):
            if cue.kind != "define":
                return self.define(left, right, place, "case", self.reach)
            lasting = cue.word != "where" and right.names
            return self.define(left, right, place, "stated", "lasting" if lasting else self.reach)
        if old and old.value and not (self.phrase.qualified and old.scope is self.context.sentence):
            is_case = self._is_new_case(old, old.value, right)
            return self.define(left, right, place, "case", "paragraph") if is_case else ""
        if not self._can_be_implied(left, right):
            return ""
        case = cue.kind == "with" and not cues.QUANTITY.search(self.phrase.before)
        brief = right.is_literal or right.name or case
        brief = brief and not cues.SUPPOSING.search(self.phrase.lead)
        conditional = cues.CONDITIONAL.search(self.phrase.lead) and not self.context.theorem
        reach: Reach = "paragraph" if brief else "block"
        return self.define(left, right, place, "implied", "sentence" if conditional else reach)

    def later_equation(self, left: Expression, right: Expression, place: Place) -> str:
        """In a theorem, `a = \\Pr[...] = b` states what the probability is."""
        if self.context.theorem and left.name in left.terms and not right.terms:
            self.context.define(
                left.name, Definition(right, place, self.context.theorem, "implied", is_opaque=True)
            )
            return "the theorem states it"
        return ""

    def inequality(self, left: Expression, relation: str, right: Expression) -> str:
        cue, phrase = self.cue, self.phrase
        lone = [side.name for side in (left, right) if side.name and not side.terms]
        simple = bool(lone) and all(side.name in lone or not side.names for side in (left, right))
        conditions = cue.conditions or cue.word == "with" and phrase.statement.is_about_name
        if self.defining and left.names and right.names and not simple:
            return ""
        if self.defining and not Resolver(self.context)(left).names:
            return ""
        if not conditions and (not simple or cue.kind == "conclude") and not phrase.implied:
            return ""
        for name in lone if simple and not self.defining else ():
            old = self.context.definition(name)
            fixed = old and old.value and (old.value.is_literal or old.origin == "case")
            anew = len(lone) == 1 and (conditions or not cues.REMINDING.search(phrase.before))
            introduced = name == lone[0] and (cue.universal or cue.word in ("let", "fix"))
            if introduced or fixed and anew:  # In `x > g`, g keeps its value.
                self.free(name)
            elif old and not conditions:
                return ""
        return self._assume(left, relation, right)

    def _solved(self, left: Expression, right: Expression) -> tuple[Expression, Expression]:
        """`\\sigma^2 = v` gives σ its value, and so does "let e^x = v" to x."""
        name, formula = left.names[0] if len(left.names) == 1 else "", left.formula
        if not name or left.terms or name in right.names or self.context.definition(name):
            return left, right
        if name.startswith("sigma") and formula == f.power(f.name(name), f.number(2)):
            inverse = "sqrt"
        elif formula == f.call("exp", f.name(name)) and self.cue.conditions:
            inverse = "log"
        else:
            return left, right
        variants = {kind: f.call(inverse, other) for kind, other in right.variants.items()}
        return plain(f.name(name)), Expression(
            f.call(inverse, right.formula), right.terms, variants
        )

    def _note_supposition(self) -> None:
        """After "let", a later "otherwise" or "in general" is about something else."""
        if self.cue.kind in ("choose", "assume", "if") and self.cue.word != "fix":
            self.context.supposition = self.context.sentence

    def _is_alternative(self) -> bool:
        return self.cue.conditions and self.phrase.before.strip(" ,") == "or"

    def _assume(self, left: Expression, relation: str, right: Expression) -> str:
        if self._is_alternative():  # Neither of the two is sure to hold.
            for earlier in self.context.conditions:
                if earlier.sentence is self.context.sentence and earlier.compares:
                    earlier.firm = False
            relation = "unread"
        self.context.assume(left, relation, right, self.reach)
        self.context.conditions[-1].cued = self.cue.conditions or self.phrase.implied
        self._note_supposition()
        return _CONDITION

    def _can_be_implied(self, left: Expression, right: Expression) -> bool:
        """Whether a bare equation can define its left side."""
        term = left.terms.get(left.name)
        if term and _key(left) != left.name:
            return not right.name and all(arg.text in right.names for arg in term.args)
        if term:
            return self.context.theorem is not None
        return left.name not in Resolver(self.context)(right).names  # Else it rearranges one.

    def _is_new_case(self, old: Definition, value: Expression, right: Expression) -> bool:
        """Whether `name = right` moves on to another value, where `name` has `value`."""
        resolve, kind = Resolver(self.context), self.cue.kind
        if value.is_literal or old.origin == "case" and not value.names:
            if right.is_literal:
                return value.is_literal or kind == "with"
            return kind == "with" or bool(resolve(right).names)
        settled = not resolve(value).names
        return right.is_literal and (kind == "with" or not settled and kind != "conclude")


def _key(target: Expression) -> str:
    """What an equation with this left side would define: `x`, or `f()` for `f(x)`."""
    term = target.terms.get(target.name)
    if term and term.args and all(arg.kind == "name" for arg in term.args):
        return f"{term.head}()"
    return target.name
