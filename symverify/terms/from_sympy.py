"""SymPy expressions to terms, in one memoised walk."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import sympy as sp
from sympy.matrices.expressions import DiagMatrix, DiagonalMatrix, HadamardPower, MatrixSlice
from sympy.matrices.expressions.matexpr import MatrixElement

from ..errors import ShapeError, Unsupported, check_time
from ..language.named import Let
from ..language.nodes import Binder, Enclosed, Node, is_matrix
from ..language.statements import Statement
from . import graph as g
from .facts import RELATIONS, Fact, Problem, fact
from .graph import Term
from .sizes import ONE, Size, size

_OPERATIONS = {
    sp.MatAdd: "add", sp.Add: "add", sp.MatMul: "mul", sp.Mul: "mul",
    sp.Transpose: "transpose", sp.Adjoint: "transpose", sp.Trace: "trace", sp.Determinant: "det",
    sp.KroneckerProduct: "kron", sp.HadamardProduct: "hadamard",
}  # fmt: skip
_ASSUMPTIONS = (
    "real", "positive", "negative", "nonnegative", "nonpositive", "nonzero", "integer", "rational",
    "finite", "commutative",
)  # fmt: skip


class Reader:
    """Reads the expressions of one claim, and remembers the SymPy object behind each name.

    Raises ShapeError where shapes do not fit, and Unsupported for what has no term.
    """

    def __init__(self, expressions: Iterable[Any], assume: Iterable[Statement] = ()) -> None:
        """`expressions` must include everything with a shape that will be read."""
        self.symbols: dict[str, Any] = {}
        self.originals: dict[Term, Any] = {}  # for named and enclosed terms
        self.equated: dict[str, Size] = {}  # sizes that a hypothesis expresses by others
        self._terms: dict[int, tuple[Any, Term]] = {}
        self._sizes: dict[Any, Size] = {}
        self._assume = tuple(assume)
        nodes = _walk([*expressions, *(arg for item in self._assume for arg in item.args)], {})
        shapes = {side for node, _ in nodes if _is_matrix_leaf(node) for side in node.shape}
        self._size_symbols = set().union(*(side.free_symbols for side in shapes))
        self.has_unsolved_sizes = False  # if so, shapes that differ in name may still fit
        for item in self._assume:
            is_opposed = item.kind == "leq" and Statement("leq", item.args[::-1]) in self._assume
            if (item.kind == "equal" or is_opposed) and not any(map(is_matrix, item.args)):
                self._equate(item)

    @property
    def size_names(self) -> list[str]:
        return [name for name, symbol in self.symbols.items() if self._is_size(symbol)]

    def hypotheses(self) -> tuple[Fact, ...]:
        """Those that were given, then those that the symbols read so far declare."""
        found = [self.fact(item) for item in self._assume]
        found += [Fact("spd", (g.dimension(s),)) for s in self.equated.values() if s.least < 1]
        for name, symbol in self.symbols.items():
            if not is_matrix(symbol) and not self._is_size(symbol):
                found += _declared(symbol, g.variable(name))
        return tuple(dict.fromkeys(found))

    def fact(self, statement: Statement) -> Fact:
        args = [self.term(arg) for arg in statement.args]
        if statement.kind in RELATIONS and bool(args[0].shape) != bool(args[1].shape):
            # A plain 0 stands for any zero matrix, and a scalar for a 1×1 matrix.
            shape = args[0].shape or args[1].shape
            args = [g.zero(shape) if g.is_zero(arg) else arg for arg in args]
            args = [g.as_matrix(arg) for arg in args] if shape == (ONE, ONE) else args
        return fact(statement.kind, *args)

    def term(self, expression: Any) -> Term:
        for node, children in _walk([expression], self._terms):
            args = [self._terms[id(child)][1] for child in children]
            self._terms[id(node)] = node, self._convert(node, args)
        return self._terms[id(expression)][1]

    def _is_size(self, e: Any) -> bool:
        if isinstance(e, sp.Symbol):
            return e in self._size_symbols or bool(e.is_integer and e.is_positive)
        if e.is_Pow:
            return bool(e.exp.is_Integer and 0 < e.exp < 9) and self._is_size(e.base)
        return e.is_Integer or (type(e) in (sp.Add, sp.Mul) and all(map(self._is_size, e.args)))

    def _size(self, e: Any) -> Size:
        if e not in self._sizes:
            if e.is_Integer:
                self._sizes[e] = size(int(e))
            elif isinstance(e, sp.Symbol):
                if e.is_nonnegative and not e.is_positive:
                    raise Unsupported(f"the size {e} may be 0: declare it positive")
                self._sizes[e] = self.equated.get(self._name(e)) or size(e.name)
            elif e.is_Pow and e.exp.is_Integer and 0 < e.exp < 9:
                self._sizes[e] = self._size(e.base) * self._size(e.base ** (e.exp - 1))
            elif e.is_Add or e.is_Mul:
                first, rest = map(self._size, e.as_two_terms())
                self._sizes[e] = first + rest if e.is_Add else first * rest
            else:
                raise Unsupported(f"the size {e}: it must be a polynomial in whole numbers")
        return self._sizes[e]

    def _equate(self, equation: Statement) -> None:
        symbols = equation.free_symbols
        if not symbols or not all(isinstance(s, sp.Symbol) and self._is_size(s) for s in symbols):
            return
        cleared = sp.numer(sp.together(equation.lhs - equation.rhs)).as_content_primitive()[1]
        if not self._is_size(cleared):
            self.has_unsolved_sizes = True
            return
        difference = self._size(cleared)
        solutions = [
            (name, rest)
            for name in difference.names
            for rest in (size(name) - difference, size(name) + difference)
            if name not in rest.names
        ]
        self.has_unsolved_sizes |= bool(difference.names and not solutions)
        if solutions:
            name, value = max(reversed(solutions), key=lambda solution: solution[1].least)
            self.equated = {key: s.substitute({name: value}) for key, s in self.equated.items()}
            self.equated[name] = value
            self._sizes.clear()

    def _name(self, symbol: Any) -> str:
        if self.symbols.setdefault(symbol.name, symbol) != symbol:
            raise ValueError(
                f"two different symbols are named {symbol.name}: "
                f"{sp.srepr(self.symbols[symbol.name])} and {sp.srepr(symbol)}"
            )
        for word, value in getattr(symbol, "_assumptions_orig", {}).items():
            # Ignoring one, such as even=True, would let a counterexample break it.
            is_read = word.removeprefix("extended_") in _ASSUMPTIONS if value else word == "zero"
            if not is_read and not (word == "complex" and symbol.is_real):
                raise Unsupported(f"{word}={value} on the symbol {symbol}")
        return symbol.name

    def _convert(self, e: Any, args: list[Term]) -> Term:
        if type(e) in _OPERATIONS:
            return g.apply(_OPERATIONS[type(e)], args)
        if isinstance(e, Binder):
            if args[1].op != "variable":
                raise Unsupported(f"{e.op} with respect to the size {args[1]}")
            return g.bind(e.op, args[0], args[1], *(args[2:] or args[1:]))
        if isinstance(e, Node):
            return g.apply(e.op, args)
        if isinstance(e, Let):
            term = g.let(e.name, *args)
        elif isinstance(e, Enclosed):
            term = g.enclosed(e.name, _fraction(e.lower), _fraction(e.upper), e.identity)
        else:
            return self._matrix(e, args) if is_matrix(e) else self._scalar(e, args)
        self.originals[term] = e
        return term

    def _matrix(self, e: Any, args: list[Term]) -> Term:
        if _is_matrix_leaf(e):
            rows, cols = map(self._size, e.shape)
            if isinstance(e, sp.MatrixSymbol):
                return g.variable(self._name(e), (rows, cols))
            if isinstance(e, sp.OneMatrix):
                return g.ones(rows) * g.ones(cols).T
            return g.identity(rows) if isinstance(e, sp.Identity) else g.zero((rows, cols))
        if isinstance(e, sp.Inverse):
            return g.inv(args[0])
        if isinstance(e, sp.MatPow):
            return _power(*args)
        if isinstance(e, sp.BlockMatrix | sp.MatrixBase) and args:
            return g.apply("block", args, getattr(e, "blockshape", e.shape)[1])
        if isinstance(e, HadamardPower) and e.exp.is_Integer and 0 < e.exp < 65:
            return g.hadamard(*args[:1] * int(e.exp))
        if isinstance(e, DiagMatrix):
            return g.diagonal(args[0] if args[0].cols is ONE else args[0].T)
        if isinstance(e, DiagonalMatrix) and args[0].is_square:
            return g.hadamard(args[0], g.unit(args[0]))
        if isinstance(e, MatrixSlice) and e.rowslice[2] == e.colslice[2] == 1:
            return self._slice(args[0], e.rowslice[:2], e.colslice[:2])
        raise Unsupported(f"SymPy's {type(e).__name__}")

    def _slice(self, matrix: Term, *ranges: tuple[Any, Any]) -> Term:
        if not all(self._is_size(end) for ends in ranges for end in ends):
            raise Unsupported("an index that is neither a number nor a size")
        left, right = (
            g.segment(total, self._size(start), self._size(stop - start))
            for total, (start, stop) in zip((matrix.rows, matrix.cols), ranges)
        )
        return g.mul(left.T, matrix, right)

    def _scalar(self, e: Any, args: list[Term]) -> Term:
        if isinstance(e, sp.Symbol):
            return g.dimension(self._size(e)) if self._is_size(e) else g.variable(self._name(e))
        if e.is_Rational or e.is_Float:
            return g.number(_fraction(e))
        if e in _CONSTANTS:
            return _CONSTANTS[e]
        if e.is_Pow:
            is_real_power = not g.as_size(args[1]) and not args[0].shape
            if (
                is_real_power
                and (e.base.is_negative or e.exp.is_integer)
                and not e.base.is_positive
            ):
                raise Unsupported(f"the power {e}: its exponent must be a size")
            return _power(*args)
        if isinstance(e, MatrixElement):
            i, j = (k + n if k.is_negative else k for k, n in zip(e.indices, e.parent.shape))
            return g.scalar(self._slice(args[0], (i, i + 1), (j, j + 1)))
        if isinstance(e, sp.log) and args[1:]:
            return g.function("log", args[0]) * g.inv(g.function("log", args[1]))
        if isinstance(e, sp.tan):
            return g.function("sin", *args) * g.inv(g.function("cos", *args))
        if isinstance(e, sp.conjugate | sp.re | sp.UnevaluatedExpr):
            return args[0]
        if type(e).__name__ in g.FUNCTIONS and type(e) is getattr(sp, type(e).__name__):
            return g.function(type(e).__name__, *args)
        raise Unsupported(f"SymPy's {type(e).__name__}")


_CONSTANTS = {
    sp.pi: g.PI,
    sp.E: g.function("exp", g.number(1)),
    sp.oo: g.INFINITY,
    -sp.oo: -g.INFINITY,
}


def read(statement: Statement, assume: Iterable[Statement]) -> tuple[Problem, Reader]:
    reader = Reader(statement.args, assume)
    try:
        return Problem(reader.fact(statement), reader.hypotheses()), reader
    except ShapeError as error:
        if reader.has_unsolved_sizes:
            raise Unsupported(
                f"an equation between sizes that gives none of them: {error}"
            ) from None
        raise


def _fraction(value: Any) -> Fraction:
    """A float is read as the decimal that it prints as, and Python's 1/3 as a third."""
    if not value.is_Float:
        return Fraction(value.p, value.q)
    printed = Fraction(str(value))
    simple = printed.limit_denominator(1000)
    return simple if sp.Float(float(simple)) == value and abs(value) < 1000 else printed


