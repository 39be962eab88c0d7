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
from .edits import Editor
from .omissions import other_hypotheses, usual_hypotheses
from .search import Search
from .taste import Critic, folded, length, literal
from .variants import FAILURES, Edit, Variants

MOST_SUGGESTIONS = 3
MOST_FAILED_PROOFS = 6
MOST_WORK = 120_000  # in searches for counterexamples to candidates
SECONDS_FOR_A_PROOF = 2
LEFT_PENALTY = 1.3  # a slip on the left ranks below two of the commonest on the right
DEAREST_ON_THE_LEFT = 2.5  # beyond two common slips, it would be another claim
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
        try:
            with time_limit(SECONDS_FOR_A_PROOF):
                if self.is_proved(problem):
                    return True
        except OutOfTime:
            check_time()
            self.failures += MOST_FAILED_PROOFS // 2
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
        advance(left, [LEFT, RIGHT], 3)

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
            lambda: variants.singles(editor.unseen, in_groups=False),
            variants.independent_pairs,
        ]
        for stage in stages:
            with precision(PRECISIONS[0]):
                edits = stage()
            self._confirm(self._ranked(variants, edits, side), side)
            if side == LEFT and stage is stages[1]:
                variants.leave_binders()
            yield

    def _ranked(self, variants: Variants, edits: list[Edit], side: int) -> list[tuple[float, Term]]:
        """The edited sides that are worth a proof, each with its cost, the cheapest first."""
        old, other = variants.side, self.problem.goal.args[1 - side]
        critic, ranked = Critic(old, other, self.evaluators), []
        is_second = side == LEFT and self.mended[RIGHT]
        edits = [edit for edit in edits if side == RIGHT or edit.cost < DEAREST_ON_THE_LEFT]
        for edit in sorted(edits, key=lambda edit: edit.cost)[:100]:
            with suppress(*FAILURES):
                built = variants.built(edit)
                renamed = self._renamed(built)
                new = folded(renamed, old)
                growth = length(new) - length(old)
                if (edit.is_borrowed or renamed is not built) and self.form(new) is self.form(
                    other
                ):
                    continue
                if is_second and variants.root in edit.changes and growth > 0:
                    continue  # it only does to the whole left what was undone on the right
                penalty = self._penalty(new, other)
                if penalty is not None and not critic.objects_to(new, edit.is_borrowed):
                    ranked.append((edit.cost + penalty + 0.01 * max(growth, -growth / 4), new))
        return sorted(ranked, key=lambda pair: pair[0])

    def _confirm(self, ranked: list[tuple[float, Term]], side: int) -> None:
        other = self.problem.goal.args[1 - side]
        mended = self.mended[side]
        given = [self._sides(item) for item in self.problem.hypotheses if item.kind == "equal"]
        for cost, new in ranked:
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
        return {self.form(literal(side)) for side in equality.args}

    def _renamed(self, root: Term) -> Term:
        """An edited definition loses its name. In a long recursion it gets a primed one."""
        done = {term: term for term in g.walk(*self.problem.terms)}
        is_long = sum(term.op == "let" for term in g.walk(root, skip=done)) > 3

        def rule(term: Term) -> Term:
            if term.op != "let":
                return term
            return g.let(term.data + "'", *term.args) if is_long else term.args[0]

        return g.rewrite(root, rule, done)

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
        broken = points[Finding.BROKEN]
        if len(broken) >= (6 if all(map(_is_level, broken)) else 3) or domain.work > 20_000:
            break
    if not points[Finding.BROKEN]:
        search.thorough()
        if search.counterexample and domain.judge(search.counterexample) is Finding.BROKEN:
            points[Finding.BROKEN].append(search.counterexample)
    is_rational = domain.ops.isdisjoint(("function", "sqrtm", "pinv", "limit"))
    found = []
    for point in sorted(points[Finding.BROKEN], key=_blindness) + points[Finding.UNBROKEN][:4]:
        for numbers in (RESIDUES, REALS)[not is_rational :]:
            with suppress(*FAILURES):
                at = Evaluator(point, numbers)
                at.values(problem.goal.args)
                found.append(at)
                break
    return found


def _is_level(point: Point) -> bool:
    """At equal sizes an oblong matrix is invertible, and too many edits would seem to fit."""
    return len(point.sizes) > len(set(point.sizes.values())) == 1


def _blindness(point: Point) -> tuple[bool, int]:
    """A determinant of even size hides a sign."""
    return _is_level(point), sum(size % 2 == 0 for size in point.sizes.values())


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
                claim = Problem(problem.goal, known)
                if (
                    not _restates(item, problem.goal)
                    and judge.accepts(claim)
                    and not _is_drastic(claim)
                ):
                    found.append(item)
                if len(found) == MOST_SUGGESTIONS:
                    break
    return found


def _restates(item: Fact, goal: Fact) -> bool:
    return {*map(literal, item.args)} == {*map(literal, goal.args)}


def _is_drastic(problem: Problem) -> bool:
    """Whether the last hypothesis leaves a matrix no value but 0 or I, as orthogonal and spd do."""
    defined = [Fact("equal", (side, side)) for side in problem.goal.args]
    squares = [x for x in g.variables(*problem.hypotheses[-1].args) if x.shape and x.is_square]
    goals = (Fact("equal", (x, value)) for x in squares for value in (g.unit(x), g.zero(x.shape)))
    claims = (Problem(goal, (*problem.hypotheses, *defined)) for goal in goals)
    return not all(_searched(claim).counterexample for claim in claims)


def _searched(problem: Problem) -> Search:
    """After a short search."""
    search = Search(problem, shrink=False)
    search.quick()
    search.hunt(1500)
    return search
