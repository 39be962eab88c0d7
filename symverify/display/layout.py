"""An account of a result, as labelled rows of words and formulas, and its text and LaTeX."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..terms.names import latex_words, plain

_WIDTH = 80  # of the phrases on one line of text, where they can be broken
_LONGEST_ROW = 50_000


class Math(NamedTuple):
    """A formula. Without `latex`, it is shown as code."""

    text: str
    latex: str = ""


Span = str | Math


def text_of(span: Span) -> str:
    return span if isinstance(span, str) else span.text


class Row(NamedTuple):
    spans: Sequence[Span]
    note: str = ""
    is_faulty: bool = False
    indent: Math | None = None  # as wide as this formula

    def text(self) -> str:
        line = "".join(map(text_of, self.spans))
        line = f"{' ' * len(self.indent.text)} {line}" if self.indent else line
        return plain(f"{line}    [{self.note}]" if self.note else line, _LONGEST_ROW)

    def latex(self) -> str:
        parts = (
            latex_words(span)
            if isinstance(span, str)
            else span.latex or latex_words(span.text, "texttt")
            for span in self.spans
        )
        note = rf"\qquad {latex_words(f'({self.note})')}" if self.note else ""
        return self.phantom() + "".join(parts) + note

    def phantom(self) -> str:
        return rf"\hphantom{{{self.indent.latex}}}" if self.indent else ""


def listed(spans: Iterable[Span], separator: str = ", ") -> list[Row]:
    """Phrases in one row, or no row if there are none."""
    joined = [part for span in spans for part in (separator, span)][1:]
    return [Row(joined)] if joined else []


@dataclass
class Account:
    status: str
    title: Span = ""  # a claim that has none goes by its statement
    remark: str = ""  # on the status, such as "as expected"
    parts: dict[str, list[Row]] = field(default_factory=dict)

    def add(self, label: str, rows: Iterable[Row]) -> None:
        if rows := list(rows):
            self.parts.setdefault(label, []).extend(rows)

    def heading(self, paint: Callable[[str], str] = str) -> str:
        verdict = paint(f"{self.status}, {self.remark}" if self.remark else self.status)
        return f"{verdict}: {plain(text_of(self.title), 200)}" if self.title else verdict

    def _labelled(self) -> list[tuple[str, Row]]:
        """The lines to show, with a label beside the first of each part."""
        return [
            ("" if number else label, line)
            for label, rows in self.parts.items()
            for number, line in enumerate(piece for row in rows for piece in _wrapped(row))
        ]

    def details(self) -> list[str]:
        """The parts as lines of text, with their labels in a column."""
        width = max(map(len, self.parts), default=0)
        return [f"  {label:<{width}}  {row.text()}" for label, row in self._labelled()]

    def text(self) -> str:
        return "\n".join([self.heading(), *self.details()])

    def latex(self) -> str:
        """What Jupyter shows."""
        rows = [f"{latex_words(self.status, 'textbf')} & {Row([self.title]).latex()}"] + [
            rf"{latex_words(label)} & \displaystyle {row.latex()}"
            for label, row in self._labelled()
        ]
        return r"$$\begin{array}{ll} " + r" \\[0.5ex] ".join(rows) + r" \end{array}$$"


def _wrapped(row: Row) -> list[Row]:
    """A long list of phrases as several rows."""
    lines: list[list[Span]] = [[]]
    for span in row.spans:
        if lines[-1][-1:] == [", "] and len(Row([*lines[-1], span]).text()) > _WIDTH:
            lines[-1][-1] = ","
            lines.append([])
        lines[-1].append(span)
    return [*map(Row, lines[:-1]), row._replace(spans=lines[-1])]
