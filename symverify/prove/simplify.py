"""A short form of a term, with its binders worked out, that the kernel proves equal to it."""

from collections.abc import Iterable
from contextlib import suppress

from ..errors import Unsupported
from ..kernel.proof import Rejected
from ..kernel.scalars import Contradiction
from ..terms import graph as g
from ..terms.calculus import work_out
from ..terms.facts import Fact, Problem, conditions, fact
from ..terms.graph import Term
from ..terms.printing import text
from . import determinants, equality, functions, recursion
from .attempt import Attempt
from .search import Prover, prove
from .shorten import length, shortened

_LINEAR = ("add", "mul", "transpose")


def simplified(term: Term, hypotheses: Iterable[Fact]) -> Term:
    """Raises Unsupported if a binder cannot be worked out.

    The result is defined wherever the term is, unless a derivative has no formula but one with
    an inverse that exists almost everywhere.
    """
    hypotheses = tuple(hypotheses)
    # The kernel argues by continuity only towards a closed goal such as an equation.
    for goal in (fact("full_column_rank", term), fact("equal", term, term)):
        attempt = Prover(thorough=False).attempt(Problem(goal, hypotheses))
        if recursion.is_long(attempt.problem):
            return term
        try:
            equality.use_hypotheses(attempt)
            if not (plain := attempt.plain(term)):
                continue
            forms = [shortened(plain, attempt.known.structure), plain]
            with suppress(Unsupported):
                forms.insert(0, _shortest(attempt, plain))
        except (Contradiction, Rejected):
            raise ValueError(f"{term} is defined at no point that meets the hypotheses") from None
        for form in dict.fromkeys(forms):
            if form is term or prove(Problem(fact("equal", term, form), hypotheses)):
                return form
    worked = work_out(term)  # its error says which operation has no rule
    new = [item for item in conditions(worked) if item not in conditions(term)]
    if new and all(part.op != "limit" for part in g.walk(worked)):
        raise Unsupported(f"the formula for {term} needs the hypothesis that {text(new[0])}")
    raise Unsupported(
        f"{term} could not be worked out: a limit may diverge, or a hypothesis may be missing"
    )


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
