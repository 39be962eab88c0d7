"""Validated solutions of a scalar ODE dx/dt = f(x, θ) on 0 ≤ t ≤ 1, exact or by Euler's method.

One real trajectory is computed tightly, from the centre of the inputs. All others, real or
complex, are shown to stay within a distance of it. Plain ball arithmetic would inflate that
distance at every step, even where trajectories converge.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from flint import acb, arb, arb_poly, arb_series, ctx

from ..errors import check_time
from ..terms.reals import precision
from . import formula as fm
from .arithmetics import BALLS, BOXES, INTERVALS, Arithmetic, disc
from .calculus import derivative
from .evaluate import Program
from .formula import Formula
from .interval import INFINITY, WHOLE, Interval, log2

_MOST_STEPS = 4000  # beyond this the solution is taken to be out of reach, as at a blow-up


def _either(name: str) -> Any:
    return lambda x: getattr(x, name)()


# Power series in x. Whatever does not depend on x stays a ball.
_SERIES: Arithmetic = {
    **BALLS,
    **{name: _either(name) for name in ("sqrt", "exp", "log", "sin", "cos", "atan", "erfc")},
    "whole_power": lambda x, n: x**n if type(x) is arb_series else BALLS["whole_power"](x, n),
    "root": lambda x, r: (x.log() * arb(r)).exp(),
}


@contextmanager
def _series_length(length: int) -> Iterator[None]:
    before, ctx.cap = ctx.cap, length
    try:
        yield
    finally:
        ctx.cap = before


class _Lost(Exception):
    """No bound holds up to time 1."""


class Trajectory:
    """x(1) as a function of x(0) and the parameters, on balls, boxes and intervals.

    In `field`, variable 0 is the state and the others are the parameters.
    """

    def __init__(self, field: Formula, parameters: int, steps: int | None) -> None:
        self._field, self._arity, self._steps = field, parameters + 1, steps

    def __str__(self) -> str:
        return f"trajectory {self._field.digest} {self._steps}"

    @cached_property
    def _f(self) -> Program:
        return Program([self._field], self._arity)

    @cached_property
    def _slope(self) -> Program:
        return Program([self._field, derivative(self._field, 0)], self._arity)

    @cached_property
    def _slope_alone(self) -> Program:
        return Program([derivative(self._field, 0)], self._arity)

    @cached_property
    def _slopes(self) -> Program:
        slopes = [derivative(self._field, i) for i in range(self._arity)]
        return Program([self._field, *slopes], self._arity)

    def __call__(self, *args: Any) -> Any:
        if type(args[0]) is not Interval:
            return self._enclose(args)
        # Whatever the state does, it moves no faster than f can be.
        crude = args[0] + self._f.on(INTERVALS)(WHOLE, *args[1:])[0]
        if not all(arg.is_finite() for arg in args):
            return crude
        return crude.meet(Interval.of(self._enclose([arg.ball() for arg in args])))

    def _enclose(self, args: Sequence[Any]) -> Any:
        kind = type(args[0])
        centres = [arg.real.mid() for arg in args]
        radii = [abs(arg - centre).upper() for arg, centre in zip(args, centres)]
        bits = min(ctx.prec - 4, max(16, 12 - log2(max(radii))))
        try:
            if not all(arg.is_finite() for arg in args):
                raise _Lost
            with precision(int(bits) + 24):
                parameters = [arg.union(kind(c)) for arg, c in zip(args[1:], centres[1:])]
                walk = self._euler if self._steps else self._flow
                centre, radius = walk(centres, radii, parameters, kind, int(bits))
        except _Lost:
            return disc(kind, arb.nan(), INFINITY)
        return disc(kind, centre, radius)

    def _spread(self, tube: Any, parameters: Sequence[Any], radii: list[Any]) -> tuple[Any, ...]:
        """Over a tube: f, ∂f/∂x, and how far the parameters' radii can move f."""
        f, slope, *rest = self._slopes.on(BOXES if type(tube) is acb else BALLS)(tube, *parameters)
        push = sum((abs(g) * r for g, r in zip(rest, radii[1:])), arb(0)).upper()
        if not (f.is_finite() and slope.is_finite() and push.is_finite()):
            raise _Lost
        return f, slope, push

    def _euler(
        self, centres: list[Any], radii: list[Any], parameters: Sequence[Any], kind: Any, bits: int
    ) -> tuple[Any, Any]:
        """The mean value theorem, applied to each step x + h·f(x, θ)."""
        (x, *theta), radius = centres, radii[0]
        run, h = self._f.on(BALLS), 1 / arb(self._steps)
        if kind is arb and max(radii) < arb(2) ** (12 - bits):
            # So narrow that plain ball arithmetic usually does, and is several times faster.
            y = disc(arb, x, radius)
            for _ in self._counted_steps():
                y += h * run(y, *parameters)[0]
            if y.rad() < arb(2) ** (16 - bits):
                return y.mid(), y.rad()
        for _ in self._counted_steps():
            _, slope, push = self._spread(disc(kind, x, radius), parameters, radii)
            x += h * run(x, *theta)[0]
            radius = (radius * abs(1 + h * slope) + h * push + x.rad()).upper()
            x = x.mid()
        return x, radius

    def _counted_steps(self) -> Iterator[int]:
        for step in range(self._steps or 0):
            if not step & 255:
                check_time()
            yield step

    def _flow(
        self, centres: list[Any], radii: list[Any], parameters: Sequence[Any], kind: Any, bits: int
    ) -> tuple[Any, Any]:
        (x, *theta), radius = centres, radii[0]
        left, reach = arb(1), arb(1)
        for _ in range(_MOST_STEPS):
            check_time()
            (speed,) = self._f.on(BALLS)(x, *theta)
            reach, horizon = self._horizon(x, speed, theta, reach)
            h = _step(left, horizon / _shortening(bits))
            h, radius = self._carry(disc(kind, x, radius), speed, h, parameters, radii)
            x = self._taylor_step(x, speed, theta, h, horizon, bits)
            x, radius, left = x.mid(), (radius + x.rad()).upper(), left - h
            if left.is_zero():
                return x, radius
            if not left.is_exact():
                break
        raise _Lost

    def _horizon(self, x: Any, speed: Any, theta: list[Any], reach: Any) -> tuple[Any, Any]:
        """r and T such that f(x + speed·s)/speed is analytic and within ¾ of 1, for |s| ≤ T.

        That holds if the states stay in a disc of radius r, on which T·|∂f/∂x| ≤ ¾.
        """
        run, theta = self._slope.on(BOXES), list(map(acb, theta))
        for attempt in range(24):
            f, slope = run(disc(acb, x, reach), *theta)
            if not (f.is_finite() and slope.is_finite()):
                reach /= 2
                continue
            # The floors keep both times finite, at an equilibrium and where f is flat.
            by_disc = (reach / (speed.abs_upper() + reach * 2**-20)).lower()
            by_slope = (0.75 / (slope.abs_upper() + 2**-20)).lower()
            balance = float(by_slope / by_disc)  # steers the radius to where the two agree
            reach = (reach * min(max(balance**0.3, 0.5), 2)).mid()
            if (horizon := min(by_disc, by_slope)) > 2**-20 and (balance > 0.25 or attempt > 2):
                return reach, horizon
        raise _Lost

    def _carry(
        self, start: Any, speed: Any, h: Any, parameters: Sequence[Any], radii: list[Any]
    ) -> tuple[Any, Any]:
        """A step length, and the distance from the central trajectory after that step.

        If start + [0, h]·f(tube) lies in the tube, every trajectory stays in it (Picard). Their
        distance d then obeys d′ ≤ max Re(∂f/∂x)·d + push (Grönwall).
        """
        radius = start.real.rad()
        for _ in range(8):
            times = arb(0).union(h)
            tube = _inflated(start + times * speed, start)
            for _ in range(3):
                f, slope, push = self._spread(tube, parameters, radii)
                reached = start + times * f
                if tube.contains(reached):
                    _, slope, push = self._spread(reached, parameters, radii)
                    growth = (slope.real.upper() * h).exp().upper()
                    return h, (radius * growth + push * h * max(growth, arb(1))).upper()
                tube = _inflated(reached, start)
            h = _step(h, h / 2)
        raise _Lost

    def _taylor_step(
        self, x: Any, speed: Any, theta: list[Any], h: Any, horizon: Any, bits: int
    ) -> Any:
        """The solution after time h, which is x + speed·s for some s.

        With g(s) = f(x + speed·s)/speed, reaching s takes the time ∫ds/g. Its Taylor series is
        far cheaper than that of the solution itself. Up to the horizon ¼ ≤ |g| < 2, which gives
        Cauchy's bound on the rest of the series, and the error in s from that in the time.
        """
        ratio = float(h / horizon)
        order = math.ceil((bits + 4) / -math.log2(math.expm1(0.75 * ratio) / 0.75)) + 1
        with _series_length(order + 1):
            # In units of h, and from the slope, because the speed may be too small to divide by.
            slope = self._slope_alone.on(_SERIES)(arb_series([x, speed * h]), *theta)[0]
            pace = arb_poly((1 + (arb_series([h]) * slope).integral()).inv().coeffs()[:order])
        time, s = pace.integral() - 1, arb(1)
        for _ in range(bits.bit_length()):
            s = (s - time(s) / pace(s)).mid()
        ratio = abs(s) * h / horizon
        s += arb(0, (2 * (abs(time(s)) + 4 * abs(s) * ratio**order / (1 - ratio))).upper())
        if not (ratio < 1 and abs(s) * h < horizon):
            raise _Lost
        return x + speed * h * s


def has_ode(roots: Iterable[Formula]) -> bool:
    """Whether every evaluation solves an ODE, which costs a thousand times as much as without."""
    return any(f.uses and isinstance(f.data, Trajectory) for f in fm.walk(roots))


def _step(left: Any, longest: Any) -> Any:
    """About an equal share of the time left, with few bits so that what remains stays exact."""
    share = float(left) / math.ceil(float(left / longest))
    mantissa, exponent = math.frexp(share)
    return min(left, arb(math.ldexp(math.ceil(32 * mantissa), exponent - 5)))


def _shortening(bits: int) -> float:
    """Shorter steps need fewer terms, and a series of n terms costs about n²."""
    return max(2.5, bits / 40)


def _inflated(reached: Any, start: Any) -> Any:
    slack = (abs(reached - start.mid()).upper() - start.real.rad()) / 4 + start.real.rad() / 64
    return reached + disc(type(reached), arb(0), abs(slack).upper() + 2**-60)
