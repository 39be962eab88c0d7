"""One try at a problem: steps are offered to the kernel, and those that it accepts are kept."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from ..errors import ShapeError, Unsupported
from ..kernel.algebra import Algebra
from ..kernel.check import Checker, Impossible, branches
from ..kernel.context import Undefined
from ..kernel.proof import Rejected, Step
from ..kernel.rules import THEOREMS
from ..kernel.series import Singular
from ..kernel.words import Poly
from ..terms import graph as g
from ..terms.facts import ORDERS, Fact, Problem, fact
from ..terms.graph import Term

if TYPE_CHECKING:
    from .probe import Probe

Steps = tuple[Step, ...]


class Strategy(Protocol):
    """The search as a whole, which the tactics below it call back into."""

    thorough: bool

    def solve(self, problem: Problem) -> Steps | None: ...
    def solve_guess(self, problem: Problem) -> Steps | None: ...
    def is_plausible(self, problem: Problem) -> bool: ...
    def tactic(self, attempt: "Attempt", goal: Fact) -> bool: ...
    def regularise(self, attempt: "Attempt", error: Singular) -> bool: ...


class Attempt:
    def __init__(self, problem: Problem, strategy: Strategy) -> None:
        self.problem, self.strategy, self.thorough = problem, strategy, strategy.thorough
        self.checker = Checker(problem)
        self.known = self.checker.known
        self.steps: list[Step] = []
        self.history: list[Step] = []  # with the failed steps, which may have done useful work
        self.is_exact = True  # the kernel has seen the kept steps and nothing else
        self.once: set[object] = set()
        # Semidefinite matrices that a sum of squares may be built on, however long they are.
        self.weights = {item.subject for item in problem.hypotheses if item.kind in ORDERS}
        self._open: list[Fact] = []

    @property
    def algebra(self) -> Algebra:
        self.is_exact = False
        return self.known.algebra

    @cached_property
    def terms(self) -> list[Term]:
        """The subterms of the problem, outside binders or worked out of them."""
        roots = list(self.problem.goal.args)
        roots += [arg for item in self.known.facts for arg in item.args]
        return g.walk(*filter(None, map(self.plain, roots)))

    @cached_property
    def probe(self) -> "Probe":
        from .probe import Probe  # it needs NumPy, which most proofs do not

        return Probe(self.problem, self.algebra)

    def is_first(self, *key: object) -> bool:
        is_first = key not in self.once
        self.once.add(key)
        return is_first

    def offer(self, step: Step) -> bool:
        for _ in range(12):
            try:
                self.checker.apply(step)
            except Impossible:
                raise
            except Rejected as error:
                self.is_exact = False
                self.history.append(Step("try", step.fact, branches=((step,),)))
                if not self._mend(error):
                    return False
            else:
                self.steps.append(step)
                self.history.append(step)
                return True
        return False

    def step(self, rule: str, goal: Fact, *terms: Term) -> bool:
        return self.offer(Step(rule, goal, terms))

    def has_concluded(self, goal: Fact) -> bool:
        return self.steps[-1].fact == goal and self.steps[-1].rule in THEOREMS

    def _mend(self, error: Rejected) -> bool:
        if isinstance(error, Undefined):
            return self.is_first("defined", error.fact) and self.establish(error.fact)
        if isinstance(error, Singular):
            return self.is_first("pole", error.lead, error.then) and self.strategy.regularise(
                self, error
            )
        return False

    def plain(self, term: Term) -> Term | None:
        """The term with its binders worked out, if it can be shown to be defined."""
        while True:
            try:
                return self.known.plain(term)
            except (Unsupported, ShapeError):
                return None
            except Rejected as error:
                self.is_exact = False
                if not self._mend(error):
                    return None

    def establish(self, goal: Fact) -> bool:
        if goal in self.known.facts and self._open:
            return True
        if goal in self._open or len(self._open) > 4:
            return False
        self._open.append(goal)
        try:
            return self.strategy.tactic(self, goal)
        except Unsupported:
            return False
        finally:
            self._open.pop()

    def split(self, rule: str, *terms: Term) -> bool:
        """Reduce the whole problem to others, and solve those."""
        step = Step(rule, self.problem.goal, terms)
        try:
            problems = branches(self.problem, step)
        except (Rejected, Unsupported):
            return False
        solved = []
        for problem in problems:
            if (steps := self.strategy.solve(problem)) is None:
                return False
            solved.append(steps)
        self.checker, self.steps, self.is_exact = Checker(self.problem), [], True
        return self.offer(step._replace(branches=tuple(solved)))

    def residual(self, goal: Fact) -> Poly:
        """The normal form of the subject of a fact whose terms are known to be defined."""
        return self.algebra.value(goal.map(self.known.plain).subject)

    def settle(self) -> None:
        self.algebra.settle()
        self.history.append(Step("complete", self.problem.goal))

    def signed(self, factor: Term) -> Term:
        """A scalar that is at least zero, in a form from which the kernel can read that."""
        if self.known.structure.has("psd", factor):
            return factor
        self.step("algebra", fact("psd", factor))
        return g.let("", factor)

    def name_inverses(self, terms: Iterable[Term]) -> bool:
        """Bring the inverses of those terms that have one into the algebra."""
        found = False
        for x in terms:
            if x.shape and x.is_square and x.op != "identity" and self.is_first("inverse", x):
                self.is_exact = False
                if self.known.holds(fact("invertible", x)):
                    found |= self.step("algebra", fact("equal", x * g.inv(x), g.unit(x)))
        return found
