"""Tests a NumPy function against a formula."""

import itertools
import math
from collections.abc import Callable, Iterator
from random import Random
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat, fmpq

from ..refute.domain import Domain, Finding, Sizes, is_met
from ..refute.sampling import Sampler
from ..refute.shrinking import Shrinker
from ..terms import graph as g
from ..terms.arithmetic import Undecided, Undefined, Value
from ..terms.evaluate import Point
from ..terms.facts import Fact, Problem
from ..terms.graph import Term
from ..terms.names import plain
from ..terms.reals import entries, is_matrix
from .floats import Floats, Unlimited, accurate_values, largest, to_float
from .formula import Formula
from .single import EPSILON, Array
from .source import identifiers

_SIDES = (1, 2, 3, 5, 8)
_MOST_SHAPES = 30
_DRAWS = 8  # for each trial, of which the best conditioned is kept
_MARGIN = 4000  # an equal form may cancel where the written one does not
_JOLT = 2.0**-60
_REGULAR = {"spd", "invertible", "full_column_rank", "full_row_rank"}
_LOOSEST = 1e-3  # a trial with a wider relative tolerance shows nothing


def assert_implements(
    function: Callable[..., Any], args: Any, e: Any, assume: Any = (), *, flat: bool = False
) -> None:
    """Check that `function(*values)` computes `e`, for values of `args` that meet the hypotheses.

    The function gets float64 arrays, with vectors as columns or, if `flat`, as 1-D arrays. A wrong
    result or an exception raises AssertionError, with the smallest such input found, as code.
    Passing is evidence, not proof.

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
    trials = _Trials(function, Formula(args, e, assume), flat)
    sampler, passed = Sampler(trials, Random(0)), 0
    for point in trials.points(sampler):
        finding = trials.judge(point)
        passed += finding is Finding.UNBROKEN
        if finding.refutes:
            *_, point = point, *Shrinker(sampler, point).improvements()
            assert trials.failure
            raise AssertionError(trials.report(point, trials.failure)) from trials.failure.error
    if not passed:
        raise ValueError(
            "nothing was tested: no input was found that meets the hypotheses "
            "and at which the formula is defined and well conditioned"
        )


class _Failure(NamedTuple):
    what: str
    result: int | None  # the index of the one that is wrong
    expected: list[Array]
    tolerances: list[float]
    error: Exception | None = None


class _Jolted(Floats):
    """Every input and every operation is off by a small random share of its size."""

    def __init__(self, random: Random) -> None:
        super().__init__(53)
        self.random = random

    def settled(self, value: Value) -> Value:
        value = super().settled(value)
        shares = [self.random.choice((-1, 1)) * self.random.uniform(0.5, 1) for _ in entries(value)]
        noise = arb_mat(value.nrows(), value.ncols(), shares) if is_matrix(value) else arb(*shares)
        return (value + noise * largest(value) * _JOLT).mid()


class _Trials(Domain):
    """The points at which the formula is defined. One refutes it if the function is wrong there."""

    def __init__(self, function: Callable[..., Any], formula: Formula, flat: bool) -> None:
        everything = Fact("false", (*formula.arguments, *formula.results))
        super().__init__(Problem(everything, formula.hypotheses))
        self.function, self.formula, self.flat = function, formula, flat
        self.failure: _Failure | None = None  # the latest
        # An implementation may invert what the formula does, and anything known to be invertible.
        inverted = [term.args[0] for term in g.walk(*formula.results) if term.op == "inv"]
        regular = [x for x in self.variables if self.traits[x] & _REGULAR and x.shape]
        self.conditioned = list(dict.fromkeys(inverted + regular))

    def points(self, sampler: Sampler) -> Iterator[Point]:
        singular = [x for x in self.variables if self.traits[x] & {"psd", *_REGULAR} == {"psd"}]
        for sizes in self._shapes_to_try(sampler.random):
            for scale, low_rank in [(4, []), (16, []), (4, singular)]:
                draws = (
                    self._drawn(sampler, sizes, fmpq(1, scale), low_rank) for _ in range(_DRAWS)
                )
                if points := [point for point in draws if point]:
                    yield min(points, key=self._condition)

    def _shapes_to_try(self, random: Random) -> list[Sizes]:
        """The smallest sizes, then equal ones and each pair in either order, then a mixture."""
        names = self.names
        wanted: list[Sizes] = list(itertools.islice(self.ascending_sizes(200), 4))
        wanted += [dict.fromkeys(names, side) for side in _SIDES]
        for name, (own, others) in itertools.product(names, [(2, 3), (3, 2), (1, 3), (3, 1)]):
            wanted.append({**dict.fromkeys(names, others), name: own})
        wanted = [sizes for sizes in wanted if self.admits(sizes)]
        for _ in range(_MOST_SHAPES - len(wanted)):
            wanted += filter(None, [self.random_sizes(random, list(_SIDES))])
        distinct = {tuple(sizes[name] for name in names): sizes for sizes in wanted}
        return sorted(distinct.values(), key=lambda sizes: sum(sizes.values()))

    def _drawn(
        self, sampler: Sampler, sizes: Sizes, scale: fmpq, low_rank: list[Term]
    ) -> Point | None:
        values = sampler.values(self.variables, sizes, "generic")
        for x in self.variables:
            if x in low_rank and x.shape:
                values[x] = sampler.value(x, self.traits[x] - {"square"}, sizes, "low_rank")
            if not self.traits[x] & {"orthogonal", "integer"}:
                # Near 1, where neither an added constant nor a missing factor is lost in rounding.
                size = max(fmpq(1), *map(abs, entries(values[x])))
                values[x] *= scale * fmpq(8, 4 ** (int(size.ceil()).bit_length() // 2))
        return sampler.mended(Point(sizes, values), "generic")

    def _condition(self, point: Point) -> float:
        try:
            matrices = Unlimited(point, Floats(53), 64).values(self.conditioned)
        except (Undefined, Undecided):
            return math.inf
        return max((float(np.linalg.cond(to_float(matrix))) for matrix in matrices), default=1.0)

    def judge(self, point: Point) -> Finding:
        self.work += 20
        at, results = self.evaluator(point), self.formula.results
        if not all(is_met(item, at) for item in self.problem.hypotheses):
            return Finding.OUTSIDE
        try:
            exact = accurate_values(results, point, 64)
            jolted = [Unlimited(point, _Jolted(Random(i)), 128).values(results) for i in range(2)]
        except (Undefined, Undecided):
            return Finding.OUTSIDE
        slack = _MARGIN * EPSILON * self._condition(point)
        expected, tolerances = list(map(to_float, exact)), []
        for value, *others in zip(exact, *jolted):
            size, drift = float(largest(value)), max(float(largest(x - value)) for x in others)
            tolerances.append(slack * size + max(slack * min(drift / _JOLT, 1e3), 4e6 * drift))
            if not tolerances[-1] <= _LOOSEST * max(size, 1) < math.inf:
                return Finding.OUTSIDE
        failure = self._run(point, expected, tolerances)
        # While shrinking, a wrong value must not turn into an exception, nor the reverse.
        if failure is None or (
            self.failure and type(failure.error) is not type(self.failure.error)
        ):
            return Finding.UNBROKEN
        self.failure = failure
        return Finding.BROKEN

    def _inputs(self, point: Point) -> list[Any]:
        inputs: list[Any] = []
        for term in self.formula.arguments:
            if size := g.as_size(term):
                inputs.append(size.at(point.sizes))
            elif term.shape:
                is_vector = self.flat and 1 in (term.rows.number, term.cols.number)
                matrix = to_float(point.values[term])
                inputs.append(matrix.ravel() if is_vector else matrix)
            else:
                inputs.append(
                    (int if "integer" in self.traits[term] else float)(point.values[term])
                )
        return inputs

    def _run(self, point: Point, expected: list[Array], tolerances: list[float]) -> _Failure | None:
        try:
            returned = self.function(*self._inputs(point))
        except Exception as error:
            return _Failure(f"raised {type(error).__name__}: {error}", None, [], [], error)
        try:
            values = [np.asarray(x, dtype=complex) for x in self.formula.flattened(returned)]
        except (TypeError, ValueError) as error:
            return _Failure(f"returned the wrong kind of result: {error}", None, [], [])
        for index, (value, right, tolerance) in enumerate(zip(values, expected, tolerances)):
            term = self.formula.results[index]
            kept = [n for n, side in zip(right.shape, term.shape or ()) if side.number != 1]
            if value.shape not in (right.shape, tuple(kept), *([(1,), (1, 1)] * (not kept))):
                what = f"has shape {value.shape}, not {right.shape}"
                return _Failure(what, index, expected, tolerances)
            if not (gap := np.abs(value.ravel() - right.ravel()).max()) <= tolerance:
                what = f"is off by {gap:.3g}, where rounding explains at most {tolerance:.1g}"
                shaped = [right.reshape(value.shape) if x is right else x for x in expected]
                return _Failure(what, index, shaped, tolerances)
        return None

    def report(self, point: Point, failure: _Failure) -> str:
        name = getattr(self.function, "__name__", "")
        name = name if name.isidentifier() else "function"
        _, expected, *parameters = identifiers([name, "expected", *self.formula.names])
        sizes = ", ".join(f"{plain(size)} = {value}" for size, value in point.sizes.items())
        index, count = failure.result, len(self.formula.results)
        subject = "it" if index is None else f"result {index}" if count > 1 else "the result"
        lines = [
            f"{name} differs from the formula{' at ' * bool(sizes)}{sizes}: "
            f"{subject} {failure.what}",
            "",
            "import numpy as np",
            *(f"{x} = {_literal(value)}" for x, value in zip(parameters, self._inputs(point))),
        ]
        call = f"{name}({', '.join(parameters)})"
        if index is None:
            return "\n".join([*lines, call])
        call += "".join(f"[{i}]" for i in self.formula.paths[index])
        options = f"rtol=0, atol={failure.tolerances[index]:.1g}, strict=True"
        lines.append(f"{expected} = {_literal(failure.expected[index])}")
        return "\n".join([*lines, f"np.testing.assert_allclose({call}, {expected}, {options})"])


def _literal(value: Any) -> str:
    """Code for exactly this value."""
    if np.ndim(value):
        return f"np.array({value.tolist()})"
    return repr(value if isinstance(value, int) else float(value))
