"""Expressions as they are written, before shapes are known."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, NamedTuple

from ..formats.tokens import Token
from .spellings import BOLD, WORD


class Name(NamedTuple):
    letter: str  # or a word
    font: str = ""
    accents: tuple[str, ...] = ()
    sub: str = ""
    sup: str = ""

    def __str__(self) -> str:
        text = f"{self.font}{{{self.letter}}}" if self.font else self.letter
        for accent in self.accents:
            text = f"{accent}{{{text}}}"
        for mark, script in (("_", self.sub), ("^", self.sup)):
            text += f"{mark}{{{script}}}" if script else ""
        return text

    @property
    def is_capital(self) -> bool:
        return self.letter.removeprefix("\\var").split()[-1].lstrip("\\")[0].isupper()

    @property
    def is_bold(self) -> bool:
        return self.font == BOLD or "\\vec" in self.accents


@dataclass(frozen=True, slots=True)
class Node:
    """One operation. `meaning/build.py` gives the meaning of each `op`.

    Names and calls are atoms: they stand for a variable, unless the text defines them. So is an
    operator, such as a mean or a sum over an index, of which nothing is known but its shape.
    """

    op: str
    args: tuple["Node", ...] = ()
    data: Any = None
    span: tuple[int, int] = field(default=(0, 0), compare=False)

    @property
    def is_atom(self) -> bool:
        return self.op in ("name", "call", "operator")

    @property
    def is_weighted(self) -> bool:
        """Of a norm or an inner product, whose last argument is then the weight."""
        return (self.op, len(self.args)) in (("norm", 2), ("inner", 3))

    @property
    def name(self) -> Name:
        """Of an atom."""
        return self.data if self.op == "name" else self.data[0]

    def __str__(self) -> str:
        """Of an atom."""
        return str(self.data) if self.op == "name" else f"{self.data[0]}({self.data[1]})"


def node(op: str, *args: Node, data: Any = None) -> Node:
    return Node(op, args, data)


def number(value: int | Fraction, step: Fraction | None = None) -> Node:
    """`step` is the unit of the last digit, if the number is printed as a decimal."""
    return Node("number", data=(Fraction(value), step))


def negated(part: Node) -> Node:
    return number(-part.data[0], part.data[1]) if part.op == "number" else node("neg", part)


def difference(left: Node, right: Node) -> Node:
    return node("add", left, node("neg", right))


ZERO, MINUS_ONE, HALF = node("zero"), number(-1), number(Fraction(1, 2))
IDENTITY = node("identity")
CONSTANT = node("constant")  # as in "+ const"
DIFFERENTIAL = node("name", data=Name("\\partial"))  # what d(AB) is the derivative with respect to
BINDERS = ("gradient", "derivative", "hessian", "limit", "expectation", "at")


def walk(root: Node, into_atoms: bool = False) -> Iterator[Node]:
    stack = [root]
    while stack:
        yield (part := stack.pop())
        stack += reversed(part.args) if into_atoms or not part.is_atom else ()


def operations(*roots: Node) -> set[str]:
    return {part.op for root in roots for part in walk(root)}


def atoms(*roots: Node) -> list[Node]:
    return list(dict.fromkeys(part for root in roots for part in walk(root) if part.is_atom))


def leaves(*roots: Node) -> int:
    """How many atoms are written, repeats included."""
    return sum(part.is_atom for root in roots for part in walk(root))


def renamed(root: Node, old: Node, new: Node) -> Node:
    if root.is_atom:
        return new if root == old else root
    return replace(root, args=tuple(renamed(arg, old, new) for arg in root.args))


def shifted(root: Node, steps: int) -> Node:
    """The expression with every time index in a subscript moved on."""

    def moved(match: re.Match[str]) -> str:
        offset = int(match[2] or 0) + steps
        return f"{match[1]}{offset:+}" if offset else match[1]

    if root.op == "name":
        sub = re.sub(r"(?<![a-zA-Z])([ijknt])(?![a-zA-Z])([-+][0-9]{1,3})?", moved, root.name.sub)
        return replace(root, data=root.name._replace(sub=sub))
    return root if root.is_atom else replace(root, args=tuple(shifted(a, steps) for a in root.args))


def spelled(tokens: Sequence[Token], has_fonts: bool = False) -> str:
    """Tokens as LaTeX that is the same for every way of typing them."""
    parts = []
    for token in tokens:
        text = {"\\mid": "|", "\\star": "*", "\\;": ""}.get(token.text, token.text)
        if token.kids or text == "{":
            text = f"{text.strip('{')}{{{spelled(token.kids, has_fonts)}}}"
        elif token.font == WORD:
            text = text.strip()
        elif token.font and has_fonts:
            text = f"{token.font}{{{text}}}"
        parts.append(text + " " if re.fullmatch(r"\\[a-zA-Z]+", text) else text)
    return re.sub(r" (?![a-zA-Z])", "", "".join(parts))
