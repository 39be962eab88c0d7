"""Whether two expressions of a chain are equal, in the sense that their notation calls for."""

from dataclasses import replace

from ..findings import SKIPPED
from ..meaning.build import equation
from ..meaning.relations import Relation
from ..notation.syntax import Node
from .claims import Outcome, Role
from .constants import has_constant, up_to_a_constant
from .numbers import is_decimal, may_be_rounding, rounded, worked_example
from .record import Record

_WORST_FIRST = ("refuted", "ill-formed", SKIPPED, "unknown", "tested", "proved")


def equality(record: Record, relation: Relation, left: Node, right: Node, role: Role) -> Outcome:
    is_printed = is_decimal(right) and right is relation.right.node
    if is_printed and (outcome := rounded(record, relation, left)):
        return outcome
    if left.op == right.op == "operator" and left.name == right.name and left != right:
        # Equal arguments have equal means and sums, but unequal ones may too.
        is_comparable = left.args[1:] == right.args[1:] and left.args[0] != right.args[0]
        if (
            is_comparable
            and (inside := _exact(record, relation, left.args[0], right.args[0], role)).is_proved
        ):
            return replace(inside, reason="the arguments are equal")
    # Two Gaussians are the same if their means and covariances are.
    is_gaussian = left.op == right.op == "normal" and left.args[:-2] == right.args[:-2]
    pairs = zip(left.args[-2:], right.args[-2:]) if is_gaussian else [(left, right)]
    outcome = min((_exact(record, relation, a, b, role) for a, b in pairs), key=_rank)
    if not outcome.is_proved and has_constant(relation, left, right):
        return up_to_a_constant(record, relation, left, right)
    if outcome.is_refuted and may_be_rounding(outcome, left, right):
        return Outcome(SKIPPED, "not exact, but its decimals may be rounded")
    return outcome


def _exact(record: Record, relation: Relation, left: Node, right: Node, role: Role) -> Outcome:
    claim = record.claim(relation, equation(left, right), role)
    return worked_example(record, claim) or record.judged(claim)


def _rank(outcome: Outcome) -> tuple[int, int]:
    """The one with most to say comes first."""
    return _WORST_FIRST.index(outcome.verdict), -len(outcome.assumed)
