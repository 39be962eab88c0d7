"""Inverses and determinants: split along factors, blocks and rank-one parts, else a new symbol."""

from collections.abc import Iterator
from os.path import commonprefix
from typing import NamedTuple

from ..terms import graph as g
from ..terms.facts import Fact
from ..terms.graph import Shape, Term
from ..terms.sizes import ONE, Size
from ..terms.structure import INVERTIBLE, PSD, SPD
from . import field
from .elementary import Elementary
from .field import NOUGHT, UNITY, Value
from .scalars import Contradiction
from .tensors import Tensors
from .words import UNIT, Poly, constant, framed, minus, scaled, total

_MOST_RANK_ONES = 6


class Known(NamedTuple):
    poly: Poly
    shape: Shape
    flags: int
    term: Term


class Elimination(NamedTuple):
    """L·M·R is block diagonal, with L and R unit triangular. Each pivot has its part of them."""

    pivots: list[tuple[Poly, Size, Poly, Poly]]  # the block, its size, its rows of L, columns of R
    entries: list[list[Value]]  # a last block of scalars
    left: list[Poly]
    right: list[Poly]


class Inverses(Tensors):
    def __init__(self, scalars: Elementary) -> None:
        super().__init__(scalars)
        self.known: list[Known] = []
        self.inverses: list[tuple[Poly, Size, Poly]] = []
        self._determinants: list[tuple[Poly, Size, Value]] = []

    def matches(
        self, poly: Poly, shape: Shape, other: Poly, its: Shape
    ) -> Iterator[tuple[Value, bool]]:
        """Each (c, is_transposed) for which poly is c times `other`, or times its transpose."""
        for is_transposed in (False, True):
            if shape == (its[::-1] if is_transposed else its):
                ratio = self.ratio(
                    poly, self.transpose(other) if is_transposed else self.reduce(other)
                )
                if ratio is not None:
                    yield ratio, is_transposed

    def flags(self, poly: Poly, n: Size) -> int:
        """Whether a square matrix is invertible or semidefinite, by its form or by a known fact."""
        if poly.keys() <= {""}:
            c = poly.get("", NOUGHT)
            return PSD * (self.scalars.sign(c) > 0) | INVERTIBLE * self.scalars.is_nonzero(c)
        flags = self.scalars.structure.flags(self.term(poly, (n, n)))
        for known in self.known:
            if known.flags & SPD & ~flags:
                for c, _ in self.matches(poly, (n, n), known.poly, known.shape):
                    flags |= known.flags & self.flags(constant(c), n)
        return flags

    def is_invertible(self, poly: Poly, n: Size) -> bool:
        if self.flags(poly, n) & INVERTIBLE or self.scalars.is_dense(self.term(poly, (n, n))):
            return True
        pieces = self.square_factors(poly, n)
        return len(pieces) > 1 and all(self.is_invertible(piece, n) for piece in pieces)

    def remember(self, poly: Poly, n: Size, flags: int, term: Term | None = None) -> None:
        if poly.keys() <= {""}:
            self.scalars.tell_flags(poly.get("", NOUGHT), flags)
        elif not any(
            known[:2] == (poly, (n, n)) and not flags & ~known.flags for known in self.known
        ):
            if term is None:
                term = self.term(poly, (n, n))
                for kind, wanted in (("invertible", INVERTIBLE), ("psd", PSD)):
                    if flags & wanted == wanted:
                        self.scalars.structure.learn(Fact(kind, (term,)))
            self.known.append(Known(poly, (n, n), flags, term))

    def square_factors(self, poly: Poly, n: Size) -> list[Poly]:
        """Square matrices whose product is `poly`, from what all its words start or end with."""
        if len(poly) == 1:
            ((word, c),) = poly.items()
            if word and c != 1:
                return [{"": c}, {word: UNITY}]
        for is_transposed in (False, True):
            words = self.flipped(poly) if is_transposed else poly
            for i, char in enumerate(commonprefix(list(words)), 1):
                rest = {word[i:]: c for word, c in words.items()}
                if self.shape(char)[1] is n and rest != UNIT:
                    pair = [{next(iter(words))[:i]: UNITY}, rest]
                    return [self.flipped(piece) for piece in pair[::-1]] if is_transposed else pair
        return [poly]

    def _eliminated(self, poly: Poly, n: Size, is_definite: bool) -> Elimination | None:
        """Gaussian elimination on the blocks of a partitioned matrix."""
        present = set("".join(poly))
        tilings = [t for t in self.tilings.get(n, ()) if not present.isdisjoint(t + self.mirror(t))]
        if not tilings:
            return None
        sizes = [self.shape(char)[1] for char in tilings[0]]
        right = [{char: UNITY} for char in tilings[0]]
        left = [self.flipped(column) for column in right]
        grid = [[self.multiply(row, poly, column) for column in right] for row in left]
        pivots, rest = [], list(range(len(sizes)))
        while any(sizes[i] is not ONE for i in rest):
            large = [i for i in rest if sizes[i] is not ONE]
            options = (i for i in large if self.flags(grid[i][i], sizes[i]) & INVERTIBLE)
            k = next(options, None)
            if k is None:
                options = (i for i in rest if self.is_invertible(grid[i][i], sizes[i]))
                k = large[0] if is_definite or len(rest) == 1 else next(options, None)
            if k is None:
                return None
            rest.remove(k)
            if is_definite:  # so are its diagonal blocks and their Schur complements
                self.remember(grid[k][k], sizes[k], SPD)
            pivots.append((grid[k][k], sizes[k], left[k], right[k]))
            inverse = self.inverse(grid[k][k], sizes[k]) if rest else {}
            for i in rest:
                multiplier = self.multiply(grid[i][k], inverse)
                left[i] = minus(left[i], self.multiply(multiplier, left[k]))
                right[i] = minus(right[i], self.multiply(right[k], inverse, grid[k][i]))
                for j in rest:
                    grid[i][j] = minus(grid[i][j], self.multiply(multiplier, grid[k][j]))
        entries = [[self.reduce(grid[i][j]).get("", NOUGHT) for j in rest] for i in rest]
        return Elimination(pivots, entries, [left[i] for i in rest], [right[i] for i in rest])

    def _updated(self, poly: Poly, n: Size) -> tuple[Poly, Elimination] | None:
        """For M + UV with M invertible and U a few columns: M, then I + VM⁻¹U, VM⁻¹ and M⁻¹U."""
        split = {word: halves for word in poly if (halves := self.halves(word))}
        main = {word: c for word, c in poly.items() if word not in split}
        if not split or not main:
            return None
        side = len({h[1] for h in split.values()}) < len({h[0] for h in split.values()})
        groups: dict[str, Poly] = {}
        for word, halves in split.items():
            groups.setdefault(halves[side], {})[halves[not side]] = poly[word]
        if len(groups) > _MOST_RANK_ONES or not self.is_invertible(main, n):
            return None
        single, summed = [{word: UNITY} for word in groups], list(groups.values())
        columns, rows = (summed, single) if side else (single, summed)
        inverse = self.inverse(main, n)
        left = [self.multiply(row, inverse) for row in rows]
        entries = [
            [
                self.multiply(row, column).get("", NOUGHT) + (i == j)
                for j, column in enumerate(columns)
            ]
            for i, row in enumerate(left)
        ]
        return main, Elimination([], entries, left, [self.multiply(inverse, c) for c in columns])

    def _assembled(self, parts: Elimination, flags: int) -> Poly:
        determinant, entries = field.inverted(parts.entries)
        self.scalars.tell_flags(determinant, INVERTIBLE | flags)
        terms = [self.multiply(r, self.inverse(block, n), l) for block, n, l, r in parts.pivots]
        for column, row in zip(parts.right, entries):
            terms.append(self.multiply(column, total(map(scaled, parts.left, row))))
        return total(terms)

    def inverse(self, poly: Poly, n: Size, source: Term | None = None) -> Poly:
        """The inverse of a matrix that the caller knows to have one. `source` is a term for it."""
        poly = self.reduce(poly)
        if poly.keys() <= {""}:
            if not poly:
                raise Contradiction(
                    f"{source or 'a matrix that must have an inverse'} is always zero"
                )
            self.scalars.tell(poly[""], is_nonzero=True)
            return constant(UNITY / poly[""])
        for other, size, inverse in self.inverses:
            for c, is_transposed in self.matches(poly, (n, n), other, (size, size)):
                self.scalars.tell(c, is_nonzero=True)
                return self.reduce(
                    scaled(self.flipped(inverse) if is_transposed else inverse, 1 / c)
                )
        flags = self.scalars.structure.flags(source) if source else 0
        self.remember(poly, n, INVERTIBLE | flags & SPD, source if len(poly) > 1 else None)
        result = self._inverse(poly, n, source)
        self.add_inverse(poly, n, result)
        return result

    def add_inverse(self, poly: Poly, n: Size, inverse: Poly) -> None:
        self.inverses += [(poly, n, inverse), (inverse, n, poly)]

    def _inverse(self, poly: Poly, n: Size, source: Term | None) -> Poly:
        # Square factors of an invertible matrix are invertible.
        pieces = self.square_factors(poly, n)
        if pieces[1:]:
            return self.multiply(*(self.inverse(piece, n) for piece in reversed(pieces)))
        factors = self.parts(next(iter(poly)), "kron") if len(poly) == 1 else ()
        if factors and factors[0].rows is factors[0].cols:
            a, b = factors
            return self.kron(
                self.inverse(a.poly, a.rows), a.shape, self.inverse(b.poly, b.rows), b.shape
            )
        flags = self.flags(poly, n) if self.tilings else 0
        if parts := self._eliminated(poly, n, flags & SPD == SPD):
            return self._assembled(parts, flags & SPD)
        if update := self._updated(poly, n):  # Sherman and Morrison
            return minus(self.inverse(update[0], n), self._assembled(update[1], 0))
        term = g.inv(source or self.term(poly, (n, n)))
        char = self.letter("inverse", poly, term, poly == self.transpose(poly))
        self.equate(minus(framed(char, poly, ""), UNIT))
        self.equate(minus(framed("", poly, char), UNIT))
        return {char: UNITY}

    def det(self, poly: Poly, n: Size, source: Term | None = None) -> Value:
        poly = self.reduce(poly)
        if poly.keys() <= {""}:
            return self.scalars.size_power(poly.get("", NOUGHT), n)
        flags = self.flags(poly, n) | (self.scalars.structure.flags(source) if source else 0)
        if source and flags & SPD & ~self.flags(poly, n):
            self.remember(poly, n, flags & SPD, source)
        value = self._split_det(poly, n, flags)
        if value is None:
            value = self._det_atom(poly, n, source)
        self.scalars.tell_flags(value, flags)
        return self.scalars.normal(value)

    def _split_det(self, poly: Poly, n: Size, flags: int) -> Value | None:
        pieces = self.square_factors(poly, n)
        if pieces[1:]:
            return self.det(pieces[0], n) * self.det(pieces[1], n)
        word = next(iter(poly))
        if len(poly) == 1 and (found := self.letter_det(word, n)) is not None:
            return found
        parts = self._eliminated(poly, n, flags & SPD == SPD)
        blocks = [pivot[:2] for pivot in parts.pivots] if parts else []
        if not parts and (update := self._updated(poly, n)):
            blocks, parts = [(update[0], n)], update[1]
        if not parts:
            return None
        value = field.inverted(parts.entries)[0]
        for block, size in blocks:
            value *= self.det(block, size)
        return value

    def letter_det(self, word: str, n: Size) -> Value | None:
        """The determinant of a word that is one letter, from what that letter stands for."""
        factors = self.parts(word, "kron")
        if factors and factors[0].rows is factors[0].cols:
            powers = zip(factors, reversed(factors))
            a, b = (self.scalars.size_power(self.det(x.poly, x.rows), y.rows) for x, y in powers)
            return a * b
        for char in (word, self.mirror(word)) if len(word) == 1 else ():
            letter = self.letters[char]
            # A rule may since have turned the letter's own argument into a word that holds it.
            if letter.kind in ("inverse", "root", "power"):
                inner = self.reduce(letter.data[0] if letter.kind == "power" else letter.data)
                if all(min(w, default=char) > char for w in inner):
                    value = self.det(inner, n)
                    if letter.kind == "power":
                        return self.scalars.size_power(value, letter.data[1])
                    if letter.kind == "root":
                        return self.scalars.real_power(value, UNITY / 2)
                    self.scalars.tell(value, is_nonzero=True)
                    return UNITY / value
        return None

    def _det_atom(self, poly: Poly, n: Size, source: Term | None) -> Value:
        for other, size, value in self._determinants:
            for c, _ in self.matches(poly, (n, n), other, (size, size)):
                return self.scalars.size_power(c, n) * value
        value = self.scalars.atom(
            "det",
            len(self._determinants),
            lambda: g.det(source or self.term(poly, (n, n))),
            lambda: self.det(poly, n),
        )
        self._determinants.append((poly, n, value))
        for c, _ in self.matches(poly, (n, n), poly, (n, n)):  # its transpose may be its negative
            self.scalars.equate(value - self.scalars.size_power(c, n) * value)
        return value
