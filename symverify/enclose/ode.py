"""`flow` and `euler`: the exact and the discretised solution of dx/dt = f(x) at time 1."""

from typing import Any

import sympy as sp
from mpmath import libmp

from ..language.nodes import Binder, ScalarNode, expression, is_matrix
from .constants import decimal


class Solution(Binder, ScalarNode):
    """The arguments are f, x and x(0), and for Euler's method the number of steps."""

    @property
    def steps(self) -> Any:
        return self.args[3] if len(self.args) == 4 else None

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        f, x, start, *steps = map(printer._print, self.args)
        name = rf"\operatorname{{{self.op}}}" + "".join(f"_{{{n}}}" for n in steps)
        text = rf"{name}\left(\dot{{{x}}} = {f},\ {x}(0) = {start}\right)"
        return text if exp is None else f"{text}^{{{exp}}}"

    def _eval_evalf(self, bits: int) -> Any:
        from .quantities import value_of  # which reads these nodes

        if self.free_symbols:
            return None
        return sp.Float(value_of(self, digits=libmp.prec_to_dps(bits) + 2).midpoint, precision=bits)


class Flow(Solution):
    op = "flow"


class Euler(Solution):
    op = "euler"


def _linear(f: Any, x: Any, x0: Any, growth: Any) -> Any:
    """For f = a·(x − c), the distance from c grows by the factor `growth(a)`. Else None."""
    if not f.is_polynomial(x) or (slope := f.diff(x)).has(x):
        return None
    if slope == 0:
        return x0 + f
    rest = sp.cancel(-f.subs(x, 0) / slope) if f.subs(x, 0) != 0 else sp.S.Zero
    if not sp.denom(rest).free_symbols:
        return rest + (x0 - rest) * growth(slope)
    solution = x0 * growth(slope) + rest * (1 - growth(slope))
    return sp.Piecewise((x0 + f.subs(x, 0), sp.Eq(slope, 0)), (solution, True))


def _arguments(f: Any, x: Any, x0: Any) -> tuple[Any, Any, Any]:
    f, x0 = expression(f), expression(x0)
    if not isinstance(x, sp.Symbol) or is_matrix(f) or is_matrix(x0):
        raise TypeError(f"the state of the ODE must be one scalar Symbol, got {x!r} with f = {f}")
    if x in x0.free_symbols:
        raise ValueError(f"the initial value {x0} holds the state {x} itself")
    return decimal(f), x, decimal(x0)


def flow(f: Any, x: Any, x0: Any) -> Any:
    """x(1), where dx/dt = f and x(0) = x0. Other symbols in f are parameters.

    A linear equation gives its closed form. Any other stays unevaluated, and is enclosed by a
    validated Taylor method when it stands in a density.

    >>> import sympy as sp, symverify as sv
    >>> x, theta = sp.symbols("x theta", real=True)
    >>> sv.flow(-theta * x, x, 1)
    exp(-theta)
    >>> sv.flow(sp.sin(theta - x), x, 0).subs(theta, 1).evalf(20)
    0.60333720301020272574
    """
    f, x, x0 = _arguments(f, x, x0)
    closed = _linear(f, x, x0, sp.exp)
    return Flow(f, x, x0) if closed is None else closed


def euler(f: Any, x: Any, x0: Any, steps: Any) -> Any:
    """The forward-Euler value of `flow(f, x, x0)`, after `steps` steps of length 1/steps.

    >>> import sympy as sp, symverify as sv
    >>> x, theta = sp.symbols("x theta", real=True)
    >>> sv.euler(-theta * x, x, 1, 256)
    (1 - theta/256)**256
    """
    f, x, x0 = _arguments(f, x, x0)
    steps = expression(steps)
    if not (steps.is_integer and steps.is_positive):
        raise ValueError(f"the number of steps must be a positive integer, got {steps}")
    closed = _linear(f, x, x0, lambda slope: (1 + slope / steps) ** steps)
    return Euler(f, x, x0, steps) if closed is None else closed
