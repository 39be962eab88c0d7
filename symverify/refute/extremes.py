"""Where random points do not go: onto singular sets, and down to an inequality's tightest case."""

import math
from collections.abc import Iterator
from contextlib import suppress

from flint import fmpq

from ..terms import graph as g
from ..terms.arithmetic import Diverges, Undecided, Undefined, Value
from ..terms.evaluate import Point
from ..terms.facts import ORDERS, RANKS, Fact, loose
from ..terms.graph import Term
from ..terms.reals import ball, entries, is_matrix
from ..terms.sizes import ONE, ZERO
from . import equations as eq
from .domain import Domain, is_met
from .sampling import Sampler

STEPS = 120


def edges(domain: Domain) -> list[Fact]:
    """Equations that make a matrix lose rank, where that can change the claim's truth."""
    goal = domain.problem.goal
    subjects = [item.subject for item in domain.constraints if item.kind in ("leq", "psd")]
    subjects += [term.args[0] for term in domain.terms if term.op == "pinv"]
    if goal.kind in ("invertible", "spd", "less", *RANKS):
        subjects += [goal.subject] * 2
    unbound = loose(*subjects)
    singular = [x for subject in subjects[-20:] if subject not in unbound for x in _zeros(subject)]
    return [Fact("equal", (x, g.zero(x.shape))) for x in singular]


def _zeros(m: Term) -> list[Term]:
    if not m.shape:
        return [m]
    found = [m, g.det(m), g.det(m)] if m.is_square else [m]
    for side in (m, m.T):
        found += [side * g.ones(side.cols), side * g.segment(side.cols, ZERO, ONE)]
    return found


def descent(sampler: Sampler, point: Point) -> Iterator[Point | None]:
    """Random steps that lessen the margin by which an inequality holds. Yields each that does."""
    domain, random = sampler.domain, sampler.random
    if domain.problem.goal.kind not in ORDERS or not point.values:
        return
    least, failures = _margin(domain, point), 0
    for _ in range(STEPS if 0 < least < math.inf else 0):
        x = random.choice(domain.variables)
        old, step = (
            eq.as_grid(point.values[x]),
            fmpq(random.choice((-1, 1)), 2 ** random.randint(1, 6)),
        )
        if random.random() < 0.3:
            new = old * (1 + step) ** random.randint(1, 3)
        else:
            spots = random.choice(domain.free_entries(x, point.sizes))
            largest = max(map(abs, old.entries())) or 1
            new = eq.with_entry(old, spots, _rounded(old[min(spots)] + step * largest))
        moved = Point(point.sizes, {**point.values, x: eq.shaped(x, new)})
        mended = sampler.mended(moved, "generic", frozen=[x] * random.randint(0, 1))
        if mended and (margin := _margin(domain, mended)) < least * 0.999:
            point, least, failures = mended, margin, 0
            yield point
        elif (failures := failures + 1) == 25:
            return
        else:
            yield None
        if least <= 0:
            return


def _rounded(x: fmpq) -> fmpq:
    """To about ten binary digits."""
    unit = fmpq(2) ** (x.p.bit_length() - x.q.bit_length() - 10)
    return (x / unit).round() * unit


def _margin(domain: Domain, point: Point) -> float:
    """About the least eigenvalue of the gap between the sides, relative to their size."""
    goal, hypotheses = domain.problem
    at = domain.evaluator(point)
    with suppress(Undefined, Undecided, Diverges):
        if all(is_met(item, at) for item in hypotheses):
            if at.holds(goal) is False:
                return -math.inf
            gap = at.value(goal.subject)
            lowest = 1 / magnitude(at.numbers.inv(gap)) if is_matrix(gap) else ball(gap)
            sides = at.values(goal.args if goal.subject.shape or goal.args[1:] else point.values)
            return float(lowest / sum(map(magnitude, sides)))
    return math.inf


def magnitude(value: Value) -> Value:
    return sum(map(abs, entries(ball(value))))
