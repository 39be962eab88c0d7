"""A claim about named matrices often holds for any matrices like them, and is then far easier."""

from ..kernel.proof import Step
from ..terms import graph as g
from ..terms.facts import Fact, Problem, fact
from ..terms.graph import Term
from ..terms.structure import Structure
from .attempt import Attempt

_MOST_NAMES = 12
_PROPERTIES = ("spd", "psd", "symmetric", "invertible", "full_column_rank", "full_row_rank")


def by_generalising(attempt: Attempt) -> bool:
    """Hide each name, outermost first, unless a trial shows that its definition is needed."""
    goal = attempt.problem.goal
    terms = g.walk(*goal.args)
    names = [t for t in terms if t.op == "let" and t.shape and g.unnamed(t).args]
    if not names or any(term.op in g.BINDERS for term in g.walk(*attempt.problem.terms)):
        return False
    hidden: list[Term] = []
    for name in names[::-1][:_MOST_NAMES]:
        # Trials can miss what breaks an inequality, so there a name must have a variable to itself.
        outside = g.walk(*goal.args, skip={*hidden, name})
        is_free = goal.kind == "equal" or not set(outside).issuperset(g.variables(name))
        if is_free and name in g.walk(*goal.args, skip=hidden):
            step = _lemma(attempt, [*hidden, name])
            hidden += [name] * attempt.strategy.is_plausible(attempt.checker.lemma(step))
    if not hidden:
        return False
    step = _lemma(attempt, hidden)
    steps = attempt.strategy.solve(attempt.checker.lemma(step))
    return steps is not None and attempt.offer(step._replace(branches=(steps,)))


def _lemma(attempt: Attempt, hidden: list[Term]) -> Step:
    using = what_is_left(attempt.problem, hidden, attempt.known.structure)
    return Step("lemma", attempt.problem.goal, tuple(hidden), using)


def what_is_left(problem: Problem, hidden: list[Term], structure: Structure) -> tuple[Fact, ...]:
    """The hypotheses on what stays visible, and the strongest property of each hidden name."""
    visible = set(g.walk(*problem.goal.args, skip=hidden))

    def is_relevant(item: Fact) -> bool:
        return visible.issuperset(t for t in g.walk(*item.args, skip=hidden) if t.op == "variable")

    using = list(filter(is_relevant, problem.hypotheses))
    for name in hidden:
        kinds = _PROPERTIES if name.is_square else _PROPERTIES[-2:]
        using += [fact(kind, name) for kind in kinds if structure.has(kind, name)][:1]
    return tuple(using)
