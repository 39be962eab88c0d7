"""Help for the kernel's series where the matrix to invert, M₀ + sM₁ + …, becomes singular.

It needs N with M₀N = 0 and M₀ + M₁N invertible. Both are written down from the form of M₀.
"""

from collections.abc import Iterator
from os.path import commonprefix

from ..kernel.field import UNITY
from ..kernel.series import Singular
from ..terms import graph as g
from ..terms.facts import fact
from ..terms.graph import Term
from .attempt import Attempt
from .nulls import use_null_spaces


def regularise(attempt: Attempt, error: Singular) -> bool:
    lead, then = error.lead, error.then
    if lead.shape:
        for null in _places(attempt, lead):
            goal = fact("invertible", attempt.known.tidy(lead + then * null))
            if attempt.establish(goal):
                return attempt.step("projector", goal, null)
        for null, inverse in _candidates(attempt, lead, then):
            if attempt.plain(null) and attempt.plain(inverse):
                goal = fact("invertible", attempt.known.tidy(lead + then * null))
                if attempt.known.is_zero(lead * null) and attempt.step("inverse", goal, inverse):
                    return attempt.step("projector", goal, null)
    return attempt.establish(fact("invertible", lead))


def _places(attempt: Attempt, lead: Term) -> Iterator[Term]:
    """The projector onto the blocks of columns that vanish."""
    algebra = attempt.algebra
    for tiling in algebra.tilings.get(lead.rows, [])[:1]:
        places = [algebra.letters[char].term for char in tiling]
        if empty := [e * e.T for e in places if attempt.known.is_zero(lead * e)]:
            yield g.add(*empty)


def _candidates(attempt: Attempt, lead: Term, then: Term) -> Iterator[tuple[Term, Term]]:
    unit, back = g.unit(lead), g.inv(then)
    if not attempt.plain(back):
        return
    forms = list(_factorisations(attempt, lead))
    for u, core, v in forms:  # M₀ = UCV, with C and S = VM₁⁻¹U invertible
        s = g.inv(g.mul(v, back, u))
        middle = g.mul(s, g.inv(core), s) - s
        yield unit - g.mul(back, u, s, v), back + g.mul(back, u, middle, v, back)
    # At any rank: scaled by R⁻¹ with M₁ = R², the range of M₀ is orthogonal to its null space.
    is_scalar = attempt.algebra.value(then).keys() == {""}
    root = unit if is_scalar else g.inv(g.sqrtm(then))
    scale = back if is_scalar else unit
    inverses = [g.pinv(g.mul(root, lead, root))]
    if is_scalar:
        inverses[:0] = [
            g.mul(g.pinv(v), g.inv(core), g.pinv(u))
            for u, core, v in forms
            if attempt.algebra.value(core).keys() == {""}
            and attempt.algebra.value(u.T) == attempt.algebra.value(v)
        ]
    for pinv in inverses:
        null = unit - g.mul(pinv, root, lead, root)
        if attempt.step("expand", fact("equal", pinv, pinv)) and attempt.algebra.deferred:
            attempt.step("deepen", attempt.problem.goal)
            use_null_spaces(attempt, g.walk(pinv))
        undo = unit if is_scalar else g.sqrtm(then)
        yield g.mul(root, null, undo), g.mul(root, pinv + scale * null, root)


def _factorisations(attempt: Attempt, lead: Term) -> Iterator[tuple[Term, Term, Term]]:
    algebra, n = attempt.algebra, lead.rows
    poly = algebra.value(lead)
    prefix, suffix = commonprefix(list(poly)), commonprefix([word[::-1] for word in poly])[::-1]
    for i in range(1, len(prefix) + 1):
        for j in range(1, min(len(suffix), min(map(len, poly)) - i) + 1):
            inner = algebra.shape(prefix[:i])[1]
            if inner is algebra.shape(suffix[-j:])[0] and (inner is not n or i + j == len(prefix)):
                yield (
                    algebra.term({prefix[:i]: UNITY}, (n, inner)),
                    algebra.term({w[i:-j]: c for w, c in poly.items()}, (inner, inner)),
                    algebra.term({suffix[-j:]: UNITY}, (inner, n)),
                )
