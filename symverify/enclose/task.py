"""One call: its densities and ranges, and the enclosure or the error in which it ends."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

from ..errors import OutOfTime, time_limit
from ..language.nodes import expression
from ..terms.reals import precision
from . import distributions
from . import formula as fm
from .enclosure import Enclosure
from .failures import DensityError, Flaw, PrecisionError
from .formula import Formula
from .integrals import integrals
from .interval import WHOLE, Interval
from .proportional import differ, scattered, simplify_to_proportional
from .quadrature import Quadrature, Yardstick
from .reading import Between, Reader, read_ranges
from .refinement import Attempt, NearZero, refinements
from .trajectories import has_ode

MAX_DIGITS = 10_000
_ZERO = Interval.of(0)


class Task:
    def __init__(
        self,
        name: str,
        densities: Sequence[Any],
        ranges: Sequence[Any],
        digits: Any,
        timeout: Any,
    ) -> None:
        if not (isinstance(digits, Integral) and 0 < int(digits) <= MAX_DIGITS):
            raise ValueError(
                f"digits must be a whole number from 1 to {MAX_DIGITS}, got {digits!r}"
            )
        if not (isinstance(timeout, Real) and float(timeout) > 0):
            raise ValueError(f"timeout must be a positive number of seconds, got {timeout!r}")
        self._name, self._digits, self._timeout = name, int(digits), float(timeout)
        found = [distributions.distribution(d) for d in densities]
        if densities and not ranges:
            if not all(found):
                raise TypeError("give the range of each variable, as in (x, -sympy.oo, sympy.oo)")
            ranges = distributions.common_ranges(found)
        self.variables, self._ranges = read_ranges(ranges)
        self._expressions = [
            distributions.density(d, ranges) if d else expression(given)
            for d, given in zip(found, densities)
        ]
        self._labels = [f"the density {letter}" for letter in "pq"[: len(densities)]]
        self._inputs: list[Formula] = []
        self.densities = list(map(self.read, self._expressions, self._labels))
        self._integrands: list[Formula] = []
        self._integrals: Any = None

    def read(self, e: Any, what: str) -> Formula:
        self._inputs.append(Reader(self.variables, what).read(expression(e)))
        return self._inputs[-1]

    def integrate(self, bits: int, *others: tuple[Formula, Yardstick]) -> list[Any]:
        """Balls around the masses of the densities, then around the integrals of `others`."""
        own = [(f, (i,)) for i, f in enumerate(self.densities)]
        integrands, yardsticks = map(list, zip(*own, *others))
        if integrands != self._integrands:  # a second pass reuses the cells of the first
            self._integrals = integrals(integrands, self._ranges, yardsticks, len(own))
            self._integrands = integrands
        return self._integrals.enclose(bits)

    def enclose(
        self, attempt: Attempt, known: Interval, near_zero: NearZero = lambda: WHOLE
    ) -> Enclosure:
        """The arguments are those of `refinements`."""
        spare = 26 if len(self._ranges) < 2 else 14  # in two variables a second pass is cheaper
        is_rough = any(isinstance(f.data, Between) for f in fm.walk(self._inputs))
        try:
            with time_limit(self._timeout):
                for bounds, is_last in refinements(attempt, known, self._digits, spare, near_zero):
                    if is_rough and not (is_last or bounds.width < known.width / 2):
                        raise self._short_of_digits(bounds, "from the enclosures given")
                    known = bounds
        except OutOfTime:
            raise self._short_of_digits(known, f"in {self._timeout:g} s") from None
        except Flaw as flaw:
            raise DensityError(flaw.describe(self._labels, self.variables)) from None
        return self._enclosure(known)

    def enclose_distance(self, attempt: Attempt, known: Interval) -> Enclosure:
        """For a quantity that is zero exactly when the two densities are proportional."""
        p, q = self.densities
        # In two variables it is far quicker to ask SymPy first than to find a tiny upper bound.
        if (p / q).uses and (len(self._ranges) < 2 or self._near_zero() is not _ZERO):
            return self.enclose(attempt, known, self._near_zero)

        def validate(bits: int) -> Interval:
            self.integrate(8)
            return _ZERO

        return self.enclose(validate, known)

    def _near_zero(self) -> Interval | None:
        with precision(8 * self._digits + (64 if has_ode(self.densities) else 4096)):
            looked_at = isinstance(self._integrals, Quadrature) and self._integrals.some_points()
            if differ(self.densities, looked_at or scattered(self._ranges)):
                return None
        return _ZERO if simplify_to_proportional(*self._expressions) else WHOLE

    def _enclosure(self, bounds: Interval) -> Enclosure:
        ends = [end or fm.UNDEFINED for pair in self._ranges for end in pair]
        identity = fm.make("quantity", [*self._inputs, *ends], self._name).digest
        return Enclosure.of(bounds, self._digits, self._name, identity)

    def _short_of_digits(self, bounds: Interval, why: str) -> PrecisionError:
        best = self._enclosure(bounds)
        return PrecisionError(
            f"{self._digits} digits of {self._name} were not reached {why}. "
            f"The best enclosure is {best:.{min(self._digits, 30)}}",
            best,
        )
