"""What each operation of the notation means, given the values of its arguments."""

from functools import reduce
from operator import mul

from ...errors import Unsupported
from ...terms import graph as g
from ...terms.graph import Term
from ...terms.sizes import ONE
from ..notation.syntax import Node
from .values import Algebra, Value, made, plain

LARGEST_POWER = 64
MOST_BITS_IN_A_BASE = 500


def operation(algebra: Algebra, part: Node, args: list[Value]) -> Value:
    first, (rows, cols, _) = args[0], args[0]
    match part.op:
        case "group" | "doubtful":
            return first
        case "add":
            return algebra.sum(args)
        case "neg":
            return made(rows, cols, Term.__neg__, first)
        case "mul":
            return algebra.product(args)
        case "dot":
            is_inner = all(algebra.is_one(arg.cols) and not algebra.is_scalar(arg) for arg in args)
            return algebra.inner(*args) if is_inner else algebra.product(args)
        case "reciprocal":
            return made(ONE, ONE, g.inv, algebra.narrow(first, "a division by a matrix"))
        case "transpose":
            return made(cols, rows, g.transpose, first)
        case "pinv":
            return made(cols, rows, lambda term: g.pinv(g.as_matrix(term)), first)
        case "power" if part.args[0].op == "norm" and part.args[1].data == (2, None):
            return made(ONE, ONE, lambda root: root.args[0], first)
        case "power":
            algebra.narrow(args[1], "a matrix as an exponent")
            if algebra.is_one(cols):
                algebra.narrow(first, "a power of a vector")
            return made(rows, cols, _power, algebra.square(first, "a power or inverse"), args[1])
        case "function":
            argument = algebra.narrow(first, f"{part.data} of a vector or matrix")
            return made(ONE, ONE, lambda term: g.function(part.data, term), argument)
        case "tr" | "det":
            algebra.square(first, "a trace" if part.op == "tr" else "a determinant")
            function = g.trace if part.op == "tr" else g.det
            return made(ONE, ONE, lambda term: function(term) if term.shape else term, first)
        case "bars":
            if not algebra.is_one(cols):
                algebra.square(first, "a determinant")
            return made(ONE, ONE, _bars, first)
        case "norm":
            if part.data != "F" and not algebra.is_one(cols):
                raise Unsupported("a norm of a matrix other than the Frobenius norm")
            return made(ONE, ONE, _root, algebra.inner(first, *args))
        case "inner":
            return algebra.inner(*args)
        case "vec":
            return made(rows * cols, ONE, lambda term: g.vec(g.as_matrix(term)), first)
        case "kron":
            rows, cols = (reduce(mul, sides) for sides in zip(*(arg[:2] for arg in args)))
            return made(rows, cols, g.kron, *args)
        case "hadamard":
            algebra.alike("multiply entry by entry", *args)
            return made(rows, cols, lambda *terms: g.hadamard(*map(g.as_matrix, terms)), *args)
        case "block":
            return algebra.block(args, part.data)
        case "limit":
            for arg in args[1:]:
                algebra.narrow(arg, "a limit in a vector or matrix")
            return made(rows, cols, lambda *terms: g.bind("limit", *terms), *args)
        case "expectation":
            _fit_gaussian(algebra, *args[1:])
            return made(rows, cols, lambda *terms: g.bind("expectation", *terms), *args)
        case "normal" if len(args) == 3:
            _fit_gaussian(algebra, *args)
            return made(ONE, ONE, lambda *terms: g.let(part.data, _density(*terms)), *args)
    raise Unsupported("a distribution in place of a number")


def _fit_gaussian(algebra: Algebra, x: Value, mean: Value, covariance: Value) -> None:
    algebra.narrow(x, "a Gaussian matrix", x.cols)
    algebra.alike("subtract", x, mean)
    algebra.square(covariance, "a covariance")
    algebra.fit(x.rows, covariance.rows, "{} cannot have the covariance {}", x, covariance)


def _root(term: Term) -> Term:
    return g.sqrtm(term) if term.shape else g.power(term, g.HALF)


def _power(base: Term, exponent: Term) -> Term:
    if exponent.op != "number":
        if not g.variables(exponent) and any(part.op == "power" for part in g.walk(exponent)):
            raise Unsupported("a tower of powers")
        return g.power(base, exponent)
    if max(abs(exponent.data), exponent.data.denominator) > LARGEST_POWER:
        raise Unsupported(f"a power over the limit of {LARGEST_POWER}")
    bits = sum(map(int.bit_length, base.data.as_integer_ratio())) if base.op == "number" else 0
    if bits > MOST_BITS_IN_A_BASE:
        raise Unsupported("a power too large to work out")
    if base.shape and exponent.data.denominator == 2:
        return g.power(g.sqrtm(base), g.number(2 * exponent.data))
    return g.power(base, exponent)


def _bars(term: Term) -> Term:
    """A length, a determinant or an absolute value."""
    if term.shape and term.cols is ONE:
        return _root(g.scalar(term.T * term))
    return g.det(term) if term.shape else g.function("Abs", term)


def _density(x: Term, mean: Term, covariance: Term) -> Term:
    spread = g.mul(g.number(2), g.PI, covariance)
    exponent = plain(g.mul((x - mean).T, g.inv(covariance), x - mean))
    scale = g.power(g.det(spread) if spread.shape else spread, -g.HALF)
    return scale * g.function("exp", -g.HALF * exponent)
