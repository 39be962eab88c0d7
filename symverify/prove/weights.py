"""More semidefinite matrices, for a sum of squares to be built on."""

from collections.abc import Iterator
from itertools import combinations, product

from ..kernel import field
from ..kernel.field import UNITY
from ..kernel.proof import Step
from ..kernel.rules import below_trace
from ..terms import graph as g
from ..terms.facts import ORDERS, Fact, fact
from ..terms.graph import Term
from ..terms.sizes import ONE
from .attempt import Attempt

_MOST_GIVEN, _MOST_ADDED = 8, 24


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
        if grid.data == 2 and any(side.shape == x.shape for side in attempt.problem.goal.args):
            flip = places[0] * places[0].T - places[1] * places[1].T
            attempt.weights.add(g.mul(flip.T, x, flip))
            attempt.step("algebra", fact("psd", g.mul(flip.T, x, flip)))
        for i, j in ((0, 1), (1, 0)) if grid.data == 2 else ():
            pivot, side = rows[i][i], rows[i][j]
            is_regular = attempt.known.holds(fact("invertible", pivot))
            gain = (g.inv if is_regular else g.pinv)(pivot) * side
            parts = [[-gain], [g.identity(side.cols)]]
            frame = g.block(parts[::-1] if i else parts)
            attempt.step(
                "rewrite", fact(item.kind, rows[j][j] - side.T * gain), g.mul(frame.T, x, frame)
            )


def add_weights(attempt: Attempt, goal: Fact) -> bool:
    """Whether there are new ones."""
    steps = dict.fromkeys([*_trace_bounds(attempt, goal), *_products(attempt, goal)])
    new = [step for step in steps if step.fact.subject not in attempt.weights][:_MOST_ADDED]
    added = [step.fact.subject for step in new if attempt.offer(step)]
    attempt.weights.update(added)
    return bool(added)


def _products(attempt: Attempt, goal: Fact) -> Iterator[Step]:
    """Kronecker, Hadamard and commuting products of semidefinite matrices."""
    signed = [f for f in attempt.problem.hypotheses if f.kind in ORDERS]
    given = [f.subject for f in signed if f.subject.shape and attempt.plain(f.subject)]
    given = [g.let("", x) for x in given[:_MOST_GIVEN] if not g.is_zero(x)]
    terms = g.walk(*goal.map(attempt.known.plain).args)
    for x, y in combinations(given, 2):
        if x.shape == y.shape and not attempt.algebra.value(x * y - y * x):
            yield Step("commuting", fact("psd", x * y), (x, y))
    forms = {(t.op, t.args[0].shape, t.args[1].shape): 0 for t in terms if t.op in _TENSORS}
    sums = [x for x in given if g.unnamed(x).op != "variable"]
    units = list(dict.fromkeys(map(g.unit, given)))
    for x, y in product(given + units, repeat=2):
        for op, left, right in forms if x in sums or y in sums else ():
            if (x.shape, y.shape) == (left, right):
                yield Step("algebra", fact("psd", g.apply(op, [x, y])))


_TENSORS = ("kron", "hadamard")


def _trace_bounds(attempt: Attempt, goal: Fact) -> Iterator[Step]:
    """P ⪯ tr(P)·I and its weighted forms, for each trace that may be there to outweigh a matrix."""
    algebra, structure = attempt.algebra, attempt.known.structure
    residual = attempt.residual(goal)
    indices = dict.fromkeys(i for c in residual.values() for i in field.unknowns(c))
    atoms = [algebra.scalars.atoms[i] for i in indices]
    words = sorted((atom.data for atom in atoms if atom.kind == "trace"), key=len)
    for turn in dict.fromkeys(turn for word in words for turn in algebra.turns(word)):
        shape = algebra.shape(turn)
        for cut in range(min(len(turn), 2)) if shape[0] is not ONE else ():
            if algebra.shape(turn[cut:]) != shape:
                continue
            weight, x = (algebra.term({w: UNITY}, shape) for w in (turn[:cut], turn[cut:]))
            if structure.has("psd", weight) and structure.has("psd", x):
                pairs: list[tuple[Term, Term]] = [(weight, x)]
                if weight.op == "inv":
                    pairs.append((weight.args[0], g.mul(weight, x, weight)))
                if x.op == "inv" and not cut:  # I ⪯ tr(P⁻¹)·P bounds P from below
                    pairs.append((x.args[0], x.T * x))
                yield from (Step("trace_bound", below_trace(*pair), pair) for pair in pairs)
