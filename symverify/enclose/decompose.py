"""Cut the ranges into pieces, at kinks and singular points.

Every cut keeps the integral, so the choices bear on speed and reach only.
"""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cmp_to_key
from itertools import pairwise

from flint import arb

from ..errors import Unsupported, check_time
from ..terms.reals import precision
from . import formula as fm
from .charts import charts, inside, is_branch, standard, tame, variable_factors
from .constants import sign
from .evaluate import value
from .formula import Formula
from .pieces import Piece, Range
from .plane import bands, shear
from .polynomials import factorised, real_roots
from .sectors import strips


def decompose(
    integrands: Sequence[Formula], ranges: Sequence[Range], cuts: Sequence[Sequence[Formula]]
) -> list[Piece]:
    """`cuts` holds, for each axis, further points at which to cut."""
    position = tuple(map(fm.variable, range(len(ranges))))
    whole = Piece(tuple(integrands), position, ((arb(0), arb(1)),) * len(ranges))
    with precision(64):
        if len(ranges) == 1:
            return list(_cut(whole, ranges, cuts))
        if change := shear(integrands, ranges):
            with suppress(Unsupported):
                return _cut_plane(whole.changed(change, fm.ONE), ranges, cuts)
        return _cut_plane(whole, ranges, cuts)


def _cut_plane(
    whole: Piece, ranges: Sequence[Range], cuts: Sequence[Sequence[Formula]]
) -> list[Piece]:
    y = fm.variable(1)
    pieces: list[Piece] = []
    for integrands, (lo, hi) in bands(whole.integrands, ranges[1]):
        if lo and hi and not (hi - lo).uses and not sign(hi - lo):
            continue
        band, ends = replace(whole, integrands=tuple(integrands)), (lo, hi)
        if any(end and end.uses for end in ends):
            band, ends = standard(band, y, lo, hi)
            band = replace(band, integrands=_with_factors(band.integrands))
        pieces += _cut(band, [ranges[0], ends], cuts)
    return pieces


def _with_factors(integrands: Sequence[Formula]) -> tuple[Formula, ...]:
    """What vanishes on a curved side of a band has a factor in y alone, which shows the root."""
    bases = [f.args[0] for f in fm.walk(integrands) if f.op == "abs" or is_branch(f)]
    sums = [g for f in bases for g in variable_factors(f) if g.op == "add" and g.uses == 3]
    return (
        tuple(fm.substitute(integrands, {g: factorised(g) for g in sums}))
        if sums
        else tuple(integrands)
    )


def _cut(
    whole: Piece, ranges: Sequence[Range], cuts: Sequence[Sequence[Formula]]
) -> Iterator[Piece]:
    pieces = [whole]
    for axis, (a, b) in enumerate(ranges):
        segments = [found for piece in pieces for found in _segments(piece, axis, a, b, cuts[axis])]
        pieces = [found for segment in segments for found in charts(*segment, axis)]
    return (found for piece in pieces for part in _with_one_tail(piece) for found in tame(part))


def _with_one_tail(piece: Piece) -> list[Piece]:
    try:
        return list(strips(piece))
    except Unsupported:  # the tails may be simpler in the logarithms of the variables
        return [part for light in tame(piece) for part in strips(light)]


def _zero_sets(f: Formula) -> Iterator[Formula]:
    """Formulas whose roots include those of `f`, as far as its form shows."""
    for g in variable_factors(f):
        if not (g.op == "add" and g.is_nonnegative and g.data[0]):
            yield g.args[0] - fm.ONE if g.op == "log" else g


def _segments(
    piece: Piece, axis: int, a: Formula | None, b: Formula | None, cuts: Sequence[Formula] = ()
) -> Iterator[tuple[Piece, Formula | None, Formula | None]]:
    """Cut at the roots of polynomials under kinks and branches, and choose each branch."""
    check_time()
    nodes = [f for f in fm.walk(piece.integrands) if f.op in ("abs", "select") or is_branch(f)]
    tests = dict.fromkeys(g for f in nodes for g in (f.args[0], *_zero_sets(f.args[0])))
    roots = {g: found for g in tests if (found := real_roots(g, axis)) is not None}
    points = dict.fromkeys([*cuts, *(point for found in roots.values() for point in found)])
    inner = [c for c in points if (not a or sign(c - a) > 0) and (not b or sign(b - c) > 0)]
    inner.sort(key=cmp_to_key(lambda c, d: sign(c - d)))
    inner = inner[:1] + [d for c, d in pairwise(inner) if sign(d - c)]
    steady = [
        g
        for g in fm.kinks(piece.integrands)
        if g in roots or not g.uses or all(h in roots for h in variable_factors(g))
    ]
    for lo, hi in pairwise([a, *inner, b]):
        middle = {fm.variable(axis): inside(lo, hi)}
        # A test with no root inside the segment has the sign that it has in the middle.
        signs = {
            g: sign(c) > 0
            for g, c in zip(steady, fm.substitute(steady, middle))
            if value(c).is_finite()
        }
        chosen = fm.resolve(piece.integrands, signs)
        if chosen == piece.integrands:
            yield _with_plain_roots(piece, roots, middle), lo, hi
        elif any(f is not fm.ZERO for f in chosen):
            yield from _segments(replace(piece, integrands=_with_factors(chosen)), axis, lo, hi)


def _with_plain_roots(
    piece: Piece, steady: Container[Formula], at: dict[Formula, Formula]
) -> Piece:
    """√(x·y) as √x·√y, so that each axis finds its singular end. `steady` keep their signs."""

    def rule(f: Formula, args: list[Formula]) -> Formula:
        found = [g for g in fm.factors(args[0])[1] if g in steady] if is_branch(f) else []
        if f.uses != 3 or not found or f.op == "loggamma":
            return fm.rebuild(f, args)
        found = [fm.scaled(sign(*fm.substitute([g], at)), g) for g in found]
        parts = [fm.rebuild(f, [g]) for g in (*found, args[0] / fm.mul(found))]
        return fm.mul(parts) if f.op == "pow" else fm.add((1, part) for part in parts)

    if len(piece.box) == 1:
        return piece
    return replace(piece, integrands=tuple(fm.rewrite(piece.integrands, rule)))
