"""Adaptive integration of several integrands at once, in one or two variables."""

import heapq
import math
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import count
from typing import Any

from flint import arb, fmpq

from ..errors import OutOfTime, check_time
from ..terms.reals import precision
from . import formula as fm
from .cells import Cell, first_cells, log2
from .failures import Negative, Unbounded, Vanishing
from .formula import Formula
from .gauss import apply_rules, choose_rule
from .pieces import Range, decompose

Yardstick = tuple[int, ...]


class Quadrature:
    """The first `densities` integrands must be densities.

    The error allowed in integral i is relative to the geometric mean of the masses of the
    integrands named by `yardsticks[i]`.
    """

    def __init__(
        self,
        integrands: Sequence[Formula],
        ranges: Sequence[Range],
        yardsticks: Sequence[Yardstick],
        densities: int,
    ) -> None:
        self._integrands, self._ranges = integrands, ranges
        self._yardsticks, self._densities = yardsticks, densities
        self._cuts: list[list[Formula]] = [[] for _ in ranges]
        self._cells: list[Cell] = []
        self._masses: dict[int, Any] = {}
        self.visited: list[Cell] = []  # the cells of the last sum

    def enclose(self, bits: int) -> list[Any]:
        """Balls around the integrals. If time runs out they are wider than asked, but valid."""
        while True:
            try:
                if not self._masses:
                    self._survey()
                return self._sum(bits)
            except Unbounded as flaw:
                # A singular point that no polynomial gave away, such as that of 1/√|sin x|.
                guesses = [(cuts, _simple(x)) for cuts, x in zip(self._cuts, flaw.place)]
                new = [(cuts, c) for cuts, c in guesses if c and c not in cuts]
                if not new:
                    raise
                for cuts, c in new:
                    cuts.append(c)
                self._masses = {}

    def _survey(self) -> None:
        pieces = decompose(self._integrands, self._ranges, self._cuts)
        self._cells = [cell for piece in pieces for cell in first_cells(piece, self._densities)]
        for index in range(self._densities):
            self._look_for_negative(index)
        self._masses = {i: self._mass(i) for i in sorted(set().union(*self._yardsticks))}

    def _look_for_negative(self, index: int, budget: int = 300) -> None:
        """Also where the mass is negligible. Elsewhere `_integrate` would notice in any case."""
        queue = deque(self._cells)
        while queue and budget:
            cell = queue.popleft()
            if (
                cell.bounds[index].lo < 0
                and not cell.programs.piece.integrands[index].is_nonnegative
            ):
                if cell.bounds[index].hi < 0:
                    raise Negative(index, cell.place())
                if cell.depth < (3 if cell.is_tail else 64):
                    queue += cell.split(index)
                    budget -= 1

    def _mass(self, index: int) -> Any:
        """A lower bound on ∫|f| that is not far off. Finding it finds the highest peak."""
        heap: list[Any] = []
        order, least = count(), arb(0)
        cells: Sequence[Cell] = self._cells
        while True:
            for cell in cells:
                least = max(least, abs(cell.bounds[index]).lo)
                heapq.heappush(heap, (-cell.sizes[index], -cell.depth, next(order), cell))
            if not heap or heap[0][-1].sizes[index] <= least * 4096:
                break
            cells = heapq.heappop(heap)[-1].split(index)
        if index < self._densities and least.is_zero():
            raise Vanishing(index)
        return least

    def _sum(self, bits: int) -> list[Any]:
        with precision(bits + 64):
            tolerances = [
                math.prod(self._masses[i] for i in names).root(len(names)) / arb(2) ** bits
                for names in self._yardsticks
            ]
            tolerances = [t.mid() if t > 0 else arb(2) ** -bits for t in tolerances]
            totals = [arb(0)] * len(tolerances)
            heap: list[Any] = []
            order = count()
            self.visited = []

            def settle(cell: Cell, values: dict[int, Any]) -> None:
                self.visited.append(cell)
                for i, bound in enumerate(cell.bounds):
                    totals[i] += values[i] if i in values else bound.ball()

            def push(cell: Cell) -> None:
                excess = _excess(cell, tolerances)
                if max(excess) <= 0:
                    settle(cell, {})
                else:
                    heapq.heappush(heap, (-max(excess), -cell.depth, next(order), cell, excess))

            for cell in self._cells:
                push(cell)
            with suppress(OutOfTime):
                while heap:
                    check_time()
                    cell, excess = heap[0][-2:]
                    outcome = self._integrate(cell, excess, tolerances, bits)
                    heapq.heappop(heap)
                    if isinstance(outcome, dict):
                        settle(cell, outcome)
                    else:
                        for child in outcome:
                            push(child)
            for entry in heap:
                settle(entry[-2], {})
        return totals

    def _integrate(
        self, cell: Cell, excess: list[float], tolerances: list[Any], bits: int
    ) -> dict[int, Any] | tuple[Cell, Cell]:
        """The integrals that crude bounds do not settle, or else the cell's two halves."""
        worst = excess.index(max(excess))
        if cell.is_tail or not cell.sizes[worst].is_finite():
            return cell.split(worst)
        if len(cell.box) == 1:
            halves = cell.split(worst)
            if any(max(_excess(half, tolerances)) <= 0 for half in halves):
                return halves
        active = tuple(i for i, e in enumerate(excess) if e > 0)
        limit = bits * 0.42 + 8 if len(cell.box) == 1 else bits * 0.3 + 14
        rules = [choose_rule(cell, axis, active, tolerances) for axis in range(len(cell.box))]
        too_long = [axis for axis, rule in enumerate(rules) if rule.degree > limit]
        if too_long:
            return cell.split(worst, too_long[0] if len(too_long) == 1 else None)
        # Few distinct precisions, because each needs its own nodes.
        step = 64 * (1 + bits // 512)
        needed = min(max(excess), bits + 16) + cell.bits - 112
        for factor in (1, 2, 4, 16):
            with precision(step * math.ceil(max(needed, bits / 2) * factor / step)):
                sums = apply_rules(cell, active, rules)
            if all(
                s.rad() < tolerances[i] or s.rel_accuracy_bits() > bits
                for i, s in zip(active, sums)
            ):
                break
        values = {}
        for i, total, *errors in zip(active, sums, *(rule.errors for rule in rules)):
            values[i] = total + arb(0, sum(errors).upper())
            if values[i] < 0 and i < self._densities:
                raise Negative(i, cell.place())
        return values


def _excess(cell: Cell, tolerances: list[Any]) -> list[float]:
    """By how many bits each crude bound is too wide."""
    widths = (bound.hi - bound.lo for bound in cell.bounds)
    return [0 if w <= t else log2(w / t) for w, t in zip(widths, tolerances)]


def _simple(x: Any) -> Formula | None:
    """A short rational, or one times π, that agrees with `x` to about 30 digits."""
    with precision(256):
        for unit, size in ((fm.ONE, arb(1)), (fm.PI, arb.pi())):
            if not abs(x) < 2**64:
                return None
            ratio = (x / size).mid()
            exact = (ratio if abs(ratio) > 2**-200 else arb(0)).fmpq()
            guess = Fraction(int(exact.p), int(exact.q)).limit_denominator(10**9)
            if abs(ratio - (rational := fmpq(guess.numerator, guess.denominator))) < 2**-100:
                return fm.scaled(rational, unit)
    return None
