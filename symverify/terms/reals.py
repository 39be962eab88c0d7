"""Real numbers: exact rationals for as long as possible, then balls that contain the value."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction

from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from ..errors import check_time
from .arithmetic import Arithmetic, Truth, Undecided, Value

# FLINT cannot be interrupted, so a rational value gives way to a ball beyond this many bits.
LONGEST = 100_000
_METHODS = {"loggamma": "lgamma"}
_precision_lock = threading.RLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """FLINT has one precision for the whole process, so threads take turns."""
    while not _precision_lock.acquire(timeout=0.02):
        check_time()
    before = ctx.prec
    try:
        ctx.prec = bits
        yield
    finally:
        ctx.prec = before
        _precision_lock.release()


def rational(value: Fraction) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def eye(n: int) -> fmpq_mat:
    return fmpq_mat(n, n, ([1] + [0] * n) * (n - 1) + [1])


def entries(value: Value) -> list[Value]:
    return value.entries() if is_matrix(value) else [value]


def is_matrix(value: Value) -> bool:
    return hasattr(value, "nrows")


def is_exact(value: Value) -> bool:
    return not isinstance(value, arb | arb_mat)


def ball(value: Value) -> Value:
    return value if not is_exact(value) else arb_mat(value) if is_matrix(value) else arb(value)


class Reals(Arithmetic):
    def __init__(self, longest: int = LONGEST) -> None:
        self.longest = longest

    def matrix(self, rows: int, cols: int, entries: Sequence[Value]) -> Value:
        return (arb_mat if arb in map(type, entries) else fmpq_mat)(rows, cols, entries)

    def common(self, values: list[Value]) -> list[Value]:
        return values if all(map(is_exact, values)) else list(map(ball, values))

    def settled(self, value: Value) -> Value:
        parts = entries(value)
        if is_exact(value):
            return ball(value) if sum(map(fmpq.height_bits, parts)) > self.longest else value
        if not all(x.is_finite() for x in parts):
            raise Undecided
        if all(x.is_exact() and abs(x.man_exp()[1]) < 64 for x in parts):
            parts = [x.fmpq() for x in parts]
            return fmpq_mat(value.nrows(), value.ncols(), parts) if is_matrix(value) else parts[0]
        return value

    def sign(self, x: Value) -> int | None:
        # Arb's comparisons are true only if they hold for every point of the ball.
        return 1 if x > 0 else -1 if x < 0 else 0 if x == 0 else None

    def is_integer(self, x: Value) -> Truth:
        return x.q == 1 if is_exact(x) else None if x.contains_integer() else False

    def pinv(self, matrix: Value) -> Value:
        if not is_exact(matrix):
            return super().pinv(matrix)
        echelon, rank = matrix.rref()
        if not rank:
            return matrix.transpose()
        return self.pinv_by_factors(matrix, fmpq_mat(echelon.tolist()[:rank]))

    def power(self, base: Value, exponent: Value) -> Value:
        if base == 0:
            return base
        if is_exact(base) and is_exact(exponent) and exponent.height_bits() < 10:
            root = fmpq(base.p.root(int(exponent.q)), base.q.root(int(exponent.q)))
            is_short = root.height_bits() * abs(exponent.p) < LONGEST
            if is_short and root**exponent.q == base:
                return root**exponent.p
        return ball(base) ** ball(exponent)

    def function(self, name: str, x: Value) -> Value:
        if name == "Abs":
            return abs(x)
        if name == "gamma" and is_exact(x) and x.q == 1 and x < 1000:
            return fmpq(x.p.fac_ui(x.p - 1))
        return getattr(ball(x), _METHODS.get(name, name))()

    def pi(self) -> Value:
        return arb.pi()

    def between(self, lower: Fraction, upper: Fraction) -> Value:
        low, high = rational(lower), rational(upper)
        return low if low == high else arb(low).union(arb(high))

    def sqrtm(self, matrix: Value) -> Value:
        """For semidefinite S and R, ‖√S − R‖ ≤ √‖S − R²‖ in the spectral norm (Ando)."""
        n, rows = matrix.nrows(), matrix.tolist()
        if all(rows[i][j] == 0 for i in range(n) for j in range(i)):
            roots = [self.power(x, fmpq(1, 2)) for i, row in enumerate(rows) for x in row[i:][:1]]
            return self.matrix(n, n, [x * (i == j) for i, x in enumerate(roots) for j in range(n)])
        guess = _nearly_sqrtm(ball(matrix))
        if is_exact(matrix):
            short = fmpq_mat(n, n, list(map(_shortened, guess.entries())))
            if short * short == matrix and self._is_semidefinite(short):
                return short
        if not self._is_semidefinite(guess):
            raise Undecided
        residual = ball(matrix) - ball(guess * guess)
        error = arb(0, sum(map(arb.abs_upper, residual.entries()), arb(0)).sqrt().upper())
        return arb_mat(n, n, [x + error for x in ball(guess).entries()])

    def _is_semidefinite(self, matrix: Value) -> bool:
        return bool(self.is_symmetric(matrix) and self.is_definite(matrix, strictly=False))


def _nearly_sqrtm(matrix: arb_mat) -> fmpq_mat:
    """Denman–Beavers iteration, shifted to keep clear of singularity. Its result is checked."""
    n, bits = matrix.nrows(), ctx.prec
    with precision(2 * bits):
        scale, unit = matrix.trace().mid(), arb_mat(eye(n))
        if not arb(2) ** -LONGEST < scale < arb(2) ** LONGEST:
            raise Undecided
        root, inverse = (matrix.mid() / scale + unit * arb(2) ** -bits).mid(), unit
        for _ in range(bits):
            check_time()
            before = root
            try:
                root, inverse = (
                    ((x + y.solve(unit, algorithm="approx")) / 2).mid()
                    for x, y in ((root, inverse), (inverse, root))
                )
            except ZeroDivisionError:
                raise Undecided from None
            if all(abs(x) < arb(2) ** -bits for x in (root - before).entries()):
                break
        root = ((root + root.transpose()) * scale.sqrt() / 2).mid()
    return fmpq_mat(n, n, [x.fmpq() for x in root.entries()])


def _shortened(x: fmpq) -> fmpq:
    return rational(Fraction(int(x.p), int(x.q)).limit_denominator(2 ** (ctx.prec // 5)))


REALS = Reals()
SHORT_REALS = Reals(longest=1500)  # for long recursions, whose exact values grow at every step
