"""The densities and ranges of one call, and the search for a precision that is enough."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

import sympy as sp
from flint import arb

from ..errors import OutOfTime, check_time, time_limit
from ..language.nodes import expression
from ..terms.reals import precision
from . import distributions
from . import formula as fm
from .arithmetics import BALLS
from .constants import decimal
from .enclosure import Enclosure
from .evaluate import Program, value
from .failures import DensityError, Flaw, PrecisionError
from .formula import Formula
from .integrals import integrals
from .interval import WHOLE, Interval, log2
from .quadrature import Quadrature, Yardstick
from .reading import Between, Reader, read_ranges
from .trajectories import has_ode

MAX_DIGITS = 10_000


class _Stalled(Exception):
    """More bits do not help, because the input is itself known to few digits."""


class Task:
    """The densities and ranges of one call, and the search for a precision that is enough."""

    def __init__(
        self, name: str, densities: Sequence[Any], ranges: Sequence[Any], digits: int
    ) -> None:
        if not isinstance(digits, Integral) or not 0 < digits <= MAX_DIGITS:
            raise ValueError(
                f"digits must be a whole number from 1 to {MAX_DIGITS}, got {digits!r}"
            )
        self.name, self.digits = name, int(digits)
        found = [distributions.distribution(d) for d in densities]
        if densities and not ranges:
            if not all(found):
                raise TypeError("give the range of each variable, as in (x, -sympy.oo, sympy.oo)")
            ranges = distributions.common_ranges(found)
        self.variables, self.ranges = read_ranges(ranges)
        self.expressions = [
            distributions.density(d, ranges) if d else expression(given)
            for d, given in zip(found, densities)
        ]
        self.labels = [f"the density {letter}" for letter in "pq"[: len(densities)]]
        self.formulas = list(map(self.read, self.expressions, self.labels))
        self._last: Any = None
        self._integrands: list[Formula] = []

    def read(self, e: Any, what: str) -> Formula:
        return Reader(self.variables, what).read(e)

    def integrals(self, others: Sequence[Formula], yardsticks: Sequence[Yardstick]) -> Any:
        """Of the densities, then of `others`."""
        count = len(self.labels)
        own = [(i,) for i in range(count)]
        integrands = [*self.formulas[:count], *others]
        if integrands != self._integrands:  # a second pass reuses the cells of the first
            self._last = integrals(integrands, self.ranges, [*own, *yardsticks], count)
            self._integrands = integrands
        return self._last

    @contextmanager
    def _named_flaws(self) -> Iterator[None]:
        try:
            yield
        except Flaw as flaw:
            label = [*self.labels, "the integrand"][min(flaw.index, len(self.labels))]
            pairs = [(x, at) for x, at in zip(self.variables, flaw.place) if at is not None]
            place = ", ".join(f"{getattr(x, 'name', x)} = {_roughly(at)}" for x, at in pairs)
            message = f"{label} {flaw.complaint}" + (f" near {place}" if place else "")
            raise DensityError(message) from None

    def refine(
        self,
        attempt: Callable[[int], Interval],
        known: Interval,
        timeout: float,
        settle_near_zero: Callable[[], Interval | None] = lambda: WHOLE,
    ) -> Enclosure:
        """Call `attempt(bits)` with ever more bits, until the bounds are narrow enough.

        Once the value is within 10^−digits of zero, `settle_near_zero` is asked what else is
        known. It returns None if the value is certainly not zero, and the search goes on.
        """
        if not (isinstance(timeout, Real) and float(timeout) > 0):
            raise ValueError(f"timeout must be a positive number of seconds, got {timeout!r}")
        wanted = math.ceil(self.digits * math.log2(10)) + 2
        # Spare bits cover mild cancellation; in two variables they cost more than a second pass.
        # For many digits, a quick first pass leaves something to report and shows what cancels.
        bits = wanted + (26 if len(self.ranges) < 2 else 14) if wanted < 400 else 64
        ends = [end or fm.UNDEFINED for pair in self.ranges for end in pair]
        identity = fm.make("quantity", [*self.formulas, *ends], self.name).digest
        try:
            with time_limit(timeout), self._named_flaws():
                while True:
                    with precision(bits + 64):
                        before, known = known.hi - known.lo, known.meet(attempt(bits))
                        least, width = abs(known).lo, known.hi - known.lo
                        if width * arb(2) ** wanted <= least:
                            break
                        check_time()
                        if not width < before / 2 and self._is_rough():
                            raise _Stalled
                        if least > 0 and known.is_finite():
                            bits += math.ceil(log2(width / least)) + wanted + 8
                            continue
                        if width * arb(2) ** wanted <= 1 and (more := settle_near_zero()):
                            known = known.meet(more)
                            break
                    bits = 2 * bits
        except (OutOfTime, _Stalled) as cause:
            why = f"in {timeout} s" if isinstance(cause, OutOfTime) else "from the enclosures given"
            best = Enclosure.of(known, self.digits, self.name, identity)
            raise PrecisionError(
                f"{self.digits} digits of {self.name} were not reached {why}. "
                f"The best enclosure is {best:.{min(self.digits, 30)}}",
                best,
            ) from None
        return Enclosure.of(known, self.digits, self.name, identity)

    def _is_rough(self) -> bool:
        return any(isinstance(f.data, Between) for f in fm.walk(self.formulas))

    def distance(self, attempt: Callable[[int], Interval], known: Interval, timeout: float) -> Any:
        """For a quantity that is zero exactly when the two densities are proportional."""
        p, q = self.formulas
        # In two variables it is far quicker to ask SymPy first than to find a tiny upper bound.
        if not (p / q).uses or (
            len(self.ranges) > 1 and self._if_proportional() not in (None, WHOLE)
        ):

            def validate(bits: int) -> Interval:
                self.integrals([], []).enclose(8)
                return Interval.of(0)

            return self.refine(validate, known, timeout)
        return self.refine(attempt, known, timeout, self._if_proportional)

    def _if_proportional(self) -> Interval | None:
        if self._differ():
            return None
        p, q = map(decimal, self.expressions)
        ratio = sp.simplify(p / q)
        return Interval.of(0) if ratio.is_number and ratio.is_finite else WHOLE

    def _differ(self) -> bool:
        """Whether p/q is seen to take two values, at points where the integration looked."""
        with precision(8 * self.digits + (64 if has_ode(self.formulas) else 4096)):
            if isinstance(self._last, Quadrature):
                cells = [cell for cell in self._last.visited if not cell.is_tail]
                points = [cell.place() for cell in cells[:: 1 + len(cells) // 64]]
            else:
                points = [_spread(self.ranges, k) for k in range(1, 9)]
            run = Program(self.formulas, len(self.ranges)).on(BALLS)
            pairs = [run(*(x.mid() for x in point)) for point in points]
            a, b = next((pair for pair in pairs if pair[0] > 0), pairs[0])
            return any(p * b != q * a for p, q in pairs)


def _spread(ranges: Sequence[Any], k: int) -> list[Any]:
    """The k-th of some scattered points inside the ranges."""
    point = []
    for axis, (a, b) in enumerate(ranges):
        t = arb(k * (axis + 2) ** 0.5001 % 1)
        if a and b:
            point.append(value(a) + t * value(b - a))
        else:
            point.append(value(a) + t if a else value(b) - t if b else t)
    return point


def _roughly(x: Any) -> str:
    if not abs(x) < 2**62:
        return "-oo" if x.mid() < 0 else "oo"
    return f"{float(x) if abs(x) > 1e-100 else 0:.6g}"
