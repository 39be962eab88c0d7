"""Inverses and determinants. The hypotheses decide how each matrix is factored."""

from collections.abc import Sequence
from functools import cache, reduce
from typing import TYPE_CHECKING

from ..terms import graph as g
from ..terms.graph import Term
from .chains import (
    UNIT,
    Chain,
    Factor,
    Product,
    dense,
    inverted,
    joined,
    multiplied,
    transposed,
    unscaled,
)  # fmt: skip
from .kronecker import Axis, Pencil, pencil
from .scalars import Logarithm
from .steps import Step, need

if TYPE_CHECKING:
    from .planner import Planner

_LARGE_GRID = 150  # rows, from which a sum of Kronecker products is not worth forming


class Factorisations:
    def __init__(self, planner: "Planner", may_whiten: bool) -> None:
        self.planner, self.steps, self.has = planner, planner.steps, planner.has
        self.may_whiten, self.has_whitened = may_whiten, False
        self._factored: dict[Term, None] = {}
        self._root, self._axis = cache(self._plan_root), cache(self._plan_axis)

    def prepare(self, roots: Sequence[Term]) -> None:
        """Whitened sums go first, so that the products in these terms can reuse their parts."""
        inside = g.walk(*roots, skip=self.planner.settled)
        self._factored = {term.args[0]: None for term in inside if term.op in ("inv", "det")}
        for term in self._factored:
            if self._divisor_in(term):
                self._root(term)

    def inverse(self, term: Term) -> Product:
        planner = self.planner
        if term not in planner.settled:
            scalars, matrices = g.factors(term)
            match term.op:
                case "mul" if all(matrix.is_square for matrix in matrices):
                    parts = [planner.product(g.inv(matrix)) for matrix in reversed(matrices)]
                    return multiplied(parts, *map(g.inv, scalars))
                case "let":
                    return planner.product(g.inv(term.args[0]))
                case "inv":
                    return planner.product(term.args[0])
                case "transpose":
                    return planner.product(g.inv(term.args[0]).T)
                case "kron" if term.args[0].is_square and term.args[1].is_square:
                    return planner.product(g.kron(*map(g.inv, term.args)))
                case "power":
                    return planner.product(g.power(g.inv(term.args[0]), term.args[1]))
        if grid := self._pencil(term):
            axes = ((basis, values.rows) for basis, values in map(self._axis, grid.axes))
            basis = planner.products.kron(*axes)
            return unscaled(basis, self._reciprocals(self._eigenvalues(grid)), basis.T)
        if self.has("spd", term):
            root = inverted(self._root(term))
            return unscaled(*transposed(root), *root)
        if planner.is_diagonal(term):
            return unscaled(self._reciprocals(planner.diagonals.of(term)))
        return unscaled(Factor("lu", self._lu(term)))

    def log_det(self, term: Term) -> Logarithm:
        planner, make = self.planner, self.steps.make
        if grid := self._pencil(term):
            values = self._eigenvalues(grid)
            parts = [(UNIT, self._log_product(values))]
            for base in (axis.base for axis in grid.axes if axis.base.op != "identity"):
                parts.append((g.number(values.rows // planner.shape(base)[0]), self.log_det(base)))
            return planner.scalars.combined(parts)
        if self.has("spd", term):
            parts = []
            for factor in self._root(term):
                pivots = factor.step if factor.is_diagonal else self.steps.diagonal(factor.step)
                exponent = g.number(-2 if factor.is_inverted else 2)
                parts.append((exponent, Logarithm(None, make("log_product", pivots))))
            return planner.scalars.combined(parts)
        if planner.is_diagonal(term):
            return self._log_product(planner.diagonals.of(term))
        both = make("lu_slogdet", self._lu(term), shape=(2, 1))
        return Logarithm(make("entry", both, data=0), make("entry", both, data=1))

    def _log_product(self, column: Step) -> Logarithm:
        make = self.steps.make
        return Logarithm(make("sign_product", column), make("log_product", column))

    def _reciprocals(self, column: Step) -> Factor:
        return Factor("diagonal", self.steps.nonzero(column), is_inverted=True)

    def _lu(self, term: Term) -> Step:
        return need(self.steps.square("lu", self.planner.value(term), 2 / 3))

    # Definite matrices

    def _plan_root(self, term: Term) -> Chain:
        """Triangular or diagonal factors whose product R gives the definite matrix as RRᵀ.

        A sum RRᵀ + X may be taken as R(I + R⁻¹XR⁻ᵀ)Rᵀ, which is called whitening.
        """
        planner, steps = self.planner, self.steps
        if planner.is_diagonal(term):
            entries = planner.diagonals.of(term)
            return (Factor("diagonal", need(steps.like("positive_root", entries, entries))),)
        parts = {part: planner.product(part) for part in planner.summands(term)}
        # A summand that is an inverse is then never formed.
        inverses = [chain[:1] for _, chain in parts.values() if _is_inverse(chain)]
        outer = inverses[0] if inverses and (self.may_whiten or len(parts) == 1) else ()
        if not outer and (divisor := self._divisor_in(term)):
            outer = self._root(divisor)
            parts[divisor] = unscaled(*outer, *transposed(outer))
        self.has_whitened |= bool(outer) and len(parts) > 1
        inner = self._whitened(outer, [parts[part] for part in planner.summands(term)], term)
        return (*outer, Factor("lower", need(steps.square("cholesky", inner, 1 / 3))))

    def _divisor_in(self, term: Term) -> Term | None:
        """S, if the term is S + XᵀPX and the formula divides by S anyway.

        Whitening by S then keeps its condition number out of the sum, as in a sparse GP.
        """
        planner = self.planner
        parts = planner.summands(term)
        plain = [part for part in parts if len(g.factors(part)[1]) < 2]
        if not self.may_whiten or len(parts) < 2 or len(plain) != 1 or plain[0].op != "variable":
            return None
        is_dense = plain[0] in self._factored and not planner.is_diagonal(plain[0])
        return (
            plain[0] if is_dense and self.has("spd", plain[0]) and self.has("spd", term) else None
        )

    def _whitened(self, root: Chain, parts: Sequence[Product], like: Term) -> Step:
        undo = inverted(root)
        parts = [Product(scale, joined([undo, chain, transposed(undo)])) for scale, chain in parts]
        return self.planner.sum(parts, like)

    # Sums of Kronecker products

    def _pencil(self, term: Term) -> Pencil | None:
        planner = self.planner
        if planner.shape(term)[0] < _LARGE_GRID or planner.is_diagonal(term):
            return None
        return pencil(planner.structure, planner.summands(term))

    def _plan_axis(self, axis: Axis) -> tuple[Chain, Step]:
        """V and the diagonal of Λ, with VᵀCV = I and VᵀAV = Λ."""
        planner, steps, (base, other) = self.planner, self.steps, axis
        if base.op == "identity" and planner.is_diagonal(other):
            return (), planner.diagonals.of(other)
        root, n = () if base.op == "identity" else self._root(base), planner.shape(base)[0]
        matrix = self._whitened(root, [planner.product(other)], other)
        both = need(steps.make("eigh", matrix, shape=(n + 1, n), flops=10 * n**3))
        basis = (*transposed(inverted(root)), dense(need(steps.rows(both, 0, n))))
        return basis, steps.transpose(steps.rows(both, n, 1))

    def _eigenvalues(self, grid: Pencil) -> Step:
        planner, parts = self.planner, []
        for scale, matrices in grid.summands:
            columns = [
                planner.diagonals.of(g.unit(x)) if x is axis.base else self._axis(axis)[1]
                for axis, x in zip(grid.axes, matrices)
            ]
            is_negative, factor = planner.scalars.signed(scale)
            column = planner.products.scaled(factor, reduce(self.steps.kron, columns))
            parts.append((is_negative, column))
        return need(planner.products.total(parts))


def _is_inverse(chain: Chain) -> bool:
    """Whether it is L⁻ᵀL⁻¹."""
    is_pair = len(chain) == 2 and chain[0] == chain[1].T
    return is_pair and chain[0].kind == "lower" and chain[0].is_inverted
