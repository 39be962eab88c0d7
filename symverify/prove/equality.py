"""Equations that normal forms alone do not settle."""

from collections.abc import Iterator

from ..kernel.algebra import equations
from ..terms import graph as g
from ..terms.facts import Fact, fact
from ..terms.graph import Term
from ..terms.sizes import ONE
from . import determinants, functions
from .attempt import Attempt
from .order import use_blocks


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
            if any(map(g.is_zero, item.args)):
                for half in range(len(matrices) // 2, 0, -1):
                    x = g.mul(*matrices[-half:])
                    weight = g.mul(*matrices[half:-half] or [g.unit(x)])
                    if weight.shape == (x.rows, x.rows) and _annihilate(attempt, weight, x):
                        break


def _annihilate(attempt: Attempt, weight: Term, x: Term) -> bool:
    product = weight * x
    return attempt.step("null", fact("equal", g.zero(product.shape), product), weight, x)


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
    yield _use_null_spaces(attempt)
    yield attempt.name_inverses(_invertible(attempt))
    yield determinants.relate(attempt, is_bold=True)
    yield _by_norm(attempt, goal)
    if attempt.thorough:
        yield attempt.name_inverses(x for x in attempt.terms if x.op == "variable")
        yield attempt.step("deepen", goal)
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
    return attempt.step("null", goal, g.unit(x), x) or _annihilate(attempt, g.unit(x.T), x.T)


def _use_null_spaces(attempt: Attempt) -> bool:
    """What a semidefinite sum or block annihilates, its semidefinite parts annihilate too."""
    inverses = [term for term in attempt.terms if term.op == "pinv" and term.is_square]
    if not inverses:
        return False
    use_blocks(attempt)
    found, structure = False, attempt.known.structure
    weights = [item.subject for item in attempt.known.facts if item.kind in ("psd", "leq")]
    for term in inverses:
        (x,) = term.args
        null = g.unit(x) - term * x
        parts = [part for part in g.summands(g.unnamed(x)) if structure.has("psd", part)]
        for weight in dict.fromkeys(parts + weights):
            if weight.shape == x.shape and weight is not x:
                # The rest of the sum is semidefinite too, so this part is at most the whole.
                bound = fact("psd", -g.mul(null.T, weight, null))
                rest = g.add(g.zero(x.shape), *(part for part in parts if part is not weight))
                rests = [rest, *(other for other in weights if other.shape == x.shape)]
                if any(attempt.step("rewrite", bound, g.mul(null.T, r, null)) for r in rests):
                    found |= _annihilate(attempt, weight, null)
            elif (grid := g.unnamed(weight)).op == "block" and x.rows is not ONE:
                for place in g.segments([top.cols for top in grid.args[: grid.data]]):
                    found |= place.cols is x.rows and _annihilate(attempt, weight, place * null)
    return found
