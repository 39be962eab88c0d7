"""Cut a range at kinks and singular points, and choose a variable in which each piece is tame.

Every cut and every change of variable keeps the integral, so the choices made here bear on speed
and reach, never on correctness.
"""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cmp_to_key
from itertools import pairwise, product
from typing import Any

from flint import acb, arb, fmpq

from ..errors import Unsupported, check_time
from ..terms.reals import precision
from . import formula as fm
from .constants import MAX_DEGREE, real_roots, sign, taylor
from .evaluate import BOXES, Program, value
from .failures import Divergent
from .formula import Formula
from .growth import CONSTANT, S, Tail
from .interval import INFINITY, Interval
from .plane import Range, bands, shear

Box = tuple[tuple[Any, Any], ...]  # exact balls; the first end of each pair is the lower

FAR = arb(2**64)  # by here a tail has usually settled to its final rate
_CORNER = 16  # the least start of a tail
_ZERO, _ONE = arb(0), arb(1)


@dataclass(frozen=True)
class Piece:
    """Integrands over a box, of which at most one axis is infinite once the piece is finished."""

    integrands: tuple[Formula, ...]
    position: tuple[Formula, ...]  # the original variables, for messages
    box: Box = ()

    def changed(self, values: dict[Formula, Formula], jacobian: Formula) -> "Piece":
        found = fm.substitute([*self.integrands, *self.position], values)
        count = len(self.integrands)
        return Piece(tuple(f * jacobian for f in found[:count]), tuple(found[count:]), self.box)

    def over(self, axis: int, lo: Any, hi: Any) -> "Piece":
        return replace(self, box=with_side(self.box, axis, lo, hi))

    def where(self, point: Sequence[Any]) -> list[Any]:
        return [value(f, point) for f in self.position]


def with_side(box: Box, axis: int, lo: Any, hi: Any) -> Box:
    return (*box[:axis], (lo, hi), *box[axis + 1 :])


def infinite_axes(box: Box) -> list[int]:
    return [i for i, (lo, hi) in enumerate(box) if not (lo.is_finite() and hi.is_finite())]


def tail_over(box: Box, expand: bool = False) -> Tail:
    """Bounds on a box with one infinite end."""
    (axis,) = infinite_axes(box)
    lo, hi = box[axis]
    variables = [{CONSTANT: Interval(*side)} for side in box]
    variables[axis] = {S: fmpq(1 if lo.is_finite() else -1)}  # type: ignore[dict-item]
    return Tail(lo if lo.is_finite() else -hi, variables, expand)


def decompose(
    integrands: Sequence[Formula], ranges: Sequence[Range], cuts: Sequence[Sequence[Formula]]
) -> list[Piece]:
    """`cuts` holds, for each axis, further points at which to cut."""
    position = tuple(map(fm.variable, range(len(ranges))))
    whole = Piece(tuple(integrands), position, ((_ZERO, _ONE),) * len(ranges))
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
            band, ends = _standard(band, y, lo, hi)
        pieces += _cut(band, [ranges[0], ends], cuts)
    return pieces


def _standard(
    piece: Piece, x: Formula, a: Formula | None, b: Formula | None
) -> tuple[Piece, Range]:
    """A range with a finite end, moved to [0, 1] or [0, ∞)."""
    if a and b:
        return piece.changed({x: a + (b - a) * x}, b - a), (fm.ZERO, fm.ONE)
    return piece.changed({x: a + x if a else (b or fm.ZERO) - x}, fm.ONE), (fm.ZERO, None)


def _cut(
    whole: Piece, ranges: Sequence[Range], cuts: Sequence[Sequence[Formula]]
) -> Iterator[Piece]:
    pieces = [whole]
    for axis, (a, b) in enumerate(ranges):
        segments = [found for piece in pieces for found in _segments(piece, axis, a, b, cuts[axis])]
        pieces = [found for segment in segments for found in _charts(*segment, axis)]
    return (found for piece in pieces for part in _strips(piece) for found in _tame(part))


def _is_branch(f: Formula) -> bool:
    """Whether `f` is not analytic where its argument vanishes."""
    return f.op in ("log", "loggamma") or (f.op == "pow" and (f.data < 0 or f.data.q != 1))


def _factors(f: Formula) -> Iterator[Formula]:
    if f.op in ("abs", "pow", "mul") or (f.op == "add" and len(fm.terms(f)) == 1):
        yield from (h for g in f.args if g.uses for h in _factors(g))
    else:
        yield f


def _zero_sets(f: Formula) -> Iterator[Formula]:
    """Formulas whose roots include those of `f`, as far as its form shows."""
    for g in _factors(f):
        if not (g.op == "add" and g.is_nonnegative and g.data[0]):
            yield g.args[0] - fm.ONE if g.op == "log" else g


def _inside(a: Formula | None, b: Formula | None) -> Formula:
    if a is None or b is None:
        return a + fm.ONE if a else b - fm.ONE if b else fm.ZERO
    return fm.scaled(fm.HALF, a + b)


