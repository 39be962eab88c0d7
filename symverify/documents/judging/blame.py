"""Moves an alarm to the earlier line that a later one shows to be at fault."""

from dataclasses import replace

from ..findings import DEFINITION, SKIPPED, Finding
from ..meaning.relations import Member, Relation
from .claims import RIGHT, Outcome, Repair, Role
from .equalities import equality
from .record import Record
from .reports import Sides, reported


def alarm(record: Record, relation: Relation, outcome: Outcome, sides: Sides) -> Finding:
    """The finding for a relation that is false. It is not at fault if a definition is.

    That is so if nothing else mends it, or if the same edit also mends an earlier relation.
    """
    finding = reported(record, relation, outcome, sides)
    definitions = outcome.reading.definitions if outcome.reading else {}
    for repair in outcome.repairs:
        origin = record.origins.get(definitions[repair.atom]) if repair.atom else None
        if not repair.atom or not origin or record.findings[origin].verdict != DEFINITION:
            continue
        victims = record.victims.setdefault(origin, [])
        victims.append(relation)
        if victims[1:] or outcome.repairs[0].atom:
            record.findings[origin] = blamed_on(record, origin, outcome, repair, relation.line)
            record.context.blamed[repair.atom] = origin.line
            for victim in victims:
                why = f"it rests on the slip in line {origin.line}"
                record.findings[victim] = victim.finding(SKIPPED, why)
            return record.findings[relation]
    return finding


def blamed_on(
    record: Record, origin: Relation, outcome: Outcome, repair: Repair, line: int
) -> Finding:
    """An alarm for a definition, which makes the equation in `line` false."""
    reason = f"it does not satisfy the equation in line {line}"
    return reported(record, origin, replace(outcome, reason=reason, repairs=(repair,)))


def blame_first_value(record: Record, first: Relation, second: Relation) -> None:
    """A name was set to a, then to b, then to c, and only a differs: the alarm is a's, not b's."""
    a, b = first.right.expression, second.right.expression
    outcome = equality(record, second, b, a, Role.STEP)
    own = tuple(repair for repair in outcome.repairs if repair.side == RIGHT)
    if outcome.is_refuted and own:
        reason = "it differs from the next two expressions, which agree"
        record.findings[first] = reported(
            record, first, replace(outcome, reason=reason, repairs=own)
        )
        record.findings[second] = second.finding(DEFINITION, "taken as the right value")
        definition = record.context.latest(first.left.expression)
        if definition and definition.body == a:
            record.context.define(definition._replace(body=b))


def blame_step(record: Record, relation: Relation, anchor: Member) -> bool:
    """Whether a slip explains a step that differs from `anchor`, with which the next one agrees."""
    sides = anchor, relation.right
    outcome = equality(record, relation, anchor.expression, sides[1].expression, Role.OUTVOTED)
    if outcome.is_refuted:
        outcome = replace(outcome, reason="it differs from both its neighbours, which agree")
        record.findings[relation] = reported(record, relation, outcome, sides)
    return outcome.is_refuted
