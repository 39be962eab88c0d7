"""The value of a term, and the truth of a fact, at a point."""

from collections.abc import Iterable, Mapping
from functools import lru_cache, reduce
from operator import add, mul
from types import MappingProxyType
from typing import NamedTuple

from flint import fmpq, fmpq_mat

from ..errors import Unsupported, check_time
from . import graph as g
from .arithmetic import Arithmetic, Diverges, Truth, Undecided, Undefined, Value, every, negated
from .facts import RELATIONS, Fact, conditions, consequences, requirements
from .graph import Term
from .reals import REALS, eye, is_matrix, precision, rational
from .sizes import Size

PRECISIONS = (192, 1024, 8192)  # in bits, tried in turn
MOST_ENTRIES = 20_000  # in one matrix
_DIVERGENT = object()


class Point(NamedTuple):
    """A whole number for each size's name, and an `fmpq` or `fmpq_mat` for each variable."""

    sizes: Mapping[str, int] = MappingProxyType({})
    values: Mapping[Term, Value] = MappingProxyType({})


def holds(fact: Fact, point: Point) -> Truth:
    """True and False are certain, and imply that the fact's terms are defined.

    None means that they are not, or that no precision tried could tell; see `is_defined`.
    """
    for bits in PRECISIONS:
        try:
            if (answer := Evaluator(point, bits=bits).holds(fact)) is not None:
                return answer
        except Undefined:
            break
        except Undecided:
            continue
    return None


def is_defined(terms: Iterable[Term], point: Point) -> Truth:
    roots = list(terms)
    for bits in PRECISIONS:
        try:
            Evaluator(point, bits=bits).values(roots)
        except (Undefined, Diverges):
            return False
        except Undecided:
            continue
        return True
    return None


