"""`symverify.parse`: the reader of documents, for one formula."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import sympy as sp

from ..errors import Unsupported
from ..language import nodes
from ..terms import graph as g
from ..terms.from_sympy import Reader
from ..terms.printing import PROPERTIES
from ..terms.printing import latex as printed
from ..terms.to_sympy import to_statement, to_sympy
from .formats.document import Document, Source
from .formats.tokens import NotUnderstood, tokenize
from .meaning.build import Statement, equation
from .meaning.context import Context
from .meaning.declarations import comparison, sign_of, space_of
from .meaning.kinds import Usage
from .meaning.readings import fitted
from .meaning.relations import Member, Text
from .notation import grammar
from .notation.dialect import Dialect
from .notation.syntax import Node, atoms
from .notation.tidy import tidy

PREDICATES = {words: kind for kind, words in PROPERTIES.items()}


def parse(latex: str, symbols: Iterable[Any] = ()) -> Any:
    r"""Read LaTeX as a SymPy expression, or as a statement if it has a relation.

    Products keep their order. Shapes are those of `symbols` or of clauses such as
    `A \in \mathbb{R}^{m \times n}`, and otherwise the most general that fit. A 1×1 product is
    a scalar. Raises ValueError for notation that is not understood and shapes that do not fit.

    >>> import symverify as sv
    >>> gain = sv.parse(r"P H^\top (H P H^\top + R)^{-1}")
    >>> sorted((symbol.name, symbol.shape) for symbol in gain.free_symbols)
    [('H', (m, n)), ('P', (n, n)), ('R', (m, m))]
    >>> sv.parse(r"\int f(x) dx")
    Traceback (most recent call last):
    symverify.documents.formats.tokens.NotUnderstood: not understood: an integral
    """
    if not isinstance(latex, str):
        raise TypeError(f"expected a string of LaTeX, got {latex!r}")
    document = Document()
    body = re.sub(r"^\s*(\$\$?|\\[\[(])|(\$\$?|\\[\])])\s*$", "", latex)
    document.add_math(Source(Path(), body), body, 0, True)
    originals, shapes = _given(list(symbols))
    text = Text(document, {atom.name for atom in originals} if originals else None)
    stated = []
    for members in text.members.values():
        if [member.side.sign.text for member in members[1:] if member.side.sign] == ["\\in"]:
            subjects = next(r for r in text.relations[0] if r.members is members).companions
            shape, _ = space_of(members[1].side.tokens, text.dialect)
            shapes |= dict.fromkeys([*subjects, _node(members[0])], shape)
        else:
            stated.append(members)
    # In "A, B ∈ ℝⁿ", the A by itself is not the expression to be read.
    stated = [chain for chain in stated if chain[1:] or chain[0].node not in shapes] or stated
    if len(stated) != 1 or stated[0][2:]:
        raise NotUnderstood("expected one expression or one relation, besides any shapes")
    goal, is_statement = _goal(stated[0])
    context = Context(Usage(goal.args))
    context.shapes = shapes
    context.counts = [atom for atom, s in originals.items() if s.is_integer and s.is_positive]
    reading = fitted(goal, context)
    reader = Reader([])
    reader.symbols = {str(atom): symbol for atom, symbol in originals.items()}
    for label in reading.builder.algebra.names:
        reader.symbols.setdefault(label, sp.Symbol(_plain(label), integer=True, positive=True))
    for atom, term in reading.terms.items():
        if atom.op == "operator":
            raise Unsupported(f"the operator {atom.name.letter} without its distribution")
        renamed = g.variable(_plain(term.data), term.shape)
        reader.symbols.setdefault(term.data, to_sympy(renamed, reader))
    fact = reading.problem.goal
    return to_statement(fact, reader) if is_statement else to_sympy(fact.args[0], reader)


def _node(member: Member) -> Node:
    if not member.node:
        raise NotUnderstood(member.error)
    return member.node


def _goal(members: list[Member]) -> tuple[Statement, bool]:
    """The statement, and whether one was written. An expression is set equal to itself."""
    left, right = _node(members[0]), _node(members[-1])
    sign, words = members[-1].side.sign, members[-1].side.remark.strip()
    if words.strip(".,; ") and (sign or words not in PREDICATES):
        raise NotUnderstood(f"not understood: the words “{words}”")
    if not sign:
        if words in PREDICATES:
            return Statement(PREDICATES[words], (left,)), True
        return equation(left, left), False
    if sign.text in ("=", ":="):
        return equation(left, right), True
    if signed := sign_of(left, sign.text, right):
        return Statement(signed[1], signed[:1]), True
    if sign.text == "\\neq" and right.op == "zero":
        return Statement("invertible", (left,)), True
    return comparison(left, sign.text, right), True


def _given(symbols: list[Any]) -> tuple[dict[Node, Any], dict[Node, tuple[Node, ...]]]:
    """The atom that each symbol or size prints as, and the shapes."""

    def read(term: g.Term) -> Node:
        return grammar.parse(tidy(tokenize(printed(term))), Dialect(transposes=set()))

    reader = Reader(symbols)
    terms = [reader.term(symbol) for symbol in symbols]
    shapes = {read(t): tuple(read(g.dimension(side)) for side in t.shape or ()) for t in terms}
    originals = {}
    for name, symbol in reader.symbols.items():
        is_entry = nodes.is_matrix(symbol) and symbol.shape == (1, 1)
        for atom in atoms(read(g.variable(name))):
            originals[atom] = nodes.scalar(symbol) if is_entry else symbol
    return originals, shapes


def _plain(label: str) -> str:
    r"""SymPy's spelling of a simple name: Sigma_0 for \Sigma_{0}."""
    match = re.fullmatch(r"(?:\\?([a-zA-Z]+)|\\mathit\{(\w+)\})(?:_\{\\?(\w+)\})?", label)
    return (match[1] or match[2]) + (f"_{match[3]}" if match[3] else "") if match else label
