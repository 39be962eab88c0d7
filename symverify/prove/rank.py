"""Invertibility and full rank."""

from collections.abc import Iterator

from ..terms import graph as g
from ..terms.facts import Fact, fact
from ..terms.graph import Term
from . import determinants
from .attempt import Attempt


def establish(attempt: Attempt, goal: Fact) -> bool:
    x = attempt.known.plain(goal.subject)
    if not x.shape:
        is_signed = any(attempt.establish(fact("spd", side)) for side in (x, -x))
        return is_signed and attempt.step("algebra", goal)
    return any(
        is_progress and attempt.step("algebra", goal) for is_progress in _moves(attempt, goal, x)
    )


def _multipliers(attempt: Attempt, x: Term) -> list[Term]:
    """Guesses at a W for which WX has a definite symmetric part, as in Lyapunov's theorem."""
    definite = [f.subject for f in attempt.problem.hypotheses if f.kind == "spd"]
    weights = [g.unit(x), *(p for p in definite if p.shape == x.shape and p.op == "variable")][:3]
    return [
        *weights,
        *(-p for p in weights),
        *((g.number(2) * g.unit(x) - x).T * p for p in weights),
    ]


def _moves(attempt: Attempt, goal: Fact, x: Term) -> Iterator[bool]:
    inner = g.unnamed(x)
    if inner.op in ("mul", "kron") and all(arg.is_square for arg in inner.args):
        yield all(attempt.establish(fact("invertible", arg)) for arg in inner.args)
    if inner.op == "block" and inner.data**2 == len(inner.args):
        corners = [corner for corner in inner.args[:: inner.data + 1] if corner.is_square]
        if any(map(g.is_zero, inner.args)):
            yield all(attempt.establish(fact("invertible", corner)) for corner in corners)
    others = [side for term in attempt.terms if term.shape for side in (term, term.T)]
    others = [other for other in dict.fromkeys(others) if other.shape == (x.cols, x.rows)][:40]
    algebra = attempt.algebra
    for other in others:
        product = x * other if goal.kind == "full_row_rank" else other * x
        if algebra.value(product).keys() == {""}:
            yield attempt.step(
                "inverse", goal, g.inv(algebra.scalars.term(algebra.scalar(product))) * other
            )
    if not x.is_square:
        yield attempt.establish(fact("spd", x * x.T if goal.kind == "full_row_rank" else x.T * x))
        return
    square = fact("invertible", x)
    if attempt.known.holds(fact("symmetric", x)):
        yield attempt.establish(fact("spd", x))
    else:
        for other in _multipliers(attempt, x):
            is_definite = attempt.establish(fact("spd", other * x + (other * x).T))
            yield is_definite and attempt.step("coercive", square, other)
    for item in list(attempt.known.facts):
        if item.kind in ("invertible", "spd") and item.subject.shape and item.subject.args:
            algebra.scalar(g.det(item.subject))
    yield attempt.step("nonsingular", square)
    for is_bold in (False, True):
        yield determinants.relate(attempt, is_bold) and attempt.step("nonsingular", square)
