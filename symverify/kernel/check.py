"""Checking a proof, step by step. Nothing else can conclude that a claim holds."""

from collections.abc import Callable
from contextlib import suppress
from inspect import signature
from itertools import chain

from ..terms import graph as g
from ..terms.facts import (
    FALSE,
    Fact,
    Problem,
    conditions,
    consequences,
    fact,
    requirements,
    sizes_in,
)
from ..terms.graph import Term
from ..terms.sizes import ONE, Size
from .algebra import Algebra
from .context import Context
from .proof import Proof, Rejected, Step
from .rules import THEOREMS
from .scalars import Contradiction

_ARITIES = {name: len(signature(rule).parameters) - 2 for name, rule in THEOREMS.items()}


def check(proof: Proof) -> None:
    """Raises Rejected unless every step is confirmed and the steps establish the goal."""
    names = [x.data for x in g.variables(*proof.problem.terms)]
    if len(set(names)) < len(names):
        raise Rejected("two different variables have one name")
    checker = Checker(proof.problem)
    for step in proof.steps:
        checker.apply(step)
    if not checker.is_done:
        raise Rejected("the steps do not reach the goal")


class Checker:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.known = problem, Context(problem)
        self.is_done = False
        self._checked: set[Proof] = set()
        self._lemmas: dict[tuple[object, ...], Problem] = {}

    def apply(self, step: Step) -> None:
        try:
            self._apply(step)
        except Contradiction as error:
            # Reported only when asked for: a vacuous proof would hide a fault in the claim.
            if step.fact != FALSE:
                raise Impossible(str(error)) from None
        except (ValueError, IndexError, RecursionError) as error:  # the step is malformed
            raise Rejected(f"{step.rule}: {error}") from None
        self.is_done |= step.fact in (self.problem.goal, FALSE) and step.rule not in _HINTS

    def _apply(self, step: Step) -> None:
        known = self.known
        if step.rule in _SPLITS:
            self._check_branches(step, branches(self.problem, step))
            return
        terms = [known.plain(term) for term in step.terms]
        if step.rule == "try":  # a step that fails may still leave true equations behind
            for inner in chain(*step.branches):
                with suppress(Rejected):
                    self.apply(inner)
            return
        if step.rule in _EFFORTS:
            _EFFORTS[step.rule](known.algebra)
            return
        if step.rule == "projector":
            known.projectors += terms
            return
        goal = step.fact.map(known.plain)
        if step.rule == "expand":
            for side in goal.args:
                known.algebra.value(side)
            return
        if step.rule == "lemma":
            if not all(known.holds(item.map(known.plain)) for item in step.using):
                raise Rejected("a lemma uses a fact that is not known")
            self._check_branches(step, [self.lemma(step)])
        elif step.rule == "settle" and goal == FALSE:
            known.algebra.settle(with_traces=True)
            raise Rejected("the hypotheses are not shown to contradict each other")
        elif _ARITIES.get(step.rule) != len(terms):
            raise Rejected(f"there is no rule {step.rule} that takes {len(terms)} terms")
        elif not THEOREMS[step.rule](known, goal, *terms):
            raise Rejected(f"the rule {step.rule} does not establish its step")
        known.add(goal)

    def lemma(self, step: Step) -> Problem:
        """The step's fact about fresh variables, with the facts that it uses as hypotheses."""
        key = step[:4]
        if key not in self._lemmas:
            general = stand_ins(step).__getitem__
            goal, *using = (item.map(general) for item in (step.fact, *step.using))
            self._lemmas[key] = Problem(goal, tuple(using))
        return self._lemmas[key]

    def _check_branches(self, step: Step, problems: list[Problem]) -> None:
        if len(problems) != len(step.branches):
            raise Rejected(f"the rule {step.rule} needs {len(problems)} branches")
        for proof in map(Proof, problems, step.branches):
            if proof not in self._checked:
                check(proof)
                self._checked.add(proof)


class Impossible(Rejected):
    """The step ran into a contradiction among the hypotheses."""


_EFFORTS: dict[str, Callable[[Algebra], None]] = {
    "deepen": Algebra.deepen,
    "cross": Algebra.cross,
    "complete": Algebra.settle,
}
_HINTS = (*_EFFORTS, "try", "projector", "expand")  # they steer the work, and establish nothing
_SPLITS = {"substitute": 2, "entries": 1, "cases": 1, "induction": 1, "chain": 0}  # their terms


