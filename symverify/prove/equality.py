"""Equations that normal forms alone do not settle."""

from collections.abc import Iterator

from ..kernel.algebra import equations
from ..terms import graph as g
from ..terms.facts import Fact, fact
from ..terms.graph import Term
from . import determinants, functions
from .attempt import Attempt
from .nulls import annihilate, annihilate_halves, use_null_spaces, use_ranges


def use_hypotheses(attempt: Attempt) -> None:
    """Consequences of an equation that hold for real matrices, but not in every algebra."""
    for item in attempt.problem.hypotheses:
        for side in item.args if item.kind == "equal" else ():
            if any(term.op in g.BINDERS for term in g.walk(side)):
                continue
            side = g.unnamed(side)
            side = g.unnamed(side.args[0]) if side.op in ("trace", "scalar") else side
            matrices = g.factors(attempt.known.structure.form(side))[1]
            if matrices[1:] and attempt.known.structure.flags(side):
                # AB = I gives BA = I if they are square.
                attempt.name_inverses(
                    x for x in matrices if attempt.known.structure.has("invertible", x)
                )
            if any(map(g.is_zero, item.args)) and not annihilate_halves(attempt, side):
                _annihilate_pair(attempt, matrices)


def _annihilate_pair(attempt: Attempt, matrices: list[Term]) -> None:
    """tr(PQ) = 0 gives P√Q = 0 for semidefinite P and Q."""
    if len(matrices) == 2 and all(attempt.known.structure.has("psd", x) for x in matrices):
        annihilate(attempt, matrices[0], g.sqrtm(matrices[1]))


def establish(attempt: Attempt, goal: Fact) -> bool:
    if goal.kind != "equal":
        zeros = [fact("equal", x, g.zero(x.shape)) for x in equations(goal)]
        return all(map(attempt.establish, zeros)) and attempt.step("algebra", goal)
    for is_progress in _moves(attempt, goal):
        if is_progress and (attempt.has_concluded(goal) or attempt.step("algebra", goal)):
            return True
    return False


def _moves(attempt: Attempt, goal: Fact) -> Iterator[bool]:
    yield determinants.relate(attempt)
    yield from functions.identify(attempt, goal)
    yield _cancel(attempt, goal)
    if attempt.algebra.deferred:
        yield attempt.step("deepen", goal)
        yield from functions.identify(attempt, goal)
    yield use_ranges(attempt, attempt.terms) and _by_norm(attempt, goal)
    yield use_null_spaces(attempt, attempt.terms)
    yield attempt.name_inverses(_invertible(attempt))
    yield determinants.relate(attempt, is_bold=True)
    yield determinants.find_zeros(attempt)
    yield determinants.exchange_columns(attempt)
    yield _by_norm(attempt, goal)
    yield _by_root(attempt, goal)
    yield _by_dimension(attempt, goal)
    yield _invert_factors(attempt)
    yield _by_order(attempt, goal)
    if any(term.op == "kron" for term in attempt.terms) and not attempt.algebra.deferred:
        yield attempt.step("cross", goal) and (
            attempt.step("algebra", goal) or _cancel(attempt, goal)
        )
    if attempt.thorough:
        yield attempt.name_inverses(x for x in attempt.terms if x.op == "variable")
        yield attempt.step("deepen", goal)
        yield _cancel(attempt, goal)
        yield from functions.identify(attempt, goal)
        yield determinants.relate(attempt, is_bold=True)


def _invertible(attempt: Attempt) -> list[Term]:
    letters = [
        letter.term for letter in attempt.algebra.letters.values() if letter.kind != "mirror"
    ]
    bases = [x for x in letters if x.op in ("variable", "sqrtm")]
    facts = [item.subject for item in attempt.known.facts if item.kind in ("invertible", "spd")]
    return [x for x in bases + facts if attempt.known.structure.has("invertible", x)]


def _cancel(attempt: Attempt, goal: Fact) -> bool:
    """Multiply by a matrix of full rank, so that it meets its inverse or a hypothesis."""
    x = goal.subject
    if not x.shape:
        return False
    units = [t.args[0] for t in attempt.terms if t.op == "inv"][-8:]
    units += [
        side for t in attempt.terms if t.op == "variable" and not t.is_square for side in (t, t.T)
    ]
    structure = attempt.known.structure
    lefts = [u for u in units if u.cols is x.rows and structure.has("full_column_rank", u)]
    rights = [u for u in units if u.rows is x.cols and structure.has("full_row_rank", u)]
    pairs = [(u, g.identity(x.cols)) for u in lefts] + [(g.unit(x), u) for u in rights]
    return any(attempt.step("cancel", goal, *pair) for pair in pairs)


def _by_norm(attempt: Attempt, goal: Fact) -> bool:
    """A real matrix D is zero if DᵀD or DDᵀ is."""
    x = goal.subject
    if not x.shape or len(attempt.residual(goal)) > 24:
        return False
    return attempt.step("null", goal, g.unit(x), x) or annihilate(attempt, g.unit(x.T), x.T)


def _by_order(attempt: Attempt, goal: Fact) -> bool:
    """Or if a hypothesis on order leaves no room for them."""
    x = goal.subject
    if not x.shape or not any(item.kind in ("leq", "less") for item in attempt.problem.hypotheses):
        return False
    return any(
        attempt.establish(fact("psd", -(side.T * side))) and annihilate(attempt, g.unit(side), side)
        for side in (x, x.T)
    )


def _by_root(attempt: Attempt, goal: Fact) -> bool:
    """Semidefinite matrices with one square are its root."""
    a, b = goal.args
    if not (a.shape and all(attempt.known.structure.has("psd", side) for side in goal.args)):
        return False
    return attempt.known.holds(fact("equal", a * a, b * b)) and all(
        attempt.step("root", fact("equal", g.sqrtm(a.T * a), side)) for side in goal.args
    )


def _by_dimension(attempt: Attempt, goal: Fact) -> bool:
    """Projectors onto complementary spaces add up to the identity, if their ranks do."""
    x = goal.subject
    if not x.shape or not x.is_square or len(attempt.residual(goal)) > 12:
        return False
    units = [g.unit(x), *(u for u in _invertible(attempt) if u.shape == x.shape)][:4]
    return any(
        attempt.step("idempotent", fact("equal", g.zero(x.shape), side * unit))
        for unit in units
        for side in (x, -x)
    )


def _invert_factors(attempt: Attempt) -> bool:
    """The square factors of an invertible product are invertible."""
    found = False
    for item in attempt.problem.hypotheses:
        for side, other in (item.args, item.args[::-1]) if item.kind == "equal" else ():
            matrices = g.factors(g.unnamed(side))[1]
            if not matrices[1:] or not all(x.is_square for x in matrices) or g.is_zero(other):
                continue
            if g.variables(other) or not attempt.establish(fact("invertible", other)):
                continue
            found |= attempt.step("rewrite", fact("invertible", side), other)
            attempt.name_inverses(matrices)
    return found
