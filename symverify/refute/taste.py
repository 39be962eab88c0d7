"""Whether a true statement is worth suggesting: most that an edit can reach are tricks."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, lru_cache

from ..terms import graph as g
from ..terms.evaluate import Evaluator
from ..terms.facts import Fact
from ..terms.graph import Term
from .edits import DERIVATIVES, coefficient, spelt_out
from .variants import FAILURES


def length(root: Term) -> int:
    """The number of operations and letters as printed."""
    lengths: dict[Term, int] = {}
    for term in g.walk(root):
        lengths[term] = 1 + (term.op != "let") * sum(lengths[arg] for arg in term.args)
    return lengths[root]


@lru_cache(maxsize=4096)
def literal(term: Term) -> Term:
    """The same for terms that a reader takes for one: A² + B·2 and 2B + A·A. Names stay shut."""
    if term.op == "let":
        return term
    term = g.rebuild(term, list(map(literal, term.args)))
    if term.op == "add":
        return g.add(*sorted(term.args, key=id))
    scalars, row = g.factors(spelt_out(term))
    return g.mul(*sorted(scalars, key=id), *row)


def folded(root: Term, old: Term) -> Term:
    """With the parts that are not in `old` as SymPy writes them: X², c for c²/c, -X - Y."""

    def rule(term: Term) -> Term:
        if term.op != "mul":
            return term
        c, rest = coefficient(term)
        if len(rest) == 1 and rest[0].op == "add":
            return g.add(*(g.number(c) * x for x in rest[0].args))
        scalars, row = g.factors(term)
        counts: dict[Term, Fraction] = defaultdict(Fraction)
        for x in scalars:
            is_power = x.op == "power" and x.args[1].op == "number"
            counts[x.args[0] if is_power else x] += x.args[1].data if is_power else 1
        groups = (list(run) for _, run in itertools.groupby(row, literal))
        runs = [(run[0], Fraction(len(run))) for run in groups]
        powers = [(x, k) for x, k in [*counts.items(), *runs] if k]
        return g.mul(*(x if k == 1 else g.power(x, g.number(k)) for x, k in powers))

    return g.rewrite(root, rule, {term: term for term in g.walk(old)})


class Critic:
    """Judges edited versions of the side `old`, each of which equals the side `other`."""

    def __init__(self, old: Term, other: Term, evaluators: Sequence[Evaluator]) -> None:
        self.old, self.other, self.evaluators = old, other, evaluators
        self.before = set(g.walk(old))

    @cached_property
    def pairs_before(self) -> set[Term]:
        return set().union(*map(_pairs, self.before))

    def objects_to(self, new: Term, is_borrowed: bool) -> bool:
        made = g.walk(new, skip=self.before)
        if is_borrowed and self.other.op != "number" and self.other in made:
            return True
        return (
            literal(new) is literal(self.other)
            or bool(g.variables(self.old) and not g.variables(new, self.other))
            or any(_is_clumsy(term) or _is_misbound(term) for term in made)
            or any(self._is_trivial(term) for term in made if term is not new)
            or any(self._cancels(term) for term in made if is_borrowed)
        )

    def _is_always(self, a: Term, b: Term) -> bool:
        with suppress(*FAILURES):
            return all(at.holds(Fact("equal", (a, b))) is not False for at in self.evaluators)
        return False

    def _is_trivial(self, term: Term) -> bool:
        """Whether it is a long way of writing 0 or I."""
        if not term.args or g.as_size(term):
            return False
        values = [g.zero(term.shape)] + [g.unit(term)] * term.is_square
        return any(self._is_always(term, value) for value in values)

    def _cancels(self, term: Term) -> bool:
        """Whether two summands or neighbouring factors undo one another, as none did before."""
        return any(map(self._is_trivial, _pairs(term) - self.pairs_before))


def _pairs(term: Term) -> set[Term]:
    if term.op == "add":
        return {x + y for x, y in itertools.combinations(term.args, 2)}
    scalars, row = g.factors(spelt_out(term))
    return {x * y for x, y in (*itertools.combinations(scalars, 2), *itertools.pairwise(row))}


def _is_clumsy(term: Term) -> bool:
    """Whether it inverts an inverse or c·I, or repeats a summand."""
    if term.op in ("inv", "pinv"):
        (inner,) = term.args
        return inner.op in ("inv", "pinv") or g.factors(inner)[1] == [g.unit(inner)]
    if term.op == "power":
        return term.args[1] is g.number(-1) and term.args[0].op == "power"
    if term.op == "add":
        return len({coefficient(literal(x))[1] for x in term.args}) < len(term.args)
    return False


def _is_misbound(term: Term) -> bool:
    """Whether a binder would mean something else once written out, where a letter has one role."""
    if term.op not in g.BINDERS:
        return False
    body, inner, point = term.args[:3]
    name = inner.data[0]
    own = point.data[0] if point.op == "bound" else point.data
    is_elsewhere = term.op in DERIVATIVES and own != name
    return is_elsewhere or any(x.data == name for x in g.variables(body))
