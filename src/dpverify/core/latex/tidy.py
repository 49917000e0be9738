"""Reduces the tokens of a formula to those that carry meaning, each in one spelling."""

import re
import unicodedata
from collections.abc import Sequence

from dpverify.core.latex import vocabulary as v
from dpverify.core.latex.tokens import (
    BLANK,
    CLOSERS,
    MAX_DEPTH,
    OPENERS,
    SPACED,
    TOUCHING,
    Token,
    Unreadable,
    argument,
    tokenize,
)
from dpverify.core.parse import spelled

_PAIRS = {("<", "="): "<=", (">", "="): ">=", (":", "="): ":=", ("=", ":"): "=:", ("=", "="): "="}
_PAIRS |= {(r"\not", "="): "!=", (r"\not", r"\in"): r"\notin"}
_SCRIPTS = {"<super>": "^", "<sub>": "_"}
_BARS = {"|": (r"\lvert", r"\rvert"), r"\|": (r"\lVert", r"\rVert")}
_SIZES = v.SIZES | v.LEFT_SIZES | v.RIGHT_SIZES
_SIGNS = {*OPENERS, *CLOSERS, *_SIZES, *v.RELATIONS, *v.SPACES, *"|/+-*."}
#: Environments that only lay a formula out.
_LAYOUTS = re.compile(r"aligned(at)?|split|gathered|multlined|equation\*?|align\*?")
#: What may follow a command: the slides on which it shows, and the space below a row.
_OVERLAY, _ROW_SPACE = r"<[-+\d,.]+>", r"\*?\[-?[\d.]+[a-z]{2}\]|\*"


def tidy(tokens: Sequence[Token]) -> list[Token]:
    """Drop spacing, sizes and fonts. `&`, `\\\\` and `\\quad` stay, since they part formulas."""
    tidier = _Tidier()
    tidier.run([token for token in tokens if token.text[0] != "%"])
    return _join_thousands(_join_words(tidier.out))


