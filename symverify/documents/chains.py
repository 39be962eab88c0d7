"""Checks the steps of a chain, blames the odd one out, and words the findings."""

from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from ..errors import OutOfTime, ShapeError, Unsupported, time_limit
from ..result import Verdict
from .build import Statement
from .context import Context, Definition
from .declarations import comparison, reversed_sign
from .findings import DEFINITION, SKIPPED, Finding
from .judge import LEFT, RIGHT, Claim, Judge, Outcome, Role, peeled, rounding
from .misfits import mended, misfit, proved_mending
from .readings import Assumption, fitted
from .relations import Member, Relation, Text
from .syntax import Node, atoms, leaves, node, walk
from .wording import Quote, as_read, worded

_WORST_FIRST = ("refuted", "ill-formed", SKIPPED, "unknown", "tested", "proved")


class Expression(NamedTuple):
    """One side of a claim, as written."""

    node: Node
    text: str
    quote: Quote
    line: int


Sides = tuple[Expression, ...]


def _decimals(part: Node) -> list[Node]:
    return [number for number in walk(part) if number.op == "number" and number.data[1]]


def _is_far(outcome: Outcome) -> bool:
    """Whether two numbers differ by more than rounding on the way could explain."""
    values = outcome.result.values if outcome.result else ()
    if len(values) != 2 or not all(getattr(value, "is_number", False) for value in values):
        return False
    return bool(20 * abs(values[0] - values[1]) > abs(values[0]) + abs(values[1]))


