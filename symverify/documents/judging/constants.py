"""Relations that hold up to a constant: they are claims about gradients."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ...errors import ShapeError
from ...terms import graph as g
from ..findings import SKIPPED
from ..meaning.build import equation
from ..meaning.relations import Relation
from ..notation.quoting import Variant
from ..notation.syntax import CONSTANT, Node, atoms, node, walk
from .claims import Outcome, Repair, Role
from .record import Record

MOST_VARIABLES = 4


def has_constant(relation: Relation, *sides: Node) -> bool:
    """Whether a side ends in "+ const", or in "+ C" where the chain is about a logarithm."""
    is_logarithm = _is_logarithm(relation)
    ends = [side.args[-1] for side in sides if side.op == "add"]
    return any(
        end == CONSTANT or (is_logarithm and end.op == "name" and str(end) in ("C", "c"))
        for end in ends
    )


def _is_logarithm(relation: Relation) -> bool:
    head = relation.members[0].node
    return any(
        part.op == "function" and part.data == "log" for part in (walk(head) if head else ())
    )


def _variables(relation: Relation) -> tuple[list[Node], list[Node]]:
    """The arguments of the function that heads the chain: before its bar, and after."""
    head = relation.members[0].node
    calls = [atom for atom in atoms(head) if atom.op == "call"] if head else []
    if len(calls) != 1:
        return [], []
    count = re.split("[|;]", calls[0].data[1])[0].count(",") + 1
    return [*calls[0].args[:count]], [*calls[0].args[count:]]


def up_to_a_constant(record: Record, relation: Relation, left: Node, right: Node) -> Outcome:
    """A term, or a factor after ∝. It is not said which variables the constant is free of."""
    is_factor = relation.sign == "\\propto"
    first, given = _variables(relation)
    written = set(atoms(left)) & set(atoms(right))
    outcomes: dict[Node, Outcome] = {}
    for x in [x for x in (*first, *given) if x.op == "name" and x in written][:MOST_VARIABLES]:
        gradients = equation(_gradient(left, x, is_factor), _gradient(right, x, is_factor))
        claim = record.claim(relation, gradients, Role.STEP)
        claim = claim._replace(variants=partial(_variants, record, is_factor))
        with suppress(ShapeError):
            outcomes[x] = record.judge(claim, 0.5).run()
    proved = [x for x in outcomes if outcomes[x].is_proved]
    slipped = [_inside(outcomes[x], is_factor) for x in first if x in outcomes]
    slipped = [outcome for outcome in slipped if outcome.is_refuted and outcome.slips]
    if proved and not slipped:
        reason = f"up to a constant, as a function of {', '.join(map(str, proved))}"
        return replace(outcomes[proved[0]], reason=reason)
    # After a logarithm, ∝ may stand for an added constant as well as for a factor.
    if slipped and not proved and not (is_factor and _is_logarithm(relation)):
        return replace(slipped[0], reason="the sides differ by more than a constant")
    return Outcome(SKIPPED, "a proportionality" if is_factor else "an equality up to a constant")


def _gradient(side: Node, x: Node, is_factor: bool) -> Node:
    return node("gradient", node("function", side, data="log") if is_factor else side, x)


def _variants(record: Record, is_factor: bool, expression: Node) -> Iterator[Variant]:
    """Those of what was written, under the same gradient."""
    if expression.op == "gradient":
        inside, x = expression.args
        for variant in record.text.variants(inside.args[0] if is_factor else inside):
            yield variant._replace(node=_gradient(variant.node, x, is_factor))


def _inside(outcome: Outcome, is_factor: bool) -> Outcome:
    """With only the repairs that lie within the gradient, as edits of what was written."""
    kept: list[Repair] = []
    for repair in outcome.repairs:
        if isinstance(repair.form, str):
            kept.append(repair)
        elif repair.form.op in ("grad", "derivative"):
            body, inner, point = repair.form.args
            if not is_factor or (body.op == "function" and body.data == "log"):
                written = body.args[0] if is_factor else body
                kept.append(repair._replace(form=g.substitute(written, {inner: point})))
    return replace(outcome, repairs=tuple(kept))
