"""Inequalities: the difference is rewritten into a form whose sign can be read off."""

from collections.abc import Iterator
from itertools import permutations

from ..kernel import field
from ..kernel.proof import Step
from ..kernel.rules import below_tangent, inner_products
from ..terms import graph as g
from ..terms.facts import Fact, fact
from ..terms.graph import Term
from ..terms.sizes import ONE
from . import determinants
from .attempt import Attempt
from .squares import Squares


def use_blocks(attempt: Attempt) -> None:
    """The diagonal blocks of a semidefinite matrix, and their Schur complements, are too."""
    for item in list(attempt.known.facts):
        if item.kind not in ("psd", "spd") or not attempt.is_first("blocks", item):
            continue
        x = item.subject
        grid = g.unnamed(x)
        if grid.op != "block" or grid.data**2 != len(grid.args):
            continue
        rows = g.blocks(grid)
        places = g.segments([top.cols for top in rows[0]])
        if any(rows[i][i].shape != (e.cols, e.cols) for i, e in enumerate(places)):
            continue
        for i, place in enumerate(places):
            attempt.step("rewrite", fact(item.kind, rows[i][i]), g.mul(place.T, x, place))
        for i, j in ((0, 1), (1, 0)) if grid.data == 2 else ():
            pivot, side = rows[i][i], rows[i][j]
            is_regular = attempt.known.holds(fact("invertible", pivot))
            gain = (g.inv if is_regular else g.pinv)(pivot) * side
            parts = [[-gain], [g.identity(side.cols)]]
            frame = g.block(parts[::-1] if i else parts)
            attempt.step(
                "rewrite", fact(item.kind, rows[j][j] - side.T * gain), g.mul(frame.T, x, frame)
            )


def establish(attempt: Attempt, goal: Fact) -> bool:
    use_blocks(attempt)
    if attempt.algebra.deferred:
        attempt.step("deepen", goal)
    weak = goal._replace(kind={"spd": "psd", "less": "leq"}.get(goal.kind, goal.kind))
    if not attempt.probe.may_be_semidefinite(attempt.residual(goal), goal.subject.rows):
        return False
    if not (attempt.step("algebra", weak) or any(_moves(attempt, weak))):
        return False
    if weak == goal or attempt.step("algebra", goal):
        return True
    return attempt.establish(fact("invertible", goal.subject)) and attempt.step("algebra", goal)


def _moves(attempt: Attempt, goal: Fact) -> Iterator[bool]:
    x = goal.map(attempt.known.plain).subject
    sides = [g.unnamed(attempt.known.plain(side)) for side in goal.args]
    ops = {side.op for side in sides}
    if not x.shape:
        attempt.algebra.value(x)
        determinants.relate(attempt)
    yield _by_squares(attempt, goal, x)
    if goal.kind != "leq":
        return
    a, b = sides
    if ops in ({"trace"}, {"det"}) and a.args[0].shape == b.args[0].shape:
        inner = fact("leq", a.args[0], b.args[0])
        if attempt.establish(inner):
            if ops == {"trace"}:
                yield attempt.step("rewrite", goal, g.trace(inner.subject))
            elif attempt.establish(fact("psd", a.args[0])):
                yield attempt.step("det_order", fact("leq", a, b), *inner.args) and attempt.step(
                    "algebra", goal
                )
    if any(
        t.op == "sqrtm" or (t.op == "power" and t.args[1] is g.HALF) or t.data == "Abs"
        for t in g.walk(a, b)
    ):
        if attempt.is_first("squared"):
            needed = [fact("psd", b), fact("leq", a * a, b * b)]
            yield all(map(attempt.establish, needed)) and attempt.step("squares", goal)
    if not x.shape and attempt.is_first("increasing"):
        has_logs = any(t.op == "function" and t.data == "log" for t in g.walk(a, b))
        if has_logs or any(t.op == "det" or t.data == "exp" for t in g.walk(a, b)):
            for det in [t for t in g.walk(a, b) if t.op == "det"]:
                attempt.step("algebra", fact("spd", det.args[0]))
            mapped = fact(
                "leq", *(g.function("exp" if has_logs else "log", side) for side in sides)
            )
            yield (
                all(map(attempt.plain, mapped.args))
                and attempt.establish(mapped)
                and attempt.step("increasing", goal)
            )


