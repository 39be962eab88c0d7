"""Limits at a point: the body is evaluated as a function of the distance h to the limit point."""

import itertools
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from operator import add, mul
from typing import Any

from flint import arb_series, fmpq, fmpq_series

from ..errors import check_time
from . import graph as g
from .arithmetic import Arithmetic, Diverges, Undecided, Undefined, Value
from .evaluate import Evaluator
from .facts import loose
from .germs import CONSTANT, MINUS_ONE, ONE, TERMS, ZERO, Exponent, Germ, H, Order, Series, constant
from .graph import Term
from .reals import REALS, Reals, ball, is_exact, is_matrix, rational


class Grid:
    """A matrix of germs, with as much of python-flint's interface as the evaluator uses."""

    def __init__(self, rows: Any) -> None:
        self.rows: list[list[Germ]] = [list(row) for row in rows]

    def nrows(self) -> int:
        return len(self.rows)

    def ncols(self) -> int:
        return len(self.rows[0])

    def tolist(self) -> list[list[Germ]]:
        return [row[:] for row in self.rows]

    def entries(self) -> list[Germ]:
        return [x for row in self.rows for x in row]

    def transpose(self) -> "Grid":
        return Grid(zip(*self.rows))

    def __add__(self, other: "Grid") -> "Grid":
        return Grid(map(add, a, b) for a, b in zip(self.rows, other.rows))

    def __sub__(self, other: "Grid") -> "Grid":
        return self + other * MINUS_ONE

    def __mul__(self, other: "Grid | Germ") -> "Grid":
        check_time()
        if isinstance(other, Germ):
            return Grid((x * other for x in row) for row in self.rows)
        columns = other.transpose().rows
        return Grid((reduce(add, map(mul, a, b)) for b in columns) for a in self.rows)

    def eliminated(self, width: int) -> tuple[list[list[Germ]], Germ]:
        """The pivot rows of the echelon form of the first columns, and ± the pivots' product."""
        rest, product = self.tolist(), ONE
        done: list[list[Germ]] = []
        for j in range(width):
            signs = [row[j].sign() for row in rest]
            i = next((i for i, sign in enumerate(signs) if sign), None)
            if i is None:
                if None in signs:
                    raise Undecided
                continue
            top = rest.pop(i)
            product = product * top[j] * (MINUS_ONE if i % 2 else ONE)
            (top,) = (Grid([top]) * top[j].reciprocal()).rows
            for row in done + rest:
                row[:] = [x - row[j] * y for x, y in zip(row, top)]
                row[j] = ZERO
            top[j] = ONE
            done.append(top)
        return done, product

    def det(self) -> Germ:
        rows, product = self.eliminated(self.ncols())
        return product if len(rows) == self.nrows() else ZERO

    def inv(self) -> "Grid":
        n = self.nrows()
        wide = Grid([*r, *[ZERO] * i, ONE, *[ZERO] * (n - i - 1)] for i, r in enumerate(self.rows))
        rows, _ = wide.eliminated(n)
        if len(rows) < n:
            raise Undefined
        return Grid(row[n:] for row in rows)


class Germs(Arithmetic):
    """Every answer is about all h that are small enough."""

    def lift(self, value: Value) -> Value:
        if is_matrix(value):
            return Grid(map(constant, row) for row in value.tolist())
        return constant(value)

    def matrix(self, rows: int, cols: int, entries: Sequence[Value]) -> Value:
        return Grid(entries[i * cols : (i + 1) * cols] for i in range(rows))

    def sign(self, x: Value) -> int | None:
        return x.sign()

    def pinv(self, matrix: Value) -> Value:
        rows, _ = matrix.eliminated(matrix.ncols())
        return self.pinv_by_factors(matrix, Grid(rows)) if rows else matrix.transpose()

    def sqrtm(self, matrix: Value) -> Value:
        """If M = k·M₀ + O(d), then √M = √k·√M₀ + O(√d), by the bound in `Reals.sqrtm`.

        At a definite M₀ the root is smooth, which gives one more term.
        """
        n, parts = matrix.nrows(), [x.series() for x in matrix.entries()]
        if n == 1:
            return Grid([[self.power(parts[0], constant(fmpq(1, 2)))]])
        known = min(x.order for x in parts)
        orders = sorted({j for x in parts for j, _ in x.terms if j < known})
        if not orders:
            raise Undecided
        k, d, e = [*orders, known, known][:3]
        lead, then = (REALS.matrix(n, n, [x.coefficient(j) for x in parts]) for j in (k, d))
        root, scale = REALS.sqrtm(lead), k.power(Fraction(1, 2))
        terms, rest = [(scale, root)], d.power(Fraction(1, 2))
        if d < known and REALS.is_definite(lead, strictly=True):
            terms.append((d.times(scale.power(-1)), _sylvester(root, then)))
            rest = min(e, d.power(2).times(k.power(-1))).times(scale.power(-1))
        spots = itertools.product(range(n), repeat=2)
        return self.matrix(n, n, [Series([(j, m[at]) for j, m in terms], rest) for at in spots])

    def power(self, base: Value, exponent: Value) -> Value:
        if base.sign() == 0:
            return base
        r = exponent.series().coefficient(CONSTANT)
        if (exponent - constant(r)).sign() != 0 or not is_exact(r):
            return _exp((exponent * _log(base.series())).series())
        c, k, u = base.series().split()
        binomials = [fmpq(1)]
        for j in range(TERMS):
            binomials.append(binomials[-1] * (r - j) / (j + 1))
        return Series([(k.power(_exponent(r)), REALS.power(c, r))]) * u.into(binomials)

    def function(self, name: str, x: Value) -> Value:
        if name == "Abs" and x.sign() is not None:
            return x * constant(fmpq(x.sign()))
        if name in ("log", "exp"):
            return (_log if name == "log" else _exp)(x.series())
        if name in ("sin", "cos") and x.series().lowest < CONSTANT:
            return Series([], CONSTANT)  # bounded
        return _analytic(name, x.series())

    def pi(self) -> Value:
        return constant(REALS.pi())


