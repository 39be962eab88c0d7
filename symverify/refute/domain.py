"""The points at which a claim says something, and what it says at each."""

import itertools
import math
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from functools import cached_property
from random import Random

from ..errors import check_time
from ..terms import graph as g
from ..terms.arithmetic import Arithmetic, Diverges, Truth, Undecided, Undefined, Value
from ..terms.evaluate import MOST_ENTRIES, PRECISIONS, Evaluator, Point
from ..terms.facts import (
    ORDERS,
    PROPERTIES,
    Fact,
    Problem,
    conditions,
    consequences,
    loose,
    sizes_in,
)
from ..terms.graph import Term
from ..terms.reals import REALS, SHORT_REALS
from ..terms.residues import RESIDUES

Sizes = Mapping[str, int]
SYMMETRIC = {"symmetric", "psd", "spd"}
LARGE = 150  # subterms: from here on, exact values are apt to be too long to be quick
HUGE = 400  # subterms: balls replace exact values early
WIDE = 12  # rows or columns: likewise too long


class Finding(Enum):
    OUTSIDE = auto()  # not shown to meet the hypotheses with every term defined
    UNBROKEN = auto()
    BROKEN = auto()
    DIVERGENT = auto()  # broken by a limit that does not exist

    @property
    def refutes(self) -> bool:
        return self in (Finding.BROKEN, Finding.DIVERGENT)


class Meter(Evaluator):
    """Counts its work, so that budgets do not depend on the clock and results are repeatable."""

    def __init__(self, domain: "Domain", point: Point, numbers: Arithmetic, bits: int) -> None:
        super().__init__(point, numbers, bits)
        self.domain = domain
        self.side = domain.widest(point.sizes)
        self.price = 1 + bits // 2000 + self.side**3 // (1000 if numbers is RESIDUES else 100)
        domain.work += 3

    def operate(self, term: Term, args: list[Value]) -> Value:
        self.domain.work += self.price * (40 if term.op == "sqrtm" else 1)
        return super().operate(term, args)

    def holds(self, fact: Fact) -> Truth:
        self.domain.work += self.side**3 // 30 if fact.kind in ORDERS else 0
        return super().holds(fact)

    def _calculus(self, term: Term) -> Value:
        if term.op == "limit":
            is_rational = self.domain.ops.isdisjoint(("function", "sqrtm"))
            self.domain.work += len(g.walk(term)) * (5 + self.side**3) * (1 if is_rational else 5)
        return super()._calculus(term)

    def _without_formula(self, term: Term) -> Value:
        lines = 1 if term.op == "derivative" else math.prod(self._shape(term))
        self.domain.work += len(g.walk(term)) * (5 + self.side**3) * lines
        return super()._without_formula(term)