def _by_squares(
    attempt: Attempt, goal: Fact, x: Term, depth: int = 0, used: tuple[Term, ...] = ()
) -> bool:
    rest = g.add(x, *(-term for term in used))
    attempt.algebra.value(rest)
    attempt.algebra.settle()
    if not attempt.probe.may_be_semidefinite(attempt.algebra.value(rest), rest.rows):
        return False
    bounds = [] if x.shape or depth > 2 else list(_classical(attempt, rest))
    if witness := Squares(attempt).witness(rest):
        if attempt.step("rewrite", goal, g.add(witness, *used)):
            return True
    for step, scale in bounds[:4]:
        if step.fact in attempt.known.facts or attempt.offer(step):
            if _by_squares(attempt, goal, x, depth + 1, (*used, scale * step.fact.subject)):
                return True
    return False


def _classical(attempt: Attempt, x: Term) -> Iterator[tuple[Step, Term]]:
    """Classical inequalities, each with the multiple of it that cancels an awkward term of x."""
    algebra = attempt.algebra
    scalars = algebra.scalars
    value = algebra.scalar(x)

    def awkward(total: field.Value) -> int:
        monomials = field.monomials(field.parts(scalars.normal(total))[0])
        kinds = [
            [scalars.atoms[i].kind for i, k in powers for _ in range(k)] for powers, _ in monomials
        ]
        return sum("log" in kind or kind.count("trace") > 1 for kind in kinds)

    options = []
    for step in _bounds(attempt, x, value) if awkward(value) else ():
        if all(map(attempt.plain, step.fact.args)):
            gap = algebra.scalar(step.fact.subject)
            scales = [
                field.divided(field.parts(value)[0], unit)[0]
                / field.parts(value)[1]
                * field.parts(gap)[1]
                / c
                for powers, c in field.monomials(gap)
                if awkward(unit := field.monomial(powers))
            ]
            for scale in dict.fromkeys(scales):
                if (
                    scale
                    and scalars.sign(scale) > 0
                    and awkward(value - scale * gap) < awkward(value)
                ):
                    options.append(
                        (awkward(value - scale * gap), len(options), step, scalars.term(scale))
                    )
    return ((step, scale) for _, _, step, scale in sorted(options))


def _bounds(attempt: Attempt, x: Term, value: field.Value) -> Iterator[Step]:
    algebra, terms = attempt.algebra, g.walk(x)
    logs = [t.args[0] for t in terms if t.op == "function" and t.data == "log"]
    matrices = [t.args[0] for t in g.walk(*logs) if t.op == "det"]
    matrices = matrices or [g.as_matrix(t) for t in logs]
    matrices += [algebra.term(algebra.value(m), m.shape) for m in matrices if m.op == "mul"]
    definite = [
        m
        for m in dict.fromkeys(matrices + [g.unit(m) for m in matrices])
        if attempt.known.holds(fact("spd", m))
    ]
    for a, b in permutations(definite[:6], 2):
        if a.shape == b.shape:
            yield Step("tangent", below_tangent(a, b), (a, b))
    for powers, c in field.monomials(value):
        for atom in [algebra.scalars.atoms[i] for i, k in powers if k == 2 and c < 0]:
            word = atom.data if atom.kind == "trace" else ""
            chars = [algebra.letters[char].term for char in word]
            for i in range(len(chars)):
                for j in range(i, min(i + 2, len(chars)) + 1):
                    left = g.mul(g.unit(chars[0]), *chars[:i]).T
                    weight = g.mul(g.unit(left), *chars[i:j])
                    right = g.mul(g.identity(weight.cols), *chars[j:])
                    if weight.is_square and (i or left.rows is not ONE):
                        yield Step(
                            "cauchy_schwarz",
                            inner_products(weight, left, right),
                            (weight, left, right),
                        )
                    for other in [
                        t for t in terms if t.op == "inv" and t.rows is left.rows and i == j
                    ]:
                        trio = other.args[0], left, other * right
                        yield Step("cauchy_schwarz", inner_products(*trio), trio)
