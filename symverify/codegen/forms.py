"""Picks, for given sizes, the cheapest stable form of a formula among those proved equal to it."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from ..errors import OutOfTime, Unsupported, time_limit
from ..prove.search import prove
from ..terms import graph as g
from ..terms.facts import RANKS, Fact, Problem, conditions
from ..terms.graph import Term
from ..terms.structure import Structure
from .algebra import Algebra
from .formula import Formula
from .planner import Planner
from .regions import landmarks
from .steps import CALL, cost
from .woodbury import Exchange, Split, inverted_sums, is_a_sum, splits

Form = tuple[Term, ...]

_PROOF_SECONDS = 10  # for a region. Most take milliseconds: a busy machine must not change the form
_SCALAR_KINDS = ("spd", "psd", "invertible")
_SQUARE_KINDS = (*_SCALAR_KINDS, "diagonal", "symmetric")
_IMPLIED = {
    "spd": ("psd", "invertible", "symmetric"),
    "psd": ("symmetric",),
    "diagonal": ("symmetric",),
}
_MOST_NODES = 400  # a wider region, such as one long sum, stays as it is written
_MOST_ROUNDS, _MOST_FORMS, _MOST_PROOFS = 6, 24, 4
_WORTH_CHANGING = 0.85  # the share of the written form's cost below which another is cheaper
_PRICE_OF_SAFETY = 2.5  # how many times the written form's cost a safer one may have


class Rating(NamedTuple):
    """Lower is better, and the order of the fields is that of their importance."""

    # A + UBV with a tall U tends to a singular matrix as A vanishes. Its partner does not.
    singular_limits: int
    # Terms that cancel exactly in one form cancel in floating point in the others.
    sums: int
    cost: float


class Forms:
    """The forms of one formula. Each region is searched and proved once, whatever its names."""

    def __init__(self, formula: Formula) -> None:
        self.formula = formula
        self._region = cache(_Region)

    def choose(
        self, sizes: Mapping[str, int], varying: Collection[Term], members: int
    ) -> tuple[list[Term], Structure]:
        """The results in their best form, and what is known of that form's parts."""
        formula, marks = self.formula, landmarks(self.formula.results)
        moving = g.dependents(varying, *formula.results)
        chosen = {term: term for term in formula.arguments if term.op == "variable"}
        learnt: dict[Term, list[str]] = {}

        @cache
        def kinds(term: Term) -> list[str]:
            return _kinds(formula.structure, term)

        @cache
        def best(region: _Region, moves: tuple[bool, ...]) -> tuple[Form, bool]:
            free = [leaf for leaf, is_moving in zip(region.leaves, moves) if is_moving]
            ranked = region.ranked(sizes, free, members)
            definite = [form for form in ranked if marks and region.structure.has("spd", form[0])]
            with time_limit(_PROOF_SECONDS):
                form = next(filter(region.is_proved, ranked))
                return form, any(map(region.is_proved, definite))

        def improved(roots: Sequence[Term]) -> tuple[list[Term], bool]:
            inside = g.walk(*roots, skip=chosen)
            edge = [arg for term in inside for arg in term.args if arg in chosen]
            leaves = list(dict.fromkeys(edge + [root for root in roots if root in chosen]))
            blanks = tuple(g.variable(f"x{i}", leaf.shape) for i, leaf in enumerate(leaves))
            facts = tuple(
                Fact(kind, (blank,))
                for leaf, blank in zip(leaves, blanks)
                for kind in learnt.get(leaf) or kinds(leaf)
            )
            region = self._region(_substituted(roots, dict(zip(leaves, blanks))), blanks, facts)
            form, is_definite = best(region, tuple(leaf in moving for leaf in leaves))
            values = {blank: chosen[leaf] for leaf, blank in zip(leaves, blanks)}
            return list(_substituted(form, values)), is_definite

        for mark in marks:
            (form,), is_definite = improved([mark.args[0] if mark.op == "let" else mark])
            chosen[mark] = g.let(mark.data, form) if mark.op == "let" else form
            if is_definite:
                learnt[mark] = ["spd", *["diagonal"] * ("diagonal" in kinds(mark))]
        results = improved(formula.results)[0] if formula.results else []
        if results == formula.results and not learnt:
            return results, formula.structure
        facts = [*formula.hypotheses, *conditions(*formula.results, *results)]
        for old, new in zip(formula.results, results):
            facts += [Fact(kind, (new,)) for kind in kinds(old) if new is not old]
        for mark in marks:
            if mark in learnt or chosen[mark] is not mark:
                facts += [Fact(kind, (chosen[mark],)) for kind in learnt.get(mark) or kinds(mark)]
        return results, Structure(facts)