class _Tidier:
    def __init__(self) -> None:
        self.out: list[Token] = []
        self.gap = TOUCHING
        self.depth = 0

    def emit(self, text: str, token: Token, kind: str = "", end: int = 0) -> None:
        if self.out and (pair := _PAIRS.get((self.out[-1].text, text))):
            self.out[-1] = self.out[-1]._replace(text=pair, end=token.end)
        else:
            self.out.append(Token(text, token.start, max(end, token.end), kind, self.gap))
        self.gap = TOUCHING

    def run(self, tokens: Sequence[Token]) -> None:
        self.depth += 1
        if tokens and self.depth > MAX_DEPTH:
            raise Unreadable(f"The formula is nested more than {MAX_DEPTH} deep.", tokens[0].start)
        index = 0
        while index < len(tokens):
            index = self.step(tokens, index)
        self.depth -= 1

    def step(self, tokens: Sequence[Token], index: int) -> int:
        token, after = tokens[index], index + 1
        text = v.SPELLINGS.get(token.text, token.text)
        if text in v.SPACES:
            self.gap = SPACED
            if [t.text in v.SPACES - {r"\,"} for t in tokens[index : index + 3]] == [True] * 3:
                self.emit(r"\quad", token)
        elif text.isspace():
            self.gap = max(self.gap, BLANK)
        elif text == "{":
            inside, after = argument(tokens, index)
            self.group(inside, token, tokens[after - 1])
        elif text[0] == "\\" and text not in v.GREEK:
            return self.command(text, tokens, after)
        elif not text.isascii() and _tag(text) in (*_SCRIPTS, "<fraction>"):
            while after < len(tokens) and _tag(tokens[after].text) == _tag(text):
                after += 1
            plain = unicodedata.normalize("NFKC", "".join(t.text for t in tokens[index:after]))
            source = _SCRIPTS.get(_tag(text), r"\frac") + "{" + plain.replace("⁄", "}{") + "}"
            self.run([token._replace(text=t.text) for t in tokenize(source)])
        elif name := _letter(text):
            self.emit(name, token, "name")
        elif unicodedata.category(text[0]) != "Cf":
            self.emit(text, token)
        return after

    def group(self, inside: Sequence[Token], opening: Token, closing: Token) -> None:
        solid = [token for token in inside if not token.text.isspace()]
        texts = [v.SPELLINGS.get(token.text, token.text) for token in solid]
        is_argument = bool(self.out) and self.out[-1].text in ("^", "_")
        if texts == [","] and self.out and self.out[-1].text.isdigit():
            self.emit("{,}", solid[0])
        elif len(texts) > 1 and texts[0] in v.FONT_SWITCHES:
            rest = inside[inside.index(solid[0]) + 1 :]
            self.font(v.FONT_SWITCHES[texts[0]], rest, opening, closing.end)
        elif not is_argument and _needs_no_braces(texts):
            self.run(inside)
        else:
            self.emit("{", opening)
            self.run(inside)
            self.emit("}", closing)

    def command(self, text: str, tokens: Sequence[Token], index: int) -> int:
        token = tokens[index - 1]
        starred = index < len(tokens) and tokens[index].text == "*"
        if text in v.SILENT:
            index = argument(tokens, index + starred)[1]
        elif text in _SIZES:
            inside, index = argument(tokens, index)
            for sign in inside:
                bracket = v.SPELLINGS.get(sign.text, sign.text)
                if bracket in _BARS and text not in v.SIZES:
                    bracket = _BARS[bracket][text in v.RIGHT_SIZES]
                if bracket != ".":
                    self.emit(bracket, token, end=sign.end)
        elif text in v.FONTS:
            inside, index = argument(tokens, index + starred)
            self.font(text, inside, token, tokens[min(index, len(tokens)) - 1].end)
        elif text in (r"\intertext", r"\shortintertext"):  # A remark on the row before it.
            inside, index = argument(tokens, index)
            if self.out and self.out[-1].text == "\\\\":
                self.out.pop()
            self.emit(r"\quad", token)
            self.prose(inside, token)
            self.emit("\\\\", token)
        elif text in v.WRAPPERS:
            index += len(_ahead(_OVERLAY, tokens, index))
            for _ in range(v.WRAPPERS[text]):
                inside, index = argument(tokens, index)
            if text in (r"\underbrace", r"\overbrace", r"\cancel"):
                self.group(inside, token, tokens[min(index, len(tokens)) - 1])
                if index < len(tokens) and tokens[index].text == ("^" if "over" in text else "_"):
                    index = argument(tokens, index + 1)[1]
            else:
                self.run(inside)
        elif text in (r"\overset", r"\stackrel", r"\underset"):
            note, index = argument(tokens, index)
            inside, index = argument(tokens, index)
            self.run(inside)
            self.annotate(note, token)
        elif text in (r"\begin", r"\end"):
            inside, index = argument(tokens, index)
            name = "".join(t.text for t in inside)
            if not _LAYOUTS.fullmatch(name):
                self.emit(f"\\begin{{{name}}}" if text == r"\begin" else ")", token)
                if text == r"\begin":
                    self.emit("(", token)
            elif name == "alignedat" and text == r"\begin":
                index = argument(tokens, index)[1]
        elif text == "\\\\":
            self.emit(text, token)
            index += len(_ahead(_ROW_SPACE, tokens, index))
        elif text[1:] in v.OPERATORS:
            self.emit(text[1:], token, "word")
        elif text not in v.INVISIBLE:
            self.emit(text, token)
        return index

    def annotate(self, note: Sequence[Token], token: Token) -> None:
        """What stands over or under a sign: a remark on a relation, else a subscript."""
        last = self.out[-1].text if self.out else ""
        if last not in v.RELATIONS and last not in v.OTHER_RELATIONS:
            self.emit("_", token)
            self.group(note, token, token)
        elif re.fullmatch(
            r"\W*(?<!\()(\\[a-z]+\W*)?(d|D|law|dist)[\s}]*", "".join(t.text for t in note)
        ):
            self.out[-1] = self.out[-1]._replace(text=r"\sim")  # Equal in distribution.
        elif re.search(r"def|triangle|Delta|\?|!", remark := "".join(t.text for t in note)):
            sign = r"\questeq" if re.search("[?!]", remark) else ":="
            self.out[-1] = self.out[-1]._replace(text=sign)

    def font(self, font: str, inside: Sequence[Token], token: Token, end: int) -> None:
        kept = (t.text for t in inside if t.text not in v.FONTS and t.text not in ("{", "}"))
        content = "".join(kept).replace(r"\_", "_")
        word = content.strip()
        if font not in v.TEXT_FONTS:
            word = re.sub(r"\s|\\[,!]", "", word) if font == r"\operatorname" else word
        if name := _letter(word) or (word == "1" and v.FONTS[font] and "one"):
            self.emit(name + v.FONTS[font], token, "name", end)
        elif re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]+", word) and word.lower() not in v.CONNECTIVES:
            self.emit(word.replace("-", "_"), token, "word", end)
        elif (
            font not in v.TEXT_FONTS
            and word not in v.CONNECTIVES
            or not re.search(r"\w", word)
            or re.fullmatch(r"[\d.,]+", word)
        ):
            self.run(inside)
        else:
            self.prose(inside, token)

    def prose(self, inside: Sequence[Token], token: Token) -> None:
        """Words within a formula, and formulas within those."""
        parts: list[list[Token]] = [[]]
        for inner in inside:
            if inner.text in ("$", r"\(", r"\)"):
                parts.append([])
            else:
                parts[-1].append(inner)
        for position, part in enumerate(parts):
            if position % 2:
                self.run(part)
            elif part:
                words = " " + "".join(t.text for t in part) + " "
                self.emit(words, part[0] if position else token, "prose", part[-1].end)


