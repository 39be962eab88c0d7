"""An account of a result, as labelled rows of words and formulas, and its text and LaTeX."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..terms.names import latex_words, plain

_WIDTH = 80  # of the phrases on one line of text, where they can be broken


class Math(NamedTuple):
    """A formula. Without `latex`, it is shown as code."""

    text: str
    latex: str = ""


Span = str | Math


class Row(NamedTuple):
    spans: Sequence[Span]
    note: str = ""
    is_faulty: bool = False

    def text(self) -> str:
        line = "".join(span if isinstance(span, str) else span.text for span in self.spans)
        return plain(line + f"    [{self.note}]" * bool(self.note), 50_000)

    def latex(self) -> str:
        parts = (
            latex_words(span)
            if isinstance(span, str)
            else span.latex or latex_words(span.text, "texttt")
            for span in self.spans
        )
        return "".join(parts) + (rf"\qquad {latex_words(f'({self.note})')}" if self.note else "")


def listed(spans: Iterable[Span], separator: str = ", ") -> list[Row]:
    """Phrases in one row, or no row if there are none."""
    joined = [part for span in spans for part in (separator, span)][1:]
    return [Row(joined)] if joined else []


@dataclass
class Account:
    status: str
    title: str = ""
    parts: dict[str, list[Row]] = field(default_factory=dict)

    def add(self, label: str, rows: Iterable[Row]) -> None:
        if rows := list(rows):
            self.parts.setdefault(label, []).extend(rows)

    @property
    def heading(self) -> str:
        return plain(self.status + f": {self.title}" * bool(self.title), 200)

    def details(self) -> list[str]:
        """The parts as lines of text, with their labels in a column."""
        width = max(map(len, self.parts), default=0)
        lines = []
        for label, rows in self.parts.items():
            texts = [piece.text() for row in rows for piece in _wrapped(row)]
            lines += [f"  {label * (not i):<{width}}  {line}" for i, line in enumerate(texts)]
        return lines

    def text(self) -> str:
        return "\n".join([self.heading, *self.details()])

    def latex(self) -> str:
        """What Jupyter shows."""
        rows = [f"{latex_words(self.status, 'textbf')} & {latex_words(self.title)}"]
        for label, part in self.parts.items():
            pieces = [piece for row in part for piece in _wrapped(row)]
            rows += [
                rf"{latex_words(label * (not i))} & \displaystyle {row.latex()}"
                for i, row in enumerate(pieces)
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
