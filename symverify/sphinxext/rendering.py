"""Accounts as document nodes. Words become text nodes, so they can never be markup."""

import re
from collections.abc import Iterable, Sequence

from docutils import nodes

from ..display.layout import Account, Math, Row, Span

_SHORT = 60  # characters of LaTeX that fit on any line
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|.")
_DEPTH = {
    **dict.fromkeys(["{", "(", r"\left", r"\begin"], 1),
    **dict.fromkeys(["}", ")", r"\right", r"\end"], -1),
}
_RELATIONS, _SIGNS = ("=", "<", r"\le", r"\preceq", r"\prec"), ("+", "-")


def _pieces(latex: str, signs: tuple[str, ...]) -> list[str]:
    """A formula, cut before those of its outermost `signs` that have something to their left."""
    if len(latex) <= _SHORT:
        return [latex]
    pieces, depth = [""], 0
    for token in _TOKEN.findall(latex):
        depth += _DEPTH.get(token, 0)
        if not depth and token in signs and re.search(r".{12}[^\s_^] $", pieces[-1][-14:]):
            pieces.append("{} ")
        pieces[-1] += token
    return pieces


def _breakable(latex: str, style: str) -> list[nodes.Node]:
    """MathJax does not break lines. The browser can: between sides, and then between terms."""
    sides = [
        [nodes.math(text=style + piece.strip()) for piece in _pieces(side, _SIGNS)]
        for side in _pieces(latex, _RELATIONS)
    ]
    if not sides[1:]:
        return [*sides[0]]
    return [nodes.inline("", "", *side, classes=["sv-side"]) for side in sides]


def inline(spans: Sequence[Span], style: str = "") -> list[nodes.Node]:
    found: list[nodes.Node] = []
    for span in spans:
        if not isinstance(span, Math):
            found.append(nodes.Text(span))
        elif span.latex:
            found += _breakable(span.latex, style)
        else:
            found.append(nodes.literal(text=span.text))
    return found


def badge(status: str) -> nodes.inline:
    return nodes.inline(text=status, classes=["sv-badge", f"sv-{status}"])


def _row(label: str, row: Row, is_first: bool) -> nodes.paragraph:
    classes = ["sv-row"] + ["sv-faulty"] * row.is_faulty + ["sv-statement"] * (label == "claim")
    paragraph = nodes.paragraph(classes=classes)
    if is_first:
        paragraph += [nodes.emphasis(text=label, classes=["sv-label"]), nodes.Text(" ")]
    paragraph += inline(row.spans, r"\displaystyle " if len(row.spans) == 1 else "")
    if row.note:
        paragraph += [nodes.Text(" "), nodes.emphasis(text=row.note, classes=["sv-note"])]
    return paragraph


def box(account: Account, has_passed: bool = True) -> nodes.container:
    classes = ["sv-claim", f"sv-{account.status}"] + ["sv-failed"] * (not has_passed)
    heading = nodes.paragraph(classes=["sv-heading"])
    heading += [nodes.strong(text=account.title), nodes.Text(" "), badge(account.status)]
    found = nodes.container("", heading, classes=classes)
    for label, rows in account.parts.items():
        if label == "proof":
            found += _html("<details><summary>Machine-checked proof</summary>")
        found += [_row(label, row, not i) for i, row in enumerate(rows)]
        if label == "proof":
            found += _html("</details>")
    return found


def _html(source: str) -> nodes.raw:
    return nodes.raw("", source, format="html")


def table(rows: Iterable[Sequence[Sequence[nodes.Node]]], name: str = "sv-table") -> nodes.table:
    """The first row is the header. A cell is a list of inline nodes."""
    header, *body = [
        nodes.row("", *(nodes.entry("", nodes.paragraph("", "", *cell)) for cell in row))
        for row in rows
    ]
    columns = [nodes.colspec(colwidth=1) for _ in header.children]
    group = nodes.tgroup("", *columns, nodes.thead("", header), cols=len(columns))
    group += nodes.tbody("", *body)
    return nodes.table("", group, classes=[name, "colwidths-auto"])
