"""What a refuted claim may have meant: a mended formula, or a hypothesis that was left out."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress

from ..errors import OutOfTime, check_time, time_limit
from ..terms import graph as g
from ..terms.evaluate import PRECISIONS, Evaluator, Point
from ..terms.facts import Fact, Problem
from ..terms.graph import Term
from ..terms.reals import REALS, precision
from ..terms.residues import RESIDUES
from ..terms.structure import Structure
from .domain import Finding, Sizes, is_met
from .edits import DERIVATIVES, Editor
from .omissions import other_hypotheses, usual_hypotheses
from .search import Search
from .variants import FAILURES, Edit, Variants

MOST_SUGGESTIONS = 3
MOST_FAILED_PROOFS = 6
MOST_WORK = 120_000  # in searches for counterexamples to candidates
SECONDS_FOR_A_PROOF = 2
LEFT_PENALTY = 1.3  # a slip on the left ranks below two of the commonest on the right
LEFT, RIGHT = 0, 1
Prover = Callable[[Problem], bool]


def suggestions(problem: Problem, is_proved: Prover) -> list[Fact]:
    """Proved equalities one or two edits away, best first; those found so far if time runs out."""
    found: dict[Fact, float] = {}
    if problem.goal.kind == "equal":
        with suppress(OutOfTime):
            _Repair(problem, _Judge(is_proved), found).run()
    return sorted(found, key=found.__getitem__)[:MOST_SUGGESTIONS]


class _Judge:
    """Spares the prover what a short search refutes, and gives up after a few failures."""

    def __init__(self, is_proved: Prover) -> None:
        self.is_proved, self.failures, self.work = is_proved, 0, 0

    def accepts(self, problem: Problem) -> bool:
        if self.failures >= MOST_FAILED_PROOFS or self.work > MOST_WORK:
            return False
        search = _searched(problem)
        self.work += search.domain.work + len(search.domain.terms)
        if search.counterexample or not search.instance:
            return False
        with suppress(OutOfTime), time_limit(SECONDS_FOR_A_PROOF):
            if self.is_proved(problem):
                return True
        check_time()
        self.failures += 1
        return False


class _Repair:
    def __init__(self, problem: Problem, judge: _Judge, found: dict[Fact, float]) -> None:
        self.problem, self.judge, self.found = problem, judge, found
        self.evaluators = _evaluators(problem)
        # Forms ignore the order of a sum and the place of a transpose.
        self.form = Structure(problem.hypotheses).form
        self.forms: set[tuple[int, Term]] = set()
        self.mended: list[list[tuple[float, set[Term]]]] = [[], []]  # costs and letters, by side

    def run(self) -> None:
        """The right side first. The dearer stages run only while they have something to add."""
        if not self.evaluators:
            return
        left, right = self._stages(LEFT), self._stages(RIGHT)

        def advance(stages: Iterator[None], unless: list[int], count: int) -> None:
            for _ in range(count):
                if not any(self.mended[side] for side in unless):
                    next(stages, None)

        advance(right, [], 2)
        advance(right, [RIGHT], 3)
        advance(left, [], 1)
        advance(left, [LEFT, RIGHT], 1)
        advance(right, [RIGHT], 2)
        advance(left, [LEFT, RIGHT], 5)

    def _stages(self, side: int) -> Iterator[None]:
        sides = self.problem.goal.args
        editor = Editor(self.problem, sides[1 - side])
        with precision(PRECISIONS[0]):
            variants = Variants(sides[side], sides[1 - side], self.evaluators)
        if self.mended[RIGHT]:
            variants.leave_binders()
        stages: list[Callable[[], list[Edit]]] = [
            lambda: variants.singles(editor.likely, in_groups=True),
            lambda: variants.singles(editor.plausible, in_groups=True) + variants.exchanges(),
            variants.independent_pairs,
            lambda: variants.singles(editor.remote, in_groups=False),
            variants.likely_pairs,
            lambda: variants.singles(editor.complements, in_groups=False),
            variants.independent_pairs,
        ]
        for stage in stages:
            with precision(PRECISIONS[0]):
                edits = stage()
            self._confirm(variants, edits, side)
            if side == LEFT and stage is stages[1]:
                variants.leave_binders()
            yield

    def _confirm(self, variants: Variants, edits: list[Edit], side: int) -> None:
        ranked, other = [], self.problem.goal.args[1 - side]
        for edit in sorted(edits, key=lambda edit: edit.cost)[:100]:
            with suppress(*FAILURES):
                built = variants.built(edit)
                new = self._renamed(built)
                is_borrowed = "part" in edit.kinds or new is not built
                is_copy = new is other or (is_borrowed and self.form(new) is self.form(other))
                if is_copy or self._is_contrived(new, variants.side, other):
                    continue
                if (penalty := self._penalty(new, other)) is not None:
                    growth = _length(new) - _length(variants.side)
                    ranked.append((edit.cost + penalty + 0.01 * max(growth, -growth / 4), new))
        mended = self.mended[side]
        given = [self._sides(item) for item in self.problem.hypotheses if item.kind == "equal"]
        for cost, new in sorted(ranked, key=lambda pair: pair[0]):
            letters = set(g.variables(new))
            rivals = [before for before, used in mended if used == letters]
            is_redundant = rivals and (rivals[1:] or side == LEFT or cost > rivals[0] + 0.15)
            if is_redundant or len(mended) == MOST_SUGGESTIONS - (side == LEFT):
                continue
            if (form := (side, self.form(new))) not in self.forms:
                self.forms.add(form)
                goal = Fact("equal", (other, new) if side == RIGHT else (new, other))
                if self._sides(goal) not in given and self.judge.accepts(
                    Problem(goal, self.problem.hypotheses)
                ):
                    self.found[goal] = cost + LEFT_PENALTY * (side == LEFT)
                    mended.append((cost, letters))

    def _sides(self, equality: Fact) -> set[Term]:
        # A² and A·A have different forms.
        def spelt_out(term: Term) -> Term:
            is_square = term.op == "power" and term.args[1] is g.number(2)
            return term.args[0] * term.args[0] if is_square else term

        return {self.form(spelt_out(side)) for side in equality.args}

    def _renamed(self, root: Term) -> Term:
        """An edited definition loses its name. In a long recursion it gets a primed one."""
        done = {term: term for term in g.walk(*self.problem.terms)}
        is_long = sum(term.op == "let" for term in g.walk(root, skip=done)) > 3

        def rule(term: Term) -> Term:
            if term.op != "let":
                return term
            return g.let(term.data + "'", *term.args) if is_long else term.args[0]

        return g.rewrite(root, rule, done)

    def _is_contrived(self, new: Term, old: Term, other: Term) -> bool:
        """Whether the edit cancels a part, brings in the other side or moves a derivative."""
        for term in g.walk(new, skip=set(g.walk(old))):
            if term is other and _length(other) > 2:
                return True
            if term.op in ("inv", "pinv") and term.args[0].op in ("inv", "pinv"):
                return True
            if term.op in DERIVATIVES and term.args[2].data != term.args[1].data[0]:
                return True
            if term.op in ("add", "mul") and term is not new and g.as_size(term) is None:
                for trivial in [g.zero(term.shape)] + [g.unit(term)] * term.is_square:
                    same = Fact("equal", (term, trivial))
                    with suppress(*FAILURES):
                        if all(at.holds(same) is not False for at in self.evaluators):
                            return True
        return False

    def _penalty(self, new: Term, other: Term) -> float | None:
        """None unless the sides now agree, and do so at some point at which they differed.

        A side that is defined less widely than before gets a penalty.
        """
        penalty, is_mended = 0.0, False
        for at in self.evaluators:
            try:
                if at.holds(Fact("equal", (new, other))) is False:
                    return None
                is_mended = is_mended or at.holds(self.problem.goal) is False
            except FAILURES:
                penalty = 0.3
        return penalty if is_mended else None


def _length(root: Term) -> int:
    """The number of operations and letters as printed."""
    lengths: dict[Term, int] = {}
    for term in g.walk(root):
        lengths[term] = 1 + (term.op != "let") * sum(lengths[arg] for arg in term.args)
    return lengths[root]


def _evaluators(problem: Problem) -> list[Evaluator]:
    """At points as generic as can be found, with those that break the claim first."""
    search = Search(problem, shrink=False)
    domain, sampler = search.domain, search.sampler
    points: dict[Finding, list[Point]] = {finding: [] for finding in Finding}
    for sizes in itertools.islice(_generic_sizes(search), 40):
        for style in ("generic", "generic", "positive", "near_identity"):
            if point := sampler.point(sizes, style):
                points[finding := domain.judge(point)].append(point)
                if finding is not Finding.OUTSIDE:
                    break
        if len(points[Finding.BROKEN]) == 3 or domain.work > 20_000:
            break
    if not points[Finding.BROKEN]:
        search.thorough()
        if search.counterexample and domain.judge(search.counterexample) is Finding.BROKEN:
            points[Finding.BROKEN].append(search.counterexample)
    is_rational = domain.ops.isdisjoint(("function", "sqrtm", "pinv", "limit"))
    found = []
    for point in points[Finding.BROKEN] + points[Finding.UNBROKEN][:4]:
        for numbers in (RESIDUES, REALS)[not is_rational :]:
            with suppress(*FAILURES):
                at = Evaluator(point, numbers)
                at.values(problem.goal.args)
                found.append(at)
                break
    return found


def _generic_sizes(search: Search) -> Iterator[Sizes]:
    """Unequal both ways round, as a mended formula may exist only for tall or for wide matrices."""
    domain = search.domain
    yield from itertools.islice(search.generic_sizes(), 2)
    yield from filter(domain.admits, [dict.fromkeys(domain.names, 3)])
    for choices in [[2, 3, 4, 5]] * 30 + [[1, 2, 3]] * 10:
        if (sizes := domain.random_sizes(search.sampler.random, choices)) is not None:
            yield sizes


def missing(problem: Problem, is_proved: Prover) -> list[Fact]:
    """Hypotheses, any one of which makes the claim true. None is a stronger form of another."""
    found: list[Fact] = []
    with suppress(OutOfTime):
        search, judge = _searched(problem), _Judge(is_proved)
        at = search.counterexample and Evaluator(search.counterexample)
        for candidates in (usual_hypotheses, other_hypotheses):
            for item in dict.fromkeys(candidates(search.domain)) if not found else ():
                check_time()
                known = (*problem.hypotheses, item)
                if (at and is_met(item, at)) or any(map(Structure(known).holds, found)):
                    continue
                if judge.accepts(Problem(problem.goal, known)) and not _is_drastic(known):
                    found.append(item)
                if len(found) == MOST_SUGGESTIONS:
                    break
    return found


def _is_drastic(known: tuple[Fact, ...]) -> bool:
    """Whether the last hypothesis leaves a matrix no value but I, as orthogonal and spd do."""
    squares = [x for x in g.variables(*known[-1].args) if x.shape and x.is_square]
    claims = (Problem(Fact("equal", (x, g.unit(x))), known) for x in squares)
    return not all(_searched(claim).counterexample for claim in claims)


def _searched(problem: Problem) -> Search:
    """After a short search."""
    search = Search(problem, shrink=False)
    search.quick()
    search.hunt(1500)
    return search
