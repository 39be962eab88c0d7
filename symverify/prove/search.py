"""The search for a proof of a whole problem, and the choice of a tactic for each kind of fact."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from ..errors import Unsupported
from ..kernel.check import Impossible, check
from ..kernel.proof import Proof, Rejected, Step
from ..kernel.scalars import Contradiction
from ..kernel.series import Singular
from ..refute.search import Search
from ..terms import graph as g
from ..terms.facts import FALSE, ORDERS, Fact, Problem, fact
from ..terms.graph import Term
from . import contradiction, equality, general, limits, order, rank, recursion, splitting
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
                found = (self._checked(problem, plan) for plan in _plans(problem, self._depth))
                self._solved[problem] = next(filter(None, found), None)
            finally:
                self._depth -= 1
        return self._solved.get(problem)

    def solve_guess(self, problem: Problem) -> Steps | None:
        """For a problem that may well be false: a few trials cost less than a failed search."""
        if problem not in self._solved and not self.is_plausible(problem):
            self._solved[problem] = None
        return self.solve(problem)

    def is_plausible(self, problem: Problem) -> bool:
        search = Search(problem, shrink=False)
        search.quick()
        if search.instance and problem.goal.kind != "equal":
            search.hunt(_TRIAL_WORK)
        return not search.counterexample

    def _checked(self, problem: Problem, plan: Callable[[Attempt], bool]) -> Steps | None:
        attempt = self.attempt(problem)
        try:
            if not plan(attempt):
                return None
        except (Impossible, Contradiction):
            attempt.steps.append(Step("settle", FALSE))
            attempt.is_exact = False
        except (Unsupported, Rejected, RecursionError, ZeroDivisionError):
            return None
        steps = tuple(attempt.steps)
        if attempt.is_exact and attempt.checker.is_done:
            return steps
        # Steps that were not kept may have done some of the work, so check again from the start.
        deeper = Step("deepen", problem.goal)
        for option in dict.fromkeys([steps, tuple(attempt.history), (deeper, *steps)]):
            with suppress(Rejected):
                check(Proof(problem, option))
                return option
        return None


def _plans(problem: Problem, depth: int) -> Iterator[Callable[[Attempt], bool]]:
    """Each starts afresh, since a failed one leaves the algebra cluttered."""
    if recursion.is_long(problem, recursion.DEEPER_THAN_A_FORMULA):
        yield recursion.by_lemmas
    elif depth == 1 and problem.goal != FALSE:
        yield general.by_generalising
        if recursion.is_long(problem):
            yield recursion.by_lemmas
    yield _solve
    if _semidefinite(problem):
        yield _solve_with_roots


def _semidefinite(problem: Problem) -> list[Term]:
    """The variables that may be singular, so that only a root can split them."""
    subjects = [item.subject for item in problem.hypotheses if item.kind == "psd"]
    return [x for x in subjects if x.op == "variable" and x.shape]


def _solve_with_roots(attempt: Attempt) -> bool:
    """A root that is named before any algebra is done makes the kernel write its matrix as R·R."""
    roots = [fact("psd", g.sqrtm(x)) for x in _semidefinite(attempt.problem)]
    return all(attempt.step("algebra", item) for item in roots) and _solve(attempt)


def _solve(attempt: Attempt) -> bool:
    goal = attempt.problem.goal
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
    if goal.kind in ORDERS:
        return order.establish(attempt, goal)
    if goal.kind in ("invertible", "full_column_rank", "full_row_rank"):
        return rank.establish(attempt, goal)
    return goal.kind != "integer" and equality.establish(attempt, goal)
