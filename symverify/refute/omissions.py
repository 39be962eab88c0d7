"""The hypotheses that people leave out: the weaker and the more usual first."""

import itertools
from collections.abc import Iterator

from ..terms import graph as g
from ..terms.facts import RANKS, Fact, loose
from ..terms.graph import Term
from ..terms.sizes import ONE, size
from .domain import Domain


def _letters(domain: Domain) -> tuple[list[Term], list[Term], list[Term]]:
    """The square matrices, the other matrices and the scalars of the goal."""
    letters = sorted(g.variables(*domain.problem.goal.args)[:30], key=lambda x: x.data)
    squares = [x for x in letters if x.shape and x.is_square]
    return squares, [x for x in letters if not x.is_square], [x for x in letters if not x.shape]


def _full_ranks(x: Term) -> list[Fact]:
    """A vector has full rank across its length only if that is 1, which is of no interest."""
    if x.is_square:
        return [Fact("invertible", (x,))]
    return [Fact(kind, (x,)) for kind, other in zip(RANKS, (x.rows, x.cols)) if other is not ONE]


def usual_hypotheses(domain: Domain) -> Iterator[Fact]:
    squares, oblongs, scalars = _letters(domain)
    yield from (Fact("symmetric", (x,)) for x in squares)
    yield from (item for x in squares + scalars + oblongs for item in _full_ranks(x))
    yield from (Fact(kind, (x,)) for kind in ("psd", "spd") for x in squares + scalars)
    for x, y in itertools.combinations(squares[:8], 2):
        if x.shape == y.shape:
            yield Fact("equal", (x * y, y * x))
    yield from (Fact("orthogonal", (x,)) for x in squares)


def other_hypotheses(domain: Domain) -> Iterator[Fact]:
    squares, oblongs, _ = _letters(domain)
    for x in oblongs:
        for item in _full_ranks(x):
            gram = x.T * x if item.kind == "full_column_rank" else x * x.T
            yield Fact("equal", (gram, g.unit(gram)))
    terms = g.walk(*domain.problem.goal.args)
    unbound = loose(*terms)
    for term in [term for term in terms if term not in unbound][-200:]:
        if term.op == "pinv":
            yield from _full_ranks(*term.args)
        elif term.op == "det":
            yield Fact("spd", (term,))
    yield from (Fact("diagonal", (x,)) for x in squares)
    yield from (Fact("equal", (x * x, x)) for x in squares)
    sizes = [g.dimension(size(name)) for name in domain.names]
    yield from (Fact("leq", pair) for pair in itertools.permutations(sizes, 2))
    yield from (Fact("equal", pair) for pair in itertools.combinations(sizes, 2))
