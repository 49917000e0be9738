"""What the English around a formula says about it."""

import re
from typing import Literal, NamedTuple

from dpverify.core.latex.vocabulary import words as word_set

#: define: "let". choose: "take". assume: "suppose". if: a hypothesis. for: a range or a case.
#: with: a case or a reminder. conclude: "hence".
Kind = Literal["define", "choose", "assume", "if", "for", "with", "conclude", ""]


class Cue(NamedTuple):
    kind: Kind = ""
    word: str = ""
    #: Whether it says "all" or "any", which frees a name from its value.
    universal: bool = False
    #: Whether it comes from the formula before, and whether across a bare comma.
    inherited: bool = False
    carried: bool = False
    #: Whether the words say that the formula is not assumed.
    denied: bool = False

    @property
    def conditions(self) -> bool:
        return self.kind in ("define", "choose", "assume", "if", "for")


def pattern(text: str) -> re.Pattern[str]:
    """Whole words. A space matches several, since the X that stands for a formula is padded."""
    return re.compile(rf"\b(?:{' +'.join(text.split()).replace('| +', '|')})\b", re.IGNORECASE)


_KINDS: dict[Kind, str] = {
    "define": "let letting define defines defined defining write writing put putting denote "
    "denotes denoting denoted where abbreviate introduce",
    "choose": "take takes taking choose chooses choosing chosen choice pick picking set sets "
    "setting select consider try",
    "assume": "assume assumes assumed assuming assumption assumptions suppose supposing fix fixed "
    "say imagine",
    "if": "if when whenever provided unless once case until long",
    "for": "for given",
    "with": "with at using use substituting substitute plugging plug inserting under",
}
_KIND_OF = {word: kind for kind, words in _KINDS.items() for word in words.split()}
_CONCLUDING = word_set(
    "then so hence thus therefore gives give giving yields yield yielding get gets obtain find "
    "implies follows becomes consequently means shows see conclude whence meaning implying "
    "forcing leaving particular"
)
#: Words that end the reach of a cue.
_VERBS = word_set("we is are was has have of by equals to this which it can and but")
_CLAUSES = word_set(
    "; we is are has have was which show prove verify check note observe recall deduce"
)
_HARMLESS = pattern(
    """of (?:the )?(?:size|order|length|dimension|scale)| to be|
    (?:it )?is the case| (?:the )?values? of"""
)
#: Turns of phrase, and the plain words that they amount to.
_PARAPHRASES = [
    (pattern("given that"), "assuming"),
    (pattern("conditioned on"), "if"),
    (pattern("(?:for|at|with) which"), "so"),
    (pattern("(if|when|suppose|assume)(?: that)? we (?:have|are given)"), r"\1"),
    (pattern("(?:this|that|which|either|any|each|first|second|worst|former|latter) case"), "then"),
    (pattern("let us(?! (?:now )?(?:assume|suppose|define|write|take|set|fix))| let's"), "we"),
    (pattern(r"taking (?:the |a )?(?:log|expect|square|root|deriv|limit|union|recipro)\w*"), "so"),
    (pattern(r"putting (?:\w+ ){0,3}together"), "so"),
    (pattern("(?-i:Give)|so far"), " "),
    (_HARMLESS, " "),
]
_UNIVERSAL = pattern("all|any|every|each|arbitrary|general")

