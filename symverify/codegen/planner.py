"""Terms to steps, at fixed sizes. The hypotheses decide how each matrix is factored."""

import math
from collections import Counter
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from functools import cache, reduce
from typing import NamedTuple

from ..errors import Unsupported
from ..terms import graph as g
from ..terms.graph import Term
from ..terms.sizes import Size
from ..terms.structure import Structure
from .products import Chain, Factor, Products, Summand, dense, inverted, joined, transposed
from .regions import landmarks
from .scalars import Logarithm, Scalars
from .steps import Step, Steps, need

_ONE = g.number(1)


class Product(NamedTuple):
    scale: Term
    chain: Chain


class Planner:
    def __init__(
        self, structure: Structure, sizes: Mapping[str, int], arguments: Sequence[Term],
        varying: Container[Term] = (), members: int = 1, as_diagonal: Container[Term] = (),
    ) -> None:  # fmt: skip
        """`varying` arguments hold a batch of `members`; those `as_diagonal` hold a column."""
        self.has, self.sizes = structure.has, sizes
        self.steps = steps = Steps(members)
        self.products = Products(steps)
        self.inputs: dict[Term, Step] = {}
        self._as_diagonal = as_diagonal
        self._values: dict[Term, Step] = {}
        self._sums: dict[tuple[Hashable, Size], Factor] = {}
        for index, term in enumerate(arguments):
            shape = (self._shape(term)[0], 1) if term in as_diagonal else self._shape(term)
            step = self.inputs[term] = steps.make("argument", shape=shape, data=index)
            step.varies = term in varying
            step.is_symmetric = shape[0] == shape[1] and self.has("symmetric", term)
        self._values.update(
            {
                term: step
                for term, step in self.inputs.items()
                if not term.shape and term.op == "variable"
            }
        )
        self.scalars = Scalars(
            structure, sizes, self.products, self._values, self._trace, self._log_det
        )
        # A term that occurs twice is planned once.
        self._scalar, self._factors = self.scalars.value, cache(self._plan_factors)
        self._root, self._diagonal = cache(self._plan_root), cache(self._plan_diagonal)

    def plan(self, roots: Sequence[Term]) -> list[Step]:
        for term in landmarks(roots):
            if term.shape and self._is_diagonal(term):
                need(self._diagonal(term))
            self._values[term] = self._result(term)
        return [self._result(root) for root in roots]

    def _result(self, term: Term) -> Step:
        """What is symmetric comes out exactly so: a recursion can amplify the slightest skew."""
        step = self._value(term)
        if step.is_symmetric or step.rows < 2 or not self.has("symmetric", term):
            return step
        if step.op == "matmul":
            return need(self.steps.matmul(step.args[0], step.args[1], is_symmetric=True))
        return need(self.steps.square("symmetric_part", step, 0, is_symmetric=True))

    def _shape(self, term: Term) -> tuple[int, int]:
        return (term.rows.at(self.sizes), term.cols.at(self.sizes)) if term.shape else (0, 0)

    def _is_diagonal(self, term: Term) -> bool:
        return term.rows.number != 1 and self.has("diagonal", term)

    def _value(self, term: Term) -> Step:
        if not term.shape:
            return need(self._scalar(term))
        return need(self._sum([self._chain(part) for part in self._summands(term)], term))

    def _summands(self, term: Term) -> list[Term]:
        while term.op == "let" and term not in self._values:
            term = term.args[0]
        return [term] if term in self._values else g.summands(term)

    # Sums and products

    def _signed(self, product: Product) -> Summand:
        return Summand(*self.scalars.signed(product.scale), product.chain)

    def _sum(self, products: Sequence[Product], like: Term, is_needed: bool = True) -> Step:
        """Multiples of the identity and diagonal matrices touch only the diagonal."""
        steps, shape = self.steps, self._shape(like)
        full, on_diagonal = [], []
        for is_negative, scale, chain in map(self._signed, products):
            if len(chain) > 1 or (chain and chain[0].kind not in ("diagonal", "weights")):
                step = self.products.scaled(scale, self.products.product(chain))
                full.append((is_negative, need(step) if is_needed else step))
                continue
            entries = self.products.scaled(scale, self._entries(chain[0])) if chain else scale
            on_diagonal.append(self.products.total([(is_negative, entries or steps.constant(1))]))
        result = self.products.total(full) if full else self._zeros(shape)
        for step in on_diagonal:
            is_symmetric = result.is_symmetric
            result = steps.make(
                "add_diagonal", result, step, shape=shape, is_symmetric=is_symmetric
            )
        return result

    def _zeros(self, shape: tuple[int, int]) -> Step:
        return self.steps.make("zeros", shape=shape, is_symmetric=shape[0] == shape[1])

    def _entries(self, diagonal: Factor) -> Step:
        step = diagonal.step
        return self.steps.like("reciprocal", step, step) if diagonal.is_inverted else step

    def _chain(self, term: Term) -> Product:
        if term not in self._values:
            return self._factors(term)
        is_diagonal = self._is_diagonal(term)
        return Product(_ONE, (self._weights(term) if is_diagonal else dense(self._values[term]),))

    def _weights(self, term: Term) -> Factor:
        return Factor("weights" if self.has("psd", term) else "diagonal", self._diagonal(term))

    def _plan_factors(self, term: Term) -> Product:
        match term.op:
            case "identity":
                return Product(_ONE, ())
            case "let" | "transpose":
                scale, chain = self._chain(term.args[0])
                return Product(scale, chain if term.op == "let" else transposed(chain))
            case "inv":
                return self._inverse(term.args[0])
            case "mul":
                scalars, matrices = g.factors(term)
                return _multiplied([*map(self._chain, matrices)], *scalars)
        if self._is_diagonal(term):
            return Product(_ONE, (self._weights(term),))
        if term.op == "power" and self._count(term) < 0:
            return self._chain(g.power(term.args[0], g.number(self._count(term))))
        if term.op == "power" and self._count(term) <= 4:
            return _multiplied([self._chain(term.args[0])] * self._count(term))
        return Product(_ONE, (self._factor(term),))

    def _count(self, power: Term) -> int:
        count = g.as_size(power.args[1])
        assert count is not None
        return count.at(self.sizes)

    def _factor(self, term: Term) -> Factor:
        steps, shape = self.steps, self._shape(term)
        match term.op:
            case "variable":
                return dense(self.inputs[term])
            case "zero":
                return dense(self._zeros(shape))
            case "ones":
                return dense(steps.make("ones", shape=shape))
            case "segment":
                offset = term.data.at(self.sizes)
                return Factor("segment", steps.make("segment", shape=shape, data=offset))
            case "add":
                return self._sum_factor(term)
        args = [self._value(arg) for arg in term.args if arg.shape]
        match term.op:
            case "pinv":
                return Factor("pinv", args[0].base, args[0].op == "transpose")
            case "kron":
                return Factor("kron", steps.make("kron", *args, shape=shape))
            case "hadamard":
                return dense(reduce(lambda x, y: steps.like("multiply", x, x, y), args))
            case "power":
                count = self._count(term)
                return dense(
                    steps.square("matrix_power", args[0], 3 * math.log2(count), data=count)
                )
            case "sqrtm":
                is_definite = self.has("invertible", term)
                return dense(
                    steps.square("sqrtm", args[0], 10, data=is_definite, is_symmetric=True)
                )
            case "vec" | "block":
                return dense(steps.make(term.op, *args, shape=shape, data=term.data))
        raise Unsupported(f"lambdify cannot evaluate {term}")

    def _sum_factor(self, term: Term) -> Factor:
        """A sum such as I - KH may be cheaper to apply part by part than to form."""
        products = [self._chain(part) for part in term.args]
        # SymPy spreads a transpose over a sum, which hides that XᵀPX has one X.
        mirror = _unordered(Product(scale, transposed(chain)) for scale, chain in products)
        if (mirror, term.cols) in self._sums:
            return self._sums[mirror, term.cols].T
        is_flat = all(factor.kind != "sum" for _, chain in products for factor in chain)
        lengths = [len(chain) for _, chain in products]
        if min(self._shape(term)) > 1 and is_flat and 1 < max(lengths) < 8 and sum(lengths) < 16:
            step = self._sum(products, term, is_needed=False)
            factor = Factor("sum", step, parts=tuple(map(self._signed, products)))
        else:
            factor = dense(self._sum(products, term))
        return self._sums.setdefault((_unordered(products), term.rows), factor)

    # Factorisations

    def _inverse(self, term: Term) -> Product:
        if term not in self._values:
            scalars, matrices = g.factors(term)
            if term.op == "mul" and all(matrix.is_square for matrix in matrices):
                parts = [self._chain(g.inv(matrix)) for matrix in reversed(matrices)]
                return _multiplied(parts, *map(g.inv, scalars))
            match term.op:
                case "let":
                    return self._chain(g.inv(term.args[0]))
                case "inv":
                    return self._chain(term.args[0])
                case "transpose":
                    return self._chain(g.inv(term.args[0]).T)
                case "kron" if term.args[0].is_square and term.args[1].is_square:
                    return self._chain(g.kron(*map(g.inv, term.args)))
                case "power":
                    return self._chain(g.power(g.inv(term.args[0]), term.args[1]))
        if self.has("spd", term):
            root = inverted(self._root(term))
            return Product(_ONE, transposed(root) + root)
        if self._is_diagonal(term):
            return Product(_ONE, (Factor("diagonal", self._nonzero(term), is_inverted=True),))
        return Product(_ONE, (Factor("lu", self._lu(term)),))

    def _nonzero(self, diagonal: Term) -> Step:
        entries = self._diagonal(diagonal)
        return need(self.steps.like("nonzero", entries, entries))

    def _lu(self, term: Term) -> Step:
        return need(self.steps.square("lu", self._value(term), 2 / 3))

    def _plan_root(self, term: Term) -> Chain:
        """Triangular or diagonal factors whose product R gives the definite matrix as RRᵀ."""
        steps = self.steps
        if self._is_diagonal(term):
            entries = self._diagonal(term)
            return (Factor("diagonal", need(steps.like("positive_root", entries, entries))),)
        outer: Chain = ()
        for part in self._summands(term):
            # S⁻¹ + X = L⁻ᵀ(I + LᵀXL)L⁻¹ where S = LLᵀ, so S⁻¹ is never formed.
            chain = self._chain(part).chain
            is_inverse = len(chain) == 2 and chain[0].kind == "lower" and chain[1].is_inverted
            if is_inverse and chain[0] == chain[1].T:
                outer = chain[:1]
                break
        undo = inverted(outer)
        parts = [
            Product(scale, joined([undo, chain, transposed(undo)]))
            for scale, chain in map(self._chain, self._summands(term))
        ]
        inner = need(steps.square("cholesky", self._sum(parts, term), 1 / 3))
        return (*outer, Factor("lower", inner))

    # Diagonals, traces and determinants

    def _plan_diagonal(self, term: Term) -> Step:
        """The diagonal of a square matrix, as a column, without the other entries."""
        steps, shape = self.steps, (self._shape(term)[0], 1)
        if term in self._as_diagonal:
            return self.inputs[term]
        if term in self._values or term.op == "variable":
            return steps.make("diagonal", self._values.get(term) or self.inputs[term], shape=shape)
        scalars, matrices = g.factors(term)
        match term.op:
            case "identity" | "zero":
                return steps.make("ones" if term.op == "identity" else "zeros", shape=shape)
            case "let" | "transpose":
                return self._diagonal(term.args[0])
            case "add":
                return self.products.total((False, self._diagonal(part)) for part in term.args)
            case "mul" | "hadamard" if term.op != "mul" or all(map(self._is_diagonal, matrices)):
                parts = term.args if term.op == "hadamard" else matrices
                columns = [self._diagonal(part) for part in parts if part.op != "identity"]
                columns = columns or [self._diagonal(g.unit(term))]
                columns += map(self._scalar, scalars)
                return reduce(lambda x, y: steps.like("multiply", x, x, y), columns)
            case "inv" | "power" | "sqrtm" | "pinv" if self._is_diagonal(term.args[0]):
                return self._entrywise(term)
        if self._is_diagonal(term) and term.op not in ("mul", "inv"):
            formed = self.products.product((self._factor(term),))
            return steps.make("diagonal", formed, shape=shape)
        scale, chain = self._chain(term)
        column = self.products.diagonal(chain) if chain else self._diagonal(g.unit(term))
        return self.products.scaled(None if scale is _ONE else self._scalar(scale), column)

    def _entrywise(self, term: Term) -> Step:
        """A function of a diagonal matrix."""
        like, entries = self.steps.like, self._diagonal(term.args[0])
        match term.op:
            case "inv":
                return like("reciprocal", entries, self._nonzero(term.args[0]))
            case "power":
                return like("power", entries, entries, self._scalar(term.args[1]))
            case "sqrtm":
                return like("function", entries, entries, data="sqrt")
        return like("pseudo_reciprocal", entries, entries)

    def _trace(self, term: Term) -> Step:
        parts = []
        for part in self._summands(term):
            is_negative, scale, chain = self._signed(self._chain(part))
            if self._is_diagonal(part) or not chain:
                parts.append((False, self.steps.make("total", self._diagonal(part))))
            else:
                step = self.products.scaled(scale, self.products.trace(chain))
                parts.append((is_negative, need(step)))
        return self.products.total(parts)

    def _log_det(self, term: Term) -> Logarithm:
        make = self.steps.make
        if self.has("spd", term):
            parts = []
            for factor in self._root(term):
                pivots = factor.step
                if factor.kind == "lower":
                    pivots = make("diagonal", pivots, shape=(pivots.rows, 1))
                exponent = g.number(-2 if factor.is_inverted else 2)
                parts.append((exponent, Logarithm(None, make("log_product", pivots))))
            return self.scalars.combined(parts)
        if self._is_diagonal(term):
            pivots = self._diagonal(term)
            return Logarithm(make("sign_product", pivots), make("log_product", pivots))
        both = make("lu_slogdet", self._lu(term), shape=(2, 1))
        return Logarithm(make("entry", both, data=0), make("entry", both, data=1))


def _unordered(products: Iterable[Product]) -> Hashable:
    return frozenset(Counter(products).items())


def _multiplied(parts: Sequence[Product], *scalars: Term) -> Product:
    scale = g.mul(*scalars, *(part.scale for part in parts))
    return Product(scale, joined(part.chain for part in parts))
