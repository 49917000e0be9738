"""Expands the macros that a document defines. It only rearranges tokens; nothing is run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dpverify.core.latex.tokens import Token, Unreadable, tokenize

MAX_MACRO_DEPTH = 50
#: How many tokens macros may produce: a fixed number, and more for each token of the source.
_ALLOWANCE, _ALLOWANCE_PER_TOKEN = 300_000, 10
#: The kind of the token that stands for a macro that never ends.
RUNAWAY = "runaway"

_COMMANDS = {r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand"}
_DOCUMENT_COMMANDS = {r"\NewDocumentCommand", r"\RenewDocumentCommand", r"\DeclareDocumentCommand"}
#: Meanings that hold until a document gives its own, for files whose preamble is elsewhere.
_USUAL = r"""
\def\eps{\epsilon} \def\E{\mathbb{E}} \def\R{\mathbb{R}} \def\N{\mathbb{N}} \def\Z{\mathbb{Z}}
\DeclarePairedDelimiter\abs\lvert\rvert \DeclarePairedDelimiter\norm\lVert\rVert
\DeclarePairedDelimiter\floor\lfloor\rfloor \DeclarePairedDelimiter\ceil\lceil\rceil
"""


@dataclass(frozen=True, slots=True)
class _Macro:
    body: Sequence[Token]
    #: For each parameter, the token that ends it, or "" if it is an ordinary argument.
    ends: tuple[str, ...] = ()
    #: The token between the name and the first parameter, as in `\def\pair(#1,#2)`.
    prefix: str = ""
    #: The value of the first parameter, if that is optional.
    default: Sequence[Token] | None = None
    #: Whether a star or a size may follow the name.
    sized: bool = False
    usual: bool = False


class Expander:
    """A stream of tokens in which definitions are carried out and macros replaced."""

    def __init__(self) -> None:
        self._macros: dict[str, _Macro] = {}
        #: Tokens still to come, last first, each with the number of macros that it lies within.
        self._pending: list[tuple[Token, int]] = []
        self._allowance = _ALLOWANCE
        self._end = 0
        self._starting = True
        self.expanded(tokenize(_USUAL))
        self._starting = False

    def push(self, tokens: Sequence[Token]) -> None:
        self._pending += ((token, 0) for token in reversed(tokens))
        self._allowance += _ALLOWANCE_PER_TOKEN * len(tokens)

    def expanded(self, tokens: Sequence[Token]) -> list[Token]:
        self.push(tokens)
        return list(self)

    def __iter__(self) -> Iterator[Token]:
        while self._pending:
            token, depth = self._pending.pop()
            if token.text[0] != "\\" or token.kind:
                yield token
                continue
            name = token.text
            if name in (r"\begin", r"\end"):
                name += "".join(t.text for t, _ in self._pending[:-40:-1]).partition("}")[0] + "}"
            if name not in self._macros:
                if not self._define(token):
                    yield token
            elif depth < MAX_MACRO_DEPTH:
                self._expand(token, name, depth + 1)
            else:
                while self._pending and self._pending[-1][1]:
                    self._pending.pop()
                yield token._replace(kind=RUNAWAY)

    def raw(self) -> Token | None:
        """The next token, unexpanded."""
        if not self._pending:
            return None
        token = self._pending.pop()[0]
        self._end = max(self._end, token.end)
        return token

    def take(self, text: str) -> bool:
        """Pass white space and `text`, if that comes next."""
        for index in range(len(self._pending) - 1, -1, -1):
            ahead = self._pending[index][0].text
            if ahead == text:
                del self._pending[index + 1 :]
                return bool(self.raw())
            if not ahead.isspace() and ahead[0] != "%":
                break
        return False

    def until(self, closing: str) -> list[Token]:
        """The tokens before the next `closing` that is outside braces."""
        found: list[Token] = []
        depth = 0
        while token := self.raw():
            if depth <= 0 and token.text == closing:
                return found
            depth += (token.text == "{") - (token.text == "}")
            found.append(token)
        self._allowance -= len(found)  # A missing brace must not swallow the document.
        self._pending += ((token, 0) for token in reversed(found))
        self._spend(0, found[0] if found else None)
        return []

    def argument(self) -> list[Token]:
        while (token := self.raw()) and (token.text.isspace() or token.text[0] == "%"):
            pass
        return self.until("}") if token and token.text == "{" else [token] if token else []

    def word(self) -> str:
        return "".join(token.text for token in self.argument() if token.text[0] != "%").strip()

    def optional(self) -> list[Token] | None:
        return self.until("]") if self.take("[") else None

    def _spend(self, count: int, token: Token | None) -> None:
        self._allowance -= count
        if self._allowance < 0 and token:
            problem = "Macros expand to far more text than the document has, or braces stay open."
            raise Unreadable(problem, token.start)

    def _expand(self, token: Token, name: str, depth: int) -> None:
        macro, self._end = self._macros[name], token.end
        if name != token.text:
            self.argument()
        if macro.sized and not self.take("*"):
            self.optional()
        if macro.prefix:
            self.take(macro.prefix)
        args: list[Sequence[Token]] = []
        if macro.default is not None:
            given = self.optional()
            args.append(
                [_at(t, token, self._end) for t in macro.default] if given is None else given
            )
        args += (self.until(end) if end else self.argument() for end in macro.ends[len(args) :])
        result: list[Token] = []
        body = iter(macro.body)
        for part in body:
            if part.text == "#" and (part := next(body, part)).text in "123456789"[: len(args)]:
                result += args[int(part.text) - 1]
                self._spend(len(args[int(part.text) - 1]), token)
            else:
                result.append(_at(part, token, self._end))
        self._spend(len(macro.body) + 1, token)
        self._pending += ((part, depth) for part in reversed(result))

    def _define(self, token: Token) -> bool:
        """Carry out the definition that `token` starts, if it starts one."""
        command = token.text
        if command in _COMMANDS or command in (r"\newenvironment", r"\renewenvironment"):
            self.take("*")
            name = self.word()
            count = "".join(t.text for t in self.optional() or ()).strip()
            ends = ("",) * (int(count) if re.fullmatch("[1-9]", count) else 0)
            default = self.optional()
            macro = _Macro(self.argument(), ends, default=default if ends else None)
            if command.endswith("environment"):
                self._macros[f"\\end{{{name}}}"] = _Macro(self.argument())
                name = f"\\begin{{{name}}}"
            known = self._macros.get(name)
            if command == r"\providecommand" and known and not known.usual:
                return True
        elif command in (r"\def", r"\gdef", r"\edef", r"\xdef"):
            name = self.word()
            pattern = [t.text for t in self.until("{") if not t.text.isspace()]
            prefix, *parameters = " ".join(pattern).split("#")
            ends = tuple("".join(text.split()[1:2]) for text in parameters)
            macro = _Macro(self.until("}"), ends, prefix.strip(), usual=self._starting)
        elif command in _DOCUMENT_COMMANDS:
            name = self.word()
            found = re.fullmatch(r"(?:O\{(.*)\})?(m*)", self.word().replace(" ", ""))
            body = self.argument()
            if not found:
                return True
            default = None if found[1] is None else tokenize(found[1])
            macro = _Macro(body, ("",) * (len(found[2]) + (default is not None)), default=default)
        elif command == r"\let":
            name = self.word()
            self.take("=")
            other = self.word() or r"\relax"
            macro = self._macros.get(other, _Macro([Token(other, 0, 0, "primitive")]))
            if other in (r"\relax", r"\undefined"):
                self._macros.pop(name, None)
                return True
        elif command == r"\DeclareMathOperator":
            self.take("*")
            name = self.word()
            macro = _Macro([*tokenize(r"\operatorname{"), *self.argument(), *tokenize("}")])
        elif command == r"\DeclarePairedDelimiter":
            name = self.word()
            body = tokenize(rf"\left{self.word()} #1\right{self.word()}")
            macro = _Macro(body, ("",), sized=True, usual=self._starting)
        else:
            return False
        self._macros[name] = macro
        return True


def _at(token: Token, use: Token, end: int) -> Token:
    """A token of a macro's body, placed where the macro is used."""
    return Token(token.text, use.start, end, token.kind)