class Domain:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.work = 0  # in units of about one operation on small matrices
        self.terms = g.walk(*problem.terms)
        self.variables = [term for term in self.terms if term.op == "variable"]
        self.names = sorted({name for size in sizes_in(self.terms) for name in size.names})
        self.ops = {term.op for term in self.terms}
        self.traits: dict[Term, set[str]] = {variable: set() for variable in self.variables}
        self.size_facts: list[Fact] = []
        self.constraints: list[Fact] = []  # what is not met by drawing each variable well
        for item in problem.hypotheses:
            self._file(item)
        for item in self._conditions():
            is_worth_solving = item.kind != "invertible" and len(self.terms) <= HUGE
            if is_worth_solving or item.args[0] in self.traits:
                self._file(item)
        for term in self.terms:
            if term.op == "sqrtm" or (term.op == "power" and term.args[1] is g.HALF):
                for variable in g.variables(term):
                    if self.traits[variable] & {"psd", "spd"}:
                        self.traits[variable].add("square")
                if len(self.terms) > LARGE:
                    break
        self._shapes = {term.shape for term in self.terms if term.shape}
        self._widest: dict[tuple[tuple[str, int], ...], int] = {}
        self._first_precision = 0  # a long recursion has worn through those before it

    def _conditions(self) -> list[Fact]:
        if self.ops.isdisjoint(g.BINDERS):
            return [need for term in self.terms for need in consequences(term)]
        found = conditions(*self.problem.terms, of=consequences)
        unbound = loose(*(item.args[0] for item in found))
        return [item for item in found if item.args[0] not in unbound]

    def _file(self, item: Fact) -> None:
        if item.kind in ("leq", "less") and g.is_zero(item.args[0]):
            item = Fact("psd" if item.kind == "leq" else "spd", item.args[1:])
        if item.kind == "equal":
            for x in self.traits.keys() & {*item.args, *(arg.T for arg in item.args)}:
                if x.shape and x.is_square and set(item.args) in ({x.T, -x}, {x, -x.T}):
                    self.traits[x].add("skew")
                if x.shape and set(item.args) == {x, x.T}:
                    self.traits[x].add("symmetric")
        if item.kind in PROPERTIES and item.args[0] in self.traits:
            self.traits[item.args[0]].add(item.kind)
        elif item.args:
            is_free = any(term in self._dependents for term in item.args)
            (self.constraints if is_free else self.size_facts).append(item)

    @cached_property
    def _dependents(self) -> set[Term]:
        calculus = {term for term in self.terms if term.op in g.BINDERS}
        roots = [arg for item in self._conditions() for arg in item.args] if calculus else []
        return g.dependents(calculus | set(self.variables), *self.problem.terms, *roots)

    @cached_property
    def constants(self) -> list[Value]:
        """The magnitudes of the numbers in the claim, near which its behaviour may change."""
        return sorted({abs(term.data) for term in self.terms if term.op == "number"} - {0})

    def shape(self, term: Term, sizes: Sizes) -> tuple[int, int]:
        return term.rows.at(sizes), term.cols.at(sizes)

    def free_entries(self, variable: Term, sizes: Sizes) -> list[set[tuple[int, int]]]:
        """The groups of entries that can change together and keep it symmetric or diagonal."""
        (rows, cols), traits = self.shape(variable, sizes), self.traits[variable]
        if "diagonal" in traits:
            return [{(i, i)} for i in range(rows)]
        if traits & SYMMETRIC:
            return [{(i, j), (j, i)} for i in range(rows) for j in range(i, cols)]
        return [{(i, j)} for i in range(rows) for j in range(cols)]

    def evaluator(
        self, point: Point, numbers: Arithmetic = REALS, bits: int = PRECISIONS[0]
    ) -> Evaluator:
        return Meter(self, point, numbers, bits)

    def widest(self, sizes: Sizes) -> int:
        """The longest side of any matrix in the claim."""
        key = tuple(sizes.items())
        if key not in self._widest:
            sides = {side for shape in self._shapes for side in shape}
            self._widest[key] = max((side.at(sizes) for side in sides), default=1)
        return self._widest[key]

    def admits(self, sizes: Sizes) -> bool:
        check_time()
        for rows, cols in self._shapes:
            if min(rows.at(sizes), cols.at(sizes)) < 1:
                return False
            if rows.at(sizes) * cols.at(sizes) > MOST_ENTRIES:
                return False
        for variable, traits in self.traits.items():
            m, n = self.shape(variable, sizes)
            if m != n and ("full_column_rank" if m < n else "full_row_rank") in traits:
                return False
        evaluator = Evaluator(Point(sizes))
        return all(is_met(item, evaluator) for item in self.size_facts)

    def ascending_sizes(self, most: int) -> Iterator[Sizes]:
        """The admissible ones among the `most` smallest choices of sizes, by their total."""
        increments = (
            chosen
            for total in range(most if self.names else 1)
            for chosen in itertools.combinations_with_replacement(self.names[::-1], total)
        )
        for chosen in itertools.islice(increments, most):
            sizes = {name: 1 + chosen.count(name) for name in self.names}
            if self.admits(sizes):
                yield sizes

    def random_sizes(self, random: Random, choices: list[int]) -> Sizes | None:
        for _ in range(20):
            self.work += 1 + len(self.size_facts)
            sizes = {name: random.choice(choices) for name in self.names}
            if self.admits(sizes):
                return sizes
        return None

    def judge(self, point: Point) -> Finding:
        """The one place that decides what a point shows. Whatever proposed it is not trusted."""
        exact = self.evaluator(point)
        if not all(is_met(item, exact) for item in self.problem.hypotheses):
            return Finding.OUTSIDE
        is_long = len(self.terms) > LARGE
        if (is_long or self.widest(point.sizes) > WIDE) and (finding := self._by_residues(point)):
            return finding
        if len(self.terms) > HUGE:
            return self._by_balls(point)
        return self._finding(exact) or Finding.OUTSIDE

    def _finding(self, at: Evaluator) -> Finding | None:
        try:
            at.values(self.problem.goal.args)
            return Finding.BROKEN if at.holds(self.problem.goal) is False else Finding.UNBROKEN
        except Diverges:
            return Finding.DIVERGENT
        except Undefined:
            return Finding.OUTSIDE
        except Undecided:
            return None

    def _by_balls(self, point: Point) -> Finding:
        for i in range(self._first_precision, len(PRECISIONS)):
            if finding := self._finding(self.evaluator(point, SHORT_REALS, PRECISIONS[i])):
                self._first_precision = i
                return finding
        return Finding.OUTSIDE

    def _by_residues(self, point: Point) -> Finding | None:
        is_equality = self.problem.goal.kind == "equal"
        return self._finding(self.evaluator(point, RESIDUES)) if is_equality else None


def is_met(item: Fact, evaluator: Evaluator) -> bool:
    try:
        return bool(evaluator.holds(item))
    except (Undefined, Undecided):
        return False
