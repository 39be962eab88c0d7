"""The search for a proof of a whole problem, and the choice of a tactic for each kind of fact."""

from ..errors import Unsupported
from ..kernel.check import Impossible, check
from ..kernel.proof import Proof, Rejected, Step
from ..kernel.scalars import Contradiction
from ..kernel.series import Singular
from ..refute.search import Search
from ..terms import graph as g
from ..terms.facts import FALSE, Fact, Problem
from . import contradiction, equality, limits, order, rank, recursion, splitting
from .attempt import Attempt, Steps

_DEEPEST_SPLIT, _TRIAL_WORK = 6, 600


def prove(problem: Problem, thorough: bool = False) -> Proof | None:
    """A proof that the kernel has accepted, or None. Raises OutOfTime."""
    steps = Prover(thorough).solve(problem)
    return None if steps is None else Proof(problem, steps)


class Prover:
    def __init__(self, thorough: bool) -> None:
        self.thorough = thorough
        self._solved: dict[Problem, Steps | None] = {}
        self._depth = 0

    def tactic(self, attempt: Attempt, goal: Fact) -> bool:
        return _tactic(attempt, goal)

    def regularise(self, attempt: Attempt, error: Singular) -> bool:
        return limits.regularise(attempt, error)

    def attempt(self, problem: Problem) -> Attempt:
        return Attempt(problem, self)

    def solve(self, problem: Problem) -> Steps | None:
        if problem not in self._solved and self._depth < _DEEPEST_SPLIT:
            self._solved[problem] = None
            self._depth += 1
            try:
                self._solved[problem] = self._checked(problem)
            finally:
                self._depth -= 1
        return self._solved.get(problem)

    def solve_guess(self, problem: Problem) -> Steps | None:
        """For a problem that may well be false: a few trials cost less than a failed search."""
        if problem not in self._solved:
            search = Search(problem, shrink=False)
            search.quick()
            if search.instance and problem.goal.kind != "equal":
                search.hunt(_TRIAL_WORK)
            if search.counterexample:
                self._solved[problem] = None
        return self.solve(problem)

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
