"""The boxes into which a piece is divided, each with crude bounds on its integrals."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from flint import arb, ctx

from ..errors import check_time
from ..terms.reals import precision
from . import formula as fm
from .arithmetics import BALLS, BOXES, INTERVALS
from .calculus import derivative, is_smooth
from .evaluate import Program
from .failures import Negative, Unbounded, Undefined, Unreachable
from .formula import Formula
from .interval import INFINITY, Interval, log2
from .pieces import Box, Piece, infinite_axes, tail_over, with_side
from .tighten import centred, with_log_sums, with_shared_mean
from .trajectories import has_ode

BASE_BITS = 96
_FIRST_TAIL = arb(2**10)
_MOST_EXTRA_BITS = 8192
# A piece with more cells than these suffers from overestimates, and gets centred forms. The keys
# are numbers of variables, and the values give the order of those forms after each count.
_CENTRED_AFTER = {1: {120: 1, 1600: 3}, 2: {1600: 1}}
_OFF_CENTRE = 0.4817366194725037  # so that a probe does not land on a removable singularity


class Programs:
    """The compiled integrands of one piece. The first `densities` of them must not be negative."""

    def __init__(self, piece: Piece, densities: int) -> None:
        self.piece, self.densities = piece, densities
        self.every = tuple(range(len(piece.integrands)))
        self._cells = self._order = 0
        self.has_ode = has_ode(piece.integrands)
        self._programs: dict[Any, Program] = {}
        self._resolved: dict[tuple[Formula, bool], Programs] = {}

    def count_cell(self) -> None:
        self._cells += 1
        self._order = _CENTRED_AFTER[len(self.piece.box)].get(self._cells, self._order)

    @cached_property
    def kinks(self) -> dict[Formula, Program]:
        """Each smooth test that is still undecided, compiled with its slope. In one variable."""
        tests = [g for g in fm.kinks(self.piece.integrands) if is_smooth(g)]
        return {g: Program([g, derivative(g, 0)], 1) for g in tests}

    def resolved(self, test: Formula, is_positive: bool) -> "Programs":
        if (test, is_positive) not in self._resolved:
            integrands = fm.resolve(self.piece.integrands, {test: is_positive})
            piece = replace(self.piece, integrands=integrands)
            self._resolved[test, is_positive] = Programs(piece, self.densities)
        return self._resolved[test, is_positive]

    def on(self, arithmetic: Any, active: tuple[int, ...]) -> Callable[..., Any]:
        """Boxes and intervals are followed by a real centre for each, which points are not."""
        arity = len(self.piece.box)
        order = 0 if arithmetic is BALLS else self._order
        key = id(arithmetic), active, order
        if key not in self._programs:
            roots: Sequence[Formula] = [self.piece.integrands[i] for i in active]
            if arithmetic is BALLS:
                self._programs[key] = Program(with_shared_mean(roots), arity)
            else:
                roots = with_log_sums(roots) if arithmetic is BOXES else roots
                roots = centred(roots, arity, order) if order else roots
                self._programs[key] = Program(roots, 2 * arity)
        return self._programs[key].on(arithmetic)


class Cell:
    """`bounds[i]` contains the integral of integrand i over `box`."""

    def __init__(self, programs: Programs, box: Box, parent: "Cell | None" = None) -> None:
        check_time()
        programs.count_cell()
        self.programs, self.box = programs, box
        self.is_tail: bool = (not parent or parent.is_tail) and bool(infinite_axes(box))
        self.depth: int = parent.depth + 1 if parent else 0
        self.extra_bits: int = parent.extra_bits if parent else 0  # what cancellation costs here
        self._children: dict[int, tuple[Cell, Cell]] = {}
        self._bound()

    @property
    def bits(self) -> int:
        """A precision that resolves the cell, and gives its bounds a few digits."""
        return BASE_BITS + 32 * (self.depth // 32) + self.extra_bits

    def _bound(self) -> None:
        with precision(self.bits):
            if self.is_tail:
                self.bounds = self._tail_bounds()
            else:
                volume = self.volume
                self.bounds = [f * volume for f in self._ranges(self.box)]
            self.sizes = [bound.magnitude() for bound in self.bounds]

    @property
    def volume(self) -> Any:
        return math.prod(hi - lo for lo, hi in self.box if lo.is_finite() and hi.is_finite())

    def _ranges(self, box: Box) -> tuple[Interval, ...]:
        centres = [Interval.of(((lo + hi) / 2).mid()) for lo, hi in box]
        sides = [Interval(*side) for side in box]
        return self.programs.on(INTERVALS, self.programs.every)(*sides, *centres)

    def _tail_bounds(self) -> list[Interval]:
        for expand in (False, True):
            tail = tail_over(self.box, expand)
            bounds = [tail.integral(f) * self.volume for f in self.programs.piece.integrands]
            if all(bound.is_finite() for bound in bounds):
                break
        return bounds

    @cached_property
    def point(self) -> list[Any]:
        """Somewhere inside, or where a tail starts."""
        with precision(self.bits):
            inner = [(lo + (hi - lo) * _OFF_CENTRE).mid() for lo, hi in self.box]
        return [
            x if lo.is_finite() and hi.is_finite() else lo if lo.is_finite() else hi
            for x, (lo, hi) in zip(inner, self.box)
        ]

    def place(self) -> list[Any]:
        with precision(self.bits):
            return self.programs.piece.where(self.point)

    @cached_property
    def sample(self) -> tuple[Any, ...]:
        """The integrands at `point`. Taking it finds bad values, and the precision needed here."""
        while True:
            with precision(self.bits):
                values = self.programs.on(BALLS, self.programs.every)(*self.point)
                is_clear = all(
                    y.rel_accuracy_bits() > 30
                    or (size.is_finite() and y.rad() * self.volume < size * 2**-30)
                    for y, size in zip(values, self.sizes)
                )
            if is_clear or self.programs.has_ode or self.extra_bits >= _MOST_EXTRA_BITS:
                break
            self.extra_bits = 2 * self.extra_bits + 128
            self._bound()
        for index, y in enumerate(values):
            if y.is_nan():
                raise (Unreachable if self.programs.has_ode else Undefined)(index, self.place())
            if y < 0 and index < self.programs.densities:
                raise Negative(index, self.place())
        return values

    def is_lost_in_rounding(self, index: int) -> bool:
        """Whether the sample cannot be told from zero, even with thousands of digits."""
        with precision(_MOST_EXTRA_BITS):
            return self.programs.on(BALLS, (index,))(*self.point)[0].contains(0)

    def split(self, index: int, axis: int | None = None) -> tuple["Cell", "Cell"]:
        """Two halves, cut along `axis` or else so as to improve the bound on integrand `index`."""
        if axis is None and self._children:
            return next(iter(self._children.values()))
        # Solving an ODE is costly, above all far out where a crude bound will do.
        if not self.is_tail and (not self.programs.has_ode or self.depth % 4 == 0 < self.depth - 4):
            self.sample  # noqa: B018
        if not self.sizes[index].is_finite() and self._is_hopeless():
            raise Unbounded(index, self.place())
        axis = self._best_axis(index) if axis is None else axis
        if axis not in self._children:
            lo, hi = self.box[axis]
            with precision(self.bits):
                middle = _middle(lo, hi)
            left, right = (with_side(self.box, axis, *s) for s in ((lo, middle), (middle, hi)))
            self._children[axis] = Cell(self.programs, left, self), Cell(self.programs, right, self)
        return self._children[axis]

    def _is_hopeless(self) -> bool:
        if self.is_tail:
            return log2(abs(self.point[infinite_axes(self.box)[0]])) > 5000
        return self.depth > 400

    def _best_axis(self, index: int) -> int:
        if len(self.box) == 1:
            return 0
        if self.is_tail:
            (axis,) = infinite_axes(self.box)
            middle = self.point[1 - axis]
            with precision(self.bits):
                ray = tail_over(with_side(self.box, 1 - axis, middle, middle))
                best = ray.integral(self.programs.piece.integrands[index]).magnitude()
            # Narrowing helps only if a single ray has a far better bound than the whole sector.
            is_wide = best.is_finite() and log2(self.sizes[index]) > log2(best) / 8 + 16
            return 1 - axis if is_wide and self.depth % 8 < 7 else axis
        spreads = []
        with precision(self.bits):
            for axis in (0, 1):
                x = self.point[1 - axis]
                line = abs(self._ranges(with_side(self.box, 1 - axis, x, x))[index])
                spreads.append(log2(line.hi) - log2(line.lo) if line.hi > 0 else 0)
        is_clear = math.isfinite(sum(spreads)) and spreads[0] != spreads[1]
        if is_clear:
            return int(spreads[1] > spreads[0])
        (a, b), (c, d) = self.box
        return int(d - c > b - a)


def _middle(lo: Any, hi: Any) -> Any:
    """An exact point between the two. Ranges over many octaves are cut by their logarithm."""
    if hi <= 0:
        return _middle(hi.neg(exact=True), lo.neg(exact=True)).neg(exact=True)
    if lo < 0:
        return arb(0)
    start = max(lo, arb(1))
    if not hi.is_finite():
        return (start * start).upper()
    if hi > 16 * start:
        return arb(2) ** round((log2(start) + log2(hi)) / 2)
    # The ends of a cell next to a kink have more bits than the cell works with.
    with precision(ctx.prec + max(lo.bits(), hi.bits())):
        return ((lo + hi) / 2).mid()


def first_cells(piece: Piece, densities: int) -> list[Cell]:
    """The piece as a finite box and its tails."""
    programs, box, tails = Programs(piece, densities), piece.box, []
    for axis in infinite_axes(box):
        lo, hi = box[axis]
        with precision(128):
            reach = max(
                [_FIRST_TAIL, *(2 * end.abs_upper() for end in (lo, hi) if end.is_finite())]
            )
            if not lo.is_finite():
                tails.append(with_side(box, axis, -INFINITY, lo := -reach))
            if not hi.is_finite():
                tails.append(with_side(box, axis, hi := reach, INFINITY))
        box = with_side(box, axis, lo, hi)
    return [Cell(programs, part) for part in (box, *tails)]
