"""Terms, statements, values and other people's LaTeX as formulas to show."""

import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

import sympy as sp

from ..language.named import Let
from ..language.statements import Statement
from ..terms import graph as g
from ..terms.facts import Fact
from ..terms.from_sympy import Reader
from ..terms.graph import Term
from ..terms.names import latex_name, latex_words
from ..terms.printing import PROPERTIES, latex, text
from .layout import Math, Span
from .safety import is_harmless

_SIGNS = {"equal": Math("=", "="), "leq": Math("≤", r"\le"), "less": Math("<", "<")}
Known = dict[str, str]  # what each name has last meant on a page


def of_term(item: Term | Fact) -> Math:
    return Math(text(item), latex(item))


def of_latex(source: str) -> Math:
    """LaTeX from outside is typeset only if it can do nothing but draw a formula."""
    source = re.sub(r"\s+", " ", source).strip()
    return Math(source, source if is_harmless(source) else "")


def of_phrase(phrase: str) -> list[Span]:
    """Words among which an author's LaTeX stands without dollars."""
    parts = re.split(r"((?:(?:^|\s)\(?[a-zA-Z]{2,}[,:]?(?!\S))+\s?)", phrase)
    return [of_latex(part) if re.search(r"[\\_^=]", part) else part for part in parts if part]


def of_sympy(item: Any, assume: Iterable[Statement] = ()) -> Math:
    """A statement or an expression. What has no term is left to SymPy's printers."""
    is_statement = isinstance(item, Statement)
    # A hypothesis that equates sizes is read last, or it would print as n = n.
    for context in ((), assume):
        try:
            reader = Reader(item.args if is_statement else [item], context)
            return of_term(reader.fact(item) if is_statement else reader.term(item))
        except ValueError:
            continue
    if not is_statement:
        names = {name: latex_name(str(name)) for name in item.atoms(sp.Symbol, sp.MatrixSymbol)}
        return Math(str(item), of_latex(sp.latex(item, symbol_names=names)).latex)
    if item.kind in _SIGNS:  # each side may have a term, although the two do not fit
        return spaced(of_sympy(item.lhs, assume), _SIGNS[item.kind], of_sympy(item.rhs, assume))
    subject, words = of_sympy(item.lhs, assume), f" {PROPERTIES[item.kind]}"
    return Math(subject.text + words, subject.latex and subject.latex + latex_words(words))


def of_value(value: Any) -> Math:
    """A number or a matrix of numbers, exact or enclosed."""
    if isinstance(value, sp.MatrixBase | sp.Basic | int):
        rows = value.tolist() if isinstance(value, sp.MatrixBase) else value
        source = sp.latex(value, mat_str="bmatrix", mat_delim="")
        shown = Math(sp.sstr(rows, full_prec=False), of_latex(source).latex)
        if sp.sympify(value).has(sp.Float):  # the middle of a ball
            return Math(f"≈ {shown.text}", shown.latex and rf"\approx {shown.latex}")
        return shown
    source = value._repr_latex_() if hasattr(value, "_repr_latex_") else ""
    return Math(str(value), of_latex(source.strip("$")).latex)


def spelt_out(item: Any, known: Known) -> Math:
    """As `of_object`, but a `let` is shown with its body."""
    if not isinstance(item, Let):
        return of_object(item)
    with suppress(ValueError):  # then no claim can refer to it either
        term = Reader([item]).term(item)
        known[text(term)] = _meaning(term)
    return equation(of_sympy(item), of_sympy(item.body))


def of_object(item: Any) -> Math:
    """Anything that a script defines."""
    is_formula = isinstance(item, Statement | sp.Expr) and not isinstance(item, sp.Float)
    return of_sympy(item) if is_formula else of_value(item)


def spaced(*parts: Math) -> Math:
    """One formula of several parts. It is typeset only if they all are."""
    sources = [part.latex for part in parts]
    return Math(" ".join(part.text for part in parts), " ".join(sources) if all(sources) else "")


def equation(left: Math, right: Math) -> Math:
    return spaced(left, _SIGNS["equal"], right)


def assignment(name: str, value: Any) -> Math:
    return equation(Math(name, latex_name(name)), of_value(value))


def introduce(roots: list[Term], known: Known | None) -> list[Term]:
    """The named subterms that are new to the reader, who knows them from here on."""
    known = {} if known is None else known
    new = []
    for term in g.walk(*roots):
        if term.op in ("variable", "let", "enclosed") and known.get(text(term)) != _meaning(term):
            known[text(term)] = _meaning(term)
            new.append(term)
    return new


def _meaning(term: Term) -> str:
    # As printed, since under a gradient a definition is another term, but reads the same.
    return text(term.args[0]) if term.args else repr((term.shape, term.data))


def shapes(terms: Iterable[Term]) -> list[Math]:
    """The matrices among `terms`, grouped by shape."""
    groups: dict[g.Shape, list[Term]] = {}
    for term in terms:
        if term.op == "variable" and term.shape:
            groups.setdefault(term.shape, []).append(term)
    found = []
    for shape, members in groups.items():
        sides = [g.dimension(side) for side in shape]
        sides = sides[:1] if sides[1] is g.number(1) else sides
        forms = ["({})" if " " in text(side) and sides[1:] else "{}" for side in sides]
        size = "×".join(map(str.format, forms, map(text, sides)))
        power = r" \times ".join(map(str.format, forms, map(latex, sides)))
        found.append(
            Math(
                f"{', '.join(map(text, members))} ∈ ℝ^{size if size.isalnum() else f'({size})'}",
                rf"{', '.join(map(latex, members))} \in \mathbb{{R}}^{{{power}}}",
            )
        )
    return found


def definitions(terms: Iterable[Term], most: int) -> list[Math]:
    """What the names among `terms` stand for. Of a long recursion, only the last `most`."""
    named = [term for term in terms if term.op in ("let", "enclosed")]
    shown = [
        equation(of_term(term), of_term(term.args[0])) if term.args else _bounds(term)
        for term in named[-most:]
    ]
    return [Math("…", r"\cdots"), *shown] if len(named) > most else shown


def _bounds(term: Term) -> Math:
    ends = [
        f"{Context(12, rounding).divide(end.numerator, end.denominator):g}"
        for end, rounding in zip(term.data[1:3], (ROUND_FLOOR, ROUND_CEILING))
    ]
    typeset = [re.sub(r"e\+?(.*)", r" \\cdot 10^{\1}", end) for end in ends]
    return Math(f"{text(term)} ∈ [{', '.join(ends)}]", rf"{latex(term)} \in [{', '.join(typeset)}]")
