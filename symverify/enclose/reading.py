"""SymPy densities, distributions and ranges, as formulas."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import sympy as sp
from flint import arb, fmpq
from sympy.matrices.expressions.matexpr import MatrixElement

from ..errors import Unsupported
from ..language.named import Let
from ..language.nodes import Enclosed, Scalar, expression, is_matrix
from ..terms.reals import precision
from . import formula as fm
from .constants import sign
from .evaluate import value
from .failures import DensityError
from .formula import HALF, ONE, ZERO, Formula
from .ode import Solution
from .plane import Range
from .trajectories import Trajectory


@dataclass(frozen=True)
class _Special:
    """A method of `arb`, applied to constants."""

    method: str

    def __call__(self, *args: Any) -> Any:
        return getattr(arb, self.method)(*args[::-1])


@dataclass(frozen=True)
class Between:
    """A constant that is only known to lie between two others."""

    identity: str

    def __call__(self, lower: Any, upper: Any) -> Any:
        return lower.union(upper)


_SPECIAL = {
    "gamma": "gamma", "zeta": "zeta", "besseli": "bessel_i", "besselk": "bessel_k",
    "besselj": "bessel_j", "bessely": "bessel_y", "uppergamma": "gamma_upper",
    "lowergamma": "gamma_lower", "Ei": "ei", "erfi": "erfi", "erfinv": "erfinv",
    "LambertW": "lambertw", "EulerGamma": "const_euler", "Catalan": "const_catalan",
}  # fmt: skip
_TWO = fm.number(2)


def _sqrt(f: Formula) -> Formula:
    return fm.power(f, HALF)


def _asin(f: Formula) -> Formula:
    return _TWO * fm.atan(f / (ONE + _sqrt(ONE - f * f)))


def _gamma(f: Formula) -> Formula:
    if f.uses:
        return fm.exp(fm.make("loggamma", [f]))
    return fm.make("call", [f], _Special("gamma"))


def _by_sign(f: Formula, negative: Formula, zero: Formula, positive: Formula) -> Formula:
    if zero is positive:
        return fm.select(-f, negative, positive)
    return fm.select(f, positive, fm.select(-f, negative, zero))


_FUNCTIONS: dict[str, Callable[..., Formula]] = {
    "exp": fm.exp, "log": fm.log, "Abs": fm.absolute, "sin": fm.sin, "cos": fm.cos,
    "atan": fm.atan, "erfc": fm.erfc, "asin": _asin, "gamma": _gamma,
    "re": lambda f: f, "conjugate": lambda f: f, "im": lambda f: ZERO,
    "UnevaluatedExpr": lambda f: f,
    "expm1": lambda f: fm.exp(f) - ONE,
    "log1p": lambda f: fm.log(ONE + f),
    "tan": lambda f: fm.sin(f) / fm.cos(f),
    "cot": lambda f: fm.cos(f) / fm.sin(f),
    "sec": lambda f: ONE / fm.cos(f),
    "csc": lambda f: ONE / fm.sin(f),
    "sinc": lambda f: fm.sin(f) / f,
    "acos": lambda f: fm.PI / _TWO - _asin(f),
    "sinh": lambda f: (fm.exp(f) - fm.exp(-f)) / _TWO,
    "cosh": lambda f: (fm.exp(f) + fm.exp(-f)) / _TWO,
    "sech": lambda f: _TWO / (fm.exp(f) + fm.exp(-f)),
    "csch": lambda f: _TWO / (fm.exp(f) - fm.exp(-f)),
    "tanh": lambda f: ONE - _TWO / (ONE + fm.exp(f + f)),
    "coth": lambda f: ONE - _TWO / (ONE - fm.exp(f + f)),
    "asinh": lambda f: fm.select(f, *(s * fm.log(s * f + _sqrt(ONE + f * f)) for s in (ONE, -ONE))),
    "acosh": lambda f: fm.log(f + _sqrt(f * f - ONE)),
    "atanh": lambda f: (fm.log(ONE + f) - fm.log(ONE - f)) / _TWO,
    "erf": lambda f: ONE - fm.erfc(f),
    "loggamma": lambda f: fm.make("loggamma", [f]),
    "factorial": lambda f: _gamma(f + ONE),
    "beta": lambda a, b: _gamma(a) * _gamma(b) / _gamma(a + b),
    "binomial": lambda n, k: _gamma(n + ONE) / (_gamma(k + ONE) * _gamma(n - k + ONE)),
    "sign": lambda f: _by_sign(f, -ONE, ZERO, ONE),
    "Heaviside": lambda f, at_zero: _by_sign(f, ZERO, at_zero, ONE),
    "Max": lambda *args: reduce(lambda f, g: fm.select(f - g, f, g), args),
    "Min": lambda *args: reduce(lambda f, g: fm.select(f - g, g, f), args),
}  # fmt: skip


def decimal(e: Any) -> Any:
    """`e` with each float replaced by the decimal that it prints as."""
    return e.xreplace({x: sp.Rational(str(x)) for x in e.atoms(sp.Float)})


class Reader:
    """`what` names the input in messages."""

    def __init__(self, variables: Sequence[Any], what: str) -> None:
        self._variables, self._what = variables, what
        self._known = {x: fm.variable(i) for i, x in enumerate(variables)}

    def read(self, e: Any) -> Formula:
        if e.is_Rational:
            return fm.number(fmpq(e.p, e.q))
        if (f := self._known.get(e)) is None:
            f = self._known[e] = self._convert(e)
            if not f.uses and f.op in ("pow", "log", "call", "loggamma"):
                with precision(256):
                    if not value(f).is_finite():
                        raise DensityError(f"{self._what} holds {e}, which is not a real number")
        return f

    def _convert(self, e: Any) -> Formula:
        name = type(e).__name__
        if is_matrix(e):
            raise Unsupported(f"the matrix {e} in {self._what}: write it with explicit entries")
        if e.is_Add:
            return _without_cancellation(fm.add((1, self.read(arg)) for arg in e.args))
        if e.is_Mul:
            return fm.mul(map(self.read, e.args))
        if e.is_Pow:
            base, exponent = map(self.read, e.args)
            if exponent.op == "number":
                return fm.power(base, exponent.data)
            return fm.exp(exponent * fm.log(base))
        if e.is_Float:
            return self.read(decimal(e))
        if e.is_Symbol:
            raise self._stray(e)
        if e is sp.pi or e is sp.E or e is sp.GoldenRatio:
            return (
                fm.PI if e is sp.pi else fm.exp(ONE) if e is sp.E else self.read(e.rewrite(sp.sqrt))
            )
        if e in (sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I):
            raise DensityError(f"{self._what} holds {e}, which is not a real number")
        if isinstance(e, sp.Piecewise):
            result = fm.UNDEFINED
            for branch, condition in reversed(e.args):
                result = self._choose(condition, self.read(branch), result)
            return result
        if isinstance(e, Solution):
            return self._solution(e)
        if isinstance(e, Enclosed):
            ends = [self.read(end) for end in (e.lower, e.upper)]
            return fm.make("call", ends, Between(e.identity))
        if isinstance(e, Let):
            return self.read(e.body)
        if isinstance(e, Scalar | MatrixElement) and not e.atoms(sp.MatrixSymbol):
            entries = sp.Matrix(e.args[0].doit())
            return self.read(entries[e.args[1:] or 0])
        if not isinstance(e, sp.core.function.AppliedUndef):
            if name in _FUNCTIONS:
                return _FUNCTIONS[name](*map(self.read, e.args))
            if name in _SPECIAL and not e.free_symbols and (len(e.args) < 2 or name[0] not in "zL"):
                return fm.make("call", [self.read(arg) for arg in e.args], _Special(_SPECIAL[name]))
        raise Unsupported(f"{self._what} uses the unsupported function {name}, in {e}")

    def _stray(self, symbol: Any) -> DensityError:
        if any(symbol.name == x.name for x in self._variables):
            return DensityError(
                f"{self._what} has a free symbol {symbol} whose assumptions differ from those of "
                f"the variable {symbol}: use one and the same Symbol"
            )
        return DensityError(
            f"{self._what} has the free symbol {symbol}: substitute a value, or give it a range"
        )

    def _choose(self, condition: Any, if_true: Formula, if_false: Formula) -> Formula:
        if condition in (sp.true, sp.false):
            return if_true if condition else if_false
        if isinstance(condition, sp.And):
            return reduce(lambda f, c: self._choose(c, f, if_false), condition.args, if_true)
        if isinstance(condition, sp.Or):
            return reduce(lambda f, c: self._choose(c, if_true, f), condition.args, if_false)
        if isinstance(condition, sp.Not | sp.ITE | sp.Xor | sp.Implies):
            return self._choose(condition.to_nnf(), if_true, if_false)
        if not condition.is_Relational:
            raise Unsupported(f"{self._what} uses the unsupported condition {condition}")
        below, at, above = (if_true if condition.func(k, 0) else if_false for k in (-1, 0, 1))
        if condition.lhs.is_infinite or condition.rhs.is_infinite:
            return above if sp.oo in (condition.lhs, -condition.rhs) else below
        return _by_sign(self.read(condition.lhs) - self.read(condition.rhs), below, at, above)

    def _solution(self, e: Solution) -> Formula:
        parameters = sorted(e.args[0].free_symbols - {e.args[1]}, key=sp.default_sort_key)
        field = Reader([e.args[1], *parameters], self._what).read(e.args[0])
        if e.steps is not None and not e.steps.is_Integer:
            raise self._stray(min(e.steps.free_symbols, key=str))
        if not fm.is_smooth(field) or any(f.op in ("loggamma",) for f in fm.walk([field])):
            raise Unsupported(f"the right-hand side {e.args[0]} of an ODE: it must be analytic")
        trajectory = Trajectory(field, len(parameters), e.steps and int(e.steps))
        return fm.make("call", [self.read(arg) for arg in (e.args[2], *parameters)], trajectory)


def _without_cancellation(f: Formula) -> Formula:
    """Rewrite 1 + erf(x), 1 ± cos(x) and 1 ± sin(x), which lose all digits where they are small."""
    if f.op != "add":
        return f
    for c, g in fm.terms(f):
        if g.op == "erfc" and f.data[0] == -2 * c:
            return fm.add([(1, f), (2 * c, ONE), (-c, g), (-c, fm.erfc(-g.args[0]))])
        if g.op in ("sin", "cos") and len(f.args) == 1 and abs(f.data[0]) == abs(c):
            # In each case the sum is a multiple of 1 + cos(x − quarters·π/2).
            quarters = (g.op == "sin") + 2 * (f.data[0] != c)
            half = fm.scaled(HALF, g.args[0] - fm.scaled(HALF * quarters, fm.PI))
            return fm.scaled(2 * f.data[0], fm.power(fm.cos(half), 2))
    return f


def read_ranges(ranges: Sequence[Any]) -> tuple[list[Any], list[Range]]:
    variables: list[Any] = []
    found: list[Range] = []
    for item in ranges:
        if not (isinstance(item, tuple | list | sp.Tuple) and len(item) == 3):
            raise TypeError(f"a range is a tuple (x, a, b), got {item!r}")
        x, a, b = item[0], expression(item[1]), expression(item[2])
        if not isinstance(x, sp.Symbol | MatrixElement):
            raise TypeError(f"the variable of a range must be a Symbol, got {x!r}")
        if x in variables:
            raise ValueError(f"the variable {x} has two ranges")
        if (a.free_symbols | b.free_symbols) & {other[0] for other in ranges[: len(found)]}:
            raise Unsupported(
                f"the range of {x} depends on another variable: its ends must be numbers"
            )
        reader = Reader([], f"the range of {x}")
        lo, hi = (None if end in (sp.oo, -sp.oo) else reader.read(end) for end in (a, b))
        if a is sp.oo or b is -sp.oo or (lo and hi and sign(hi - lo) <= 0):
            raise ValueError(f"the range of {x} is empty: {a} is not below {b}")
        # SymPy has already simplified the density by what the symbol declares.
        is_too_wide = (x.is_nonnegative and (not lo or sign(lo) < 0)) or (
            x.is_nonpositive and (not hi or sign(hi) > 0)
        )
        if is_too_wide or x.is_rational or x.is_real is False:
            raise ValueError(f"the assumptions of the symbol {x} do not hold from {a} to {b}")
        variables.append(x)
        found.append((lo, hi))
    return variables, found
