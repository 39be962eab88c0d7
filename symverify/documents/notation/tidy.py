"""Tokens as a reader sees them: without decoration, and with one spelling for each sign.

Braces that print nothing are dissolved. What is left nests only in "{" (an argument), "matrix"
(of "row" tokens, of "{" cells) and accents. Words are tokens in the font WORD.
"""

import re
from collections.abc import Iterator, Sequence

from ..formats.tokens import REFUSAL, NotUnderstood, Token, tokenize
from .brackets import split
from .spellings import (
    ACCENTS,
    ALIASES,
    BOLD,
    DROP_ARGUMENT,
    FONTS,
    FUNCTIONS,
    GREEK,
    ITALIC,
    SHORTHANDS,
    SILENT,
    SIZES,
    TEXT,
    TRANSPARENT,
    UPRIGHT,
    WORD,
    is_letter,
)

DEEPEST = 40
_ARITY = {"^": 1, "_": 1, "\\frac": 2, "\\sqrt": 1, "\\binom": 2}
_BRACKETS = {"p": ("(", ")"), "b": ("[", "]"), "B": ("[", "]"), "v": ("\\lvert", "\\rvert")}
_PAIRS = {"\\norm": ("\\lVert", "\\rVert"), "\\abs": ("\\lvert", "\\rvert")}
_DIGRAPHS = {
    ":=": ":=", "=:": ":=", "==": "=", "<=": "\\leq", ">=": "\\geq", "\\not=": "\\neq",
    "!=": "\\neq",
}  # fmt: skip
_BARE_WORDS = re.compile(
    r"tr|Tr|det|log|ln|exp|sin|cos|tan|vec|[cC]ov|[vV]ar|min|max|arg|inf|sup|[A-Z]?[a-z]{4,}|Cst|KL"
)


def tidy(tokens: Sequence[Token]) -> list[Token]:
    for token in tokens:
        if token.font == REFUSAL:
            raise NotUnderstood(token.text)
    tidied = _Tidier(_nest(iter(tokens), "", 0), "", 0).run()
    for index in reversed(range(len(tidied) - 1)):
        first, second = tidied[index : index + 2]
        if sign := _DIGRAPHS.get(first.text + second.text):
            tidied[index : index + 2] = [Token(sign, first.start, second.end)]
    return tidied


def _nest(tokens: Iterator[Token], closer: str, depth: int) -> list[Token]:
    """Groups and environments take what they enclose as their kids; the closer is the last."""
    if depth > DEEPEST:
        raise NotUnderstood(f"nesting over {DEEPEST} deep")
    nested: list[Token] = []
    for token in tokens:
        text = token.text
        if text == "{" or text.startswith("\\begin{"):
            inner = "}" if text == "{" else text.replace("begin", "end", 1)
            *kids, last = _nest(tokens, inner, depth + 1)
            token = Token(text, token.start, max(token.end, last.end), tuple(kids))
        elif text == closer:
            return [*nested, token]
        elif text == "}" or text.startswith("\\end{"):
            raise NotUnderstood(f"an unmatched {text}")
        nested.append(token)
    if closer:
        raise NotUnderstood(f"no closing {closer}")
    return nested


def _flat_text(tokens: Sequence[Token]) -> str:
    return "".join(_flat_text(token.kids) if token.text == "{" else token.text for token in tokens)


