"""SymPy's functions, in terms of the few operations that a formula has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from flint import arb, fmpq

from . import formula as fm
from .confluent import kummer, tricomi
from .formula import HALF, ONE, ZERO, Formula


@dataclass(frozen=True)
class _Method:
    """A method of `arb`, applied to constants."""

    method: str

    def __call__(self, *args: Any) -> Any:
        return getattr(arb, self.method)(*args[::-1])


# Arb's name for each, and the number of arguments.
_OF_CONSTANTS = {
    "besseli": ("bessel_i", 2), "besselk": ("bessel_k", 2), "besselj": ("bessel_j", 2),
    "bessely": ("bessel_y", 2), "uppergamma": ("gamma_upper", 2), "lowergamma": ("gamma_lower", 2),
    "zeta": ("zeta", 1), "Ei": ("ei", 1), "erfi": ("erfi", 1), "erfinv": ("erfinv", 1),
    "LambertW": ("lambertw", 1), "EulerGamma": ("const_euler", 0), "Catalan": ("const_catalan", 0),
}  # fmt: skip
_TWO = fm.number(2)


def _sqrt(f: Formula) -> Formula:
    return fm.power(f, HALF)


def _asin(f: Formula) -> Formula:
    return _TWO * fm.atan(f / (ONE + _sqrt(ONE - f * f)))


def _gamma(f: Formula) -> Formula:
    if f.uses:
        return fm.exp(fm.make("loggamma", [f]))
    return fm.make("call", [f], _Method("gamma"))


def by_sign(f: Formula, negative: Formula, zero: Formula, positive: Formula) -> Formula:
    if zero is positive:
        return fm.select(-f, negative, positive)
    return fm.select(f, positive, fm.select(-f, negative, zero))


def power(base: Formula, exponent: Formula) -> Formula:
    if exponent.op == "number":
        return fm.power(base, exponent.data)
    general = fm.exp(exponent * fm.log(base))
    if not any(f.op == "select" for f in fm.walk([base])):
        return general
    # The base may be zero on a whole stretch, where it has no logarithm.
    return by_sign(base, fm.UNDEFINED, by_sign(exponent, fm.UNDEFINED, ONE, ZERO), general)


def _bessel_i(order: Any, x: Formula) -> Formula:
    if order <= -HALF:
        if order.q == 1:
            return _bessel_i(-order, x)
        return _bessel_i(order + 2, x) + fm.scaled(2 * order + 2, _bessel_i(order + 1, x) / x)
    size = fm.absolute(x)
    leading = fm.power(x / _TWO, order) / _gamma(fm.number(order + 1))
    return leading * fm.exp(size) * kummer(order + HALF, 2 * order + 1, size + size)


def _bessel_k(order: Any, x: Formula) -> Formula:
    order = abs(order)
    leading = _sqrt(fm.PI) * fm.power(x + x, order) * fm.exp(-x)
    return leading * tricomi(order + HALF, 2 * order + 1, x + x)


def _expint(order: Any, x: Formula) -> Formula:
    return fm.exp(-x) * tricomi(fmpq(1), 2 - order, x)


def _lower_gamma(order: Any, x: Formula) -> Formula:
    if order <= 0:
        return fm.UNDEFINED
    return fm.scaled(1 / order, fm.power(x, order) * kummer(order, order + 1, x))


# These take a rational order and a formula.
_FAMILIES: dict[str, Callable[[Any, Formula], Formula]] = {
    "besseli": _bessel_i, "besselk": _bessel_k, "expint": _expint, "lowergamma": _lower_gamma,
    "uppergamma": lambda order, x: fm.power(x, order) * _expint(1 - order, x),
}  # fmt: skip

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
    "catalan": lambda n: _gamma(n + n + ONE) / (_gamma(n + ONE) * _gamma(n + _TWO)),
    "sign": lambda f: by_sign(f, -ONE, ZERO, ONE),
    "Heaviside": lambda f, at_zero: by_sign(f, ZERO, at_zero, ONE),
    "Max": lambda *args: reduce(lambda f, g: fm.select(f - g, f, g), args),
    "Min": lambda *args: reduce(lambda f, g: fm.select(f - g, g, f), args),
}  # fmt: skip


def applied(name: str, args: Sequence[Any], read: Callable[[Any], Formula]) -> Formula | None:
    """SymPy's function `name` of these arguments, or None if it is not supported for them."""
    if name in _FUNCTIONS:
        return _FUNCTIONS[name](*map(read, args))
    method, arity = _OF_CONSTANTS.get(name, ("", None))
    if len(args) == arity and not any(arg.free_symbols for arg in args):
        return fm.make("call", list(map(read, args)), _Method(method))
    if name in _FAMILIES and (order := read(args[0])).op == "number":
        return _FAMILIES[name](order.data, read(args[1]))
    return None


def without_cancellation(f: Formula) -> Formula:
    """Rewrite 1 + erf(x), erf(x) − erf(y), 1 ± cos(x) and 1 ± sin(x).

    As they stand, these lose all their digits where they are small.
    """
    if f.op != "add":
        return f
    steps = [(c, g) for c, g in fm.terms(f) if g.op == "erfc"]
    if steps and f.data[0] == -2 * sum(c for c, _ in steps):
        mirrored = f + fm.add((c, _TWO - fm.erfc(-g.args[0]) - g) for c, g in steps)
        return mirrored if f.data[0] else fm.select(steps[0][1].args[0], f, mirrored)
    for c, g in fm.terms(f):
        if g.op in ("sin", "cos") and len(f.args) == 1 and abs(f.data[0]) == abs(c):
            # In each case the sum is a multiple of 1 + cos(x − quarters·π/2).
            quarters = (g.op == "sin") + 2 * (f.data[0] != c)
            half = fm.scaled(HALF, g.args[0] - fm.scaled(HALF * quarters, fm.PI))
            return fm.scaled(2 * f.data[0], fm.power(fm.cos(half), 2))
    return f
