"""Real intervals with outward-rounded ends, which may be infinite.

A wide ball forgets signs: the square of [0.1, 3.9] reaches −7 in Arb. Searching for peaks and
bounding tails needs wide ranges, so these keep their two ends apart.

Where a function is undefined on part of an interval, the result covers the rest. Where it is
undefined on all of it, the result is the whole line.
"""

import math
from typing import Any

from flint import arb

INFINITY = arb.pos_inf()
_MINUS_INFINITY, _ZERO, _ONE = arb.neg_inf(), arb(0), arb(1)
_HUGE = arb(2**100)  # Arb gives up on exponentials not far beyond this


class Interval:
    __slots__ = ("hi", "lo")

    def __init__(self, lo: Any, hi: Any) -> None:
        """From the bottom of the ball `lo` to the top of the ball `hi`."""
        lo, hi = lo.lower(), hi.upper()
        self.lo = _MINUS_INFINITY if lo.is_nan() else lo
        self.hi = INFINITY if hi.is_nan() else hi

    @staticmethod
    def of(value: Any) -> "Interval":
        if type(value) is Interval:
            return value
        ball = arb(value)
        return Interval(ball, ball)

    def __repr__(self) -> str:
        return f"Interval({self.lo}, {self.hi})"

    def is_finite(self) -> bool:
        return self.lo.is_finite() and self.hi.is_finite()

    @property
    def width(self) -> Any:
        return self.hi - self.lo

    def ball(self) -> Any:
        return self.lo.union(self.hi)

    def magnitude(self) -> Any:
        return max(self.hi, self.lo.neg(exact=True))

    def hull(self, other: "Interval") -> "Interval":
        return Interval(min(self.lo, other.lo), max(self.hi, other.hi))

    def meet(self, other: "Interval") -> "Interval":
        lo, hi = max(self.lo, other.lo), min(self.hi, other.hi)
        return Interval(lo, hi) if lo <= hi else self

    def __add__(self, other: Any) -> "Interval":
        if type(other) is not Interval:
            return Interval(self.lo + other, self.hi + other)
        return Interval(self.lo + other.lo, self.hi + other.hi)

    __radd__ = __add__

    def __neg__(self) -> "Interval":
        return Interval(-self.hi, -self.lo)

    def __sub__(self, other: "Interval") -> "Interval":
        return Interval(self.lo - other.hi, self.hi - other.lo)

    def __mul__(self, other: Any) -> "Interval":
        if type(other) is not Interval:
            if other > 0:
                return Interval(self.lo * other, self.hi * other)
            if other < 0:
                return Interval(self.hi * other, self.lo * other)
            other = Interval.of(other)
        a, b, c, d = self.lo, self.hi, other.lo, other.hi
        if a >= _ZERO:
            return Interval(_times(a if c >= _ZERO else b, c), _times(b if d >= _ZERO else a, d))
        if b <= _ZERO:
            return Interval(_times(a if d >= _ZERO else b, d), _times(b if c >= _ZERO else a, c))
        if c >= _ZERO or d <= _ZERO:
            return other * self
        return Interval(a * d, a * c).hull(Interval(b * c, b * d))

    __rmul__ = __mul__

    def __abs__(self) -> "Interval":
        if self.lo >= _ZERO:
            return self
        return -self if self.hi <= _ZERO else Interval(_ZERO, self.magnitude())

    def square(self) -> "Interval":
        x = abs(self)
        return Interval(x.lo * x.lo, x.hi * x.hi)

    def span(self) -> "Interval":
        return Interval(min(self.lo, _ZERO), max(self.hi, _ZERO))

    def inverse(self) -> "Interval":
        if self.lo >= _ZERO and self.hi > _ZERO:
            return Interval(
                1 / self.hi if self.hi.is_finite() else _ZERO,
                1 / self.lo if self.lo > _ZERO else INFINITY,
            )
        return -(-self).inverse() if self.hi <= _ZERO and self.lo < _ZERO else WHOLE

    def __pow__(self, exponent: Any) -> "Interval":
        """The exponent is an int or an fmpq."""
        if exponent < 0:
            return (self**-exponent).inverse()
        if exponent.denominator == 1:
            n = int(exponent)
            x = self if n & 1 else abs(self)
            return Interval(*(end**n if end.is_finite() else end for end in (x.lo, x.hi)))
        if self.hi < _ZERO:
            return WHOLE
        lo = (self.lo**exponent).lower() if self.lo > _ZERO else _ZERO
        hi = _ZERO if self.hi.is_zero() else self.hi**exponent
        return Interval(lo if lo > _ZERO else _ZERO, hi)

    def exp(self) -> "Interval":
        lo = min(self.lo, _HUGE).exp().lower()
        return Interval(lo if lo > _ZERO else _ZERO, self.hi.exp())

    def log(self) -> "Interval":
        return Interval(self.lo.log(), self.hi.log())

    def sin(self) -> "Interval":
        return self._wave(arb.sin, arb.cos)

    def cos(self) -> "Interval":
        return self._wave(arb.cos, arb.sin)

    def _wave(self, function: Any, slope: Any) -> "Interval":
        if not self.is_finite():
            return Interval(-_ONE, _ONE)
        ball = self.ball()
        if slope(ball).contains(_ZERO):
            return Interval.of(function(ball)).meet(Interval(-_ONE, _ONE))
        return Interval.of(function(self.lo)).hull(Interval.of(function(self.hi)))

    def atan(self) -> "Interval":
        return Interval(self.lo.atan(), self.hi.atan())

    def erfc(self) -> "Interval":
        return Interval(self.hi.erfc(), self.lo.erfc()).meet(Interval(_ZERO, arb(2)))

    def loggamma(self) -> "Interval":
        if not self.lo >= _ZERO:
            return WHOLE
        ends = Interval.of(self.lo.lgamma()).hull(Interval.of(self.hi.lgamma()))
        # It is convex, with its least value −0.1215 at 1.4616.
        return ends if self.lo > 1.5 or _ZERO < self.lo <= self.hi < 1.4 else _dip(ends)

    def digamma(self) -> "Interval":
        return Interval(self.lo.digamma(), self.hi.digamma()) if self.lo > _ZERO else WHOLE

    def select(self, if_positive: "Interval", otherwise: "Interval") -> "Interval":
        if self.lo > _ZERO:
            return if_positive
        return otherwise if self.hi <= _ZERO else if_positive.hull(otherwise)


def _dip(ends: Interval) -> Interval:
    return Interval(arb(-0.125), ends.hi)


def _times(a: Any, b: Any) -> Any:
    # An infinite end stands for large finite values, so zero times it is zero.
    return _ZERO if a.is_zero() or b.is_zero() else a * b


WHOLE = Interval(_MINUS_INFINITY, INFINITY)


def log2(x: Any) -> float:
    """Of a nonnegative ball's midpoint, roughly."""
    if 1e-300 < (rounded := float(x)) < 1e300:
        return math.log2(rounded)
    return -math.inf if x.mid().is_zero() else float(x.mid().log()) / math.log(2)
