"""From the outcome for a relation to its finding, with suggestions in the author's notation."""

from contextlib import suppress
from dataclasses import replace

from ...errors import OutOfTime, time_limit
from ...result import Verdict
from ..findings import SKIPPED, Finding
from ..meaning.readings import Reading
from ..meaning.relations import Member, Relation
from .claims import LEFT, RIGHT, Claim, Outcome, Repair, Role
from .misfits import mendings, proved_mending
from .record import Record
from .wording import as_read, worded

Sides = tuple[Member, Member]


def reported(
    record: Record, relation: Relation, outcome: Outcome, sides: Sides | None = None
) -> Finding:
    """`sides` are the members that were compared, if not those beside the sign."""
    sides = sides or (relation.left, relation.right)
    finding, reading = relation.finding(outcome.verdict, outcome.reason), outcome.reading
    if outcome.verdict == Verdict.ILL_FORMED and outcome.claim:
        written = f"{sides[LEFT].text} {relation.sign} {sides[RIGHT].text}"
        found = _transpose(record, outcome.claim)
        mended = (_suggestion(relation, found, None, sides),) if found else ()
        return replace(finding, reading=written, suggestions=mended)
    if outcome.verdict == SKIPPED or not reading:
        return replace(finding, result=outcome.result)
    suggestions = []
    for repair in outcome.repairs:
        if not repair.atom:
            suggestions.append(_suggestion(relation, repair, reading, sides))
        elif origin := record.origins.get(reading.definitions[repair.atom]):
            own = origin.left, origin.right
            suggestions.append(_suggestion(origin, repair._replace(side=RIGHT), reading, own))
    return replace(
        finding,
        reading=as_read(reading.problem.goal),
        assumptions=tuple(item.text for item in reading.assumed if item.text),
        suggestions=tuple(dict.fromkeys(suggestions)),
        result=outcome.result,
    )


def _suggestion(relation: Relation, repair: Repair, reading: Reading | None, sides: Sides) -> str:
    side = LEFT if repair.side == LEFT else RIGHT
    member, texts = sides[side], [member.text for member in sides]
    if isinstance(repair.form, str):
        texts[side] = repair.form
    elif reading:
        texts[side] = worded(repair.form, reading, (member, sides[1 - side]))
        part = reading.goal.args[side]
        if member.expression.op == "normal" and part in member.expression.args:
            written = member.scribe.quote(part) or member.text
            texts[side] = member.text.replace(written, texts[side], 1)
    if side == RIGHT and relation.index > 1 and sides[LEFT].line < relation.line:
        texts[LEFT] = ""  # as the author's row begins
    return f"{texts[LEFT]} {relation.sign} {texts[RIGHT]}".strip()


def _transpose(record: Record, claim: Claim) -> Repair | None:
    """The one that makes the shapes of a claim fit. A new definition needs no proof."""
    head, context = claim.statement.args[LEFT], record.context
    with suppress(OutOfTime), time_limit(record.timeout):
        if head.is_atom and not context.lookup(head):
            return next((fix for fix, _ in mendings(claim, context) if fix.side == RIGHT), None)
        found = proved_mending(claim, context, record.timeout)
        return None if found and found.side == LEFT and claim.role is Role.AGAIN else found
    return None
