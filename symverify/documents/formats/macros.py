"""Expands the author's macros. Nothing else of TeX is run."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..findings import UnreadableDocument
from .tokens import REFUSAL, Token, joined, tokenize

MOST_TOKENS_PER_MACRO = 50_000
MOST_TOKENS_EXPANDED = 2_000_000


class Macro(NamedTuple):
    body: Sequence[Token]
    arity: int = 0
    default: Sequence[Token] | None = None  # of an optional first argument


class Macros(dict[str, Macro]):
    """The macros of one document, and the work spent on them."""

    def __init__(self) -> None:
        super().__init__()
        self.expanded = 0
        self.runaway: set[str] = set()


_COMMANDS = ("newcommand", "renewcommand", "providecommand", "DeclareRobustCommand")
DEFINERS = (
    *_COMMANDS, "def", "gdef", "let", "DeclareMathOperator", "DeclarePairedDelimiter",
    "newenvironment", "renewenvironment", "NewDocumentCommand", "DeclareMathAlphabet",
)  # fmt: skip


class Stream:
    """Iterates over tokens, recording definitions and expanding calls on the way."""

    def __init__(self, tokens: Sequence[Token], macros: Macros) -> None:
        self.stack, self.macros = list(reversed(tokens)), macros
        self.last = Token("")  # the last that was taken as an argument, or closed one

    def __iter__(self) -> Iterator[Token]:
        stack, macros = self.stack, self.macros
        floor, spent, call = len(stack), 0, Token("")
        while stack:
            is_written = len(stack) <= floor  # by the author, not by a macro
            token = stack.pop()
            floor = min(floor, len(stack))
            name = token.text
            if name in ("\\begin", "\\end"):
                name += "{" + joined(self.argument()) + "}"
                token = Token(name, token.start, max(token.end, self.last.end))
            if name[0] == "\\" and name[1:] in DEFINERS:
                self._define(name[1:])
            elif name not in macros:
                yield token
            else:
                if is_written:
                    spent, call = 0, token
                body = self._expansion(token, macros[name])
                floor = min(floor, len(stack))
                spent += len(body) + 10
                macros.expanded += len(body) + 10
                if macros.expanded > MOST_TOKENS_EXPANDED:
                    raise UnreadableDocument(f"macros expand to over {MOST_TOKENS_EXPANDED} tokens")
                if spent > MOST_TOKENS_PER_MACRO or name in macros.runaway:
                    macros.runaway.add(call.text)
                    del stack[floor:]
                    why = f"the macro {call.text} expands to over {MOST_TOKENS_PER_MACRO} tokens"
                    yield call._replace(text=why, font=REFUSAL)
                else:
                    stack += reversed(body)

    def _peek(self) -> str:
        while self.stack and self.stack[-1].text[0] in " %":
            self.stack.pop()
        return self.stack[-1].text if self.stack else ""

    def _until(self, closer: str) -> list[Token]:
        tokens, depth = [], 0
        while self.stack:
            self.last = token = self.stack.pop()
            if token.text == closer and depth <= 0:
                break
            depth += (token.text == "{") - (token.text == "}")
            tokens.append(token)
        return tokens

    def argument(self) -> list[Token]:
        """The next group or single character, not expanded."""
        if not self._peek():
            return []
        self.last = token = self.stack.pop()
        if token.text == "{":
            return self._until("}")
        if token.text.isalpha() and token.text[1:]:
            self.stack.append(Token(token.text[1:], token.start + 1, token.end))
            self.last = token = Token(token.text[0], token.start, token.start + 1)
        return [token]

    def optional(self) -> list[Token] | None:
        return self._until("]") if self.accept("[") else None

    def accept(self, text: str) -> bool:
        return self._peek() == text and bool(self.stack.pop())

    def _expansion(self, call: Token, macro: Macro) -> list[Token]:
        self.last = call
        args: list[Sequence[Token]] = []
        if macro.default is not None:
            if macro.arity == 2 and not macro.default:
                self.accept("*")  # the self-sizing form of a paired delimiter
            given = self.optional()
            args.append(macro.default if given is None else given)
        args += [self.argument() for _ in range(macro.arity - len(args))]
        end = max(call.end, self.last.end)
        body: list[Token] = []
        for token in macro.body:
            if token.text[0] == "#" and "1" <= token.text[1:] <= str(len(args)):
                body += args[int(token.text[1]) - 1]
            elif token.text[0] != "%":
                body.append(Token(token.text, call.start, end))
            if len(body) > MOST_TOKENS_PER_MACRO:
                break
        return body

    def _define(self, definer: str) -> None:
        self.accept("*")
        name = joined(self.argument()).strip()
        macro = self._macro(definer)
        if definer.endswith("environment"):
            self.macros[f"\\end{{{name}}}"] = Macro(self.argument())
            name = f"\\begin{{{name}}}"
        if name.startswith("\\") and not (definer == "providecommand" and name in self.macros):
            self.macros.runaway.discard(name)
            # No command has this name, so a formula that uses the macro is skipped.
            self.macros[name] = macro or Macro([Token(name + "…")])

    def _macro(self, definer: str) -> Macro | None:
        """The rest of a definition, or None if its parameters are not plain ones."""
        match definer:
            case "let":
                self.accept("=")
                body = self.argument()
                # The space keeps a later macro of that name from capturing the built-in meaning.
                frozen = [token._replace(text=token.text + " ") for token in body]
                return self.macros.get(joined(body), Macro(frozen))
            case "DeclareMathAlphabet":
                face = "".join(joined(self.argument()) for _ in range(4))
                is_bold = re.search("bx?(n|it|sl)$", face)
                return Macro([Token("\\mathbf" if is_bold else "\\mathnormal")])
            case "DeclareMathOperator":
                return Macro([Token("\\operatorname"), Token("{"), *self.argument(), Token("}")])
            case "DeclarePairedDelimiter":
                left, right = self.argument(), self.argument()
                return Macro([Token("\\left"), *left, Token("#2"), Token("\\right"), *right], 2, [])
            case "def" | "gdef":
                pattern, body = joined(self._until("{")).replace(" ", ""), self._until("}")
                is_plain = re.fullmatch(r"(#\d){0,9}", pattern)
                return Macro(body, pattern.count("#")) if is_plain else None
            case "NewDocumentCommand":
                pattern, body = joined(self.argument()).replace(" ", ""), self.argument()
                return Macro(body, len(pattern)) if re.fullmatch("m{0,9}", pattern) else None
        count, default = joined(self.optional() or []).strip(), self.optional()
        return Macro(self.argument(), int(count) if re.fullmatch("[0-9]", count) else 0, default)


def expanded(text: str, macros: Macros, offset: int = 0) -> list[Token]:
    return list(Stream(tokenize(text, offset), macros))
