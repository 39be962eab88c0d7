"""Letters with a known pattern of entries: segments of an identity, ones, and diagonal matrices."""

from ..errors import Unsupported
from ..terms import graph as g
from ..terms.graph import Term
from ..terms.sizes import ONE, ZERO, Size
from .completion import Completion
from .elementary import Elementary
from .field import UNITY
from .words import UNIT, Poly, constant, minus


class Patterns(Completion):
    def __init__(self, scalars: Elementary) -> None:
        super().__init__(scalars)
        self.diagonals: set[str] = set()
        self.tilings: dict[Size, list[str]] = {}  # words of segments that fill a size, in order
        self._leaves: dict[Term, str] = {}
        self._is_commuting = False

    def letter(self, kind: str, data: object, term: Term, is_symmetric: bool = False) -> str:
        """A new letter, with the symmetry and the commuting that the form of `term` shows."""
        structure = self.scalars.structure
        char = self.new_letter(kind, data, term, is_symmetric or structure.has("symmetric", term))
        # Commuting two Kronecker products makes a third, which must not start the same again.
        if structure.has("diagonal", term) and not self._is_commuting:
            self._is_commuting = True
            for other in sorted(self.diagonals)[-8 if kind == "kron" else 0 :]:
                if self.shape(other) == term.shape:
                    self.equate({char + other: UNITY, other + char: -UNITY})
            self._is_commuting = False
            self.diagonals.add(char)
        return char

    def leaf(self, term: Term) -> Poly:
        """A matrix variable, a segment, a column of ones or an identity."""
        if term.op == "identity":
            return UNIT
        if term.op == "segment" and term.rows is ONE:
            raise Unsupported("a symbolic index into a single row or column")
        if term not in self._leaves:
            char = self._leaves[term] = self.letter(term.op, None, term)
            if term.op != "variable":
                norm = self.scalars.size(term.rows) if term.op == "ones" else UNITY
                self.equate(minus({self.mirror(char) + char: UNITY}, constant(norm)))
            if term.op == "segment":
                self._place(char, term)
            for part in [part for part in self._leaves if part.op == "segment"]:
                whole = g.ones(part.rows)
                if whole in self._leaves and term in (part, whole):
                    word = self.mirror(self._leaves[part]) + self._leaves[whole]
                    self.equate(minus({word: UNITY}, self.leaf(g.ones(part.cols))))
        return {self._leaves[term]: UNITY}

    def _place(self, char: str, term: Term) -> None:
        """Relate a segment to the others of the same whole: apart, nested, or filling it."""
        others = {
            t: c for t, c in self._leaves.items() if t.op == "segment" and t.rows is term.rows
        }
        for other, key in others.items():
            for (a, x), (b, y) in [((term, char), (other, key)), ((other, key), (term, char))]:
                start, end = b.data - a.data, a.data + a.cols - b.data - b.cols
                if (start - a.cols).least >= 0:
                    self.equate({self.mirror(x) + y: UNITY})
                elif a is not b and start.least >= 0 and end.least >= 0:
                    inner = self.leaf(g.segment(a.cols, start, b.cols))
                    self.equate(minus(self.multiply({x: UNITY}, inner), {y: UNITY}))
        paths = [(ZERO, "")]
        while paths:
            offset, tiling = paths.pop()
            if offset is term.rows and char in tiling:
                self.tilings.setdefault(term.rows, []).append(tiling)
                self.equate(minus({key + self.mirror(key): UNITY for key in tiling}, UNIT))
            paths += [
                (offset + other.cols, tiling + key)
                for other, key in others.items()
                if other.data is offset and key not in tiling
            ]
