"""Moves for a scalar, which is a polynomial in traces."""

from collections.abc import Iterator

from ...kernel import field
from ...kernel.field import Value
from ...kernel.words import UNIT, Poly, constant, rank, total
from ...terms import graph as g
from ...terms.graph import Term
from ...terms.sizes import ONE, Size
from ...terms.structure import PSD
from .search import Entry, Move, Search


def scalar_moves(search: Search, value: Value, entries: list[Entry], depth: int) -> Iterator[Move]:
    algebra, scalars = search.algebra, search.scalars
    top, bottom = field.parts(value)
    if field.unknowns(bottom) and (sign := scalars.sign(bottom)):
        yield Move(constant(top * sign), ONE, lambda w: search.times(sign / bottom, w))
    for i in field.unknowns(top) if not field.unknowns(bottom) else ():
        # ax² + bx + c = a(x + b/2a)² + …
        x = field.unknown(i)
        a, low = field.divided(top, x * x)
        if i not in field.unknowns(a) and search.is_positive(a) and scalars.is_nonzero(a):
            frame = constant(x + field.divided(low, x)[0] / a / 2)
            yield search.taken(
                constant(value), ONE, a, UNIT, frame, (ONE, ONE), lambda: g.identity(ONE)
            )
    for known in list(algebra.known):
        if known.flags & PSD != PSD or not search.structure.has("psd", known.term):
            continue
        weight, size = algebra.reduce(known.poly), known.shape[0]
        for lead in sorted(weight, key=rank)[:3]:
            if lead and len(weight) > 1 and scalars.is_nonzero(weight[lead]):
                yield from _paired_trace(
                    search, value, entries, lead, weight, known.term, size, depth
                )
    for size in dict.fromkeys(algebra.shape(w)[0] for _, words in entries for w in words):
        if size is not ONE:
            yield from _paired_trace(
                search, value, entries, "", UNIT, g.identity(size), size, depth
            )


def _paired_trace(
    search: Search,
    value: Value,
    entries: list[Entry],
    lead: str,
    weight: Poly,
    term: Term,
    size: Size,
    depth: int,
) -> Iterator[Move]:
    """Take off tr(PQ), where P is known to be semidefinite and Q is shown to be."""
    algebra = search.algebra
    other: Poly = {}
    for c, words in entries:
        fits = [w[len(lead) :] for w in words if w.startswith(lead) and algebra.shape(w)[0] is size]
        if fits:
            word = max(fits, key=lambda w: w == algebra.mirror(w))
            half = c / weight[lead] / 2
            other = total([other, {word: half}, {algebra.mirror(word): half}])
    if not lead:  # a multiple of the size is the trace of a multiple of the identity
        spare = field.parts(value - algebra.trace(other, size))
        other = total(
            [other, constant(field.divided(spare[0], search.scalars.size(size))[0] / spare[1])]
        )
    other = algebra.reduce(other)
    if other:

        def build(rest: Term) -> Term | None:
            found = search.solve(other, size, depth) or search.evident(other, size)
            return found and rest + g.as_matrix(g.trace(g.let("", term) * g.let("", found)))

        taken = algebra.trace(algebra.multiply(weight, other), size)
        yield Move(constant(search.scalars.normal(value - taken)), ONE, build)
