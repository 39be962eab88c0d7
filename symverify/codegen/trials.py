"""Well-conditioned inputs for a formula, its value at each, and how much rounding can move that."""

import itertools
import math
from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat, fmpq

from ..refute.domain import Domain, Sizes, is_met
from ..refute.sampling import Sampler
from ..terms import graph as g
from ..terms.arithmetic import Undecided, Undefined, Value
from ..terms.evaluate import Point
from ..terms.facts import Fact, Problem
from ..terms.graph import Term
from ..terms.reals import entries, eye, is_matrix
from .floats import Floats, Unlimited, accurate_values, largest, to_float
from .formula import Formula
from .single import Array

_SIDES = (1, 2, 3, 5, 8)
_MOST_SHAPES = 30
_DRAWS = 8  # for each trial, of which the best conditioned is kept
_JOLT = 2.0**-60
_REGULAR = {"spd", "invertible", "full_column_rank", "full_row_rank", "orthogonal"}


class Reference(NamedTuple):
    value: Array
    size: float  # of the largest entry
    gain: float  # the error that a sound algorithm may make, for each unit of rounding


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


class Trials(Domain):
    def __init__(self, formula: Formula) -> None:
        everything = Fact("false", (*formula.arguments, *formula.results))
        super().__init__(Problem(everything, formula.hypotheses))
        self.formula, self.sampler = formula, Sampler(self, Random(0))
        terms = g.walk(*formula.results)
        # An implementation may invert what the formula does, and anything known to be invertible.
        inverted = [term.args[0] for term in terms if term.op == "inv"]
        regular = [x for x in self.variables if self.traits[x] & _REGULAR and x.shape]
        self._conditioned = list(dict.fromkeys(inverted + regular))
        ranked = g.variables(*(term for term in terms if term.op == "pinv"))
        self._low_rank = [
            x
            for x in self.variables
            if x.shape and x not in regular and ("psd" in self.traits[x] or x in ranked)
        ]

    def points(self) -> Iterator[Point]:
        for sizes in self._shapes_to_try():
            for scale, low_rank in [(4, []), (16, []), (4, self._low_rank)]:
                draws = (self._drawn(sizes, fmpq(1, scale), low_rank) for _ in range(_DRAWS))
                if points := [point for point in draws if point]:
                    yield min(points, key=self._condition)

    def _shapes_to_try(self) -> list[Sizes]:
        """The smallest sizes, then equal ones and each pair in either order, then a mixture."""
        names = self.names
        wanted: list[Sizes] = list(itertools.islice(self.ascending_sizes(200), 4))
        wanted += [dict.fromkeys(names, side) for side in _SIDES]
        for name, (own, others) in itertools.product(names, [(2, 3), (3, 2), (1, 3), (3, 1)]):
            wanted.append({**dict.fromkeys(names, others), name: own})
        wanted = [sizes for sizes in wanted if self.admits(sizes)]
        for _ in range(_MOST_SHAPES - len(wanted)):
            wanted += filter(None, [self.random_sizes(self.sampler.random, list(_SIDES))])
        distinct = {tuple(sizes[name] for name in names): sizes for sizes in wanted}
        return sorted(distinct.values(), key=lambda sizes: sum(sizes.values()))

    def _drawn(self, sizes: Sizes, scale: fmpq, low_rank: list[Term]) -> Point | None:
        values = self.sampler.values(self.variables, sizes, "generic")
        for x in self.variables:
            if x in low_rank:
                values[x] = self.sampler.value(x, self.traits[x] - {"square"}, sizes, "low_rank")
            if not self.traits[x] & {"orthogonal", "integer"}:
                # Near 1, where neither an added constant nor a missing factor is lost in rounding.
                size = max(fmpq(1), *map(abs, entries(values[x])))
                values[x] *= scale * fmpq(8, 4 ** (int(size.ceil()).bit_length() // 2))
            if x.shape and self.traits[x] & {"spd", "square", "orthogonal"} == {"spd"}:
                values[x] += eye(values[x].nrows()) * scale / 2  # MMᵀ alone is ill conditioned
        return self.sampler.mended(Point(sizes, values), "generic")

    def _condition(self, point: Point) -> float:
        try:
            matrices = Unlimited(point, Floats(53), 64).values(self._conditioned)
        except (Undefined, Undecided):
            return math.inf
        return max((float(np.linalg.cond(to_float(matrix))) for matrix in matrices), default=1.0)

    def references(self, point: Point) -> list[Reference] | None:
        """One for each result. None outside the hypotheses, or where the formula has no value."""
        self.work += 20
        at, results = self.evaluator(point), self.formula.results
        if not all(is_met(item, at) for item in self.problem.hypotheses):
            return None
        try:
            exact = accurate_values(results, point, 64)
            jolted = [Unlimited(point, _Jolted(Random(i)), 128).values(results) for i in range(2)]
        except (Undefined, Undecided):
            return None
        condition, found = self._condition(point), []
        for value, *others in zip(exact, *jolted):
            size = float(largest(value))
            sensitivity = max(float(largest(x - value)) for x in others) / _JOLT
            # A large sensitivity holds the condition number already.
            gain = condition * size + max(condition * min(sensitivity, 1e3), 4 * sensitivity)
            found.append(Reference(to_float(value), size, gain))
        return found

    def inputs(self, point: Point, flat: bool) -> list[Any]:
        """New arrays and numbers. `flat` gives vectors one axis."""
        inputs: list[Any] = []
        for term in self.formula.arguments:
            if size := g.as_size(term):
                inputs.append(size.at(point.sizes))
            elif term.shape:
                matrix = to_float(point.values[term])
                inputs.append(matrix.ravel() if flat and is_vector(term) else matrix)
            else:
                kind = int if "integer" in self.traits[term] else float
                inputs.append(kind(point.values[term]))
        return inputs


def is_vector(term: Term) -> bool:
    return any(side.number == 1 for side in term.shape or ())
