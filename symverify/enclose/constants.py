"""Constants: floats as decimals, algebraic numbers, and exact signs."""

from dataclasses import dataclass
from typing import Any

import sympy as sp
from flint import fmpq_poly

from ..errors import Unsupported
from ..terms.reals import precision
from . import formula as fm
from .evaluate import value
from .formula import Formula


@dataclass(frozen=True)
class Algebraic:
    """A real root of an irreducible polynomial, counted from the left."""

    coefficients: tuple[Any, ...]
    index: int

    def __call__(self) -> Any:
        return fmpq_poly(list(self.coefficients)).complex_roots()[self.index][0].real


@dataclass(frozen=True)
class RootOf:
    """A constant at which a formula in variable 0 vanishes. Subclasses say which, and its value."""

    function: Formula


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
    raise Unsupported(f"a constant whose sign cannot be decided: {_to_sympy(constant)}")


def _is_zero(constant: Formula) -> bool:
    for f in fm.walk([constant]):
        if isinstance(f.data, RootOf):
            (zero,) = fm.substitute([f.data.function], {fm.variable(0): f})
            if fm.factors(constant)[1] == fm.factors(zero)[1] or constant is -zero:
                return True
    e = _to_sympy(constant)
    if e.is_algebraic:
        return bool(sp.minimal_polynomial(e).is_Symbol)
    return bool(sp.expand(e) == 0 or sp.simplify(e) == 0)


def _to_sympy(constant: Formula) -> Any:
    def rational(q: Any) -> Any:
        return sp.Rational(int(q.p), int(q.q))

    f, args = constant, [_to_sympy(arg) for arg in constant.args]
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
        case "call" if isinstance(f.data, Algebraic):
            coefficients = [rational(c) for c in reversed(f.data.coefficients)]
            return sp.CRootOf(sp.Poly(coefficients, sp.Dummy()), f.data.index)
        case "pi":
            return sp.pi
        case "exp" | "log" | "sin" | "cos" | "atan" | "erfc" | "loggamma":
            return getattr(sp, f.op)(*args)
    return sp.Symbol(f"c_{f.digest}")


def decimal(e: Any) -> Any:
    """`e` with each float replaced by the decimal that it prints as."""
    return e.xreplace({x: sp.Rational(str(x)) for x in e.atoms(sp.Float)})
