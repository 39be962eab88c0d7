"""The search: moves are tried in order of how little they leave, to a small depth."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...errors import check_time
from ...kernel import field
from ...kernel.field import Value
from ...kernel.words import Poly, constant, minus, scaled
from ...terms import graph as g
from ...terms.facts import fact
from ...terms.graph import Term
from ...terms.sizes import ONE, Size
from ...terms.structure import PSD
from ..attempt import Attempt


class Move(NamedTuple):
    """The matrix is `build(w)` for any `w` that equals `rest`."""

    rest: Poly
    size: Size
    build: Callable[[Term], Term | None]


class Entry(NamedTuple):
    """A term of the matrix or scalar, with every word that it can be spelt as."""

    coefficient: Value
    words: list[str]


def _cost(poly: Poly) -> int:
    return sum(len(word) + len(field.monomials(c)) * 2 for word, c in poly.items())


def congruent(weight: Term, frame: Term) -> Term:
    return g.mul(frame.T, g.let("", weight) if weight.op in ("mul", "add") else weight, frame)


class Search:
    def __init__(self, attempt: Attempt, moves: "Moves") -> None:
        self.attempt, self.algebra = attempt, attempt.algebra
        self.scalars, self.structure = self.algebra.scalars, attempt.known.structure
        self._moves, self._allowed = moves, 400 if attempt.thorough else 60
        self._largest = 0
        self._failed: dict[object, int] = {}

    def witness(self, x: Term) -> Term | None:
        poly = self.algebra.value(x)
        if not self.algebra.vanishes(minus(poly, self.algebra.flipped(poly))):
            return None
        self._largest = 4 * _cost(poly) + 120
        for depth in (1, 2, 3, 5):
            if found := self.solve(self.algebra.reduce(poly), x.rows, depth):
                return found if x.shape else g.scalar(found)
        return None

    def solve(self, poly: Poly, n: Size, depth: int) -> Term | None:
        check_time()
        key = n, frozenset(poly.items())
        if self._failed.get(key, -1) >= depth or _cost(poly) > self._largest:
            return None
        if key not in self._failed and (found := self.evident(poly, n)):
            return found
        if key not in self._failed and not self.attempt.probe.may_be_semidefinite(poly, n):
            self._failed[key] = 99
            return None
        self._failed[key] = depth
        if not depth or self._allowed <= 0 or len(poly) > 150:
            return None
        self._allowed -= 1
        moves = sorted(self._moves(self, poly, n, depth), key=lambda move: _cost(move.rest))
        for move in moves[:40]:
            rest = self.solve(move.rest, move.size, depth - 1)
            if rest and (found := move.build(rest)):
                return found
        return None

    def evident(self, poly: Poly, n: Size) -> Term | None:
        algebra = self.algebra
        if algebra.flags(poly, n) & PSD == PSD:
            term = algebra.term(poly, (n, n))
            if self.structure.has("psd", term) or self.attempt.step("algebra", fact("psd", term)):
                return g.let("", term) if term.op == "add" else term
        if 0 < len(poly) < 9 and n is not ONE:
            c = algebra.ratio(algebra.multiply(poly, poly), poly)
            if c and self.scalars.is_nonzero(c) and self.scalars.sign(c) > 0:  # a scaled projector
                term = algebra.term(poly, (n, n))
                return self.times(1 / c, term.T * term)
        return None

    def times(self, c: Value, term: Term) -> Term:
        """A multiple whose sign the kernel can read."""
        return self.attempt.signed(self.scalars.term(c)) * term

    def taken(
        self,
        poly: Poly,
        n: Size,
        c: Value,
        weight: Poly,
        frame: Poly,
        shape: tuple[Size, Size],
        sign: Callable[[], Term | None],
    ) -> Move:
        """Take c·frameᵀ·weight·frame off, or its trace off a scalar."""
        algebra = self.algebra
        square = algebra.multiply(algebra.flipped(frame), weight, frame)
        square = square if n is not ONE else constant(algebra.trace(square, shape[1]))

        def build(rest: Term) -> Term | None:
            if not (middle := sign()):
                return None
            term = congruent(middle, algebra.term(frame, shape))
            return rest + self.times(c, term if term.rows is n else g.as_matrix(g.trace(term)))

        return Move(algebra.reduce(minus(poly, scaled(square, c))), n, build)

    def is_positive(self, c: Value) -> bool:
        return bool(c) and self.scalars.sign(c) > 0

    def inverse(self, poly: Poly, n: Size) -> Poly | None:
        algebra = self.algebra
        term = algebra.term(poly, (n, n))
        if "border" in repr([x.data for x in g.variables(term)]) or not algebra.is_invertible(
            poly, n
        ):
            return None
        inverse = algebra.value(g.inv(term))
        algebra.settle()
        return algebra.reduce(inverse)


Moves = Callable[[Search, Poly, Size, int], Iterator[Move]]
