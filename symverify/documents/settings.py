"""Equations that set a name: for the first time, again, or for a special case."""

from dataclasses import replace

from ..errors import ShapeError, Unsupported
from ..result import Verdict
from .build import Statement
from .chains import Steps
from .context import Definition, is_factorisation, is_plain, isolated
from .findings import DEFINITION, SKIPPED, Finding
from .judge import LEFT, MOMENT, Judge, Outcome, Role
from .misfits import misfit
from .readings import fitted
from .relations import Member, Relation
from .syntax import ZERO, Node, atoms, leaves, node, walk


class Setter:
    def __init__(self, steps: Steps) -> None:
        self.steps, self.context, self.text = steps, steps.context, steps.text
        self.values: dict[tuple[Node, Definition], Node] = {}  # the right side for each left
        self.unset: dict[Member, Node] = {}  # the head of a chain whose values were all unreadable

    def equation(self, relation: Relation, is_comment: bool) -> Finding:
        steps, context = self.steps, self.context
        left, right = relation.left, relation.right
        head = self.unset.pop(left, None)
        if head and (not right.node or _is_opaque(right.node)):
            self.unset[right] = head
        elif head and right.node and head not in atoms(right.node):
            self._record(relation, head, right.node, right)
            if not left.node or _is_opaque(left.node):
                steps.restart(relation)
                return steps.finding(relation, SKIPPED, left.error or MOMENT)
        if relation.index == 1 and left.node and left.node.is_atom:
            if (not right.node or _is_opaque(right.node)) and not self._is_plain_pair(relation):
                return self._unreadable(relation, left.node)
        if not right.node or not left.node:
            if relation.index == 1:
                context.obscure.update(atoms(*filter(None, (left.node, right.node))))
            if right.node and right.node.is_atom and not context.lookup(right.node):
                context.obscure.add(right.node)
            return steps.step(relation, Role.STEP)
        is_first = relation.index == 1
        if finding := self._setting(relation, left.node, right.node, is_first):
            steps.trusted.setdefault(right, right)
            return finding
        if is_comment or (relation.sign == ":=" and self._is_notation(relation)):
            context.constrain(Statement("equal", (left.node, right.node)), relation.text)
            steps.restart(relation)
            return steps.finding(relation, DEFINITION, "taken as given")
        is_alone = len(relation.members) == 2
        return steps.step(relation, Role.EQUATION if is_alone else Role.STEP)

    def _is_notation(self, relation: Relation) -> bool:
        """Whether a defining sign stands between two expressions. ≡ may also claim an identity."""
        source = relation.right.side.formula.source
        return not source.text.startswith("\\equiv", relation.offset)

    def _is_plain_pair(self, relation: Relation) -> bool:
        left, right = relation.left.node, relation.right.node
        return bool(left and right and left.op == right.op == "operator")

    def _unreadable(self, relation: Relation, head: Node) -> Finding:
        """A name set to something that cannot be computed with. What it was before is void."""
        context, right = self.context, relation.right
        self.unset[right] = head
        self.steps.restart(relation)
        context.obscure.add(head)
        earlier = context.latest(head)
        if earlier:
            context.redefined.add(head)
        if right.node and not earlier:
            return self.steps.finding(relation, DEFINITION, f"sets {head}")
        return self.steps.finding(relation, SKIPPED, right.error or MOMENT)

    def _setting(
        self, relation: Relation, left: Node, right: Node, is_first: bool
    ) -> Finding | None:
        context = self.context
        if parted := self._parts(relation, left, right):
            self.steps.trusted[relation.right] = relation.left
            return parted
        forward = isolated(left, right) if is_first else None
        backward = isolated(right, left)
        if backward and not right.is_atom and not (is_first and not leaves(left)):
            backward = backward if backward[0] not in context.seen else None
        if forward and not context.lookup(forward[0]):
            is_renamed = backward and right.is_atom and right not in context.seen
            if not (is_renamed and forward[0] in context.seen and relation.sign == ":="):
                return self._first(relation, *forward, relation.right)
        if backward and not context.lookup(backward[0]):
            is_solved = relation.sign == "=" and self.text.cues(relation).is_assumed
            is_simplified = context.depends(backward[1], backward[0])
            is_result = not is_first and backward[0] in context.seen and relation.sign == "="
            if not (is_simplified or (is_solved and not is_factorisation(left)) or is_result):
                self.steps.trusted[relation.right] = self.steps.trusted.get(
                    relation.left, relation.left
                )
                return self._first(relation, *backward, relation.left)
        if forward and (earlier := context.lookup(forward[0])):
            if earlier.head == forward[0]:
                return self._again(relation, *forward, earlier)
        if backward and relation.sign == ":=" and right.is_atom:
            return self._redefined(relation, *backward, relation.left, context.lookup(right))
        return None

    def _parts(self, relation: Relation, whole: Node, grid: Node) -> Finding | None:
        """New names for the blocks of an expression."""
        is_new = all(a.op == "name" and a not in self.context.seen for a in grid.args)
        if grid.op != "block" or not is_new or len(set(grid.args)) < len(grid.args):
            return None
        if set(grid.args) & set(atoms(whole)) or (whole.is_atom and not self.context.lookup(whole)):
            return None
        height = len(grid.args) // grid.data
        for index, name in enumerate(grid.args):
            part = node("part", whole, data=(index, height, grid.data))
            self.context.define(Definition(name, part, self.context.place, relation.text))
        return self.steps.finding(relation, DEFINITION, "names the blocks")

    def _record(self, relation: Relation, head: Node, body: Node, member: Member) -> Definition:
        context = self.context
        is_value = (
            is_plain(body) and head.op == "name" and head.name.is_capital and head in context.seen
        )
        is_special = not leaves(body) or (is_value and self._is_case(relation, body))
        definition = Definition(
            head, body, context.place, relation.text, is_special, context.depends(body, head)
        )
        context.define(definition)
        if relation.left.node and member is relation.right and member.node:
            self.values[relation.left.node, definition] = member.node
        if member.node == body and relation.left.node == head:
            self.steps.origins[definition] = relation
        return definition

    def _is_case(self, relation: Relation, body: Node) -> bool:
        has_identity = any(part.op == "identity" for part in walk(body))
        return has_identity or self.text.cues(relation).is_special

    def _first(self, relation: Relation, head: Node, body: Node, member: Member) -> Finding | None:
        steps, context = self.steps, self.context
        if not leaves(body) and "\\implies" in relation.right.side.remark:
            return steps.finding(relation, SKIPPED, "the conclusion of an implication")
        if context.depends(body, head):
            return self._circular(relation, head, body, member)
        if finding := self._misfit(relation):
            context.obscure.add(head)
            return finding
        context.set_late.update([head] * (head in context.seen and is_factorisation(member.node)))
        if head in context.seen and self.text.cues(relation).is_special:
            context.changed[head] = relation.formula
        self._record(relation, head, body, member)
        if any(atom.op == "call" and not context.lookup(atom) for atom in atoms(body)):
            self.unset[relation.right] = head  # a later member may be more explicit
        return self._unsolved(relation, head) or steps.finding(relation, DEFINITION, f"sets {head}")

    def _unsolved(self, relation: Relation, head: Node) -> Finding | None:
        """An alarm, if the value is a slip away from solving an equation just posed for the name."""
        steps, context = self.steps, self.context
        posed = [c for c in context.constraints.get(head, ()) if context.is_near(c.place, 12)]
        for constraint in posed[:1] * (leaves(relation.right.node or head) >= 4):
            left, right = constraint.statement.args[0], constraint.statement.args[-1]
            residual = Statement("equal", (ZERO, node("add", left, node("neg", right))))
            judge = Judge(steps.claim(relation, residual, Role.EQUATION), context, steps.timeout)
            if constraint.statement.kind == "equal" and (outcome := judge.slip_in(head)):
                sides = map(steps.expression, (relation.left, relation.right))
                reason = f"it does not satisfy the equation in line {constraint.place.line}"
                return replace(steps.reported(relation, outcome, *sides), reason=reason)
        return None

    def _misfit(self, relation: Relation) -> Finding | None:
        """An alarm, if the shapes in a definition do not fit."""
        steps, (left, right) = self.steps, (relation.left, relation.right)
        assert left.node and right.node
        statement = Statement("equal", (left.node, right.node))
        used, free = self.context.closure(statement.args)
        if not any(atom in self.context.shapes for atom in (*used, *free)):
            return None
        try:
            fitted(statement, self.context)
        except Unsupported:
            pass
        except ShapeError as error:
            claim = steps.claim(relation, statement, Role.EQUATION)
            outcome = misfit(claim, self.context, error, steps.timeout)
            if outcome.verdict == Verdict.ILL_FORMED:
                return steps.reported(relation, outcome, *map(steps.expression, (left, right)))
        return None

    def _circular(self, relation: Relation, head: Node, body: Node, member: Member) -> Finding:
        """The name stands on both sides: an identity, an update, or an equation for it."""
        steps = self.steps
        finding = steps.step(relation, Role.EQUATION)
        outcome = steps.outcomes.get(relation)
        is_direct = head in atoms(body)
        is_mended = bool(outcome and outcome.repairs) and not is_direct
        if finding.verdict == Verdict.PROVED or (finding.is_alarm and is_mended):
            return finding
        steps.restart(relation)
        if body == node("transpose", head):
            self.context.state(head, "symmetric", relation.text)
            return steps.finding(relation, DEFINITION, "taken as a hypothesis")
        self._record(relation, head, body, member)
        if is_direct:
            return steps.finding(relation, SKIPPED, f"an update of {head}, or an equation for it")
        return steps.finding(relation, DEFINITION, f"updates {head}")

    def _redefined(
        self, relation: Relation, head: Node, body: Node, member: Member, earlier: Definition | None
    ) -> Finding:
        self.context.redefined.add(head)
        if earlier and is_factorisation(body):
            self.context.constrain(Statement("equal", (body, head)), relation.text)
        else:
            self._record(relation, head, body, member)
        self.steps.restart(relation)
        where = f", which was set on line {earlier.place.line}" if earlier else ""
        return self.steps.finding(relation, DEFINITION, f"redefines {head}{where}")

    def _again(self, relation: Relation, head: Node, body: Node, earlier: Definition) -> Finding:
        steps, context = self.steps, self.context
        left, right = relation.left, relation.right
        assert left.node and right.node
        sides = [steps.expression(left), steps.expression(right)]
        used, free = context.closure([earlier.body])
        changes = [context.changed.get(atom, -1) for atom in (*used, *free)]
        is_bare = left.node == head
        if max(changes, default=-1) > earlier.place.formula or (earlier.is_special and is_bare):
            return self._redefined(relation, head, body, right, earlier)
        # The earlier value, if it was written with this very left side.
        old = earlier.body if is_bare else self.values.get((left.node, earlier))
        if not old or earlier.is_special:
            outcome = steps.equality(relation, left.node, right.node, Role.EQUATION)
            if outcome.is_false and (outcome.verdict == SKIPPED or not outcome.repairs):
                return self._redefined(relation, head, body, right, earlier)
            return steps.reported(relation, outcome, *sides)
        if head in atoms(body) and not earlier.is_circular:
            return self._circular(relation, head, body, right)
        outcome = steps.equality(relation, old, right.node, Role.AGAIN)
        is_alarm = outcome.verdict in (Verdict.REFUTED, Verdict.ILL_FORMED)
        is_deliberate = self.text.cues(relation).is_special or relation.sign == ":="
        is_deliberate |= outcome.verdict == Verdict.ILL_FORMED and not self._misfit(relation)
        # Any two short formulas are a slip apart.
        is_short = min(leaves(old), leaves(body)) < (2 if used else 3) or len(atoms(old, body)) < 2
        if outcome.verdict == SKIPPED or (
            is_alarm and (is_deliberate or is_short or earlier.is_circular)
        ):
            return self._redefined(relation, head, body, right, earlier)
        if is_alarm:
            return self._slip(relation, outcome, earlier)
        if not context.depends(body, head):
            self._record(relation, head, body, right)
        finding = steps.reported(relation, outcome, *sides)
        verb = "agrees with" if outcome.verdict == Verdict.PROVED else "compared with"
        reasons = filter(None, (f"{verb} line {earlier.place.line}", finding.reason))
        return replace(finding, reason=": ".join(reasons))

    def _slip(self, relation: Relation, outcome: Outcome, earlier: Definition) -> Finding:
        """A slip here, or else in the earlier line."""
        steps, line = self.steps, earlier.place.line
        head, new = steps.expression(relation.left), steps.expression(relation.right)
        steps.trusted[relation.right] = relation.left
        here = [repair for repair in outcome.repairs if repair.side != LEFT]
        finding = steps.reported(relation, replace(outcome, repairs=here), head, new)
        reason = finding.reason or f"it differs by a slip from line {line}"
        if not here and earlier in steps.origins:
            old = steps.expression(steps.origins[earlier].right)
            swapped = replace(outcome, repairs=[r for r in outcome.repairs if r.side == LEFT])
            finding = steps.reported(relation, swapped, old, head)
            reason = f"it differs from line {line}, which seems to hold the slip"
        return replace(finding, reason=reason)


def _is_opaque(body: Node) -> bool:
    return any(atom.op == "operator" for atom in atoms(body))