def _kinds(structure: Structure, term: Term) -> list[str]:
    """The strongest properties that the term is known to have."""
    found: list[str] = []
    for kind in _SQUARE_KINDS if term.is_square else RANKS:
        is_implied = any(kind in _IMPLIED.get(stronger, ()) for stronger in found)
        if not is_implied and (term.shape or kind in _SCALAR_KINDS) and structure.has(kind, term):
            found.append(kind)
    return found


def _substituted(roots: Sequence[Term], values: dict[Term, Term]) -> Form:
    return tuple(g.rewrite(root, lambda term: term, values) for root in roots)


class _Region:
    def __init__(self, written: Form, leaves: Form, facts: tuple[Fact, ...]) -> None:
        self.written, self.leaves = written, leaves
        self.facts = (*facts, *conditions(*written))
        self.structure = Structure(self.facts)
        self.algebra = Algebra(self.structure)
        self._is_ensured = cache(self._ensure)
        self.is_proved, self._traded = cache(self._is_proved), cache(self._trade)

    def _is_proved(self, form: Form) -> bool:
        """Whether the form is defined wherever the written one is, and equal to it there."""
        if form == self.written:
            return True
        with suppress(OutOfTime):
            is_defined = all(map(self._is_ensured, conditions(*form)))
            return is_defined and all(map(self._are_equal, self.written, form))
        return False

    def _are_equal(self, a: Term, b: Term) -> bool:
        return a is b or prove(Problem(Fact("equal", (a, b)), self.facts)) is not None

    def _ensure(self, need: Fact) -> bool:
        """Inner conditions come first, so the subject of this one is known to be defined."""
        if need in self.facts or self.structure.holds(need):
            return True
        subject, used = need.subject, set(g.variables(need.subject))
        for kind, (other, *_) in self.facts:  # the subject may be one of these, in another form
            is_alike = (kind, other.shape) == (need.kind, subject.shape) and other.args
            if is_alike and set(g.variables(other)) == used and self._are_equal(other, subject):
                return True
        return prove(Problem(need, self.facts)) is not None

    def _trade(self, form: Form, split: Split) -> Form:
        with suppress(Unsupported):
            return tuple(map(Exchange(self.algebra, split), form))
        return form

    def ranked(self, sizes: Mapping[str, int], varying: Sequence[Term], members: int) -> list[Form]:
        """The written form and those that a few trades reach, best first."""
        if len(g.walk(*self.written)) > _MOST_NODES:
            return [self.written]
        tidy = tuple(map(self.algebra.tidy, self.written))

        @cache
        def splits_of(whole: Term) -> list[Split]:
            return list(splits(self.algebra, whole, sizes))

        def has_singular_limit(whole: Term) -> bool:
            widths = [split.b.rows.at(sizes) for split in splits_of(whole) if split.u]
            return 0 < sum(widths) < whole.rows.at(sizes)

        def rate(form: Form, tidied: Form) -> Rating:
            structure = Structure([*self.facts, *conditions(*form)])
            steps = Planner(structure, sizes, self.leaves, varying, members).plan(form)
            singular = sum(map(has_singular_limit, inverted_sums(tidied)))
            return Rating(singular, sum(map(is_a_sum, tidied)), cost(steps))

        if tidy == self.written and not inverted_sums(tidy):
            return [tidy]
        ratings, unexplored = {tidy: rate(tidy, tidy)}, [tidy]
        for _ in range(_MOST_ROUNDS):
            if not unexplored:
                break
            form = min(unexplored, key=ratings.__getitem__)
            unexplored.remove(form)
            for split in (split for whole in inverted_sums(form) for split in splits_of(whole)):
                if len(ratings) < _MOST_FORMS and (new := self._traded(form, split)) not in ratings:
                    ratings[new] = rate(new, new)
                    unexplored.append(new)
        own = ratings.get(self.written) or rate(self.written, tidy)
        ratings[self.written] = own._replace(cost=own.cost * _WORTH_CHANGING)
        ceiling = _PRICE_OF_SAFETY * own.cost + 20 * CALL
        forms = [form for form in ratings if ratings[form].cost <= ceiling]
        forms.sort(key=lambda form: (ratings[form], form != self.written))
        return list(dict.fromkeys([*forms[:_MOST_PROOFS], self.written]))
