"""Worked examples, in which every name has a number, and decimals, which are rounded."""

from dataclasses import replace

from ..findings import SKIPPED
from ..meaning.build import Statement, equation
from ..meaning.context import Context
from ..meaning.readings import Assumption
from ..meaning.relations import Relation
from ..notation.syntax import Node, difference, leaves, node, number, walk
from .claims import Claim, Outcome, Role
from .record import Record

APPROXIMATION = Outcome(SKIPPED, "an approximation")
NEARBY_VALUES = 8  # formulas
MOST_STEPS_BACK = 4


def is_decimal(part: Node) -> bool:
    return part.op == "number" and bool(part.data[1])


def _values(root: Node, context: Context) -> list[Assumption] | None:
    """The values just given to names, if they leave nothing open."""
    assumed: list[Assumption] = []
    for _ in range(MOST_STEPS_BACK):
        _, free = context.closure([root], {item.subject: item.value for item in assumed})
        if not free:
            return assumed
        for atom in free:
            given = context.latest(atom)
            if not given or not given.is_special or not context.is_near(given.place, NEARBY_VALUES):
                return None
            assumed.append(Assumption("", "definition", atom, given))
    return None


def worked_example(record: Record, claim: Claim) -> Outcome | None:
    left, right = claim.statement.args
    if claim.role is Role.AGAIN or claim.cues.is_assumed or leaves(right):
        return None
    if not (assumed := _values(left, record.context)):
        return None
    outcome = record.judge(claim).under(assumed)
    is_claimed = claim.is_display and right.op != "zero" and not claim.cues.is_denied
    is_sure = outcome.is_refuted and is_claimed and not claim.is_loose
    return outcome if outcome.is_proved or is_sure else None


def rounded(record: Record, relation: Relation, exact: Node) -> Outcome | None:
    """A printed decimal, against `exact` or any number shortly before it in the chain."""
    if (assumed := _values(exact, record.context)) is None:
        return None
    decimal = relation.right.expression
    earlier = relation.members[max(0, relation.index - MOST_STEPS_BACK) : relation.index]
    outcomes = []
    for value in dict.fromkeys([exact, *(member.node for member in earlier[::-1] if member.node)]):
        if (given := _values(value, record.context)) is not None:
            claim = record.claim(relation, _rounding(value, decimal), Role.STEP)
            outcomes.append(record.judge(claim).under(given))
            if outcomes[-1].is_proved:
                return replace(outcomes[-1], reason="correctly rounded", reading=None)
    claim = record.claim(relation, equation(exact, decimal), Role.STEP)
    # A lone number or π that is set to a decimal is being used as a name.
    is_claimed = relation.sign == "=" and exact.op not in ("number", "pi")
    if not outcomes[0].is_refuted or not is_claimed or claim.cues.is_denied or claim.cues.is_rough:
        return APPROXIMATION
    outcome = record.judge(claim).under(assumed)
    return replace(outcome, reason="the decimal is not correctly rounded")


def _rounding(exact: Node, decimal: Node) -> Statement:
    """That a decimal is within half a unit of its last digit."""
    gap, step = difference(exact, decimal), decimal.data[1]
    return Statement("leq", (node("mul", gap, gap), number(step**2 / 4)))


def may_be_rounding(refutation: Outcome, *sides: Node) -> bool:
    """Whether decimals that were rounded on the way could explain the difference."""
    decimals = (part for side in sides for part in walk(side) if is_decimal(part))
    if not any(decimal.data[1] < 0.1 for decimal in decimals):
        return False
    values = refutation.result.values if refutation.result else ()
    if len(values) != 2 or not all(getattr(value, "is_number", False) for value in values):
        return True
    return bool(20 * abs(values[0] - values[1]) <= abs(values[0]) + abs(values[1]))
