"""Walks through a document, keeping track of its structure, and collects its steps."""

from collections.abc import Iterable, Iterator

from dpverify.documents.meaning import cues
from dpverify.documents.meaning.chains import Chain, Setting
from dpverify.documents.meaning.context import Context
from dpverify.documents.meaning.directives import Marks, obey
from dpverify.documents.meaning.expressions import function_names
from dpverify.documents.meaning.sentences import Item, Sentence, sentences
from dpverify.documents.meaning.withdrawals import withdraw
from dpverify.documents.reading.pieces import Break, Directive, Gap, Piece
from dpverify.documents.reading.sources import Sources
from dpverify.documents.steps import Step

_LISTS = ("itemize", "enumerate", "description")


def find_steps(pieces: Iterable[Piece], sources: Sources) -> list[Step]:
    marks = Marks()
    items = list(sentences(marks.gather(pieces, sources)))
    said = (p.statement for item in items if isinstance(item, Sentence) for p in item.phrases)
    context = Context()
    setting = Setting(context, sources, marks, function_names(said) | marks.functions)
    steps: list[Step] = []
    new_paragraph = True
    #: Whether a list goes on with the sentence before it, as after "For n = 3:".
    introduced = False
    for index, (item, warned) in enumerate(zip(items, _warnings(items), strict=True)):
        if isinstance(item, Gap):
            steps.append(Step(sources.place(item.start, item.end), "", "skipped", item.problem))
        elif isinstance(item, Directive):
            obey(item, context, sources)
        elif isinstance(item, Break):
            context.move(item)
            listing = item.kind in ("item", "paragraph") or item.name in _LISTS
            introduced = introduced and listing
            new_paragraph = new_paragraph or not introduced
            if item.kind == "section" or item.kind == "close":
                context.next_paragraph()
        else:
            _enter(context, item, new_paragraph)
            introduced = item.prose.rstrip().endswith(":") or introduced and _is_item(items, index)
            new_paragraph = False
            retracted = warned or _retracted(item, items[index + 1 : index + 3])
            chains = [Chain(setting, phrase, retracted) for phrase in item.phrases]
            withdraw(context, item.prose, chains)
            found = [(chain.start, chain.steps()) for chain in chains]
            steps += (step for _, some in sorted(found, key=lambda x: x[0]) for step in some)
    return steps


def _enter(context: Context, sentence: Sentence, new_paragraph: bool) -> None:
    opening = sentence.prose[:100]
    if new_paragraph and not cues.STAYING.search(opening) or cues.LEAVING.search(opening[:40]):
        context.next_paragraph()
    if new_paragraph and (heading := cues.HEADING.match(opening)):
        context.announce(heading[1].lower())
    elif new_paragraph:
        context.leave_informal_theorem()
    context.next_sentence()


def _is_item(items: list[Item], index: int) -> bool:
    return any(x == Break("item") for x in items[index - 1 : index + 3])


def _warnings(items: list[Item]) -> Iterator[bool]:
    """For each item, whether wrong formulas were announced: by the title of its section or box,
    or by a sentence since the last paragraph with formulas."""
    titled = said = shown = False
    for item in items:
        if isinstance(item, Sentence):
            if not item.phrases and cues.WARNING.match(item.prose[:200]):
                said, shown = True, False
            shown = shown or bool(item.phrases)
        elif isinstance(item, Break):
            if item.kind == "section":
                titled = said = False
            if cues.WARNING.match(item.title):
                titled, said, shown = item.kind == "section", True, False
            said = said and not (shown and item.kind in ("paragraph", "close"))
        yield titled or said


def _retracted(sentence: Sentence, following: list[Item]) -> bool:
    """Whether the sentence is a question, or the next one takes it back."""
    prose = next((item.prose[:120] for item in following if isinstance(item, Sentence)), "")
    denial = cues.DENYING.search(prose)
    taken_back = cues.RETRACTING.match(prose) and denial or cues.REBUKING.match(prose)
    return bool(taken_back) or sentence.prose.rstrip().endswith("?")
