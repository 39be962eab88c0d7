"""Exact signs of constants, and exact real roots of polynomials."""

from dataclasses import dataclass
from typing import Any

import sympy as sp
from flint import fmpq_poly

from ..errors import Unsupported
from ..terms.reals import precision
from . import formula as fm
from .calculus import derivative
from .evaluate import value
from .formula import Formula

MAX_DEGREE = 64  # beyond it a polynomial is treated like any other function


@dataclass(frozen=True)
class Root:
    """A real root of an irreducible polynomial, counted from the left."""

    coefficients: tuple[Any, ...]
    index: int

    def __call__(self) -> Any:
        return fmpq_poly(list(self.coefficients)).complex_roots()[self.index][0].real


def sign(constant: Formula) -> int:
    if constant.op == "number":
        return (constant.data > 0) - (constant.data < 0)
    for bits in (64, 512, 8192):
        with precision(bits):
            ball = value(constant)
        if ball > 0 or ball < 0:
            return 1 if ball > 0 else -1
        if ball.is_zero() or (bits == 512 and ball.is_finite() and _is_zero(constant)):
            return 0
    raise Unsupported(f"a constant whose sign cannot be decided: {to_sympy(constant)}")


def _is_zero(constant: Formula) -> bool:
    e = to_sympy(constant)
    if e.is_algebraic:
        return bool(sp.minimal_polynomial(e).is_Symbol)
    return bool(sp.expand(e) == 0 or sp.simplify(e) == 0)


def to_sympy(constant: Formula) -> Any:
    def rational(q: Any) -> Any:
        return sp.Rational(int(q.p), int(q.q))

    f, args = constant, [to_sympy(arg) for arg in constant.args]
    match f.op:
        case "number":
            return rational(f.data)
        case "add":
            return sp.Add(*(rational(c) * arg for c, arg in zip(f.data, (1, *args))))
        case "mul":
            return sp.Mul(*args)
        case "pow":
            return args[0] ** rational(f.data)
        case "abs":
            return abs(args[0])
        case "call" if isinstance(f.data, Root):
            coefficients = [rational(c) for c in reversed(f.data.coefficients)]
            return sp.CRootOf(sp.Poly(coefficients, sp.Dummy()), f.data.index)
        case "pi":
            return sp.pi
        case "exp" | "log" | "sin" | "cos" | "atan" | "erfc" | "loggamma":
            return getattr(sp, f.op)(*args)
    return sp.Symbol(f"c_{f.digest}")


def _rational_polynomial(root: Formula) -> Any:
    known: dict[Formula, Any] = {}
    for f in fm.walk([root]):
        args = [known[arg] for arg in f.args]
        if f.op == "variable":
            known[f] = fmpq_poly([0, 1])
        elif f.op == "add":
            known[f] = sum((c * arg for c, arg in zip(f.data[1:], args)), f.data[0])
        elif f.op == "mul":
            known[f] = fmpq_poly([1])
            for arg in args:
                known[f] *= arg
        elif f.op == "pow" and f.uses:
            known[f] = args[0] ** int(f.data)
        else:
            return None
    return known[root]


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
    if (polynomial := _rational_polynomial(f)) is not None:
        found = []
        for factor, _ in polynomial.factor()[1]:
            if factor.degree() == 1:
                found.append(fm.number(-factor[0] / factor[1]))
                continue
            with precision(64):
                count = sum(z.imag.is_zero() for z, _ in factor.complex_roots())
            found += [fm.make("call", (), Root(tuple(factor.coeffs()), i)) for i in range(count)]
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


def decimal(e: Any) -> Any:
    """`e` with each float replaced by the decimal that it prints as."""
    return e.xreplace({x: sp.Rational(str(x)) for x in e.atoms(sp.Float)})
