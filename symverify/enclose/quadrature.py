"""Adaptive integration of several integrands at once, in one or two variables."""

import heapq
import math
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import Any

from flint import arb

from ..errors import OutOfTime, check_time
from ..terms.reals import precision
from .cells import BASE_BITS, Cell, first_cells
from .decompose import decompose
from .failures import Negative, Unbounded, Vanishing
from .formula import Formula
from .gauss import Nodes, apply_rules, choose_rule
from .interval import log2
from .kinks import split_at_kink
from .pieces import Range
from .poles import exact_pole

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
        self._pieces = decompose(integrands, ranges, self._cuts)
        self._cells: list[Cell] = []
        self._masses: dict[int, Any] = {}
        self._visited: list[Cell] = []  # the cells of the last sum

    def enclose(self, bits: int) -> list[Any]:
        """Balls around the integrals. If time runs out they are wider than asked, but valid."""
        while True:
            try:
                if not self._masses:
                    self._survey()
                return self._sum(bits)
            except Unbounded as flaw:
                poles = [exact_pole(self._integrands, x) for x in flaw.place]
                new = [(cuts, c) for cuts, c in zip(self._cuts, poles) if c and c not in cuts]
                if not new:
                    raise
                for cuts, c in new:
                    cuts.append(c)
                self._pieces = decompose(self._integrands, self._ranges, self._cuts)
                self._masses = {}

    def some_points(self) -> list[list[Any]]:
        """Where the last sum looked, in the original variables."""
        cells = [cell for cell in self._visited if not cell.is_tail]
        return [cell.place() for cell in cells[:: 1 + len(cells) // 64]]

    def _survey(self) -> None:
        self._cells = [c for piece in self._pieces for c in first_cells(piece, self._densities)]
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
            if not heap or heap[0][-1].sizes[index] <= least * 2**16:
                break
            top = heapq.heappop(heap)[-1]
            cells = top.split(index)
            # An expression such as sin² + cos² − 1 has no bound that shows it to be zero.
            is_stuck = least.is_zero() and len(heap) == 500 and top.depth < 24
            if is_stuck and all(entry[-1].is_lost_in_rounding(index) for entry in heap[::16]):
                break
        if index < self._densities and least.is_zero():
            raise Vanishing(index)
        return least

    def _tolerances(self, bits: int) -> list[Any]:
        masses = [
            math.prod((self._masses[i] for i in names), start=arb(1)).root(len(names))
            for names in self._yardsticks
        ]
        return [((mass if mass > 0 else 1) / arb(2) ** bits).mid() for mass in masses]

    def _sum(self, bits: int) -> list[Any]:
        with precision(bits + 64):
            tolerances = self._tolerances(bits)
            totals = [arb(0)] * len(tolerances)
            heap: list[Any] = []
            order = count()
            self._visited = []
            self._nodes = Nodes(slack=1 if len(self._ranges) > 1 else 1.7 if bits < 400 else 3)

            def settle(cell: Cell, values: dict[int, Any]) -> None:
                self._visited.append(cell)
                for i, bound in enumerate(cell.bounds):
                    totals[i] += values[i] if i in values else bound.ball()
                # The heaviest cells come first, and soon show the masses better than the survey.
                heavier = {
                    i: m
                    for i in values
                    if (m := totals[i].abs_lower()) > 2 * self._masses.get(i, m)
                }
                if heavier:
                    self._masses |= heavier
                    tolerances[:] = self._tolerances(bits)

            def push(cell: Cell) -> None:
                excess = _excess(cell, tolerances)
                if max(excess) <= 0:
                    settle(cell, {})
                else:
                    heapq.heappush(heap, (-max(excess), -cell.depth, next(order), cell))

            for cell in self._cells:
                push(cell)
            with suppress(OutOfTime):
                while heap:
                    check_time()
                    cell = heap[0][-1]
                    outcome = self._integrate(cell, tolerances, bits)
                    heapq.heappop(heap)
                    if isinstance(outcome, dict):
                        settle(cell, outcome)
                    else:
                        for child in outcome:
                            push(child)
            for entry in heap:
                settle(entry[-1], {})
        return totals

    def _integrate(
        self, cell: Cell, tolerances: list[Any], bits: int
    ) -> dict[int, Any] | Sequence[Cell]:
        """The integrals that crude bounds do not settle, or else the cell's two halves."""
        excess = _excess(cell, tolerances)
        worst = excess.index(max(excess))
        if excess[worst] <= 0:
            return {}
        if cell.is_tail or not cell.sizes[worst].is_finite():
            return cell.split(worst)
        if len(cell.box) == 1:
            if parts := split_at_kink(cell, int(min(max(excess), bits + 16))):
                return parts
            # One half may be negligible, if the integrands come near zero.
            if all(abs(bound).lo <= t for bound, t in zip(cell.bounds, tolerances)):
                halves = cell.split(worst)
                if any(max(_excess(half, tolerances)) <= 0 for half in halves):
                    return halves
        active = tuple(i for i, e in enumerate(excess) if e > 0)
        limit = min(bits * 0.45 + 8, bits * 0.15 + 70) if len(cell.box) == 1 else bits * 0.3 + 26
        rules = [choose_rule(cell, axis, active, tolerances) for axis in range(len(cell.box))]
        too_long = [axis for axis, rule in enumerate(rules) if rule.degree > limit]
        if too_long:
            return cell.split(worst, too_long[0] if len(too_long) == 1 else None)
        # Few distinct precisions, because each needs its own nodes. Only an ODE costs more.
        step, least = (8, 16) if cell.programs.has_ode else (32 * (1 + bits // 160), bits / 2)
        needed = max(least, min(max(excess), bits + 16) + cell.bits - BASE_BITS + 12)
        for factor in (1, 2, 4, 16):
            with precision(step * math.ceil(needed * factor / step)):
                sums = apply_rules(cell, active, rules, self._nodes)
            if all(
                s.rad() < tolerances[i] or s.rel_accuracy_bits() > bits
                for i, s in zip(active, sums)
            ):
                break
        values = {}
        for i, total, *errors in zip(active, sums, *(rule.errors for rule in rules)):
            values[i] = total + arb(0, sum(errors, arb(0)).upper())
            if values[i] < 0 and i < self._densities:
                raise Negative(i, cell.place())
        return values


def _excess(cell: Cell, tolerances: list[Any]) -> list[float]:
    """By how many bits each crude bound is too wide."""
    widths = (bound.width for bound in cell.bounds)
    return [0 if w <= t else log2(w / t) for w, t in zip(widths, tolerances)]
