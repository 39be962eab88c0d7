"""The hunt for a counterexample, and for an instance that shows a claim not to be vacuous."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, count, islice
from random import Random
from typing import Any

import sympy as sp
from flint import fmpq

from ..errors import OutOfTime, time_limit
from ..terms.arithmetic import Diverges, Undecided, Undefined, Value
from ..terms.evaluate import PRECISIONS, Evaluator, Point
from ..terms.facts import Problem
from ..terms.graph import Term
from ..terms.reals import SHORT_REALS, entries, is_exact, is_matrix
from .domain import HUGE, LARGE, WIDE, Domain, Finding, Sizes
from .draws import SPECIAL, STYLES
from .extremes import descent, edges
from .sampling import Sampler
from .shrinking import Shrinker

HUNT = 40_000  # units of `Domain.work`
ENOUGH_TRIALS = 150
FOR_AN_INSTANCE = 100_000


class Search:
    """Deterministic. Its methods raise OutOfTime, unless a counterexample is already in hand."""

    def __init__(self, problem: Problem, shrink: bool = True) -> None:
        self.shrink = shrink
        self.domain = Domain(problem)
        self.sampler = Sampler(self.domain, Random(0))
        self.instance: Point | None = None  # meets the hypotheses, with every term defined
        self.counterexample: Point | None = None
        self.trials = 0  # points at which the claim was evaluated and not broken
        self._points = self._hunt()
        self._has_hunted = False

    def quick(self) -> None:
        """One trial at generic values and distinct sizes, where most false claims fail."""
        for sizes in islice(self.generic_sizes(), 2):
            if not self.trials and not self.counterexample:
                style = "corner" if self.domain.widest(sizes) > 3 * WIDE else "generic"
                self._try(self.sampler.point(sizes, style))

    def find_instance(self) -> None:
        self._run(FOR_AN_INSTANCE - self.domain.work, until_instance=True)

    def thorough(self) -> None:
        self.find_instance()
        for _ in range(4):  # hard hypotheses make trials dear
            if self.instance and not self._has_hunted:
                self.hunt(max(HUNT, 12 * len(self.domain.terms)))
                self._has_hunted = self.trials > ENOUGH_TRIALS or len(self.domain.terms) > LARGE

    def hunt(self, work: int) -> None:
        """Go on from where the last call stopped."""
        self._run(work, until_instance=False)

    def _run(self, work: int, until_instance: bool) -> None:
        end = self.domain.work + work
        while self.domain.work < end and not self.counterexample:
            if until_instance and self.instance:
                return
            self.domain.work += 1
            try:
                self._try(next(self._points))
            except StopIteration:
                return

    def _try(self, point: Point | None) -> None:
        finding = self.domain.judge(point) if point else Finding.OUTSIDE
        if finding in (Finding.UNBROKEN, Finding.BROKEN):
            self.instance = self.instance or point
        self.trials += finding is Finding.UNBROKEN
        if point and finding.refutes:
            self.counterexample = point
        if point and finding.refutes and self.shrink:
            with suppress(OutOfTime):
                for simpler in Shrinker(self.sampler, point).improvements():
                    self.counterexample = simpler

    def generic_sizes(self) -> Iterator[Sizes]:
        domain, random = self.domain, self.sampler.random
        names = domain.names
        if len(domain.terms) > LARGE or "limit" in domain.ops:
            is_dear = len(domain.terms) > HUGE and domain.problem.goal.kind != "equal"
            choices = [[1 if is_dear else 2] * len(names)]
        else:
            upward = [2 + i % 3 for i in range(len(names))]
            choices = [upward[::-1], upward]
        for choice in choices:
            if domain.admits(sizes := dict(zip(names, choice))):
                yield sizes
        for _ in range(2):
            if (found := domain.random_sizes(random, [2, 3, 4])) is not None:
                yield found

    def _hunt(self) -> Iterator[Point | None]:
        domain, sampler, random = self.domain, self.sampler, self.sampler.random
        small = list(islice(domain.ascending_sizes(200), 30))
        for sizes in small:
            if not self.instance:
                yield sampler.point(sizes, "generic")
        for sizes in chain(small[:1], islice(self.generic_sizes(), 2)):
            for style in STYLES:
                yield sampler.point(sizes, style)
                if not domain.variables:
                    break
        if not domain.variables and not domain.names:
            return
        # Nilpotent matrices meet many equations as they are, though rarely at the smallest sizes.
        for sizes in small if domain.constraints else ():
            for style in ["shift", *["triangular"] * 4] if domain.widest(sizes) < 8 else ():
                yield Point(sizes, sampler.values(domain.variables, sizes, style))
        near = {math.ceil(c) + k for c in domain.constants if c < 140 for k in (0, 1)}
        large = [5, 6, 7, 8, 9, 12, *sorted(near)]
        wishes = edges(domain)
        for i in count():
            choices = [1, 2, 2, 3, 3, 4] if self.trials > 5 else [1, 2, 2, 2, 3]
            if not small or (i % 12 == 11 and (self.instance or i % 48 == 47)):
                yield from self._at_large_sizes(large)
                continue
            sizes = domain.random_sizes(random, choices) or random.choice(small)
            if wishes and i % 4 == 1:
                yield sampler.point(sizes, random.choice(STYLES[:3]), [random.choice(wishes)])
            else:
                style = random.choice(["mixed", "mixed", "scaled", "small", random.choice(SPECIAL)])
                yield (point := sampler.point(sizes, style))
                if point and i % 20 == 0 and self.instance:
                    yield from descent(sampler, point)

    def _at_large_sizes(self, large: list[int]) -> Iterator[Point | None]:
        sizes = self.domain.random_sizes(self.sampler.random, [1, 2, 3, *large, *large])
        if sizes is None:
            yield None
            return
        styles = ["identity", "ones", "generic", "mixed"]
        is_dear = self.domain.widest(sizes) > (6 if self.domain.constraints else 30)
        for style in styles[: 1 if is_dear else None]:
            yield self.sampler.point(sizes, style)
        if self.domain.constraints:  # with each inequality at its boundary
            values = self.sampler.values(self.domain.variables, sizes, "identity")
            yield self.sampler.mended(Point(sizes, values), "zero")


def exported(problem: Problem, point: Point) -> tuple[dict[str, Any], tuple[Any, ...]]:
    """The point in SymPy's exact numbers, and the values there of the goal's sides.

    A side that is irrational or very long is rounded, and one that diverges is `nan`.
    There are no sides if they take too long to evaluate.
    """
    named = {**point.sizes, **{x.data: _to_sympy(value) for x, value in point.values.items()}}
    with suppress(OutOfTime), time_limit(0.5):
        for bits in PRECISIONS:
            with suppress(Undecided, Undefined):
                at = Evaluator(point, SHORT_REALS, bits)
                return named, tuple(_displayed(side, at) for side in problem.goal.args)
    return named, ()


def _displayed(side: Term, at: Evaluator) -> Any:
    try:
        value = at.value(side)
    except Diverges:
        return sp.nan
    for x in entries(value):
        if not is_exact(x) and x.rel_accuracy_bits() < 55 and not abs(x) < fmpq(1, 10**25):
            raise Undecided
    return _to_sympy(value, longest=200)


def _to_sympy(value: Value, longest: float = math.inf) -> Any:
    if is_matrix(value):
        return sp.ImmutableMatrix([[_to_sympy(x, longest) for x in row] for row in value.tolist()])
    if not is_exact(value):
        mantissa, exponent = value.mid().man_exp()
        return sp.Float(0 if value.contains(0) else int(mantissa), 15) * sp.Float(2) ** int(
            exponent
        )
    number = sp.Rational(int(value.p), int(value.q))
    return number if value.height_bits() <= longest else number.evalf(15)
