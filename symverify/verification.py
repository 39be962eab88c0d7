"""`verify`: the order in which proofs and counterexamples are looked for, and the verdict."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .derivations import verify_chain
from .errors import OutOfTime, ShapeError, Unsupported, time_limit
from .kernel.proof import Proof
from .language import statements
from .language.chains import Chain
from .prove.conditions import unensured
from .prove.search import prove
from .refute import repair
from .refute.search import Search, exported
from .result import Deferred, Result, Verdict
from .terms import graph as g
from .terms.calculus import work_out
from .terms.facts import FALSE, Fact, Problem, conditions, fact, has_conventions
from .terms.from_sympy import Reader, read
from .terms.to_sympy import to_statement


class ReadableProof(Proof):
    """A proof that prints as a short chain of named steps."""

    def __repr__(self) -> str:
        from .display.accounts import of_proof

        return of_proof(self).text()

    def _repr_latex_(self) -> str:
        from .display.accounts import of_proof

        return of_proof(self).latex()


def verify(statement: Any, assume: Any = (), timeout: float = 10) -> Result:
    """Prove a statement for all sizes, or refute it with a small exact counterexample.

    `assume` is a hypothesis or a list of them, and `timeout` is in seconds.

    >>> import sympy as sp
    >>> import symverify as sv
    >>> n = sp.Symbol("n", integer=True, positive=True)
    >>> A, B = sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("B", n, n)
    >>> print(sv.verify(sv.equal(sv.inv(A * B), sv.inv(B) * sv.inv(A))).verdict)
    proved
    >>> sv.verify(sv.equal(A * B, B * A)).counterexample["n"]
    2
    """
    statement, assume = statements.statement(statement), statements.hypotheses(assume)
    if not timeout > 0:
        raise ValueError(f"timeout must be a positive number of seconds, got {timeout!r}")
    if isinstance(statement, Chain):
        return verify_chain(statement, lambda link: verify(link, assume, timeout))
    result = Result(Verdict.UNKNOWN, statement, assume)
    try:
        with time_limit(timeout):
            problem, reader = read(statement, assume)
            _Decision(result, problem, reader, timeout).run()
    except ShapeError as error:
        result.verdict, result.reason = Verdict.ILL_FORMED, str(error)
    except Unsupported as error:
        result.reason = f"not supported: {error}"
    except OutOfTime:
        result.reason = f"the limit of {timeout:g} s ran out while the claim was read"
    return result


def decide(problem: Problem, reader: Reader | None = None, timeout: float = 10) -> Result:
    """`verify` for a claim that is already made of terms."""
    reader = reader or Reader(())
    assume = tuple(to_statement(item, reader) for item in problem.hypotheses)
    result = Result(Verdict.UNKNOWN, to_statement(problem.goal, reader), assume)
    with time_limit(timeout):
        _Decision(result, problem, reader, timeout).run()
    return result


def is_proved(problem: Problem) -> bool:
    """Whether the quick search finds both a proof and an instance. Raises OutOfTime."""
    search = Search(problem, shrink=False)
    search.quick()
    if search.counterexample or not prove(problem):
        return False
    search.find_instance()
    return bool(search.instance) and not search.counterexample


class _Decision:
    def __init__(self, result: Result, problem: Problem, reader: Reader, timeout: float) -> None:
        self.result, self.problem, self.reader, self.timeout = result, problem, reader, timeout
        result.problem = problem
        self.is_late = False

    def _within(self, share: float, work: Callable[[], Any]) -> Any:
        """No one stage may use up all the time, except the last."""
        try:
            with time_limit(share * self.timeout):
                return work()
        except OutOfTime:
            self.is_late = True
        except (Unsupported, RecursionError):
            pass
        return None

    def run(self) -> None:
        problem, result = self.problem, self.result
        search = self._within(1, lambda: Search(problem))
        if search is None:
            result.reason = self._limits()
            return
        self._within(0.3, search.quick)
        proof = None if search.counterexample else self._within(0.4, lambda: prove(problem))
        if not search.instance and not search.counterexample:
            if not proof and self._is_void(thorough=False):
                return
            self._within(0.3, lambda: search.hunt(1_000))
            if not search.instance and proof and self._is_void(thorough=False):
                return
            self._within(0.5, search.find_instance)
            if not search.instance and not search.counterexample and self._is_void(thorough=True):
                return
        if not proof and not search.counterexample:
            self._within(0.4, search.thorough)
            if search.instance and not search.counterexample:
                proof = self._within(math.inf, lambda: prove(problem, thorough=True))
        if search.counterexample:
            self._refuted(search)
        elif proof and search.instance:
            result.verdict, result.proof = Verdict.PROVED, ReadableProof(*proof)
            result.find_conditions = self._deferred(lambda: unensured(problem), otherwise=True)
        elif search.trials:
            result.verdict = Verdict.TESTED
            trials = f"{search.trials} exact trial" + "s" * (search.trials > 1)
            result.reason = f"no counterexample in {trials}, and {self._limits()}"
        elif proof:
            result.reason = "it holds wherever it is defined, but no such point was found"
        else:
            result.reason = f"it could be evaluated at no point, and {self._limits()}"

    def _limits(self) -> str:
        if self.is_late:
            return f"no proof was found in the limit of {self.timeout:g} s"
        try:
            for side in self.problem.goal.args:
                work_out(side)
        except Unsupported as error:
            return f"this is not supported: {error}"
        except OutOfTime:
            pass
        return "no proof was found"

    def _is_void(self, thorough: bool) -> bool:
        """Whether the kernel shows that the claim is defined nowhere under the hypotheses."""
        if has_conventions(*self.problem.terms):
            return False
        sides = [side for side in self.problem.goal.args if conditions(side)]
        # A limit that diverges refutes a claim, so its existence must not be assumed here.
        sides = [s for s in sides if all(term.op != "limit" for term in g.walk(s))]
        defined = tuple(fact("equal", side, side) for side in sides)
        void = Problem(FALSE, self.problem.hypotheses + defined)
        proof = self._within(0.25, lambda: prove(void, thorough))
        if proof:
            self.result.verdict, self.result.reason = Verdict.ILL_FORMED, _why_void(proof)
        return bool(proof)

    def _refuted(self, search: Search) -> None:
        problem, result = self.problem, self.result
        assert search.counterexample
        point, result.values = exported(problem, search.counterexample)
        sizes = dict.fromkeys(self.reader.size_names, 1) | dict(search.counterexample.sizes)
        equated = {name: size.at(sizes) for name, size in self.reader.equated.items()}
        result.verdict, result.counterexample = Verdict.REFUTED, sizes | equated | point
        result.find_missing = self._deferred(lambda: repair.missing(problem, is_proved))
        suggest = self._deferred(lambda: repair.suggestions(problem, is_proved))
        result.find_suggestions = suggest

    def _deferred(self, find: Callable[[], list[Fact]], otherwise: bool = False) -> Deferred:
        """`otherwise` says to list every condition if there is no time to sort them."""

        def statements_found() -> list[statements.Statement]:
            facts = conditions(*self.problem.goal.args) if otherwise else []
            with suppress(OutOfTime, Unsupported), time_limit(max(self.timeout, 10)):
                facts = find()
            # A side that was left alone stays the user's own object.
            self.reader.originals |= {
                term: side
                for term, side in zip(self.problem.goal.args, self.result.statement.args)
                if bool(term.shape) == bool(side.is_Matrix)
            }
            return [to_statement(item, self.reader) for item in facts]

        return statements_found


def _why_void(proof: Proof) -> str:
    step = proof.steps[-1]
    while step.branches:
        step = step.branches[-1][-1]
    if step.rule in ("low_rank", "singular"):
        (x,) = step.terms
        return f"{g.described(x)} never has " + (
            "an inverse" if x.is_square else "full column rank"
        )
    if step.rule == "indefinite":
        return f"{step.terms[0]} would have to be both positive and at most zero"
    return "no values meet the hypotheses and give every inverse, root and logarithm a value"
