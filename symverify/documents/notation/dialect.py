"""The habits of one author, where the same marks mean different things to different people."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..formats.tokens import Token
from .syntax import Name, spelled

_TRANSPOSE = re.compile(r"\^\{-?(T|\\top)\}")
_MATRIX = r"(?:[A-Z]|\\[A-Z][a-z]+)"
_SUB = r"(?:_\{[^{}]*\})?"


@dataclass
class Dialect:
    transposes: set[str] = field(default_factory=lambda: {"T", "\\top"})
    pseudoinverses: set[str] = field(default_factory=set)  # marks that mean it on a bare name too
    functions: set[tuple[Name, int]] = field(default_factory=set)  # with how many arguments
    sizes: set[Name] = field(default_factory=set)
    priors: set[str] = field(default_factory=set)  # the letters of names such as P^-
    known: set[Name] | None = None  # every name, where the caller has listed them
    has_usual_transpose: bool = False
    is_delta_a_prefix: bool = True


def dialect_of(formulas: Iterable[Sequence[Token]], prose: str = "") -> Dialect:
    text = " ; ".join(map(spelled, formulas))
    dialect = Dialect(priors=set(re.findall(rf"(\\[a-zA-Z]+|\w){_SUB}\^\{{-\}}", text)))
    dialect.is_delta_a_prefix = not re.search(r"\\delta(?![ \\{])", text)
    dialect.has_usual_transpose = bool(_TRANSPOSE.search(text))
    if re.search(rf"({_MATRIX})\^\{{\*\}}\1(?![_^])", text) and "**" not in text:
        dialect.transposes.add("*")
    if not dialect.has_usual_transpose:
        # With no other sign for it, a mark on a matrix that multiplies something is a transpose.
        marks = {"*": r"\^\{\*\}", "'": r"(?:'|\^\{'\})", "t": r"\^\{t\}", "H": r"\^\{H\}"}
        for mark, pattern in marks.items():
            marked = rf"{_SUB}{pattern}{_SUB}"
            beside = rf"({_MATRIX}){_SUB}[^;=+-]{{0,30}}\1{marked}"
            before = rf"({_MATRIX}){marked}(?!\(\w\))[^;=+-]{{0,30}}\2"
            quadratic = rf"([a-z]){marked}{_MATRIX}[^;=+]{{0,12}}\3"
            bracketed = rf"{_MATRIX}[^();=]{{0,40}}\){pattern}"
            if re.search(f"{beside}|{before}|{quadratic}|{bracketed}", text):
                dialect.transposes.add(mark)
    if re.search(r"pseudo-?\s?inverse|Penrose|伪逆", prose, re.IGNORECASE):
        dialect.pseudoinverses = {"\\dagger"} if dialect.priors else {"\\dagger", "+"}
    return dialect
