"""Floating-point values at a few instances, to drop hopeless branches of a search early.

Nothing here is evidence: a wrong answer can only cost a proof.
"""

from functools import reduce
from itertools import cycle
from typing import Any

import numpy as np

from ..kernel.algebra import Algebra
from ..kernel.words import Poly
from ..refute.domain import Finding
from ..refute.search import Search
from ..terms.arithmetic import Diverges, Undecided, Undefined
from ..terms.evaluate import Evaluator
from ..terms.facts import Problem
from ..terms.graph import Term
from ..terms.sizes import Size

_POINTS = 4


class Probe:
    def __init__(self, problem: Problem, algebra: Algebra) -> None:
        self._algebra = algebra
        search = Search(problem, shrink=False)
        self._points: list[tuple[Evaluator, dict[Any, Any]]] = []
        styles = ["generic"] * 2 * _POINTS + ["scaled", "mixed"] * 3 * _POINTS
        for sizes, style in zip(cycle(search.generic_sizes()), styles):
            point = search.sampler.point(sizes, style) if len(self._points) < _POINTS else None
            if point and search.domain.judge(point) in (Finding.UNBROKEN, Finding.BROKEN):
                self._points.append((Evaluator(point), {}))

    def set_near(self, char: str, term: Term) -> None:
        """Give a letter that is not in the problem the value of a term, or one near to it."""
        random = np.random.default_rng(0)
        for i, (evaluator, values) in enumerate(self._points):
            try:
                value = _floats(evaluator.value(term))
            except (Undecided, Undefined, Diverges):
                continue
            values[char] = value + i % 2 * abs(value).max() * random.normal(size=value.shape)
            values[self._algebra.mirror(char)] = values[char].T

    @np.errstate(all="ignore")
    def may_be_semidefinite(self, poly: Poly, n: Size) -> bool:
        for evaluator, values in self._points:
            try:
                unit = np.eye(n.at(evaluator.point.sizes))
                parts = [
                    self._value(c, evaluator, values)
                    * reduce(np.matmul, (self._value(x, evaluator, values) for x in word), unit)
                    for word, c in poly.items()
                ]
            except (Undecided, Undefined, Diverges, KeyError, OverflowError):
                continue
            scale = sum(abs(part).max() for part in parts)
            if 0 < scale < np.inf and np.linalg.eigvalsh(sum(parts))[0] < -1e-9 * scale:
                return False
        return True

    def _value(self, key: Any, evaluator: Evaluator, values: dict[Any, Any]) -> Any:
        if key not in values:
            algebra = self._algebra
            term = algebra.letters[key].term if isinstance(key, str) else algebra.scalars.term(key)
            values[key] = _floats(evaluator.value(term))
        return values[key]


def _floats(value: Any) -> Any:
    return np.array(value.tolist() if hasattr(value, "tolist") else value, dtype=float)