class Evaluator:
    """Evaluates at one point, each subterm once.

    Its methods raise Undefined where a term has no value, and Undecided where it cannot be found.
    """

    def __init__(self, point: Point, numbers: Arithmetic = REALS, bits: int = PRECISIONS[0]):
        self.point, self.numbers, self.bits = point, numbers, bits
        self.known: dict[Term, Value] = {}
        self._has_diverged = False

    def value(self, term: Term) -> Value:
        return self.values([term])[0]

    def values(self, roots: Iterable[Term]) -> list[Value]:
        """Raises Diverges only once everything else in the terms is known to be defined."""
        with precision(self.bits):
            found = [self._value(root) for root in roots]
        if any(value is _DIVERGENT for value in found):
            raise Diverges
        return found

    def holds(self, fact: Fact) -> Truth:
        """None if the terms are defined, but the numbers are too coarse to settle the fact."""
        try:
            values = self.values(fact.args)
        except Diverges:
            return False  # a statement about a limit says that it exists
        with precision(self.bits):
            return bool(values) and self._test(fact.kind, values)

    def _value(self, root: Term) -> Value:
        known, stack = self.known, [root]
        while stack:
            term = stack.pop()
            if term in known:
                continue
            check_time()
            if term.op in g.BINDERS:
                known[term] = self._calculus(term)
            elif missing := [arg for arg in term.args if arg not in known]:
                stack += [term, *missing]
            elif term.args:
                known[term] = self.operate(term, [known[arg] for arg in term.args])
            else:
                known[term] = self._leaf(term)
        return known[root]

    def _size(self, size: Size) -> int:
        try:
            return size.at(self.point.sizes)
        except KeyError:
            raise Undecided from None

    def _leaf(self, term: Term) -> Value:
        numbers = self.numbers
        for need in requirements(term):
            gap = g.as_size(need.args[0])
            if gap is None or self._size(gap) < (need.kind == "spd"):
                raise Undefined
        match term.op:
            case "variable" if term in self.point.values:
                return numbers.lift(self.point.values[term])
            case "number":
                return numbers.lift(rational(term.data))
            case "dimension":
                return numbers.lift(fmpq(self._size(term.data)))
            case "pi":
                return numbers.pi()
            case "enclosed":
                return numbers.between(*term.data[1:3])
            case "zero" | "ones" | "identity" | "segment":
                rows, cols = self._shape(term)
                matrix = fmpq_mat(rows, cols, [int(term.op == "ones")] * (rows * cols))
                if term.op in ("identity", "segment"):
                    offset = self._size(term.data) if term.op == "segment" else 0
                    for j in range(cols):
                        matrix[offset + j, j] = 1
                return numbers.lift(matrix)
        raise Undecided

    def _shape(self, term: Term) -> tuple[int, int]:
        rows, cols = self._size(term.rows), self._size(term.cols)
        if rows * cols > MOST_ENTRIES:
            raise Undecided
        return rows, cols

    def operate(self, term: Term, args: list[Value]) -> Value:
        """The term's outermost operation, on these values of its arguments."""
        if self._has_diverged and any(arg is _DIVERGENT for arg in args):
            return _DIVERGENT
        if term.op == "let":
            return args[0]
        if term.op in ("sqrtm", "function", "power"):
            for need in consequences(term):
                _require(self._test(need.kind, args[:1]))
        return self.numbers.settled(self._apply(term, args))

    def _apply(self, term: Term, args: list[Value]) -> Value:
        numbers, first = self.numbers, args[0]
        match term.op:
            case "mul":
                return reduce(mul, numbers.common(args))
            case "add":
                return reduce(add, numbers.common(args))
            case "transpose" | "det":
                return getattr(first, term.op)()
            case "inv" | "pinv" | "sqrtm":
                return getattr(numbers, term.op)(first)
            case "function":
                return numbers.function(term.data, first)
            case "power":
                if count := g.as_size(term.args[1]):
                    return self._whole_power(first, self._size(count))
                return numbers.power(*args)
            case "scalar" | "trace":
                return reduce(add, first.entries()[:: first.ncols() + 1])
        shape = self._shape(term)
        grids = [arg.tolist() for arg in numbers.common(args)]
        match term.op:
            case "vec":
                entries = first.transpose().entries()
            case "hadamard":
                entries = [reduce(mul, xs) for rows in zip(*grids) for xs in zip(*rows)]
            case "kron":
                entries = [x * y for a in grids[0] for b in grids[1] for x in a for y in b]
            case "block":
                bands = (grids[i : i + term.data] for i in range(0, len(grids), term.data))
                entries = [x for band in bands for line in zip(*band) for row in line for x in row]
            case _:
                raise Undecided
        return numbers.matrix(*shape, entries)

    def _whole_power(self, base: Value, count: int) -> Value:
        numbers = self.numbers
        if count < 0:
            _require(self._test("invertible", [base]))
            base = numbers.inv(base) if is_matrix(base) else numbers.lift(fmpq(1)) / base
        result = numbers.lift(eye(base.nrows()) if is_matrix(base) else fmpq(1))
        for digit in f"{abs(count):b}":
            check_time()
            factors = [result, result, base] if digit == "1" else [result, result]
            result = numbers.settled(reduce(mul, numbers.common(factors)))
        return result

    def _calculus(self, term: Term) -> Value:
        if term.op == "limit":
            from .limits import limit_at

            try:
                return limit_at(term, self)
            except Diverges:
                self._has_diverged = True
                return _DIVERGENT
        limits, needs, worked_out = _worked_out(term)
        for limit in limits:
            self._finite(limit)
        for need in needs:
            _require(self._test(need.kind, [self._finite(arg) for arg in need.args]))
        try:
            return self._finite(worked_out)
        except (Undefined, Undecided):  # the formula has failed, not the derivative
            if term.op == "expectation":
                raise Undecided from None
        return self._without_formula(term)

    def _without_formula(self, term: Term) -> Value:
        from .slopes import derivative_at

        return derivative_at(term, self)

    def _finite(self, term: Term) -> Value:
        _require((value := self._value(term)) is not _DIVERGENT or None)
        return value

    def _test(self, kind: str, values: list[Value]) -> Truth:
        numbers = self.numbers
        values = numbers.common(values)
        m = values[1] - values[0] if kind in RELATIONS else values[0]
        m = m if is_matrix(m) else numbers.matrix(1, 1, [m])
        match kind:
            case "equal":
                return numbers.is_null(m)
            case "leq" | "psd" | "less" | "spd":
                strictly = kind in ("less", "spd")
                return every([numbers.is_symmetric(m), numbers.is_definite(m, strictly)])
            case "symmetric":
                return numbers.is_symmetric(m)
            case "invertible":
                return negated(numbers.is_zero(m.det()))
            case "full_column_rank":
                return self._test("invertible", [m.transpose() * m])
            case "full_row_rank":
                return self._test("invertible", [m * m.transpose()])
            case "orthogonal":
                return self._test("equal", [m.transpose() * m, numbers.lift(eye(m.nrows()))])
            case "diagonal":
                step = m.ncols() + 1
                return every(numbers.is_zero(x) for i, x in enumerate(m.entries()) if i % step)
            case "integer":
                return every(map(numbers.is_integer, m.entries()))
        return None


def _require(is_met: Truth) -> None:
    if not is_met:
        raise Undecided if is_met is None else Undefined


@lru_cache(maxsize=256)
def _worked_out(term: Term) -> tuple[list[Term], list[Fact], Term]:
    """The limits inside a binder, its other conditions, and a formula for it."""
    from .calculus import work_out

    limits = [part for part in g.walk(term) if part.op == "limit"]
    theirs = set(conditions(*limits, of=consequences))
    needs = [need for need in conditions(term, of=consequences) if need not in theirs]
    try:
        return limits, needs, work_out(term)
    except Unsupported:
        return limits, needs, g.INFINITY  # which has no value that can be found