def _segments(
    piece: Piece, axis: int, a: Formula | None, b: Formula | None, cuts: Sequence[Formula] = ()
) -> Iterator[tuple[Piece, Formula | None, Formula | None]]:
    """Cut at the roots of polynomials under kinks and branches, and choose each branch."""
    check_time()
    nodes = [f for f in fm.walk(piece.integrands) if f.op in ("abs", "select") or _is_branch(f)]
    tests = dict.fromkeys(g for f in nodes for g in (f.args[0], *_zero_sets(f.args[0])))
    roots = {g: found for g in tests if (found := real_roots(g, axis)) is not None}
    points = dict.fromkeys([*cuts, *(point for found in roots.values() for point in found)])
    inner = [c for c in points if (not a or sign(c - a) > 0) and (not b or sign(b - c) > 0)]
    inner.sort(key=cmp_to_key(lambda c, d: sign(c - d)))
    inner = inner[:1] + [d for c, d in pairwise(inner) if sign(d - c)]
    for lo, hi in pairwise([a, *inner, b]):
        # A test with no root inside the segment has the sign that it has in the middle.
        known = [
            g
            for g in fm.kinks(piece.integrands)
            if (g in roots or not g.uses) and fm.UNDEFINED not in fm.walk([g])
        ]
        values = fm.substitute(known, {fm.variable(axis): _inside(lo, hi)})
        chosen = fm.resolve(piece.integrands, {g: sign(c) > 0 for g, c in zip(known, values)})
        if chosen == piece.integrands:
            yield _with_plain_roots(piece, roots, {fm.variable(axis): _inside(lo, hi)}), lo, hi
        elif any(f is not fm.ZERO for f in chosen):
            yield from _segments(replace(piece, integrands=chosen), axis, lo, hi)


def _with_plain_roots(
    piece: Piece, steady: Container[Formula], at: dict[Formula, Formula]
) -> Piece:
    """√(x·y) as √x·√y, so that each axis finds its singular end. `steady` keep their signs."""

    def rule(f: Formula, args: list[Formula]) -> Formula:
        found = [g for g in fm.factors(args[0])[1] if g in steady] if _is_branch(f) else []
        if f.uses != 3 or not found or f.op == "loggamma":
            return fm.rebuild(f, args)
        found = [fm.scaled(sign(*fm.substitute([g], at)), g) for g in found]
        parts = [fm.rebuild(f, [g]) for g in (*found, args[0] / fm.mul(found))]
        return fm.mul(parts) if f.op == "pow" else fm.add((1, part) for part in parts)

    if len(piece.box) == 1:
        return piece
    return replace(piece, integrands=tuple(fm.rewrite(piece.integrands, rule)))


def _is_singular(piece: Piece, axis: int, point: Formula | None) -> bool:
    bases = [f.args[0] for f in fm.walk(piece.integrands) if _is_branch(f) and f.uses == 1 << axis]
    return point is not None and not all(
        value(base, [value(point)] * (axis + 1)) != 0 for base in bases
    )


def _charts(piece: Piece, a: Formula | None, b: Formula | None, axis: int) -> Iterator[Piece]:
    """x = c ± length·exp(−u) next to a singular end c, and x itself or a multiple elsewhere."""
    x, middle = fm.variable(axis), _inside(a, b)
    lo, hi = value(a) if a else -INFINITY, value(b) if b else INFINITY
    is_singular = [_is_singular(piece, axis, end) for end in (a, b)]
    if any(is_singular):
        for end, half, is_bad in zip((a, b), ((a, middle), (middle, b)), is_singular):
            if end and is_bad:
                yield _approach(piece, axis, end, middle - end)
            else:
                yield from _charts(piece, *half, axis)
    elif lo.is_exact() and hi.is_exact():
        yield piece.over(axis, lo, hi)
    else:
        moved, ends = _standard(piece, x, a, b)
        yield moved.over(axis, _ZERO, _ONE if ends[1] else INFINITY)


def _approach(piece: Piece, axis: int, point: Formula, length: Formula) -> Piece:
    """Whatever vanishes at the point has its power of the distance taken out exactly."""
    x = fm.variable(axis)
    distance = fm.absolute(length) * fm.exp(-x)
    step = fm.scaled(sign(length), distance)
    values = {x: point + step}
    nodes = [f for f in fm.walk(piece.integrands) if f.uses == x.uses]
    for f in nodes:
        if f.op == "add" and f.degree <= MAX_DEGREE and not sign(*fm.substitute([f], {x: point})):
            parts = enumerate(taylor(f, axis, point))
            values[f] = fm.add((1, c * fm.power(step, k)) for k, c in parts if sign(c))
    for base in (g for f in nodes if _is_branch(f) for g in _factors(f.args[0])):
        if base.degree > MAX_DEGREE and (deflated := _deflated(base, x, point, step)):
            values[base] = deflated
    return _factored(piece.changed(values, distance), axis).over(axis, _ZERO, INFINITY)