def _ahead(pattern: str, tokens: Sequence[Token], index: int) -> str:
    found = re.match(pattern, "".join(token.text for token in tokens[index : index + 12]))
    return found[0] if found else ""


def _needs_no_braces(texts: Sequence[str]) -> bool:
    """Whether a group holds only signs or one operator, as in `{)}^2`, `{}+x` and `{\\log}_2`."""
    shown = [text for text in texts if text not in v.FONTS and text not in ("{", "}")]
    return _SIGNS.issuperset(shown) or len(shown) == 1 and shown[0][1:] in v.OPERATORS


def _tag(text: str) -> str:
    return unicodedata.decomposition(text).partition(" ")[0] if len(text) == 1 else ""


def _letter(text: str) -> str:
    """The name of a Latin or Greek letter, or nothing."""
    if text in v.GREEK:
        return spelled(text[1:].removeprefix("var"))
    if text == "ℓ":
        return "ell"
    name = spelled("Δ" if text == "∆" else text) if len(text) == 1 else ""
    return name if name.isascii() and name.isalpha() else ""


def _join_words(tokens: list[Token]) -> list[Token]:
    """`log` and `Lap` typed without a command are words; `nk` is a product."""
    out: list[Token] = []
    index = 0
    while index < len(tokens):
        end = index
        while (
            end < len(tokens)
            and (tokens[end].kind, len(tokens[end].text)) == ("name", 1)
            and (end == index or tokens[end].gap == TOUCHING)
        ):
            end += 1
        run = tokens[index:end]
        if out and out[-1].text in ("^", "_", r"\frac", r"\binom", "sqrt", *v.ACCENTS):
            run = run[:1]
        word = "".join(token.text for token in run)
        known = re.search(r"(ln|log|exp|min|max|sqrt)$", word)
        if known and known.start() in (1, 2):  # As in `nlog(n)`.
            out += run[: known.start()]
            index += known.start()
        elif word in v.BARE_WORDS or re.fullmatch(r"[A-Z][aeiou][a-z]+|(?=.*[aiou]).{4,}", word):
            out.append(run[0]._replace(text=word, end=run[-1].end, kind="word"))
            index += len(run)
        else:
            out += run or tokens[index : index + 1]
            index += len(run) or 1
    return out


def _join_thousands(tokens: list[Token]) -> list[Token]:
    """Drop the separators in `1{,}000`, `1\\,000` and `1,000`. The pair `(1,100)` keeps its own."""
    out: list[Token] = []
    brackets = digits = 0
    joined = False
    for index, token in enumerate(tokens):
        if token.text != "{" and token.text != "}":
            brackets += (token.text in OPENERS) - (token.text in CLOSERS)
        comma = token.text in (",", "{,}")
        if 0 < digits <= 3 and (comma or token.gap == SPACED):
            ahead = tokens[index + comma : index + comma + 4]
            group = "".join(t.text if t.text.isdigit() else " " for t in ahead).ljust(4)
            if len(ahead) == 4 and ahead[3].gap == SPACED:
                group = group[:3] + " "
            sure = token.text != "," or (
                group[0] != " " and ahead[0].gap == TOUCHING and (not brackets or group[0] == "0")
            )
            if re.fullmatch(r"\d{3} ", group) and sure:
                joined, digits = True, 0
                if comma:
                    continue
        scripted = bool(out) and out[-1].text in ("^", "_", "." if comma or digits == 0 else "")
        digits = digits + 1 + 3 * scripted if token.text.isdigit() else 0
        out.append(token._replace(gap=TOUCHING) if joined else token)
        joined = False
    return out