def _power(base: Term, exponent: Term) -> Term:
    if base.shape and exponent.op == "number" and exponent.data.denominator in (2, 4, 8):
        return _power(g.sqrtm(base), g.number(2 * exponent.data))
    return g.power(base, exponent)


def _declared(symbol: Any, term: Term) -> list[Fact]:
    signs = [
        (symbol.is_positive, "spd", term),
        (symbol.is_negative, "spd", -term),
        (symbol.is_nonnegative and not symbol.is_positive, "psd", term),
        (symbol.is_nonpositive and not symbol.is_negative, "psd", -term),
        (symbol.is_zero is False and symbol.is_positive is None, "invertible", term),
        (symbol.is_integer, "integer", term),
    ]
    return [Fact(kind, (subject,)) for is_declared, kind, subject in signs if is_declared]


def _is_matrix_leaf(e: Any) -> bool:
    return isinstance(e, sp.MatrixSymbol | sp.Identity | sp.ZeroMatrix | sp.OneMatrix)


def _children(e: Any) -> tuple[Any, ...]:
    if type(e) in _OPERATIONS or isinstance(e, Node):
        return e.args
    if isinstance(e, Let):
        return (e.body,)
    if isinstance(e, sp.BlockMatrix):
        return tuple(e.blocks.flat())
    if isinstance(e, sp.MatrixBase):
        return tuple(e)
    if isinstance(e, MatrixElement | MatrixSlice | sp.Inverse):
        return e.args[:1]
    if _is_matrix_leaf(e) or not all(isinstance(arg, sp.Expr) for arg in e.args):
        return ()
    return e.args


def _walk(roots: list[Any], skip: dict[int, Any]) -> list[tuple[Any, tuple[Any, ...]]]:
    """Each subexpression with its children, after them.

    Nodes are told apart by id, because `==` on a tree with shared parts takes exponential time.
    """
    order, seen = [], set()
    stack: list[tuple[Any, Any]] = [(root, None) for root in reversed(roots)]
    while stack:
        node, children = stack.pop()
        if children is not None:
            order.append((node, children))
        elif id(node) not in seen and id(node) not in skip:
            check_time()
            seen.add(id(node))
            children = _children(node)
            stack.append((node, children))
            stack += [(child, None) for child in reversed(children)]
    return order