#: The sentence sets up an equation or a requirement, which need not hold everywhere.
SOLVING = pattern(
    r"""solv(?:e|es|ed|ing)| solutions?| invert(?:ing)?| equat(?:e|ing)| balanc(?:e|ing)| roots?|
    stationary| at the (?:optimum|minimum|maximum|equilibrium|crossover)| to (?:zero|equal)|
    vanish(?:es)?| (?:set|setting)\b.{0,60}\bequal| such that| so that| satisf(?:y|ies|ying)| iff|
    only (?:if|when)| (?:exactly|precisely) (?:if|when)| equivalent(?:ly)?| suffices?| sufficient|
    (?:wants?|needs?|requir\w+)(?! (?:the|an?|this) (?:\w+ )?(?:identit|inequal|bound|fact|follow)|
    \s+(?:at most |only |just )?X \w+s\b)|
    (?:find|determine) (?:all|every|X)| ensur(?:e|es|ing)| must| conditions?| constraints?|
    rearrang(?:e|ing)| the equation| fixed point| subject to| which value| for some| s\.t|
    coincides?| cross(?:es)?| intersects?| equality| are equal| either| tests| the event|
    (?:attain|achiev|maximi[sz]|minimi[sz])ed| there (?:is|exists?) an?"""
)
#: After a formula, these words say that it holds in some cases only.
SOMETIMES = re.compile(r"[\s,]*(?:iff|or *$|(?:\w+ ){0,2}(?:only|exactly) (?:at|if|when|for)\b)")
#: The clause has a condition that is all in words.
WORDED = re.compile(r"\b(?:[Ii]f|[Ww]hen|[Ww]henever|[Uu]nless|[Oo]nce|[Pp]rovided)\b[^X]*$")
#: The sentence doubts or denies its formulas, or is not about real numbers.
DENYING = pattern(
    r"""(?:not|\w+n't|never) (?:\w+ )?(?:true|the case|correct|valid|hold|have|claim|conclude|
    follow|say|write|imply|mean|use)| cannot (?:\w+ )?(?:hold|have|claim|conclude|say|write|use|be)|
    (?:is|are|be|was|being) (?:\w+ )?(?:false|wrong|untrue|invalid|impossible)| incorrect(?:ly)?|
    (?:false|wrong) (?:step|bound|formula|claim|identity|inequality|statement|equation)| wrongly|
    erroneous(?:ly)?| mistaken(?:ly)?| (?:common|a|the|frequent|classic) (?:mistake|slip|fallacy)|
    (?:X|this|it|bound|inequality|identity|claim) (?:\w+ )?fails?(?! with| to)| tempt(?:ed|ing)|
    contradict\w*| absurd| naively| typo| misprint| disprove| whether| true or false| modulo| mod|
    (?:might|may|could) (?:\w+ )?(?:think|hope|guess|expect|believe)| (?:were|held)\b.*\bwould|
    no X (?:gives|has|satisfies)| conjectur\w+| counterexample| floating.point| in floats|
    round(?:ed|ing) (?:up|down|to (?:\w+ ){0,2}(?:whole|integers?))| in python\d?|
    (?:thought|believed|hoped|guessed|supposedly|allegedly)(?! of)| would be (?:nice|convenient)|
    give or take| first (?:attempt|guess)| X (?:above |below )?should (?:be|read|have)|
    in binary| neither X| nor X| nobody| no one| sic| GF| finite field|
    (?:integer|floor) division| (?:spot|find|what is|where is) the (?:error|mistake|flaw|bug|slip)|
    (?:is|was) (?:an error|a blunder|nonsense|bogus|flawed)|
    (?:do not|don't) (?:\w+ )?(?:assume|confuse)| errat(?:um|a)| myth| misconception|
    (?:earlier|previous|old|original) (?:version|edition|draft)| used to (?:say|read|claim)|
    (?:originally|previously) (?:said|read|claimed)| (?:wrong|false|bad|pitfall)(?=\s*:)|
    (?:students?|beginners?|novices?) (?:\w+ )?(?:writes?|wrote|claims?|claimed|argues?|thinks?)"""
)
#: A title or a sentence that announces wrong formulas.
WARNING = re.compile(
    r"\W*(?:(?:wrong|false|incorrect|myth)\W*$|(?:\w+ ){0,3}(?:mistakes?|pitfalls?|fallac\w+"
    r"|errat(?:um|a)|(?:common|typical|frequent) errors?|(?:wrong|false|bogus|flawed|fake) "
    r"(?:proof|argument|derivation|solution|attempt)s?)\W*$"
    r"|.*\b(?:following|next|below)\b.*\b(?:(?:is|are) (?:\w+ )?(?:false|wrong|incorrect)"
    r"|(?:contains?|has|have) (?:\w+ )?(?:error|mistake|flaw|slip)))",
    re.IGNORECASE,
)
#: Parts of patterns: words for an assumption, for giving one up, and for denial.
PREMISE = r"(?:assumption|restriction|condition|hypothes[ie]s|constraint|requirement|proviso)s?"
ENDING = (
    r"(?:drop(?:s|ped|ping)?|remov\w+|relax\w*|lift(?:s|ed|ing)?|discard\w*|abandon\w*|withdraw\w*"
    r"|forget(?:ting)?|ignor\w+|waiv\w+|weaken\w*|dispens\w+ with|(?:get\w*|got) rid of)"
)
NOT = r"(?:no longer|not|\w+n't|cannot|never|without|stop)"
#: Before and after a condition, these say that it does not hold.
EXCEPTING = pattern(
    r"(?:unless|except|other than|apart from)(?: for| when| if| at| where)?(?=\s*$)"
)
_EXCLUDING = re.compile(
    rf"{EXCEPTING.pattern}|\b(?:{NOT} (?:\w+ )?(?:the case|true|have|need|necessarily|insist"
    rf"|(?:assum|suppos|requir|impos)\w+)|(?:{ENDING}|{NOT}) (?:[\w-]+ ){{0,3}}{PREMISE}"
    r"|instead of(?: assuming)?|rather than(?: assuming)?|(?:drop|dropping|without))(?: that)? *$",
    re.IGNORECASE,
)
EXCLUDED = re.compile(
    r"\s*(?:fails(?! with| to)|(?:is|are) (?:false|violated|unnecessary|symmetric|similar"
    r"|analogous)|follows (?:similarly|by symmetry)"
    rf"|(?:is|are|can be|may be|will be) (?:now )?{ENDING}"
    rf"|(?:is |are |does |need )?{NOT} (?:\w+ )?"
    r"(?:true|holds?|needed|necessary|required|assumed))\b"
)
#: The next sentence takes back the one before it.
RETRACTING = re.compile(
    r"\W*(?:(?:but|however|unfortunately|alas|sadly|of course)\W+)?(?:this|that|it|a contra)", re.I
)
REBUKING = re.compile(r"\W*(?:wrong|false|incorrect|no|not so|oops)\W*$", re.IGNORECASE)
#: The sentence holds in a regime that it does not spell out.
HEDGING = pattern(
    """small| large| tiny| huge| enough| sufficiently| typical(?:ly)?| usual(?:ly)?| roughly|
    approximately| about| up to| (?:first|second|leading)[- ]order| regime| in practice|
    suitabl[ey]| appropriate(?:ly)?| high probability| eventually| asymptotic\\w*| close to| near|
    ignoring| neglecting| by (?:assumption|hypothesis|construction|induction)| often| reasonable"""
)
#: The clause says that its equations hold only roughly.
LOOSE = pattern(
    r"""(?:to|at) (?:first|second|leading|lowest)[- ]order| ignoring| neglecting| asymptotically|
    up to (?:an? )?(?:[\w-]+ ){0,2}(?:constants?|factors?|terms?|normali[sz]ation|scaling|sign)|
    (?:dropping|omitting|suppressing|hiding) (?:[\w-]+ ){0,3}(?:constants?|factors?|terms?)|
    (?:roughly|approximately|heuristically|morally)(?: speaking)?(?=,)| in the limit"""
)
#: The clause appeals to how something was chosen.
CHOSEN = pattern("by (?:the |our |its )?(?:choice|definition|construction|assumption|hypothesis)")
#: The sentence leaves the case or range that was under discussion.
LEAVING = pattern("otherwise|in general|more generally|conversely|on the other hand|in all cases")
#: The clause holds under some condition, which may be in words.
CONDITIONAL = pattern("if|when|whenever|otherwise|else|in case")
#: The sentence opens by naming, in words, what it is about: "For the Gaussian mechanism, ...".
SETTING = re.compile(
    r"\W*(?:(?:but|and|whereas|while)\W+)?(?:for|with|without|under|when|if|after|otherwise"
    r"|similarly|likewise|in (?:the|this) [\w -]*(?:case|setting|model))\b[^X]*$",
    re.IGNORECASE,
)
#: The clause says that something has changed.
CHANGING = pattern("instead|now|new|updated?|changes?|this time|(?:rises|drops|falls|grows) to")
#: After "with", these name a quantity rather than set a case: "with probability p = ...".
QUANTITY = re.compile(r"\b(?:probability|scale|variance|deviation|mean|weight|density|rate)\s*$")
#: The value after these words is only nearby.
NEARBY = re.compile(r"\b(?:around|near|about|close to|beyond|past|above|below)\s*$")
#: Cues that may repeat what a name stands for, rather than change it.
RECALLING = re.compile(r"\b(?:(?:can|may) (?:\w+ )?write|writing|where|given)\s*$", re.IGNORECASE)
REMINDING = re.compile(r"\b(?:since|because|as|(?:note|recall) that)\s*$", re.IGNORECASE)
#: After a formula, these words show that the main clause is still to come.
GOING_ON = re.compile(
    r"[\s,]*(?!(?:so|which|with|by|as|since|because|where|whereas|while|but|for|if|when|and|i\.e"
    r"|hence|thus|giving|using)\b)[a-z]"
)
#: Around a name, these say that it takes every value: "for all real x, ...".
ALL = re.compile(r"\b(?:all|any|every)(?: real| reals| real numbers?)? *$")
UNQUALIFIED = re.compile(r"\s*(?:[,.;:]|$|and\b|we\b)")
#: The sentence sets the scene, so the numbers in it last beyond its paragraph.
SUPPOSING = pattern("suppose|assume|consider|imagine|say|let|take|example")
#: The whole sentence is an assumption, and so is what it says after "with".
ASSUMING = re.compile(r"\W*(?:we )?(?:suppose|assume|let(?! us| me)|fix)\b(?!.*\bthen\b)", re.I)
#: The name before these words stands for one particular value.
PARTICULAR = re.compile(
    r"[\s,]*(?:(?:to )?(?:be|is|denotes?) (?:chosen |such |the (?:\w+ )?(?:root|solution"
    r"|fixed point|m(?:in|ax)imi[sz]er|optim|smallest|largest|least|unique|golden|critical"
    r"|point where|value))|satisf|solves?\b|such that|so that)"
)
#: A new paragraph stays with the case of the one before.
STAYING = pattern("(?:this|that|the same|these|those) (?:case|values?|choices?|numbers|parameters)")
#: A paragraph that starts so is a statement or an exercise, in a format without environments.
HEADING = re.compile(
    r"\W*(theorem|lemma|proposition|corollary|claim|example|exercise|problem|proof)\b[\s\d]*[.:(]",
    re.IGNORECASE,
)
#: These words make the next formula a condition on the one before.
TRAILING = re.compile(
    r"[\s,(]*(?:(?:which |this |and )?(?:holds|is true|valid|true)\W+)?"
    r"(?:for|when|whenever|if|where|provided|so long as|since|because|as|with|at|assuming|given"
    r"|using)\b(?! which)[^.;:]{0,30}$",
    re.IGNORECASE,
)
_LISTING = re.compile(
    r"(?:,|\band|\bor)\s*(?:(?:that|all|any|every|an?|the)\s+)?(?:[a-z-]+\s+){0,2}$"
)
_END = re.compile(
    r"(?<![. ][a-zA-Z])(?<!\bcf)(?<!\bEq)(?<!\beq)(?<!\bresp)(?<!\bvs)(?<!\bal)[.!?][\"')]*(?=\s|$)"
)


