"""`lambdify`, and the function that it returns."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .checks import FLOAT, as_floats
from .forms import Forms
from .formula import Formula
from .layout import read_layout, sample_layout
from .plans import Plan
from .precise import PreciseFunction
from .single import Array

_MOST_PLANS = 256


def lambdify(args: Any, e: Any, assume: Any = (), backend: str = "numpy") -> Callable[..., Any]:
    """Turn a formula, or a tuple of them, into a function of `args`.

    With NumPy, the hypotheses choose the factorisations, and the shapes of each call choose among
    the forms that are proved equal. With `backend="mpmath"`, the formula is evaluated to the
    working precision.

    >>> import sympy as sp, symverify as sv
    >>> n = sp.Symbol("n", integer=True, positive=True)
    >>> S, y = sp.MatrixSymbol("S", n, n), sp.MatrixSymbol("y", n, 1)
    >>> solve = sv.lambdify([S, y], sv.inv(S) * y, assume=sv.spd(S))
    >>> solve([[4, 0], [0, 16]], [2, 4])
    array([0.5 , 0.25])
    >>> solve([[4, 0], [0, 16]], [2, 4, 6])
    Traceback (most recent call last):
    symverify.errors.ShapeError: y has shape (3,), but must be n×1, with n = 2 from S
    """
    if backend not in ("numpy", "mpmath"):
        raise ValueError(f'backend must be "numpy" or "mpmath", got {backend!r}')
    formula = Formula(args, e, assume)
    return NumpyFunction(formula) if backend == "numpy" else PreciseFunction(formula)


class NumpyFunction:
    """A formula as a function of arrays. `.source` is the code that ran in its latest call."""

    __name__ = "formula"

    def __init__(self, formula: Formula, as_written: bool = False) -> None:
        self._formula = formula
        self._forms = None if as_written else Forms(formula)
        self._plans: dict[Any, tuple[Plan, Callable[[list[Array]], Sequence[Array]]]] = {}
        self._latest: Plan | None = None
        self.__signature__ = formula.signature

    def __call__(self, *values: Any, **named: Any) -> Any:
        names = self._formula.names
        if named or len(values) != len(names):
            values = self.__signature__.bind(*values, **named).args
        arrays = [
            x if type(x) is np.ndarray and x.dtype is FLOAT else as_floats(x, name)
            for x, name in zip(values, names)
        ]
        key: Any = tuple([x.shape for x in arrays])
        if self._formula.size_places:
            key += tuple(self._formula.size(i, arrays[i]) for i in self._formula.size_places)
        self._latest, run = self._plans.get(key) or self._planned(key)
        return self._formula.nested(run(arrays))

    def _planned(self, key: Any) -> tuple[Plan, Callable[[list[Array]], Sequence[Array]]]:
        count = len(self._formula.names)
        shapes, given = key[:count], dict(zip(self._formula.size_places, key[count:]))
        plan = Plan(self._formula, read_layout(self._formula, shapes, given), self._forms)
        if len(self._plans) >= _MOST_PLANS:
            self._plans.clear()
        entry = self._plans[key] = plan, plan.runner(shapes)
        return entry

    def _plan(self) -> Plan:
        if self._latest is None:
            self._latest = Plan(self._formula, sample_layout(self._formula), self._forms)
        return self._latest

    @property
    def source(self) -> str:
        """A module that runs on its own. Before any call, it is the code for sample sizes."""
        return self._plan().source

    @property
    def __wrapped__(self) -> Callable[..., Any]:
        return self._plan().program  # where `inspect.getsource` looks

    def __repr__(self) -> str:
        return f"<symverify.lambdify function of {self.__signature__}>"
