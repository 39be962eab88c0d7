"""Simpler counterexamples: smaller sizes first, then smaller entries."""

from collections.abc import Iterator
from itertools import cycle, islice

from flint import fmpq, fmpq_mat

from ..terms import graph as g
from ..terms.arithmetic import Diverges, Undecided, Undefined, Value
from ..terms.evaluate import Evaluator, Point
from ..terms.facts import Fact
from ..terms.graph import Term
from ..terms.reals import entries, is_exact
from ..terms.sizes import Size, size
from . import equations as eq
from .domain import LARGE, Sizes, is_met
from .draws import pattern
from .extremes import magnitude
from .sampling import Sampler

WORK = 30_000  # for sizes, and again for entries
_STYLES = ("small", "generic", "mixed", "ones", "mixed", "identity", "scaled", "low_rank")
_SIMPLEST = [fmpq(*x) for x in [(0, 1), (1, 1), (-1, 1), (2, 1), (-2, 1), (3, 1), (1, 2), (4, 1)]]


def weight(x: fmpq) -> int:
    """0, 1, -1, 2, -2, 3, … and a fraction counts for more than the whole number above it."""
    return int(2 * abs(x.p) - (x > 0) + 5 * (x.q - 1))


def _is_rational(term: Term, at: Evaluator) -> bool:
    try:
        return is_exact(at.value(term))
    except (Undefined, Undecided):
        return False


class Shrinker:
    def __init__(self, sampler: Sampler, point: Point) -> None:
        self.sampler, self.domain, self.best = sampler, sampler.domain, point
        # SymPy turns exp(log(det A)) and sqrt(det A)**2 into det A before we see them. Where a
        # bare determinant is positive, a counterexample also serves for what may have been typed.
        sides = self.domain.problem.goal.args
        factors = (x for side in sides for part in g.summands(side) for x in g.factors(part)[0])
        self.preferred = [Fact("spd", (x,)) for x in dict.fromkeys(factors) if x.op == "det"]
        # A root of a letter is best rational, so that the sides can be checked by hand.
        roots = (term for term in self.domain.terms if term.op == "sqrtm")
        self.roots = [term for term in roots if term.args[0].op == "variable"]

    def complexity(self, point: Point) -> tuple[int, list[bool], int]:
        """The order in which one counterexample is simpler than another."""
        at = self.domain.evaluator(point)
        total = sum(weight(x) for value in point.values.values() for x in entries(value))
        flaws = [not is_met(item, at) for item in self.preferred]
        flaws += [not _is_rational(root, at) for root in self.roots]
        return sum(point.sizes.values()), flaws, total

    def improvements(self) -> Iterator[Point]:
        """Each is a counterexample, so the caller may stop at any time."""
        least = self.complexity(self.best)
        for proposals in (self._smaller_sizes, self._smaller_entries):
            end = self.domain.work + WORK
            for point in proposals():
                if self.domain.work > end:
                    break
                if point and self.complexity(point) < least and self._is_as_telling(point):
                    self.best, least = point, self.complexity(point)
                    yield point

    def _is_as_telling(self, point: Point) -> bool:
        is_counterexample = self.domain.judge(point).refutes
        return is_counterexample and (not self._is_faint(point) or self._is_faint(self.best))

    def _is_faint(self, point: Point) -> bool:
        """Whether the sides agree so nearly that a reader could take the gap for rounding."""
        goal = self.domain.problem.goal
        if goal.kind != "equal" or len(self.domain.terms) > LARGE:
            return False
        try:
            side, gap = self.domain.evaluator(point).values([goal.args[0], goal.subject])
        except (Diverges, Undecided):
            return False
        return magnitude(gap) * 10**7 < 1 + magnitude(side)

    def _smaller_sizes(self) -> Iterator[Point | None]:
        yield from self._cut_down()
        for tries in (4, 24):
            for sizes in self.domain.ascending_sizes(60):
                for style in islice(cycle(_STYLES), tries):
                    if sum(sizes.values()) < sum(self.best.sizes.values()):
                        yield self.sampler.point(sizes, style)
                if sum(sizes.values()) >= sum(self.best.sizes.values()):
                    break
            yield from self._cut_down()

    def _cut_down(self) -> Iterator[Point | None]:
        """Keep some rows and columns of each matrix, while that still gives a counterexample."""
        before = None
        while before is not self.best:
            before = self.best
            for name, value in before.sizes.items():
                choices = [[*range(k)] for k in sorted({1, value // 2, value - 1} - {0, value})]
                choices += [[*range(i), *range(i + 1, value)] for i in range(min(value - 1, 8))]
                for kept in choices:
                    sizes = {**self.best.sizes, name: len(kept)}
                    if self.best.sizes[name] == value and self.domain.admits(sizes):
                        values = {x: self._part(x, sizes, size(name), kept) for x in before.values}
                        yield self.sampler.mended(Point(sizes, values), "small")

    def _part(self, x: Term, sizes: Sizes, cut: Size, kept: list[int]) -> Value:
        """Along the other sides that change, such as m + n, it keeps the first entries."""
        old = eq.as_grid(self.best.values[x])
        rows, cols = (
            kept if side is cut else [i % most for i in range(side.at(sizes))]
            for side, most in ((x.rows, old.nrows()), (x.cols, old.ncols()))
        )
        return eq.shaped(x, fmpq_mat([[old[i, j] for j in cols] for i in rows]))

    def _smaller_entries(self) -> Iterator[Point | None]:
        sizes = self.best.sizes
        sparse = "corner" if self.domain.widest(sizes) > 3 else "small"
        patterns = ["shift", "diagonal", "triangular"] * 3 if self.domain.constraints else []
        for style in ["identity", *[sparse] * 6, "ones", *["small", "mixed"] * 4, *patterns]:
            yield self.sampler.point(sizes, style)
        for i in range(len(self.preferred)):
            for _ in range(20):
                if self.complexity(self.best)[1][i]:
                    yield self.sampler.point(sizes, "generic", self.preferred[i : i + 1])
        before = None
        while before is not self.best:
            before = self.best
            for x in self.domain.variables:
                for value in self._simpler_values(x):
                    point = Point(sizes, {**self.best.values, x: eq.shaped(x, value)})
                    yield self.sampler.mended(point, "small", frozen=[x])

    def _simpler_values(self, x: Term) -> Iterator[Value]:
        """Each proposal starts from the best point at that moment."""

        def current() -> Value:
            return eq.as_grid(self.best.values[x])

        rows, cols = self.domain.shape(x, self.best.sizes)
        for style in ("zero", "identity", "ones", "unit"):
            whole = pattern(self.sampler.random, rows, cols, style)
            if sum(map(weight, whole.entries())) < sum(map(weight, current().entries())):
                yield whole
        if (largest := max(map(abs, current().entries()))) not in (0, 1):
            yield current() / largest
            yield current() * current().numer_denom()[1]
        for spots in self.domain.free_entries(x, self.best.sizes):
            old = current()[min(spots)]
            rounded = [fmpq((old * q).round(), q) for q in (1, 2, 10, 100)]
            nearer = [fmpq((old / 2).trunc()), old - (1 if old > 0 else -1), -old]
            for new in dict.fromkeys(_SIMPLEST + rounded + nearer):
                if weight(new) < weight(current()[min(spots)]):
                    yield eq.with_entry(current(), spots, new)
