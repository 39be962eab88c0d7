"""Classical inequalities between scalars, chosen to cancel what no square can."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations
from typing import NamedTuple

from ..kernel import field
from ..kernel.field import NOUGHT, UNITY, Value
from ..kernel.rules import below_tangent, inner_products, product_rule
from ..terms import graph as g
from ..terms.facts import Fact, fact
from ..terms.graph import Term
from ..terms.sizes import ONE
from . import determinants
from .attempt import Attempt

_MOST_MATRICES = 6


class Bound(NamedTuple):
    fact: Fact
    establish: Callable[[], bool]


def classical(attempt: Attempt, x: Term) -> list[tuple[Bound, Term]]:
    """Inequalities, each with the multiple of it that cancels an awkward term of x, best first."""
    algebra, scalars = attempt.algebra, attempt.algebra.scalars

    def awkward(value: Value) -> int:
        monomials = field.monomials(field.parts(scalars.normal(value))[0])
        kinds = [
            [scalars.atoms[i].kind for i, k in powers for _ in range(k)] for powers, _ in monomials
        ]
        return sum(bool({"log", "det", "exp"} & {*k}) or k.count("trace") > 1 for k in kinds)

    if not awkward(algebra.scalar(x)):
        return []
    bounds = [*_of_determinants(attempt, x), *_of_traces(attempt, x)]
    value, options = algebra.scalar(x), []
    top, bottom = field.parts(value)
    for bound in bounds:
        if not all(map(attempt.plain, bound.fact.args)):
            continue
        gap = algebra.scalar(bound.fact.subject)
        scales = [
            field.divided(top, unit)[0] / bottom * field.parts(gap)[1] / c
            for powers, c in field.monomials(gap)
            if awkward(unit := field.monomial(powers))
        ]
        for scale in dict.fromkeys(scales):
            if scale and scalars.sign(scale) > 0:
                options.append((awkward(value - scale * gap), bound, scalars.term(scale)))
    options.sort(key=lambda option: option[0])
    return [(bound, scale) for left, bound, scale in options if left < awkward(value)]


def _by_rule(attempt: Attempt, rule: str, form: Callable[..., Fact], *terms: Term) -> Bound:
    return Bound(form(*terms), partial(attempt.step, rule, form(*terms), *terms))


def _of_determinants(attempt: Attempt, x: Term) -> Iterator[Bound]:
    algebra = attempt.algebra
    terms = g.walk(x, algebra.scalars.term(algebra.scalar(x)))
    logs = [t.args[0] for t in terms if t.op == "function" and t.data == "log"]
    matrices = [t.args[0] for t in terms if t.op == "det"]
    if not matrices:
        exps = [t for t in terms if t.op == "function" and t.data == "exp"]
        matrices = list(map(g.as_matrix, logs + exps))
        logs += exps
    forms = [attempt.known.tidy(m) if m.op == "mul" and m.rows is not ONE else m for m in matrices]
    forms = [g.mul(*g.factors(m)[1]) if m.rows is not ONE else m for m in matrices] + forms
    forms += [part for m in matrices for part in _symmetrised(attempt, m)]
    forms += [g.as_matrix(t) for t in logs if t.op == "det" and _stands_bare(attempt, x, t)]
    distinct: dict[object, Term] = {}
    for m in [*forms, *map(g.unit, forms)]:
        signed = fact("spd" if logs else "psd", m)
        if attempt.known.holds(signed) or (attempt.is_first(signed) and attempt.establish(signed)):
            distinct.setdefault((m.shape, frozenset(algebra.value(m).items())), m)
    for a, b in permutations(list(distinct.values())[:_MOST_MATRICES], 2):
        if a.shape != b.shape:
            continue
        if attempt.probe.may_be_semidefinite(algebra.value(b - a), a.rows):
            low, high = g.det(a), g.det(b)
            for goal in [fact("leq", low, high)] + [fact("leq", low + g.det(b - a), high)] * (
                not logs
            ):
                weak = goal.map(partial(g.function, "log")) if logs else goal
                yield Bound(weak, partial(_ordered, attempt, a, b, goal, weak))
        if logs:
            yield _by_rule(attempt, "tangent", below_tangent, a, b)
    for a in distinct.values() if logs else ():
        if g.trace(a) in g.walk(*logs):  # the arithmetic and geometric means
            mean = g.mul(g.trace(a), g.inv(g.dimension(a.rows)), g.unit(a))
            yield _by_rule(attempt, "tangent", below_tangent, a, mean)
        if a.op == "variable" and (best := _stationary(attempt, x, a)):
            yield _by_rule(attempt, "tangent", below_tangent, a, best)


def _stands_bare(attempt: Attempt, x: Term, part: Term) -> bool:
    """Whether a scalar occurs in x outside every function."""
    inside, outside = (field.unknowns(attempt.algebra.scalar(term)) for term in (part, x))
    return not set(inside).isdisjoint(outside)


def _symmetrised(attempt: Attempt, x: Term) -> list[Term]:
    """M and M + P, whose determinants give that of I + M⁻¹P."""
    algebra = attempt.algebra
    if attempt.known.holds(fact("symmetric", x)):
        return []
    for m in [t.args[0] for t in g.walk(x) if t.op == "inv" and t.shape == x.shape]:
        for pair in ((m, x), (x, m)):
            product = algebra.value(g.mul(*pair))
            if product == algebra.transpose(product):
                attempt.step("det_product", product_rule(*pair), *pair)
                return [m, attempt.known.tidy(g.mul(*pair))]
    return []


def _ordered(attempt: Attempt, a: Term, b: Term, goal: Fact, mapped: Fact) -> bool:
    return (
        attempt.establish(fact("leq", a, b))
        and attempt.step("det_order", goal, a, b)
        and (mapped == goal or attempt.step("increasing", mapped))
    )


def _stationary(attempt: Attempt, x: Term, matrix: Term) -> Term | None:
    """Where tr(WX) - c·log det X is least, which is the place for a tangent: X = cW⁻¹."""
    algebra = attempt.algebra
    top = field.parts(algebra.scalar(x))[0]
    log = algebra.scalar(g.function("log", g.det(matrix)))
    c = -field.divided(top, log)[0] if field.unknowns(log) else NOUGHT
    if not algebra.scalars.is_nonzero(c):
        return None
    paired = algebra.paired_with(top / c / 2, matrix)
    weight = attempt.known.tidy(paired + paired.T)
    if weight.op != "add" or not attempt.is_first("stationary", matrix):
        return None
    if not attempt.establish(fact("spd", weight)):
        return None
    attempt.step("expand", fact("equal", g.det(weight), g.det(g.inv(weight))))
    determinants.relate(attempt)
    return g.inv(weight)


def _of_traces(attempt: Attempt, x: Term) -> Iterator[Bound]:
    """Cauchy–Schwarz, for a square that is subtracted or a product that is added."""
    algebra, atoms = attempt.algebra, attempt.algebra.scalars.atoms
    inverses = [term for term in g.walk(x) if term.op == "inv"]
    bound = partial(_by_rule, attempt, "cauchy_schwarz", inner_products)
    for powers, c in field.monomials(algebra.scalar(x)):
        traces = [(atoms[i].data, k) for i, k in powers if atoms[i].kind == "trace"]
        for word in [word for word, k in traces if k == 2 and c < 0]:
            chars = [algebra.letters[char].term for char in word]
            for i in range(len(chars)):
                for j in range(i, min(i + 2, len(chars)) + 1):
                    left = g.mul(g.unit(chars[0]), *chars[:i]).T
                    weight = g.mul(g.unit(left), *chars[i:j])
                    right = g.mul(g.identity(weight.cols), *chars[j:])
                    if weight.is_square and (i or left.rows is not ONE):
                        yield bound(weight, left, right)
                    for other in inverses if i == j else ():
                        if other.rows is left.rows:
                            yield bound(other.args[0], left, other * right)
        for word, _ in traces if c > 0 and traces[1:] else ():
            term = algebra.term({word: UNITY}, algebra.shape(word))
            if term in inverses:
                yield bound(term.args[0], g.unit(term), term)
