"""Equations that hold for real matrices because a sum of squares vanishes."""

from collections.abc import Iterable

from ..terms import graph as g
from ..terms.facts import fact
from ..terms.graph import Term
from ..terms.sizes import ONE
from .attempt import Attempt
from .weights import use_blocks


def annihilate(attempt: Attempt, weight: Term, x: Term) -> bool:
    """From XᵀPX ⪯ 0 to PX = 0, and on to X = 0 if P is definite."""
    product = weight * x
    if not attempt.step("null", fact("equal", g.zero(product.shape), product), weight, x):
        return False
    if weight.op != "identity" and attempt.known.structure.has("spd", weight):
        attempt.step("cancel", fact("equal", g.zero(x.shape), x), weight, g.identity(x.cols))
    return True


def annihilate_halves(attempt: Attempt, square: Term, x: Term | None = None) -> bool:
    """The same for a product WᵀPW that vanishes, or that annihilates X."""
    matrices = g.factors(attempt.known.structure.form(square))[1]
    for half in range(len(matrices) // 2, 0, -1):
        frame = g.mul(*matrices[-half:], *[x] if x else [])
        weight = g.mul(*matrices[half:-half] or [g.unit(frame)])
        if weight.shape == (frame.rows, frame.rows) and annihilate(attempt, weight, frame):
            return True
    return False


def use_ranges(attempt: Attempt, terms: Iterable[Term]) -> bool:
    """AB has the range of A if B is onto, and the null space of B if A is one to one."""
    found, structure = False, attempt.known.structure
    for term in [term for term in terms if term.op == "pinv"]:
        for x, inverse in ((term.args[0], term), (term.args[0].T, term.T)):
            matrices = g.factors(structure.form(x))[1]
            for i in range(1, len(matrices)):
                left, right = g.mul(*matrices[:i]), g.mul(*matrices[i:])
                if structure.has("full_row_rank", right):
                    kept = fact("equal", left, g.mul(x, inverse, left))
                    found |= attempt.step("cancel", kept, g.unit(x), right)
                    break
    return found


def use_null_spaces(attempt: Attempt, terms: Iterable[Term]) -> bool:
    """What a semidefinite sum, product or block annihilates, its parts annihilate too."""
    inverses = [
        term
        for term in terms
        if term.op == "pinv" and term.is_square and attempt.is_first("null space", term)
    ]
    if not inverses:
        return False
    use_blocks(attempt)
    found, structure = False, attempt.known.structure
    weights = [item.subject for item in attempt.known.facts if item.kind in ("psd", "leq")]
    for term in inverses:
        (x,) = term.args
        null = g.unit(x) - term * x
        parts = [part for part in g.summands(g.unnamed(x)) if structure.has("psd", part)]
        found |= annihilate_halves(attempt, x, null)
        for weight in dict.fromkeys(parts + weights):
            if weight.shape == x.shape and weight is not g.unnamed(x):
                # The rest of the sum is semidefinite too, so this part is at most the whole.
                bound = fact("psd", -g.mul(null.T, weight, null))
                rest = g.add(g.zero(x.shape), *(part for part in parts if part is not weight))
                rests = [rest, *(other for other in weights if other.shape == x.shape)]
                if any(attempt.step("rewrite", bound, g.mul(null.T, r, null)) for r in rests):
                    found |= annihilate(attempt, weight, null)
                    annihilate_halves(attempt, weight, null)
            elif (grid := g.unnamed(weight)).op == "block" and x.rows is not ONE:
                for place in g.segments([top.cols for top in grid.args[: grid.data]]):
                    found |= place.cols is x.rows and annihilate(attempt, weight, place * null)
    return found