def _deflated(f: Formula, x: Formula, point: Formula, step: Formula) -> Formula | None:
    """f(point + step) as stepᵏ·h, if f is analytic at the point and has a zero of order k there.

    By Taylor's theorem h is a mean of f⁽ᵏ⁾/k! between the point and point + step.
    """
    around = acb(value(point) + arb(0, 2**-60), arb(0, 2**-60))
    if not fm.is_smooth(f) or not Program([f], 2).on(BOXES)(around, around)[0].is_finite():
        return None
    term = f
    for k in range(8):
        if sign(*fm.substitute([term], {x: point})):
            quotient = fm.substitute([f], {x: point + step})[0] / fm.power(step, k)
            (mean,) = fm.substitute([term], {x: point + fm.make("span", [step])})
            return fm.power(step, k) * fm.make("meet", [quotient, mean]) if k else None
        term = fm.scaled(fmpq(1, k + 1), fm.derivative(term, x.data))
    return None


def _factored(piece: Piece, axis: int) -> Piece:
    """Take the fastest exp(k·u) out of each sum, so that it merges with the others exactly."""
    u = fm.variable(axis)

    def rate(f: Formula) -> Any:
        return sum(c for c, g in fm.terms(fm.split_exponential(f)[1]) if g is u)

    def factor(f: Formula) -> Formula:
        if len(parts := fm.terms(f)) < 2 or not (k := max(rate(g) for _, g in parts)):
            return f
        outside = fm.exp(fm.scaled(k, u))
        return outside * fm.add((c, g / outside) for c, g in parts)

    def rule(f: Formula, args: list[Formula]) -> Formula:
        is_product = f.op in ("mul", "pow", "log", "abs")
        return fm.rebuild(f, [factor(arg) for arg in args] if is_product else args)

    return replace(piece, integrands=tuple(fm.rewrite(piece.integrands, rule)))


def _strips(piece: Piece) -> Iterator[Piece]:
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
        corner = ((_ZERO, arb(_CORNER**j)), (_ZERO, arb(_CORNER**k)))
        yield from (replace(quadrant, box=corner), *sectors)


def _sector(quadrant: Piece, axis: int, j: int, k: int) -> Piece:
    """The points (sʲ, w·sᵏ) or (w·sʲ, sᵏ), with s ≥ 16 and 0 ≤ w ≤ 1."""
    s, w = fm.variable(0), fm.variable(1)
    point = [fm.power(s, j), fm.power(s, k)]
    point[1 - axis] *= w
    jacobian = fm.scaled((j, k)[axis], fm.power(s, j + k - 1))
    box = ((arb(_CORNER), INFINITY), (_ZERO, _ONE))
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
    thin = (_ONE / 2, _ONE / 2 + 2**-20)
    regions: list[tuple[Piece, Box]] = [
        (_sector(quadrant, axis, 1, 1), ((FAR, INFINITY), thin)) for axis in (0, 1)
    ]
    regions += [(quadrant, with_side((thin, thin), axis, FAR, INFINITY)) for axis in (0, 1)]
    for piece, box in regions:
        _check_convergence(piece, box, tail_over(box))
    raise Unsupported(
        "a tail in two variables that cannot be bounded: the density may not be integrable, or it "
        "has a ridge that runs off to infinity at an angle. Give finite ranges, or change variables"
    )


def _check_convergence(piece: Piece, box: Box, tail: Tail) -> None:
    for index, f in enumerate(piece.integrands):
        if tail.diverges(f):
            point = [lo if lo.is_finite() else hi for lo, hi in box]
            raise Divergent(index, piece.where(point))


def _tame(piece: Piece, depth: int = 0) -> Iterator[Piece]:
    """Where a tail is heavy, substitute x = R·exp(u), and again if that is not enough."""
    for axis, direction in product(infinite_axes(piece.box), (-1, 1)):
        near, far = piece.box[axis][::direction]
        if far.is_finite() or _is_light(piece, axis, direction) or depth == 2:
            continue
        x = fm.variable(axis)
        start = direction * max(_ONE, direction * near if near.is_finite() else _ONE)
        position = fm.scaled(start.fmpq(), fm.exp(x))
        outer = _factored(piece.changed({x: position}, fm.absolute(position)), axis)
        yield from _tame(outer.over(axis, _ZERO, INFINITY), depth + 1)
        if start == near:
            return
        piece = piece.over(axis, *(near, start)[::direction])
    yield piece


def _is_light(piece: Piece, axis: int, direction: int) -> bool:
    box = with_side(piece.box, axis, *(direction * FAR, direction * INFINITY)[::direction])
    if len(box) == 2:  # a thin slice gives the rate of decay with no overestimate
        lo, hi = box[1 - axis]
        box = with_side(box, 1 - axis, lo + (hi - lo) * 0.375, lo + (hi - lo) * (0.375 + 2**-20))
    for expand in (False, True):
        tail = tail_over(box, expand)
        if all(map(tail.is_light, piece.integrands)):
            return True
        _check_convergence(piece, box, tail)
        if all(tail.integral(f).is_finite() for f in piece.integrands):
            break
    return False
