"""A real number, known to lie between two bounds."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import Any

import mpmath
import sympy as sp
from flint import arb
from mpmath import libmp

from ..language.nodes import Enclosed
from ..terms.reals import precision
from .interval import Interval


def _forward(operation: Callable[[Any, Any], Any]) -> Any:
    return lambda self, other: operation(self._sympy_(), other)


def _backward(operation: Callable[[Any, Any], Any]) -> Any:
    return lambda self, other: operation(other, self._sympy_())


@dataclass(frozen=True, repr=False)
class Enclosure:
    """`lower ≤ value ≤ upper`, with both bounds exact `mpmath.mpf` numbers.

    In arithmetic and in statements it acts as a SymPy constant, so `verify` can decide
    inequalities about it. Printing rounds outward.
    """

    lower: Any
    upper: Any
    digits: int  # how many were asked for
    name: str
    identity: str = field(default="")  # the same for the same quantity, in every run

    @staticmethod
    def of(bounds: Interval, digits: int, name: str, identity: str) -> "Enclosure":
        bits = libmp.dps_to_prec(digits + 6)
        lower, upper = _mpf(bounds.lo, bits, "f"), _mpf(bounds.hi, bits, "c")
        return Enclosure(lower, upper, digits, name, identity)

    def named(self, name: str) -> "Enclosure":
        """The same number, under the name by which statements show it."""
        return Enclosure(self.lower, self.upper, self.digits, name, self.identity)

    @property
    def midpoint(self) -> Any:
        return mpmath.ldexp(mpmath.fadd(self.lower, self.upper, prec=4 * self.digits + 64), -1)

    @property
    def width(self) -> Any:
        return mpmath.fsub(self.upper, self.lower, rounding="c")

    def __contains__(self, number: Any) -> bool:
        """Exact for ints, floats, mpmath numbers, fractions and decimal strings."""
        if isinstance(number, mpmath.mpf | float):
            return bool(self.lower <= number <= self.upper)
        return bool(_rational(self.lower) <= sp.Rational(number) <= _rational(self.upper))

    def __float__(self) -> float:
        return float(self.midpoint)

    def decimals(self, digits: int | None = None) -> tuple[str, str]:
        """The bounds as text, rounded outward to `digits` significant digits."""
        digits = digits or self.digits + 2
        return _decimal(self.lower, digits, ROUND_FLOOR), _decimal(
            self.upper, digits, ROUND_CEILING
        )

    def __format__(self, spec: str) -> str:
        """`f"{distance:.5}"` rounds outward to five significant digits."""
        if spec and not (spec[0] == "." and spec[1:].isdigit()):
            raise ValueError(
                f"the format of an enclosure is a number of digits, as in .5, got {spec}"
            )
        return "[{}, {}]".format(*self.decimals(int(spec[1:]) if spec else None))

    def __repr__(self) -> str:
        return format(self)

    def _latex(self, printer: Any = None) -> str:
        """The digits that the bounds share, then where they differ as sub- and superscript."""
        (low, _, exponent), (high, _, other) = (text.partition("e") for text in self.decimals())
        scale = rf" \times 10^{{{int(exponent)}}}" if exponent else ""
        if (low, exponent) == (high, other):
            return low + scale
        shared = next((i for i, pair in enumerate(zip(low, high)) if len(set(pair)) > 1), 0)
        if exponent == other and len(low) == len(high) and "." in low[:shared]:
            return f"{low[:shared]}{{}}_{{{low[shared:]}}}^{{{high[shared:]}}}{scale}"
        high += rf" \times 10^{{{int(other)}}}" if other else ""
        return rf"\left[{low}{scale},\ {high}\right]".replace("Infinity", r"\infty")

    def _repr_latex_(self) -> str:
        return f"${self._latex()}$"

    def _sympy_(self) -> Any:
        if not (mpmath.isfinite(self.lower) and mpmath.isfinite(self.upper)):
            raise ValueError(f"{self} is unbounded, so it cannot stand in an expression")
        return Enclosed(self.name, _rational(self.lower), _rational(self.upper), self.identity)

    __add__, __radd__ = _forward(operator.add), _backward(operator.add)
    __sub__, __rsub__ = _forward(operator.sub), _backward(operator.sub)
    __mul__, __rmul__ = _forward(operator.mul), _backward(operator.mul)
    __truediv__, __rtruediv__ = _forward(operator.truediv), _backward(operator.truediv)
    __pow__, __rpow__ = _forward(operator.pow), _backward(operator.pow)

    __le__, __ge__ = _forward(operator.le), _forward(operator.ge)
    __lt__, __gt__ = _forward(operator.lt), _forward(operator.gt)

    def __neg__(self) -> Any:
        return -self._sympy_()

    def __abs__(self) -> Any:
        return abs(self._sympy_())


def _mpf(x: Any, bits: int, rounding: str) -> Any:
    if not x.is_finite():
        return mpmath.inf if x > 0 else -mpmath.inf
    return mpmath.mp.make_mpf(libmp.from_man_exp(*map(int, x.man_exp()), bits, rounding))


def _rational(x: Any) -> Any:
    return sp.Rational(*libmp.to_rational(x._mpf_))


def _decimal(x: Any, digits: int, rounding: str) -> str:
    if not x or mpmath.isinf(x):
        return str(Decimal(int(x) if not x else float(x)))
    negative, mantissa, exponent, length = x._mpf_
    with precision(4 * (digits + length) + exponent.bit_length() + 64):
        ball = arb((-int(mantissa) if negative else int(mantissa), exponent))
        magnitude = int((abs(ball).log() / arb(10).log()).mid().floor().unique_fmpz())
        shift = digits + 2 - magnitude
        ball = ball * arb(10) ** shift if shift > 0 else ball / arb(10) ** -shift
        whole = ball.lower().floor() if rounding == ROUND_FLOOR else ball.upper().ceil()
    context = Context(digits, rounding, MIN_EMIN, MAX_EMAX)
    rounded = context.create_decimal(int(whole.unique_fmpz()))
    if -7 < magnitude < digits:
        rounded = context.scaleb(rounded, -shift)
        return format(context.normalize(rounded) if ball.is_integer() else rounded, "f")
    text, _, power = format(rounded, "e").partition("e")
    return f"{text}e{int(power) - shift}"
