"""Terms to steps, at fixed sizes: sums and products here, and the rest through three helpers."""

import math
from collections import Counter
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from functools import cache

from ..errors import Unsupported
from ..terms import graph as g
from ..terms.graph import Term
from ..terms.sizes import Size
from ..terms.structure import Structure
from .chains import Factor, Product, Summand, dense, multiplied, unscaled
from .diagonals import Diagonals
from .factorisations import Factorisations
from .products import Products
from .regions import landmarks
from .scalars import Scalars
from .steps import Step, Steps, need


class Planner:
    def __init__(
        self, structure: Structure, sizes: Mapping[str, int], arguments: Sequence[Term],
        varying: Container[Term] = (), members: int = 1, as_diagonal: Container[Term] = (),
        may_whiten: bool = True,
    ) -> None:  # fmt: skip
        """`varying` arguments hold a batch of `members`; those `as_diagonal` hold a column."""
        self.structure, self.has, self.sizes = structure, structure.has, sizes
        self.steps = Steps(members)
        self.products = Products(self.steps)
        self.inputs: dict[Term, Step] = {}
        self.settled: dict[Term, Step] = {}  # the terms that are used only through their values
        self._sums: dict[tuple[Hashable, Size], Factor] = {}
        for index, term in enumerate(arguments):
            shape = (self.shape(term)[0], 1) if term in as_diagonal else self.shape(term)
            step = self.inputs[term] = self.steps.make("argument", shape=shape, data=index)
            step.varies = term in varying
            step.is_symmetric = shape[0] == shape[1] and self.has("symmetric", term)
            if term.op == "variable" and not term.shape:
                self.settled[term] = step
        self.scalars, self.diagonals = Scalars(self), Diagonals(self, as_diagonal)
        self.factorisations = Factorisations(self, may_whiten)
        self._factors = cache(self._plan_factors)

    def plan(self, roots: Sequence[Term]) -> list[Step]:
        for term in landmarks(roots):
            if term.shape and self.is_diagonal(term):
                need(self.diagonals.of(term))
            self.factorisations.prepare([term])
            self.settled[term] = self._result(term)
        self.factorisations.prepare(roots)
        return [self._result(root) for root in roots]

    def _result(self, term: Term) -> Step:
        """What is symmetric comes out exactly so: a recursion can amplify the slightest skew."""
        step = self.value(term)
        if step.is_symmetric or step.rows < 2 or not self.has("symmetric", term):
            return step
        if step.op == "matmul":
            return need(self.steps.matmul(step.args[0], step.args[1], is_symmetric=True))
        return need(self.steps.square("symmetric_part", step, 0, is_symmetric=True))

    def shape(self, term: Term) -> tuple[int, int]:
        return (term.rows.at(self.sizes), term.cols.at(self.sizes)) if term.shape else (0, 0)

    def is_diagonal(self, term: Term) -> bool:
        return term.rows.number != 1 and self.has("diagonal", term)

    def summands(self, term: Term) -> list[Term]:
        while term.op == "let" and term not in self.settled:
            term = term.args[0]
        return [term] if term in self.settled else g.summands(term)

    def value(self, term: Term) -> Step:
        if not term.shape:
            return need(self.scalars.value(term))
        return need(self.sum([self.product(part) for part in self.summands(term)], term))

    def signed(self, product: Product) -> Summand:
        return Summand(*self.scalars.signed(product.scale), product.chain)

    def sum(self, parts: Sequence[Product], like: Term, is_needed: bool = True) -> Step:
        """Multiples of the identity and diagonal matrices touch only the diagonal."""
        steps, products, shape = self.steps, self.products, self.shape(like)
        full, on_diagonal = [], []
        for is_negative, scale, chain in map(self.signed, parts):
            if len(chain) > 1 or (chain and not chain[0].is_diagonal):
                step = products.scaled(scale, products.product(chain))
                full.append((is_negative, need(step) if is_needed else step))
                continue
            entries = products.scaled(scale, products.entries(chain[0])) if chain else scale
            on_diagonal.append(products.total([(is_negative, entries or steps.constant(1))]))
        result = products.total(full) if full else steps.zeros(shape)
        for step in on_diagonal:
            is_symmetric = result.is_symmetric
            result = steps.make(
                "add_diagonal", result, step, shape=shape, is_symmetric=is_symmetric
            )
        return result

    def product(self, term: Term) -> Product:
        """The term as a scalar times factors that are not yet multiplied."""
        if term not in self.settled:
            return self._factors(term)
        return unscaled(
            self._weights(term) if self.is_diagonal(term) else dense(self.settled[term])
        )

    def _weights(self, term: Term) -> Factor:
        return Factor("weights" if self.has("psd", term) else "diagonal", self.diagonals.of(term))

    def _plan_factors(self, term: Term) -> Product:
        match term.op:
            case "identity":
                return unscaled()
            case "let":
                return self.product(term.args[0])
            case "transpose":
                return self.product(term.args[0]).T
            case "inv":
                return self.factorisations.inverse(term.args[0])
            case "mul":
                scalars, matrices = g.factors(term)
                return multiplied([*map(self.product, matrices)], *scalars)
            case _ if term.op != "zero" and self.is_diagonal(term):
                return unscaled(self._weights(term))
            case "kron":
                scales, chains = zip(*map(self.product, term.args))
                rows = (self.shape(arg)[0] for arg in term.args)
                return Product(g.mul(*scales), (self.products.kron(*zip(chains, rows)),))
            case "power" if self._count(term) < 0:
                return self.product(g.power(term.args[0], g.number(self._count(term))))
            case "power" if self._count(term) <= 4:
                return multiplied([self.product(term.args[0])] * self._count(term))
        return unscaled(self.factor(term))

    def _count(self, power: Term) -> int:
        count = g.as_size(power.args[1])
        assert count is not None
        return count.at(self.sizes)

    def factor(self, term: Term) -> Factor:
        """A term that does not come apart into factors."""
        steps, shape = self.steps, self.shape(term)
        match term.op:
            case "variable":
                return dense(self.inputs[term])
            case "zero":
                return dense(steps.zeros(shape))
            case "ones":
                return dense(steps.make("ones", shape=shape))
            case "segment":
                offset = term.data.at(self.sizes)
                return Factor("segment", steps.make("segment", shape=shape, data=offset))
            case "add":
                return self._sum_factor(term)
        args = [self.value(arg) for arg in term.args if arg.shape]
        match term.op:
            case "pinv":
                return Factor("pinv", args[0].base, args[0].op == "transpose")
            case "hadamard":
                return dense(steps.multiply(*args))
            case "power":
                count = self._count(term)
                cubes = 3 * math.log2(count)
                return Factor("power", steps.square("matrix_power", args[0], cubes, data=count))
            case "sqrtm":
                is_definite = self.has("invertible", term)
                return dense(
                    steps.square("sqrtm", args[0], 10, data=is_definite, is_symmetric=True)
                )
            case "kron":
                return dense(steps.kron(*args))
            case "vec":
                return dense(steps.refold(args[0], shape[0]))
            case "block":
                return dense(steps.make("block", *args, shape=shape, data=term.data))
        raise Unsupported(f"lambdify cannot evaluate {term}")

    def _sum_factor(self, term: Term) -> Factor:
        """A sum such as I - KH may be cheaper to apply part by part than to form."""
        parts = [self.product(part) for part in term.args]
        # SymPy spreads a transpose over a sum, which hides that XᵀPX has one X.
        mirror = _unordered(part.T for part in parts)
        if (mirror, term.cols) in self._sums:
            return self._sums[mirror, term.cols].T
        is_flat = all(factor.kind != "sum" for _, chain in parts for factor in chain)
        lengths = [len(chain) for _, chain in parts]
        if min(self.shape(term)) > 1 and is_flat and 1 < max(lengths) < 8 and sum(lengths) < 16:
            step = self.sum(parts, term, is_needed=False)
            factor = Factor("sum", step, parts=tuple(map(self.signed, parts)))
        else:
            factor = dense(self.sum(parts, term))
        return self._sums.setdefault((_unordered(parts), term.rows), factor)


def _unordered(products: Iterable[Product]) -> Hashable:
    return frozenset(Counter(products).items())
