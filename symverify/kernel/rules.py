"""The theorems that a step may invoke. Each returns whether the step's fact follows.

The fact and the terms are already known to be defined. Terms that do not fit raise ShapeError.
"""

from collections.abc import Callable
from functools import partial

from ..terms import graph as g
from ..terms.evaluate import Point, holds
from ..terms.facts import FALSE, RANKS, Fact, fact
from ..terms.graph import Term
from ..terms.sizes import ONE, ZERO, Size
from .context import Context


def algebra(known: Context, goal: Fact) -> bool:
    return known.holds(goal)


def compute(known: Context, goal: Fact) -> bool:
    """A statement about constants, decided in exact or ball arithmetic."""
    leaves = [term for term in g.walk(*goal.args) if not term.args]
    is_constant = all(term.op in ("number", "pi", "enclosed") for term in leaves)
    return is_constant and holds(goal, Point()) is True


def rewrite(known: Context, goal: Fact, form: Term) -> bool:
    """The subject equals `form`, which has the property."""
    kind = {"leq": "psd", "less": "spd"}.get(goal.kind, goal.kind)
    return known.holds(fact(kind, form)) and known.is_zero(goal.subject - form)


def inverse(known: Context, goal: Fact, other: Term) -> bool:
    """A left inverse shows full column rank. For a square matrix it is the inverse."""
    if goal.kind not in ("invertible", *RANKS):
        return False
    x = goal.subject
    product = x * other if goal.kind == "full_row_rank" else other * x
    if not known.is_zero(product - g.unit(product)):
        return False
    if x.is_square and x.shape == other.shape:
        poly, value = known.algebra.value(x), known.algebra.value(other)
        known.algebra.add_inverse(poly, x.rows, value)
        known.add(fact("equal", x * other, g.unit(x)))
    return True


def cancel(known: Context, goal: Fact, left: Term, right: Term) -> bool:
    """L·D·R = 0 gives D = 0 if L is injective and R is surjective."""
    return (
        goal.kind == "equal"
        and known.holds(fact("full_column_rank", left))
        and known.holds(fact("full_row_rank", right))
        and known.is_zero(g.mul(left, goal.subject, right))
    )


def null(known: Context, goal: Fact, weight: Term, x: Term) -> bool:
    """If P ⪰ 0 and XᵀPX ⪯ 0, then √P·X = 0, so PX = 0."""
    form = g.mul(x.T, weight, x)
    return (
        goal.kind == "equal"
        and known.holds(fact("psd", weight))
        and known.is_zero(goal.subject - weight * x)
        and (known.holds(fact("psd", -form)) or known.holds(fact("psd", -g.trace(form))))
    )


def _applied(goal: Fact, op: str) -> Term | None:
    """M, if the goal is an equation whose left side is op(M)."""
    return goal.args[0].args[0] if goal.kind == "equal" and goal.args[0].op == op else None


def penrose(known: Context, goal: Fact) -> bool:
    """Only the pseudo-inverse meets the four Penrose equations."""
    if not (m := _applied(goal, "pinv")):
        return False
    x = goal.args[1]
    left, right = x * m, m * x
    return all(map(known.is_zero, [left - left.T, right - right.T, m * left - m, left * x - x]))


def root(known: Context, goal: Fact) -> bool:
    """A semidefinite matrix has only one semidefinite root."""
    if not (m := _applied(goal, "sqrtm")):
        return False
    x = goal.args[1]
    return known.holds(fact("psd", x)) and known.is_zero(x * x - m)


def intertwine(known: Context, goal: Fact, left: Term, link: Term, right: Term) -> bool:
    """AN = NB gives f(A)N = Nf(B), since one polynomial agrees with f on both spectra."""
    if left.op != right.op or left.args[1:] != right.args[1:] or not left.shape:
        return False
    if left.op not in ("sqrtm", "pinv", "power"):
        return False
    a, b = left.args[0], right.args[0]
    return (
        goal == fact("equal", left * link, link * right)
        and (left.op != "pinv" or all(known.holds(fact("symmetric", x)) for x in (a, b)))
        and known.is_zero(a * link - link * b)
    )


