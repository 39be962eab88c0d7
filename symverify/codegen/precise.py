"""The mpmath back end: the formula as written, to the working precision."""

import numbers
from decimal import Decimal
from typing import Any

import mpmath
import numpy as np
import sympy as sp
from flint import arb, fmpq, fmpq_mat
from numpy.linalg import LinAlgError

from ..terms.arithmetic import Undefined, Value
from ..terms.evaluate import Point
from ..terms.facts import Fact
from ..terms.names import plain
from ..terms.printing import text
from ..terms.reals import eye, is_matrix
from .checks import not_definite, with_rows
from .floats import Floats, Unlimited, accurate_values
from .formula import Formula
from .layout import Layout, read_layout

_WIDEST_EXPONENT = 10**7  # in bits
_CHECKED = ("spd", "psd", "symmetric", "diagonal")


class PreciseFunction:
    """A formula as a function of numbers and matrices, with `mpmath.mpf` and `matrix` results."""

    __name__ = "formula"

    def __init__(self, formula: Formula) -> None:
        self._formula = formula
        self.__signature__ = formula.signature

    def __call__(self, *values: Any, **named: Any) -> Any:
        formula = self._formula
        values = self.__signature__.bind(*values, **named).args
        arrays = [_exact_array(value, name) for value, name in zip(values, formula.names)]
        given = {i: formula.size(i, arrays[i].astype(float)) for i in formula.size_places}
        layout = read_layout(formula, [array.shape for array in arrays], given)
        arrays = [
            np.broadcast_to(array.reshape((*axes, *core)), (*layout.batch, *core))
            for array, axes, core in zip(arrays, layout.batches, layout.cores)
        ]
        if not layout.batch:
            return formula.nested(list(map(_to_mpmath, self._at(layout, arrays, ()))))
        results = [np.empty(layout.result_shape(term), object) for term in formula.results]
        for member in np.ndindex(layout.batch):
            for result, value in zip(results, map(_to_mpmath, self._at(layout, arrays, member))):
                grid = np.array(value.tolist() if isinstance(value, mpmath.matrix) else value)
                result[member] = grid.reshape(result.shape[len(member) :])[()]
        return formula.nested(results)

    def _at(self, layout: Layout, arrays: list[Any], member: tuple[int, ...]) -> list[Value]:
        formula, bits = self._formula, mpmath.mp.prec
        values = {term: array[member] for term, array in zip(formula.arguments, arrays)}
        for term in layout.as_diagonal:
            values[term] = values[term] * np.array(eye(len(values[term])).tolist())
        values = {term: fmpq_mat(x.tolist()) if term.shape else x for term, x in values.items()}
        point = Point(layout.sizes, values)
        # Arrays of float64 are symmetric only to their own precision.
        at = Unlimited(point, Floats(min(bits, 30)), 4 * bits + 256)
        for item in formula.hypotheses:
            is_checked = item.kind in _CHECKED and item.args[0] in values
            if is_checked and not at.holds(item):
                raise _broken(item)
        try:
            return accurate_values(formula.results, point, bits)
        except Undefined:
            raise LinAlgError(
                "the formula has no value here: it inverts a singular matrix, divides by zero, "
                "or takes a root or a logarithm outside its domain"
            ) from None

    def __repr__(self) -> str:
        return f"<symverify.lambdify function of {self.__signature__}, with mpmath>"


def _broken(item: Fact) -> ValueError:
    if item.kind == "spd" and item.args[0].shape:
        return not_definite(item.args[0].data)
    return ValueError(f"{plain(item.args[0].data)} does not meet the hypothesis {text(item)}")


def _exact_array(value: Any, name: str) -> Any:
    array = np.array(with_rows(value), dtype=object)
    try:
        return np.array([_exact(x) for x in array.flat], dtype=object).reshape(array.shape)
    except (TypeError, ValueError, ArithmeticError) as error:
        raise ValueError(
            f"{plain(name)} must be a finite real number or an array of them: {error}"
        ) from None


def _exact(x: Any) -> fmpq:
    """A float stands for its binary value, as in mpmath. Text is read at twice the precision."""
    if isinstance(x, numbers.Rational):
        return fmpq(int(x.numerator), int(x.denominator))
    x = float(x) if isinstance(x, np.floating | np.bool_) else str(x) if type(x) is Decimal else x
    with mpmath.extraprec(mpmath.mp.prec):
        value = mpmath.mpf(x.evalf(mpmath.mp.dps) if isinstance(x, sp.Expr) else x)
    if not mpmath.isfinite(value) or (value and abs(mpmath.mag(value)) > _WIDEST_EXPONENT):
        raise ValueError(f"got {value}")
    return arb(value).fmpq()


def _to_mpmath(value: Value) -> Any:
    if is_matrix(value):
        return mpmath.matrix([[mpmath.mpf(x) for x in row] for row in value.tolist()])
    return mpmath.mpf(value)
