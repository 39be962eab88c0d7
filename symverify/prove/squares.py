"""Writing a normal form as a sum of WᵀPW with each P semidefinite, by completing squares.

A move takes one square off, or trades the matrix for an equivalent one. Moves are tried in order
of how little they leave, to a small depth. The result is only a guess until the kernel agrees.
"""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

from ..errors import check_time
from ..kernel import field
from ..kernel.field import NOUGHT, UNITY, Value
from ..kernel.words import UNIT, Poly, constant, framed, minus, rank, scaled, total
from ..terms import graph as g
from ..terms.facts import fact
from ..terms.graph import Term
from ..terms.sizes import ONE, Size
from ..terms.structure import PSD
from .attempt import Attempt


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


def _congruent(weight: Term, frame: Term) -> Term:
    return g.mul(frame.T, g.let("", weight) if weight.op == "mul" else weight, frame)


class Squares:
    def __init__(self, attempt: Attempt) -> None:
        self.attempt, self.algebra = attempt, attempt.algebra
        self.scalars, self.structure = self.algebra.scalars, attempt.known.structure
        self.allowed = 400 if attempt.thorough else 60
        self._failed: dict[object, int] = {}

    def witness(self, x: Term) -> Term | None:
        poly = self.algebra.value(x)
        if not self.algebra.vanishes(minus(poly, self.algebra.flipped(poly))):
            return None
        for depth in (1, 2, 3, 5):
            if found := self._solve(self.algebra.reduce(poly), x.rows, depth):
                return found if x.shape else g.scalar(found)
        return None

    def _evident(self, poly: Poly, n: Size) -> Term | None:
        algebra = self.algebra
        if algebra.flags(poly, n) & PSD == PSD:
            term = algebra.term(poly, (n, n))
            if self.structure.has("psd", term) or self.attempt.step("algebra", fact("psd", term)):
                return term
        if 0 < len(poly) < 9 and n is not ONE:
            c = algebra.ratio(algebra.multiply(poly, poly), poly)
            if c and self.scalars.is_nonzero(c) and self.scalars.sign(c) > 0:  # a scaled projector
                term = algebra.term(poly, (n, n))
                return self._times(1 / c, term.T * term)
        return None

    def _times(self, c: Value, term: Term) -> Term:
        """A multiple whose sign the kernel can read."""
        factor = self.scalars.term(c)
        if not self.structure.has("psd", factor):
            self.attempt.step("algebra", fact("psd", g.let("", factor)))
            self.attempt.step("algebra", fact("psd", g.as_matrix(g.let("", factor))))
            factor = g.scalar(g.as_matrix(g.let("", factor)))
        return factor * term

    def _solve(self, poly: Poly, n: Size, depth: int) -> Term | None:
        check_time()
        key = n, frozenset(poly.items())
        if self._failed.get(key, -1) >= depth:
            return None
        if key not in self._failed and (found := self._evident(poly, n)):
            return found
        if key not in self._failed and not self.attempt.probe.may_be_semidefinite(poly, n):
            self._failed[key] = 99
            return None
        self._failed[key] = depth
        if not depth or self.allowed <= 0 or len(poly) > 150:
            return None
        self.allowed -= 1
        moves = sorted(self._moves(poly, n, depth), key=lambda move: _cost(move.rest))
        for move in moves[:40]:
            rest = self._solve(move.rest, move.size, depth - 1)
            if rest and (found := move.build(rest)):
                return found
        return None

    def _moves(self, poly: Poly, n: Size, depth: int) -> Iterator[Move]:
        entries = self._entries(poly, n)
        yield from self._completions(poly, n, entries, depth)
        yield from self._pairs(poly, n, entries)
        if n is ONE:
            yield from self._scalar_moves(poly[""], entries, depth)
        else:
            yield from self._inversions(poly, n, depth)

    def _entries(self, poly: Poly, n: Size) -> list[Entry]:
        if n is not ONE:
            return [Entry(c, [word]) for word, c in poly.items()]
        top, bottom = field.parts(poly[""])
        found: dict[int, Value] = {}
        for powers, c in field.monomials(top):
            traces = [i for i, k in powers if k == 1 and self.scalars.atoms[i].kind == "trace"]
            if traces:
                i = max(traces, key=lambda i: len(self.scalars.atoms[i].data))
                found[i] = (
                    found.get(i, NOUGHT) + c * field.monomial(powers) / field.unknown(i) / bottom
                )
        entries = []
        for i, c in found.items():
            turns = list(dict.fromkeys(self.algebra.turns(self.scalars.atoms[i].data)))
            entries.append(Entry(c, [t for t in turns if t[0] in self.algebra.rows] or turns))
        return entries

    def _taken(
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
            term = _congruent(middle, algebra.term(frame, shape))
            return rest + self._times(c, term if term.rows is n else g.as_matrix(g.trace(term)))

        return Move(algebra.reduce(minus(poly, scaled(square, c))), n, build)

    def _palindromes(
        self, n: Size, entries: list[Entry]
    ) -> Iterator[tuple[Value, str, str, tuple[Size, Size]]]:
        """Each term c·aᵀ·m·a, as c, m, a and the shape of a."""
        algebra = self.algebra
        for c, words in entries:
            for word in words:
                outer = algebra.shape(word)[1] if word else n
                for i in range(len(word) // 2 + 1):
                    a = word[len(word) - i :]
                    if word[:i] != algebra.mirror(a):
                        break
                    yield (
                        c,
                        word[i : len(word) - i],
                        a,
                        (algebra.shape(a)[0] if a else outer, outer),
                    )

    def _following(self, prefix: str, entries: list[Entry], n: Size) -> Poly:
        """What follows `prefix` in the terms that start with it, counting mirror images once."""
        found: Poly = {}
        for c, words in entries:
            options = [word[len(prefix) :] for word in words if word.startswith(prefix)]
            for rest in options:
                is_twin = (
                    n is ONE
                    and len(options) == 1
                    and not prefix + rest == self.algebra.mirror(prefix + rest)
                )
                found = total([found, {rest: c / (2 if is_twin else len(options))}])
        return found

    def _weights(self, middle: str, size: Size) -> Iterator[tuple[Value, Poly, Term]]:
        """Semidefinite matrices in which the word `middle` occurs, with its coefficient there."""
        algebra = self.algebra
        for known in algebra.known:
            if known.flags & PSD == PSD and known.shape == (size, size):
                poly = algebra.reduce(known.poly)
                is_given = any(
                    item.args and item.subject is known.term
                    for item in self.attempt.problem.hypotheses
                )
                if (
                    (is_given or len(poly) == 1 or known.term.op == "add")
                    and middle in poly
                    and self.scalars.is_nonzero(poly[middle])
                ):
                    if self.structure.has("psd", known.term):
                        yield poly[middle], poly, known.term
        term = algebra.term({middle: UNITY}, (size, size))
        if self.structure.has("psd", term):
            yield UNITY, {middle: UNITY}, term

    def _is_positive(self, c: Value) -> bool:
        return bool(c) and self.scalars.sign(c) > 0

    def _completions(self, poly: Poly, n: Size, entries: list[Entry], depth: int) -> Iterator[Move]:
        algebra = self.algebra
        anchors: dict[tuple[str, tuple[Size, Size]], None] = {}
        for c, middle, a, shape in self._palindromes(n, entries):
            anchors[a, shape] = None
            for inside, weight, term in self._weights(middle, shape[0]):
                if not self._is_positive(c / inside):
                    continue
                frames = [{a: UNITY}]
                if (a or middle) and self.scalars.is_nonzero(c):
                    prefix = algebra.mirror(a) + middle
                    after = scaled(self._following(prefix, entries, n), 1 / c)
                    # A term that also ends in the square's right half is counted from both sides.
                    after = {
                        w: x / 2 if w != a and w.endswith(middle + a) else x
                        for w, x in after.items()
                    }
                    frames += [after | {a: UNITY}] * (after.keys() != {a})
                for frame in frames:
                    yield self._taken(poly, n, c / inside, weight, frame, shape, lambda t=term: t)  # type: ignore[misc]
        for a, shape in anchors:
            if a:
                yield from self._complete(poly, n, entries, a, shape, depth)

    def _complete(
        self,
        poly: Poly,
        n: Size,
        entries: list[Entry],
        a: str,
        shape: tuple[Size, Size],
        depth: int,
    ) -> Iterator[Move]:
        """aᵀHa + aᵀB + Bᵀa = (a + H⁻¹B)ᵀH(a + H⁻¹B) - BᵀH⁻¹B."""
        algebra, size = self.algebra, shape[0]
        after = self._following(algebra.mirror(a), entries, n)
        inner = {w[: len(w) - len(a)]: c for w, c in after.items() if w.endswith(a)}
        cross = {w: c for w, c in after.items() if not w.endswith(a)}
        inner = algebra.reduce(scaled(total([inner, algebra.flipped(inner)]), UNITY / 2))
        if not inner or (len(inner) < 2 and not cross):
            return

        def sign() -> Term | None:
            return self._solve(inner, size, depth - 1) or self._evident(inner, size)

        yield self._taken(poly, n, UNITY, inner, {a: UNITY}, shape, sign)
        if cross and (inverse := self._inverse(inner, size)):
            frame = total([{a: UNITY}, algebra.multiply(inverse, cross)])
            yield self._taken(poly, n, UNITY, inner, frame, shape, sign)

    def _inverse(self, poly: Poly, n: Size) -> Poly | None:
        algebra = self.algebra
        term = algebra.term(poly, (n, n))
        if "border" in repr([x.data for x in g.variables(term)]) or not algebra.is_invertible(
            poly, n
        ):
            return None
        inverse = algebra.value(g.inv(term))
        algebra.settle()
        return algebra.reduce(inverse)

    def _pairs(self, poly: Poly, n: Size, entries: list[Entry]) -> Iterator[Move]:
        """Two squares with the same weight, as the ends of one: (a ± λb)ᵀP(a ± λb)."""
        algebra = self.algebra
        squares: list[tuple[Value, str, Poly, tuple[Size, Size]]] = []
        for c, middle, a, shape in self._palindromes(n, entries):
            if not self._is_positive(c):
                continue
            weight = {middle: UNITY}
            if middle and algebra.multiply(weight, weight) == weight:
                squares.append((c, "", {middle + a: UNITY}, shape))
            if len(middle) < 3 and self.structure.has(
                "psd", algebra.term(weight, (shape[0], shape[0]))
            ):
                squares.append((c, middle, {a: UNITY}, shape))
                for other, _, inverse in algebra.inverses:  # aᵀP⁻¹a = (P⁻¹a)ᵀP(P⁻¹a)
                    if other == weight and len(inverse) == 1 and UNITY in inverse.values():
                        squares.append((c, next(iter(inverse)), framed(middle, UNIT, a), shape))
        for (c, middle, a, shape), (d, other, b, its) in combinations(squares[:40], 2):
            constant_, factors = field.factors(d / c)
            if (middle, shape) != (other, its) or a == b or any(k % 2 for _, k in factors):
                continue
            if not self.scalars.is_nonzero(field.parts(d / c)[1]):
                continue
            if constant_.p.is_square() and constant_.q.is_square():
                ratio = field.fmpq(constant_.p.isqrt(), constant_.q.isqrt())
                for factor, k in factors:
                    ratio *= factor ** (k // 2)
                term = algebra.term({middle: UNITY}, (shape[0], shape[0]))
                for side in (ratio, -ratio):
                    frame = total([a, scaled(b, side)])
                    yield self._taken(poly, n, c, {middle: UNITY}, frame, shape, lambda t=term: t)  # type: ignore[misc]

    def _inversions(self, poly: Poly, n: Size, depth: int) -> Iterator[Move]:
        """Moves that remove an inverse M⁻¹."""
        algebra = self.algebra
        for char in sorted(set("".join(poly))):
            letter = algebra.letters[char]
            if letter.kind != "inverse":
                continue
            matrix, size = algebra.reduce(letter.data), letter.term.rows
            if size is n:
                moved = algebra.multiply(algebra.flipped(matrix), poly, matrix)
                yield Move(moved, n, lambda w, t=letter.term: _congruent(w, t))  # type: ignore[misc]
            inside = {word: c for word, c in poly.items() if char in word}
            diagonal = [
                (c, w) for w, c in inside.items() if w == algebra.mirror(w) and w.count(char) == 1
            ]
            if not diagonal or not self.structure.has("spd", letter.term):
                continue
            c, word = min(diagonal, key=lambda item: rank(item[1]))
            if not self._is_positive(-c) or not self.scalars.is_nonzero(c):
                continue
            prefix = word[: word.index(char) + 1]
            u = {w[len(prefix) :]: x / c for w, x in inside.items() if w.startswith(prefix)}
            rest = minus(poly, scaled(algebra.multiply(algebra.flipped(u), {char: UNITY}, u), c))
            if char not in "".join(rest):
                yield from self._concave(poly, n, scaled(rest, -1 / c), u, char, -c, depth)

    def _concave(
        self, poly: Poly, n: Size, x: Poly, u: Poly, char: str, c: Value, depth: int
    ) -> Iterator[Move]:
        """For c·(X - UᵀM⁻¹U), with M definite."""
        algebra, letter = self.algebra, self.algebra.letters[char]
        matrix, size = algebra.reduce(letter.data), letter.term.rows
        gain = letter.term * algebra.term(u, (size, n))
        if x and algebra.flags(x, n) & PSD == PSD and (inverse := self._inverse(x, n)):
            # The other Schur complement, M - UX⁻¹Uᵀ, has the same sign.
            def build(other: Term) -> Term | None:
                weight = self._evident(x, n)
                frame = algebra.term(algebra.multiply(inverse, scaled(poly, 1 / c)), (n, n))
                return weight and self._times(
                    c, _congruent(weight, frame) + _congruent(other, gain)
                )

            yield Move(minus(matrix, algebra.multiply(u, inverse, algebra.flipped(u))), size, build)
        if depth > 1:
            # It is the least value of X + YᵀU + UᵀY + YᵀMY, which has no inverse in it.
            y = g.variable(f"border {len(algebra.letters)}", (size, n))
            free = algebra.value(y)
            self.attempt.probe.set_near(next(iter(free)), -gain)
            cross = algebra.multiply(algebra.flipped(free), u)
            square = algebra.multiply(algebra.flipped(free), matrix, free)
            bordered = algebra.reduce(total([x, cross, algebra.flipped(cross), square]))
            yield Move(
                bordered, n, lambda w: self._times(c, g.substitute(w, {y: g.let("", -gain)}))
            )

    def _scalar_moves(self, value: Value, entries: list[Entry], depth: int) -> Iterator[Move]:
        algebra, scalars = self.algebra, self.scalars
        top, bottom = field.parts(value)
        if field.unknowns(bottom) and (sign := scalars.sign(bottom)):
            yield Move(constant(top * sign), ONE, lambda w: self._times(sign / bottom, w))
        for i in field.unknowns(top) if not field.unknowns(bottom) else ():
            # ax² + bx + c = a(x + b/2a)² + …
            x = field.unknown(i)
            a, low = field.divided(top, x * x)
            if i not in field.unknowns(a) and self._is_positive(a) and scalars.is_nonzero(a):
                frame = constant(x + field.divided(low, x)[0] / a / 2)
                yield self._taken(
                    constant(value), ONE, a, UNIT, frame, (ONE, ONE), lambda: g.identity(ONE)
                )
        for known in list(algebra.known):
            if known.flags & PSD != PSD or not self.structure.has("psd", known.term):
                continue
            weight, size = algebra.reduce(known.poly), known.shape[0]
            for lead in sorted(weight, key=rank)[:3]:
                if lead and len(weight) > 1 and scalars.is_nonzero(weight[lead]):
                    yield from self._paired_trace(
                        value, entries, lead, weight, known.term, size, depth
                    )
        for size in dict.fromkeys(algebra.shape(w)[0] for _, words in entries for w in words):
            if size is not ONE:
                yield from self._paired_trace(
                    value, entries, "", UNIT, g.identity(size), size, depth
                )

    def _paired_trace(
        self,
        value: Value,
        entries: list[Entry],
        lead: str,
        weight: Poly,
        term: Term,
        size: Size,
        depth: int,
    ) -> Iterator[Move]:
        """Take off tr(PQ), where P is known to be semidefinite and Q is shown to be."""
        algebra = self.algebra
        other: Poly = {}
        for c, words in entries:
            fits = [
                w[len(lead) :] for w in words if w.startswith(lead) and algebra.shape(w)[0] is size
            ]
            if fits:
                word = max(fits, key=lambda w: w == algebra.mirror(w))
                half = c / weight[lead] / 2
                other = total([other, {word: half}, {algebra.mirror(word): half}])
        if not lead:  # a multiple of the size is the trace of a multiple of the identity
            spare = field.parts(value - algebra.trace(other, size))
            other = total(
                [other, constant(field.divided(spare[0], self.scalars.size(size))[0] / spare[1])]
            )
        other = algebra.reduce(other)
        if other:

            def build(rest: Term) -> Term | None:
                found = self._solve(other, size, depth) or self._evident(other, size)
                return found and rest + g.as_matrix(g.trace(g.let("", term) * g.let("", found)))

            taken = algebra.trace(algebra.multiply(weight, other), size)
            yield Move(constant(self.scalars.normal(value - taken)), ONE, build)
