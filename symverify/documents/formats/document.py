"""A document, whatever its format: formulas, the prose between them, and the author's comments."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..findings import SKIPPED, Finding, UnreadableDocument
from .macros import Macros, expanded
from .tokens import Token

MOST_BYTES = 2_000_000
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
    """Some text of a file. `numbers` maps its lines to those of the file, if they differ."""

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
        self.add_formula(source, expanded(text, self.macros, offset), is_display)

    def add_formula(self, source: Source, tokens: list[Token], is_display: bool) -> None:
        comments = [token for token in tokens if token.text[0] == "%"]
        for comment in comments:
            self.add_comment(source, comment.text, comment.start, is_inside=True)
        formula = Formula(source, [token for token in tokens if token.text[0] != "%"], is_display)
        if is_display or any(token.text in ("=", "<", ">") for token in tokens):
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
        if order not in ("skip", "claim"):
            self._add_statement(source, order, body, offset + match.start(2))
        elif not is_inside and self._ends_on_line(source, offset):
            self.formulas[-1].order = order
        else:
            self._order = order

    def _ends_on_line(self, source: Source, offset: int) -> bool:
        """Whether the last formula ends on the line that holds `offset`."""
        last = self.formulas[-1] if self.formulas else None
        if not last or last.source is not source or not last.tokens:
            return False
        return source.line(last.tokens[-1].end) == source.line(offset)

    def _add_statement(self, source: Source, order: str, body: str, offset: int) -> None:
        """The text of a comment: one formula, or a sentence with formulas between dollars."""
        self._prose.append(". ")
        for part in re.finditer(r"\$([^$]*)\$|[^$]+" if "$" in body else "(?s)(.+)", body):
            if part[1] is None:
                self.add_prose(part[0])
            else:
                tokens = expanded(part[1], self.macros, offset + part.start(1))
                self._append(Formula(source, tokens, False, order))
        self._prose.append(". ")
