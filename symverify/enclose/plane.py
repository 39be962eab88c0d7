"""Ways to simplify an integral in two variables before any quadrature."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise, product

from flint import fmpq

from ..terms.reals import precision
from . import formula as fm
from .arithmetics import INTERVALS
from .calculus import derivative
from .constants import sign
from .evaluate import Program, value
from .formula import HALF, ZERO, Formula
from .interval import WHOLE, Interval
from .pieces import Range
from .polynomials import quadratic

_STIFF = 8  # from this weight on, a square in the exponent makes a ridge


def integrate_out(f: Formula, axis: int, other: Range, is_density: bool) -> Formula | None:
    """∫ f dy over the whole line, as a formula in variable 0, if f is Gaussian in y.

    The exponent is read as −Σ kᵢ·(aᵢ·y + bᵢ)² + B·y + C. By Lagrange's identity its greatest
    value needs only the differences aᵢ·bⱼ − aⱼ·bᵢ, so large terms never cancel.
    """
    y = fm.variable(axis)
    factor, exponent = fm.split_exponential(f)
    weights = quadratic(factor, axis)
    if not weights or (is_density and factor.uses & y.uses) or not quadratic(exponent, axis):
        return None
    squares, rest = [], ZERO
    for c, term in fm.terms(exponent):
        found = [g for g in fm.factors(term)[1] if g.uses & y.uses]
        line = len(found) == 1 and found[0].op == "pow" and quadratic(found[0].args[0], axis)
        if line and line[2] is ZERO:
            squares.append((fm.scaled(-c, term / found[0]), line[1], line[0]))
        else:
            rest += fm.scaled(c, term)
    if not (parts := quadratic(rest, axis)):
        return None
    C, B, A = parts
    squares.append((-A, fm.ONE, ZERO))
    W = fm.add((1, k * a * a) for k, a, _ in squares)
    S = fm.add((1, k * a * b) for k, a, b in squares)
    if W is ZERO or not _is_nonnegative(W, other):
        return None
    gaps = fm.add(
        (1, k * l * fm.power(a * d - c * b, 2)) for (k, a, b), (l, c, d) in combinations(squares, 2)
    )
    height = C + (fm.scaled(fmpq(1, 4), B * B) - B * S - gaps) / W
    mean = (fm.scaled(HALF, B) - S) / W
    average = fm.substitute([factor], {y: mean})[0] + fm.scaled(HALF, weights[2] / W)
    total = average * fm.power(fm.PI, HALF) * fm.power(W, -HALF) * fm.exp(height)
    return fm.substitute([total], {fm.variable(1 - axis): fm.variable(0)})[0]


def along_ellipses(f: Formula) -> Formula | None:
    """The integrand over s ≥ 0, if f depends only on the height s of a quadratic above its minimum.

    The ellipse below the height s has the area 2π·s/√(4ac − b²), for a·x² + b·xy + c·y² + ….
    """
    x, y, s = map(fm.variable, range(3))
    for node in fm.walk([f]):
        parts = [(c, g) for c, g in fm.terms(node) if 0 < g.degree <= 2]
        if len(parts) < 2 or (Q := fm.add(parts)).uses != 3 or Q.degree != 2:
            continue
        slopes = [derivative(Q, axis) for axis in (0, 1)]
        (a, b), (_, c) = ([derivative(g, axis) for axis in (0, 1)] for g in slopes)
        determinant = a * c - b * b
        if sign(determinant) <= 0:
            continue
        height, u, v = fm.substitute([Q, *slopes], {x: ZERO, y: ZERO})
        height -= fm.scaled(HALF, (c * u * u - fm.scaled(2, b * u * v) + a * v * v) / determinant)
        weight, term = max(parts, key=lambda part: part[1].degree)
        (line,) = fm.substitute(
            [f], {term: term + fm.scaled(1 / weight, height + fm.scaled(sign(a), s) - Q)}
        )
        if line.uses == s.uses:
            area = fm.scaled(2, fm.PI * fm.power(determinant, -HALF))
            return area * fm.substitute([line], {s: x})[0]
    return None


def _is_nonnegative(f: Formula, ends: Range) -> bool:
    with precision(128):
        a, b = ends
        span = Interval(value(a) if a else WHOLE.lo, value(b) if b else WHOLE.hi)
        (found,) = Program([f], 2).on(INTERVALS)(span, span)
    return bool(found.lo >= 0 and found.hi > 0)


def shear(integrands: Sequence[Formula], ranges: Sequence[Range]) -> dict[Formula, Formula]:
    """y ↦ y + c(x), which keeps areas, chosen to straighten the sharpest ridge y = c(x)."""
    exponents = [fm.split_exponential(f)[1] for f in integrands]
    weights = {term: -c for h in exponents for c, term in fm.terms(h)}
    best, change = _STIFF, {}
    for term, axis in product(_mixed_powers(integrands), (1, 0)):
        line = ranges[axis] == (None, None) and quadratic(term.args[0], axis)
        if line and line[2] is ZERO and line[1].op == "number":
            y, weight = fm.variable(axis), weights.get(term, 0) * line[1].data ** 2
            candidate = {y: y - line[0] / line[1]}
            # However blunt, a ridge that nothing else confines runs off to infinity.
            confining = exponents if term in weights else integrands
            if not _mixed_powers(fm.substitute(confining, candidate)):
                return candidate
            if weight > best:
                best, change = weight, candidate
    return change


def _mixed_powers(integrands: Sequence[Formula]) -> list[Formula]:
    return [f for f in fm.walk(integrands) if f.op == "pow" and f.uses == 3]


def _kink(
    integrands: Sequence[Formula], uses: tuple[int, ...]
) -> tuple[Formula, list[Formula]] | None:
    """A test under a kink that is linear or quadratic in y, with a constant leading coefficient."""
    for f in fm.walk(integrands):
        if f.op in ("abs", "select") and f.args[0].uses in uses:
            c = quadratic(f.args[0], 1) or []
            c = c[:2] if c and c[2] is ZERO else c
            if c and not c[-1].uses and sign(c[-1]):
                return f.args[0], c
    return None


def bands(
    integrands: Sequence[Formula], ends: Range, uses: tuple[int, ...] = (3,)
) -> Iterator[tuple[Sequence[Formula], Range]]:
    """Cut the range of y along curved kinks, such as y = x or a circle. The ends depend on x."""
    if not (found := _kink(integrands, uses)):
        yield integrands, ends
        return
    test, c = found
    if len(c) == 2:
        curves = [-c[0] / c[1]]
    else:
        middle = fm.scaled(-HALF, c[1] / c[2])
        square = middle * middle - c[0] / c[2]
        half_width = fm.select(square, fm.power(square, HALF), ZERO)
        curves = [middle - half_width, middle + half_width]
    lo, hi = ends
    curves = [fm.select(y - lo, y, lo) if lo else y for y in curves]
    curves = [fm.select(y - hi, hi, y) if hi else y for y in curves]
    # Above the last curve the test has the sign of its leading coefficient; each curve flips it.
    is_positive = (sign(c[-1]) > 0) == (len(curves) == 2)
    for band in pairwise([lo, *curves, hi]):
        yield from bands(fm.resolve(integrands, {test: is_positive}), band, (2, 3))
        is_positive = not is_positive
