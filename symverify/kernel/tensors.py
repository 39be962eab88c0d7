"""Kronecker products, vec and Hadamard products.

Each is linear in its arguments, so one letter for each tuple of words is enough.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

from ..terms import graph as g
from ..terms.graph import Shape, Term
from ..terms.sizes import ONE, Size
from .elementary import Elementary
from .field import UNITY
from .patterns import Patterns
from .words import UNIT, Poly, constant, framed, minus, scaled, total


class Part(NamedTuple):
    """A word with its shape, which the empty word cannot tell."""

    word: str
    rows: Size
    cols: Size

    @property
    def poly(self) -> Poly:
        return {self.word: UNITY}

    @property
    def shape(self) -> Shape:
        return self.rows, self.cols


class Tensors(Patterns):
    def __init__(self, scalars: Elementary) -> None:
        super().__init__(scalars)
        self._tensors: dict[tuple[str, tuple[Part, ...]], str] = {}
        self._merging: set[str] = set()  # the letters of Kronecker products and vecs

    def _flip(self, part: Part) -> Part:
        return Part(self.mirror(part.word), part.cols, part.rows)

    def parts(self, word: str, kind: str) -> tuple[Part, ...]:
        """The arguments, if the word is a letter of this kind or the transpose of a product."""
        letter = self.letters.get(word)
        if letter and letter.kind == kind:
            return letter.data
        if letter and kind != "vec" and self.letters[letter.mirror].kind == kind:
            return tuple(map(self._flip, self.letters[letter.mirror].data))
        return ()

    def _tensor(self, kind: str, *parts: Part) -> Poly:
        def key(parts: tuple[Part, ...]) -> tuple[str, tuple[Part, ...]]:
            return kind, tuple(sorted(parts, key=lambda p: p.word)) if kind == "hadamard" else parts

        own, flipped = key(parts), key(tuple(map(self._flip, parts)))
        if own not in self._tensors:
            term: Term = g.apply(kind, [self.term(part.poly, part.shape) for part in own[1]])
            char = self.letter(kind, own[1], term, kind != "vec" and own == flipped)
            self._tensors[own] = char
            if kind != "vec":
                self._tensors[flipped] = self.mirror(char)
            if kind != "hadamard":
                self._merging.update(char + self.mirror(char))
            self.again.append(lambda: minus(self._recomputed(kind, own[1]), {char: UNITY}))
            if kind != "vec":
                mirror = {self.mirror(char): UNITY}
                self.again.append(lambda: minus(self._recomputed(kind, flipped[1]), mirror))
        return {self._tensors[own]: UNITY}

    def _recomputed(self, kind: str, parts: tuple[Part, ...]) -> Poly:
        first, *others = [(self.reduce(part.poly), part.shape) for part in parts]
        if kind == "vec":
            return self.vec(*first)
        combine = self.kron if kind == "kron" else self.hadamard
        for other in others:
            first = combine(*first, *other), first[1]
        return first[0]

    def _bilinear(
        self, rule: Callable[[Part, Part], Poly], a: Poly, left: Shape, b: Poly, right: Shape
    ) -> Poly:
        pairs = product(a.items(), b.items())
        parts = [scaled(rule(Part(u, *left), Part(v, *right)), x * y) for (u, x), (v, y) in pairs]
        return self.reduce(total(parts))

    def halves(self, word: str) -> tuple[str, str] | None:
        """A word that passes through size 1, as a column and a row. Either may be empty."""
        for i, char in enumerate(word):
            if char in self.rows or char in self.columns:
                cut = i + (char in self.columns)
                return word[:cut], word[cut:]
        return None

    # Kronecker products and vec

    def kron(self, a: Poly, left: Shape, b: Poly, right: Shape) -> Poly:
        return self._bilinear(self._kron, a, left, b, right)

    def _kron(self, a: Part, b: Part) -> Poly:
        if not a.word and not b.word:
            return UNIT
        if a.cols is b.rows is ONE or a.shape == (ONE, ONE) or b.shape == (ONE, ONE):
            return {a.word + b.word: UNITY}
        if a.rows is b.cols is ONE:
            return {b.word + a.word: UNITY}
        if inner := self.parts(a.word, "kron"):
            first, second = inner
            shape = second.rows * b.rows, second.cols * b.cols
            return self.kron(first.poly, first.shape, self._kron(second, b), shape)
        if place := self._stretched(a.word[:1], b.rows):
            rest = a._replace(word=a.word[1:], rows=self.shape(a.word[0])[1])
            return framed(place, self._kron(rest, b), "")
        if self._stretched(self.mirror(a.word[-1:]), b.cols):
            return self.flipped(self._kron(self._flip(a), self._flip(b)))
        return self._tensor("kron", a, b)

    def _stretched(self, char: str, n: Size) -> str:
        """E ⊗ I is a segment too, if E is one."""
        if not char or self.letters[char].kind != "segment":
            return ""
        term = self.letters[char].term
        return next(iter(self.leaf(g.segment(term.rows * n, term.data * n, term.cols * n))))

    def vec(self, poly: Poly, shape: Shape) -> Poly:
        return self.reduce(total(scaled(self._vec(Part(w, *shape)), c) for w, c in poly.items()))

    def _vec(self, part: Part) -> Poly:
        if place := self._stretched(self.mirror(part.word[-1:]), part.rows):  # (E ⊗ I) vec X
            rest = part._replace(word=part.word[:-1], cols=self.shape(part.word[-1])[0])
            return framed(place, self._vec(rest), "")
        if halves := self.halves(part.word):  # vec(a bᵀ) = b ⊗ a
            column, row = Part(halves[0], part.rows, ONE), Part(halves[1], ONE, part.cols)
            return self._kron(self._flip(row), column)
        return UNIT if part.shape == (ONE, ONE) else self._tensor("vec", part)

    def _merged(self, left: str, right: str) -> Poly | None:
        """The product of a Kronecker product or a transposed vec with the next letter."""
        stacked, factors = self.parts(right, "vec"), self.parts(right, "kron")
        row = self.parts(self.mirror(left), "vec")
        if row and stacked and row[0].shape == stacked[0].shape:
            word = self.mirror(row[0].word) + stacked[0].word
            return constant(self.trace({word: UNITY}, row[0].cols))
        if not self.parts(left, "kron"):
            return None
        a, b = self.parts(left, "kron")
        if stacked and stacked[0].shape == (b.cols, a.cols):  # (A ⊗ B) vec X = vec(B X Aᵀ)
            word = b.word + stacked[0].word + self.mirror(a.word)
            return self.vec(self.reduce({word: UNITY}), (b.rows, a.rows))
        if not factors or factors[0].rows is not a.cols:
            if (a.cols is ONE) == (b.cols is ONE):
                return None
            factors = Part("", ONE, ONE), Part(right, *self.shape(right))  # X = 1 ⊗ X = X ⊗ 1
            factors = factors if a.cols is ONE else factors[::-1]
        c, d = factors
        first, second = (self.reduce({x.word + y.word: UNITY}) for x, y in ((a, c), (b, d)))
        return self.kron(first, (a.rows, c.cols), second, (b.rows, d.cols))

    def cross(self) -> None:
        """Overlap each rule that starts with a Kronecker product with the merging of two."""
        chars = sorted(self._merging)[-24:]
        for lead, tail in [rule for rule in self.rules.items() if rule[0][1:]][:12]:
            for word, other in ((lead, tail), (self.mirror(lead), self.flipped(tail))):
                for char in chars if word[0] in self._merging else ():
                    fits = self.shape(char)[1] is self.shape(word)[0]
                    if fits and (merged := self._merged(char, word[0])):
                        self.equate(minus(framed("", merged, word[1:]), framed(char, other, "")))

    def rewrites(self, word: str) -> Iterator[Poly]:
        yield from list(super().rewrites(word)) if self._merging else super().rewrites(word)
        for i in range(len(word) - 1 if not self._merging.isdisjoint(word) else 0):
            left, right = word[i], word[i + 1]
            merged = self._merged(left, right)
            if merged is None:
                merged = self._merged(self.mirror(right), self.mirror(left))
                merged = merged and self.flipped(merged)
            if merged is not None:
                yield framed(word[:i], merged, word[i + 2 :])

    # Hadamard products

    def hadamard(self, a: Poly, left: Shape, b: Poly, right: Shape) -> Poly:
        return self._bilinear(self._hadamard, a, left, b, right)

    def _hadamard(self, a: Part, b: Part) -> Poly:
        if not a.word and not b.word:
            return UNIT
        for kind in ("kron", "vec"):  # they only arrange entries, and their products
            pairs = list(zip(self.parts(a.word, kind), self.parts(b.word, kind)))
            if pairs and all(x.shape == y.shape for x, y in pairs):
                parts = [side for x, y in pairs for side in (self._hadamard(x, y), x.shape)]
                return getattr(self, kind)(*parts)
        for x, y in ((a, b), (b, a)):
            if x.word[:1] in self.diagonals:  # (DA) ∘ B = D(A ∘ B)
                return framed(x.word[0], self._hadamard(x._replace(word=x.word[1:]), y), "")
            if x.word[-1:] in self.diagonals:
                return framed("", self._hadamard(x._replace(word=x.word[:-1]), y), x.word[-1])
        for x, y in ((a, b), (b, a)):
            if halves := self.halves(x.word):  # (u vᵀ) ∘ B = diag(u) B diag(v)
                left, right = self._spread(halves[0]), self._spread(self.mirror(halves[1]))
                return {left + y.word + right: UNITY}
        factors = [inner for x in (a, b) for inner in self.parts(x.word, "hadamard") or (x,)]
        return self._tensor("hadamard", *factors)

    def _spread(self, column: str) -> str:
        """The word of the diagonal matrix that holds a column."""
        if column[:1] in self.diagonals:
            return column[0] + self._spread(column[1:])
        if not column or (len(column) == 1 and self.letters[column].kind == "ones"):
            return ""
        n = self.shape(column)[0]
        (ones,) = self.leaf(g.ones(n))
        (char,) = self._tensor("hadamard", Part("", n, n), Part(column + self.mirror(ones), n, n))
        self._orient({char + ones: UNITY, column: -UNITY})
        self._orient({self.mirror(ones) + char: UNITY, self.mirror(column): -UNITY})
        return char

    def _depth(self, word: str) -> int:
        inner = [part.word for char in word for part in self.parts(char, "hadamard")]
        return 1 + self._depth("".join(inner)) if inner else 0

    def trace_rewrites(self, word: str) -> list[tuple[Poly, Size]]:
        found = super().trace_rewrites(word)
        factors = self.parts(word, "kron")
        if factors and factors[0].rows is factors[0].cols:
            a, b = (self.trace(part.poly, part.rows) for part in factors)
            found.append((constant(a * b), ONE))
        # Each of these makes a letter nested one deeper, which must end somewhere.
        is_shallow = self._tensors and self._depth(word) < 2 + (len(word) < 3)
        for turn in self.turns(word)[: len(word)] if is_shallow else ():
            if turn[0] in self.diagonals and not self.diagonals.issuperset(turn):
                shape = self.shape(turn)  # only the diagonal of the rest counts
                rest = self._hadamard(Part("", *shape), Part(turn[1:], *shape))
                found.append((framed(turn[0], rest, ""), shape[0]))
            # ⟨W, A ∘ B⟩ = ⟨A, W ∘ B⟩: both sum the products of three entries.
            parts = self.parts(turn[0], "hadamard")
            for i, part in enumerate(parts):
                others = (Part(self.mirror(turn[1:]), *part.shape), *parts[:i], *parts[i + 1 :])
                rest = self._recomputed("hadamard", others)
                found.append((framed(self.mirror(part.word), rest, ""), part.cols))
        return found
