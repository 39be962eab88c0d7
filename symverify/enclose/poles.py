"""Singular points that no polynomial gives away, such as those of 1/√|sin x| and 1/√|x − cos x|.

The search for a bound homes in on one. These turn its rough place into an exact constant.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flint import arb, ctx, fmpq

from ..terms.reals import precision
from . import formula as fm
from .calculus import derivative, is_smooth
from .charts import branch_bases
from .constants import RootOf
from .evaluate import Program, value
from .formula import Formula
from .kinks import bracket

_NEAR = arb(2) ** -100


def exact_pole(integrands: Sequence[Formula], place: Any) -> Formula | None:
    with precision(256):
        if not abs(place) < 2**64:
            return None
        return _short(place) or _root_of_a_base(integrands, place)


def _short(x: Any) -> Formula | None:
    """A short rational, or one times π, that agrees with `x` to about 30 digits."""
    for unit in (fm.ONE, fm.PI):
        ratio = (x / value(unit)).mid()
        exact = (ratio if abs(ratio) > 2**-200 else arb(0)).fmpq()
        guess = Fraction(int(exact.p), int(exact.q)).limit_denominator(10**9)
        if abs(ratio - (rational := fmpq(guess.numerator, guess.denominator))) < _NEAR:
            return fm.scaled(rational, unit)
    return None


def _root_of_a_base(integrands: Sequence[Formula], x: Any) -> Formula | None:
    lo, hi = (x - _NEAR).lower(), (x + _NEAR).upper()
    for f in branch_bases(integrands):
        if f.uses == 1 and is_smooth(f):
            slope = value(derivative(f, 0), [lo.union(hi)])
            if slope != 0 and value(f, [lo]) * value(f, [hi]) < 0:
                return fm.make("call", (), _SimpleRoot(f, lo, hi, slope > 0))
    return None


@dataclass(frozen=True)
class _SimpleRoot(RootOf):
    lo: Any
    hi: Any
    is_rising: bool

    def __str__(self) -> str:
        return f"root of {self.function.digest} above {self.lo.fmpq()}"

    def __call__(self) -> Any:
        program, width = (
            Program([self.function, derivative(self.function, 0)], 1),
            2 ** -arb(ctx.prec),
        )
        with precision(ctx.prec + 256):
            a, b = bracket(program, self.lo, self.hi, self.is_rising, width) or (self.lo, self.hi)
            return a.union(b)
