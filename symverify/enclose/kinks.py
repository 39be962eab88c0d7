"""Kinks that no formula locates, such as those of |sin x − x/2|, found by Newton's method."""

from typing import Any

from flint import arb

from ..terms.reals import precision
from .arithmetics import BALLS, INTERVALS
from .cells import Cell
from .evaluate import Program
from .interval import Interval


def split_at_kink(cell: Cell, bits: int) -> list[Cell]:
    """The cell with one test decided, or nothing if none can be decided yet.

    A monotone test has one sign on each side of its root. The root is left in a sliver, 2^−bits
    of the cell wide, for which a crude bound is enough.
    """
    ((lo, hi),) = cell.box
    for test, program in cell.programs.kinks.items():
        with precision(cell.bits):
            values, slopes = program.on(INTERVALS)(Interval(lo, hi))
        if values.lo > 0 or values.hi <= 0:
            return [Cell(cell.programs.resolved(test, values.lo > 0), cell.box, cell)]
        if not (values.is_finite() and slopes.is_finite() and abs(slopes).lo > 0):
            continue
        with precision(cell.bits + bits + 16):
            sliver = bracket(program, lo, hi, slopes.lo > 0, (hi - lo) * arb(2) ** (-bits - 8))
        if sliver and sliver != (lo, hi):
            a, b = sliver
            sides = [(lo, a, slopes.hi < 0), (b, hi, slopes.lo > 0)]
            parts = [
                Cell(cell.programs.resolved(test, is_positive), ((start, end),), cell)
                for start, end, is_positive in sides
                if start < end
            ]
            if a < b:
                parts.append(Cell(cell.programs, (sliver,), cell))
                parts[-1].extra_bits += bits
            return parts
    return []


def bracket(
    program: Program, lo: Any, hi: Any, is_rising: bool, width: Any
) -> tuple[Any, Any] | None:
    """a ≤ b in [lo, hi]. The root is right of a unless a = lo, and left of b unless b = hi."""
    run, direction = program.on(BALLS), 1 if is_rising else -1
    if run(lo)[0] * direction > 0:
        return lo, lo
    if run(hi)[0] * direction < 0:
        return hi, hi
    x = ((lo + hi) / 2).mid()
    for _ in range(24):
        y, slope = run(x)
        step = y / slope
        if not step.is_finite():
            return None
        x = min(max((x - step).mid(), lo), hi)
        if abs(step) < width / 4:
            a, b = max((x - width).mid(), lo), min((x + width).mid(), hi)
            is_left = a == lo or run(a)[0] * direction < 0
            return (a, b) if is_left and (b == hi or run(b)[0] * direction > 0) else None
    return None
