"""Long recursions, one small lemma a step, as circuits are checked for equivalence.

Named terms with the same fingerprint are proved equal from the bottom up. Each lemma hides the
terms that earlier lemmas were about, so it is small, and is usually the same lemma at every step.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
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

_DEEP = 5  # levels of names or shared inverses; anything shallower is simply expanded
_LARGEST_LEMMA = 160  # terms


def _levels(terms: list[Term]) -> dict[Term, int]:
    """The depth of each term that has a name or, failing any, that is shared and holds an inverse."""
    marked = {term for term in terms if term.op == "let"}
    if not marked:
        uses = Counter(arg for term in terms for arg in term.args)
        marked = {term for term in terms if term.op in ("add", "inv") and uses[term] > 1}
    depths: dict[Term, int] = {}
    for term in terms:
        depths[term] = max(map(depths.__getitem__, term.args), default=0) + (term in marked)
    return {term: depths[term] for term in terms if term in marked}


def is_long(problem: Problem) -> bool:
    terms = g.walk(*problem.goal.args)
    if any(term.op in g.BINDERS for term in terms):
        return False
    return max(_levels(terms).values(), default=0) >= _DEEP


def by_lemmas(attempt: Attempt) -> bool:
    goal = attempt.problem.goal
    if goal.kind == "equal" and Lemmas(attempt).match():
        return True
    lemmas = Lemmas(attempt)
    lemmas.find_properties()
    return lemmas.match() if goal.kind == "equal" else lemmas.prove(goal)


class Lemmas:
    def __init__(self, attempt: Attempt) -> None:
        self.attempt, self.goal = attempt, attempt.problem.goal
        self.terms = g.walk(*self.goal.args)
        self.levels = _levels(self.terms)
        self.hidden: dict[Term, int] = {}  # each with the time at which it was hidden
        self.about: dict[Term, list[tuple[Fact, set[Term]]]] = defaultdict(list)
        for item in attempt.problem.hypotheses:
            self._index(item, g.variables(*item.args))

    def _index(self, item: Fact, subjects: Iterable[Term]) -> None:
        entry = item, set(subjects)
        for term in entry[1]:
            self.about[term].append(entry)

    def _keep(self, item: Fact, *subjects: Term) -> None:
        self._index(item, subjects)
        time = len(self.hidden)
        for term in subjects:
            self.hidden.setdefault(term, time)

    def _cone(self, item: Fact, shown: set[Term]) -> tuple[list[Term], int]:
        """The variables and hidden terms that a fact is built from, and its size above them."""
        leaves: dict[Term, None] = {}
        stack, seen = list(item.args), set()
        while stack and len(seen) <= _LARGEST_LEMMA:
            term = stack.pop()
            if term not in seen:
                seen.add(term)
                if term.op == "variable" or (term in self.hidden and term not in shown):
                    leaves[term] = None
                else:
                    stack += term.args
        return list(leaves), len(seen)

    def prove(self, item: Fact, shown: Iterable[Term] = (), tries: int = 6) -> bool:
        """As a lemma, hiding as much as possible. The newest names are shown again first."""
        shown = set(shown)
        for _ in range(tries):
            leaves, size = self._cone(item, shown)
            if size > _LARGEST_LEMMA:
                return False
            reached = set(leaves)
            using = [
                f for leaf in leaves for f, subjects in self.about[leaf] if subjects <= reached
            ]
            hidden = [leaf for leaf in leaves if leaf in self.hidden]
            step = Step("lemma", item, tuple(hidden), tuple(dict.fromkeys(using)))
            steps = self.attempt.solve(self.attempt.checker.lemma(step))
            if steps is not None:
                return self.attempt.offer(step._replace(branches=(steps,)))
            if not hidden:
                return False
            newest = max(map(self.hidden.__getitem__, hidden))
            shown.update(term for term in hidden if self.hidden[term] == newest)
        return False

    def _ordered(self) -> list[Term]:
        return sorted(self.levels, key=self.levels.__getitem__)

    def find_properties(self) -> None:
        """Definiteness and symmetry, which a step often needs of the step before."""
        prints = _Fingerprints(self.attempt.problem)
        for term in self._ordered():
            if term.shape and term.is_square and prints(term) == prints(term.T):
                for kind in ("spd", "psd", "symmetric"):
                    if self.prove(fact(kind, term), tries=3):
                        self._keep(fact(kind, term), term)
                        break

    def match(self) -> bool:
        prints = _Fingerprints(self.attempt.problem)
        if prints(self.goal.args[0]) != prints(self.goal.args[1]):
            return False
        partial = _PartialSums(self.terms, self.levels)
        first: dict[Hashable, Term] = {}
        shapes = {term.shape for term in self.goal.args}
        failures = 0
        for term in self._ordered():
            if term.shape not in shapes and not (term.shape and term.is_square):
                continue
            twin = first.setdefault(prints(term), term)
            if twin is not term:
                found = [(fact("equal", twin, term), (twin, term))]
            else:
                found = list(self._against_sums(term, partial, prints))
            for item, subjects in found:
                if self.prove(item, subjects):
                    self._keep(item, *subjects)
                    self._note_inverse(item, subjects)
                elif (failures := failures + 1) > 8:
                    return False
        if self.goal in self.attempt.known.facts:
            return True
        for whole, nested in partial.completed():
            item = fact("equal", whole, nested)
            self.hidden |= dict.fromkeys(whole.args, -1)
            step = Step("lemma", item, whole.args)
            steps = self.attempt.solve(self.attempt.checker.lemma(step))
            if steps is not None and self.attempt.offer(step._replace(branches=(steps,))):
                # Whatever is known of the nested sum is needed too, though the goal lacks it.
                self._keep(item, whole, nested)
                for entry in self.about[nested]:
                    self._index(entry[0], entry[1] - {nested} | {whole})
        return self._conclude(partial)

    def _conclude(self, partial: "_PartialSums") -> bool:
        nested = [term for _, term in partial.completed()]
        if not nested:
            return self.prove(self.goal)
        leaves, _ = self._cone(self.goal, set())
        using = [f for leaf in leaves for f, _ in self.about[leaf]]
        extra = [term for leaf in leaves for _, terms in self.about[leaf] for term in terms]
        hidden = [t for t in dict.fromkeys(leaves + nested) if t in self.hidden]
        hidden += sorted({t for t in extra if t in self.levels} - set(hidden), key=self.terms.index)
        step = Step("lemma", self.goal, tuple(hidden), tuple(dict.fromkeys(using)))
        steps = self.attempt.solve(self.attempt.checker.lemma(step))
        return steps is not None and self.attempt.offer(step._replace(branches=(steps,)))

    def _note_inverse(self, item: Fact, subjects: tuple[Term, ...]) -> None:
        """PZ = I shows that both are invertible, so that later lemmas may invert them."""
        for term in subjects if item.args[1].op == "identity" else ():
            self.prove(fact("invertible", term), tries=1)

    def _against_sums(
        self, term: Term, partial: "_PartialSums", prints: "_Fingerprints"
    ) -> Iterator[tuple[Fact, tuple[Term, ...]]]:
        """A step of a recursion against the long sums of a closed form, cut off at that step."""
        sums = partial.up_to(self.levels[term])
        for nested in sums.values():
            if nested.shape == term.shape and prints(nested) == prints(term):
                yield fact("equal", term, nested), (term, nested)
                return
            if nested.shape == term.shape and term.is_square:
                if prints(term * nested) == prints(g.unit(term)):
                    yield fact("equal", term * nested, g.unit(term)), (term, nested)
                    return
        for side in self.goal.args if sums else ():
            if side.shape == term.shape and len(g.walk(side, skip=sums)) < 24:
                cut = g.substitute(side, sums)
                if cut is not side and prints(cut) == prints(term):
                    yield fact("equal", term, cut), (term, *sums.values())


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

    def completed(self) -> list[tuple[Term, Term]]:
        return [(whole, chain[-1][1]) for whole, chain in self._chains.items()]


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
