"""What the evaluator asks of a number system, and the linear algebra that all of them share.

Scalars and matrices follow python-flint's interface. An answer of True or False is certain.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from ..errors import check_time

Value = Any  # a scalar or a matrix of some number system
Truth = bool | None


class Undefined(Exception):
    """The term has no value at this point."""


class Undecided(Exception):
    """The number system cannot find the term's value, nor tell that it has none."""


class Diverges(Exception):
    """The term is defined, except that a limit in it does not exist."""


def every(answers: Iterable[Truth]) -> Truth:
    found: Truth = True
    for answer in answers:
        if answer is False:
            return False
        found = found and answer
    return found


def negated(answer: Truth) -> Truth:
    return None if answer is None else not answer


class Arithmetic:
    """Operations are called only where their `requirements` hold, except for `inv`."""

    def lift(self, value: Value) -> Value:
        """This system's version of a rational number or matrix."""
        return value

    def matrix(self, rows: int, cols: int, entries: Sequence[Value]) -> Value:
        raise NotImplementedError

    def common(self, values: list[Value]) -> list[Value]:
        """The same values, in types that can be added and multiplied."""
        return values

    def settled(self, value: Value) -> Value:
        """The same value, in the type best kept for later operations."""
        return value

    def sign(self, x: Value) -> int | None:
        return None

    def is_zero(self, x: Value) -> Truth:
        sign = self.sign(x)
        return None if sign is None else sign == 0

    def is_integer(self, x: Value) -> Truth:
        return None

    def inv(self, matrix: Value) -> Value:
        try:
            return matrix.inv()
        except ZeroDivisionError:
            raise (Undefined if self.is_zero(matrix.det()) else Undecided) from None

    def pinv(self, matrix: Value) -> Value:
        """Right at full rank. A system that can find the rank knows more."""
        transposed = matrix.transpose()
        try:
            if matrix.nrows() < matrix.ncols():
                return transposed * self.inv(matrix * transposed)
            return self.inv(transposed * matrix) * transposed
        except Undefined:
            raise Undecided from None

    def pinv_by_factors(self, matrix: Value, row_basis: Value) -> Value:
        """With H a basis of the rows of A, A = F·H for some F, and then A⁺ = Hᵀ·(A·Hᵀ)⁺."""
        basis = row_basis.transpose()
        return basis * Arithmetic.pinv(self, matrix * basis)

    def sqrtm(self, matrix: Value) -> Value:
        raise Undecided

    def power(self, base: Value, exponent: Value) -> Value:
        """A scalar to a power that need not be whole."""
        raise Undecided

    def function(self, name: str, x: Value) -> Value:
        raise Undecided

    def pi(self) -> Value:
        raise Undecided

    def between(self, lower: Fraction, upper: Fraction) -> Value:
        raise Undecided

    def is_null(self, matrix: Value) -> Truth:
        return every(map(self.is_zero, matrix.entries()))

    def is_symmetric(self, matrix: Value) -> Truth:
        rows = matrix.tolist()
        pairs = ((i, j) for i in range(len(rows)) for j in range(i))
        return every(self.is_zero(rows[i][j] - rows[j][i]) for i, j in pairs)

    def is_definite(self, matrix: Value, strictly: bool) -> Truth:
        """Whether the quadratic form is never negative, or if `strictly`, always positive.

        Given a positive pivot, it is so exactly when the pivot's Schur complement is.
        """
        rows = (matrix + matrix.transpose()).tolist()
        while rows:
            check_time()
            signs = [self.sign(row[i]) for i, row in enumerate(rows)]
            if -1 in signs or (strictly and 0 in signs):
                return False
            if 1 not in signs:
                vanishes = every(self.is_zero(x) for row in rows for x in row)
                return vanishes if None not in signs else None
            k = signs.index(1)
            top = rows.pop(k)
            pivot = top.pop(k)
            ratios = [row.pop(k) / pivot for row in rows]
            rows = [[x - r * y for x, y in zip(row, top)] for r, row in zip(ratios, rows)]
        return True
