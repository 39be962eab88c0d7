"""The search for a proof of a whole problem, and the choice of a tactic for each kind of fact."""

from ..errors import Unsupported
from ..kernel.check import Impossible, check
from ..kernel.proof import Proof, Rejected, Step
from ..kernel.scalars import Contradiction
from ..terms import graph as g
from ..terms.facts import FALSE, Fact, Problem
from . import contradiction, equality, limits, order, rank, recursion, splitting
from .attempt import Attempt, Steps

_DEEPEST_SPLIT = 6


def prove(problem: Problem, thorough: bool = False) -> Proof | None:
    """A proof that the kernel has accepted, or None. Raises OutOfTime."""
    steps = Prover(thorough).solve(problem)
    return None if steps is None else Proof(problem, steps)


class Prover:
    def __init__(self, thorough: bool) -> None:
        self._thorough = thorough
        self._solved: dict[Problem, Steps | None] = {}
        self._depth = 0

    def attempt(self, problem: Problem) -> Attempt:
        return Attempt(problem, self._thorough, _tactic, limits.regularise, self.solve)

    def solve(self, problem: Problem) -> Steps | None:
        if problem not in self._solved and self._depth < _DEEPEST_SPLIT:
            self._solved[problem] = None
            self._depth += 1
            try:
                self._solved[problem] = self._checked(problem)
            finally:
                self._depth -= 1
        return self._solved.get(problem)

    def _checked(self, problem: Problem) -> Steps | None:
        attempt = self.attempt(problem)
        try:
            if not _solve(attempt):
                return None
        except (Impossible, Contradiction):
            attempt.steps.append(Step("settle", FALSE))
            attempt.is_exact = False
        except (Unsupported, Rejected, RecursionError):
            return None
        steps = tuple(attempt.steps)
        if attempt.is_exact and attempt.checker.is_done:
            return steps
        # Steps that were not kept may have done some of the work, so check again from the start.
        for extra in range(3):
            try:
                deeper = (Step("deepen", problem.goal),) * extra + steps
                check(Proof(problem, deeper))
                return deeper
            except Rejected:
                continue
        return None


def _solve(attempt: Attempt) -> bool:
    goal = attempt.problem.goal
    if recursion.is_long(attempt.problem) and recursion.by_lemmas(attempt):
        return True
    if splitting.eliminate(attempt) or splitting.by_entries(attempt, is_needed=True):
        return True
    equality.use_hypotheses(attempt)
    if splitting.by_rank(attempt) or attempt.establish(goal):
        return True
    return (
        splitting.by_induction(attempt)
        or splitting.by_entries(attempt, is_needed=False)
        or splitting.by_divisors(attempt)
        or (attempt.thorough and goal != FALSE and contradiction.establish(attempt))
    )


def _tactic(attempt: Attempt, goal: Fact) -> bool:
    if goal == FALSE:
        return contradiction.establish(attempt)
    if not g.variables(*goal.args) and attempt.step("compute", goal):
        return True
    if attempt.step("algebra", goal):
        return True
    if not all(map(attempt.plain, goal.args)):
        return False
    attempt.step("expand", goal)
    if goal.kind in ("psd", "spd", "leq", "less"):
        return order.establish(attempt, goal)
    if goal.kind in ("invertible", "full_column_rank", "full_row_rank"):
        return rank.establish(attempt, goal)
    return goal.kind != "integer" and equality.establish(attempt, goal)
