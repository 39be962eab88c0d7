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
from .cells import Cell, log2
from .evaluate import BALLS, BOXES

_DEGREES = sorted({2, 3, *(k << i for k in (4, 5, 6) for i in range(13))})
_RHOS = (2, 3, 5, 10, 32, 256, 2**14, 2**28)
_COLUMNS = (-1, -0.5, 0, 0.5, 1)  # where the ellipse is cut into boxes, in semi-major axes


class Rule(NamedTuple):
    degree: float  # infinite if no rule will do
    errors: tuple[Any, ...] = ()


@lru_cache(maxsize=128)
def _nodes(n: int, bits: int) -> list[tuple[Any, Any]]:
    half = []
    for k in range((n + 1) // 2):
        check_time()
        half.append(arb.legendre_p_root(n, k, weight=True))
    return half + [(-x, w) for x, w in half[: n // 2]]


@cache
def _cover(rho: int) -> list[tuple[Any, Any]]:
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


def _maxima(cell: Cell, axis: int, active: tuple[int, ...], rho: int) -> list[Any] | None:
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
        best: tuple[float, int, list[Any]] = (math.inf, 0, [])
        volume = cell.volume

        def attempt(rho: int) -> bool:
            nonlocal best
            if (maxima := _maxima(cell, axis, active, rho)) is None:
                return False
            errors = [m * volume * 32 / (15 * (rho * rho - 1)) for m in maxima]
            excess = max(log2(e / tolerances[i]) for e, i in zip(errors, active))
            degree = 1 + max(0, excess) / (2 * math.log2(rho))
            is_better = degree < best[0]
            best = (degree, rho, errors) if is_better else best
            return is_better

        if not (attempt(_RHOS[2]) and attempt(_RHOS[3])):
            all(map(attempt, _RHOS[1::-1]))
        else:
            all(attempt(rho) and best[0] > 3 for rho in _RHOS[4:])
        degree, rho, errors = best
        if degree > _DEGREES[-1]:
            return Rule(math.inf)
        n = next(n for n in _DEGREES if n >= degree)
        return Rule(n, tuple(e / arb(rho) ** (2 * n - 2) for e in errors))


def apply_rules(cell: Cell, active: tuple[int, ...], rules: list[Rule]) -> list[Any]:
    """The quadrature sums at the current precision. They do not include the rules' errors."""
    run = cell.programs.on(BALLS, active)
    axes = []
    for (lo, hi), rule in zip(cell.box, rules):
        middle, radius = (lo + hi) / 2, (hi - lo) / 2
        nodes = _nodes(int(rule.degree), ctx.prec)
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
