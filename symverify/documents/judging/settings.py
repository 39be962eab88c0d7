"""Equations that set a name: for the first time, again, or for a special case."""

from dataclasses import replace
from fractions import Fraction

from ...errors import ShapeError, Unsupported
from ...result import Verdict
from ..findings import DEFINITION, SKIPPED, Finding
from ..meaning.build import equation
from ..meaning.definitions import Definition, is_factorisation, is_opaque, is_plain, isolated
from ..meaning.readings import fitted
from ..meaning.relations import Member, Relation
from ..notation.syntax import Node, atoms, leaves, node, number, operations
from .blame import alarm, blame_first_value
from .chains import NEXT_EQUATIONS, Steps
from .claims import LEFT, Outcome, Role
from .equalities import equality
from .judge import OPAQUE
from .misfits import misfit, proved_mending
from .reports import reported
from .solutions import solution

OTHER_SCALES = (-1, 2, Fraction(1, 2), -2, Fraction(-1, 2))
Setting = tuple[Node, Node]  # a name and its value


def _is_usable(member: Member) -> bool:
    return member.node is not None and not is_opaque(member.node)


class Setter:
    def __init__(self, steps: Steps) -> None:
        self.steps, self.record = steps, steps.record
        self.context, self.text = steps.record.context, steps.record.text
        self._values: dict[tuple[Node, Definition], Node] = {}  # the right side for each left
        self._unset: dict[Member, Node] = {}  # the head of a chain with no usable value so far
        self._slips: dict[Definition, Relation] = {}  # the last line to differ from each by a slip

    def equation(self, relation: Relation, is_comment: bool) -> Finding:
        left, right, is_first = relation.left.node, relation.right.node, relation.index == 1
        if finding := self._late_value(relation):
            return finding
        is_pair = bool(left and right and left.op == right.op == "operator")
        if is_first and left and left.is_atom and not _is_usable(relation.right) and not is_pair:
            return self._unusable(relation, left)
        if not left or not right:
            if is_first or (right and right.is_atom and not self.context.lookup(right)):
                self.context.obscure.update(atoms(*filter(None, (left, right))))
            return self.steps.step(relation, Role.STEP)
        if finding := self._blocks(relation, left, right) or self._setting(relation, left, right):
            return finding
        # ≡ may define, but it may also claim an identity.
        is_equivalence = relation.source.text.startswith("\\equiv", relation.offset)
        if is_comment or (relation.sign == ":=" and not is_equivalence):
            self.context.constrain(equation(left, right), relation.text)
            return relation.finding(DEFINITION, "taken as given")
        return self.steps.step(relation, Role.STEP if relation.members[2:] else Role.EQUATION)

    def _late_value(self, relation: Relation) -> Finding | None:
        """In x = ∫… = a, the name is set by the first member that can be computed with."""
        head, right = self._unset.pop(relation.left, None), relation.right
        if head and not _is_usable(right):
            self._unset[right] = head
        elif head and head not in atoms(right.expression):
            self._define(relation, (head, right.expression))
            if not _is_usable(relation.left):
                return relation.finding(SKIPPED, relation.left.error or OPAQUE)
        return None

    def _unusable(self, relation: Relation, head: Node) -> Finding:
        context, right = self.context, relation.right
        self._unset[right] = head
        context.obscure.add(head)
        if context.latest(head):
            context.redefined.add(head)
        elif right.node:
            return relation.finding(DEFINITION, f"sets {head}")
        return relation.finding(SKIPPED, right.error or OPAQUE)

    def _blocks(self, relation: Relation, whole: Node, grid: Node) -> Finding | None:
        """New names for the blocks of an expression."""
        context = self.context
        names = {name for name in grid.args if name.op == "name" and name not in context.seen}
        if grid.op != "block" or len(names) < len(grid.args) or names & set(atoms(whole)):
            return None
        if whole.is_atom and not context.lookup(whole):
            return None
        height = len(grid.args) // grid.data
        for index, name in enumerate(grid.args):
            part = node("part", whole, data=(index, height, grid.data))
            context.define(Definition(name, part, context.place, relation.text))
        self.steps.trusted[relation.right] = relation.left
        return relation.finding(DEFINITION, "names the blocks")

    def _setting(self, relation: Relation, left: Node, right: Node) -> Finding | None:
        """The name may stand on either side."""
        context, is_first, is_marked = self.context, relation.index == 1, relation.sign == ":="
        forward = isolated(left, right) if is_first else None
        backward = None if is_opaque(left) and is_opaque(right) else isolated(right, left)
        if backward and backward[0] in context.seen and not right.is_atom:
            backward = backward if is_first and not leaves(left) else None
        if forward and not context.lookup(forward[0]):
            is_new_on_right = right.is_atom and right not in context.seen
            if not (is_marked and is_new_on_right and forward[0] in context.seen):
                return self._first(relation, forward)
        if backward and not context.lookup(backward[0]):
            is_solved = self.text.cues(relation).is_assumed and not is_factorisation(left)
            is_result = not is_first and backward[0] in context.seen
            is_simplified = context.depends(backward[1], backward[0])
            if not is_simplified and (is_marked or not (is_solved or is_result)):
                self.steps.trusted[relation.right] = self.steps.anchor(relation.left)
                return self._first(relation, backward)
        earlier = forward and context.lookup(forward[0])
        if forward and earlier and earlier.head == forward[0]:
            return self._again(relation, forward, earlier)
        if backward and is_marked and right.is_atom:
            return self._redefined(relation, backward, context.lookup(right))
        return None

    def _define(self, relation: Relation, setting: Setting) -> None:
        context, (head, body) = self.context, setting
        left, right = relation.left.node, relation.right.node
        is_known_matrix = head.op == "name" and head.name.is_capital and head in context.seen
        is_case = "identity" in operations(body) or self.text.cues(relation).is_special
        is_special = not leaves(body) or (is_known_matrix and is_plain(body) and is_case)
        is_circular = context.depends(body, head)
        definition = Definition(head, body, context.place, relation.text, is_special, is_circular)
        context.define(definition)
        if left and right and head in atoms(left):
            self._values[left, definition] = right
        if (left, right) == setting:
            self.record.origins[definition] = relation

    def _first(self, relation: Relation, setting: Setting) -> Finding:
        context, (head, body) = self.context, setting
        if not leaves(body) and "\\implies" in relation.right.side.remark:
            return relation.finding(SKIPPED, "the conclusion of an implication")
        if context.depends(body, head):
            return self._circular(relation, setting)
        if finding := self._misfit(relation):
            context.obscure.add(head)
            return finding
        if head in context.seen and is_factorisation(body):
            context.set_late.add(head)
        if head in context.seen and self.text.cues(relation).is_special:
            context.changed[head] = relation.formula
        self._define(relation, setting)
        if any(atom.op == "call" and not context.lookup(atom) for atom in atoms(body)):
            self._unset[relation.right] = head  # a later member may be more explicit
        return solution(self.record, relation, head, body) or relation.finding(
            DEFINITION, f"sets {head}"
        )

    def _misfit(self, relation: Relation) -> Finding | None:
        """An alarm, if the shapes in a definition do not fit those that were declared."""
        record, context = self.record, self.context
        statement = equation(relation.left.expression, relation.right.expression)
        used, free = context.closure(statement.args)
        if not any(atom in context.shapes for atom in (*used, *free)):
            return None
        try:
            fitted(statement, context)
        except Unsupported:
            pass
        except ShapeError as error:
            claim = record.claim(relation, statement, Role.EQUATION)
            if (outcome := misfit(claim, context, error, record.timeout)).is_alarm:
                return reported(record, relation, outcome)
        return None

    def _circular(self, relation: Relation, setting: Setting) -> Finding:
        """The name stands on both sides: an identity, an update, or an equation for it."""
        head, body = setting
        finding = self.steps.step(relation, Role.EQUATION)
        outcome, is_direct = self.steps.outcomes.get(relation), head in atoms(body)
        is_mended = bool(outcome and outcome.repairs) and not is_direct
        if finding.verdict == Verdict.PROVED or (finding.is_alarm and is_mended):
            return finding
        self.steps.trusted.pop(relation.right, None)
        if body == node("transpose", head):
            self.context.state(head, "symmetric", relation.text)
            return relation.finding(DEFINITION, "taken as a hypothesis")
        self._define(relation, setting)
        if is_direct:
            return relation.finding(SKIPPED, f"an update of {head}, or an equation for it")
        return relation.finding(DEFINITION, f"updates {head}")

    def _redefined(
        self, relation: Relation, setting: Setting, earlier: Definition | None
    ) -> Finding:
        head, body = setting
        self.context.redefined.add(head)
        if earlier and is_factorisation(body):
            self.context.constrain(equation(body, head), relation.text)
        else:
            self._define(relation, setting)
        where = f", which was set on line {earlier.place.line}" if earlier else ""
        return relation.finding(DEFINITION, f"redefines {head}{where}")

    def _again(self, relation: Relation, setting: Setting, earlier: Definition) -> Finding:
        record, context, (head, body) = self.record, self.context, setting
        left, right = relation.left.expression, relation.right.expression
        if context.has_changed_since(earlier) or (earlier.is_special and left == head):
            return self._redefined(relation, setting, earlier)
        # The earlier value, if it was written with this very left side.
        old = earlier.body if left == head else self._values.get((left, earlier))
        if not old or earlier.is_special:
            outcome = equality(record, relation, left, right, Role.EQUATION)
            if outcome.is_false and not (outcome.is_alarm and outcome.repairs):
                return self._redefined(relation, setting, earlier)
            return reported(record, relation, outcome)
        if head in atoms(body) and not earlier.is_circular:
            return self._circular(relation, setting)
        outcome = equality(record, relation, old, right, Role.AGAIN)
        if not outcome.is_proved and (finding := self._outvotes(relation, earlier)):
            return finding
        if outcome.is_alarm and not self._is_deliberate(relation, old, earlier, outcome):
            return self._slip(relation, outcome, earlier)
        if outcome.is_alarm or outcome.verdict == SKIPPED:
            return self._redefined(relation, setting, earlier)
        if not context.depends(body, head):
            self._define(relation, setting)
        verb = "agrees with" if outcome.is_proved else "compared with"
        reasons = filter(None, (f"{verb} line {earlier.place.line}", outcome.reason))
        return reported(record, relation, replace(outcome, reason=": ".join(reasons)))

    def _is_deliberate(
        self, relation: Relation, old: Node, earlier: Definition, outcome: Outcome
    ) -> bool:
        """Whether a value that is a slip away from the earlier one is a redefinition after all."""
        new = relation.right.expression
        if self.text.cues(relation).is_special or relation.sign == ":=" or earlier.is_circular:
            return True
        # Any two short formulas are a slip apart.
        least = 2 if self.context.closure([old])[0] else 3
        if (
            leaves(new) < least
            or max(leaves(old), leaves(new) - 2) < least
            or not atoms(old, new)[1:]
        ):
            return True
        if outcome.claim:  # the shapes clash, as they do when a letter is reused
            is_mended = proved_mending(outcome.claim, self.context, self.record.timeout)
            return not is_mended and not self._misfit(relation)
        before, after = outcome.reading.variables if outcome.reading else (set(), set())
        if earlier.place.section == self.context.place.section:
            return not after <= before
        # Another section may well drop a factor, or have its own sign or scale for a cost.
        scaled = (equation(node("mul", number(scale), old), new) for scale in OTHER_SCALES)
        claims = (self.record.claim(relation, statement, Role.AGAIN) for statement in scaled)
        return after != before or any(
            self.record.judge(c, 0.1).naturally().is_proved for c in claims
        )

    def _slip(self, relation: Relation, outcome: Outcome, earlier: Definition) -> Finding:
        """A slip here, or else in the earlier line."""
        record, line = self.record, earlier.place.line
        self.steps.trusted[relation.right] = relation.left
        self._slips[earlier] = relation
        here = tuple(repair for repair in outcome.repairs if repair.side != LEFT)
        if outcome.repairs and not here and (origin := record.origins.get(earlier)):
            reason = f"it differs from line {line}, which seems to hold the slip"
            sides = origin.right, relation.left
            return reported(record, relation, replace(outcome, reason=reason), sides)
        reason = outcome.reason or f"it differs by a slip from line {line}"
        outcome = replace(outcome, reason=reason, repairs=here)
        return alarm(record, relation, outcome, (relation.left, relation.right))

    def _outvotes(self, third: Relation, earlier: Definition) -> Finding | None:
        """A proof, if the value is the next step from one that differed from `earlier`."""
        second, first = self._slips.get(earlier), self.record.origins.get(earlier)
        if not second or third.formula - second.formula > NEXT_EQUATIONS:
            return None
        b, c = second.right.expression, third.right.expression
        if not (outcome := equality(self.record, third, b, c, Role.AGAIN)).is_proved:
            return None
        if first and b != c and self.record.findings[first].verdict == DEFINITION:
            blame_first_value(self.record, first, second)
        return reported(
            self.record, third, replace(outcome, reason=f"agrees with line {second.line}")
        )
