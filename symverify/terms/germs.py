"""Functions of h, as h falls to 0: exact rational functions, or truncated series."""

import math
from collections.abc import Iterable
from fractions import Fraction
from operator import add
from typing import Any, NamedTuple

from flint import fmpq, fmpq_poly

from ..errors import check_time
from .arithmetic import Undecided, Value
from .reals import REALS

TERMS = 8  # kept in a series
HIGHEST_DEGREE = 600
Exponent = int | Fraction


class Order(NamedTuple):
    """The function hᵏ · exp(−a/h² − b/h) / log(1/h)ʲ. The greater order is the smaller function."""

    a: Any = 0  # infinite in the order of 0
    b: Exponent = 0
    k: Exponent = 0
    j: Exponent = 0

    def times(self, other: "Order") -> "Order":
        total = Order(*map(add, self, other))
        return EXACT if total.a == math.inf else total

    def power(self, r: Exponent) -> "Order":
        return Order(*(x * r for x in self))


CONSTANT, EXACT = Order(), Order(math.inf)


class Germ:
    """The arithmetic that follows from sums, products and reciprocals."""

    def __add__(self, other: "Germ") -> "Germ":
        raise NotImplementedError

    def __mul__(self, other: Any) -> Any:
        raise NotImplementedError

    def reciprocal(self) -> "Germ":
        raise NotImplementedError

    def series(self) -> "Series":
        raise NotImplementedError

    def sign(self) -> int | None:
        """For all small enough h."""
        raise NotImplementedError

    def __sub__(self, other: "Germ") -> "Germ":
        return self + other * MINUS_ONE

    def __truediv__(self, other: "Germ") -> "Germ":
        return self * other.reciprocal()


class Ratio(Germ):
    """A quotient of polynomials, in lowest terms."""

    def __init__(self, top: fmpq_poly, bottom: fmpq_poly) -> None:
        if bottom != 1:
            if max(top.degree(), bottom.degree()) > HIGHEST_DEGREE:
                raise Undecided
            check_time()
            divisor = top.gcd(bottom) * bottom.leading_coefficient()
            top, bottom = top // divisor, bottom // divisor
        self.top, self.bottom = top, bottom
        self._series: Series | None = None

    def __add__(self, other: Germ) -> Germ:
        if not isinstance(other, Ratio):
            return other + self
        if self.bottom == other.bottom:
            return Ratio(self.top + other.top, self.bottom)
        return Ratio(self.top * other.bottom + other.top * self.bottom, self.bottom * other.bottom)

    def __mul__(self, other: Any) -> Any:
        if not isinstance(other, Ratio):
            return other * self
        if self.top.degree() + other.top.degree() > HIGHEST_DEGREE:
            raise Undecided
        return Ratio(self.top * other.top, self.bottom * other.bottom)

    def reciprocal(self) -> Germ:
        return Ratio(self.bottom, self.top)

    def sign(self) -> int | None:
        lowest = (next(filter(None, p.coeffs()), fmpq(0)) for p in (self.top, self.bottom))
        return REALS.sign(math.prod(lowest))

    def series(self) -> "Series":
        if self._series is None:
            top, bottom = (
                Series((Order(k=k), c) for k, c in enumerate(p.coeffs()))
                for p in (self.top, self.bottom)
            )
            self._series = top if self.bottom == 1 else top * bottom.reciprocal()
        return self._series


class Series(Germ):
    """A sum of orders times rationals or balls, and a remainder that is O(order)."""

    def __init__(self, terms: Iterable[tuple[Order, Value]], order: Order = EXACT) -> None:
        check_time()
        total: dict[Order, Value] = {}
        for k, c in terms:
            if k < order:
                total[k] = total[k] + c if k in total else c
        kept = sorted(k for k, c in total.items() if REALS.sign(c) != 0)
        self.terms = [(k, total[k]) for k in kept[:TERMS]]
        self.order = kept[TERMS] if kept[TERMS:] else order
        self.lowest = kept[0] if kept else order  # the whole function is O(lowest)

    def coefficient(self, k: Order) -> Value:
        return dict(self.terms).get(k, fmpq(0))

    def series(self) -> "Series":
        return self

    def __add__(self, other: Germ) -> "Series":
        b = other.series()
        return Series(self.terms + b.terms, min(self.order, b.order))

    def __mul__(self, other: Any) -> Any:
        if not isinstance(other, Germ):
            return other * self
        a, b = self, other.series()
        terms = ((j.times(k), c * d) for j, c in a.terms for k, d in b.terms)
        return Series(terms, min(a.order.times(b.lowest), b.order.times(a.lowest)))

    def sign(self) -> int | None:
        if not self.terms:
            return 0 if self.order == EXACT else None
        return REALS.sign(self.terms[0][1])

    def split(self) -> tuple[Value, Order, "Series"]:
        """c, k and u such that the function is c·k·(1 + u), with c ≠ 0 and u → 0."""
        if not self.sign():
            raise Undecided
        (k, c), *rest = self.terms
        return c, k, Series(rest, self.order) * Series([(k.power(-1), 1 / c)])

    def into(self, coefficients: list[Value]) -> "Series":
        """f of this function, which tends to 0, given the first Taylor coefficients of f."""
        total = Series([], CONSTANT)  # stands for the remainder, which is bounded
        for c in reversed(coefficients):
            total = total * self + Series([(CONSTANT, c)])
        return total

    def reciprocal(self) -> "Series":
        c, k, u = self.split()
        return Series([(k.power(-1), 1 / c)]) * u.into([fmpq(-1) ** j for j in range(TERMS)])


def constant(value: Value) -> Germ:
    if isinstance(value, fmpq):
        return Ratio(fmpq_poly([value]), fmpq_poly([1]))
    return Series([(CONSTANT, value)])


ZERO, ONE, MINUS_ONE = (constant(fmpq(k)) for k in (0, 1, -1))
H = Ratio(fmpq_poly([0, 1]), fmpq_poly([1]))
