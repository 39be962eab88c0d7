"""Relations between determinants.

Multiplying by an invertible matrix, and Sylvester's det(I + UV) = det(I + VU), change a
determinant by a known factor. Each determinant's matrix is moved about in these two ways until it
meets another's, or itself, or a multiple of the identity.
"""

import heapq
from collections.abc import Iterator
from itertools import combinations, count, permutations
from os.path import commonprefix

from ..kernel.field import UNITY
from ..kernel.proof import Step
from ..kernel.rules import exchange_rule, product_rule, sylvester_rule
from ..kernel.words import Poly, minus, rank, scaled
from ..terms import graph as g
from ..terms.facts import fact
from ..terms.graph import Term
from ..terms.sizes import Size
from ..terms.structure import SPD
from .attempt import Attempt, Steps

Key = tuple[Size, frozenset[object]]
_SOLVED, _INVERSE = -1, -2  # where a path can end, beside the index of another determinant


def relate(attempt: Attempt, is_bold: bool = False) -> bool:
    """`is_bold` first brings in every inverse that a move could use."""
    found = False
    for _ in range(3):
        matrices = [a.term.args[0] for a in attempt.algebra.scalars.atoms if a.kind == "det"]
        if not matrices:
            return found
        variables = [x for x in g.walk(*matrices) if x.op in ("variable", "sqrtm")]
        attempt.name_inverses(
            x for x in variables if is_bold or attempt.known.structure.has("invertible", x)
        )
        if is_bold:
            attempt.name_inverses(part for x in matrices for part, _ in _splits(x))
            attempt.name_inverses(matrices)
        attempt.settle()
        steps = [step for step in _Paths(attempt).meetings(matrices) if attempt.is_first(step)]
        if not sum(map(attempt.offer, steps)):
            break
        found = True
        goal = attempt.problem.goal
        if goal.kind == "equal" and attempt.step("algebra", goal):
            break
    return found


def exchange_columns(attempt: Attempt) -> bool:
    """Bring the blocks of a determinant onto the diagonal, where they can be pivots."""
    found = False
    for x in [t.args[0] for t in attempt.terms if t.op == "det"]:
        grid = g.unnamed(x)
        if grid.op == "block" and (grid.data, len(grid.args)) == (2, 4) and grid.args[1].is_square:
            sizes = g.zero((grid.args[0].cols, grid.args[1].cols))
            sign = exchange_rule(sizes)
            pair = x, sign.args[0].args[0]
            if attempt.step("exchange", sign, sizes):
                found |= attempt.step("det_product", product_rule(*pair), *pair)
    return found


def find_zeros(attempt: Attempt) -> bool:
    """A matrix is singular if it passes through a smaller size, or annihilates one of full rank."""
    structure, found = attempt.known.structure, False
    letters = [side for t in attempt.terms if t.op == "variable" and t.shape for side in (t, t.T)]
    frames = [x for x in letters if structure.has("full_column_rank", x)][:8]
    for term in [t for t in attempt.terms if t.op == "det"]:
        (x,), zero = term.args, fact("equal", term, g.number(0))
        if not structure.has("invertible", x):
            found |= attempt.step("narrow", zero, x) or attempt.step(
                "narrow", zero, attempt.known.tidy(x)
            )
            found |= any(attempt.step("deficient", zero, y) for y in frames if y.rows is x.rows)
    return found


def _splits(matrix: Term) -> Iterator[tuple[Term, Term]]:
    """A sum as one of its products and all the rest."""
    parts = g.summands(g.unnamed(matrix))
    for i, part in enumerate(parts if 1 < len(parts) < 6 else ()):
        if g.factors(g.unnamed(part))[1][1:]:
            yield g.add(*parts[:i], *parts[i + 1 :]), g.unnamed(part)


def _cost(poly: Poly) -> int:
    return sum(len(word) + 2 for word in poly)


