"""Matrix algebra on values whose sizes are still being found. Terms are made only at the end."""

from collections.abc import Callable
from functools import cache, reduce
from typing import NamedTuple

from ...errors import ShapeError, Unsupported
from ...terms import graph as g
from ...terms.graph import Term
from ...terms.sizes import ONE, Size
from .shapes import Sizes


class Value(NamedTuple):
    """A 1×1 value is a scalar. `term` may be called once the sizes are settled."""

    rows: Size
    cols: Size
    term: Callable[[], Term]


def plain(term: Term) -> Term:
    """A 1×1 matrix as its entry."""
    if term.shape != (ONE, ONE):
        return term
    scalars, matrices = g.factors(term)
    return g.mul(*scalars) if matrices[0].op == "identity" else g.scalar(term)


def made(rows: Size, cols: Size, make: Callable[..., Term], *args: Value) -> Value:
    return Value(rows, cols, cache(lambda: plain(make(*(arg.term() for arg in args)))))


class Algebra(Sizes):
    """Raises ShapeError where sizes clash."""

    def is_scalar(self, value: Value) -> bool:
        return self.is_one(value.rows) and self.is_one(value.cols)

    def fit(self, a: Size, b: Size, complaint: str, *values: Value) -> None:
        try:
            self.unify(a, b)
        except ShapeError:
            described = (g.described(value.term()) for value in values)
            raise ShapeError(complaint.format(*described)) from None

    def alike(self, verb: str, first: Value, *others: Value) -> None:
        for other in others:
            self.fit(first.rows, other.rows, f"cannot {verb} {{}} and {{}}", first, other)
            self.fit(first.cols, other.cols, f"cannot {verb} {{}} and {{}}", first, other)

    def square(self, value: Value, what: str) -> Value:
        self.fit(value.rows, value.cols, what + " needs a square matrix, not {}", value)
        return value

    def narrow(self, value: Value, what: str, *sides: Size) -> Value:
        """Make `sides`, or both, 1. A wider value is no error, but something we cannot read."""
        try:
            for side in sides or (value.rows, value.cols):
                self.unify(side, ONE)
        except ShapeError:
            raise Unsupported(what) from None
        return value

    def identity(self) -> Value:
        side = self.fresh()
        return made(side, side, lambda: g.identity(self.final(side)))

    def sum(self, parts: list[Value]) -> Value:
        self.alike("add", *parts)
        return made(parts[0].rows, parts[0].cols, g.add, *parts)

    def product(self, factors: list[Value]) -> Value:
        """Scalars stand anywhere, and so does a run from a row to a column, as in A xᵀy."""
        scalars: list[Value] = []
        runs: list[Value] = []
        for factor in factors:
            is_after_column = runs and self.is_one(runs[-1].cols) and not self.is_one(factor.rows)
            if is_after_column and runs[-1] in factors and self.is_unknown(runs[-1].rows):
                self.unify(runs[-1].rows, ONE)  # so a + b is a scalar in (a + b) x
                scalars.append(runs.pop())
            is_nested = runs and self.is_one(factor.rows) and not self.is_one(runs[-1].cols)
            runs.append(factor)
            if runs[1:] and not is_nested and not self.is_scalar(factor):
                runs[-2:] = [self._times(*runs[-2:])]
            if self.is_scalar(runs[-1]):
                scalars.append(runs.pop())
        whole = reduce(self._times, runs) if runs else Value(ONE, ONE, lambda: g.number(1))
        return made(whole.rows, whole.cols, g.mul, *scalars, whole)

    def _times(self, left: Value, right: Value) -> Value:
        self.fit(left.cols, right.rows, "cannot multiply {} by {}", left, right)
        return made(left.rows, right.cols, g.mul, left, right)

    def block(self, entries: list[Value], width: int) -> Value:
        grid = [entries[i : i + width] for i in range(0, len(entries), width)]
        for row in grid:
            for top, entry in zip(grid[0], row):
                self.fit(entry.rows, row[0].rows, "cannot put {} beside {}", entry, row[0])
                self.fit(entry.cols, top.cols, "cannot put {} below {}", entry, top)
        rows = self.total([row[0].rows for row in grid])
        cols = self.total([top.cols for top in grid[0]])
        return made(rows, cols, lambda *terms: g.apply("block", terms, width), *entries)

    def blocks(self, whole: Value, height: int, width: int) -> list[Value]:
        """The entries of a partition, row by row."""
        rows, cols = ([self.fresh() for _ in range(count)] for count in (height, width))
        self.fit(self.total(rows), whole.rows, "cannot part {}", whole)
        self.fit(self.total(cols), whole.cols, "cannot part {}", whole)

        def entry(i: int, j: int) -> Value:
            def cut(term: Term) -> Term:
                left, right = (g.segments([*map(self.final, sides)]) for sides in (rows, cols))
                return g.mul(left[i].T, term, right[j])

            return made(rows[i], cols[j], cut, whole)

        return [entry(i, j) for i in range(height) for j in range(width)]

    def inner(self, left: Value, right: Value, weight: Value | None = None) -> Value:
        self.alike("take the inner product of", left, right)
        if weight:
            self.narrow(left, "a weighted norm of a matrix", left.cols)
            right = self.product([self.square(weight, "a weight"), right])

        def inner(a: Term, b: Term) -> Term:
            return a.T * b if a.cols is ONE else g.trace(a.T * b)

        return made(ONE, ONE, inner, left, right)
