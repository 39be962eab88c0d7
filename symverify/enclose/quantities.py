"""Distances between densities, and their evidence and means, to a given number of digits."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sympy as sp
from flint import arb

from ..errors import OutOfTime, check_time, time_limit
from ..language.nodes import expression
from ..terms.reals import precision
from . import distributions
from . import formula as fm
from .cells import log2
from .enclosure import Enclosure
from .evaluate import BALLS, Program, value
from .failures import DensityError, Flaw, PrecisionError, Undefined
from .formula import Formula
from .integrals import integrals
from .interval import INFINITY, WHOLE, Interval
from .quadrature import Quadrature, Yardstick
from .reading import Between, Reader, decimal, read_ranges

MAX_DIGITS = 10_000
_UNIT, _POSITIVE = Interval(arb(0), arb(1)), Interval(arb(0), INFINITY)


class _Stalled(Exception):
    """More bits do not help, because the input is itself known to few digits."""


class _Task:
    """The densities and ranges of one call, and the search for a precision that is enough."""

    def __init__(
        self, name: str, densities: Sequence[Any], ranges: Sequence[Any], digits: int
    ) -> None:
        if not isinstance(digits, int | sp.Integer) or not 0 < digits <= MAX_DIGITS:
            raise ValueError(
                f"digits must be a whole number from 1 to {MAX_DIGITS}, got {digits!r}"
            )
        self.name, self.digits = name, int(digits)
        found = [distributions.distribution(d) for d in densities]
        if densities and not ranges:
            if not all(found):
                raise TypeError("give the range of each variable, as in (x, -sympy.oo, sympy.oo)")
            count = len(distributions.sides(found[0]))
            names = ["x"] if count == 1 else [f"x{i + 1}" for i in range(count)]
            ranges = [(sp.Dummy(name, real=True), -sp.oo, sp.oo) for name in names]
        self.variables, self.ranges = read_ranges(ranges)
        self.expressions = [
            distributions.density(d, self.variables) if d else expression(given)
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
            label = [*self.labels, f"the integrand of {self.name}"][
                min(flaw.index, len(self.labels))
            ]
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
        if not timeout > 0:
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
        if not (p / q).uses:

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
        with precision(8 * self.digits + (64 if fm.has_call(self.formulas) else 4096)):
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


def _root(f: Formula) -> Formula:
    return fm.power(fm.absolute(f), fm.HALF)


def hellinger(p: Any, q: Any, *ranges: Any, digits: int = 50, timeout: float = 120) -> Enclosure:
    """The Hellinger distance D, with D² = ½∫(√p − √q)² once p and q are normalised.

    `p` and `q` are unnormalised SymPy densities or `sympy.stats` distributions, and each range is
    `(x, a, b)`. The result contains D and has a relative width of at most 10^−digits.

    >>> x = sp.Symbol("x", real=True)
    >>> hellinger(x**48 * (1 - x) ** 52, x**5, (x, 0, 1), digits=10)
    [0.893464079712, 0.893464079713]
    >>> hellinger(1 / x, 1, (x, 0, 1))
    Traceback (most recent call last):
    symverify.enclose.failures.DensityError: the density p is not integrable near x = 0
    """
    task = _Task("D_H", (p, q), ranges, digits)
    overlap = fm.mul(map(_root, task.formulas))

    def attempt(bits: int) -> Interval:
        first, second, both = task.integrals([overlap], [(0, 1)]).enclose(bits)
        return Interval.of(1 - both / (first * second).sqrt()).meet(_UNIT) ** fm.HALF

    return task.distance(attempt, _UNIT, timeout)


def kl_divergence(
    p: Any, q: Any, *ranges: Any, digits: int = 50, timeout: float = 120
) -> Enclosure:
    """∫ p·log(p/q), once p and q are normalised. The arguments are those of `hellinger`.

    >>> x = sp.Symbol("x", real=True)
    >>> kl_divergence(sp.exp(-x), sp.exp(-2 * x), (x, 0, sp.oo), digits=10)  # 1 − log 2
    [0.306852819440, 0.306852819441]
    """
    task = _Task("D_KL", (p, q), ranges, digits)
    p, q = task.formulas
    integrand = p * (fm.log(fm.absolute(p)) - fm.log(fm.absolute(q)))

    def attempt(bits: int) -> Interval:
        try:
            first, second, total = task.integrals([integrand], [(0,)]).enclose(bits)
        except Undefined as flaw:
            if flaw.index == 2:
                flaw.index, flaw.complaint = 1, "is zero where p is not, which makes D_KL infinite,"
            raise
        return Interval.of(total / first - (first / second).log())

    return task.distance(attempt, _POSITIVE, timeout)


def total_variation(
    p: Any, q: Any, *ranges: Any, digits: int = 50, timeout: float = 120
) -> Enclosure:
    """½∫|p − q|, once p and q are normalised. The arguments are those of `hellinger`.

    >>> x = sp.Symbol("x", real=True)
    >>> total_variation(x, x**3, (x, 0, 1), digits=3)  # 1/4
    [0.24999, 0.25001]
    """
    task = _Task("D_TV", (p, q), ranges, digits)
    p, q = task.formulas
    (f, g), (h, k) = map(fm.split_exponential, task.formulas)

    def attempt(bits: int) -> Interval:
        first, second = task.integrals([], []).enclose(bits)
        if not (first > 0 and second > 0):
            return _UNIT
        # The distance is P(A) − Q(A) on A = {p/q > first/second}. Moving that threshold by a
        # factor 1 + ε loses at most ε, and moves it off any stretch where p/q is constant.
        level = ((first / second).log().upper() + arb(2) ** -bits).upper()
        slip = (level - (first / second).log()).expm1()
        gap = g - k - fm.number(level.fmpq())
        test = f * fm.exp(gap) - h
        if not (f / h).uses and f is not fm.ZERO:
            test = gap + fm.log(f / h)
        inside = [fm.select(test, density, fm.ZERO) for density in (p, q)]
        *_, p_inside, q_inside = task.integrals(inside, [(0,), (1,)]).enclose(bits)
        least = p_inside / first - q_inside / second
        return Interval(least, least + slip)

    return task.distance(attempt, _UNIT, timeout)


def evidence(p: Any, *ranges: Any, digits: int = 50, timeout: float = 120) -> Enclosure:
    """Z = ∫ p, for an unnormalised density such as likelihood times prior.

    >>> x = sp.Symbol("x", real=True)
    >>> evidence(sp.exp(-(x**4)), (x, -sp.oo, sp.oo), digits=10)
    [1.81280495411, 1.81280495412]
    """
    task = _Task("Z", (p,), ranges, digits)

    def attempt(bits: int) -> Interval:
        return Interval.of(*task.integrals([], []).enclose(bits))

    return task.refine(attempt, _POSITIVE, timeout, lambda: None)


def posterior_mean(
    p: Any, *ranges: Any, of: Any = None, digits: int = 50, timeout: float = 120
) -> Enclosure:
    """The mean of `of` under the unnormalised density p. In one variable, `of` defaults to it.

    A mean that cannot be told from zero comes back with both bounds within 10^−digits of it.

    >>> x = sp.Symbol("x", real=True)
    >>> posterior_mean(x**48 * (1 - x) ** 52, (x, 0, 1), digits=10)  # 49/102
    [0.480392156862, 0.480392156863]
    """
    task = _Task("mean", (p,), ranges, digits)
    if of is None and len(task.variables) > 1:
        raise TypeError(f"say of what the mean is wanted, as in of={task.variables[0]}")
    task.formulas.append(task.read(task.variables[0] if of is None else expression(of), "`of`"))
    integrand = fm.mul(task.formulas)

    def attempt(bits: int) -> Interval:
        mass, total = task.integrals([integrand], [(1,)]).enclose(bits)
        return Interval.of(total / mass)

    return task.refine(attempt, WHOLE, timeout)


def value_of(constant: Any, *, digits: int = 50, timeout: float = 120) -> Enclosure:
    """The value of an expression with no free symbols, which may hold `flow` and `euler`.

    >>> value_of(sp.gamma(sp.Rational(1, 3)), digits=10)
    [2.67893853470, 2.67893853471]
    """
    task = _Task("c", (), (), digits)
    task.formulas.append(task.read(expression(constant), "the constant"))
    return task.refine(lambda bits: Interval.of(value(task.formulas[0])), WHOLE, timeout)
