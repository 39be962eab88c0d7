"""Checks the steps of a chain, each against the last member that is not under suspicion."""

from dataclasses import replace
from itertools import product

from ...result import Verdict
from ..findings import DEFINITION, SKIPPED, Finding
from ..meaning.build import equation
from ..meaning.definitions import Definition, abbreviated
from ..meaning.relations import Member, Relation
from ..notation.syntax import atoms, difference, leaves, node
from .blame import alarm, blame_first_value, blame_step
from .claims import LEFT, RIGHT, Outcome, Role
from .equalities import equality
from .record import Record
from .reports import reported

NEXT_EQUATIONS = 3  # formulas, within which one equation may rearrange another


class Steps:
    def __init__(self, record: Record) -> None:
        self.record = record
        self.trusted: dict[Member, Member] = {}  # for each member, if not that member itself
        self.outcomes: dict[Relation, Outcome] = {}
        self._leading_to: dict[Member, Relation] = {}
        self._posed: Relation | None = None  # the last equation that was taken as a condition

    def anchor(self, member: Member) -> Member:
        return self.trusted.get(member, member)

    def step(self, relation: Relation, role: Role) -> Finding:
        left, right, anchor = relation.left, relation.right, self.anchor(relation.left)
        if not right.node:
            self.trusted[right] = anchor
            return relation.finding(SKIPPED, right.error)
        if not anchor.node:
            return relation.finding(SKIPPED, anchor.error)
        outcome, anchor = self._compared(relation, anchor, role)
        self.outcomes[relation] = outcome
        if outcome.is_alarm:
            self.trusted[right] = anchor
            return alarm(self.record, relation, outcome, (anchor, right))
        if outcome.is_false:
            if finding := self._abbreviation(relation, anchor):
                return finding
            slip = self._rearranged(relation) if role is Role.EQUATION else None
            self._posed = relation
            self.record.context.constrain(equation(anchor.expression, right.node), relation.text)
            if slip:
                return slip
        finding = reported(self.record, relation, outcome, (anchor, right))
        if (
            self._posed
            and role is Role.EQUATION
            and self._posed.text in "".join(finding.assumptions)
        ):
            self._posed = relation
        if anchor is not left and left.node and not finding.reason:
            return replace(finding, reason=f"compared with line {anchor.line}")
        return finding

    def _compared(self, relation: Relation, anchor: Member, role: Role) -> tuple[Outcome, Member]:
        """The outcome, and the member that it is against. The neighbour is the second choice."""
        left, right = relation.left, relation.right.expression
        if found := self._past_a_doubtful_step(relation):
            return found
        outcome = equality(self.record, relation, anchor.expression, right, role)
        if outcome.is_proved or anchor is left:
            return outcome, anchor
        if not left.node:
            return Outcome(SKIPPED, left.error), anchor
        if (second := equality(self.record, relation, left.node, right, role)).is_proved:
            return second, left
        if outcome.is_alarm and not outcome.repairs:
            return Outcome(SKIPPED, "it follows a step that is wrong"), anchor
        return outcome, anchor

    def _past_a_doubtful_step(self, relation: Relation) -> tuple[Outcome, Member] | None:
        """In a = b = c, where b was excused for differing from a: a proof that c equals a."""
        before = self._leading_to.get(relation.left)
        doubt = before and self.outcomes.get(before)
        if not before or not doubt or not doubt.is_false or doubt.is_alarm:
            return None
        record, anchor = self.record, self.anchor(before.left)
        doubted = equation(anchor.expression, before.right.expression)
        record.context.unconstrain(doubted)
        claim = equation(anchor.expression, relation.right.expression)
        proof = record.judge(record.claim(relation, claim, Role.STEP), 0.3).proof()
        if not proof or not blame_step(record, before, anchor):
            record.context.constrain(doubted, before.text)
        return (proof, anchor) if proof else None

    def _abbreviation(self, relation: Relation, anchor: Member) -> Finding | None:
        """A step that differs only by a new name in place of some part sets that name."""
        context, right = self.record.context, relation.right.expression
        known = {*context.seen, *atoms(anchor.expression)}
        new = [atom for atom in atoms(right) if atom not in known and atom.op == "name"]
        body = abbreviated(new[0], right, anchor.expression) if len(new) == 1 else None
        if not body or leaves(body) < 2 or context.lookup(new[0]):
            return None
        context.define(Definition(new[0], body, context.place, relation.text))
        return relation.finding(DEFINITION, f"sets {new[0]} to the part that it replaces")

    def _rearranged(self, relation: Relation) -> Finding | None:
        """An alarm, if an equation is a slip away from the one before, with terms moved across."""
        posed, record = self._posed, self.record
        if not posed or not posed.left.node or relation.formula - posed.formula > NEXT_EQUATIONS:
            return None
        old = posed.left.node, posed.right.expression
        new = relation.left.expression, relation.right.expression
        if not relation.is_display or min(leaves(*old), leaves(*new)) < 6:
            return None
        for (a, b), side in product((old, old[::-1]), (RIGHT, LEFT)):
            expected = node("add", new[1 - side], difference(a, b))
            claim = record.claim(relation, equation(expected, new[side]), Role.STEP)
            if claim.cues.is_denied or claim.is_loose:
                return None
            judge = record.judge(claim, 0.25)
            if outcome := judge.slip(judge.naturally()):
                return self._not_following(relation, posed, outcome, side)
        return None

    def _not_following(
        self, relation: Relation, posed: Relation, outcome: Outcome, side: int
    ) -> Finding:
        reason = f"it does not follow from line {posed.line}"
        terms = outcome.reading.terms if outcome.reading else {}
        shrunk = [atom for atom, term in terms.items() if atom.name.is_capital and not term.shape]
        if any(map(self.record.context.is_marked_as_matrix, shrunk)):
            # An edit that works only because a matrix has shrunk to a number is no advice.
            reason += f", and the shapes fit only if {shrunk[0]} is a scalar"
            return replace(relation.finding(Verdict.ILL_FORMED, reason), reading=relation.text)
        repairs = (outcome.repairs[0]._replace(side=side),)
        return reported(self.record, relation, replace(outcome, reason=reason, repairs=repairs))

    def review(self, third: Relation) -> None:
        """Called after each relation, to see whether it shows up an earlier one of its chain."""
        self._leading_to[third.right] = third
        second = self._leading_to.get(third.left)
        first = second and self._leading_to.get(second.left)
        if not first or not second or not first.left.node or not first.right.node:
            return
        findings = [self.record.findings[relation] for relation in (first, second, third)]
        verdicts = [finding.verdict for finding in findings]
        # A reason would say that the third was compared with the first, leaving out the second.
        if verdicts == [DEFINITION, Verdict.REFUTED, Verdict.PROVED] and not findings[2].reason:
            blame_first_value(self.record, first, second)
