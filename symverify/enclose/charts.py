"""Choose a variable in which a segment has no singular end and no heavy tail.

Every change of variable keeps the integral, so the choices bear on speed and reach only.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from flint import acb, arb, fmpq

from . import formula as fm
from .arithmetics import BOXES
from .calculus import derivative, is_smooth
from .constants import sign
from .evaluate import Program, value
from .failures import Unbounded
from .formula import Formula
from .interval import INFINITY
from .pieces import FAR, Piece, Range, check_convergence, infinite_axes, tail_over, with_side
from .polynomials import MAX_DEGREE, taylor


def standard(piece: Piece, x: Formula, a: Formula | None, b: Formula | None) -> tuple[Piece, Range]:
    """A range with a finite end, moved to [0, 1] or [0, ∞)."""
    if a and b:
        return piece.changed({x: a + (b - a) * x}, b - a), (fm.ZERO, fm.ONE)
    return piece.changed({x: a + x if a else (b or fm.ZERO) - x}, fm.ONE), (fm.ZERO, None)


def is_branch(f: Formula) -> bool:
    """Whether `f` is not analytic where its argument vanishes."""
    return f.op in ("log", "loggamma") or (f.op == "pow" and (f.data < 0 or f.data.q != 1))


def variable_factors(f: Formula) -> Iterator[Formula]:
    if f.op in ("abs", "pow", "mul") or (f.op == "add" and len(fm.terms(f)) == 1):
        yield from (h for g in f.args if g.uses for h in variable_factors(g))
    else:
        yield f


def branch_bases(integrands: Sequence[Formula]) -> list[Formula]:
    """The factors at whose roots the integrands may be singular."""
    return [g for f in fm.walk(integrands) if is_branch(f) for g in variable_factors(f.args[0])]


def inside(a: Formula | None, b: Formula | None) -> Formula:
    if a is None or b is None:
        return a + fm.ONE if a else b - fm.ONE if b else fm.ZERO
    return fm.scaled(fm.HALF, a + b)


def _may_vanish(f: Formula, axis: int, point: Formula) -> bool:
    at_point = value(f, [value(point)] * (axis + 1))
    return bool(at_point.is_finite() and at_point.contains(0))


def charts(piece: Piece, a: Formula | None, b: Formula | None, axis: int) -> list[Piece]:
    """x = c ± length·exp(−u) next to a singular end c, and x itself or a multiple elsewhere."""
    bases = [f.args[0] for f in fm.walk(piece.integrands) if is_branch(f) and f.uses == 1 << axis]
    singular = [end for end in (a, b) if end and any(_may_vanish(f, axis, end) for f in bases)]
    if not singular:
        return [_plain(piece, axis, a, b)]
    middle = inside(a, b)
    return [
        _approach(piece, axis, end, middle - end)
        if end and end in singular
        else _plain(piece, axis, *half)
        for end, half in ((a, (a, middle)), (b, (middle, b)))
    ]


def _plain(piece: Piece, axis: int, a: Formula | None, b: Formula | None) -> Piece:
    lo, hi = value(a) if a else -INFINITY, value(b) if b else INFINITY
    if lo.is_exact() and hi.is_exact():
        return piece.over(axis, lo, hi)
    moved, ends = standard(piece, fm.variable(axis), a, b)
    return moved.over(axis, arb(0), arb(1) if ends[1] else INFINITY)


def _approach(piece: Piece, axis: int, point: Formula, length: Formula) -> Piece:
    """Whatever vanishes at the point has its power of the distance taken out exactly."""
    x = fm.variable(axis)
    distance = fm.absolute(length) * fm.exp(-x)
    step = fm.scaled(sign(length), distance)
    values = {x: point + step}
    nodes = [f for f in fm.walk(piece.integrands) if f.uses == x.uses]
    for f in dict.fromkeys([*(f for f in nodes if f.op == "add"), *branch_bases(nodes)]):
        if not _may_vanish(f, axis, point):
            continue
        if f.degree > MAX_DEGREE:
            values |= _deflated(f, x, point, step)
        elif f.op == "add" and not sign(*fm.substitute([f], {x: point})):
            parts = enumerate(taylor(f, axis, point))
            values[f] = fm.add((1, c * fm.power(step, k)) for k, c in parts if sign(c))
    return factored(piece.changed(values, distance), axis).over(axis, arb(0), INFINITY)


def _deflated(f: Formula, x: Formula, point: Formula, step: Formula) -> dict[Formula, Formula]:
    """f(point + step) as stepᵏ·h, if f is analytic at the point and has a zero of order k there.

    By Taylor's theorem h is a mean of f⁽ᵏ⁾/k! between the point and point + step.
    """
    around = acb(value(point) + arb(0, 2**-60), arb(0, 2**-60))
    if not is_smooth(f) or not Program([f], 2).on(BOXES)(around, around)[0].is_finite():
        return {}
    term = f
    for k in range(8):
        if sign(*fm.substitute([term], {x: point})):
            quotient = fm.substitute([f], {x: point + step})[0] / fm.power(step, k)
            (mean,) = fm.substitute([term], {x: point + fm.make("span", [step])})
            return {f: fm.power(step, k) * fm.make("meet", [quotient, mean])} if k else {}
        term = fm.scaled(fmpq(1, k + 1), derivative(term, x.data))
    return {}


def factored(piece: Piece, axis: int) -> Piece:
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


def tame(piece: Piece, depth: int = 0) -> Iterator[Piece]:
    """Where a tail is heavy, substitute x = R·exp(u), and again if that is not enough."""
    for axis, direction in product(infinite_axes(piece.box), (-1, 1)):
        near, far = piece.box[axis][::direction]
        if far.is_finite() or _is_light(piece, axis, direction):
            continue
        if depth == 2:
            _check_bounded(piece)
            continue
        x = fm.variable(axis)
        start = direction * max(arb(1), direction * near if near.is_finite() else arb(1))
        position = fm.scaled(start.fmpq(), fm.exp(x))
        outer = factored(piece.changed({x: position}, fm.absolute(position)), axis)
        yield from tame(outer.over(axis, arb(0), INFINITY), depth + 1)
        if start == near:
            return
        piece = piece.over(axis, *(near, start)[::direction])
    yield piece


def _check_bounded(piece: Piece) -> None:
    """A tail with no bound this far out has none, as with sin² x. A thin sector still may."""
    tails = [tail_over(((FAR, INFINITY),), expand) for expand in (False, True)]
    for index, f in enumerate(piece.integrands if len(piece.box) == 1 else ()):
        if not any(tail.integral(f).is_finite() for tail in tails):
            raise Unbounded(index, piece.where([FAR]))


def _is_light(piece: Piece, axis: int, direction: int) -> bool:
    box = with_side(piece.box, axis, *(direction * FAR, direction * INFINITY)[::direction])
    if len(box) == 2:  # a thin slice gives the rate of decay with no overestimate
        lo, hi = box[1 - axis]
        lo = lo if lo.is_finite() else min(hi, arb(1)) - 1
        hi = hi if hi.is_finite() else lo + 1
        box = with_side(box, 1 - axis, lo + (hi - lo) * 0.375, lo + (hi - lo) * (0.375 + 2**-20))
    for expand in (False, True):
        tail = tail_over(box, expand)
        if all(map(tail.is_light, piece.integrands)):
            return True
        check_convergence(piece, box, tail)
        if all(tail.integral(f).is_finite() for f in piece.integrands):
            break
    return False
