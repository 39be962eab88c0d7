"""Long recursions, one small lemma a step, as circuits are checked for equivalence.

Named terms with the same fingerprint are proved equal from the bottom up. Each lemma hides the
terms that earlier lemmas were about, so it is small, and is usually the same lemma at every step.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from random import Random

from flint import fmpq, fmpq_mat

from ..kernel.proof import Step
from ..terms import graph as g
from ..terms.arithmetic import Undecided, Undefined
from ..terms.evaluate import Evaluator, Point
from ..terms.facts import Fact, Problem, fact, sizes_in
from ..terms.graph import Term
from ..terms.residues import RESIDUES
from ..terms.structure import Structure
from .attempt import Attempt

Match = tuple[Fact, tuple[Term, ...]]  # a lemma, and the terms that it is about
_DEEP = 5  # levels of names or shared inverses; anything shallower is simply expanded
DEEPER_THAN_A_FORMULA = 10  # below it, the names may be those of a single derivation
_LARGEST_LEMMA = 160  # terms


def _levels(terms: list[Term]) -> dict[Term, int]:
    """The depth of each named term or, failing any, of each shared sum and inverse."""
    marked = {term for term in terms if term.op == "let"}
    if not marked:
        uses = Counter(arg for term in terms for arg in term.args)
        marked = {term for term in terms if term.op in ("add", "inv") and uses[term] > 1}
    depths: dict[Term, int] = {}
    for term in terms:
        depths[term] = max(map(depths.__getitem__, term.args), default=0) + (term in marked)
    return {term: depths[term] for term in terms if term in marked}


def is_long(problem: Problem, levels: int = _DEEP) -> bool:
    terms = g.walk(*problem.goal.args)
    if any(term.op in g.BINDERS for term in terms):
        return False
    return max(_levels(terms).values(), default=0) >= levels


def by_lemmas(attempt: Attempt) -> bool:
    goal = attempt.problem.goal
    lemmas = Lemmas(attempt)
    if goal.kind == "equal" and lemmas.match():
        return True
    return lemmas.from_properties(goal, tries=6)


class Lemmas:
    def __init__(self, attempt: Attempt) -> None:
        self.attempt, self.goal = attempt, attempt.problem.goal
        self.terms = g.walk(*self.goal.args)
        self.levels = _levels(self.terms)
        self.prints = _Fingerprints(attempt.problem)
        self.hidden: dict[Term, int] = {}  # with ages: the oldest stays hidden longest
        self.about: dict[Term, list[tuple[Fact, set[Term]]]] = defaultdict(list)
        for item in attempt.problem.hypotheses:
            self._index(item, g.variables(*item.args))

    def _index(self, item: Fact, subjects: Iterable[Term]) -> None:
        entry = item, set(subjects)
        for term in entry[1]:
            self.about[term].append(entry)

    def _keep(self, item: Fact, *subjects: Term) -> None:
        self._index(item, subjects)
        age = len(self.hidden)
        for term in subjects:
            self.hidden.setdefault(term, age)

    def _leaves(self, item: Fact, shown: set[Term]) -> list[Term] | None:
        """The variables and hidden terms that a fact is built from, unless it is too large."""
        leaves, stack = [], list(item.args)
        seen: set[Term] = set()
        while stack and len(seen) <= _LARGEST_LEMMA:
            term = stack.pop()
            if term not in seen:
                seen.add(term)
                if term.op == "variable" or (term in self.hidden and term not in shown):
                    leaves.append(term)
                else:
                    stack += term.args
        return None if stack else leaves

    def _offer(self, item: Fact, hidden: Iterable[Term], using: Iterable[Fact]) -> bool:
        step = Step("lemma", item, tuple(hidden), tuple(dict.fromkeys(using)))
        steps = self.attempt.strategy.solve_guess(self.attempt.checker.lemma(step))
        return steps is not None and self.attempt.offer(step._replace(branches=(steps,)))

    def prove(self, item: Fact, shown: Iterable[Term] = (), tries: int = 6) -> bool:
        """As a lemma, hiding as much as possible. The newest names are shown again first."""
        shown = set(shown)
        for _ in range(tries):
            if (leaves := self._leaves(item, shown)) is None:
                return False
            reached = set(leaves)
            using = [f for leaf in leaves for f, terms in self.about[leaf] if terms <= reached]
            hidden = [leaf for leaf in leaves if leaf in self.hidden]
            if self._offer(item, hidden, using):
                return True
            if not hidden:
                return False
            newest = max(map(self.hidden.__getitem__, hidden))
            shown.update(term for term in hidden if self.hidden[term] == newest)
        return False

    def _ordered(self) -> list[Term]:
        return sorted(self.levels, key=self.levels.__getitem__)

    def from_properties(self, item: Fact, tries: int) -> bool:
        """Prove a fact from the last few steps alone."""
        self._find_properties()
        self.hidden = self.levels
        return self.prove(item, tries=tries)

    def _find_properties(self) -> None:
        """Definiteness and symmetry, which a step often needs of the step before."""
        if not self.attempt.is_first("properties"):
            return
        matched, self.hidden = self.hidden, {}
        for term in self._ordered():
            if term.shape and term.is_square and self.prints(term) == self.prints(term.T):
                for kind in ("spd", "psd", "symmetric"):
                    if self.prove(fact(kind, term), tries=3):
                        self._keep(fact(kind, term), term)
                        break
        self.hidden = matched

    def match(self) -> bool:
        partial = _PartialSums(self.terms, self.levels)
        first: dict[Hashable, Term] = {}
        shapes = {term.shape for term in self.goal.args}
        failures = 0
        for term in self._ordered():
            if term.shape not in shapes and not (term.shape and term.is_square):
                continue
            twin = first.setdefault(self.prints(term), term)
            found: Match | None = (fact("equal", twin, term), (twin, term))
            if twin is term:
                found = self._against_sums(term, partial.up_to(self.levels[term]))
            if not found:
                continue
            item, subjects = found
            if not (is_proved := self.prove(item, subjects, tries=1)):
                self._find_properties()
            if is_proved or self.prove(item, subjects):
                self._keep(item, *subjects)
                if item.args[1].op == "identity":  # later lemmas may then invert the sum
                    self.prove(fact("invertible", subjects[1]), tries=1)
            elif (failures := failures + 1) > 4:
                return False
        return self.goal in self.attempt.known.facts or self._conclude(partial.completed())

    def _conclude(self, sums: dict[Term, Term]) -> bool:
        if not sums:
            return self.prove(self.goal)
        for whole, nested in sums.items():
            if self._offer(fact("equal", whole, nested), whole.args, ()):
                self._keep(fact("equal", whole, nested), whole, nested)
        # The facts that matter are about the nested sums, which the goal does not mention.
        leaves = self._leaves(self.goal, set()) or []
        entries = [entry for leaf in (*leaves, *sums.values()) for entry in self.about[leaf]]
        named = set(leaves).union(*(terms for _, terms in entries))
        hidden = [term for term in self.hidden if term in named]
        return self._offer(self.goal, hidden, (item for item, _ in entries))

    def _against_sums(self, term: Term, sums: dict[Term, Term]) -> Match | None:
        """A step of a recursion against the long sums of a closed form, cut off at that step."""
        prints = self.prints
        for nested in sums.values():
            if nested.shape == term.shape and prints(nested) == prints(term):
                return fact("equal", term, nested), (term, nested)
            is_square = nested.shape == term.shape and term.is_square
            if is_square and prints(term * nested) == prints(g.unit(term)):
                return fact("equal", term * nested, g.unit(term)), (term, nested)
        for side in self.goal.args if sums else ():
            if side.shape == term.shape and side not in self.levels:
                cut = g.substitute(side, sums) if len(g.walk(side, skip=sums)) < 24 else side
                if cut is not side and prints(cut) == prints(term):
                    return fact("equal", term, cut), (term, *sums.values())
        return None


class _PartialSums:
    """Each long sum as a chain of names, in the order in which the recursion meets its parts."""

    def __init__(self, terms: list[Term], levels: dict[Term, int]) -> None:
        self._chains: dict[Term, list[tuple[int, Term]]] = {}
        sums = [term for term in terms if term.op == "add" and len(term.args) > 3]
        births: dict[Term, int] = {}
        seen: set[Term] = set()
        for name in sorted(levels, key=levels.__getitem__) if sums else ():
            for term in g.walk(name, skip=seen):
                seen.add(term)
                births.setdefault(term, levels[name])
        for whole in sums:
            if whole in seen:
                continue
            groups = defaultdict(list)
            for part in whole.args:
                groups[max((births.get(x, 0) for x in g.variables(part)), default=0)].append(part)
            chain: list[tuple[int, Term]] = []
            for birth in sorted(groups):
                parts = [chain[-1][1], *groups[birth]] if chain else groups[birth]
                chain.append((birth, g.let(f"sum_{len(chain) + 1}", g.add(*parts))))
            if chain[2:]:
                self._chains[whole] = chain

    def up_to(self, level: int) -> dict[Term, Term]:
        found = {w: [term for birth, term in c if birth <= level] for w, c in self._chains.items()}
        return {whole: terms[-1] for whole, terms in found.items() if terms}

    def completed(self) -> dict[Term, Term]:
        return {whole: chain[-1][1] for whole, chain in self._chains.items()}


class _Fingerprints:
    """Values at one random point modulo a prime. Equal terms always agree, and others rarely do."""

    def __init__(self, problem: Problem) -> None:
        random = Random(0)
        terms = g.walk(*problem.terms)
        sizes = {name: 2 for size in sizes_in(terms) for name in size.names}
        declared = Structure(item for item in problem.hypotheses if item.subject.op == "variable")
        values = {}
        for x in terms:
            if x.op == "variable" and x.shape:
                rows, cols = (max(side.at(sizes), 1) for side in x.shape)
                value = fmpq_mat(rows, cols, [random.getrandbits(30) for _ in range(rows * cols)])
                is_symmetric = x.is_square and declared.has("symmetric", x)
                values[x] = value + value.transpose() if is_symmetric else value
            elif x.op == "variable":
                values[x] = fmpq(random.getrandbits(30))
        self._evaluator = Evaluator(Point(sizes, values), RESIDUES)

    def __call__(self, term: Term) -> Hashable:
        try:
            value = self._evaluator.value(term)
        except (Undecided, Undefined):
            return term.shape
        return term.shape, tuple(map(int, value.entries() if term.shape else [value]))
