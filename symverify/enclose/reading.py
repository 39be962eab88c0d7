"""SymPy expressions and ranges, as formulas."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import sympy as sp
from flint import fmpq
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from ..errors import Unsupported
from ..language.named import Let
from ..language.nodes import Enclosed, Scalar, expression, is_matrix
from ..terms.reals import precision
from . import formula as fm
from .calculus import is_smooth
from .constants import decimal, sign
from .evaluate import value
from .failures import DensityError
from .formula import ONE, Formula
from .functions import applied, by_sign, power, without_cancellation
from .ode import Solution
from .pieces import Range
from .trajectories import Trajectory


@dataclass(frozen=True)
class Between:
    """A constant that is only known to lie between two others."""

    identity: str

    def __call__(self, lower: Any, upper: Any) -> Any:
        return lower.union(upper)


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
            return without_cancellation(fm.add((1, self.read(arg)) for arg in e.args))
        if e.is_Mul:
            return fm.mul(map(self.read, e.args))
        if e.is_Pow:
            return power(*map(self.read, e.args))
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
        if not isinstance(e, AppliedUndef) and (f := applied(name, e.args, self.read)):
            return f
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
        return by_sign(self.read(condition.lhs) - self.read(condition.rhs), below, at, above)

    def _solution(self, e: Solution) -> Formula:
        parameters = sorted(e.args[0].free_symbols - {e.args[1]}, key=sp.default_sort_key)
        field = Reader([e.args[1], *parameters], self._what).read(e.args[0])
        if e.steps is not None and not e.steps.is_Integer:
            raise self._stray(min(e.steps.free_symbols, key=str))
        if not is_smooth(field) or any(f.op == "loggamma" for f in fm.walk([field])):
            raise Unsupported(f"the right-hand side {e.args[0]} of an ODE: it must be analytic")
        trajectory = Trajectory(field, len(parameters), e.steps and int(e.steps))
        return fm.make("call", [self.read(arg) for arg in (e.args[2], *parameters)], trajectory)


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
