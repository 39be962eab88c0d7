"""Choose the method for a family of integrals: closed form, a product of lines, or quadrature."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Protocol

from flint import arb

from ..errors import Unsupported
from ..terms.reals import precision
from . import formula as fm
from .failures import Flaw
from .formula import Formula
from .gaussian import Gaussian, is_gaussian
from .pieces import Range
from .plane import along_ellipses, integrate_out
from .quadrature import Quadrature, Yardstick


class Integrals(Protocol):
    def enclose(self, bits: int) -> list[Any]:
        """A ball around each integral."""


def integrals(
    integrands: Sequence[Formula],
    ranges: Sequence[Range],
    yardsticks: Sequence[Yardstick],
    densities: int,
) -> Integrals:
    """The arguments are those of `Quadrature`."""
    if all(ends == (None, None) for ends in ranges) and is_gaussian(integrands, densities):
        return Gaussian(integrands, len(ranges), densities)
    if len(ranges) > 1:
        lines = [_separate(f, len(ranges), i < densities) for i, f in enumerate(integrands)]
        if all(lines):
            parts = [
                integrals(fs, [r], yardsticks, densities) for fs, r in zip(zip(*lines), ranges)
            ]
            return _Product([_Line(part, axis) for axis, part in enumerate(parts)])
    if len(ranges) > 2:
        raise Unsupported(
            f"a density in {len(ranges)} variables: beyond two, it must be a Gaussian on all of "
            "space or a product of one factor for each variable"
        )
    method = Quadrature if len(ranges) == 1 else _over_plane
    return method(integrands, ranges, yardsticks, densities)


def _over_plane(
    integrands: Sequence[Formula],
    ranges: Sequence[Range],
    yardsticks: Sequence[Yardstick],
    densities: int,
) -> Integrals:
    reduced = [_reduce(f, ranges, i < densities) for i, f in enumerate(integrands)]
    lines = [found for found in reduced if found]
    if len(lines) == len(integrands) and len({axis for _, axis in lines}) == 1:
        axis = lines[0][1]
        ends = (fm.ZERO, None) if axis is None else ranges[axis]
        return _Line(integrals([f for f, _ in lines], [ends], yardsticks, densities), axis)
    if len(integrands) == 1:
        return Quadrature(integrands, ranges, yardsticks, densities)
    if not lines and all(test.uses != 3 for test in fm.kinks(integrands)):
        with suppress(Unsupported):
            return Quadrature(integrands, ranges, yardsticks, densities)
    # Apart, each integrand can have its own method, kinks and shape of tails.
    parts = []
    for index, f in enumerate(integrands):
        with _numbered(index):
            parts.append(integrals([f], ranges, [(0,)], index < densities))
    return _Apart(parts)


def _reduce(
    f: Formula, ranges: Sequence[Range], is_density: bool
) -> tuple[Formula, int | None] | None:
    """An integrand in one variable with the same integral, and that variable's axis if any."""
    is_line = [ends == (None, None) for ends in ranges]
    for axis in (0, 1):
        if is_line[1 - axis] and (line := integrate_out(f, 1 - axis, ranges[axis], is_density)):
            return line, axis
    return (line, None) if all(is_line) and (line := along_ellipses(f)) else None


def _separate(f: Formula, dimension: int, is_density: bool) -> list[Formula]:
    """One factor for each variable, written in variable 0. Empty if there are no such factors."""
    rest, exponent = fm.split_exponential(f)
    coefficient, found = fm.factors(rest)
    parts = [*found, *(fm.exp(fm.scaled(c, g)) for c, g in fm.terms(exponent))]
    if any(g.uses.bit_count() > 1 for g in parts):
        return []
    lines = [fm.number(coefficient), *[fm.ONE] * (dimension - 1)]
    for g in parts:
        axis = max(0, g.uses.bit_length() - 1)
        lines[axis] *= fm.substitute([g], {fm.variable(axis): fm.variable(0)})[0]
    if is_density and dimension == 2 and not any(g.is_nonnegative for g in lines):
        return []  # both factors might be negative
    return lines


@dataclass
class _Line:
    """Integrals in one variable of several. A flaw's place is reported if that is an axis."""

    inner: Integrals
    axis: int | None

    def enclose(self, bits: int) -> list[Any]:
        try:
            return self.inner.enclose(bits)
        except Flaw as flaw:
            flaw.place = [] if self.axis is None else [None] * self.axis + flaw.place
            raise


@dataclass
class _Product:
    lines: list[_Line]

    def enclose(self, bits: int) -> list[Any]:
        columns = [line.enclose(bits + 4) for line in self.lines]
        with precision(bits + 64):
            return [math.prod(row, start=arb(1)) for row in zip(*columns)]


@dataclass
class _Apart:
    parts: list[Integrals]

    def enclose(self, bits: int) -> list[Any]:
        found = []
        for index, part in enumerate(self.parts):
            with _numbered(index):
                found += part.enclose(bits)
        return found


@contextmanager
def _numbered(index: int) -> Iterator[None]:
    try:
        yield
    except Flaw as flaw:
        flaw.index = index
        raise
