"""Matrices as polynomials in letters that do not commute, reduced by rules that are equations.

A word is a string, with a character for each letter; the empty word is an identity. A 1×1 stretch
of a word is a scalar, and moves into the coefficient. Longer words are greater, and so are newer
letters, which get lower code points so that a heap yields the greatest word first.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ..errors import Unsupported, check_time
from ..terms import graph as g
from ..terms.graph import Shape, Term
from ..terms.sizes import ONE, Size
from .elementary import Elementary
from .field import NOUGHT, UNITY, Ratio, Value

Poly = dict[str, Value]
UNIT: Poly = {"": UNITY}
_MOST_WORDS, _LONGEST_WORD = 200_000, 2_000


@dataclass
class Letter:
    kind: str
    data: Any
    term: Term
    mirror: str  # the letter of its transpose


def rank(word: str) -> tuple[int, str]:
    """Sorts the greatest word first."""
    return -len(word), word


def constant(value: Value) -> Poly:
    return {"": value} if value else {}


def scaled(poly: Poly, factor: Value) -> Poly:
    return {word: c * factor for word, c in poly.items()} if factor else {}


def total(polys: Iterable[Poly]) -> Poly:
    result: Poly = {}
    for poly in polys:
        for word, c in poly.items():
            result[word] = result[word] + c if word in result else c
    return {word: c for word, c in result.items() if c}


def minus(a: Poly, b: Poly) -> Poly:
    return total([a, scaled(b, -UNITY)])


def framed(left: str, poly: Poly, right: str) -> Poly:
    return {left + word + right: c for word, c in poly.items()}


class Words:
    def __init__(self, scalars: Elementary) -> None:
        self.scalars = scalars
        self.letters: dict[str, Letter] = {}
        self.rules: dict[str, Poly] = {}  # each word equals a polynomial of lesser words
        self.work = 0  # words reduced so far: a deterministic clock
        self.rows: set[str] = set()  # the letters that are a single row, and a single column
        self.columns: set[str] = set()
        self._mirrors: dict[int, str] = {}
        self._irreducible: set[str] = set()
        self._traces: dict[str, Value] = {}

    def new_letter(self, kind: str, data: Any, term: Term, is_symmetric: bool = False) -> str:
        if len(self.letters) > 8_000:
            raise Unsupported("more than 8,000 different matrices")
        # Vectors are the least letters, so that a rule's left side is a full matrix if it can be.
        code = (0xD000 if ONE in (term.rows, term.cols) else 0xA000) - len(self.letters)
        char, mirror = chr(code), chr(code - (not is_symmetric))
        self.letters[mirror] = Letter("mirror", None, term.T, char)
        self.letters[char] = Letter(kind, data, term, mirror)
        for key in (char, mirror):
            self._mirrors[ord(key)] = self.letters[key].mirror
            self.rows.update(key * (self.letters[key].term.rows is ONE))
            self.columns.update(key * (self.letters[key].term.cols is ONE))
        return char

    def forget(self) -> None:
        """Drop what was cached under fewer rules."""
        self._irreducible.clear()
        self._traces.clear()

    def shape(self, word: str) -> Shape:
        return self.letters[word[0]].term.rows, self.letters[word[-1]].term.cols

    def mirror(self, word: str) -> str:
        return word[::-1].translate(self._mirrors)

    def flipped(self, poly: Poly) -> Poly:
        return {self.mirror(word): c for word, c in poly.items()}

    def transpose(self, poly: Poly) -> Poly:
        return self.reduce(self.flipped(poly))

    def multiply(self, first: Poly, *others: Poly) -> Poly:
        for other in others:
            if len(first) * len(other) > _MOST_WORDS:
                raise Unsupported(f"a product with more than {_MOST_WORDS} terms")
            first = self.reduce(total(self._rows_of_product(first, other)))
        return first

    def _rows_of_product(self, a: Poly, b: Poly) -> Iterator[Poly]:
        for left, x in a.items():
            check_time()
            if len(left) > _LONGEST_WORD:
                raise Unsupported(f"a product of more than {_LONGEST_WORD} matrices")
            yield {left + right: x * y for right, y in b.items()}

    def term(self, poly: Poly, shape: Shape | None) -> Term:
        """A polynomial as a term, which is defined because every letter and atom is."""
        parts = []
        for word in sorted(poly, key=rank, reverse=True):
            matrices = [self.letters[char].term for char in word]
            matrices = matrices or ([g.identity(shape[0])] if shape else [])
            parts.append(g.mul(self.scalars.term(poly[word]), *matrices))
        return g.add(g.zero(shape), *parts)

    def rewrites(self, word: str) -> Iterator[Poly]:
        """The results of applying one rule."""
        for lead, tail in self.rules.items():
            if lead in word:
                left, _, right = word.partition(lead)
                yield framed(left, tail, right)

    def _loop(self, word: str) -> tuple[int, int] | None:
        """The first stretch that is 1×1."""
        start = None
        for i, char in enumerate(word):
            if char in self.rows:
                start = i
            elif start is not None and char in self.columns:
                return start, i + 1
        return None

    def _step(self, word: str) -> Poly | None:
        if self.rows and (loop := self._loop(word)):
            return {word[: loop[0]] + word[loop[1] :]: self.cycle(word[loop[0] : loop[1]])}
        return next(self.rewrites(word), None)

    def reduce(self, poly: Poly) -> Poly:
        pending = dict(poly)
        result: Poly = {}
        heap = [(-len(word), word) for word in pending]
        heapq.heapify(heap)
        while heap:
            word = heapq.heappop(heap)[1]
            c = pending.pop(word)
            if isinstance(c, Ratio):
                self.work += 4
                check_time()
                c = self.scalars.normal(c)
            if not c:
                continue
            self.work += 1
            step = None if word in self._irreducible else self._step(word)
            if step is None:
                self._irreducible.add(word)
                c = result.pop(word) + c if word in result else c
                if c:
                    result[word] = c
                continue
            check_time()
            for new, factor in step.items():
                if new in pending:
                    pending[new] += c * factor
                else:
                    pending[new] = c * factor
                    heapq.heappush(heap, (-len(new), new))
        return result

    def ratio(self, poly: Poly, other: Poly) -> Value | None:
        """c with poly = c·other, both reduced, if there is one that divides by nothing unknown."""
        if not poly or poly.keys() != other.keys():
            return None
        word = next((w for w in other if self.scalars.is_nonzero(other[w])), None)
        c = UNITY if word is None else poly[word] / other[word]
        return c if all(self.scalars.is_zero(poly[w] - c * other[w]) for w in poly) else None

    # Traces

    def trace(self, poly: Poly, n: Size) -> Value:
        parts = (
            c * (self.cycle(word) if word else self.scalars.size(n)) for word, c in poly.items()
        )
        return self.scalars.normal(sum(parts, NOUGHT))

    def turns(self, word: str) -> list[str]:
        """The words with the same trace, by rotation and transposition."""
        return [w[i:] + w[:i] for w in (word, self.mirror(word)) for i in range(len(w))]

    def necklace(self, word: str) -> str:
        turns = self.turns(word)
        return max([turn for turn in turns if turn[0] in self.rows] or turns, default="")

    def cycle(self, word: str) -> Value:
        """The trace of a word that is not empty."""
        if word not in self._traces:
            check_time()
            least = self.necklace(word)
            self._traces[word] = self._cycle(word) if least == word else self.cycle(least)
        return self._traces[word]

    def _cycle(self, word: str) -> Value:
        loop = self._loop(word)
        if loop and loop[1] < len(word):
            return self.cycle(word[: loop[1]]) * self.cycle(word[loop[1] :])
        for poly, n in self.trace_rewrites(word):
            if all(rank(self.necklace(new)) > rank(word) for new in poly):
                return self.trace(poly, n)
        close: Callable[[Term], Term] = g.scalar if loop else g.trace
        return self.scalars.atom(
            "trace",
            word,
            lambda: close(self.term({word: UNITY}, self.shape(word))),
            lambda: self.reconciled(word),
        )

    def trace_rewrites(self, word: str) -> list[tuple[Poly, Size]]:
        """Other square matrices with the trace of this word, and their sizes."""
        turns = dict.fromkeys(self.turns(word))
        return [(poly, self.shape(turn)[0]) for turn in turns for poly in self.rewrites(turn)]

    def reconciled(self, word: str) -> Value:
        """The trace of a word, after equating all the ways of rewriting it."""
        value = self.cycle(word)
        for poly, n in self.trace_rewrites(word):
            self.scalars.equate(value - self.trace(poly, n))
        return value
