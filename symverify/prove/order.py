"""Inequalities: the difference is rewritten into a form whose sign can be read off."""

from collections.abc import Iterator
from functools import partial

from ..kernel import field
from ..kernel.field import NOUGHT
from ..kernel.words import constant, minus
from ..terms import graph as g
from ..terms.facts import Fact, fact
from ..terms.graph import Term
from . import bounds, determinants
from .attempt import Attempt
from .nulls import use_null_spaces
from .squares.moves import witness
from .weights import add_weights, use_blocks

_MOST_BOUNDS = 3  # classical inequalities in one proof


def establish(attempt: Attempt, goal: Fact) -> bool:
    use_blocks(attempt)
    if attempt.algebra.deferred:
        attempt.step("deepen", goal)
        use_null_spaces(attempt, attempt.terms)
    weak = goal._replace(kind={"spd": "psd", "less": "leq"}.get(goal.kind, goal.kind))
    if not attempt.probe.may_be_semidefinite(attempt.residual(goal), goal.subject.rows):
        return False
    if not (attempt.step("algebra", weak) or any(_moves(attempt, weak))):
        return False
    if weak == goal or attempt.step("algebra", goal):
        return True
    return attempt.establish(fact("invertible", goal.subject)) and attempt.step("algebra", goal)


def _moves(attempt: Attempt, goal: Fact) -> Iterator[bool]:
    plain = goal.map(attempt.known.plain)
    x, sides = plain.subject, list(map(g.unnamed, plain.args))
    if not x.shape:
        attempt.algebra.value(x)
        determinants.relate(attempt)
    yield _by_squares(attempt, goal, x)
    if goal.kind == "leq" and all(side.op == "trace" for side in sides):
        a, b = (side.args[0] for side in sides)
        is_ordered = a.shape == b.shape and attempt.establish(fact("leq", a, b))
        yield is_ordered and attempt.step("rewrite", goal, g.trace(b - a))
    if goal.kind == "leq" and not x.shape:
        yield _by_increasing(attempt, goal, sides)
    if any(map(_is_root, g.walk(x))):
        for a, b in dict.fromkeys([*[tuple(sides)] * (len(sides) - 1), *_root_splits(attempt, x)]):
            yield _by_squaring(attempt, a, b) and attempt.step("rewrite", goal, b - a)
    yield _by_parts(attempt, x) and (attempt.step("algebra", goal) or _by_squares(attempt, goal, x))
    yield add_weights(attempt, goal) and _by_squares(attempt, goal, x)


def _by_squares(attempt: Attempt, goal: Fact, x: Term, used: tuple[Term, ...] = ()) -> bool:
    """x is a sum of squares, once the gaps of some classical inequalities are taken off."""
    rest = g.add(x, *(-term for term in used))
    attempt.algebra.value(rest)
    attempt.settle()
    if not attempt.probe.may_be_semidefinite(attempt.algebra.value(rest), rest.rows):
        return False
    options = [] if x.shape or len(used) == _MOST_BOUNDS else bounds.classical(attempt, rest)

    def by_witness() -> bool:
        found = witness(attempt, rest)
        return bool(found and attempt.step("rewrite", goal, g.add(found, *used)))

    # No square cancels a logarithm, so then the classical inequalities go first.
    has_logs = any(t.data == "log" for bound, _ in options for t in g.walk(*bound.fact.args))
    if not has_logs and by_witness():
        return True
    for bound, scale in options[:6]:
        gap = attempt.signed(scale) * g.let("", bound.fact.subject)
        if not attempt.probe.may_be_semidefinite(attempt.algebra.value(rest - gap), rest.rows):
            continue
        is_known = bound.fact in attempt.known.facts or bound.establish()
        if is_known and _by_squares(attempt, goal, x, (*used, gap)):
            return True
    return has_logs and by_witness()


def _by_parts(attempt: Attempt, x: Term) -> bool:
    """Show that the sums inside a trace, a determinant or a product are semidefinite."""
    sums = [t for t in g.walk(x)[:-1] if t.op == "add" and t.shape and t.is_square]
    unknown = [fact("psd", t) for t in sums if not attempt.known.structure.has("psd", t)]
    return bool([f for f in unknown[-4:] if attempt.is_first(f) and attempt.establish(f)])


def _by_increasing(attempt: Attempt, goal: Fact, sides: list[Term]) -> bool:
    terms = g.walk(*sides)
    functions = {term.data for term in terms if term.op == "function"}
    matrices = [term.args[0] for term in terms if term.op == "det"]
    if not (functions & {"log", "exp"} or matrices) or not attempt.is_first("increasing"):
        return False
    for matrix in matrices:
        attempt.step("algebra", fact("spd", matrix))
    mapped = fact("leq", *map(partial(g.function, "exp" if "log" in functions else "log"), sides))
    return (
        all(map(attempt.plain, mapped.args))
        and attempt.establish(mapped)
        and attempt.step("increasing", goal)
    )


def _is_root(term: Term) -> bool:
    is_half = term.op == "power" and term.args[1].op == "number" and term.args[1].data % 1 == 0.5
    return is_half or term.op == "sqrtm" or (term.op == "function" and term.data == "Abs")


def _root_splits(attempt: Attempt, x: Term) -> Iterator[tuple[Term, Term]]:
    """x as b - a, where the roots are all on one side."""
    algebra = attempt.algebra
    poly = algebra.value(x)
    if x.shape:
        rooted = {
            w: c for w, c in poly.items() if any(_is_root(algebra.letters[k].term) for k in w)
        }
    else:
        top, bottom = field.parts(algebra.scalar(x))
        parts = (
            c * field.monomial(powers) / bottom
            for powers, c in field.monomials(top)
            if any(_is_root(algebra.scalars.atoms[i].term) for i, _ in powers)
        )
        rooted = constant(sum(parts, NOUGHT))
    if rooted and rooted != poly:
        yield algebra.term(minus(rooted, poly), x.shape), algebra.term(rooted, x.shape)
        yield -algebra.term(rooted, x.shape), algebra.term(minus(poly, rooted), x.shape)


def _by_squaring(attempt: Attempt, a: Term, b: Term) -> bool:
    needed = [fact("psd", b), fact("leq", a * a, b * b)]
    return (
        not g.is_zero(a)
        and attempt.is_first("squared", a, b)
        and all(map(attempt.establish, needed))
        and attempt.step("squares", fact("leq", a, b))
    )