class _Tidier:
    def __init__(self, tokens: Sequence[Token], font: str, depth: int) -> None:
        if depth > DEEPEST:
            raise NotUnderstood(f"nesting over {DEEPEST} deep")
        self.stack, self.font, self.depth = list(reversed(tokens)), font, depth
        self.out: list[Token] = []
        self.blanks: list[int] = []  # where each `\left.` stood

    def run(self) -> list[Token]:
        while self.stack:
            self.step(self.stack.pop())
        return self.out

    def inner(self, tokens: Sequence[Token], font: str | None = None) -> list[Token]:
        return _Tidier(tokens, self.font if font is None else font, self.depth + 1).run()

    def peek(self) -> str:
        while self.stack and self.stack[-1].text.isspace():
            self.stack.pop()
        return self.stack[-1].text if self.stack else ""

    def argument(self, levels: int = DEEPEST) -> Token:
        """The next group or character, as a group. `x^\\mathrm{T}` takes the command's own too."""
        text = self.peek()
        if not text or not levels:
            return Token("{", kids=(Token("a command without its argument", font=WORD),))
        token = self.stack.pop()
        if text == "{":
            return token
        if text.isalpha() and text[1:]:
            self.stack.append(Token(text[1:], min(token.start + 1, token.end), token.end))
            token = Token(text[0], token.start, token.start + 1)
        kids = [token]
        command = ALIASES.get(text, text)
        if any(command in group for group in (FONTS, UPRIGHT, TEXT, ACCENTS, TRANSPARENT)):
            kids.append(self.argument(levels - 1))
        elif command == "\\frac":
            kids += [self.argument(levels - 1), self.argument(levels - 1)]
        return Token("{", token.start, kids[-1].end, tuple(kids))

    def group(self, font: str | None = None) -> Token:
        argument = self.argument()
        return argument._replace(kids=tuple(self.inner(argument.kids, font)))

    def splice(self, tokens: list[Token], start: int, end: int) -> None:
        """Add what a command enclosed, stretched over the command so that it can be quoted."""
        if tokens:
            tokens = [t if t.end else t._replace(start=start, end=end) for t in tokens]
            tokens[0] = tokens[0]._replace(start=min(start, tokens[0].start))
            tokens[-1] = tokens[-1]._replace(end=max(end, tokens[-1].end))
        self.out += tokens

    def skip_star(self) -> None:
        if self.peek() == "*":
            self.stack.pop()

    def skip_option(self) -> None:
        if self.stack and self.stack[-1].text == "[":
            option = _flat_text(self.stack[:-12:-1])
            if re.match(r"\[[-\d. ]+(pt|em|ex|mm|cm|in)\]|\[(rgb|RGB|HTML|[tbclr])\]", option):
                while self.stack.pop().text != "]":
                    pass

    def step(self, token: Token) -> None:
        text = token.text.strip()
        text = ALIASES.get(text, text)
        token = token._replace(text=text)
        if token.font == WORD:
            self.out.append(token)
            return
        if text in SILENT:
            return
        if text in SHORTHANDS:
            latex, end = SHORTHANDS[text], token.end
            if text == "⁻" and self.peek() == "¹":
                latex, end = "^{-1}", self.stack.pop().end
            spelled = [Token(part.text, token.start, end) for part in tokenize(latex)]
            self.stack += reversed(_nest(iter(spelled), "", 0))
        elif text == "{":
            self.braces(token)
        elif text.startswith("\\begin{"):
            self.environment(token, text[7:-1].rstrip("*"))
        elif text.isalpha() and text[1:]:
            self.letters(token)
        elif text[0] == "\\" or text in _ARITY:
            self.command(token, text)
        else:
            self.out.append(token._replace(font=self.font if text.isalnum() else ""))

    def letters(self, token: Token) -> None:
        text = token.text
        is_function = len(text) == 3 and text.islower() and self.peek() == "("
        if is_function or _BARE_WORDS.fullmatch(text):
            self.out.append(token._replace(font=WORD))
            return
        is_written = token.end - token.start == len(text)
        for index, letter in enumerate(text):
            start = token.start + index
            span = (start, start + 1) if is_written else (token.start, token.end)
            self.out.append(Token(letter, *span, (), self.font))

    def braces(self, token: Token) -> None:
        texts = [kid.text for kid in token.kids]
        first = next((text for text in texts if not text.isspace()), "")
        if "\\over" in texts:
            cut = texts.index("\\over")
            parts = [
                token._replace(kids=kids) for kids in (token.kids[cut + 1 :], token.kids[:cut])
            ]
            self.stack += [*parts, Token("\\frac", token.start, token.end)]
        elif first in ("\\rm", "\\sf"):
            self.words(token, token._replace(kids=token.kids[texts.index(first) + 1 :]), False)
        else:
            kids = self.inner(token.kids)
            if self.out and self.out[-1].text in FUNCTIONS and kids:
                self.out.append(token._replace(kids=tuple(kids)))
            else:
                self.splice(kids, token.start, token.end)

    def words(self, token: Token, argument: Token, is_text: bool) -> None:
        text = re.sub(r"\\[,;! ]|~", " ", _flat_text(argument.kids))
        is_text |= bool(re.fullmatch(r"[a-z]{3,}\\?_\w+", text))  # such as diag_v
        is_name = token.text in (ITALIC, "\\texttt") and re.fullmatch(r"[^\s{}\\]{2,}", text)
        if is_name and "\\" + text.lower() not in FUNCTIONS:
            self.out.append(Token(text, token.start, argument.end, (), ITALIC))
        elif (token.text, text) == ("\\operatorname", "\\Gamma"):
            self.out.append(Token("gamma", token.start, argument.end, (), WORD))
        elif text.strip() in ("const.", "cst.", "constant."):  # the stop does not make it prose
            self.out.append(Token("const", token.start, argument.end, (), WORD))
        elif len(text.strip()) > 1 and (is_text or re.fullmatch(r"[a-zA-Z ]+", text)):
            self.out.append(Token(text, token.start, argument.end, (), WORD))
        elif is_text and not text.strip():
            self.out.append(Token("\\;", token.start, argument.end))
        else:
            self.splice(self.inner(argument.kids), token.start, argument.end)

    def command(self, token: Token, text: str) -> None:
        if SIZES.fullmatch(text):
            self.delimiter(token, text)
        elif text in ("\\bf", "\\boldmath", "\\cal"):
            self.font = "\\mathcal" if text == "\\cal" else BOLD
        elif text == "\\underaccent":
            self.argument()
            self.stack.append(token._replace(text="\\underline"))
        elif text in DROP_ARGUMENT or text == "\\hspace":
            self.skip_star()
            self.skip_option()
            self.argument()
            if text == "\\hspace":
                self.out.append(token._replace(text="\\;"))
        elif text in ("\\mkern", "\\kern", "\\mskip"):
            while self.peek() and not self.stack.pop().text.isalpha():
                pass
        elif text in TRANSPARENT or text in FONTS or text in ("\\underbrace", "\\overbrace"):
            group = self.group(text if text in FONTS else None)
            self.splice(list(group.kids), token.start, group.end)
            if text.endswith("brace") and self.peek() in ("_", "^"):
                self.stack.pop()
                self.argument()
        elif text in ("\\overset", "\\stackrel", "\\underset"):
            self.stacked(token, self.argument(), self.group())
        elif text in TEXT or text in UPRIGHT:
            self.skip_star()
            self.text(token, self.argument())
        elif text in ACCENTS:
            group = self.group()
            self.out.append(Token(text, token.start, group.end, group.kids))
        elif text in _PAIRS:
            group = self.group()
            left, right = (Token(bar, token.start, group.end) for bar in _PAIRS[text])
            self.out += [left, *group.kids, right]
        elif text in _ARITY and not (text == "\\sqrt" and self.peek() == "["):
            font = "" if text in "^_" else None
            self.out += [token, *(self.group(font) for _ in range(_ARITY[text]))]
        else:
            self.out.append(token._replace(font=self.font if text in GREEK else ""))
            if text == "\\\\":
                self.skip_option()

    def text(self, token: Token, argument: Token) -> None:
        """A command for words or upright letters."""
        inside = _flat_text(argument.kids)
        if token.text == "\\textbf" and len(inside) == 1:
            self.splice(self.inner(argument.kids, BOLD), token.start, argument.end)
        elif re.fullmatch(r"(\\boldmath)?\s*\$[^$]*\$", inside):
            self.splice(self.inner(argument.kids), token.start, argument.end)
        elif token.text.endswith("intertext"):
            self.out += [Token("\\\\"), Token(" " + inside, font=WORD)]
        else:
            self.words(token, argument, token.text in TEXT)

    def stacked(self, token: Token, note: Token, base: Token) -> None:
        kids, remark = list(base.kids), _flat_text(note.kids)
        if [kid.text for kid in kids] == ["="]:
            is_defining = re.search(r"def|Delta|triangle|!", remark)
            # Equal in distribution, up to a constant, or perhaps not at all.
            is_weak = re.fullmatch(
                r"(\\[a-z]+)?\s*([dDcC?.]|\+\s*[cC]|law|dist|const|a\.s\.)", remark
            )
            kids = [kids[0]._replace(text=":=" if is_defining else "\\approx" if is_weak else "=")]
        elif len(kids) == 1 and is_letter(kids[0]):
            kids.insert(0, token)  # an accent of the author's own
        self.splice(kids, token.start, base.end)

    def delimiter(self, token: Token, size: str) -> None:
        text = self.peek()
        text = ALIASES.get(text, text)
        if text and text != "{":
            end = self.stack.pop().end
            side = "l" if size.endswith(("left", "l")) else "r" if size[-1] in "tr" else ""
            if text in ("|", "\\|") and (side or size.endswith(("middle", "m"))):
                text = f"\\{side}{'v' if text == '|' else 'V'}ert" if side else "\\mid"
            elif text in "<>":
                text = "\\langle" if text == "<" else "\\rangle"
            if text == "." and side == "l":
                self.blanks.append(len(self.out))
            elif text == "\\rvert" and self.blanks and self._is_evaluation():
                start = self.blanks.pop()
                self.out[start:] = [Token("at", token.start, end, tuple(self.out[start:]))]
            elif text != ".":
                self.out.append(Token(text, token.start, end))

    def _is_evaluation(self) -> bool:
        """Whether a subscript such as x = a follows."""
        return self.peek() == "_" and "=" in _flat_text(self.stack[-2:-1])

    def environment(self, token: Token, name: str) -> None:
        body = _Tidier(token.kids, self.font, self.depth + 1)
        body.peek()
        body.skip_option()
        if name in ("array", "alignat", "alignedat", "IEEEeqnarray", "subarray"):
            body.argument()
        kids = body.run()
        is_enclosed = bool(self.out) and self.out[-1].text in ("(", "[", "\\lvert")
        if name.endswith("matrix") or (name == "array" and is_enclosed):
            rows = [row for row in split(kids, ("\\\\",)) if row]
            cells = [[Token("{", kids=tuple(cell)) for cell in split(row, ("&",))] for row in rows]
            grid = tuple(Token("row", kids=tuple(row)) for row in cells)
            matrix = Token("matrix", token.start, token.end, grid)
            if name[0] == "V":
                raise NotUnderstood("the norm of a matrix")
            left, right = (token._replace(text=text) for text in _BRACKETS.get(name[0], "()"))
            self.out += [left._replace(kids=()), matrix, right._replace(kids=())]
        elif name in ("blockarray", "tabular"):
            self.out.append(Token("a table with labels", token.start, token.end))
        elif name.endswith("cases"):
            self.out.append(Token("a definition by cases", token.start, token.end))
        else:
            self.out += kids
