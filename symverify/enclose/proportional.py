"""Whether two densities differ by a constant factor, which no finite precision can show."""

from collections.abc import Sequence
from typing import Any

import sympy as sp
from flint import arb

from .arithmetics import BALLS
from .constants import decimal
from .evaluate import Program, value
from .formula import Formula
from .pieces import Range


def differ(densities: Sequence[Formula], points: Sequence[Sequence[Any]]) -> bool:
    """Whether p/q certainly takes two values at these points."""
    run = Program(densities, len(points[0])).on(BALLS)
    pairs = [run(*(x.mid() for x in point)) for point in points]
    a, b = next((pair for pair in pairs if pair[0] > 0), pairs[0])
    return any(p * b != q * a for p, q in pairs)


def simplify_to_proportional(p: Any, q: Any) -> bool:
    ratio = sp.simplify(decimal(p) / decimal(q))
    return bool(ratio.is_number and ratio.is_finite)


def scattered(ranges: Sequence[Range]) -> list[list[Any]]:
    """A few points inside the ranges, with no pattern that a formula might share."""
    return [
        [_within(arb(k * (axis + 2) ** 0.5001 % 1), *ends) for axis, ends in enumerate(ranges)]
        for k in range(1, 9)
    ]


def _within(t: Any, a: Formula | None, b: Formula | None) -> Any:
    if a and b:
        return value(a) + t * value(b - a)
    return value(a) + t if a else value(b) - t if b else t
