"""Reads a `.tex` file, with the files that it includes."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from dpverify.core.errors import InputError
from dpverify.core.latex.tokens import Token, Unreadable, tokenize
from dpverify.core.latex.vocabulary import commands
from dpverify.documents.reading.macros import RUNAWAY, Expander
from dpverify.documents.reading.pieces import (
    MATH_ENVIRONMENT,
    Break,
    Gap,
    Math,
    Piece,
    blanked,
    directive,
)
from dpverify.documents.reading.sources import Sources, read_source

MAX_INPUT_DEPTH = 20
MAX_INPUTS = 2000

_VERBATIM = re.compile(
    r"""(?P<code>\\begin\{(?P<name>[vV]erbatim\*?|lstlisting|minted|comment|alltt|filecontents\*?
                          |tikzpicture|algorithmic)\}(?s:.*?)(?:\\end\{(?P=name)\}|\Z)
        | \\(?:verb\*?|lstinline)(?P<mark>[^\w\s{\[]).{0,500}?(?P=mark)
        | \\(?:url|href|path|lstinline)\{[^{}\n]*\})
      | \\. | %[^\n]*""",
    re.VERBOSE,
)
_PREAMBLE = re.compile(r"^[ \t]*\\documentclass\b(?!.*\{subfiles\})", re.MULTILINE)
_LEVELS = {r"\part": 1, r"\chapter": 2, r"\section": 3, r"\subsection": 4, r"\subsubsection": 5}
_LEVELS |= {r"\paragraph": 6, r"\subparagraph": 7}
_INPUTS = commands("input include subfile usepackage RequirePackage import subimport")
_UNSEEN = commands("label ref eqref cref Cref autoref cite citep citet index documentclass sout")
_CLOSINGS = {r"\(": r"\)", r"\[": r"\]"}
#: Environments that change the look of text, and so are no scope.
_TRANSPARENT = {"document", "center", "tcolorbox", "quote", "minipage", "subequations", "small"}
_END_OF_FILE = "end of file"


def read_tex(path: Path, sources: Sources) -> Iterator[Piece]:
    return _Scanner(path, sources).pieces()


def books_near(path: Path) -> Iterator[Path]:
    """If `path` is only a part, the whole documents that name it, in its folder and two above."""
    if path.suffix.lower() != ".tex" or _PREAMBLE.search(read_source(path)):
        return
    for above in ("", "..", "../.."):
        folder = Path(os.path.normpath(path.parent / above))
        for other in sorted(folder.glob("*.tex")):
            with suppress(InputError):
                text = read_source(other)
                if path.stem in text and _PREAMBLE.search(text):
                    yield other


class _Scanner:
    def __init__(self, path: Path, sources: Sources) -> None:
        self.root, self.sources = path.parent, sources
        self.stream = Expander()
        self.open_files: list[Path] = []
        self.packages: set[Path] = set()
        self.inputs = 0
        #: The environments that \newtheorem made, and what each is called in print.
        self.titles: dict[str, str] = {}
        self.switches = {r"\iftrue": True, r"\iffalse": False}
        #: For each open conditional, whether its \else branch is left out.
        self.conditionals: list[bool] = []
        self.load(path)
        self.tokens = self.visible()

    def load(self, path: Path) -> None:
        text = read_source(path)
        base = self.sources.add(path, text)
        text = _VERBATIM.sub(lambda found: blanked(found[0]) if found["code"] else found[0], text)
        end = base + len(text)
        self.stream.push([*tokenize(text, base), Token(" ", end, end, _END_OF_FILE)])
        self.open_files.append(path)

    def visible(self) -> Iterator[Token]:
        """The tokens that TeX would typeset, as far as that shows without running it."""
        for token in self.stream:
            text = token.text
            if token.kind == _END_OF_FILE:
                self.open_files = self.open_files[:-1] or self.open_files
            elif text[0] != "\\":
                yield token
            elif text == r"\newif":
                self.switches[self.stream.word()] = False
            elif (found := re.fullmatch(r"\\(\w+)(true|false)", text)) and (
                switch := r"\if" + found[1]
            ) in self.switches:
                self.switches[switch] = found[2] == "true"
            elif _is_conditional(text):
                value = self.switches.get(text)
                if value is not False or self.skip_branch() == r"\else":
                    self.conditionals.append(bool(value))
            elif text in (r"\else", r"\fi") and self.conditionals:
                if text == r"\fi" or self.conditionals[-1] and self.skip_branch():
                    self.conditionals.pop()
            else:
                yield token

    def skip_branch(self) -> str:
        depth = 0
        while token := self.stream.raw():
            if depth == 0 and token.text in (r"\else", r"\fi"):
                return token.text
            depth += _is_conditional(token.text) - (token.text == r"\fi")
        return ""

    def pieces(self) -> Iterator[Piece]:
        prose: list[str] = []
        for token in self.tokens:
            text = token.text
            if text.isspace() and text.count("\n") > 1:
                text = r"\par"
            elif text[0] not in "\\$%":
                prose.append("" if text in "{}" else {"~": " ", "&": ";"}.get(text, text))
                continue
            yield "".join(prose)
            prose.clear()
            if text == r"\end" and self.stream.take("{"):
                name = "".join(t.text for t in self.stream.until("}"))
                if name == "document" and len(self.open_files) == 1:
                    return
                if name not in _TRANSPARENT:
                    yield Break("close")
            else:
                yield from self.command(token._replace(text=text))
        yield "".join(prose)

    def command(self, token: Token) -> Iterator[Piece]:
        text = token.text
        if token.kind == RUNAWAY:
            yield Gap(f"The macro {text} expands without end.", token.start, token.end)
        elif text[0] == "%":
            yield from directive(text.lstrip("%"), token.start, token.end)
        elif text == "$":
            yield from self.math(token, "$$" if self.stream.take("$") else "$")
        elif text in _CLOSINGS:
            yield from self.math(token, _CLOSINGS[text])
        elif text == r"\ensuremath":
            inside = self.stream.argument()
            self.stream.push([token._replace(text=r"\("), *inside, token._replace(text=r"\)")])
        elif text == r"\begin":
            yield from self.environment(token, self.stream.word())
        elif text in _INPUTS:
            yield from self.include(token)
        elif text in _LEVELS:
            self.stream.take("*")
            self.stream.optional()
            title = self.stream.argument()
            if any(part.text in ("$", r"\(") for part in title):  # As in "Case 1: $x < 0$".
                self.stream.push([*title, token._replace(text="."), token._replace(text=" ")])
            yield Break("section", level=_LEVELS[text], title=_words(title))
        elif text == r"\newtheorem":
            self.stream.take("*")
            name, _ = self.stream.word(), self.stream.optional()
            self.titles[name] = self.stream.word().lower()
        elif text in _UNSEEN:
            self.stream.optional()
            self.stream.argument()
        elif text in (r"\par", r"\item"):
            yield Break("item" if text == r"\item" else "paragraph")
        else:
            yield "; " if text == "\\\\" else " "

    def environment(self, token: Token, name: str) -> Iterator[Piece]:
        if re.fullmatch(MATH_ENVIRONMENT, name):
            if name.startswith(("alignat", "IEEE")):
                self.stream.argument()
            yield from self.math(token, name)
        elif name not in _TRANSPARENT:
            title = _words(self.stream.optional() or ())
            yield Break("open", self.titles.get(name, name.rstrip("*")), title=title)

    def math(self, opening: Token, closing: str) -> Iterator[Piece]:
        """Up to `closing`, which is a delimiter or the name of an environment."""
        body: list[Token] = []
        depth = 0
        for token in self.tokens:
            text = token.text
            if text[0] == "%":
                yield from directive(text.lstrip("%"), token.start, token.end)
                continue
            if text == r"\end" and closing[0].isalpha():
                name = self.stream.argument()
                if "".join(t.text for t in name) == closing:
                    break
                body += [token, token._replace(text="{"), *name, token._replace(text="}")]
                continue
            if closing[0] == "$":
                if text == "$" and (depth <= 0 or not _in_text(body)):
                    if closing == "$$":
                        self.stream.take("$")
                    break
            elif text == closing:
                break
            if text.isspace() and text.count("\n") > 1 and not closing[0].isalpha():
                yield Gap("This formula is never closed.", opening.start, opening.end)
                yield Break("paragraph")
                return
            depth += (text == "{") - (text == "}")
            body.append(token)
        else:
            yield Gap("This formula is never closed.", opening.start, opening.end)
            return
        yield Math(body, display=closing not in ("$", r"\)", "math"))

    def include(self, token: Token) -> Iterator[Piece]:
        package = token.text in (r"\usepackage", r"\RequirePackage")
        self.stream.optional()
        folder = self.stream.word() if token.text.endswith("import") else ""
        if self.stream.take("{"):
            names = "".join(t.text for t in self.stream.until("}") if t.text[0] != "%")
        else:
            names = self.stream.word()
            while (part := self.stream.raw()) and not part.text.isspace():
                names += part.text
        for name in map(str.strip, reversed(names.split(",")) if package else [names]):
            endings = (".sty",) if package else (".tex", "")
            places = (self.root, self.open_files[-1].parent)
            paths = (place / folder / (name + ending) for place in places for ending in endings)
            path = next(filter(os.path.isfile, paths), None)
            if path is None:
                if not package:
                    yield Gap(f"The file {name} was not found.", token.start, token.end)
            elif path.resolve() not in self.packages:
                self.refuse_endless(path, token)
                if package:
                    self.packages.add(path.resolve())
                self.load(path)

    def refuse_endless(self, path: Path, token: Token) -> None:
        self.inputs += 1
        if any(path.samefile(other) for other in self.open_files):
            raise Unreadable(f"{path.name} includes itself.", token.start)
        if len(self.open_files) > MAX_INPUT_DEPTH:
            raise Unreadable(f"Files are included more than {MAX_INPUT_DEPTH} deep.", token.start)
        if self.inputs > MAX_INPUTS:
            raise Unreadable(f"More than {MAX_INPUTS:,} files are included.", token.start)


def _words(tokens: Sequence[Token]) -> str:
    return "".join(token.text for token in tokens[:200] if token.text[0] not in "\\{}%")


def _is_conditional(text: str) -> bool:
    return text.startswith(r"\if") and text not in (r"\iff", r"\ifthenelse")


def _in_text(body: list[Token]) -> bool:
    """Whether the innermost open brace belongs to \\text or the like, where `$` starts anew."""
    depth = 0
    for index in range(len(body) - 1, max(len(body) - 500, 0), -1):
        depth += (body[index].text == "}") - (body[index].text == "{")
        if depth < 0:
            return body[index - 1].text.startswith((r"\text", r"\mbox", r"\hbox", r"\tag"))
    return False
