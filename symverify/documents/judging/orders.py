"""Inequalities: a hypothesis, or a claim about names that have definitions."""

from dataclasses import replace

from ..findings import DEFINITION, SKIPPED, Finding
from ..meaning.declarations import comparison, reversed_sign, sign_of
from ..meaning.definitions import is_model
from ..meaning.relations import Relation
from ..notation.syntax import atoms, leaves
from .claims import Role
from .record import Record
from .reports import reported


def as_hypothesis(record: Record, relation: Relation, is_comment: bool) -> Finding | None:
    """For a comparison of a name with zero, unless it follows from how the name was set."""
    context, usage = record.context, record.context.everywhere
    if not (signed := sign_of(relation.left.expression, relation.sign, relation.right.expression)):
        return None
    subject, quality = signed
    if not is_comment:
        if not subject.is_atom:
            return None
        is_column = subject in usage.columns and subject not in usage.scalars
        definition = context.lookup(subject)
        is_derived = definition and not is_model(definition) and not definition.is_special
        if is_derived or (is_column and not subject.name.is_capital):
            return None
    for each in (*relation.companions, subject):
        context.state(each, quality, relation.text)
    return relation.finding(DEFINITION, "taken as a hypothesis")


def inequality(record: Record, relation: Relation, is_comment: bool) -> Finding:
    context, left, right = record.context, relation.left, relation.right
    statement = comparison(left.expression, relation.sign, right.expression)
    used, _ = context.closure(statement.args)
    is_between_names = max(map(leaves, statement.args)) == 1 and not used
    if not is_comment and not is_between_names:
        outcome = record.judged(record.claim(relation, statement, Role.EQUATION))
        if outcome.is_refuted or not outcome.is_false:
            finding = reported(record, relation, replace(outcome, repairs=()))
            flipped = f"{left.text} {reversed_sign(relation.sign)} {right.text}"
            return replace(finding, suggestions=(flipped,) if outcome.repairs else ())
    context.obscure.update(atom for atom in atoms(*statement.args) if atom.name.is_capital)
    if is_comment or relation.sign.startswith(("\\prec", "\\succ")):
        context.constrain(statement, relation.text)
    verdict = DEFINITION if is_comment else SKIPPED
    return relation.finding(verdict, "an inequality that is taken as given")
