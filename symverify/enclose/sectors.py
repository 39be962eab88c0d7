"""Divide a quadrant of the plane into regions that are each infinite along one axis only."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from flint import arb, fmpq

from ..errors import Unsupported, check_time
from . import formula as fm
from .interval import INFINITY
from .pieces import FAR, Box, Piece, check_convergence, infinite_axes, tail_over, with_side

_CORNER = 16  # the least start of a tail


def strips(piece: Piece) -> Iterator[Piece]:
    """A region with two infinite axes, as rectangles and curved sectors with one each."""
    if len(infinite_axes(piece.box)) < 2:
        yield piece
        return
    x, y = fm.variable(0), fm.variable(1)
    halves = []
    for v, (lo, hi) in zip((x, y), piece.box):
        start = fm.number(next((end.fmpq() for end in (lo, hi) if end.is_finite()), 0))
        halves.append([start + v] * (not hi.is_finite()) + [start - v] * (not lo.is_finite()))
    for first, second in product(*halves):
        quadrant = piece.changed({x: first, y: second}, fm.ONE)
        # A ridge such as y = x² must stay clear of the curve that divides the two sectors.
        for j, k in ((1, 1), (1, 3), (3, 1), (1, 7), (7, 1)):
            sectors = [_sector(quadrant, axis, j, k) for axis in (0, 1)]
            if all(map(_decays, sectors)):
                break
        else:
            _refuse(quadrant)
        corner = ((arb(0), arb(_CORNER**j)), (arb(0), arb(_CORNER**k)))
        yield from (replace(quadrant, box=corner), *sectors)


def _sector(quadrant: Piece, axis: int, j: int, k: int) -> Piece:
    """The points (sʲ, w·sᵏ) or (w·sʲ, sᵏ), with s ≥ 16 and 0 ≤ w ≤ 1."""
    s, w = fm.variable(0), fm.variable(1)
    point = [fm.power(s, j), fm.power(s, k)]
    point[1 - axis] *= w
    jacobian = fm.scaled((j, k)[axis], fm.power(s, j + k - 1))
    box = ((arb(_CORNER), INFINITY), (arb(0), arb(1)))
    return replace(quadrant.changed({s: point[0], w: point[1]}, jacobian), box=box)


def _decays(sector: Piece, budget: int = 60) -> bool:
    """Whether the sector can be cut into a few narrower ones that each have a falling bound."""
    sides = [sector.box[1]]
    slack = fm.power(fm.variable(0), fmpq(-63, 64))  # enough to fall a little faster than 1/s
    while sides and (budget := budget - 1):
        check_time()
        lo, hi = sides.pop()
        tail = tail_over(((FAR, INFINITY), (lo, hi)))
        if not all(tail.integral(f * slack).is_finite() for f in sector.integrands):
            middle = ((lo + hi) / 2).mid()
            if hi - lo < 2**-24:
                return False
            sides += [(lo, middle), (middle, hi)]
    return not sides


def _refuse(quadrant: Piece) -> None:
    """Say why no sector could be bounded."""
    thin = (arb(1) / 2, arb(1) / 2 + 2**-20)
    regions: list[tuple[Piece, Box]] = [
        (_sector(quadrant, axis, 1, 1), ((FAR, INFINITY), thin)) for axis in (0, 1)
    ]
    regions += [(quadrant, with_side((thin, thin), axis, FAR, INFINITY)) for axis in (0, 1)]
    for piece, box in regions:
        check_convergence(piece, box, tail_over(box))
    raise Unsupported(
        "a tail in two variables that cannot be bounded: the density may not be integrable, or it "
        "has a ridge that runs off to infinity at an angle. Give finite ranges, or change variables"
    )
