"""SymPy's functions, in terms of the few operations that a formula has."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

from flint import arb

from . import formula as fm
from .formula import HALF, ONE, ZERO, Formula


@dataclass(frozen=True)
class Special:
    """A method of `arb`, applied to constants."""

    method: str

    def __call__(self, *args: Any) -> Any:
        return getattr(arb, self.method)(*args[::-1])


CONSTANT_FUNCTIONS = {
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
    return fm.make("call", [f], Special("gamma"))


def by_sign(f: Formula, negative: Formula, zero: Formula, positive: Formula) -> Formula:
    if zero is positive:
        return fm.select(-f, negative, positive)
    return fm.select(f, positive, fm.select(-f, negative, zero))


FUNCTIONS: dict[str, Callable[..., Formula]] = {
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
    "sign": lambda f: by_sign(f, -ONE, ZERO, ONE),
    "Heaviside": lambda f, at_zero: by_sign(f, ZERO, at_zero, ONE),
    "Max": lambda *args: reduce(lambda f, g: fm.select(f - g, f, g), args),
    "Min": lambda *args: reduce(lambda f, g: fm.select(f - g, g, f), args),
}  # fmt: skip


def without_cancellation(f: Formula) -> Formula:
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
