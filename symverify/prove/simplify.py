"""A short form of a term, with its binders worked out, that the kernel proves equal to it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from ..errors import Unsupported
from ..kernel.context import Context
from ..kernel.proof import Rejected
from ..kernel.scalars import Contradiction
from ..terms import graph as g
from ..terms.calculus import work_out
from ..terms.facts import Fact, Problem, conditions, fact, loose
from ..terms.graph import Term
from ..terms.printing import text
from . import determinants, equality, functions, recursion
from .attempt import Attempt
from .general import what_is_left
from .search import Prover, prove
from .shorten import length, shortened

_LINEAR = ("add", "mul", "transpose")
_MOST_CUTS, _MOST_NAMES = 5, 16


def simplified(term: Term, hypotheses: Iterable[Fact]) -> Term:
    """Raises Unsupported if a binder cannot be worked out.

    The result is defined wherever the term is, unless a derivative has no formula but one with
    an inverse that exists almost everywhere.
    """
    problem = Problem(fact("equal", term, term), tuple(hypotheses))
    structure = Context(problem).structure
    forms = []
    for hidden in _cuts(term):
        letters = {
            name: g.variable(f"{name.data} {i}", name.shape) for i, name in enumerate(hidden)
        }
        left = problem._replace(hypotheses=what_is_left(problem, hidden, structure))
        general = left.substitute(letters) if hidden else problem
        if form := _simplified(general.goal.args[0], general.hypotheses):
            forms.append(g.substitute(form, {x: name for name, x in letters.items()}))
    if forms:
        return min(
            [form for form in forms if form.op != "let" or form is not term] or forms, key=length
        )
    worked = work_out(term)  # its error says which operation has no rule
    new = [item for item in conditions(worked) if item not in conditions(term)]
    if new and all(part.op != "limit" for part in g.walk(worked)):
        raise Unsupported(f"the formula for {term} needs the hypothesis that {text(new[0])}")
    raise Unsupported(
        f"{term} could not be worked out: a limit may diverge, or a hypothesis may be missing"
    )


def _cuts(term: Term) -> Iterator[list[Term]]:
    """Sets of names to leave closed: the outermost, then those below them, and so on."""
    moving = loose(term)
    names = {t for t in g.walk(term) if t.op == "let" and t not in moving}
    for _ in range(_MOST_CUTS):
        visible = g.walk(term, skip=names)
        outermost = {term, *(arg for t in visible for arg in t.args)} & names
        yield [t for t in g.walk(term) if t in outermost]
        if not outermost:
            return
        # A name that another one holds stays closed until that one has been opened.
        names -= outermost - set(g.walk(*(t.args[0] for t in outermost)))
    yield []


def _simplified(term: Term, hypotheses: tuple[Fact, ...]) -> Term | None:
    names = {t for t in g.walk(term) if t.op == "let"}
    # The kernel argues by continuity only towards a closed goal such as an equation.
    for goal in (fact("full_column_rank", term), fact("equal", term, term)):
        attempt = Prover(thorough=False).attempt(Problem(goal, hypotheses))
        try:
            equality.use_hypotheses(attempt)
            if not (plain := attempt.plain(term)):
                continue
            if len(names) < _MOST_NAMES:  # the names that differentiating makes mean nothing
                plain = g.rewrite(plain, _opened, {t: t for t in names - loose(term)})
            forms = [shortened(plain, attempt.known.structure), plain]
            with suppress(Unsupported):
                if not recursion.is_long(attempt.problem, recursion.DEEPER_THAN_A_FORMULA):
                    forms.insert(0, _shortest(attempt, plain))
        except (Contradiction, Rejected):
            raise ValueError(f"{term} is defined at no point that meets the hypotheses") from None
        for form in dict.fromkeys(forms):
            if form is term or prove(Problem(fact("equal", term, form), hypotheses)):
                return form
    return None


def _opened(term: Term) -> Term:
    return term.args[0] if term.op == "let" else term


def _shortest(attempt: Attempt, root: Term) -> Term:
    known, algebra = attempt.known, attempt.algebra
    algebra.value(root)
    list(functions.identify(attempt, fact("equal", root, root)))
    determinants.relate(attempt)
    if algebra.deferred:
        algebra.deepen()
    algebra.settle(with_traces=not root.shape)
    done: dict[Term, Term] = {}

    def inside(term: Term, depth: int) -> Term:
        """Shorten each argument of an inverse, a trace and the like on its own."""
        if term.op == "let" or not term.args:
            return term
        change = inside if term.op in _LINEAR else best
        term = g.rebuild(term, [change(arg, depth + (change is best)) for arg in term.args])
        inner = term.args[0] if term.args else term
        return inner.args[0] if term.op == inner.op == "inv" else term

    def best(term: Term, depth: int) -> Term:
        if term not in done:
            done[term] = term
            forms = [term] if depth > 6 else [inside(term, depth), inside(known.tidy(term), depth)]
            forms += [shortened(form, known.structure) for form in forms]
            done[term] = min(forms[len(forms) // 2 :] + forms, key=length)
        return done[term]

    return best(root, 0)
