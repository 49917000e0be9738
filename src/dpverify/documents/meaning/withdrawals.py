"""Ends the assumptions and values that a sentence takes back.

Where the words leave open which ones they mean, more are ended rather than fewer. That can lose a
proof, but it refutes nothing, since a counterexample still keeps to what was said before.
"""

import re
from collections.abc import Sequence

from dpverify.documents.meaning import cues
from dpverify.documents.meaning.chains import Chain
from dpverify.documents.meaning.context import Context
from dpverify.documents.meaning.cues import ENDING, NOT, PREMISE

#: The sentence gives up an assumption.
_DROPPING = cues.pattern(
    rf"""(?:{ENDING}|without|no|absent) (?:[\w-]+ ){{0,3}}{PREMISE}|
    {PREMISE}[^.;]{{0,60}}\b(?:(?:is|are|be|been) (?:\w+ )?{ENDING}|unnecessary|superfluous|
    {NOT} (?:\w+ )?(?:need|necessary|requir|hold|appl|in force|made)\w*|fails?)|
    {NOT} (?:\w+ ){{0,2}}(?:assum(?:e|es|ed|ing)|suppos(?:e|ed|ing)|insist\w*|impos\w+)|
    no longer (?:requir|need|restrict)\w*| (?:assume|assuming) nothing|
    {ENDING} (?:this|that|it)(?=\s*(?:[,.;]|$|and|we|now))|
    general (?:case|setting|situation)|
    (?:outside|beyond|leave|leaving) (?:[\w-]+ ){{0,3}}(?:range|regime)"""
)
#: Before and after a name, these give it back its whole range.
_ANY = re.compile(
    r"\b(?:[Rr]e-?(?:define|use)|[Aa]llow(?:s|ing)?|general|arbitrary|unrestricted|unconstrained"
    r"|[Ff]or (?:all )?(?:other|larger|smaller|bigger|negative|the remaining))"
    r"(?: real| values of)? *$"
)
_ANY_SIGN = re.compile(
    r"\s*(?:(?:may|can|might|could|is allowed to|to) (?:\w+ ){0,2}(?:be|take) (?:\w+ ){0,2}?"
    r"(?:negative|zero|anything|arbitrary|any|either)"
    r"|(?:is|be) (?:now )?(?:an? )?(?:unrestricted|unconstrained|(?:any|arbitrary) real)"
    r"|(?:need not|is no longer|is not necessarily|(?:may|might) not|does not have to))\b"
)
_ARBITRARY = re.compile(r"\s*(?:(?:is|be) (?:now )?arbitrary|now (?:denotes|stands for|means))\b")
#: The sentence turns from the case that was supposed last.
_TURNING = cues.pattern(
    r"""otherwise| in general| more generally| if not| suppose not|
    if (?:this|that) (?:is (?:violated|false|not)|fails|does not hold)| in all cases|
    (?:other|opposite|remaining|complementary|second) (?:cases?|values)|
    either (?:way|case)| both cases"""
)
#: The sentence changes a number in words.
_VARYING = cues.pattern(
    r"""(?:doubl|halv|tripl|quadrupl)(?:e|es|ed|ing)(?! both| check| count| sum)|
    (?:if|suppose|with|for|had)\b.*\binstead| (?:other|different) values|
    (?:twice|half|times) (?:as|more|fewer|less|larger|smaller|bigger|higher|lower)|
    (?:at|with|for|using) (?:twice|half|\w+ times)|
    (?:increas|decreas|reduc|rais|lower|shrink|chang)ing (?:X|it|the)"""
)


def withdraw(context: Context, prose: str, chains: Sequence[Chain]) -> None:
    """Call it before the sentence, whose words are `prose`, adds anything of its own."""
    named = [chain for chain in chains if chain.names and _is_given_up(chain)]
    for chain in named:
        context.withdraw(chain.names)
    for chain in chains:
        name, signed = chain.subject, _ANY_SIGN.match(chain.phrase.after)
        if name and not chain.signs and (signed or _is_general(chain)):
            context.withdraw(chain.names)
            if signed:
                context.assume(name, "signed", name, "block")
    if not named and _DROPPING.search(prose):
        context.withdraw()
    elif _TURNING.search(prose[:60]):
        context.leave_supposition()
    lead = prose.rpartition(" X ")[0] + " X" if chains else prose
    if _VARYING.search(lead[:500]) and not any(map(_sets_a_value, chains)):
        context.withdraw_values("paragraph")


def _sets_a_value(chain: Chain) -> bool:
    return chain.subject is not None and [sign.text for sign in chain.signs] == ["="]


def _is_general(chain: Chain) -> bool:
    return bool(_ANY.search(chain.phrase.before) or _ARBITRARY.match(chain.phrase.after))


def _is_given_up(chain: Chain) -> bool:
    """Whether it is the assumption that the sentence drops, or the name that this was about."""
    phrase = chain.phrase
    if chain.subject and not chain.signs:
        about = re.search(r"\b(?:on|about|that) *$", phrase.before)
        return bool(about and _DROPPING.search(phrase.clause))
    return chain.roles.is_excluded and not cues.EXCEPTING.search(phrase.before)
