"""Tests a NumPy function against a formula."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..refute.domain import Finding
from ..refute.shrinking import Shrinker
from ..terms.evaluate import Point
from ..terms.graph import Term
from ..terms.names import plain
from .formula import Formula
from .rivals import nudge
from .single import EPSILON, Array
from .source import identifiers
from .trials import Reference, Trials, is_vector

# Many units of rounding, because an equal form may cancel where the written one does not.
_DOUBLE, _SINGLE = 4000 * EPSILON, 250 * float(np.finfo(np.float32).eps)
_LOOSEST = 1e-2  # a trial with a wider relative tolerance shows nothing
_STRIDE, _PROBES = 2.0**-20, 20  # a few steps of float32, whose cube is lost in float64


def assert_implements(
    function: Callable[..., Any], args: Any, e: Any, assume: Any = (), *,
    flat: bool | None = None, rtol: float = 0,
) -> None:  # fmt: skip
    """Check that `function(*values)` computes `e`, for values of `args` that meet the hypotheses.

    The function gets float64 arrays. It may take vectors as columns or as 1-D arrays, unless `flat`
    says which. `rtol` allows a relative error beyond rounding, as an iterative solver needs.
    A wrong result or an exception raises AssertionError, with the smallest such input found, as
    code. Passing is evidence, not proof.

    >>> import sympy as sp, symverify as sv
    >>> n = sp.Symbol("n", integer=True, positive=True)
    >>> A, B = sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("B", n, n)
    >>> sv.assert_implements(lambda a, b: a @ b, [A, B], A * B)
    >>> sv.assert_implements(lambda a, b: a * b, [A, B], A * B)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    AssertionError: function differs from the formula at n = 2...
    """
    __tracebackhide__ = True
    if not callable(function):
        raise TypeError(f"the first argument is the function to test, got {function!r}")
    if not 0 <= rtol < 1:
        raise ValueError(f"rtol must be at least 0 and below 1, got {rtol!r}")
    formula, failed = Formula(args, e, assume), []
    has_choice = flat is None and any(map(is_vector, formula.arguments))
    for is_flat in (False, True) if has_choice else (bool(flat),):
        audit = _Audit(function, formula, is_flat, rtol)
        if audit.passes():
            return
        failed.append(audit)
    # The function was written for the kind of vector on which it got further.
    raise max(failed, key=lambda audit: (audit.passed, audit.has_values)).error()


class _Failure(NamedTuple):
    kind: object  # while shrinking, a wrong value must not turn into an exception, or the like
    what: str
    result: int | None = None  # the index of the one that is wrong
    expected: Array = None
    tolerance: float = 0
    cause: Exception | None = None


class _Audit(Trials):
    """Trials of one function. A point refutes it if the function is wrong there."""

    def __init__(
        self, function: Callable[..., Any], formula: Formula, flat: bool, rtol: float
    ) -> None:
        super().__init__(formula)
        self.function, self.flat, self.rtol = function, flat, rtol
        self.passed, self.unit = 0, _DOUBLE
        self.latest: tuple[Point, _Failure] | None = None

    @property
    def has_values(self) -> bool:
        return self.latest is not None and self.latest[1].kind == "value"

    def passes(self) -> bool:
        for point in self.points():
            finding = self.judge(point)
            if self.has_values and self.unit == _DOUBLE and self._is_rough(point):
                self.unit, self.latest = _SINGLE, None
                finding = self.judge(point)
            if finding.refutes:
                return False
            self.passed += finding is Finding.UNBROKEN
        if not self.passed:
            raise ValueError(
                "nothing was tested: no input was found that meets the hypotheses "
                "and at which the formula is defined and well conditioned"
            )
        return True

    def judge(self, point: Point) -> Finding:
        references = self.references(point)
        if references is None or not all(
            self.unit * x.gain <= _LOOSEST * max(x.size, 1) < math.inf for x in references
        ):
            return Finding.OUTSIDE
        failure = self._failure(point, references)
        if failure is None or (self.latest and failure.kind != self.latest[1].kind):
            return Finding.UNBROKEN
        self.latest = point, failure
        return Finding.BROKEN

    def _results(self, returned: Any) -> list[Array]:
        values = self.formula.flattened(returned)
        if any(value is None for value in values):
            raise TypeError("got None")
        return [np.asarray(value, dtype=complex) for value in values]

    def _failure(self, point: Point, references: list[Reference]) -> _Failure | None:
        try:
            returned = self.function(*self.inputs(point, self.flat))
        except Exception as error:
            return _Failure(type(error), f"raised {type(error).__name__}: {error}", cause=error)
        try:
            values = self._results(returned)
        except (TypeError, ValueError) as error:
            return _Failure("type", f"returned the wrong kind of result: {error}")
        for index, (term, value) in enumerate(zip(self.formula.results, values)):
            right, size, gain = references[index]
            tolerance = self.unit * gain + self.rtol * max(size, 1)
            if value.shape not in _fair_shapes(term, right):
                what = f"has shape {value.shape}, not {right.shape}"
                return _Failure("shape", what, index, right, tolerance)
            right = right.reshape(value.shape)
            if not (gap := np.abs(value - right).max()) <= tolerance:
                what = f"is off by {gap:.3g}, where rounding explains at most {tolerance:.1g}"
                return _Failure("value", what, index, right, tolerance)
        return None

    def _is_rough(self, point: Point) -> bool:
        """Whether the function rounds to float32 somewhere inside.

        Its third differences over tiny steps are then far from zero. A slip in float64 is smooth.
        """
        random, start = np.random.default_rng(0), self.inputs(point, self.flat)
        limits = [8 * _DOUBLE * x.gain for x in self.references(point) or ()]
        for _ in range(_PROBES):
            step = [0 if isinstance(x, int) else nudge(x, _STRIDE, random) - x for x in start]
            line = ([x + k * dx for x, dx in zip(start, step)] for k in range(4))
            try:
                series = zip(*(self._results(self.function(*values)) for values in line))
                thirds = [np.abs(np.diff(results, 3, axis=0)).max() for results in series]
            except Exception:  # the steps may leave the hypotheses, and the function may mind
                return False
            if np.greater(thirds, limits).any():
                return True
        return False

    def error(self) -> AssertionError:
        assert self.latest
        point, failure = self.latest
        for _ in Shrinker(self.sampler, point).improvements():
            point, failure = self.latest
        error = AssertionError(self._report(point, failure))
        error.__cause__ = failure.cause
        return error

    def _report(self, point: Point, failure: _Failure) -> str:
        name = getattr(self.function, "__name__", "")
        name = name if name.isidentifier() else "function"
        _, expected, *parameters = identifiers([name, "expected", *self.formula.names])
        sizes = ", ".join(f"{plain(size)} = {value}" for size, value in point.sizes.items())
        index, count = failure.result, len(self.formula.results)
        subject = "it" if index is None else f"result {index}" if count > 1 else "the result"
        inputs = zip(parameters, self.inputs(point, self.flat))
        lines = [
            f"{name} differs from the formula{' at ' * bool(sizes)}{sizes}: "
            f"{subject} {failure.what}",
            "",
            "import numpy as np",
            *(f"{parameter} = {_literal(value)}" for parameter, value in inputs),
        ]
        call = f"{name}({', '.join(parameters)})"
        if index is None:
            return "\n".join([*lines, call])
        call += "".join(f"[{i}]" for i in self.formula.paths[index])
        options = f"rtol=0, atol={failure.tolerance:.1g}"
        options += ", strict=True" * (failure.kind == "shape")
        lines.append(f"{expected} = {_literal(failure.expected)}")
        return "\n".join([*lines, f"np.testing.assert_allclose({call}, {expected}, {options})"])


def _fair_shapes(term: Term, right: Array) -> list[tuple[int, ...]]:
    """A result may drop the axis that a vector never has, or every axis of length 1."""
    kept = tuple(n for n, side in zip(right.shape, term.shape or ()) if side.number != 1)
    return [right.shape, right.squeeze().shape, kept, *[(1,), (1, 1)] * (not kept)]


def _literal(value: Any) -> str:
    """Code for exactly this value."""
    if np.ndim(value):
        return f"np.array({value.tolist()})"
    return repr(value if isinstance(value, int) else float(value))