def stand_ins(step: Step) -> dict[Term, Term]:
    """Each subterm of a lemma, with fresh variables for the step's terms and the other variables.

    They are numbered in order of appearance, so each step of a recursion gives the same lemma.
    """
    leaves = dict.fromkeys(step.terms)
    inside = g.walk(*Problem(step.fact, step.using).terms, skip=leaves)
    if any(term.op == "bound" for term in inside):
        raise Rejected("a lemma cannot hold a binder")
    # A variable in place of a whole exponent would bring in that the base is positive.
    exponents = [term.args[1] for term in inside if term.op == "power"]
    fixed = [e for e in exponents if e.op == "number" or g.as_size(e)]
    if any(term in leaves for term in g.walk(*fixed)):
        raise Rejected("a lemma cannot hide a number or a size in an exponent")
    leaves |= {term: None for term in inside if term.op == "variable"}
    done = {term: g.variable(f"X_{i}", term.shape) for i, term in enumerate(leaves)}
    for term in inside:
        if term.op == "let":
            done[term] = g.let("Y", done[term.args[0]])
        elif term not in done:
            done[term] = g.rebuild(term, [done[arg] for arg in term.args])
    return done


def branches(problem: Problem, step: Step) -> list[Problem]:
    """Problems that together imply this one."""
    if step.fact != problem.goal or len(step.terms) != _SPLITS[step.rule]:
        raise Rejected(f"the rule {step.rule} must conclude the goal")
    if step.rule == "chain":
        return _chain(problem, step.using)
    first = step.terms[0]
    if step.rule == "induction":
        return _induction(problem, first)
    if step.rule == "entries":
        return [_entries(problem, first)]
    exact = _exact(problem)
    if any(exact.plain(term) is not term for term in step.terms):
        raise Rejected("a case or a substitution cannot hold a binder")
    if step.rule == "cases":
        if first.shape:
            raise Rejected("cases need a scalar")
        cases = fact("equal", first, g.number(0)), fact("invertible", first)
        return [problem._replace(hypotheses=(*problem.hypotheses, case)) for case in cases]
    if first.op != "variable" or not exact.holds(fact("equal", *step.terms)):
        raise Rejected("the hypotheses do not give this substitution")
    return [problem.substitute({first: step.terms[1]})]


def _exact(problem: Problem) -> Context:
    """Branches start afresh, so they may rely on nothing that holds only by density."""
    sides = tuple(fact("equal", side, side) for side in problem.goal.args)
    return Context(Problem(FALSE, problem.hypotheses + sides))


def _chain(problem: Problem, links: tuple[Fact, ...]) -> list[Problem]:
    """Transitivity, which needs the terms in the middle to be defined wherever the ends are."""
    goal = problem.goal
    kinds = {link.kind for link in links}
    if not links or goal.kind not in ("equal", "leq") or not kinds <= {"equal", goal.kind}:
        raise Rejected("a chain is made of equations, and of inequalities if it concludes one")
    starts, ends = zip(*(link.args for link in links))
    if (goal.args[0], *ends) != (*starts, goal.args[1]):
        raise Rejected("the links of a chain do not join")
    exact = _exact(problem)
    if not all(exact.holds(item.map(exact.plain)) for item in conditions(*starts[1:])):
        raise Rejected("a term in the middle of a chain may be undefined where its ends are not")
    return [problem._replace(goal=link) for link in links]


def _induction(problem: Problem, k: Term) -> list[Problem]:
    """On a size that occurs only in exponents and scalars, where it cannot affect definedness."""
    names = k.data.names if k.op == "dimension" else []
    if len(names) != 1 or k.data is not g.size(names[0]):
        raise Rejected("induction needs the name of a size")

    def mentions(terms: list[Term]) -> bool:
        return any(names[0] in size.names for size in sizes_in(g.walk(*terms)))

    terms = g.walk(*problem.terms)
    fixed = [term for term in terms if term.shape and not term.args]
    fixed += [arg for item in problem.hypotheses for arg in item.args]
    fixed += [arg for item in conditions(*problem.terms) for arg in item.args]
    # A⁽ᵏ⁻²⁾ can have a value at k + 1 and none at k, where the claim then says nothing.
    fixed += [term for term in terms if requirements(term) != consequences(term)]
    if mentions(fixed) or any(term.op in g.BINDERS for term in terms):
        raise Rejected("the size occurs in a shape, a hypothesis or a condition")

    def at(value: Size) -> Problem:
        return problem.rewrite(lambda t: t if t.args else g.resized(t, {names[0]: value}), {})

    later = at(k.data + ONE)
    return [at(ONE), Problem(later.goal, (*later.hypotheses, problem.goal))]


def _entries(problem: Problem, n: Term) -> Problem:
    """Split each variable into single rows or columns along every side of the fixed size n."""
    size = g.as_size(n)
    count = size and size.number
    if not count or not 1 < count < 9:
        raise Rejected("only a fixed size up to 8 can be split into entries")
    values = {}
    names = {x.data for x in g.variables(*problem.terms)}
    for x in g.variables(*problem.terms):
        if size in (x.rows, x.cols):
            rows, cols = ([ONE] * count if side is size else [side] for side in (x.rows, x.cols))
            grid = [
                [g.variable(f"{x.data}[{i},{j}]", (a, b)) for j, b in enumerate(cols)]
                for i, a in enumerate(rows)
            ]
            if any(entry.data in names for row in grid for entry in row):
                raise Rejected("the name of an entry is taken")
            values[x] = g.block(grid)
    return problem.substitute(values)
