"""Deriving formulas: `simplify` and `complete_square`. The kernel proves what they return."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import sympy as sp

from .errors import OutOfTime, time_limit
from .language import statements
from .language.nodes import expression, is_matrix, scalar
from .prove.search import Prover, prove
from .prove.shorten import length
from .prove.simplify import simplified
from .terms import graph as g
from .terms.facts import Problem, fact
from .terms.from_sympy import Reader
from .terms.to_sympy import to_sympy


class CompletedSquare(NamedTuple):
    """potential = ½ (x − mean)ᵀ covariance⁻¹ (x − mean) + constant."""

    mean: Any
    covariance: Any
    constant: Any


@contextmanager
def _within(timeout: float) -> Iterator[None]:
    try:
        with time_limit(timeout):
            yield
    except OutOfTime:
        raise TimeoutError(f"no formula was derived in {timeout:g} s") from None


def simplify(e: Any, assume: Any = (), *, timeout: float = 10) -> Any:
    """A short form of `e`, proved equal to it, with gradients, limits and expectations worked out.

    Raises ValueError if one of them cannot be, as when a limit diverges.

    >>> import sympy as sp
    >>> import symverify as sv
    >>> n, t = sp.Symbol("n", integer=True, positive=True), sp.Symbol("t", positive=True)
    >>> A, x = sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("x", n, 1)
    >>> sv.simplify(sv.grad(x.T * A * x, x), assume=sv.symmetric(A))
    2*A*x
    >>> sv.simplify(sv.limit(sv.inv(A + t * sp.Identity(n)), t, 0), assume=sv.spd(A))
    inv(A)
    """
    e = expression(e)
    with _within(timeout):
        reader = Reader([e], statements.hypotheses(assume))
        term = reader.term(e)
        result = simplified(term, reader.hypotheses())
        return e if result is term else to_sympy(result, reader)


def complete_square(
    potential: Any, x: Any, assume: Any = (), *, timeout: float = 10
) -> CompletedSquare:
    """The Gaussian whose density is proportional to exp(−potential), for a quadratic in `x`.

    >>> import sympy as sp
    >>> import symverify as sv
    >>> n = sp.Symbol("n", integer=True, positive=True)
    >>> A, b, x = sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("b", n, 1), sp.MatrixSymbol("x", n, 1)
    >>> square = sv.complete_square(x.T * A * x / 2 - b.T * x, x, assume=sv.spd(A))
    >>> square.mean, square.covariance
    (inv(A)*b, inv(A))
    """
    potential = expression(potential)
    potential = scalar(potential) if is_matrix(potential) else potential
    if not isinstance(x, sp.MatrixSymbol | sp.Symbol):
        raise TypeError(f"the variable must be a MatrixSymbol or a Symbol, got {x!r}")
    with _within(timeout):
        reader = Reader([potential, x], statements.hypotheses(assume))
        f, v = reader.term(potential), reader.term(x)
        # The potential's own inverses exist, whether or not a hypothesis says so.
        known = (*reader.hypotheses(), fact("equal", f, f))
        slope = g.bind("grad" if v.shape else "derivative", f, v, v)
        curvature = g.bind("hessian", f, v, v) if v.shape else g.bind("derivative", slope, v, v)
        precision = simplified(curvature, known)
        if v in g.walk(precision):
            raise ValueError(f"the potential is not quadratic in {x}: its Hessian is {precision}")
        attempt = Prover(thorough=False).attempt(
            Problem(fact("equal", precision, precision), known)
        )
        if not attempt.establish(fact("invertible", precision)):
            raise ValueError(
                f"the hypotheses do not show that the Hessian {precision} is invertible"
            )
        origin = {v: g.zero(v.shape)}
        pull = simplified(-g.substitute(slope, origin), known)
        covariance = g.inv(precision)
        covariance = simplified(covariance, known) if precision.op != "add" else covariance
        mean = covariance * pull
        mean = min(mean, simplified(mean, known), key=length)
        start = simplified(g.substitute(f, origin), known)
        constant = (
            g.zero(None) if g.is_zero(pull) else -g.HALF * _entry(g.mul(pull.T, covariance, pull))
        )
        constant = min(start + constant, simplified(start + constant, known), key=length)
        square = g.HALF * _entry(g.mul((v - mean).T, g.inv(covariance), v - mean))
        if not prove(Problem(fact("equal", f, square + constant), known), thorough=True):
            raise ValueError(f"the potential could not be proved to be a quadratic in {x}")
        return CompletedSquare(*(to_sympy(term, reader) for term in (mean, covariance, constant)))


def _entry(term: g.Term) -> g.Term:
    return g.scalar(term) if term.shape else term
