"""Puts a new value into the equations that were just posed for its name."""

from dataclasses import replace

from ..findings import Finding
from ..meaning.build import equation
from ..meaning.context import Context
from ..meaning.relations import Relation
from ..notation.syntax import ZERO, Name, Node, difference, leaves, node, renamed
from .blame import blamed_on
from .claims import Role
from .record import Record
from .reports import reported

NEARBY_EQUATIONS = 12  # formulas


def solution(record: Record, relation: Relation, head: Node, body: Node) -> Finding | None:
    """A proof if the value solves one of them, or an alarm if it is a slip away from that."""
    if leaves(body) < 3:
        return None
    wrong = None
    for residual, line in _residuals(record.context, head):
        judge = record.judge(record.claim(relation, equation(ZERO, residual), Role.EQUATION), 0.5)
        outcome = judge.naturally()
        if outcome.is_proved:
            solved = replace(outcome, reason=f"it solves the equation in line {line}")
            return replace(reported(record, relation, solved), reading=relation.text)
        if leaves(body) >= 4 and not wrong and (slip := judge.slip(outcome, head)):
            wrong = slip, slip.repairs[0], line
    return wrong and blamed_on(record, relation, *wrong)


def _residuals(context: Context, head: Node) -> list[tuple[Node, int]]:
    """Of the first two equations and the last, with their lines. β̂ and β* solve for β."""
    name = head.name
    is_optimum = "\\hat" in name.accents or "*" in (name.sub, name.sup)
    unknown = head
    if head.op == "name" and is_optimum and not context.constraints.get(head):
        unknown = node("name", data=Name(name.letter, name.font))
    posed = [
        (renamed(difference(*statement.args), unknown, head), place.line)
        for statement, place, _ in context.constraints.get(unknown, ())
        if statement.kind == "equal" and context.is_near(place, NEARBY_EQUATIONS)
    ]
    return posed[:2] + posed[2:][-1:]
