"""The moves that suit a matrix or a scalar."""

from collections.abc import Iterator

from ...kernel import field
from ...kernel.field import NOUGHT, Value
from ...kernel.words import UNIT, Poly
from ...terms import graph as g
from ...terms.graph import Term
from ...terms.sizes import ONE, Size
from ..attempt import Attempt
from .completing import completions, pairs
from .inverting import inversions
from .search import Entry, Move, Search
from .traces import scalar_moves


def witness(attempt: Attempt, x: Term) -> Term | None:
    return Search(attempt, _moves).witness(x)


def _moves(search: Search, poly: Poly, n: Size, depth: int) -> Iterator[Move]:
    entries = _entries(search, poly, n)
    yield from completions(search, poly, n, entries, depth)
    yield from pairs(search, poly, n, entries)
    if n is ONE:
        yield from scalar_moves(search, poly[""], entries, depth)
    else:
        yield from inversions(search, poly, n, depth)
        c = poly.get("", NOUGHT)
        if search.is_positive(c) and search.scalars.is_nonzero(c) and len(poly) < 4:
            yield search.taken(poly, n, 1 / c, UNIT, poly, (n, n), lambda: g.identity(n))


def _entries(search: Search, poly: Poly, n: Size) -> list[Entry]:
    if n is not ONE:
        return [Entry(c, [word]) for word, c in poly.items()]
    top, bottom = field.parts(poly[""])
    found: dict[int, Value] = {}
    for powers, c in field.monomials(top):
        traces = [i for i, k in powers if k == 1 and search.scalars.atoms[i].kind == "trace"]
        if traces:
            i = max(traces, key=lambda i: len(search.scalars.atoms[i].data))
            found[i] = found.get(i, NOUGHT) + c * field.monomial(powers) / field.unknown(i) / bottom
    entries = []
    for i, c in found.items():
        turns = list(dict.fromkeys(search.algebra.turns(search.scalars.atoms[i].data)))
        entries.append(Entry(c, [t for t in turns if t[0] in search.algebra.rows] or turns))
    return entries
