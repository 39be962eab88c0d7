"""Polynomials in a column x, taken apart: their Gaussian means, and the matrix of a linear one.

A monomial is a product of strands. A strand is a matrix free of x with two ends, and each end is
plugged into a copy of x, or is a side of the whole monomial, or has size 1 and is left open.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from ..errors import Unsupported, check_time
from . import graph as g
from .graph import Term
from .sizes import ONE

PLUGGED, OPEN, ROWS, COLS = "plugged", "open", "rows", "cols"
_MOST_MONOMIALS, _HIGHEST_DEGREE = 4096, 10


class Strand(NamedTuple):
    left: str
    matrix: Term
    right: str

    @property
    def flipped(self) -> "Strand":
        return Strand(self.right, self.matrix.T, self.left)

    def join(self, other: "Strand", *between: Term) -> "Strand":
        return Strand(self.left, g.mul(self.matrix, *between, other.matrix), other.right)


Monomial = list[Strand]


def _renamed(monomial: Monomial, names: dict[str, str]) -> Monomial:
    return [Strand(names.get(a, a), matrix, names.get(b, b)) for a, matrix, b in monomial]


def _ending(monomial: Monomial, end: str) -> tuple[Strand, Monomial]:
    """A strand with this end, turned so that it is on the right, and the other strands."""
    i = next(i for i, strand in enumerate(monomial) if end in (strand.left, strand.right))
    strand = monomial[i]
    return strand if strand.right == end else strand.flipped, monomial[:i] + monomial[i + 1 :]


def _degree(monomial: Monomial) -> int:
    return sum((strand.left == PLUGGED) + (strand.right == PLUGGED) for strand in monomial)


def _connected(monomial: Monomial, first: str, second: str, *between: Term) -> Monomial:
    """Sum over an index that two ends share."""
    strand, rest = _ending(monomial, first)
    if strand.left == second:
        return [*rest, Strand(OPEN, g.as_matrix(g.trace(g.mul(strand.matrix, *between))), OPEN)]
    other, rest = _ending(rest, second)
    return [*rest, strand.join(other.flipped, *between)]


def _times(left: list[Monomial], right: list[Monomial], are_matrices: bool) -> list[Monomial]:
    if len(left) * len(right) > _MOST_MONOMIALS:
        raise Unsupported(f"a polynomial with more than {_MOST_MONOMIALS} monomials")
    if not are_matrices:
        return [a + b for a, b in product(left, right)]
    return [
        _connected(_renamed(a, {COLS: "a"}) + _renamed(b, {ROWS: "b"}), "a", "b")
        for a, b in product(left, right)
    ]


def _expand(root: Term, x: Term) -> list[Monomial]:
    moving = g.dependents({x}, root)
    done: dict[Term, list[Monomial]] = {}

    def of(term: Term) -> list[Monomial]:
        check_time()
        if term not in moving:
            ends = (ROWS, COLS) if term.shape else (OPEN, OPEN)
            return [[Strand(ends[0], g.as_matrix(term), ends[1])]]
        if term not in done:
            done[term] = expanded(term)
        return done[term]

    def expanded(term: Term) -> list[Monomial]:
        match term.op:
            case _ if term is x:
                column = [Strand(ROWS, g.unit(x), PLUGGED), Strand(OPEN, g.identity(ONE), COLS)]
                return [column if x.shape else [Strand(OPEN, g.identity(ONE), PLUGGED)]]
            case "add" | "let":
                return [monomial for arg in term.args for monomial in of(arg)]
            case "block":
                return _expand(g.embedded(term), x)
            case "hadamard" if term.cols is ONE and sum(arg in moving for arg in term.args) == 1:
                *fixed, varied = sorted(term.args, key=moving.__contains__)
                return _times(of(g.diagonal(g.hadamard(*fixed))), of(varied), True)
            case "transpose":
                return [_renamed(m, {ROWS: COLS, COLS: ROWS}) for m in of(term.args[0])]
            case "trace" | "scalar":
                return [_connected(m, COLS, ROWS) for m in of(term.args[0])]
            case "mul" | "power":
                parts = term.args
                if term.op == "power":
                    count = g.as_size(parts[1])
                    if count is None or not 0 < (count.number or 0) <= _HIGHEST_DEGREE:
                        raise Unsupported(f"{term} is not a polynomial of low degree in {x}")
                    parts = parts[:1] * count.at({})
                total = of(parts[0])
                for before, part in zip(parts, parts[1:]):  # noqa: RUF007
                    total = _times(total, of(part), bool(before.shape))
                return total
        raise Unsupported(f"{term} is not a polynomial in {x} built from sums and products")

    for term in g.walk(root):
        if term.op == "let":  # inner names first, so that a long recursion needs no deep stack
            of(term)
    return of(root)


def _closed(monomial: Monomial, is_matrix: bool) -> Term:
    scalars = [
        g.scalar(strand.matrix)
        for strand in monomial
        if strand.left == strand.right == OPEN and strand.matrix.op != "identity"
    ]
    if not is_matrix:
        return g.mul(*scalars)
    strand = _ending(monomial, ROWS)[0].flipped
    if strand.right != COLS:
        strand = strand.join(_ending(monomial, COLS)[0])
    return g.mul(*scalars, strand.matrix)


def _pairings(monomial: Monomial, mean: Term, cov: Term) -> Iterator[Monomial]:
    """Isserlis' theorem: each copy of x is its mean, or is paired with another through cov."""
    check_time()
    if not _degree(monomial):
        yield monomial
        return
    strand, rest = _ending(monomial, PLUGGED)
    if mean.op != "zero":
        yield from _pairings([*rest, Strand(strand.left, strand.matrix * mean, OPEN)], mean, cov)
    marked = [*rest, strand._replace(right="a")]
    for i, other in enumerate(marked):
        for turned in (other, other.flipped):
            if turned.right == PLUGGED:
                both = [*marked[:i], turned._replace(right="b"), *marked[i + 1 :]]
                yield from _pairings(_connected(both, "a", "b", cov), mean, cov)