def squares(known: Context, goal: Fact) -> bool:
    """Löwner: A² ⪯ B² gives A ⪯ B, for A symmetric and B semidefinite."""
    if goal.kind != "leq":
        return False
    a, b = goal.args
    needed = [fact("symmetric", a), fact("psd", b), fact("leq", a * a, b * b)]
    return all(map(known.holds, needed))


def increasing(known: Context, goal: Fact) -> bool:
    """exp and log are strictly increasing, so they can be put on or taken off both sides."""
    if goal.kind not in ("leq", "less") or goal.args[0].shape:
        return False
    if known.holds(goal.map(partial(g.function, "exp"))):
        return True
    has_logarithms = all(known.holds(fact("spd", side)) for side in goal.args)
    return has_logarithms and known.holds(goal.map(partial(g.function, "log")))


def tangent(known: Context, goal: Fact, x: Term, y: Term) -> bool:
    """log det is concave on definite matrices, so it lies below its tangent at Y."""
    return all(known.holds(fact("spd", m)) for m in (x, y)) and goal == below_tangent(x, y)


def below_tangent(x: Term, y: Term) -> Fact:
    logs = g.function("log", g.det(x)) - g.function("log", g.det(y))
    return fact("leq", logs, g.trace(g.inv(y) * x) - g.dimension(x.rows))


def cauchy_schwarz(known: Context, goal: Fact, weight: Term, x: Term, y: Term) -> bool:
    return known.holds(fact("psd", weight)) and goal == inner_products(weight, x, y)


def inner_products(weight: Term, x: Term, y: Term) -> Fact:
    xy, xx, yy = (g.trace(g.mul(a.T, weight, b)) for a, b in ((x, y), (x, x), (y, y)))
    return fact("leq", xy * xy, xx * yy)


def det_order(known: Context, goal: Fact, x: Term, y: Term) -> bool:
    """Minkowski: det X + det(Y - X) ≤ det Y if 0 ⪯ X ⪯ Y, and so det X ≤ det Y."""
    lows = g.det(x), g.det(x) + g.det(y - x)
    needed = [fact("psd", x), fact("leq", x, y)]
    return goal in [fact("leq", low, g.det(y)) for low in lows] and all(map(known.holds, needed))


def trace_bound(known: Context, goal: Fact, weight: Term, x: Term) -> bool:
    """No eigenvalue of the semidefinite √W·X·√W is above its trace."""
    return goal == below_trace(weight, x) and all(known.holds(fact("psd", m)) for m in (weight, x))


def below_trace(weight: Term, x: Term) -> Fact:
    return fact("leq", g.mul(weight, x, weight), g.trace(weight * x) * weight)


def commuting(known: Context, goal: Fact, x: Term, y: Term) -> bool:
    """Semidefinite matrices that commute are diagonal in one basis."""
    needed = [fact("psd", x), fact("psd", y), fact("equal", x * y, y * x)]
    return goal == fact("psd", x * y) and all(map(known.holds, needed))


def coercive(known: Context, goal: Fact, other: Term) -> bool:
    """If WX + (WX)ᵀ is definite, then Xv = 0 only for v = 0."""
    if goal.kind not in ("invertible", "full_column_rank"):
        return False
    product = other * goal.subject
    return known.holds(fact("spd", product + product.T))


def idempotent(known: Context, goal: Fact) -> bool:
    """The rank of a projector is its trace."""
    if goal.kind != "equal":
        return False
    x = goal.subject
    return known.is_zero(g.trace(x)) and known.is_zero(x * x - x)


def _determinants(known: Context, goal: Fact, expected: Fact) -> bool:
    if goal != expected:
        return False
    matrix = goal.args[0].args[0]
    whole = known.algebra.det(known.algebra.value(matrix), matrix.rows)
    known.algebra.scalars.equate(whole - known.algebra.scalar(goal.args[1]))
    return True


