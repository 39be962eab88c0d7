"""Derivatives in the notation, as terms that the prover works out."""

from ...errors import Unsupported
from ...terms import graph as g
from ...terms.graph import Term
from ...terms.sizes import ONE
from ..notation.syntax import DIFFERENTIAL, Name, Node, node
from .values import Algebra, Value, made


def derivative(algebra: Algebra, order: int, f: Value, x: Value) -> Value:
    """A gradient is shaped like its variable, and a Jacobian has a row for each entry of `f`."""
    if algebra.is_scalar(x):
        rows, cols = f.rows, f.cols
    elif algebra.is_scalar(f) and order == 1:
        rows, cols = x.rows, x.cols
    elif algebra.is_scalar(f):
        rows = cols = algebra.narrow(x, "a Hessian in a matrix", x.cols).rows
    elif order == 1 and algebra.is_one(f.cols) and algebra.is_one(x.cols):
        rows, cols = f.rows, x.rows
    else:
        raise Unsupported("the derivative of a matrix with respect to a vector or matrix")

    def differentiated(term: Term, free: Term) -> Term:
        if free not in g.variables(term):
            raise Unsupported(f"it is not stated how the expression depends on {free.data}")
        if not free.shape:
            first = g.bind("derivative", term, free, free)
            return first if order == 1 else g.bind("derivative", first, free, free)
        if term.shape:
            return _jacobian(term, free)
        return g.bind("grad" if order == 1 else "hessian", term, free, free)

    return made(rows, cols, differentiated, f, x)


def _jacobian(f: Term, x: Term) -> Term:
    """It is a block of the Hessian of vᵀf(x), taken in v and x together."""
    outputs, inputs = g.segments([f.rows, x.rows])
    both = g.variable("", (f.rows + x.rows, ONE))
    weighted = g.scalar(g.mul(both.T, outputs, g.substitute(f, {x: inputs.T * both})))
    hessian = g.bind("hessian", weighted, both, inputs * x)
    return g.let(f"J_{{{x.data}}}", g.mul(outputs.T, hessian, inputs))


def rate_of(atom: Node, x: Node) -> Node:
    """The name for dK or ∂K/∂θ, where the text does not say how K depends on θ."""
    sign = "d" if x == DIFFERENTIAL else f"\\partial_{{{x}}}"
    return node("name", data=atom.name._replace(letter=f"{sign} {atom.name.letter}"))


def without_rate(name: Name) -> Name:
    is_rate = name.letter.startswith(("d ", "\\partial_"))
    return name._replace(letter=name.letter.split()[-1]) if is_rate else name


def along(f: Value, rates: list[tuple[Value, Value]]) -> Value:
    """The derivative of `f` when each of some variables moves at its rate."""

    def differentiated(term: Term) -> Term:
        step = g.variable("\\varepsilon'")
        moved = {value.term(): value.term() + step * rate.term() for value, rate in rates}
        if moved.keys().isdisjoint(g.variables(term)):
            raise Unsupported("it is not stated what the expression depends on")
        return g.bind("derivative", g.substitute(term, moved), step, g.number(0))

    return made(f.rows, f.cols, differentiated, f)
