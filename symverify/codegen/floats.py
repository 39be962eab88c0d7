"""Values of terms to any number of bits, in floating point whose precision rises as needed."""

from collections.abc import Sequence

import mpmath
import numpy as np
from flint import arb, arb_mat, ctx

from ..terms.arithmetic import Truth, Undecided, Undefined, Value
from ..terms.evaluate import Evaluator, Point
from ..terms.graph import Term
from ..terms.reals import REALS, Reals, ball, entries, eye, is_matrix, precision

_GUARD, _DOUBLINGS = 64, 5


class Floats(Reals):
    """Only the midpoints of balls. Radii would grow with every step of a long recursion.

    The inputs are taken to be good to `bits`, which decides what counts as rank-deficient.
    """

    def __init__(self, bits: int) -> None:
        self.bits = bits

    def lift(self, value: Value) -> Value:
        return self.settled(value)

    def settled(self, value: Value) -> Value:
        if not is_matrix(value) and not ball(value).is_finite():
            raise Undefined
        return ball(value).mid()

    def inv(self, matrix: Value) -> Value:
        try:
            return matrix.solve(arb_mat(eye(matrix.nrows())), algorithm="approx")
        except ZeroDivisionError:
            raise Undefined from None

    def is_symmetric(self, matrix: Value) -> Truth:
        return largest(matrix - matrix.transpose()) <= self._noise(matrix)

    def is_definite(self, matrix: Value, strictly: bool) -> Truth:
        if matrix.nrows() > 1 and not strictly:
            matrix = (matrix + arb_mat(eye(matrix.nrows())) * self._noise(matrix)).mid()
        return bool(super().is_definite(matrix, strictly))

    def sign(self, x: Value) -> int | None:
        return super().sign(x.mid())

    def _noise(self, matrix: Value) -> arb:
        side = max(matrix.nrows(), matrix.ncols())
        return (largest(matrix) * side * arb(2) ** (4 - self.bits)).mid()

    def pinv(self, matrix: Value) -> Value:
        mp = _context()
        u, values, v = mp.svd_r(mp.matrix(matrix.tolist()))
        noise = mp.mpf(self._noise(matrix))
        return arb_mat((v.T * mp.diag([1 / x if x > noise else 0 for x in values]) * u.T).tolist())

    def sqrtm(self, matrix: Value) -> Value:
        mp = _context()
        values, vectors = mp.eigsy(mp.matrix((matrix + matrix.transpose()).tolist()) / 2)
        roots = mp.diag([mp.sqrt(max(x, 0)) for x in values])
        return arb_mat((vectors * roots * vectors.T).tolist())


def _context() -> mpmath.MPContext:
    """At FLINT's precision. The user's own context is left alone."""
    mp = mpmath.mp.clone()
    mp.prec = ctx.prec
    return mp


class Unlimited(Evaluator):
    """For the user's own inputs, which may be of any size."""

    def operate(self, term: Term, args: list[Value]) -> Value:
        """A sum that cancels down to rounding is zero, or `pinv` would invert the rounding."""
        value = super().operate(term, args)
        if term.op == "add" and isinstance(self.numbers, Floats):
            noise = max(map(largest, args)) * arb(2) ** (_GUARD // 4 - self.bits)
            return value * 0 if largest(value) < noise else value
        return value

    def _shape(self, term: Term) -> tuple[int, int]:
        return self._size(term.rows), self._size(term.cols)


def largest(value: Value) -> arb:
    return max(abs(x.mid()) for x in entries(value))


def accurate_values(roots: Sequence[Term], point: Point, bits: int) -> list[Value]:
    """Values whose error is below 2⁻ᵇⁱᵗˢ of their largest entry, as judged by doubling precision.

    If they never settle, a rank is in doubt, and exact arithmetic decides. Raises Undefined.
    """
    before = None
    for doubling in range(_DOUBLINGS):
        working, is_last = (bits + _GUARD) << doubling, doubling == _DOUBLINGS - 1
        try:
            values = Unlimited(point, Floats(bits), working).values(roots)
        except Undefined:  # rounding may have made it so
            before = None
            continue
        with precision(working):
            share = arb(2) ** -bits
            # Zero may be all that is left of a difference, so it is believed only at the end.
            if before is not None and all(
                largest(x - y) < share * largest(x)
                or (is_last and largest(x) <= share * largest(y))
                for x, y in zip(values, before)
            ):
                return values
        before = values
    try:
        values = Unlimited(point, REALS, working).values(roots)
    except Undecided:
        raise Undefined from None
    with precision(working):
        values = list(map(ball, values))
        if any(x.rad() > arb(2) ** -bits * largest(v) for v in values for x in entries(v)):
            raise Undefined
        return [value.mid() for value in values]


def to_float(value: Value) -> Value:
    return np.array(value.tolist(), dtype=float) if is_matrix(value) else np.float64(float(value))