def _linear(term: Term, moving: set[Term]) -> Term | None:
    """The term as an operation that is linear in the arguments that move, if it can be."""
    if term.op in ("add", "let", "transpose", "trace", "scalar", "vec", "block"):
        return term
    if sum(arg in moving for arg in term.args) == 1:
        return term if term.op in ("mul", "kron", "hadamard") else None
    if term.op in ("kron", "hadamard") and term.cols is ONE and len(term.args) == 2:
        outer = term.args[1] * term.args[0].T
        if term.op == "kron":
            return g.vec(outer)
        return g.hadamard(outer, g.unit(outer)) * g.ones(term.rows)
    return None


def gaussian_mean(body: Term, x: Term, mean: Term, cov: Term) -> Term:
    moving = g.dependents({x}, body)
    has_no_strands = any(term.op in ("kron", "vec", "hadamard") for term in moving)
    if has_no_strands and (linear := _linear(body, moving)):
        return g.rebuild(linear, [gaussian_mean(arg, x, mean, cov) for arg in linear.args])
    if not moving:
        return body
    monomials = _expand(body, x)
    if max(map(_degree, monomials)) > _HIGHEST_DEGREE:
        raise Unsupported(f"a Gaussian moment of degree above {_HIGHEST_DEGREE}")
    pairings = (p for m in monomials for p in _pairings(m, g.as_matrix(mean), g.as_matrix(cov)))
    return g.add(g.zero(body.shape), *(_closed(p, bool(body.shape)) for p in pairings))


def linear_map(column: Term, x: Term) -> Term:
    """The matrix M of a column M·x, however x is placed in it."""
    monomials = [_renamed(m, {COLS: OPEN, PLUGGED: COLS}) for m in _expand(column, x) if _degree(m)]
    return g.add(g.zero((column.rows, x.rows)), *(_closed(m, True) for m in monomials))
