"""The cheapest way to multiply out a chain of factors, most of which are never formed."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .steps import Step, Steps, price

_LONGEST = 12  # the search is cubic in the length, so a longer chain is taken in pieces


class Factor(NamedTuple):
    """A matrix, held in the form in which it is cheapest to apply.

    | kind | `step` holds |
    | --- | --- |
    | `dense` | the matrix |
    | `diagonal` | its diagonal; so does `weights`, whose entries are not negative |
    | `lower` | a Cholesky factor L, to stand for L, Lᵀ, L⁻¹ or L⁻ᵀ |
    | `lu` | an LU factorisation, to stand for the inverse |
    | `pinv` | the matrix whose pseudo-inverse this is |
    | `segment` | consecutive columns of an identity |
    | `kron` | the Kronecker product, whose arguments can be applied one after the other |
    | `sum` | the matrix, whose `parts` can be applied one by one |
    """

    kind: str
    step: Step
    is_transposed: bool = False
    is_inverted: bool = False
    parts: tuple["Summand", ...] = ()

    @property
    def T(self) -> "Factor":
        if self.kind in ("diagonal", "weights") or self.step.is_symmetric:
            return self
        return Factor(self.kind, self.step, not self.is_transposed, self.is_inverted, self.parts)

    @property
    def rows(self) -> int:
        is_turned = self.is_transposed != (self.kind == "pinv")
        return self.step.cols if is_turned else self.step.rows

    @property
    def inverse(self) -> "Factor":
        """Of a triangular or diagonal factor."""
        return self._replace(is_inverted=not self.is_inverted)


Chain = tuple[Factor, ...]


class Summand(NamedTuple):
    """± scale · chain. An empty chain is the identity."""

    is_negative: bool
    scale: Step | None
    chain: Chain


def dense(step: Step) -> Factor:
    return Factor("dense", step.base, step.op == "transpose")


def transposed(chain: Chain) -> Chain:
    return tuple([factor.T for factor in reversed(chain)])


def inverted(chain: Chain) -> Chain:
    return tuple([factor.inverse for factor in reversed(chain)])


def joined(chains: Iterable[Chain]) -> Chain:
    """The chains end to end, less every triangular factor that meets its own inverse."""
    result: list[Factor] = []
    for chain in chains:
        for factor in chain:
            if result and factor.kind == "lower" and result[-1] == factor.inverse:
                result.pop()
            else:
                result.append(factor)
    return tuple(result)


class Products:
    def __init__(self, steps: Steps) -> None:
        self.steps = steps
        self._earlier: dict[Chain, Step] = {}

    def product(self, chain: Chain) -> Step:
        return self._best(self._shortened(chain), {})

    def trace(self, chain: Chain) -> Step:
        """tr(XY) is the inner product of X and Yᵀ, wherever the cycle of factors is cut."""
        chain, seen = self._shortened(chain), dict[Chain, Step]()
        options = [self.steps.make("total", self.diagonal(chain))]
        for turn in range(len(chain)):
            for x, y in self._halves(chain[turn:] + chain[:turn], seen):
                options.append(self.steps.make("inner", x, y))
        return min(options, key=price)

    def diagonal(self, chain: Chain) -> Step:
        chain, seen = self._shortened(chain), dict[Chain, Step]()
        make, shape = self.steps.make, (chain[0].rows, 1)
        options = [make("diagonal", self._best(chain, seen), shape=shape)]
        options += [make("row_products", x, y, shape=shape) for x, y in self._halves(chain, seen)]
        return min(options, key=price)

    def total(self, parts: Iterable[tuple[bool, Step]]) -> Step:
        """The sum of steps of one shape, each with whether it is subtracted."""
        (is_negative, result), *others = sorted(parts, key=lambda part: part[0])
        for is_subtracted, step in others:
            op = "add" if is_subtracted == is_negative else "subtract"
            result = self.steps.like(op, result, result, step)
        return self.steps.like("negate", result, result) if is_negative else result

    def scaled(self, scale: Step | None, step: Step) -> Step:
        if scale is None:
            return step
        if step.op == "matmul" and not step.is_needed and step.args[1].entries < step.entries:
            return self.steps.matmul(step.args[0], self.scaled(scale, step.args[1]))
        return self.steps.like("multiply", step, step, scale)

    def _halves(self, chain: Chain, seen: dict[Chain, Step]) -> Iterator[tuple[Step, Step]]:
        for cut in range(1, len(chain)):
            yield self._best(chain[:cut], seen), self.steps.transpose(self._best(chain[cut:], seen))

    def _shortened(self, chain: Chain) -> Chain:
        if chain[0].rows < chain[-1].T.rows and len(chain) > _LONGEST:
            return transposed(self._shortened(transposed(chain)))
        while len(chain) > _LONGEST:
            chain = (*chain[:-6], dense(self._best(chain[-6:], {})))
        return chain

    def _best(self, chain: Chain, seen: dict[Chain, Step]) -> Step:
        if chain not in seen:
            mirror, earlier = transposed(chain), self._earlier
            if mirror in seen or (mirror in earlier and earlier[mirror].base.is_needed):
                best = self.steps.transpose(seen.get(mirror) or earlier[mirror])
            elif chain in earlier and earlier[chain].base.is_needed:
                best = earlier[chain]
            elif len(chain) == 1:
                best = self._formed(chain[0])
            else:
                best = min(self._options(chain, chain == mirror, seen), key=price)
            seen[chain] = earlier[chain] = best
        return seen[chain]

    def _options(self, chain: Chain, is_symmetric: bool, seen: dict[Chain, Step]) -> Iterator[Step]:
        steps, half = self.steps, len(chain) // 2
        first, middle = chain[0], chain[half]
        if is_symmetric and len(chain) % 2 == 0:
            if half == 1 and first.kind == "lower" and first.is_inverted and first.is_transposed:
                yield steps.square("cholesky_inverse", first.step, 2 / 3, is_symmetric=True)
            right = self._best(chain[half:], seen)
            yield steps.matmul(steps.transpose(right), right)
        if is_symmetric and middle.kind == "weights" and len(chain) % 2:
            root = middle._replace(
                step=steps.like("function", middle.step, middle.step, data="sqrt")
            )
            right = self._applied(root, self._best(chain[half + 1 :], seen), seen)
            yield steps.matmul(steps.transpose(right), right)
        for cut in range(1, len(chain)):
            left, right = self._best(chain[:cut], seen), self._best(chain[cut:], seen)
            yield steps.matmul(left, right, is_symmetric)
        if is_symmetric and first.kind == "lower" and len(chain) % 2 == 0:
            return  # a solve would leave the result symmetric only up to rounding
        if first.kind != "dense":
            yield self._applied(first, self._best(chain[1:], seen), seen)
        if chain[-1].kind != "dense":
            rest = steps.transpose(self._best(chain[:-1], seen))
            yield steps.transpose(self._applied(chain[-1].T, rest, seen))

    def _formed(self, factor: Factor) -> Step:
        steps, step = self.steps, factor.step
        square = step.rows, step.rows
        match factor.kind:
            case "diagonal" | "weights":
                entries = steps.like("reciprocal", step, step) if factor.is_inverted else step
                return steps.make("diagonal_matrix", entries, shape=square, is_symmetric=True)
            case "lower" if factor.is_inverted:
                step = steps.square("triangular_inverse", step, 1 / 2)
            case "lu":
                step = steps.square("lu_inverse", step, 2)
            case "pinv":
                flops = 30 * step.entries * min(step.rows, step.cols)
                step = steps.make("pinv", step, shape=(step.cols, step.rows), flops=flops)
        return steps.transpose(step) if factor.is_transposed else step

    def _applied(self, factor: Factor, x: Step, seen: dict[Chain, Step]) -> Step:
        """The factor times `x`."""
        steps, step, is_transposed = self.steps, factor.step, factor.is_transposed
        shape, flops = (factor.rows, x.cols), step.entries * x.cols
        match factor.kind:
            case "diagonal" | "weights":
                return steps.like("divide" if factor.is_inverted else "multiply", x, x, step)
            case "lower" if factor.is_inverted and is_transposed and _is_solved_by(step, x):
                flops *= 2
                return steps.make("cholesky_solve", *x.args, shape=shape, flops=flops)
            case "lower":
                op = "solve_triangular" if factor.is_inverted else "multiply_triangular"
                return steps.make(op, step, x, shape=shape, flops=flops, data=is_transposed)
            case "lu":
                flops *= 2
                return steps.make("lu_solve", step, x, shape=shape, flops=flops, data=is_transposed)
            case "pinv":
                matrix = steps.transpose(step) if is_transposed else step
                flops = 4 * (flops + step.entries * min(step.rows, step.cols))
                return steps.make("least_squares", matrix, x, shape=shape, flops=flops)
            case "segment" if is_transposed:
                return steps.make("rows", x, shape=shape, data=(step.data, step.data + step.cols))
            case "kron":
                a, b = map(steps.transpose, step.args) if is_transposed else step.args
                flops = 2 * x.cols * (a.cols * b.entries + b.rows * a.entries)
                return steps.make("multiply_kron", a, b, x, shape=shape, flops=flops)
            case "sum":
                return self._distributed(factor.parts, is_transposed, x, seen)
        return steps.matmul(self._formed(factor), x)

    def _distributed(
        self, parts: Sequence[Summand], is_transposed: bool, x: Step, seen: dict[Chain, Step]
    ) -> Step:
        signed = []
        for is_negative, scale, chain in parts:
            chain = (*(transposed(chain) if is_transposed else chain), dense(x))
            signed.append((is_negative, self.scaled(scale, self._best(chain, seen))))
        return self.total(signed)


def _is_solved_by(lower: Step, x: Step) -> bool:
    """Whether `x` is L⁻¹ times something, and is wanted only for a second solve."""
    return x.op == "solve_triangular" and x.args[0] is lower and not (x.data or x.is_needed)
