"""Decides one relation. A counterexample is an alarm only if no reading excuses it."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import product
from typing import NamedTuple

from ..errors import OutOfTime, ShapeError, Unsupported, time_limit
from ..refute import repair
from ..refute.search import Search
from ..result import Result, Verdict
from ..terms import graph as g
from ..terms.facts import Fact, Problem
from ..terms.graph import Term
from ..verification import decide, is_proved
from .build import Statement
from .context import BINDERS, Context, is_factorisation
from .findings import SKIPPED
from .prose import Cues
from .readings import (
    Assumption,
    Reading,
    alternatives,
    circumstances,
    fitted,
    is_lookalike,
    natural,
    variables_of,
    weaker,
)
from .syntax import Node, atoms, leaves, node, walk

CONDITION = "not an identity, so taken as an equation that is assumed or to be solved"
MOMENT = "not supported: a mean or covariance of random variables"
LEFT, RIGHT = 0, 1
SLIP, LARGEST_EDIT = 3, 8  # in letters and operations changed


class Collapse(ShapeError):
    """No shape was declared, but a vector or matrix would have to be 1×1."""


class Role(Enum):
    EQUATION = "stands alone, and may well be a condition"
    STEP = "a step in a chain"
    AGAIN = "the earlier value of a name, against the new one"


@dataclass
class Claim:
    statement: Statement
    role: Role
    cues: Cues
    is_display: bool = True
    is_loose: bool = False
    is_insisted: bool = False  # a comment says that it is a claim


class Repair(NamedTuple):
    """A new form for one side, or else for the definition of `atom`."""

    side: int | None
    term: Term
    atom: Node | None = None
    size: int = 0  # of the edit


@dataclass
class Outcome:
    verdict: str
    reason: str = ""
    reading: Reading | None = None
    result: Result | None = None
    repairs: list[Repair] = field(default_factory=list)
    claim: Claim | None = None  # if its shapes clash, so that there is no reading
    is_false: bool = False  # a counterexample exists, alarm or not


class Judge:
    def __init__(self, claim: Claim, context: Context, timeout: float) -> None:
        self.claim, self.context, self.goal = claim, context, claim.statement
        self.deadline = time.monotonic() + timeout
        self.is_screening = False
        self.tried: dict[Problem, Result] = {}

    def run(self) -> Outcome:
        """Raises ShapeError if sizes clash."""
        try:
            with time_limit(self.left() + 1):
                self.is_screening = True
                return self.confirmed(self._run())
        except Unsupported as error:
            return Outcome(SKIPPED, f"not supported: {error}")
        except OutOfTime:
            return Outcome(Verdict.UNKNOWN, "the time limit ran out")

    def confirmed(self, outcome: Outcome) -> Outcome:
        if outcome.verdict == Verdict.REFUTED and outcome.reading and not outcome.result:
            outcome.result = decide(outcome.reading.problem, timeout=max(self.left(), 1))
            outcome.verdict = outcome.result.verdict
        return outcome

    def left(self) -> float:
        return max(self.deadline - time.monotonic(), 0)

    def decide(self, reading: Reading, share: float = 0.4) -> Outcome:
        if self.is_screening and reading.problem not in self.tried:
            # Most readings are false, and only one that is reported needs a small counterexample.
            with suppress(OutOfTime, Unsupported), time_limit(share * self.left()):
                search = Search(reading.problem, shrink=False)
                search.quick()
                if search.counterexample:
                    return Outcome(Verdict.REFUTED, "", reading)
        if reading.problem not in self.tried:
            self.tried[reading.problem] = decide(reading.problem, timeout=share * self.left())
        result = self.tried[reading.problem]
        return Outcome(result.verdict, result.reason, reading, result)

    def attempt(self, assumed: Sequence[Assumption], share: float = 0.4, **how: bool) -> Outcome:
        try:
            reading = Reading(self.goal, self.context, assumed, **how)
        except (ShapeError, Unsupported):
            return Outcome(SKIPPED)
        return Outcome(SKIPPED) if reading.builder.collapsed() else self.decide(reading, share)

    def _run(self) -> Outcome:
        plain = fitted(self.goal, self.context)
        if collapsed := plain.builder.collapsed():
            raise Collapse(f"the shapes fit only if {collapsed[0]} is a scalar")
        first = self.decide(plain, 0.3)
        if first.verdict == Verdict.PROVED:
            return first
        outcomes = []
        for assumed in self.natural_readings(plain):
            outcomes.append(self.attempt(assumed))
            if outcomes[-1].verdict == Verdict.PROVED:
                return self.minimised(outcomes[-1])
        outcomes = [outcome for outcome in outcomes if outcome.reading] or [first]
        undecided = [o for o in outcomes if o.verdict != Verdict.REFUTED]
        others = self.other_readings(plain)
        if others and others[-1].verdict == Verdict.PROVED:
            return self.minimised(others[-1])
        if any(atom.op == "operator" for atom in plain.free):
            return Outcome(SKIPPED, MOMENT)
        if undecided:
            best = min(undecided, key=lambda outcome: outcome.verdict != Verdict.TESTED)
            if best.verdict == Verdict.ILL_FORMED:
                # Hypotheses gathered from all over a text may contradict each other innocently.
                bare = self.attempt([], is_bare=True, has_shapes=False)
                return bare if bare.verdict == best.verdict else Outcome(SKIPPED, best.reason)
            return best
        outcome = self.accused(outcomes)
        if outcome.verdict == SKIPPED and not is_balanced(plain):
            outcome = self.accused_under(others) or outcome
        doubts = [o for o in others if o.verdict in (Verdict.TESTED, Verdict.UNKNOWN)]
        tested = [o for o in doubts if o.verdict == Verdict.TESTED]
        if tested or (doubts and outcome.verdict == Verdict.REFUTED):
            return (tested or doubts)[0]
        return outcome

    def slip_in(self, atom: Node | None) -> Outcome | None:
        """The refutation, if one edit mends it: in the definition of `atom`, or on the right."""
        with suppress(ShapeError, Unsupported, OutOfTime), time_limit(self.left()):
            plain = fitted(self.goal, self.context)
            outcomes = [self.attempt(assumed) for assumed in self.natural_readings(plain)]
            if all(outcome.verdict == Verdict.REFUTED for outcome in outcomes):
                found = [item for item in self.repairs(outcomes[0]) if item.size <= SLIP]
                outcomes[0].repairs = [r for r in found if r.atom == atom and r.side != LEFT]
                return outcomes[0] if outcomes[0].repairs else None
        return None

    def natural_readings(self, plain: Reading) -> list[list[Assumption]]:
        assumed = [*plain.assumed, *natural(plain, self.context)]
        try:
            reading = Reading(self.goal, self.context, assumed)
        except (ShapeError, Unsupported):
            reading, assumed = plain, plain.assumed
        return [assumed + choice for choice in alternatives(reading, self.context)]

    def other_readings(self, plain: Reading) -> list[Outcome]:
        """Under what else the text says, and as a general identity. Stops at the first proof."""
        outcomes = []
        # What comes later may be the solution of this very equation.
        is_posed = self.claim.cues.is_assumed and self.claim.role is Role.EQUATION
        is_posed |= any(side.op == "zero" for side in self.goal.args)
        for extra in circumstances(plain, self.context, not is_posed):
            try:
                reading = Reading(self.goal, self.context, [*plain.assumed, *extra])
            except (ShapeError, Unsupported):
                continue
            for assumed in self.natural_readings(reading)[:4]:
                outcomes.append(self.attempt(assumed, 0.25))
                if outcomes[-1].verdict == Verdict.PROVED:
                    return outcomes
        if plain.definitions:
            bare = self.attempt([], 0.25, is_bare=True)
            outcomes += [bare] * (bare.verdict == Verdict.PROVED)
        return outcomes

    def minimised(self, outcome: Outcome) -> Outcome:
        """The same proof with the assumptions that it does not need left out."""
        assert outcome.reading
        with suppress(OutOfTime):
            for item in [item for item in outcome.reading.assumed if item.text]:
                assert outcome.reading
                rest = [other for other in outcome.reading.assumed if other is not item]
                for assumed in [rest, *([*rest, less] for less in weaker(item))]:
                    if (trial := self.attempt(assumed, 0.15)).verdict == Verdict.PROVED:
                        outcome = trial
                        break
        return outcome

    def accused(self, outcomes: list[Outcome]) -> Outcome:
        """Every natural reading has a counterexample. Is the relation a claim, and ours the fault?"""
        claim, first = self.claim, outcomes[0]
        assert first.reading
        excuse = "" if claim.is_insisted else self.excuse(first.reading)
        if not excuse:
            for outcome in outcomes[:4]:
                with suppress(OutOfTime), time_limit(0.7 * self.left()):
                    found = self.repairs(outcome)
                    found = [item for item in found if item.size <= SLIP] or found
                    outcome.repairs = [item for item in found if not item.atom] or found
                if any(item.size <= SLIP for item in outcome.repairs):
                    first = outcome
                    break
            else:
                excuse = "" if claim.is_insisted else self.excuse_without_slip(first.reading)
        if not any(repair.side is not None for repair in first.repairs):
            for atom in first.reading.definitions.keys() & self.context.blamed.keys():
                return Outcome(SKIPPED, f"it rests on the slip in line {self.context.blamed[atom]}")
        first.is_false = True
        return Outcome(SKIPPED, excuse, first.reading, is_false=True) if excuse else first

    def accused_under(self, others: list[Outcome]) -> Outcome | None:
        """A slip under a circumstance that accounts for the symbols on one side only."""
        for outcome in others[:6]:
            if (reading := outcome.reading) and outcome.verdict == Verdict.REFUTED:
                factors = [item for item in reading.assumed if item.kind == "hypothesis"]
                is_factored = any(map(is_factorisation, (i.subject.args[0] for i in factors)))
                if (is_factored or is_balanced(reading)) and not self.excuse(reading):
                    with suppress(OutOfTime), time_limit(0.5 * self.left()):
                        found = self.repairs(outcome)
                        outcome.repairs = [r for r in found if r.size <= SLIP and not r.atom]
                    if outcome.repairs:
                        return replace(outcome, is_false=True)
        return None

    def excuse(self, reading: Reading) -> str:
        """Why even a slip-sized difference raises no alarm."""
        claim, (left, right) = self.claim, reading.problem.goal.args
        ops = {part.op for side in self.goal.args for part in walk(side)}
        has_binder = not ops.isdisjoint(BINDERS)
        if claim.cues.is_denied:
            return "not an identity, and the text does not seem to claim it"
        if claim.is_loose or any(part.op == "doubtful" for part in reading.parts()):
            return "not an identity as read, but the layout leaves the reading in doubt"
        if claim.role is Role.EQUATION and not has_binder:
            is_tiny = max(map(leaves, self.goal.args)) <= 2 and not reading.definitions
            is_plain = not ops & {"tr", "det", "bars", "power", "group", "function", "kron"}
            is_trivial = is_tiny and (is_plain or min(map(leaves, self.goal.args)) <= 1)
            # A long equation is hardly a slip away from an identity by chance.
            is_long = sum(map(leaves, self.goal.args)) >= 7 and is_balanced(reading)
            is_posed = claim.cues.is_assumed and not is_long
            if (is_posed or is_trivial) and not claim.cues.is_identity:
                return CONDITION
        constant = [side for side in self.goal.args if not leaves(side)]
        if constant and (g.variables(left) or g.variables(right)):
            is_worked = reading.definitions or max(map(leaves, self.goal.args)) >= 6
            if has_binder or claim.cues.is_assumed or not is_worked or constant[0].op == "zero":
                return CONDITION
        if all(side.op in ("number", "zero") for side in self.goal.args):
            return CONDITION
        ends = [side.args[-1] for side in self.goal.args if side.op == "add"]
        if not left.shape and any(end.op == "name" and end.name.letter in "Cc" for end in ends):
            return "not an identity, but its last term may stand for any constant"
        one_sided = variables_of(left) ^ variables_of(right)
        for atom in reading.terms:
            is_kernel = len(atom.args) == 2 and atom.name.letter in "Kk"
            if atom.op == "call" and str(atom) in one_sided and not (has_binder or is_kernel):
                return f"it depends on {atom}, which the text does not define"
        names = [atom.name for atom in (*reading.free, *reading.definitions) if atom.op == "name"]
        for a, b in product(names, repeat=2):
            if is_lookalike(a, b) and not one_sided.isdisjoint((str(a), str(b))):
                return f"not an identity as written, but {a} may stand for {b}"
        for name in names:
            if name.sup not in ("", "-") and name._replace(sup="") in names and name.is_capital:
                if not any(atom.name == name for atom in self.context.definitions):
                    return f"the superscript of {name} may be an operation"
        return ""

    def excuse_without_slip(self, reading: Reading) -> str:
        """Why sides that differ by more than a slip raise no alarm."""
        claim, context = self.claim, self.context
        left, right = map(variables_of, reading.problem.goal.args)
        is_derivative = self.goal.args[0].op in BINDERS
        if claim.role is Role.AGAIN or not (left == right or (is_derivative and right <= left)):
            return CONDITION
        if self.goal.kind != "equal" or claim.cues.is_rough or claim.cues.is_assumed:
            return CONDITION
        if not left:
            return ""  # plain arithmetic
        written = [set(atoms(side)) for side in self.goal.args]
        is_lone = claim.role is Role.EQUATION and not claim.cues.is_identity and not is_derivative
        if is_lone and (not claim.is_display or len(left) < 2):
            return CONDITION
        for atom in (*reading.free, *reading.definitions):
            is_tied = context.constraints.get(atom) or context.later.get(atom)
            is_open = atom in reading.free and (is_tied or context.definitions.get(atom))
            is_open |= atom in context.set_late and written[LEFT] != written[RIGHT]
            if is_open or atom in context.obscure or atom in context.redefined:
                return f"not an identity, but it may rest on what the text says of {atom}"
        return ""

    def repairs(self, outcome: Outcome) -> list[Repair]:
        assert outcome.reading
        (kind, sides), hypotheses = outcome.reading.problem
        if kind != "equal":
            is_reversed = is_proved(Problem(Fact(kind, sides[::-1]), hypotheses))
            return [Repair(LEFT, sides[RIGHT])] * (is_reversed and not self.claim.cues.is_assumed)
        # Behind a name, the left side may be the very thing that the right is mended into.
        is_hidden = self.claim.role is not Role.EQUATION
        left = g.let("", sides[LEFT]) if is_hidden else sides[LEFT]
        problem = Problem(Fact(kind, (left, sides[RIGHT])), hypotheses)
        found = []
        for mended in repair.suggestions(problem, is_proved):
            side = RIGHT if mended.args[LEFT] is left else LEFT
            new = mended.args[side]
            new = new.args[0] if new.op == "let" and new.data == "'" else new
            known = set(g.walk(*problem.terms))
            if renamed := [term for term in g.walk(new, skip=known) if term.op == "let"]:
                found += self.repair_of_definition(outcome.reading, renamed[0])
            elif self.is_fair(sides[side], new, sides[1 - side], side):
                found.append(Repair(side, new, size=_distance(sides[side], new)))
        return found

    def repair_of_definition(self, reading: Reading, renamed: Term) -> list[Repair]:
        """An edit inside a name counts only if it serves for every use of that name."""
        for atom in reading.definitions:
            if f"{atom}'" == renamed.data and atom.op == "name":
                old = reading.builder.atoms[atom].term()
                if _distance(old.args[0], renamed.args[0]) <= SLIP:
                    if is_proved(reading.problem.substitute({old: renamed})):
                        return [Repair(None, renamed.args[0], atom)]
        return []

    def is_fair(self, old: Term, new: Term, other: Term, side: int) -> bool:
        """Whether an edit mends this formula, and does not just turn it into another."""
        before, after, across = map(variables_of, (old, new, other))
        is_again = self.claim.role is Role.AGAIN
        is_derivative = self.goal.args[LEFT].op in BINDERS and before <= across
        if not is_again and (before == across or is_derivative):
            return _distance(old, new) <= LARGEST_EDIT
        # With different symbols on its two sides, it may be about something else. An edit that
        # only removes a symbol, or adds a whole term, would make any two such formulas agree.
        if not is_again and new is other and not before < across:
            return False
        if before != across and sum(map(leaves, self.goal.args)) < 5:
            return False
        if not before <= after | across or (before != across and side == LEFT and after != before):
            return False
        return _distance(old, new) <= SLIP and _terms_in(old) == _terms_in(new)


def is_balanced(reading: Reading) -> bool:
    """Whether both sides depend on the same variables."""
    left, right = map(variables_of, reading.problem.goal.args)
    return left == right


def _distance(old: Term, new: Term) -> int:
    change = _census(old)
    change.subtract(_census(new))
    return sum(map(abs, change.values()))


def _census(root: Term) -> Counter[str]:
    """How often each letter and operation is printed. A power counts as its exponent."""
    counts: dict[Term, Counter[str]] = {}
    for term in g.walk(root):
        is_silent = term.op in ("mul", "add", "scalar", "power")
        own = Counter([f"{term.op} {term.data}"] * (not is_silent))
        counts[term] = own if term.op == "let" else sum((counts[a] for a in term.args), own)
    return counts[root]


def _terms_in(root: Term) -> int:
    hidden = {term for term in g.walk(root) if term.op == "let"}
    return sum(len(term.args) - 1 for term in g.walk(root, skip=hidden) if term.op == "add")


def peeled(left: Node, right: Node) -> list[tuple[Node, Node]]:
    """Equalities that together say that two Gaussians are the same, or else the one given."""
    if left.op == right.op == "normal" and left.args[:-2] == right.args[:-2]:
        return list(zip(left.args[-2:], right.args[-2:]))
    return [(left, right)]


def rounding(exact: Node, decimal: Node) -> Statement:
    """That a decimal is within half a unit of its last digit."""
    step = decimal.data[1]
    gap = node("add", exact, node("neg", decimal))
    return Statement("leq", (node("mul", gap, gap), node("number", data=(step**2 / 4, None))))