class Steps:
    def __init__(self, text: Text, context: Context, timeout: float) -> None:
        self.text, self.context, self.timeout = text, context, timeout
        # For each member of a chain, the last member up to it that is not under suspicion.
        self.trusted: dict[Member, Member] = {}
        self.outcomes: dict[Relation, Outcome] = {}
        self.findings: dict[Relation, Finding] = {}
        self.posed: Relation | None = None  # the last equation that was taken as a condition
        self.origins: dict[Definition, Relation] = {}  # of those written as name = body

    def finding(self, relation: Relation, verdict: str, reason: str = "") -> Finding:
        return relation.right.side.formula.source.finding(relation.offset, str(verdict), reason)

    def expression(self, member: Member) -> Expression:
        assert member.node
        side = member.side
        line = side.formula.source.line(side.sign.start if side.sign else member.node.span[0])
        return Expression(member.node, member.text, member.quote, line)

    def restart(self, relation: Relation) -> None:
        """Later steps are compared with this member."""
        self.trusted[relation.right] = relation.right

    def claim(self, relation: Relation, statement: Statement, role: Role) -> Claim:
        formula = relation.right.side.formula
        is_loose = relation.left.side.is_loose or relation.right.side.is_loose
        is_loose |= bool(relation.companions)
        cues = self.text.cues(relation)
        return Claim(statement, role, cues, formula.is_display, is_loose, formula.order == "claim")

    def judged(self, claim: Claim) -> Outcome:
        try:
            return Judge(claim, self.context, self.timeout).run()
        except ShapeError as error:
            with time_limit(self.timeout):
                return misfit(claim, self.context, error, self.timeout / 2)

    def equality(self, relation: Relation, left: Node, right: Node, role: Role) -> Outcome:
        if right.op == "number" and right.data[1] and (outcome := self.rounded(relation, left)):
            return outcome
        is_alike = left.op == right.op == "operator" and left.name == right.name
        if is_alike and left.args[1:] == right.args[1:] and left.args[0] != right.args[0]:
            # Equal variables have equal moments, but unequal ones may too.
            inside = self.equality(relation, left.args[0], right.args[0], role)
            if inside.verdict == Verdict.PROVED:
                return replace(inside, reason="the arguments are equal")
        outcomes = []
        for pair in peeled(left, right):
            claim = self.claim(relation, Statement("equal", pair), role)
            outcomes.append(self.numerical(claim) or self.judged(claim))
        # Of a Gaussian's mean and covariance, the one with more to say.
        outcome = min(
            outcomes,
            key=lambda o: (
                _WORST_FIRST.index(o.verdict),
                -len(o.reading.assumed if o.reading else ()),
            ),
        )
        is_rounded = any(number.data[1] < 0.1 for number in _decimals(right) + _decimals(left))
        if outcome.verdict == Verdict.REFUTED and is_rounded and not _is_far(outcome):
            return Outcome(SKIPPED, "not exact, but its decimals may be rounded")
        return outcome

    def values(self, roots: list[Node], distance: int) -> list[Assumption] | None:
        """The values just given to names, if they leave nothing open."""
        context, assumed = self.context, {}
        for _ in range(4):
            _, free = context.closure(roots, assumed)
            found = {atom: context.latest(atom) for atom in free}
            if not all(
                d and d.is_special and context.is_near(d.place, distance) for d in found.values()
            ):
                return None
            if not free:
                return [Assumption("", "definition", atom, d) for atom, d in assumed.items()]
            assumed |= found
        return None

    def numerical(self, claim: Claim) -> Outcome | None:
        """A worked example, in which every name has been given a number."""
        left, right = claim.statement.args
        assumed = self.values([left, right], 8)
        if not assumed or claim.role is Role.AGAIN or claim.cues.is_assumed or leaves(right):
            return None
        outcome = Judge(claim, self.context, self.timeout).attempt(assumed)
        is_claimed = claim.is_display and right.op != "zero" and not claim.cues.is_denied
        is_sure = outcome.verdict == Verdict.REFUTED and is_claimed and not claim.is_loose
        return outcome if outcome.verdict == Verdict.PROVED or is_sure else None

    def is_decimal(self, relation: Relation) -> bool:
        right = relation.right.node
        return bool(right and right.op == "number" and right.data[1])

    def rounded(self, relation: Relation, exact: Node) -> Outcome | None:
        """A printed decimal, against the number before it or any earlier in the chain."""
        decimal = relation.right.node
        assert decimal
        earlier = [m.node for m in relation.members[max(0, relation.index - 4) : relation.index]]
        outcomes = []
        for value in dict.fromkeys([exact, *filter(None, reversed(earlier))]):
            if (assumed := self.values([value], 8)) is not None:
                claim = self.claim(relation, rounding(value, decimal), Role.STEP)
                outcomes.append(Judge(claim, self.context, self.timeout).attempt(assumed))
                if outcomes[-1].verdict == Verdict.PROVED:
                    return replace(outcomes[-1], reason="correctly rounded", reading=None)
            elif value is exact:
                return None
        cues = self.text.cues(relation)
        is_claimed = relation.sign == "=" and exact.op != "number" and not cues.is_denied
        if outcomes[0].verdict != Verdict.REFUTED or not is_claimed or cues.is_rough:
            return Outcome(SKIPPED, "an approximation")
        claim = self.claim(relation, Statement("equal", (exact, decimal)), Role.STEP)
        outcome = Judge(claim, self.context, self.timeout).attempt(self.values([exact], 8) or [])
        return replace(outcome, reason="the decimal is not correctly rounded")

    def step(self, relation: Relation, role: Role) -> Finding:
        """Compare a member with the last trusted one, and failing that with its neighbour."""
        left, right = relation.left, relation.right
        anchor = self.trusted.get(left, left)
        if not right.node:
            self.trusted[right] = anchor
            return self.finding(relation, SKIPPED, right.error)
        self.restart(relation)
        if not anchor.node:
            return self.finding(relation, SKIPPED, anchor.error)
        outcome = self.equality(relation, anchor.node, right.node, role)
        if outcome.verdict != Verdict.PROVED and anchor is not left:
            if not left.node:
                return self.finding(relation, SKIPPED, left.error)
            second = self.equality(relation, left.node, right.node, role)
            if second.verdict == Verdict.PROVED:
                outcome, anchor = second, left
            elif outcome.verdict == Verdict.REFUTED and not outcome.repairs:
                outcome = Outcome(SKIPPED, "it follows a step that is wrong")
        if outcome.verdict in (Verdict.REFUTED, Verdict.ILL_FORMED):
            self.trusted[right] = anchor
        elif outcome.verdict == SKIPPED and outcome.is_false:
            slip = self.rearranged(relation) if role is Role.EQUATION else None
            self.posed = relation
            self.context.constrain(Statement("equal", (anchor.node, right.node)), relation.text)
            if slip:
                return slip
        self.outcomes[relation] = outcome
        finding = self.reported(relation, outcome, self.expression(anchor), self.expression(right))
        if role is Role.EQUATION and any(
            f"(line {self.line(self.posed or relation)})" in text for text in finding.assumptions
        ):
            self.posed = relation
        if role is Role.EQUATION and finding.is_alarm:
            return self.blame_definition(relation, outcome, finding)
        if anchor is not left and left.node and not finding.reason:
            return replace(finding, reason=f"compared with line {self.expression(anchor).line}")
        return finding

    def rearranged(self, relation: Relation) -> Finding | None:
        """An alarm, if an equation is a slip away from the one before it with terms moved across."""
        posed, sides = self.posed, [self.expression(m) for m in (relation.left, relation.right)]
        if not posed or not posed.left.node or not posed.right.node:
            return None
        old, new = [posed.left.node, posed.right.node], [side.node for side in sides]
        is_next = relation.formula - posed.formula <= 3 and relation.right.side.formula.is_display
        if not is_next or min(sum(map(leaves, old)), sum(map(leaves, new))) < 6:
            return None
        for (a, b), side in product((old, old[::-1]), (RIGHT, LEFT)):
            expected = node("add", new[1 - side], a, node("neg", b))
            claim = self.claim(relation, Statement("equal", (expected, new[side])), Role.STEP)
            judge = Judge(claim, self.context, self.timeout / 4)
            if not claim.cues.is_denied and not claim.is_loose and (outcome := judge.slip_in(None)):
                # An edit that works only because a matrix has shrunk to a number is no advice.
                terms = outcome.reading.terms if outcome.reading else {}
                is_shrunk = any(a.name.is_capital and not t.shape for a, t in terms.items())
                outcome.repairs = [outcome.repairs[0]._replace(side=side)] * (not is_shrunk)
                finding = self.reported(relation, outcome, *sides)
                return replace(finding, reason=f"it does not follow from line {self.line(posed)}")
        return None

    def line(self, relation: Relation) -> int:
        return self.finding(relation, "").line

    def comparison(self, relation: Relation, is_comment: bool) -> Finding:
        left, right = relation.left, relation.right
        if not left.node or not right.node:
            return self.finding(relation, SKIPPED, left.error or right.error)
        if relation.sign == "\\approx":
            outcome = self.rounded(relation, left.node) or Outcome(SKIPPED, "an approximation")
            return self.reported(relation, outcome, self.expression(left), self.expression(right))
        statement = comparison(left.node, relation.sign, right.node)
        sides = statement.args
        used, _ = self.context.closure(sides)
        is_between_names = max(map(leaves, sides)) <= 1 and not used and any(map(leaves, sides))
        if is_comment or is_between_names:
            outcome = Outcome(DEFINITION if is_comment else SKIPPED, is_false=True)
        else:
            outcome = self.judged(self.claim(relation, statement, Role.EQUATION))
        if outcome.is_false and outcome.verdict != Verdict.REFUTED:
            self.context.obscure.update(a for a in atoms(*sides) if a.name.is_capital)
            if is_comment or relation.sign.startswith(("\\prec", "\\succ")):
                self.context.constrain(statement, relation.text)
            return self.finding(relation, outcome.verdict, "an inequality that is taken as given")
        flipped = [f"{left.text} {reversed_sign(relation.sign)} {right.text}"] * bool(
            outcome.repairs
        )
        outcome.repairs = []
        finding = self.reported(relation, outcome, self.expression(left), self.expression(right))
        return replace(finding, suggestions=tuple(flipped))

    def reported(self, relation: Relation, outcome: Outcome, *sides: Expression) -> Finding:
        finding = self.finding(relation, outcome.verdict, outcome.reason)
        reading = outcome.reading
        if outcome.verdict == Verdict.ILL_FORMED and outcome.claim:
            return self._ill_formed(relation, finding, outcome.claim, sides)
        if outcome.verdict == SKIPPED or not reading:
            return replace(finding, result=outcome.result)
        mark = self.text.transpose_mark(relation.right.side.formula)
        suggestions = []
        for side, new, atom, _ in outcome.repairs:
            if atom and (origin := self.origins.get(reading.definitions[atom])):
                body = self.expression(origin.right)
                changed = worded(new, reading, [(body.node, body.quote)], mark)
                suggestions.append(f"{origin.left.text} = {changed}")
                self.context.blamed[atom] = body.line
                finding = replace(finding, reason=f"the slip seems to be in line {body.line}")
            elif side is not None:
                texts = [sides[LEFT].text, sides[RIGHT].text]
                own = [(sides[i].node, sides[i].quote) for i in (side, 1 - side)]
                changed = worded(new, reading, own, mark)
                part = reading.goal.args[side]
                if sides[side].node.op == "normal" and part in sides[side].node.args:
                    changed = texts[side].replace(
                        sides[side].quote(part) or texts[side], changed, 1
                    )
                texts[side] = changed
                if side == RIGHT and relation.index > 1 and sides[LEFT].line < finding.line:
                    texts[LEFT] = ""  # as the author's row begins
                suggestions.append(" = ".join(texts).strip())
        return replace(
            finding,
            reading=as_read(reading.problem.goal),
            assumptions=tuple(item.text for item in reading.assumed if item.text),
            suggestions=tuple(suggestions),
            result=outcome.result,
        )

    def blame_definition(self, relation: Relation, outcome: Outcome, finding: Finding) -> Finding:
        """An equation that only a definition's slip makes false is not itself at fault."""
        atom = outcome.repairs[0].atom if outcome.repairs else None
        origin = atom and outcome.reading and self.origins.get(outcome.reading.definitions[atom])
        if not origin:
            return finding
        there, here = self.finding(origin, finding.verdict), finding.line
        reason = f"it does not satisfy the equation in line {here}"
        self.findings[origin] = replace(
            finding, file=there.file, line=there.line, source=there.source, reason=reason
        )
        return self.finding(relation, SKIPPED, f"it rests on the slip in line {there.line}")

    def _ill_formed(
        self, relation: Relation, finding: Finding, claim: Claim, sides: Sides
    ) -> Finding:
        goal, texts = claim.statement, [side.text for side in sides]
        finding = replace(finding, reading=f" {relation.sign} ".join(texts))
        with suppress(ShapeError, Unsupported, OutOfTime), time_limit(self.timeout):
            is_definition = goal.args[LEFT].is_atom and not self.context.lookup(goal.args[LEFT])
            fits = (found for found in mended(goal, self.context) if found[0] == RIGHT)
            found = next(fits, None) if is_definition else None
            found = found or proved_mending(claim, self.context, self.timeout)
            if (
                found
                and goal.kind == "equal"
                and (found[0] == RIGHT or claim.role is not Role.AGAIN)
            ):
                side, fixed = found[0], fitted(found[1], self.context)
                own = [(expression.node, expression.quote) for expression in sides]
                mark = self.text.transpose_mark(relation.right.side.formula)
                texts[side] = worded(fixed.problem.goal.args[side], fixed, own, mark)
                return replace(finding, suggestions=(" = ".join(texts),))
        return finding

    def revise(self, third: Relation) -> None:
        """In `x = a = b = c`, if only a differs, blame the line of a and not that of b."""
        second = third.previous
        first = second and second.previous
        if not second or not first or first not in self.findings or second not in self.findings:
            return
        findings = [self.findings[relation] for relation in (first, second, third)]
        verdicts = [finding.verdict for finding in findings]
        if verdicts != [DEFINITION, Verdict.REFUTED, Verdict.PROVED] or findings[2].reason:
            return  # a reason would say that c was compared with a, so that b is the odd one
        head, a, b = first.left.node, first.right.node, second.right.node
        assert head and a and b
        swapped = self.equality(second, b, a, Role.STEP)
        swapped.repairs = [repair for repair in swapped.repairs if repair.side == RIGHT]
        if swapped.verdict == Verdict.REFUTED and swapped.repairs:
            sides = self.expression(first.left), self.expression(first.right)
            reason = "it differs from the next two expressions, which agree"
            self.findings[first] = replace(self.reported(first, swapped, *sides), reason=reason)
            self.findings[second] = self.finding(second, DEFINITION, "taken as the right value")
            if (definition := self.context.latest(head)) and definition.body == a:
                self.context.define(definition._replace(body=b))
