"""Derivatives at a point, read off the body's series along a line, for want of a formula."""

from flint import fmpq, fmpq_mat

from . import graph as g
from .arithmetic import Undecided, Undefined, Value
from .evaluate import Evaluator
from .facts import RANKS, Fact
from .germs import H, Order
from .graph import Term
from .limits import GERMS, along
from .reals import REALS, Reals, entries, is_matrix

MOST_LINES = 36


def derivative_at(term: Term, outer: Evaluator) -> Value:
    """A gradient, Hessian or derivative whose `conditions` are known to hold."""
    body, inner, point = term.args
    if not isinstance(outer.numbers, Reals) or not _keeps_rank(term, outer):
        raise Undecided
    start = outer.value(point)

    def coefficient(step: Value, degree: int) -> list[Value]:
        try:
            value = along(body, {inner: GERMS.lift(start) + GERMS.lift(step) * H}, outer)
        except Undefined:
            raise Undecided from None  # a root, off the symmetric matrices
        series = [x.series() for x in entries(value)]
        if any(x.order <= Order(k=degree) for x in series):
            raise Undecided
        return [x.coefficient(Order(k=degree)) for x in series]

    rows, cols = (side.at(outer.point.sizes) for side in (term.rows, term.cols))
    if not is_matrix(start):
        found = coefficient(fmpq(1), 1)
    elif rows * cols > MOST_LINES:
        raise Undecided
    elif term.op == "grad":
        found = [coefficient(step, 1)[0] for step in _units(rows, cols)]
    else:  # along v, the second coefficient is ½vᵀHv
        own = [(step, coefficient(step, 2)[0]) for step in _units(rows, 1)]
        found = [coefficient(u + v, 2)[0] - a - b for u, a in own for v, b in own]
    return REALS.settled(REALS.matrix(rows, cols, found) if term.shape else found[0])


def _units(rows: int, cols: int) -> list[fmpq_mat]:
    spots = range(rows * cols)
    return [fmpq_mat(rows, cols, [int(i == j) for j in spots]) for i in spots]


def _keeps_rank(term: Term, outer: Evaluator) -> bool:
    """A pseudo-inverse is sure to be smooth only at full rank."""
    body, inner, point = term.args
    moving = [part.args[0] for part in g.dependents({inner}, body) if part.op == "pinv"]
    matrices = [g.substitute(x, {inner: point}) for x in moving]
    return all(any(outer.holds(Fact(kind, (x,))) for kind in RANKS) for x in matrices)