def det_product(known: Context, goal: Fact, x: Term, y: Term) -> bool:
    return _determinants(known, goal, product_rule(x, y))


def product_rule(x: Term, y: Term) -> Fact:
    return fact("equal", g.det(x * y), g.det(x) * g.det(y))


def sylvester(known: Context, goal: Fact, u: Term, v: Term) -> bool:
    return _determinants(known, goal, sylvester_rule(u, v))


def sylvester_rule(u: Term, v: Term) -> Fact:
    return fact("equal", g.det(g.unit(u) + u * v), g.det(g.unit(v) + v * u))


def exchange(known: Context, goal: Fact, x: Term) -> bool:
    """Moving m columns past n others takes mn exchanges. They are the rows and columns of X."""
    return _determinants(known, goal, exchange_rule(x))


def exchange_rule(x: Term) -> Fact:
    m, n = x.rows, x.cols
    swap = g.block([[g.zero((m, n)), g.identity(m)], [g.identity(n), g.zero((n, m))]])
    return fact("equal", g.det(swap), g.power(g.number(-1), g.dimension(m if m is n else m * n)))


def cyclic(known: Context, goal: Fact, x: Term, y: Term) -> bool:
    return goal == fact("equal", g.trace(x * y), g.trace(y * x))


def nonsingular(known: Context, goal: Fact) -> bool:
    return goal.kind == "invertible" and known.holds(fact("invertible", g.det(goal.subject)))


def low_rank(known: Context, goal: Fact, x: Term) -> bool:
    """A matrix cannot have full column rank if its factors are too narrow."""
    return goal == FALSE and known.holds(fact("full_column_rank", x)) and _is_narrow(known, x)


def narrow(known: Context, goal: Fact, form: Term) -> bool:
    """The same reason makes a determinant zero."""
    x = _said_singular(goal)
    return bool(x and known.is_zero(x - form) and _is_narrow(known, form))


def deficient(known: Context, goal: Fact, frame: Term) -> bool:
    """So does a null vector, on either side."""
    x = _said_singular(goal)
    if not x or not known.holds(fact("full_column_rank", frame)):
        return False
    return known.is_zero(x * frame) or known.is_zero(x.T * frame)


def _said_singular(goal: Fact) -> Term | None:
    x = _applied(goal, "det")
    return x if x and g.is_zero(goal.args[1]) else None


def _is_narrow(known: Context, x: Term) -> bool:
    ranks: dict[Term, list[Size]] = {}
    for term in g.walk(x):
        inner = [ranks[arg] for arg in term.args if arg.shape]
        found = [ZERO] if term.op == "zero" else [term.rows, term.cols]
        if term.op in ("mul", "transpose", "let", "pinv", "sqrtm"):
            found += [bound for bounds in inner for bound in bounds]
        elif term.op in ("add", "block") and inner:
            sums = [ZERO]
            for bounds in inner:
                sums = list(dict.fromkeys(a + b for a in sums for b in bounds))[:64]
            found += sums
        ranks[term] = list(dict.fromkeys(found))
    return any(known.holds(fact("psd", g.dimension(x.cols - bound - ONE))) for bound in ranks[x])


def indefinite(known: Context, goal: Fact, x: Term) -> bool:
    """No matrix is both definite and at most zero."""
    return goal == FALSE and known.holds(fact("spd", x)) and known.holds(fact("psd", -x))


def singular(known: Context, goal: Fact, x: Term) -> bool:
    """No invertible matrix has determinant zero."""
    return goal == FALSE and known.holds(fact("invertible", x)) and known.is_zero(g.det(x))


THEOREMS: dict[str, Callable[..., bool]] = {
    rule.__name__: rule
    for rule in (
        algebra, compute, rewrite, inverse, cancel, null, penrose, root, intertwine, squares,
        increasing, tangent, cauchy_schwarz, det_order, det_product, sylvester, nonsingular,
        exchange, trace_bound, commuting, coercive, idempotent, cyclic, low_rank, narrow, deficient,
        indefinite, singular,
    )
}  # fmt: skip
