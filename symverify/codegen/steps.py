"""The steps of a numerical program at fixed sizes, and what each costs."""

import heapq
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

# In floating-point operations: the time of one NumPy call, and of one entry moved in memory.
CALL, ENTRY = 30_000, 16


class Step:
    """One call or operator. A scalar has no rows, and a diagonal is held as a column."""

    __slots__ = (
        "args",
        "cols",
        "cost",
        "data",
        "is_needed",
        "is_symmetric",
        "op",
        "rows",
        "varies",
    )

    def __init__(self, op: str, args: tuple["Step", ...], data: Any, rows: int, cols: int) -> None:
        self.op, self.args, self.data, self.rows, self.cols = op, args, data, rows, cols
        self.varies: bool = any(arg.varies for arg in args)  # from member to member of a batch
        self.is_needed = self.is_symmetric = False
        self.cost = 0.0

    @property
    def entries(self) -> int:
        return self.rows * self.cols

    @property
    def base(self) -> "Step":
        """The step that owns the memory: only a transpose is a view."""
        return self.args[0] if self.op == "transpose" else self


class Steps:
    """Makes each distinct step once. A step reaches the program only if a result depends on it."""

    def __init__(self, members: int = 1) -> None:
        self.members = members
        self._made: dict[tuple[Any, ...], Step] = {}

    def make(
        self, op: str, *args: Step, shape: tuple[int, int] = (0, 0), flops: float = 0,
        data: Any = None, is_symmetric: bool = False,
    ) -> Step:  # fmt: skip
        key = (op, args, data, shape)
        step = self._made.get(key)
        if step is None:
            step = self._made[key] = Step(op, args, data, *shape)
            step.is_symmetric = is_symmetric
            if op not in ("argument", "constant", "transpose"):
                work = flops + ENTRY * (step.entries + sum(arg.entries for arg in args))
                # A solve leaves a smaller residual than a product with the inverse.
                calls = 3 if op.endswith("inverse") else 1
                step.cost = calls * CALL + work * (self.members if step.varies else 1)
        return step

    def like(self, op: str, model: Step, *args: Step, data: Any = None) -> Step:
        """An operation on each entry, with a result shaped like `model`."""
        is_symmetric = all(arg.is_symmetric or not arg.rows for arg in args)
        shape = model.rows, model.cols
        return self.make(op, *args, shape=shape, data=data, is_symmetric=is_symmetric)

    def constant(self, value: float) -> Step:
        return self.make("constant", data=float(value))

    def transpose(self, step: Step) -> Step:
        if step.op == "transpose":
            return step.args[0]
        if step.is_symmetric or step.entries == 1:
            return step
        return self.make("transpose", step, shape=(step.cols, step.rows))

    def matmul(self, left: Step, right: Step, is_symmetric: bool = False) -> Step:
        shape, flops = (left.rows, right.cols), 2 * left.entries * right.cols
        if self.transpose(left) is right:
            return self.make("gram", right, shape=shape, flops=flops / 2, is_symmetric=True)
        if is_symmetric and left.rows > 1:
            return self.make(
                "symmetric_product", left, right, shape=shape, flops=0.7 * flops, is_symmetric=True
            )
        if left.is_symmetric and right.op == "transpose" and 1 < right.cols < left.rows:
            return self.transpose(self.matmul(right.base, left))  # which BLAS does sooner
        return self.make("matmul", left, right, shape=shape, flops=flops)

    def refold(self, step: Step, rows: int) -> Step:
        """The entries, column after column, laid out as this many rows."""
        if step.base.op == "refold" and (step.op == "transpose" or step.cols == 1):
            step = step.base.args[0]
        return self.make("refold", step, shape=(rows, step.entries // rows), data=rows)

    def kron(self, left: Step, right: Step) -> Step:
        shape = left.rows * right.rows, left.cols * right.cols
        is_symmetric = left.is_symmetric and right.is_symmetric
        return self.make("kron", left, right, shape=shape, is_symmetric=is_symmetric)

    def rows(self, step: Step, start: int, count: int) -> Step:
        return self.make("rows", step, shape=(count, step.cols), data=(start, start + count))

    def diagonal(self, step: Step) -> Step:
        return self.make("diagonal", step, shape=(step.rows, 1))

    def nonzero(self, column: Step) -> Step:
        return need(self.like("nonzero", column, column))

    def zeros(self, shape: tuple[int, int]) -> Step:
        return self.make("zeros", shape=shape, is_symmetric=shape[0] == shape[1])

    def identity(self, n: int) -> Step:
        return self.make("identity", shape=(n, n), is_symmetric=True)

    def multiply(self, first: Step, *others: Step) -> Step:
        """Entry by entry. The others may be columns or scalars."""
        return reduce(lambda x, y: self.like("multiply", x, x, y), others, first)

    def square(self, op: str, matrix: Step, cubes: float, **options: Any) -> Step:
        """A function of an n×n matrix that takes `cubes`·n³ operations."""
        n = matrix.rows
        return self.make(op, matrix, shape=(n, n), flops=cubes * n**3, **options)


def unpaid(roots: Iterable[Step]) -> set[Step]:
    """The steps behind `roots` that are not yet known to be needed."""
    found: set[Step] = set()
    stack = list(roots)
    while stack:
        step = stack.pop()
        if not step.is_needed and step not in found:
            found.add(step)
            stack += step.args
    return found


def price(*roots: Step) -> float:
    """What it would add to the program to compute these too."""
    return sum([step.cost for step in unpaid(roots)])


def need(root: Step) -> Step:
    """Record that the program computes `root`, so that later steps may use its parts for free."""
    for step in unpaid([root]):
        step.is_needed = True
    return root


def ordered(roots: Iterable[Step], turn: Callable[[Step], int] = lambda step: 0) -> list[Step]:
    """Every step behind `roots`, after its arguments, which go by `turn`."""
    done: dict[Step, None] = {}
    stack = list(roots)[::-1]
    while stack:
        if missing := [arg for arg in stack[-1].args if arg not in done]:
            stack += sorted(missing, key=turn)[::-1]
        else:
            done[stack.pop()] = None
    return list(done)


def cost(roots: Iterable[Step]) -> float:
    return sum(step.cost for step in ordered(roots))


def scheduled(roots: Iterable[Step]) -> list[Step]:
    """An order that holds few matrices at once.

    The largest go first, while little else is held, and a vector or scalar comes as soon as it can.
    Whatever a batch shares comes before whatever varies.
    """
    roots, bulk = list(roots), dict[Step, int]()
    for step in ordered(roots):
        own = step.entries * (step.cost > 0)
        bulk[step] = max([own, *(bulk[arg] for arg in step.args)])
    steps = ordered(roots, lambda step: -bulk[step])
    waiting = [len(set(step.args)) for step in steps]
    users: dict[Step, list[int]] = {step: [] for step in steps}
    for index, step in enumerate(steps):
        for arg in set(step.args):
            users[arg].append(index)

    def urgency(index: int) -> tuple[bool, bool, int]:
        step = steps[index]
        return step.varies, step.cost > 0 and min(step.rows, step.cols) > 1, index

    ready, result = sorted(urgency(i) for i, count in enumerate(waiting) if not count), []
    while ready:
        result.append(steps[heapq.heappop(ready)[-1]])
        for index in users[result[-1]]:
            waiting[index] -= 1
            if not waiting[index]:
                heapq.heappush(ready, urgency(index))
    return result
