"""Rationals modulo a prime: fingerprints, at the same cost however deep the term.

Reduction respects sums, products and every inverse that exists modulo the prime. So a term that
has a residue has a rational value, and a nonzero residue shows that value to be nonzero.
A zero residue shows nothing.
"""

from collections.abc import Sequence

from flint import nmod, nmod_mat

from .arithmetic import Arithmetic, Truth, Undecided, Value
from .reals import is_matrix

PRIME = 2**61 - 1


class Residues(Arithmetic):
    def lift(self, value: Value) -> Value:
        if is_matrix(value):
            return self.matrix(value.nrows(), value.ncols(), list(map(self.lift, value.entries())))
        if value.q % PRIME == 0:
            raise Undecided
        return nmod(value.p, PRIME) / value.q

    def matrix(self, rows: int, cols: int, entries: Sequence[Value]) -> Value:
        return nmod_mat(rows, cols, entries, PRIME)

    def is_zero(self, x: Value) -> Truth:
        return None if x == 0 else False

    def is_definite(self, matrix: Value, strictly: bool) -> Truth:
        return None


RESIDUES = Residues()
