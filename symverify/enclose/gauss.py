"""Gauss–Legendre quadrature on one cell, with a proven error bound.

If f is analytic and |f| ≤ M inside the ellipse with foci ±1 and semi-axis sum ρ, the n-point rule
on [−1, 1] errs by at most 64·M / (15·(ρ² − 1)·ρ^(2n−2)) (Trefethen, Approximation Theory and
Approximation Practice, theorem 19.3). In two variables the errors along the two axes add up.
"""

import math
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from flint import acb, arb, ctx

from ..errors import check_time
from ..terms.reals import precision
from .arithmetics import BALLS, BOXES
from .cells import Cell
from .interval import log2

_DEGREES = sorted({2, 3, *(k << i for k in (4, 5, 6) for i in range(13))})
_NARROW, _WIDER = 2.5, [4.0, 8, 24, 256, 2**14, 2**24]  # the values of ρ that are tried
_COLUMNS = (-1, -0.5, 0, 0.5, 1)  # where the ellipse is cut into boxes, in semi-major axes


class Rule(NamedTuple):
    degree: float  # infinite if no rule will do
    errors: tuple[Any, ...] = ()


class Nodes:
    """The rules that one sum has used. Finding a node costs as much as several evaluations."""

    def __init__(self, slack: float) -> None:
        """A rule is reused in place of one that is up to `slack` times shorter."""
        self._bits: dict[int, int] = {}
        self._slack = slack

    def at_least(self, n: int) -> list[tuple[Any, Any]]:
        """Nodes and weights at the current precision or better. More nodes only lower the error."""
        known = [
            k for k, bits in self._bits.items() if n <= k <= self._slack * n and bits >= ctx.prec
        ]
        if known:
            return _legendre(min(known), self._bits[min(known)])
        self._bits[n] = ctx.prec
        return _legendre(n, ctx.prec)


@lru_cache(maxsize=128)
def _legendre(n: int, bits: int) -> list[tuple[Any, Any]]:
    half = []
    with precision(bits):
        for k in range((n + 1) // 2):
            check_time()
            half.append(arb.legendre_p_root(n, k, weight=True))
        return half + [(-x, w) for x, w in half[: n // 2]]


@cache
def _cover(rho: float) -> list[tuple[Any, Any]]:
    """Boxes, with real centres, that cover the upper half of the ellipse.

    The lower half mirrors it, because the integrands are real on the real line.
    """
    with precision(64):
        width, height = ((rho + sign / arb(rho)) / 2 for sign in (1, -1))
        boxes = []
        for left, right in pairwise(_COLUMNS):
            real = (left * width).union(right * width)
            top = height * (1 - arb(min(abs(left), abs(right))) ** 2).sqrt()
            boxes.append((acb(real, top.union(arb(0))), acb(real.mid())))
    return boxes


def _maxima(cell: Cell, axis: int, active: tuple[int, ...], rho: float) -> list[Any] | None:
    """Bounds on the integrands over the ellipse, or None if they may not be analytic there."""
    run = cell.programs.on(BOXES, active)
    lo, hi = cell.box[axis]
    middle, radius = (lo + hi) / 2, (hi - lo) / 2
    others: list[Any] = [None]
    if len(cell.box) == 2:
        a, b = cell.box[1 - axis]
        others = [acb(x.union(y)) for x, y in pairwise(a + (b - a) * k / 4 for k in range(5))]
    rows = []
    for box, centre in _cover(rho):
        z, c = middle + radius * box, middle + radius * centre
        for other in others:
            if other is None:
                row = run(z, c)
            else:
                row = run(other, z, other.mid(), c) if axis else run(z, other, c, other.mid())
            if not all(map(acb.is_finite, row)):
                return None
            rows.append(map(acb.abs_upper, row))
    return [max(column) for column in zip(*rows)]


def choose_rule(cell: Cell, axis: int, active: tuple[int, ...], tolerances: list[Any]) -> Rule:
    """The cheapest rule found along one axis that keeps each error below its tolerance."""
    with precision(cell.bits):
        best: tuple[float, float, list[Any]] = (math.inf, 0, [])
        volume = cell.volume
        on_line = max(log2(cell.sizes[i] / tolerances[i]) for i in active)
        rhos = _WIDER
        while rhos:
            rho, *rhos = rhos
            growth = math.inf  # of the integrands, from the cell to the ellipse, in bits
            if maxima := _maxima(cell, axis, active, rho):
                errors = [m * volume * 32 / (15 * (rho * rho - 1)) for m in maxima]
                excess = max(log2(e / tolerances[i]) for e, i in zip(errors, active))
                degree = 1 + max(0, excess) / (2 * math.log2(rho))
                if degree < best[0]:
                    best, growth = (degree, rho, errors), excess - on_line
            # For a Gaussian, these are the points at which another ellipse starts to pay.
            if growth > on_line / 5 or best[0] < 4:
                rhos = [_NARROW] if rho == _WIDER[0] and growth > 3 * on_line else []
        degree, rho, errors = best
        if degree > _DEGREES[-1]:
            return Rule(math.inf)
        n = next(n for n in _DEGREES if n >= degree)
        return Rule(n, tuple(e / arb(rho) ** (2 * n - 2) for e in errors))


def apply_rules(cell: Cell, active: tuple[int, ...], rules: list[Rule], known: Nodes) -> list[Any]:
    """The quadrature sums at the current precision. They do not include the rules' errors."""
    run = cell.programs.on(BALLS, active)
    axes = []
    for (lo, hi), rule in zip(cell.box, rules):
        middle, radius = (lo + hi) / 2, (hi - lo) / 2
        nodes = known.at_least(int(rule.degree))
        axes.append(([middle + radius * x for x, _ in nodes], [w for _, w in nodes]))

    def weigh(rows: list[Any], weights: list[Any]) -> list[Any]:
        check_time()
        return [sum(map(arb.__mul__, column, weights)) for column in zip(*rows)]

    points, weights = axes[0]
    if len(axes) == 1:
        rows = list(map(run, points))
    else:
        rows = [weigh([run(x, y) for y in axes[1][0]], axes[1][1]) for x in points]
    return [total * cell.volume / 2 ** len(axes) for total in weigh(rows, weights)]
