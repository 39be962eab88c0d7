"""Points that meet the hypotheses: drawn variable by variable, then moved onto each constraint."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache, partial
from random import Random

from flint import fmpq, fmpq_mat

from ..terms import graph as g
from ..terms.arithmetic import Diverges, Undecided, Undefined, Value
from ..terms.evaluate import Evaluator, Point
from ..terms.facts import PROPERTIES, Fact
from ..terms.graph import Term
from ..terms.reals import entries, eye, rational
from ..terms.sizes import ONE
from . import draws
from . import equations as eq
from .domain import SYMMETRIC, Domain, Sizes, is_met
from .equations import Values

TRIES = 10  # moves for one constraint


class Sampler:
    def __init__(self, domain: Domain, random: Random) -> None:
        self.domain, self.random = domain, random
        self.variables_of = cache(lambda item: g.variables(*item.args))
        # The moves that have met each constraint so far, which are the likeliest to do so again.
        self.successes: dict[Fact, list[str]] = {}

    def value(self, like: Term, traits: Collection[str], sizes: Sizes, style: str) -> Value:
        """Besides those of `draws`, the style may be "mixed" or "scaled"."""
        random, scale = self.random, fmpq(1)
        if style == "scaled" or (style == "mixed" and random.random() < 0.25):
            scale = random.choice(draws.SCALES)
            if self.domain.constants and random.random() < 0.3:
                constant = rational(random.choice(self.domain.constants))
                scale = random.choice([constant, 1 / constant, constant + 1, constant * scale])
        if style in ("mixed", "scaled"):
            style = random.choice(draws.STYLES + ("generic", "small") * 3)
            scale *= random.choice((1, 1, -1))
        shape = self.domain.shape(like, sizes)
        self.domain.work += 2 + shape[0] * shape[1] // 8
        return eq.shaped(like, draws.draw(random, shape, traits, style, scale))

    def values(self, variables: Iterable[Term], sizes: Sizes, style: str) -> Values:
        return {x: self.value(x, self.domain.traits[x], sizes, style) for x in variables}

    def point(self, sizes: Sizes, style: str, wishes: Iterable[Fact] = ()) -> Point | None:
        values = self.values(self.domain.variables, sizes, style)
        return self.mended(Point(sizes, values), style, wishes)

    def mended(
        self, point: Point, style: str, wishes: Iterable[Fact] = (), frozen: Collection[Term] = ()
    ) -> Point | None:
        """A point nearby that meets the constraints, and some further facts, if one is found."""
        wanted = [*self.domain.constraints, *wishes]
        if not wanted:
            return point
        attempt = _Attempt(self, point, style, frozen)
        if all(is_met(item, attempt.at) for item in wanted):
            return point
        if len(wanted) > 30:
            return None
        self.random.shuffle(wanted)
        if self.random.random() < 0.8:  # those that leave the least choice go first
            wanted.sort(key=lambda item: len(self.variables_of(item)) + (item.kind != "equal") / 2)
        return attempt.at.point if all(map(attempt.meet, wanted)) else None


class _Attempt:
    """A point on its way to meeting the constraints, one after another."""

    def __init__(self, sampler: Sampler, point: Point, style: str, frozen: Collection[Term]):
        self.sampler, self.domain, self.random = sampler, sampler.domain, sampler.random
        self.style, self.frozen, self.sizes = style, frozen, point.sizes
        self.at = self.domain.evaluator(point)
        self.met: list[Fact] = []
        self.bases: dict[tuple[int, bool], fmpq_mat] = {}
        self.columns_taken: dict[int, int] = {}

    def meet(self, item: Fact) -> bool:
        self.met.append(item)
        if is_met(item, self.at):
            return True
        random = self.random
        free = [x for x in self.sampler.variables_of(item) if x not in self.frozen]
        moves = ["redraw", "isolate", "linear"]
        if item.kind == "equal":
            moves += ["linear", "descend"] + ["factor"] * any(map(_gram_factor, item.args))
            moves += ["line"] * (item.args[0].rows is ONE or len(free) == 1)
            moves += ["spectrum"] * (len(free) == 1 or len(self.met) > 1)
        successes = self.sampler.successes.setdefault(item, [])
        first = ["factor" if "factor" in moves else "isolate"]
        for i in range(TRIES if free else 0):
            name = random.choice(moves + successes[-12:] if i or successes else first)
            with suppress(Undefined, Undecided, Diverges):
                if i % 2 and len(free) > 1:  # the other variables may be what stands in the way
                    self.accept(self.redraw(item, free), self.met[:-1])
                if self.accept(getattr(self, name)(item, free), self.met[::-1]):
                    successes += [name] * (name not in ("redraw", "descend"))
                    return True
        return is_met(item, self.at)

    def moved(self, change: Values) -> Evaluator:
        return self.domain.evaluator(Point(self.sizes, {**self.at.point.values, **change}))

    def accept(self, change: Values, facts: list[Fact]) -> bool:
        if not change:
            return False
        at = self.moved(change)
        traits = (
            Fact(kind, (x,))
            for x in change
            for kind in sorted(self.domain.traits[x] & {*PROPERTIES})
        )
        if all(is_met(item, at) for item in (*facts[:1], *traits, *facts[1:])):
            self.at = at
            return True
        return False

    def some(self, free: list[Term]) -> list[Term]:
        return self.random.sample(free, self.random.randint(1, len(free)))

    def target(self, item: Fact) -> Value:
        """A value of the fact's subject at which the fact holds."""
        kind = {"leq": "psd", "less": "spd"}.get(item.kind, item.kind)
        if kind == "equal":
            return self.at.value(g.zero(item.args[0].shape))
        style = self.style if self.random.random() < 0.6 else "mixed"
        return self.sampler.value(item.args[0], {kind}, self.sizes, style)

    def redraw(self, item: Fact, free: list[Term]) -> Values:
        if self.random.random() < 0.5:
            scale = self.random.choice(draws.SCALES[:5]) ** 2
            return {x: self.at.point.values[x] * scale for x in self.some(free)}
        return self.sampler.values(self.some(free), self.sizes, "mixed")

    def isolate(self, item: Fact, free: list[Term]) -> Values:
        return self._isolate(item.subject, self.target(item), free)

    def _isolate(self, term: Term, target: Value, free: list[Term]) -> Values:
        ordered = self.random.sample(free, len(free))
        for unknowns in [*([x] for x in ordered), free][:: -1 if _has_block(term) else 1]:
            if change := eq.isolated(term, target, unknowns, self.at):
                return change
        return {}

    def linear(self, item: Fact, free: list[Term]) -> Values:
        return self._solve({item.subject: self.target(item)}, free, self.at)

    def _solve(self, targets: Values, free: list[Term], at: Evaluator) -> Values:
        """Solve together with the equations met so far, in unknowns that keep all of it linear."""
        earlier = [item for item in self.met[:-1] if item.kind == "equal"]
        roots = [*targets, *(item.subject for item in earlier)]
        unknowns: list[Term] = []
        is_greedy = self.random.random() < 0.5
        for x in self.random.sample(free, len(free)):
            is_wanted = is_greedy or not unknowns
            is_rigid = "orthogonal" in self.domain.traits[x]
            if is_wanted and not is_rigid and eq.is_affine(roots, {x, *unknowns}):
                unknowns.append(x)
        if not unknowns:
            return {}
        for item in earlier:
            if not set(unknowns).isdisjoint(self.sampler.variables_of(item)):
                targets[item.subject] = self.target(item)
        return eq.linear_solution(self.domain, targets, unknowns, at, self.random)

    def basis(self, n: int, is_orthogonal: bool) -> fmpq_mat:
        """Mostly the same one, so that matrices built on it commute or are perpendicular."""
        if (n, is_orthogonal) not in self.bases or self.random.random() < 0.25:
            style = "generic" if self.style in ("mixed", "scaled") else self.style
            make = partial(draws.orthogonal, style=style) if is_orthogonal else draws.unimodular
            self.bases[n, is_orthogonal] = make(self.random, n)
        return self.bases[n, is_orthogonal]

    def factor(self, item: Fact, free: list[Term]) -> Values:
        """XᵀX = M holds at X = Q·√M, and XᵀX = YᵀY at X = Q·Y, where Q has orthonormal columns."""
        left, right = self.random.sample(item.args, 2)
        left, right = (left, right) if _gram_factor(left) else (right, left)
        x, y = _gram_factor(left), _gram_factor(right)
        assert x is not None
        y = y or g.sqrtm(g.as_matrix(right))
        rows, cols = x.rows.at(self.sizes), y.rows.at(self.sizes)
        n = max(rows, cols)
        start = self.columns_taken.get(n, 0) if self.random.random() < 0.8 else 0
        self.columns_taken[n] = start + cols
        basis = self.basis(n, is_orthogonal=True)
        isometry = draws.table(rows, cols, lambda i, j: basis[i, (start + j) % n])
        if y.op == "sqrtm" or self.random.random() < 0.3:
            target = isometry * eq.exact(self.at.value(y))
            inside = [v for v in free if v in g.variables(x)]
            if self.random.random() < 0.8 and (change := self._isolate(x, target, inside)):
                return change
            return self._solve({x: target}, inside, self.at)
        q = g.variable("", (x.rows, y.rows))
        return self._solve({x - q * y: fmpq_mat(rows, x.cols.at(self.sizes))}, free,
                           self.moved({q: isometry}))  # fmt: skip

    def line(self, item: Fact, free: list[Term]) -> Values:
        """Move along a line in one variable, to a rational root of the equation; then in all.

        From a point on a quadric, any line meets it again at a rational point.
        """
        random = self.random
        found = {x: self.at.point.values[x] for x in free}
        if random.random() < 0.3:
            found = {x: value * 0 for x, value in found.items()}
        first = [random.choice(free)], random.choice(["unit", "unit", "identity"])
        for moving, style in (first, (free, "generic")):
            steps = {x: self._direction(x, style) for x in moving}
            factors = self._factors(item, found, steps)
            roots = [-p[0] / p[1] for p, _ in factors if p.degree() == 1]
            if not roots:
                return {}
            root = random.choice([root for root in roots if root] or roots)
            found.update({x: found[x] + step * root for x, step in steps.items()})
        return found

    def _direction(self, x: Term, style: str) -> Value:
        traits = self.domain.traits[x]
        linear = traits & {"diagonal", "skew"} | ({"symmetric"} if traits & SYMMETRIC else set())
        return self.sampler.value(x, linear, self.sizes, style)

    def _factors(self, item: Fact, starts: Values, steps: Values) -> list[Value]:
        side = max(max(self.domain.shape(x, self.sizes)) for x in steps)
        if side > 6:
            raise Undecided
        self.domain.work += 30 + 6 * side**3
        return eq.common_factors(eq.on_line(item.subject, starts, steps, self.at))

    def spectrum(self, item: Fact, free: list[Term]) -> Values:
        """A polynomial equation in one matrix holds for whatever is similar to small solutions."""
        x, random = self.random.choice(free), self.random
        if not x.shape or not x.is_square:
            return {}
        n, traits = x.rows.at(self.sizes), self.domain.traits[x]
        factors = self._factors(item, {x: eye(n) * 0}, {x: eye(n)}) if n < 7 else []
        blocks = [eq.companion(p**k) for p, most in factors for k in range(1, most + 1)]
        blocks = blocks or [fmpq_mat([[root]]) for root in random.sample([0, 1, 0, 1, -1], 2)]
        core = eq.block_diagonal(random.choices(blocks, k=n), n)
        if "diagonal" in traits or self.style in ("small", "diagonal"):
            return {x: core}
        is_orthogonal = bool(traits & {"orthogonal", *SYMMETRIC}) or random.random() < 0.3
        basis = self.basis(n, is_orthogonal)
        return {x: basis * core * basis.inv()}

    def descend(self, item: Fact, free: list[Term]) -> Values:
        """Try small whole numbers entry by entry, keeping those that leave no larger a residual."""
        places = [(x, spots) for x in free for spots in self.domain.free_entries(x, self.sizes)]
        if len(places) > 9:
            return {}

        def residual(values: Values) -> Value:
            found = eq.exact(self.moved(values).value(item.subject))
            return sum(map(abs, entries(found)))

        best = self.sampler.values(free, self.sizes, "small")
        least = residual(best)
        for x, spots in self.random.choices(places, k=5 * len(places)):
            if not least:
                break
            new = eq.with_entry(eq.as_grid(best[x]), spots, self.random.choice((-1, 0, 1, 1, 2)))
            trial = {**best, x: eq.shaped(x, new)}
            with suppress(Undefined):
                if trial[x] != best[x] and (found := residual(trial)) <= least:
                    best, least = trial, found
        return best


def _has_block(term: Term) -> bool:
    return any(part.op == "block" for part in g.walk(term))


def _gram_factor(term: Term) -> Term | None:
    """X, if the term is XᵀX."""
    term = g.unnamed(term)
    term = g.unnamed(term.args[0]) if term.op == "scalar" else term
    scalars, matrices = g.factors(term)
    half = len(matrices) // 2
    left, right = matrices[:half], matrices[half:]
    if scalars or not half or len(left) != len(right):
        return None
    return g.mul(*right) if all(map(_are_transposes, left, right[::-1])) else None


def _are_transposes(a: Term, b: Term) -> bool:
    """SymPy transposes a block matrix block by block."""
    if a.op == b.op == "block":
        columns = [part for column in zip(*g.blocks(b)) for part in column]
        return (
            a.shape == b.T.shape
            and len(columns) == len(a.args)
            and all(map(_are_transposes, a.args, columns))
        )
    if a.op == b.op and a.op in ("mul", "add"):
        (c, left), (d, right) = g.factors(a), g.factors(b)
        left, right = (left, right[::-1]) if a.op == "mul" else (list(a.args), list(b.args))
        return c == d and len(left) == len(right) and all(map(_are_transposes, left, right))
    return a is b.T