GERMS = Germs()


def _sylvester(root: Value, right: Value) -> Value:
    """X with RX + XR = M, for a definite R."""
    n = root.nrows()
    spots = list(itertools.product(range(n), repeat=2))
    system = [
        root[i, p] * int(j == q) + root[q, j] * int(i == p) for i, j in spots for p, q in spots
    ]
    column = REALS.matrix(n * n, 1, right.entries())
    solution = reduce(mul, REALS.common([REALS.inv(REALS.matrix(n * n, n * n, system)), column]))
    return REALS.matrix(n, n, solution.entries())


# Minus the logarithms of the orders with a = 1, b = 1 and k = 1.
_RATES = (Order(k=-2), Order(k=-1), Order(j=-1))


def _exponent(x: fmpq) -> Exponent:
    return int(x.p) if x.q == 1 else Fraction(int(x.p), int(x.q))


def _log(x: Series) -> Series:
    c, k, u = x.split()
    if k.j:
        raise Undecided
    growing = Series((rate, -rational(Fraction(amount))) for rate, amount in zip(_RATES, k))
    return growing + _analytic("log", Series([(CONSTANT, c)])) + _analytic("log", u + ONE)


def _exp(x: Series) -> Series:
    amounts = [x.coefficient(rate) for rate in _RATES]
    rest = Series((term for term in x.terms if term[0] not in _RATES), x.order)
    if rest.lowest >= CONSTANT and all(map(is_exact, amounts)):
        return Series([(Order(*(-_exponent(c) for c in amounts)), fmpq(1))]) * _analytic(
            "exp", rest
        )
    if x.lowest[:3] < CONSTANT[:3] and x.sign() == -1:
        return Series([], Order(k=4 * TERMS))  # smaller than any power
    raise Undecided


def _analytic(name: str, x: Series) -> Series:
    """A function of something that converges, by as many Taylor coefficients as FLINT gives."""
    if x.lowest < CONSTANT or x.order <= CONSTANT or name == "Abs":
        raise Undecided
    start = x.coefficient(CONSTANT)
    small = Series((term for term in x.terms if term[0] != CONSTANT), x.order)
    if start == int(name == "log") and hasattr(fmpq_series, name):
        series = getattr(fmpq_series([int(name == "log"), 1], prec=TERMS), name)()
    elif hasattr(arb_series, name):
        series = getattr(arb_series([ball(start), 1], prec=TERMS), name)()
    else:
        return small.into([REALS.settled(REALS.function(name, start))])
    return small.into([REALS.settled(series[k]) for k in range(series.prec)])


def limit_at(term: Term, outer: Evaluator) -> Value:
    """Raises Diverges only where an entry is shown to be unbounded."""
    body, inner, target = term.args
    if outer.numbers is GERMS and term not in loose(term):
        return GERMS.lift(limit_at(term, Evaluator(outer.point, bits=outer.bits)))
    if not isinstance(outer.numbers, Reals):
        raise Undecided
    if target in (g.INFINITY, -g.INFINITY):
        approach = (ONE if target is g.INFINITY else MINUS_ONE) / H
    else:
        approach = constant(outer.value(target)) + H
    value = along(body, {inner: approach}, outer)
    if not is_matrix(value):
        return _limit(value)
    found = []
    for x in value.entries():
        try:
            found.append(_limit(x))
        except Undecided:
            continue  # another entry may yet diverge
    if len(found) < len(value.entries()):
        raise Undecided
    return REALS.matrix(value.nrows(), value.ncols(), found)


def along(body: Term, path: dict[Term, Value], outer: Evaluator) -> Value:
    """A term as a function of h, when some of its leaves are."""
    near = Evaluator(outer.point, GERMS, outer.bits)
    near.known.update(path)
    moving, unbound = g.dependents(path, body), loose(body)
    fixed = {arg: None for term in g.walk(body) if term in moving for arg in term.args}
    try:
        for term in fixed if body in moving else [body]:
            if term not in moving and term not in unbound and term is not g.INFINITY:
                near.known[term] = GERMS.lift(outer.value(term))
        return near.value(body)
    except Diverges:
        raise Undecided from None  # an inner limit: the rest of the body was not looked at


def _limit(germ: Germ) -> Value:
    x = germ.series()
    if any(k < CONSTANT and REALS.sign(c) for k, c in x.terms):
        raise Diverges
    if x.lowest < CONSTANT or x.order <= CONSTANT:
        raise Undecided
    return REALS.settled(x.coefficient(CONSTANT))
