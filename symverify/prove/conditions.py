"""What a claim needs in order to be defined, and its hypotheses do not ensure."""

from contextlib import suppress

from ..errors import OutOfTime, time_limit
from ..terms import graph as g
from ..terms.facts import Fact, Problem, conditions, fact, loose
from ..terms.structure import Structure
from . import recursion
from .search import Prover

_SECONDS_EACH = 1.0


def unensured(problem: Problem) -> list[Fact]:
    """It errs towards listing a condition: one is left out only if it is proved."""
    hypotheses, needed = problem.hypotheses, conditions(*problem.goal.args)
    for term in g.walk(*problem.goal.args):
        if term.op == "limit":  # its variable is near the point, and on one side of it
            t, point = term.args[1:]
            near = g.variable(t.data[0] + "'" * (g.variable(t.data[0]) in g.variables(term)))
            side = {g.INFINITY: near, -g.INFINITY: -near}.get(point) or near - point
            needed = [item.map(lambda x, swap={t: near}: g.substitute(x, swap)) for item in needed]  # type: ignore[misc]
            hypotheses += (fact("spd", side),)
    structure, prover = Structure(hypotheses), Prover(thorough=False)
    needed = [item for item in needed if not structure.holds(item)]
    if needed and recursion.is_long(problem):
        return _of_recursion(prover, Problem(problem.goal, hypotheses), needed)
    return [item for item in needed if not _is_proved(prover, Problem(item, hypotheses))]


def _is_proved(prover: Prover, problem: Problem) -> bool:
    if not loose(*problem.goal.args).isdisjoint(problem.goal.args):
        return False
    with suppress(OutOfTime), time_limit(_SECONDS_EACH):
        return prover.solve_guess(problem) is not None
    return False


def _of_recursion(prover: Prover, problem: Problem, needed: list[Fact]) -> list[Fact]:
    """Each lemma takes only its own subterms to be defined, so none assumes what it shows."""
    left = list(needed)
    with suppress(OutOfTime):
        lemmas = recursion.Lemmas(prover.attempt(problem))
        for item in needed:
            if lemmas.from_properties(item, tries=2):
                left.remove(item)
    return left
