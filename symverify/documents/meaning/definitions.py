"""Equations that give a name its value, and the forms that they take."""

from typing import NamedTuple

from ..notation.syntax import HALF, MINUS_ONE, Node, atoms, node, operations

_STATISTICS = frozenset([*"pqP", "\\rho", "\\pi", "Pr", "Cov", "Var"])
_NOISE = frozenset([*"vwen", "\\eta", "\\epsilon", "\\varepsilon", "\\xi", "\\nu"])


class Place(NamedTuple):
    line: int
    formula: int
    section: int


class Definition(NamedTuple):
    head: Node
    body: Node
    place: Place
    text: str  # as written
    is_special: bool = False  # a value for an example or a special case, such as Σ = I
    is_circular: bool = False  # the body depends on the head, as in an update


def isolated(side: Node, other: Node) -> tuple[Node, Node] | None:
    """The atom in `side`, and its value if `side` equals `other`."""
    if side.is_atom:
        return side, other
    if side.op == "transpose":
        return isolated(side.args[0], node("transpose", other))
    if side.op == "power" and side.args[1] == MINUS_ONE:
        return isolated(side.args[0], node("power", other, MINUS_ONE))
    if side.op == "mul" and side.args[0].data == (1, None) and side.args[1].op == "reciprocal":
        return None if side.args[2:] else isolated(side.args[1].args[0], node("reciprocal", other))
    if side.op == "neg" and side.args[0].op == "function":
        return isolated(side.args[0], node("neg", other))
    if side.op == "function" and side.data == "log" and side.args[0].op == "call":
        return side.args[0], node("function", other, data="exp")
    is_square = side.op == "power" and side.args[1].data == (2, None)
    if is_square and side.args[0].op == "name" and side.args[0].name.letter in ("\\sigma", "\\tau"):
        return side.args[0], node("power", other, HALF)
    return None


def abbreviated(name: Node, short: Node, long: Node) -> Node | None:
    """The part of `long` for which `short` has `name`, if they are otherwise written alike."""
    if short == name:
        return long
    if short.is_atom or (short.op, short.data) != (long.op, long.data):
        return None
    extra = len(long.args) - len(short.args)
    if extra > 0 and name in short.args and short.op in ("add", "mul"):
        start = short.args.index(name)
        run = long.args[start : start + extra + 1]
        is_alike = short.args == (*long.args[:start], name, *long.args[start + extra + 1 :])
        return node(short.op, *run) if is_alike else None
    parts = {abbreviated(name, a, b) for a, b in zip(short.args, long.args) if a != b}
    return parts.pop() if len(parts) == 1 and not extra else None


def is_plain(body: Node) -> bool:
    """Whether it is made of scalars, I and 0, as the value in a special case is."""
    has_matrix = any(atom.name.is_capital or atom.name.is_bold for atom in atoms(body))
    return not has_matrix and operations(body).isdisjoint(("transpose", "block", "normal"))


def is_opaque(body: Node) -> bool:
    """Whether it holds a mean, a covariance or a sum over an index."""
    return "operator" in operations(body)


def is_factorisation(body: Node) -> bool:
    """Whether it is L Lᵀ or Lᵀ L."""
    if body.op != "mul" or len(body.args) != 2:
        return False
    first, last = body.args
    return node("transpose", first) == last or node("transpose", last) == first


def is_function(head: Node) -> bool:
    """Whether the arguments are parameters. Those of p(x) or P(k) only tell names apart."""
    return (
        head.op == "call"
        and head.name.letter not in _STATISTICS
        and "|" not in head.data[1]
        and all(arg.op == "name" and arg.name.letter not in "ijknt" for arg in head.args)
        and len(set(head.args)) == len(head.args)
    )


def is_model(definition: Definition) -> bool:
    """Whether it says how data arise, as y = Gx + η does. A derivative holds such data fixed."""
    terms = definition.body.args if definition.body.op == "add" else ()
    has_noise = any(term.op == "name" and term.name.letter in _NOISE for term in terms)
    return definition.head.op == "name" and (has_noise or definition.head.name.letter in "ybdz")
