"""Distances between densities, and their evidence and means, to a given number of digits."""

from typing import Any

from flint import arb

from . import formula as fm
from .enclosure import Enclosure
from .evaluate import value
from .failures import Undefined
from .formula import Formula
from .interval import INFINITY, WHOLE, Interval
from .task import Task

_UNIT, _POSITIVE = Interval(arb(0), arb(1)), Interval(arb(0), INFINITY)


def _root(f: Formula) -> Formula:
    return fm.power(fm.absolute(f), fm.HALF)


def hellinger(p: Any, q: Any, *ranges: Any, digits: int = 50, timeout: float = 120) -> Enclosure:
    """The Hellinger distance D, with D² = ½∫(√p − √q)² once p and q are normalised.

    `p` and `q` are unnormalised SymPy densities or `sympy.stats` distributions, and each range is
    `(x, a, b)`. The result contains D and has a relative width of at most 10^−digits.

    >>> import sympy as sp, symverify as sv
    >>> x = sp.Symbol("x", real=True)
    >>> sv.hellinger(x**48 * (1 - x) ** 52, x**5, (x, 0, 1), digits=10)
    [0.893464079712, 0.893464079713]
    >>> sv.hellinger(1 / x, 1, (x, 0, 1))
    Traceback (most recent call last):
    symverify.enclose.failures.DensityError: the density p is not integrable near x = 0
    """
    task = Task("D_H", (p, q), ranges, digits, timeout)
    overlap = fm.mul(map(_root, task.densities))

    def attempt(bits: int) -> Interval:
        try:
            first, second, both = task.integrate(bits, (overlap, (0, 1)))
        except Undefined as flaw:
            if flaw.index == 2:  # it is defined wherever p and q are, so rounding is to blame
                flaw.complaint = "cannot be bounded"
            raise
        return Interval.of(1 - both / (first * second).sqrt()).meet(_UNIT) ** fm.HALF

    return task.enclose_distance(attempt, _UNIT)


def kl_divergence(
    p: Any, q: Any, *ranges: Any, digits: int = 50, timeout: float = 120
) -> Enclosure:
    """∫ p·log(p/q), once p and q are normalised. The arguments are those of `hellinger`.

    >>> import sympy as sp, symverify as sv
    >>> x = sp.Symbol("x", real=True)
    >>> sv.kl_divergence(sp.exp(-x), sp.exp(-2 * x), (x, 0, sp.oo), digits=10)  # 1 − log 2
    [0.306852819440, 0.306852819441]
    """
    task = Task("D_KL", (p, q), ranges, digits, timeout)
    p, q = task.densities
    integrand = p * (fm.log(fm.absolute(p)) - fm.log(fm.absolute(q)))

    def attempt(bits: int) -> Interval:
        try:
            first, second, total = task.integrate(bits, (integrand, (0,)))
        except Undefined as flaw:
            if flaw.index == 2:
                flaw.index, flaw.complaint = 1, "is zero where p is not, which makes D_KL infinite,"
            raise
        return Interval.of(total / first - (first / second).log())

    return task.enclose_distance(attempt, _POSITIVE)


def total_variation(
    p: Any, q: Any, *ranges: Any, digits: int = 50, timeout: float = 120
) -> Enclosure:
    """½∫|p − q|, once p and q are normalised. The arguments are those of `hellinger`.

    >>> import sympy as sp, symverify as sv
    >>> x = sp.Symbol("x", real=True)
    >>> sv.total_variation(x, x**3, (x, 0, 1), digits=3)  # 1/4
    [0.24999, 0.25001]
    """
    task = Task("D_TV", (p, q), ranges, digits, timeout)
    (f, g), (h, k) = map(fm.split_exponential, task.densities)

    def attempt(bits: int) -> Interval:
        first, second = task.integrate(bits)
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
        inside = [(fm.select(test, p, fm.ZERO), (i,)) for i, p in enumerate(task.densities)]
        *_, p_inside, q_inside = task.integrate(bits, *inside)
        least = p_inside / first - q_inside / second
        return Interval(least, least + slip)

    return task.enclose_distance(attempt, _UNIT)


def evidence(p: Any, *ranges: Any, digits: int = 50, timeout: float = 120) -> Enclosure:
    """Z = ∫ p, for an unnormalised density such as likelihood times prior.

    >>> import sympy as sp, symverify as sv
    >>> x = sp.Symbol("x", real=True)
    >>> sv.evidence(sp.exp(-(x**4)), (x, -sp.oo, sp.oo), digits=10)
    [1.81280495411, 1.81280495412]
    """
    task = Task("Z", (p,), ranges, digits, timeout)

    def attempt(bits: int) -> Interval:
        return Interval.of(*task.integrate(bits))

    return task.enclose(attempt, _POSITIVE, near_zero=lambda: None)


def posterior_mean(
    p: Any, *ranges: Any, of: Any = None, digits: int = 50, timeout: float = 120
) -> Enclosure:
    """The mean of `of` under the unnormalised density p. In one variable, `of` defaults to it.

    A mean that cannot be told from zero comes back with both bounds within 10^−digits of it.

    >>> import sympy as sp, symverify as sv
    >>> x = sp.Symbol("x", real=True)
    >>> sv.posterior_mean(x**48 * (1 - x) ** 52, (x, 0, 1), digits=10)  # 49/102
    [0.480392156862, 0.480392156863]
    """
    task = Task("mean", (p,), ranges, digits, timeout)
    if of is None and len(task.variables) > 1:
        raise TypeError(f"say of what the mean is wanted, as in of={task.variables[0]}")
    integrand = task.densities[0] * task.read(task.variables[0] if of is None else of, "`of`")

    def attempt(bits: int) -> Interval:
        mass, total = task.integrate(bits, (integrand, (1,)))
        return Interval.of(total / mass)

    return task.enclose(attempt, WHOLE)


def value_of(constant: Any, *, digits: int = 50, timeout: float = 120) -> Enclosure:
    """The value of an expression with no free symbols, which may hold `flow` and `euler`.

    >>> import sympy as sp, symverify as sv
    >>> sv.value_of(sp.gamma(sp.Rational(1, 3)), digits=10)
    [2.67893853470, 2.67893853471]
    """
    task = Task("c", (), (), digits, timeout)
    formula = task.read(constant, "the constant")
    return task.enclose(lambda bits: Interval.of(value(formula)), WHOLE)
