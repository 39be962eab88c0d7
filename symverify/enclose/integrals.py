"""Choose the method for a family of integrals: closed form, a product of lines, or quadrature."""

import math
from collections.abc import Sequence
from typing import Any

from flint import arb

from ..errors import Unsupported
from ..terms.reals import precision
from . import formula as fm
from .failures import Flaw
from .formula import Formula
from .gaussian import Gaussian, is_gaussian
from .pieces import Range
from .quadrature import Quadrature, Yardstick


def integrals(
    integrands: Sequence[Formula],
    ranges: Sequence[Range],
    yardsticks: Sequence[Yardstick],
    densities: int,
) -> Any:
    """An object whose `enclose(bits)` gives a ball for each integral. See `Quadrature`."""
    if all(ends == (None, None) for ends in ranges) and is_gaussian(integrands, densities):
        return Gaussian(integrands, len(ranges), densities)
    if len(ranges) > 1:
        lines = [_separate(f, len(ranges), i < densities) for i, f in enumerate(integrands)]
        if all(lines):
            parts = zip(zip(*lines), ranges)
            return _Product([integrals(fs, [ends], yardsticks, densities) for fs, ends in parts])
    if len(ranges) > 2:
        raise Unsupported(
            f"a density in {len(ranges)} variables: beyond two, it must be a Gaussian on all of "
            "space or a product of one factor for each variable"
        )
    return Quadrature(integrands, ranges, yardsticks, densities)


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


class _Product:
    def __init__(self, lines: list[Any]) -> None:
        self._lines = lines

    def enclose(self, bits: int) -> list[Any]:
        columns = []
        for axis, line in enumerate(self._lines):
            try:
                columns.append(line.enclose(bits + 4))
            except Flaw as flaw:
                flaw.place = [None] * axis + flaw.place
                raise
        with precision(bits + 64):
            return [math.prod(row, start=arb(1)) for row in zip(*columns)]