def sentence_ends(prose: str) -> list[int]:
    return [found.end() for found in _END.finditer(prose)]


def cue(before: str, previous: Cue | None) -> Cue:
    """The cue that the words `before` a formula give. `previous` is that of the formula before."""
    found = _cue(before, previous)
    return found._replace(denied=True) if _EXCLUDING.search(before[-80:]) else found


def _cue(before: str, previous: Cue | None) -> Cue:
    text = before[-300:]
    for phrase, meaning in _PARAPHRASES:
        text = phrase.sub(meaning, text)
    words = re.findall(r"[a-z]+|[,;:]", text.lower())
    universal = bool(_UNIVERSAL.search(" ".join(words[-4:])))
    while words and words[-1] in (":", ","):
        words.pop()
    for distance, word in enumerate(reversed(words[-8:])):
        kind = _KIND_OF.get(word, "")
        reach = 7 if kind in ("define", "assume") and word not in ("where", "say") else 3
        if word in _CONCLUDING:
            return Cue("conclude", word)
        if (
            kind
            and distance <= reach
            and (reach > 3 or not re.search(r"[,:]\s*$", before) or not distance)
        ):
            return Cue(kind, word, universal)
        if (
            word in _VERBS - {"of", "by"}
            or word in ",;"
            or word in ("of", "by")
            and not _defines(words)
        ):
            break
    if previous and _LISTING.search(before) and not (_CONCLUDING | _CLAUSES) & set(words):
        bare = not words
        if bare or words[-1] in ("and", "or") or previous.conditions:
            return previous._replace(inherited=True, carried=bare)
    return Cue("conclude" if _CONCLUDING.intersection(words[-6:]) else "")


def _defines(words: list[str]) -> bool:
    return any(word.startswith(("defin", "denot")) for word in words[-8:])
