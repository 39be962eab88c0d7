"""The cheapest way to multiply out a chain of factors, most of which are never formed."""

from collections.abc import Iterable, Iterator
from functools import reduce

from .chains import Chain, Factor, Summand, dense, transposed
from .steps import Step, Steps, price

_LONGEST = 12  # the search is cubic in the length, so a longer chain is taken in pieces
_MOST_REPEATS = 200


class Products:
    def __init__(self, steps: Steps) -> None:
        self.steps = steps
        self._earlier: dict[Chain, Step] = {}

    def product(self, chain: Chain) -> Step:
        return self._best(self._shortened(chain), {})

    def trace(self, chain: Chain) -> Step:
        """tr(XY) is the inner product of X and Yᵀ, wherever the cycle of factors is cut."""
        chain, seen = self._shortened(chain), dict[Chain, Step]()
        options = [self.steps.make("total", self._diagonal(chain, seen))]
        narrowest = min(factor.rows for factor in chain)
        for turn in (i for i, factor in enumerate(chain) if factor.rows == narrowest):
            for x, y in self._halves(chain[turn:] + chain[:turn], seen):
                options.append(self.steps.make("inner", x, y))
        return min(options, key=price)

    def diagonal(self, chain: Chain) -> Step:
        return self._diagonal(self._shortened(chain), {})

    def _diagonal(self, chain: Chain, seen: dict[Chain, Step]) -> Step:
        if len(chain) > 1 and (chain[0].is_diagonal or chain[-1].is_diagonal):
            end, rest = (chain[0], chain[1:]) if chain[0].is_diagonal else (chain[-1], chain[:-1])
            return self._applied(end, self._diagonal(rest, seen), seen)
        if chain[0].is_diagonal:
            return self.entries(chain[0])
        options = [self.steps.diagonal(self._best(chain, seen))]
        for x, y in self._halves(chain, seen):
            options.append(self.steps.make("row_products", x, y, shape=(x.rows, 1)))
        return min(options, key=price)

    def entries(self, diagonal: Factor) -> Step:
        step = diagonal.step
        return self.steps.like("reciprocal", step, step) if diagonal.is_inverted else step

    def kron(self, *axes: tuple[Chain, int]) -> Factor:
        """Each axis is a chain and its number of rows, which an empty chain does not tell."""
        if len(axes) > 2:
            rest = self.kron(*axes[1:])
            return self.kron(axes[0], ((rest,), rest.rows))
        formed = (self.product(chain) if chain else self.steps.identity(n) for chain, n in axes)
        parts = tuple(Summand(False, None, chain) for chain, _ in axes)
        return Factor("kron", self.steps.kron(*formed), parts=parts)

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
        return self.steps.multiply(step, scale)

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
            if first.kind == "lower" and first.is_inverted and chain[1].kind == "dense":
                return  # in L⁻¹(XᵀX)L⁻ᵀ the condition number of L would count twice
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
                entries = self.entries(factor)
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
                return steps.rows(x, step.data, step.cols)
            case "power" if step.data <= _MOST_REPEATS:
                base = steps.transpose(step.args[0]) if is_transposed else step.args[0]
                return reduce(lambda y, _: steps.matmul(base, y), range(step.data), x)
            case "kron":
                return self._axis_by_axis(factor, x, seen)
            case "sum":
                return self.total(
                    (part.is_negative, self.scaled(part.scale, self._after(chain, x, seen)))
                    for part, chain in zip(factor.parts, factor.chains)
                )
        return steps.matmul(self._formed(factor), x)

    def _axis_by_axis(self, kron: Factor, x: Step, seen: dict[Chain, Step]) -> Step:
        """Each refolding brings the next axis to the front, and the last restores the order."""
        steps, columns = self.steps, x.cols
        x = steps.transpose(x)
        for chain, formed in zip(kron.chains, kron.step.args):
            length = formed.rows if kron.is_transposed else formed.cols
            x = self._after(chain, steps.refold(x, length), seen)
        return steps.transpose(steps.refold(x, columns))

    def _after(self, chain: Chain, x: Step, seen: dict[Chain, Step]) -> Step:
        return self._best((*chain, dense(x)), seen)


def _is_solved_by(lower: Step, x: Step) -> bool:
    """Whether `x` is L⁻¹ times something, and is wanted only for a second solve."""
    return x.op == "solve_triangular" and x.args[0] is lower and not (x.data or x.is_needed)
