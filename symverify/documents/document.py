"""A document, whatever its format: formulas, the prose between them, and the author's comments."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .findings import SKIPPED, Finding, UnreadableDocument
from .tokens import Macros, Stream, Token, tokenize

MOST_BYTES = 2_000_000
MOST_NOTEBOOK_BYTES = 50_000_000  # outputs included
MARK = "\ue000"  # in the prose, formula 7 stands as MARK 7 MARK
SECTION = "\f"
DISPLAYS = (
    r"(?:equation|align|alignat|flalign|gather|multline|eqnarray|IEEEeqnarray|dmath|displaymath)\*?"
)
_DIRECTIVE = re.compile(r"[%\s]*symverify:\s*(skip|claim|forget|assume|)(.*)", re.DOTALL)


def read_text(path: Path, limit: int = MOST_BYTES) -> str:
    try:
        if not path.is_file():
            raise UnreadableDocument(f"{path}: no such file")
        if path.stat().st_size > limit:
            raise UnreadableDocument(f"{path}: larger than the limit of {limit // 10**6} MB")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UnreadableDocument(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise UnreadableDocument(f"{path}: {error.strerror}") from error
    if "\0" in text:
        raise UnreadableDocument(f"{path}: not UTF-8 text; save it as UTF-8")
    return text


class Source:
    """Some text of a file. `numbers` gives the file's line for each of its lines, if they differ."""

    def __init__(self, file: Path, text: str, numbers: Sequence[int] = ()) -> None:
        self.file, self.text, self.numbers = file, text, numbers
        self.starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def line(self, offset: int) -> int:
        index = bisect_right(self.starts, offset)
        return self.numbers[index - 1] if self.numbers else index

    def finding(self, offset: int, verdict: str, reason: str = "") -> Finding:
        index = bisect_right(self.starts, offset)
        end = self.starts[index] if index < len(self.starts) else len(self.text)
        start = max(self.starts[index - 1], offset - 1000)
        written = self.text[start : min(end, offset + 1000)].strip()
        return Finding(self.file, self.line(offset), verdict, reason, written)


@dataclass(eq=False)
class Formula:
    source: Source
    tokens: list[Token]
    is_display: bool
    order: str = ""  # of a comment: skip, claim, or (for the comment's own text) assume or forget


class Document:
    def __init__(self) -> None:
        self.macros = Macros()
        self.formulas: list[Formula] = []
        self.refusals: list[Finding] = []  # files that were not read
        self._prose: list[str] = []
        self._order = ""

    @property
    def prose(self) -> str:
        return "".join(self._prose)

    def add_prose(self, text: str) -> None:
        self._prose.append(text.replace(MARK, " "))

    def add_math(self, source: Source, text: str, offset: int, is_display: bool) -> None:
        self.add_formula(source, list(Stream(tokenize(text, offset), self.macros)), is_display)

    def add_formula(self, source: Source, tokens: list[Token], is_display: bool) -> None:
        comments = [token for token in tokens if token.text[0] == "%"]
        for comment in comments:
            self.add_comment(source, comment.text, comment.start, is_inside=True)
        formula = Formula(source, [token for token in tokens if token.text[0] != "%"], is_display)
        if is_display or any(token.text in "=<>" for token in tokens):
            formula.order, self._order = self._order, ""
        self._append(formula)

    def _append(self, formula: Formula) -> None:
        self._prose.append(f"{MARK}{len(self.formulas)}{MARK}")
        self.formulas.append(formula)

    def refuse(self, source: Source, offset: int, reason: str) -> None:
        self.refusals.append(source.finding(offset, SKIPPED, reason))

    def add_comment(self, source: Source, text: str, offset: int, is_inside: bool = False) -> None:
        match = _DIRECTIVE.match(text)
        if not match:
            return
        order, body = match[1] or "assume", match[2]
        if order in ("skip", "claim"):
            last = self.formulas[-1] if self.formulas and not is_inside else None
            is_beside = last and last.source is source and last.tokens
            if last and is_beside and "\n" not in source.text[last.tokens[-1].end : offset]:
                last.order = order
            else:
                self._order = order
            return
        self._prose.append(". ")
        offset += match.start(2)
        for index, part in enumerate(body.split("$") if "$" in body else ["", body]):
            if index % 2:
                tokens = list(Stream(tokenize(part, offset), self.macros))
                self._append(Formula(source, tokens, False, order))
            else:
                self.add_prose(part)
            offset += len(part) + ("$" in body)
        self._prose.append(". ")
