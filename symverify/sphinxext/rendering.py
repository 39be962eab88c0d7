"""Accounts as document nodes. Words become text nodes, so they can never be markup."""

import re
from collections.abc import Iterable, Sequence

from docutils import nodes

from ..display.layout import Account, Math, Row, Span

Cell = Sequence[nodes.Node]  # inline nodes
_SHORT = 60  # characters of LaTeX that fit on any line
_COLUMN = 36  # characters, for builders of plain text
_DISPLAY = r"\displaystyle "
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
    return [_styled("sv-side", *side) for side in sides]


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


def _styled(name: str, *children: nodes.Node) -> nodes.inline:
    """The LaTeX builder keeps the classes of `inline` nodes only."""
    return nodes.inline("", "", *children, classes=[name])


def badge(status: str, remark: str = "") -> nodes.inline:
    words = f"{status}, {remark}" if remark else status
    return nodes.inline(text=words, classes=["sv-badge", f"sv-{status}"])


def _row(label: str, row: Row, is_first: bool) -> nodes.paragraph:
    paragraph = nodes.paragraph(classes=["sv-row", "sv-faulty"] if row.is_faulty else ["sv-row"])
    if is_first:
        paragraph += [nodes.inline(text=label, classes=["sv-label"]), nodes.Text(" ")]
    content = inline(row.spans, _DISPLAY if len(row.spans) == 1 else "")
    if row.note:
        content += [nodes.Text(" "), _styled("sv-note", nodes.emphasis(text=row.note))]
    if row.indent:
        paragraph["classes"].append("sv-indented")
        indent = nodes.math(text=_DISPLAY + row.phantom())
        content = [_styled("sv-indent", indent), _styled("sv-step", *content)]
    paragraph += content
    return paragraph


def centred(formula: Math) -> nodes.paragraph:
    return nodes.paragraph("", "", *inline([formula], _DISPLAY), classes=["sv-formula"])


def box(account: Account, has_passed: bool = True) -> nodes.container:
    classes = ["sv-claim", f"sv-{account.status}", "sv-passed" if has_passed else "sv-failed"]
    title = account.title if isinstance(account.title, str) else "Claim"
    heading = nodes.paragraph(classes=["sv-heading"])
    heading += [_styled("sv-title", nodes.strong(text=title)), nodes.Text(" ")]
    heading += badge(account.status, account.remark)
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


def header(*headings: str) -> list[Cell]:
    return [[nodes.Text(heading)] for heading in headings]


def table(rows: Iterable[Sequence[Cell]], name: str = "sv-table") -> nodes.table:
    """The first row is the header."""
    head, *body = [
        nodes.row("", *(nodes.entry("", nodes.paragraph("", "", *cell)) for cell in row))
        for row in rows
    ]
    columns = [nodes.colspec(colwidth=_COLUMN) for _ in head.children]
    group = nodes.tgroup("", *columns, nodes.thead("", head), cols=len(columns))
    group += nodes.tbody("", *body)
    return nodes.table("", group, classes=[name, "colwidths-auto"])
