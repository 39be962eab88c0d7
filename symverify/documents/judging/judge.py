"""Decides one relation. A counterexample is an alarm only if no reading excuses it."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ...errors import OutOfTime, ShapeError, Unsupported, time_limit
from ...refute.search import Search
from ...result import Result, Verdict
from ...terms.facts import Problem
from ...verification import decide
from ..findings import SKIPPED
from ..meaning.circumstances import circumstances
from ..meaning.context import Context
from ..meaning.definitions import is_factorisation
from ..meaning.natural import natural_readings, weaker
from ..meaning.readings import Assumption, Reading, attempted, fitted
from ..notation.syntax import Node
from .claims import LEFT, Claim, Outcome, Role
from .excuses import CONDITION, excuse, excuse_without_slip
from .repairs import repairs, repairs_of_definitions

OPAQUE = "not supported: the rules for a mean, a covariance or a sum over an index"
MOST_READINGS_PURSUED = 4


class Collapse(ShapeError):
    """No shape was declared, but a vector or matrix would have to be 1×1."""


class Judge:
    """A `share` is the part of the remaining time that one piece of work may take."""

    def __init__(self, claim: Claim, context: Context, timeout: float) -> None:
        self.claim, self.context, self.goal = claim, context, claim.statement
        self._deadline = time.monotonic() + timeout
        self._results: dict[Problem, Result] = {}

    def run(self) -> Outcome:
        """Raises ShapeError if sizes clash."""
        try:
            with time_limit(self._time_left() + 1):
                return self._confirmed(self._run())
        except Unsupported as error:
            return Outcome(SKIPPED, f"not supported: {error}")
        except OutOfTime:
            return Outcome(Verdict.UNKNOWN, "the time limit ran out")

    def under(self, assumed: Sequence[Assumption], **how: bool) -> Outcome:
        """The verdict for one reading, with no thought of excuses."""
        return self._confirmed(self._attempt(assumed, 0.4, **how))

    def naturally(self) -> Outcome:
        """A proof under a natural reading, or else the refutation that they all share."""
        with suppress(ShapeError, Unsupported, OutOfTime), time_limit(self._time_left()):
            outcomes = self._natural(fitted(self.goal, self.context))
            if outcomes[-1].is_proved:
                return self._minimised(outcomes[-1])
            if all(outcome.is_refuted for outcome in outcomes):
                return outcomes[0]
        return Outcome(SKIPPED)

    def proof(self) -> Outcome | None:
        """Under any reading."""
        with suppress(ShapeError, Unsupported, OutOfTime), time_limit(self._time_left()):
            plain = fitted(self.goal, self.context)
            if (natural := self._natural(plain)[-1]).is_proved:
                return self._minimised(natural)
            if (others := self._circumstantial(plain)) and others[-1].is_proved:
                return self._minimised(others[-1])
        return None

    def slip(self, refutation: Outcome, atom: Node | None = None) -> Outcome | None:
        """The refutation, if a slip explains it: in the definition of `atom`, or on the right."""
        if not refutation.is_refuted:
            return None
        slips = (self._with_definitions if atom else self._mended)(refutation, 0.9).slips
        slips = tuple(slip for slip in slips if slip.atom == atom and slip.side != LEFT)
        return self._confirmed(replace(refutation, repairs=slips)) if slips else None

    def _time_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def _screened(self, reading: Reading, share: float) -> Outcome:
        """Most readings are false, and only one that is reported needs a small counterexample."""
        if reading.problem not in self._results:
            with suppress(OutOfTime, Unsupported), time_limit(share * self._time_left()):
                search = Search(reading.problem, shrink=False)
                search.quick()
                if search.counterexample:
                    return Outcome(Verdict.REFUTED, "", reading)
            timeout = share * self._time_left()
            self._results[reading.problem] = decide(reading.problem, timeout=timeout)
        result = self._results[reading.problem]
        return Outcome(result.verdict, result.reason, reading, result)

    def _confirmed(self, outcome: Outcome) -> Outcome:
        if not outcome.is_refuted or not outcome.reading or outcome.result:
            return outcome
        result = decide(outcome.reading.problem, timeout=max(self._time_left(), 1))
        return replace(outcome, verdict=result.verdict, result=result)

    def _attempt(self, assumed: Sequence[Assumption], share: float, **how: bool) -> Outcome:
        reading = attempted(self.goal, self.context, assumed, **how)
        return self._screened(reading, share) if reading else Outcome(SKIPPED)

    def _natural(
        self, plain: Reading, share: float = 0.4, most: int | None = None
    ) -> list[Outcome]:
        """Those of the natural readings that fit, up to the first proof."""
        outcomes = []
        for assumed in natural_readings(plain, self.context)[:most]:
            outcomes.append(self._attempt(assumed, share))
            if outcomes[-1].is_proved:
                break
        return [outcome for outcome in outcomes if outcome.reading] or [
            self._screened(plain, share)
        ]

    def _circumstantial(self, plain: Reading) -> list[Outcome]:
        """Under what else the text says, and as a general identity, up to the first proof."""
        claim, outcomes = self.claim, []
        # What comes later may be the solution of this very equation.
        is_posed = claim.cues.is_assumed and claim.role is Role.EQUATION
        is_posed |= any(side.op == "zero" for side in self.goal.args)
        for extra in circumstances(plain, self.context, claim.cues.mentions, not is_posed):
            if reading := attempted(self.goal, self.context, [*plain.assumed, *extra]):
                outcomes += self._natural(reading, 0.25, MOST_READINGS_PURSUED)
                if outcomes[-1].is_proved:
                    return outcomes
        if plain.definitions and (bare := self._attempt([], 0.25, is_bare=True)).is_proved:
            outcomes.append(bare)
        return outcomes

    def _run(self) -> Outcome:
        plain = fitted(self.goal, self.context)
        if collapsed := plain.builder.collapsed():
            raise Collapse(f"the shapes fit only if {collapsed[0]} is a scalar")
        if (first := self._screened(plain, 0.3)).is_proved:
            return first
        natural = self._natural(plain)
        others = [] if natural[-1].is_proved else self._circumstantial(plain)
        if (last := (others or natural)[-1]).is_proved:
            return self._minimised(last)
        if any(atom.op == "operator" for atom in plain.free):
            return Outcome(SKIPPED, OPAQUE)
        if undecided := [outcome for outcome in natural if not outcome.is_refuted]:
            return self._undecided(undecided)
        if tested := [outcome for outcome in others if outcome.verdict == Verdict.TESTED]:
            return Outcome(SKIPPED, CONDITION) if self.claim.cues.is_assumed else tested[0]
        outcome = self._accused(natural)
        if outcome.verdict == SKIPPED and not plain.is_balanced:
            outcome = self._accused_under(others) or outcome
        unknown = [other for other in others if other.verdict == Verdict.UNKNOWN]
        return unknown[0] if unknown and outcome.is_refuted else outcome

    def _undecided(self, outcomes: list[Outcome]) -> Outcome:
        best = min(outcomes, key=lambda outcome: outcome.verdict != Verdict.TESTED)
        if best.verdict != Verdict.ILL_FORMED:
            return best
        # Hypotheses gathered from all over a text may contradict each other innocently.
        bare = self._attempt([], 0.4, is_bare=True, has_shapes=False)
        return bare if bare.verdict == best.verdict else Outcome(SKIPPED, best.reason)

    def _minimised(self, outcome: Outcome) -> Outcome:
        """The same proof with the assumptions that it does not need left out."""
        kept = outcome.assumed
        with suppress(OutOfTime):
            for item in [item for item in kept if item.text]:
                rest = [other for other in kept if other is not item]
                for assumed in [rest, *([*rest, less] for less in weaker(item))]:
                    if (trial := self._attempt(assumed, 0.15)).is_proved:
                        outcome, kept = trial, assumed
                        break
        return outcome

    def _mended(self, refutation: Outcome, share: float) -> Outcome:
        assert refutation.reading
        with suppress(OutOfTime), time_limit(share * self._time_left()):
            return replace(
                refutation, repairs=repairs(self.claim, refutation.reading, self.context)
            )
        return refutation

    def _with_definitions(self, refutation: Outcome, share: float) -> Outcome:
        assert refutation.reading
        with suppress(OutOfTime), time_limit(share * self._time_left()):
            for found in repairs_of_definitions(self.claim, refutation.reading, self.context):
                refutation = replace(refutation, repairs=(*refutation.slips, found))
        return refutation

    def _accused(self, refutations: list[Outcome]) -> Outcome:
        """Every natural reading has a counterexample. Is the relation a claim at all?"""
        outcome, context, reading = refutations[0], self.context, refutations[0].reading
        assert reading
        why = excuse(self.claim, reading, context)
        if not why:
            # A count such as n may be the same on both sides, and need no guess.
            plainest = min(refutations, key=lambda item: len(item.assumed))
            pursued = [item for item in refutations if item is not plainest]
            pursued.insert(0 if plainest is outcome else 1, plainest)
            outcome = self._best_mended(pursued[:MOST_READINGS_PURSUED])
            why = "" if outcome.slips else excuse_without_slip(self.claim, reading, context)
        blamed = [context.blamed[atom] for atom in reading.definitions if atom in context.blamed]
        suspects = {repair.atom for repair in outcome.slips}
        if blamed and (None not in suspects or not suspects.isdisjoint(context.blamed)):
            return Outcome(SKIPPED, f"it rests on the slip in line {blamed[0]}")
        return replace(Outcome(SKIPPED, why, reading) if why else outcome, is_false=True)

    def _best_mended(self, refutations: list[Outcome]) -> Outcome:
        """The first that a slip explains, with edits of the relation before those of a name."""
        mended = []
        for refutation in refutations:
            mended.append(self._mended(refutation, 0.7))
            if mended[-1].slips:
                break
        best = mended[-1] if mended[-1].slips else mended[0]
        return self._with_definitions(replace(best, repairs=best.slips or best.repairs), 0.4)

    def _accused_under(self, others: list[Outcome]) -> Outcome | None:
        """A slip under a circumstance that accounts for the symbols on one side only."""
        for outcome in others[: 2 * MOST_READINGS_PURSUED]:
            if not outcome.is_refuted or not (reading := outcome.reading):
                continue
            supposed = (item.subject for item in reading.assumed if item.kind == "hypothesis")
            is_factored = any(is_factorisation(statement.args[0]) for statement in supposed)
            is_related = is_factored or reading.is_balanced
            is_claim = is_related and not excuse(self.claim, reading, self.context)
            if is_claim and (slips := self._mended(outcome, 0.5).slips):
                return replace(outcome, repairs=slips, is_false=True)
        return None
