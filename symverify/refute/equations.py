"""Exact solutions of equations in some of their variables.

Each function proposes new values, or none. Nothing here is trusted: a proposal is checked later.
"""

from collections.abc import Collection, Mapping
from functools import reduce
from operator import add, mul
from random import Random

from flint import fmpq_mat, fmpq_poly

from ..errors import check_time
from ..terms import graph as g
from ..terms.arithmetic import Undecided, Value
from ..terms.evaluate import Evaluator, Point
from ..terms.germs import H, Ratio
from ..terms.graph import Term
from ..terms.limits import GERMS, along
from ..terms.reals import REALS, entries, eye, is_exact, is_matrix
from .domain import Domain
from .draws import diagonal, table

Values = dict[Term, Value]
MOST_UNKNOWNS = 150
_LINEAR = ("add", "transpose", "vec", "trace", "scalar", "block", "let")


def exact(value: Value) -> Value:
    if not is_exact(value):
        raise Undecided
    return value


def as_grid(value: Value) -> fmpq_mat:
    return value if is_matrix(value) else fmpq_mat([[value]])


def shaped(like: Term, matrix: fmpq_mat) -> Value:
    return matrix if like.shape else matrix[0, 0]


def isolated(term: Term, target: Value, unknowns: Collection[Term], at: Evaluator) -> Values:
    """Undo the operations around an unknown one by one, until it stands alone."""
    moving = g.dependents(unknowns, term)
    found: Values = {}

    def value(term: Term) -> Value:
        return exact(at.value(term))

    stack = [(term, target)] if term in moving else []
    while stack:
        check_time()
        term, target = stack.pop()
        args = term.args
        places = [i for i, arg in enumerate(args) if arg in moving]
        if not args:
            found[term] = target
        elif term.op == "block":
            stack += [pair for pair in _cut(term, target, at.point) if pair[0] in moving]
        elif len(places) > 1:
            return {}
        elif term.op == "add":
            rest = [value(arg) for arg in args if arg not in moving]
            stack.append((args[places[0]], target - reduce(add, rest)))
        elif term.op == "mul":
            i = places[0]
            stack.append((args[i], _factor(list(map(value, args)), i, target)))
        elif term.op in ("let", "scalar"):
            stack.append((args[0], as_grid(target) if args[0].shape else target))
        elif term.op in ("transpose", "sqrtm"):
            stack.append((args[0], target.transpose() if term.op != "sqrtm" else target * target))
        elif term.op in ("inv", "pinv"):
            stack.append((args[0], REALS.pinv(target)))
        elif term.op == "function" and (term.data, target) in (("log", 0), ("exp", 1)):
            stack.append((args[0], 1 - target))
        elif term.op == "power" and not term.shape and args[1].op == "number" and target > 0:
            stack.append((args[0], exact(REALS.power(target, value(g.inv(args[1]))))))
        elif term.op == "det" and (now := value(term)):
            matrix = value(args[0])
            stack.append((args[0], diagonal([target / now] + [1] * (matrix.nrows() - 1)) * matrix))
        else:
            return {}
    return found


def _cut(term: Term, whole: fmpq_mat, point: Point) -> list[tuple[Term, Value]]:
    rows, parts = whole.tolist(), []
    for band in g.blocks(term):
        height, left = band[0].rows.at(point.sizes), 0
        for part in band:
            right = left + part.cols.at(point.sizes)
            parts.append((part, fmpq_mat([row[left:right] for row in rows[:height]])))
            left = right
        rows = rows[height:]
    return parts


def _factor(values: list[Value], i: int, target: Value) -> Value:
    """The least change of one factor that brings the product as near as can be to the target."""
    old = values[i]
    if not is_matrix(old):
        others = reduce(mul, values[:i] + values[i + 1 :])
        ratios = (x / y for x, y in zip(entries(target), entries(others)) if y)
        return next(ratios, old)
    left = reduce(mul, [*values[:i], eye(old.nrows())])
    right = reduce(mul, values[i + 1 :], eye(old.ncols()))
    return old + REALS.pinv(left) * (target - left * old * right) * REALS.pinv(right)


def is_affine(roots: list[Term], unknowns: Collection[Term]) -> bool:
    moving: set[Term] = set()
    for term in g.walk(*roots):
        count = sum(arg in moving for arg in term.args)
        is_product = term.op in ("mul", "kron", "hadamard")
        if count and term.op not in _LINEAR + g.BINDERS and (count > 1 or not is_product):
            return False
        if count or term in unknowns:
            moving.add(term)
    return True


