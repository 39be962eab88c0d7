"""Exact roots, factors and expansions of the polynomials in a formula."""

import math
from collections.abc import Sequence
from typing import Any

from flint import fmpq_mpoly_ctx, fmpq_poly

from ..terms.reals import precision
from . import formula as fm
from .calculus import derivative
from .constants import Algebraic, sign
from .formula import Formula

MAX_DEGREE = 64  # beyond it a polynomial is treated like any other function


def _rational_polynomial(root: Formula, variables: Sequence[Any]) -> Any:
    """`root` at these FLINT polynomials, or None if it has an irrational coefficient."""
    known: dict[Formula, Any] = {}
    for f in fm.walk([root]):
        args = [known[arg] for arg in f.args]
        if f.op == "variable":
            known[f] = variables[f.data]
        elif f.op == "add":
            known[f] = sum((c * arg for c, arg in zip(f.data[1:], args)), f.data[0])
        elif f.op == "mul":
            known[f] = math.prod(args)
        elif f.op == "pow" and f.uses:
            known[f] = args[0] ** int(f.data)
        else:
            return None
    return known[root]


def factorised(f: Formula) -> Formula:
    """A polynomial in two variables as a product of irreducible ones. Anything else as it is."""
    ring = fmpq_mpoly_ctx.get(("x", "y"))
    # Multiplying out in y squares away the root in the side of a disc.
    powers = enumerate(quadratic(f, 1) or [f])
    g = fm.add((1, c * fm.power(fm.variable(1), k)) for k, c in powers)
    if not 0 < g.degree <= MAX_DEGREE or not (polynomial := _rational_polynomial(g, ring.gens())):
        return f
    coefficient, factors = polynomial.factor()
    if sum(multiplicity for _, multiplicity in factors) < 2:
        return f

    def monomial(exponents: Sequence[int]) -> Formula:
        return fm.mul(fm.power(fm.variable(i), k) for i, k in enumerate(exponents))

    parts = [fm.power(fm.add((c, monomial(k)) for k, c in g.terms()), n) for g, n in factors]
    return fm.scaled(coefficient, fm.mul(parts))


def taylor(f: Formula, axis: int, point: Formula) -> list[Formula]:
    """The coefficients of a polynomial in one variable, in powers of the distance from `point`."""
    found = []
    while f is not fm.ZERO:
        found += fm.substitute([f], {fm.variable(axis): point})
        f = fm.scaled(fm.ONE.data / len(found), derivative(f, axis))
    return found


def real_roots(f: Formula, axis: int) -> list[Formula] | None:
    """Every real root of a polynomial in one variable, or None if they are not within reach."""
    if f.uses != 1 << axis or f.degree > MAX_DEGREE:
        return None
    if f.op in ("mul", "pow"):
        parts = [real_roots(g, axis) for g in f.args if g.uses]
        return None if None in parts else [root for part in parts for root in part or ()]
    if (polynomial := _rational_polynomial(f, [fmpq_poly([0, 1])] * 2)) is not None:
        found = []
        for factor, _ in polynomial.factor()[1]:
            if factor.degree() == 1:
                found.append(fm.number(-factor[0] / factor[1]))
                continue
            with precision(64):
                count = sum(z.imag.is_zero() for z, _ in factor.complex_roots())
            found += [
                fm.make("call", (), Algebraic(tuple(factor.coeffs()), i)) for i in range(count)
            ]
        return found
    c = taylor(f, axis, fm.ZERO) if f.degree <= 2 else []
    if len(c) < 2 or not sign(c[-1]):
        return None
    if len(c) == 2:
        return [-c[0] / c[1]]
    middle = fm.scaled(-fm.HALF, c[1] / c[2])
    square = middle * middle - c[0] / c[2]
    if sign(square) <= 0:
        return [] if sign(square) else [middle]
    return [middle - fm.power(square, fm.HALF), middle + fm.power(square, fm.HALF)]


def quadratic(f: Formula, axis: int) -> list[Formula] | None:
    """c₀, c₁ and c₂, if f = c₀ + c₁·y + c₂·y² where y is variable `axis`."""
    y = fm.variable(axis)
    if any(g.uses & y.uses and g.op not in ("variable", "add", "mul", "pow") for g in fm.walk([f])):
        return None
    slope = derivative(f, axis)
    curvature = fm.scaled(fm.HALF, derivative(slope, axis))
    is_rational = any(g.op == "pow" and g.uses & y.uses and g.data != 2 for g in fm.walk([f]))
    if curvature.uses & y.uses or is_rational:
        return None
    return [*fm.substitute([f, slope], {y: fm.ZERO}), curvature]