class _Paths:
    def __init__(self, attempt: Attempt) -> None:
        self.algebra = algebra = attempt.algebra
        self.limit = 40 if attempt.thorough else 12
        self.wants_sign = attempt.problem.goal.kind != "equal"
        self.units: list[tuple[Poly, Size, Poly]] = []
        for poly, n, inverse in algebra.inverses:
            for turn in (algebra.reduce, algebra.transpose):
                unit = turn(poly), n, turn(inverse)
                if unit not in self.units and _cost(poly) < 60 and poly.keys() != {""}:
                    self.units.append(unit)

    def meetings(self, matrices: list[Term]) -> list[Step]:
        seen: dict[Key, tuple[int, Steps]] = {}
        found: list[Step] = []
        starts = [(self.algebra.value(x), x.rows) for x in matrices]
        for i, start in enumerate(starts):
            seen.setdefault(self._key(*start), (i, ()))
        for x, y in permutations([x for x in matrices if x.op == "add"][:4], 2):
            if x.shape == y.shape and self._key(self.algebra.value(x * y), x.rows) in seen:
                found.append(Step("det_product", product_rule(x, y), (x, y)))
        serial = count()
        for i, (poly, n) in enumerate(starts):
            heap: list[tuple[int, int, Poly, Size, Steps]] = [(0, 0, poly, n, ())]
            met = set()
            for _ in range(self.limit if len(poly) > 1 else 1):
                if not heap:
                    break
                _, _, poly, n, path = heapq.heappop(heap)
                for new, size, steps in self._moves(poly, n, None if path else matrices[i]):
                    core = self._core(new, size)
                    is_trivial = len(core) < 2 and (len(poly) > 1 or core.keys() <= {""})
                    is_trivial |= self.wants_sign and self.algebra.flags(core, size) & SPD == SPD
                    key = self._key(core, size)
                    if is_trivial or key in seen:
                        # Meeting its own inverse tells little, so the search goes on.
                        end = _INVERSE if new.keys() == {""} and len(steps) == 1 else _SOLVED
                        owner, other = (end, ()) if is_trivial else seen[key]
                        is_loop = owner == i and not path and not other and core != poly
                        if (owner != i or is_loop) and owner not in met:
                            met.add(owner)
                            found += [*path, *steps, *other]
                    elif _cost(core) <= _cost(starts[i][0]) + 12 and len(poly) > 1:
                        seen[key] = i, path + steps
                        heapq.heappush(heap, (_cost(core), next(serial), core, size, path + steps))
                if _SOLVED in met:
                    break
        return found

    def _core(self, poly: Poly, n: Size) -> Poly:
        while len(poly) > 1 and (pieces := self.algebra.square_factors(poly, n))[1:]:
            poly = max(pieces, key=len)
        return poly

    def _key(self, poly: Poly, n: Size) -> Key:
        sides = [poly, self.algebra.transpose(poly)]
        side = min(sides, key=lambda p: sorted(map(rank, p)))
        return n, frozenset(scaled(side, UNITY / side[min(side)]).items() if side else ())

    def _moves(
        self, poly: Poly, n: Size, source: Term | None
    ) -> Iterator[tuple[Poly, Size, Steps]]:
        algebra, shape = self.algebra, (n, n)
        x = algebra.term(poly, shape)
        for unit, size, _ in self.units:
            for is_left in (True, False) if size is n else ():
                new = algebra.multiply(unit, poly) if is_left else algebra.multiply(poly, unit)
                if len(new) <= len(poly) + 1:
                    pair = (algebra.term(unit, shape), x)[:: 1 if is_left else -1]
                    yield new, n, (Step("det_product", product_rule(*pair), pair),)
        for main, u, v in self._updates(poly, n, source):
            if inverse := self._inverse(main, n):
                u = algebra.term(inverse, shape) * u
                pair = algebra.term(main, shape), g.unit(u) + u * v
                steps = (
                    Step("det_product", product_rule(*pair), pair),
                    Step("sylvester", sylvester_rule(u, v), (u, v)),
                )
                yield algebra.value(g.unit(v) + v * u), v.rows, steps

    def _inverse(self, poly: Poly, n: Size) -> Poly | None:
        algebra = self.algebra
        if poly.keys() == {""}:
            return {"": 1 / poly[""]} if algebra.scalars.is_nonzero(poly[""]) else None
        for unit, size, inverse in self.units:
            if size is n and (c := algebra.ratio(poly, unit)) and algebra.scalars.is_nonzero(c):
                return scaled(inverse, 1 / c)
        pieces = [self._inverse(p, n) for p in algebra.square_factors(poly, n) if p is not poly]
        return (
            algebra.multiply(pieces[1], pieces[0]) if pieces and pieces[0] and pieces[1] else None
        )

    def _updates(
        self, poly: Poly, n: Size, source: Term | None
    ) -> Iterator[tuple[Poly, Term, Term]]:
        """Ways to write a matrix as M + UV."""
        algebra = self.algebra
        for main, product in _splits(source) if source else ():
            scalars, matrices = g.factors(product)
            for i in range(1, len(matrices)):
                yield algebra.value(main), g.mul(*scalars, *matrices[:i]), g.mul(*matrices[i:])
        for size in range(1, len(poly)) if len(poly) < 7 else (1, len(poly) - 1):
            for words in combinations(poly, size):
                rest = {word: poly[word] for word in words}
                for side in (rest, algebra.flipped(rest)):
                    prefix = commonprefix(list(side))
                    for i in range(1, len(prefix) + (size > 1)):
                        middle = algebra.shape(prefix[:i])[1]
                        u = algebra.term({prefix[:i]: UNITY}, (n, middle))
                        v = algebra.term({w[i:]: c for w, c in side.items()}, (middle, n))
                        yield (
                            (minus(poly, rest), u, v)
                            if side is rest
                            else (minus(poly, rest), v.T, u.T)
                        )