def linear_solution(
    domain: Domain,
    targets: Mapping[Term, Value],
    unknowns: list[Term],
    at: Evaluator,
    random: Random,
) -> Values:
    """Solve entry by entry. The coefficients are found by moving one entry at a time."""
    sizes, values = at.point
    steps = [(x, step) for x in unknowns for step in _directions(domain, x, at.point)]
    if len(steps) > MOST_UNKNOWNS:
        return {}
    random.shuffle(steps)
    start = [x for value in at.values(targets) for x in entries(exact(value))]
    moving = g.dependents(unknowns, *targets)
    fixed = {term: at.known[term] for term in g.walk(*targets)
             if term not in moving and term in at.known}  # fmt: skip
    columns = []
    for x, step in steps:
        probe = domain.evaluator(Point(sizes, {**values, x: values[x] + step}))
        probe.known.update(fixed)
        moved = [y for value in probe.values(targets) for y in entries(exact(value))]
        columns.append([y - y0 for y, y0 in zip(moved, start)])
    wanted = [x for value in targets.values() for x in entries(value)]
    gap = [y - y0 for y, y0 in zip(wanted, start)]
    domain.work += len(steps) ** 2 * len(gap) // 200
    echelon, rank = fmpq_mat([*columns, gap]).transpose().rref()
    rows = echelon.tolist()[:rank]
    pivots = [next(j for j, x in enumerate(row) if x) for row in rows]
    if not rows or pivots[-1] == len(steps):
        return {}
    if len(steps) < 50 and random.random() < 0.5:
        # The nearest solution in Frobenius norm tends to keep a matrix definite or of full rank.
        weights = diagonal([1 / sum(entries(step)) for _, step in steps])
        a, b = fmpq_mat([row[:-1] for row in rows]), fmpq_mat([row[-1:] for row in rows])
        back = weights * a.transpose()
        amounts = dict(enumerate((back * (a * back).solve(b)).entries()))
    else:
        amounts = {j: row[-1] for j, row in zip(pivots, rows)}
    found = {x: values[x] for x in unknowns}
    for j, amount in amounts.items():
        found[steps[j][0]] += steps[j][1] * amount
    return found


def _directions(domain: Domain, variable: Term, point: Point) -> list[Value]:
    rows, cols = domain.shape(variable, point.sizes)
    if rows * cols > MOST_UNKNOWNS:
        raise Undecided
    return [
        shaped(variable, with_entry(fmpq_mat(rows, cols), spots, 1))
        for spots in domain.free_entries(variable, point.sizes)
    ]


def with_entry(matrix: fmpq_mat, spots: set[tuple[int, int]], value: Value) -> fmpq_mat:
    changed = fmpq_mat(matrix)
    for spot in spots:
        changed[spot] = value
    return changed


def on_line(term: Term, starts: Values, steps: Values, at: Evaluator) -> list[Ratio]:
    """The entries of a term as rational functions of h, when variables are start + h·step."""
    path = {x: GERMS.lift(start) for x, start in starts.items()}
    path.update({x: path[x] + GERMS.lift(step) * H for x, step in steps.items()})
    found = entries(along(term, path, at))
    if not all(isinstance(x, Ratio) for x in found):
        raise Undecided
    return found


def common_factors(functions: list[Ratio]) -> list[tuple[fmpq_poly, int]]:
    """The irreducible polynomials that divide every numerator, with their multiplicities."""
    common = reduce(fmpq_poly.gcd, (x.top for x in functions))
    return common.factor()[1] if 0 < common.degree() < 40 else []


def companion(p: fmpq_poly) -> fmpq_mat:
    """A matrix at which the polynomial vanishes."""
    n = p.degree()
    return table(n, n, lambda i, j: -p[i] / p[n] if j == n - 1 else int(i == j + 1))


def block_diagonal(blocks: list[fmpq_mat], n: int) -> fmpq_mat:
    """The blocks in turn, cut off at size n."""
    places = [(k, i) for k, part in enumerate(blocks) for i in range(part.nrows())]

    def entry(i: int, j: int) -> Value:
        (k, row), (other, col) = places[i], places[j]
        return blocks[k][row, col] if k == other else 0

    return table(n, n, entry)
