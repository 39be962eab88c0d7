"""Moves that trade a matrix for one with the same sign and an inverse fewer."""

from collections.abc import Iterator

from ...kernel.field import UNITY, Value
from ...kernel.words import Poly, minus, rank, scaled, total
from ...terms import graph as g
from ...terms.graph import Term
from ...terms.sizes import Size
from ...terms.structure import PSD
from .search import Move, Search, congruent


def inversions(search: Search, poly: Poly, n: Size, depth: int) -> Iterator[Move]:
    """Moves that remove an inverse M⁻¹."""
    algebra = search.algebra
    for char in sorted(set("".join(poly))):
        letter = algebra.letters[char]
        if letter.kind != "inverse":
            continue
        matrix, size = algebra.reduce(letter.data), letter.term.rows
        if size is n:
            moved = algebra.multiply(algebra.flipped(matrix), poly, matrix)
            yield Move(moved, n, lambda w, t=letter.term: congruent(w, t))  # type: ignore[misc]
        inside = {word: c for word, c in poly.items() if char in word}
        diagonal = [
            (c, w) for w, c in inside.items() if w == algebra.mirror(w) and w.count(char) == 1
        ]
        if not diagonal or not search.structure.has("spd", letter.term):
            continue
        c, word = min(diagonal, key=lambda item: rank(item[1]))
        if not search.is_positive(-c) or not search.scalars.is_nonzero(c):
            continue
        prefix = word[: word.index(char) + 1]
        u = {w[len(prefix) :]: x / c for w, x in inside.items() if w.startswith(prefix)}
        rest = minus(poly, scaled(algebra.multiply(algebra.flipped(u), {char: UNITY}, u), c))
        if char not in "".join(rest):
            yield from _concave(search, poly, n, scaled(rest, -1 / c), u, char, -c, depth)


def _concave(
    search: Search, poly: Poly, n: Size, x: Poly, u: Poly, char: str, c: Value, depth: int
) -> Iterator[Move]:
    """For c·(X - UᵀM⁻¹U), with M definite."""
    algebra, letter = search.algebra, search.algebra.letters[char]
    matrix, size = algebra.reduce(letter.data), letter.term.rows
    gain = letter.term * algebra.term(u, (size, n))
    if x and algebra.flags(x, n) & PSD == PSD and (inverse := search.inverse(x, n)):
        # The other Schur complement, M - UX⁻¹Uᵀ, has the same sign.
        def build(other: Term) -> Term | None:
            weight = search.evident(x, n)
            frame = algebra.term(algebra.multiply(inverse, scaled(poly, 1 / c)), (n, n))
            return weight and search.times(c, congruent(weight, frame) + congruent(other, gain))

        yield Move(minus(matrix, algebra.multiply(u, inverse, algebra.flipped(u))), size, build)
    if depth > 1:
        # It is the least value of X + YᵀU + UᵀY + YᵀMY, which has no inverse in it.
        y = g.variable(f"border {len(algebra.letters)}", (size, n))
        free = algebra.value(y)
        search.attempt.probe.set_near(next(iter(free)), -gain)
        cross = algebra.multiply(algebra.flipped(free), u)
        square = algebra.multiply(algebra.flipped(free), matrix, free)
        bordered = algebra.reduce(total([x, cross, algebra.flipped(cross), square]))
        yield Move(bordered, n, lambda w: search.times(c, g.substitute(w, {y: g.let("", -gain)})))
