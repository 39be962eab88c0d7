"""Reductions of a whole problem: solving a hypothesis, induction, fixed sizes and cases."""

from collections.abc import Iterator

from ..kernel import field
from ..kernel.words import rank
from ..terms import graph as g
from ..terms.facts import fact, loose, sizes_in
from ..terms.graph import Term
from ..terms.sizes import ONE
from .attempt import Attempt


def _solutions(difference: Term) -> Iterator[tuple[Term, Term]]:
    """Each variable that is a summand of `difference` = 0 and occurs nowhere else, solved for."""
    pending = [(g.number(1), difference)]
    parts: list[tuple[Term, Term]] = []
    while pending and len(parts) < 64:
        sign, term = pending.pop()
        term = g.unnamed(term)
        if term.op == "add":
            pending += [(sign, arg) for arg in term.args]
        elif term.op == "mul" and len(term.args) == 2 and term.args[0].op == "number":
            pending.append((sign * term.args[0], term.args[1]))
        else:
            parts.append((sign, term))
    for i, (sign, term) in enumerate(parts * (not pending)):
        others = [c * other for j, (c, other) in enumerate(parts) if j != i]
        if term.op == "variable" and sign.data and term not in g.walk(*others):
            yield term, g.add(g.zero(term.shape), *(-g.inv(sign) * other for other in others))


def eliminate(attempt: Attempt) -> bool:
    hypotheses = attempt.problem.hypotheses
    found = [
        pair for item in hypotheses if item.kind == "equal" for pair in _solutions(item.subject)
    ]
    if not found:
        return False
    # A variable that little else is said about leaves the fewest equations behind.
    others = g.variables(*(arg for item in hypotheses if item.kind != "equal" for arg in item.args))
    return attempt.split("substitute", *min(found, key=lambda pair: pair[0] in others))


def by_induction(attempt: Attempt) -> bool:
    goal = attempt.problem.goal
    exponents = [t.args[1] for t in g.walk(*goal.args) if t.op == "power"]
    names = {name for size in sizes_in(g.walk(*exponents)) for name in size.names}
    is_inside = any(
        term.op == "power" and term.args[1].op == "dimension"
        for item in attempt.problem.hypotheses
        for term in g.walk(*item.args)
    )
    return not is_inside and any(
        attempt.split("induction", g.dimension(g.size(name))) for name in sorted(names)
    )


def by_entries(attempt: Attempt, is_needed: bool) -> bool:
    """It is needed at once where a size is cut into single rows, which no word can follow."""
    terms = g.walk(*attempt.problem.terms)
    sides = {side for x in terms if x.op == "variable" for side in (x.rows, x.cols)} - {ONE}
    if is_needed:
        sides &= {side for x in terms if x.op in ("block", "segment") for side in (x.rows, x.cols)}
    counts = sorted(side.number for side in sides if side.number)
    return bool(counts) and attempt.split("entries", g.number(counts[0]))


def by_rank(attempt: Attempt) -> bool:
    """The pseudo-inverse of a vector or a multiple has one formula at zero and one elsewhere."""
    scalars = []
    for term in g.walk(*attempt.problem.terms):
        if term.op == "pinv" and term not in loose(term):
            x = term.args[0]
            scalars += g.factors(g.unnamed(x))[0]
            if ONE in (x.rows, x.cols):
                scalars.append(g.scalar(x.T * x if x.cols is ONE else x * x.T))
    return _by_cases(attempt, scalars)


def by_divisors(attempt: Attempt) -> bool:
    """On whether a scalar that the algebra would like to divide by is zero."""
    algebra = attempt.algebra
    leads = [poly[min(poly, key=rank)] for poly in algebra.stuck]
    factors = [factor for lead in leads for factor, _ in field.factors(lead)[1]]
    return _by_cases(attempt, list(map(algebra.scalars.term, factors)))


def _by_cases(attempt: Attempt, scalars: list[Term]) -> bool:
    for term in filter(attempt.plain, scalars):
        cases = fact("equal", term, g.number(0)), fact("invertible", term)
        value, known = attempt.algebra.scalar(attempt.known.plain(term)), attempt.algebra.scalars
        is_split = any(case in attempt.problem.hypotheses for case in cases)
        if not (is_split or known.is_nonzero(value) or known.is_zero(value)):
            return attempt.split("cases", term)
    return False
