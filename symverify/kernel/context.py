"""What is known at one arbitrary point that meets a problem's hypotheses."""

from functools import cached_property

from ..errors import Unsupported
from ..terms import graph as g
from ..terms.calculus import differential, worked_out
from ..terms.facts import (
    ORDERS,
    RANKS,
    Fact,
    Problem,
    conditions,
    consequences,
    loose,
    requirements,
)
from ..terms.graph import Term
from ..terms.structure import INVERTIBLE, PSD, Structure
from . import series
from .algebra import Algebra, equations
from .density import Density
from .proof import Rejected


class Context:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.facts: dict[Fact, None] = {}
        self.projectors: list[Term] = []  # offered by the proof, for limits of inverses
        self.used_density = False
        self._density = Density(problem)
        self._plain: dict[Term, Term] = {}
        self._algebra: Algebra | None = None
        terms = g.walk(*problem.terms)
        self._binding = g.dependents({t for t in terms if t.op == "bound"}, *problem.terms)
        self._defined = set(terms) - (loose(*problem.terms) if self._binding else set())
        given = [*problem.hypotheses, *conditions(*problem.terms, of=consequences)]
        late = [f for f in given if self._binding and g.dependents(self._binding, *f.args)]
        late += [f for f in given if self._binding and loose(*f.args)]
        self.facts = dict.fromkeys(f for f in given if f not in late)
        self._late = [f for f in problem.hypotheses if f in late]

    @cached_property
    def structure(self) -> Structure:
        return Structure(self.facts)

    @property
    def algebra(self) -> Algebra:
        """Built on first use: a long recursion is proved by lemmas, and is never expanded."""
        if self._algebra is None:
            self._algebra = Algebra(self.structure, self._is_dense, self._defined)
            self._algebra.learn_all(self.facts)
            for fact in self._late:
                try:
                    self.add(fact.map(self.plain))
                except (Rejected, Unsupported):
                    continue  # doing without a hypothesis is sound
        return self._algebra

    def _is_dense(self, term: Term) -> bool:
        is_dense = self._density(term)
        self.used_density |= is_dense
        return is_dense

    def add(self, fact: Fact) -> None:
        """Only a rule may call this, and only with a fact that it has established."""
        if fact not in self.facts:
            self.facts[fact] = None
            if fact.kind != "equal" and "structure" in vars(self):
                self.structure.learn(fact)
            if self._algebra:
                self._algebra.learn(fact)

    def plain(self, root: Term) -> Term:
        """An equal term without binders. Rejects a term that is not known to be defined."""
        if self._binding and root not in self._plain:
            for term in g.walk(root, skip=self._plain):
                self._plain[term] = self._unbound(term)
        result = self._plain.get(root, root)
        self._require(result)
        return result

    def _unbound(self, term: Term) -> Term:
        result = g.rebuild(term, [self._plain[arg] for arg in term.args])
        if term.op in g.BINDERS:
            if term not in self._binding:
                raise Rejected(f"{term} is not part of the claim")
            if term.op == "limit" and term not in self._defined:
                raise Unsupported(f"a limit inside another limit or a derivative: {term}")
            if term.op == "limit":
                result = series.limit(result, self)
            else:
                try:
                    result = worked_out(result)
                except Unsupported:
                    if term.op != "grad" or term not in self._defined:
                        raise
                    result = self._gradient(*result.args)
            if term in self._defined:
                self._require(result)
        elif term in self._defined and term in self._binding:
            self._defined.add(result)
            for fact in consequences(result):
                self.add(fact)
        return result

    def _gradient(self, body: Term, x: Term, point: Term) -> Term:
        """G with df = tr(GᵀD) for a new variable D, read off the normal form of df."""
        step = g.variable(f"direction {len(self._plain)}", x.shape)
        change = g.substitute(differential(body, x, step), {x: point})
        self._require(change)
        found = self.algebra.paired_with(self.algebra.scalar(change), step)
        is_new = step not in g.walk(found, *self.problem.terms)
        if not (is_new and self.is_zero(change - g.trace(self.tidy(found).T * step))):
            raise Unsupported(f"the gradient of {body}")
        return found

    def _require(self, root: Term) -> None:
        for term in g.walk(root, skip=self._defined):
            if term.op in ("bound", "infinity", *g.BINDERS):
                raise Unsupported(f"{term} inside a formula")
            for fact in requirements(term):
                if not self.holds(fact):
                    raise Undefined(fact)
                self.add(fact)
            self._defined.add(term)

    def tidy(self, term: Term) -> Term:
        self._require(term)
        result = self.algebra.term(self.algebra.value(term), term.shape)
        self._defined.update(g.walk(result, skip=self._defined))
        return result

    def is_zero(self, term: Term) -> bool:
        return g.is_zero(term) or self.algebra.vanishes(self.algebra.value(term))

    def holds(self, fact: Fact) -> bool:
        """Whether a fact about plain terms follows from their forms and normal forms."""
        if fact in self.facts or self.structure.holds(fact):
            return True
        if zeros := equations(fact):
            return all(map(self.is_zero, zeros))
        if fact.kind not in (*ORDERS, "invertible", *RANKS):
            return False
        x, algebra = fact.subject, self.algebra
        if fact.kind in RANKS:
            x = x.T * x if fact.kind == "full_column_rank" else x * x.T

        def follows() -> bool:
            poly = algebra.value(x)
            if fact.kind in ORDERS and algebra.flags(poly, x.rows) & PSD != PSD:
                return False
            if fact.kind in ("psd", "leq") or algebra.is_invertible(poly, x.rows):
                return True
            return bool(self.structure.flags(x) & INVERTIBLE) or self._is_dense(x)

        if follows():
            return True
        algebra.settle()
        return follows()


class Undefined(Rejected):
    """A step uses a term whose value needs a fact that is not known."""

    def __init__(self, fact: Fact) -> None:
        super().__init__(f"it is not known that {fact.subject} is {fact.kind}")
        self.fact = fact
