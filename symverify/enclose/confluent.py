"""Kummer's and Tricomi's functions, from which Bessel and incomplete gamma functions are made.

Each is an integral of exp(−x·t) with a positive weight. So it is positive and falling, and its
slope at a complex z is no steeper than at Re z. Arb's own bounds over a wide ball are far looser.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from flint import acb, arb, ctx, fmpq

from ..terms.reals import precision
from . import formula as fm
from .arithmetics import BALLS, BOXES, disc
from .formula import Formula
from .interval import INFINITY, WHOLE, Interval


def kummer(a: Any, b: Any, x: Formula) -> Formula:
    """M(a, b, −x), for rationals b > a > 0."""
    return fm.make("call", [x], _Kummer(a, b))


def tricomi(a: Any, b: Any, x: Formula) -> Formula:
    """U(a, b, x), for rationals with a > 0. Its pole at 0 is a factor that charts can see."""
    order = max(b - 1, fmpq(1, 8))
    return fm.power(x, -order) * fm.make("call", [x], _Tricomi(a, b, order))


def _accurate(method: str, x: Any, a: Any, b: Any) -> Any:
    """At an exact x. The series cancel, and Arb does not make up for that."""
    wanted = ctx.prec
    for factor in (1, 2, 4):
        with precision(factor * wanted + 32):
            y = getattr(x, method)(arb(a), arb(b))
        if y.rel_accuracy_bits() >= wanted - 8:
            break
    return y


def _around(z: Any, at: Any, steepness: Any) -> Any:
    """By the mean value theorem, from the real centre of a ball or box."""
    centre = z.real.mid()
    radius, left = abs(z - centre).upper(), z.real.lower()
    with precision(32):
        radius *= steepness(left)
    return disc(type(z), at(centre), radius.upper())


@dataclass(frozen=True)
class Confluent(ABC):
    a: Any
    b: Any

    @abstractmethod
    def far_out(self, start: Any) -> tuple[Any, Interval]:
        """k and c such that the function lies in c·xᵏ, for all x ≥ start ≥ 2."""


class _Kummer(Confluent):
    """The mean of exp(−x·t), for t from the distribution Beta(a, b − a)."""

    def far_out(self, start: Any) -> tuple[Any, Interval]:
        # From below by the part with t ≤ 1/x, and from above by those on each side of t = ½.
        a, b, e = arb(self.a), arb(self.b), arb(1).exp()
        density = Interval.of(1).hull(Interval.of(2 ** (a + 1 - b))) * (b.gamma() / (b - a).gamma())
        return -self.a, Interval(density.lo / (e * (a + 1).gamma()), density.hi + (2 * a / e) ** a)

    def __call__(self, z: Any) -> Any:
        if type(z) is Interval:
            return Interval(self._at(z.hi) if z.hi.is_finite() else arb(0), self._at(z.lo))
        return _around(z, self._at, lambda x: self._at(x, 1) * self.a / self.b)

    def _at(self, x: Any, shift: int = 0) -> Any:
        return _accurate("hypgeom_1f1", x.neg(exact=True), self.a + shift, self.b + shift)


@dataclass(frozen=True)
class _Tricomi(Confluent):
    """x^order·U(a, b, x)."""

    order: Any

    def far_out(self, start: Any) -> tuple[Any, Interval]:
        # xᵃ·U is monotone, and tends to 1.
        return self.order - self.a, Interval.of(start**self.a * self._at(start)).hull(
            Interval.of(1)
        )

    def __call__(self, z: Any) -> Any:
        if type(z) is Interval:
            return self._over(z) if z.hi > 0 else WHOLE
        if not z.real > 0:
            return disc(type(z), arb.nan(), INFINITY)
        power = (BOXES if type(z) is acb else BALLS)["root"](z, self.order)
        return power * _around(z, self._at, lambda x: self._at(x, 1) * self.a)

    def _at(self, x: Any, shift: int = 0) -> Any:
        return _accurate("hypgeom_u", x, self.a + shift, self.b + shift)

    def _over(self, x: Interval) -> Interval:
        least = self._at(x.hi) if x.hi.is_finite() else arb(0)
        falling = Interval(least, self._at(x.lo) if x.lo > 0 else INFINITY)
        # U grows with b. For b = order + 1 the product is monotone, from Γ(order)/Γ(a) at 0.
        ends = Interval.of(arb(self.order).gamma() / arb(self.a).gamma()).hull(
            Interval.of(x.hi**self.order * _accurate("hypgeom_u", x.hi, self.a, self.order + 1))
        )
        return (x**self.order * falling).meet(ends.span())
