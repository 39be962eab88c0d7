"""The term graph. Equal terms are one object, and a term exists only if its shapes fit.

Constructors tidy sums and products, but never drop a subterm that might be undefined.

| op | args | data |
| --- | --- | --- |
| `number`, `dimension`, `pi`, `infinity` | | a Fraction, a Size, nothing, nothing |
| `enclosed` | | (name, lower, upper, identity) |
| `variable`, `bound` | | the name; (name, nesting height) |
| `identity`, `zero`, `ones` | | |
| `segment`: consecutive columns of an identity | | the first column's offset, a Size |
| `add`, `mul` (scalars first), `kron`, `hadamard` | two or more | |
| `power` | base, exponent | |
| `function` | one scalar | a name in `FUNCTIONS` |
| `transpose`, `inv`, `pinv`, `sqrtm`, `vec`, `trace`, `det`, `scalar` | one matrix | |
| `block` | the blocks, row by row | the number of blocks in a row |
| `let` | the body | the name |
| `grad`, `hessian`, `derivative`, `limit` | body, bound variable, point | |
| `expectation` | body, bound variable, mean, covariance | |
"""

import threading
import weakref
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from operator import add as plus
from operator import mul as times
from typing import Any

from ..errors import ShapeError, Unsupported, check_time
from .sizes import ONE, ZERO, Size, size

Shape = tuple[Size, Size]
BINDERS = ("grad", "hessian", "derivative", "limit", "expectation")
# SymPy's names. All are defined on the whole line, except log and the gamma functions (x > 0).
FUNCTIONS = (
    "exp", "log", "Abs", "sin", "cos", "atan", "sinh", "cosh", "tanh", "erf", "gamma", "loggamma",
)  # fmt: skip


class Term:
    """A scalar if `shape` is None, else a matrix."""

    __slots__ = ("__weakref__", "args", "data", "op", "shape")

    def __init__(self, op: str, args: tuple["Term", ...], data: Any, shape: Shape | None) -> None:
        self.op, self.args, self.data, self.shape = op, args, data, shape

    @property
    def rows(self) -> Size:
        return self.shape[0] if self.shape else ONE

    @property
    def cols(self) -> Size:
        return self.shape[1] if self.shape else ONE

    @property
    def is_square(self) -> bool:
        return self.rows is self.cols

    @property
    def T(self) -> "Term":
        return transpose(self)

    def __add__(self, other: "Term") -> "Term":
        return add(self, other)

    def __sub__(self, other: "Term") -> "Term":
        return add(self, -other)

    def __mul__(self, other: "Term") -> "Term":
        return mul(self, other)

    def __neg__(self) -> "Term":
        return mul(number(-1), self)

    def __repr__(self) -> str:
        from .printing import text

        return text(self)


_terms: "weakref.WeakValueDictionary[Any, Term]" = weakref.WeakValueDictionary()
_lock = threading.Lock()


def _make(op: str, args: Sequence[Term] = (), data: Any = None, shape: Shape | None = None) -> Term:
    # A live term keeps its arguments alive, so their ids are safe keys; the arguments
    # themselves would make the table release a deep graph by recursion.
    key = (op, data, shape, *map(id, args))
    term = _terms.get(key)
    if term is None:
        with _lock:
            term = _terms.setdefault(key, Term(op, tuple(args), data, shape))
    return term


def described(term: Term) -> str:
    """A term with its shape, for error messages."""
    sides = [f"({side})" if " " in str(side) else str(side) for side in term.shape or ()]
    return f"{term} ({'×'.join(sides) or 'a scalar'})"


def _need(is_right: bool, what: str, *terms: Term) -> None:
    if not is_right:
        raise ShapeError(what.format(*map(described, terms)))


def need_square(term: Term, what: str) -> None:
    _need(bool(term.shape) and term.is_square, what + " needs a square matrix, not {}", term)


def number(value: int | Fraction) -> Term:
    return _make("number", data=Fraction(value))


def dimension(value: Size) -> Term:
    """A size as a scalar."""
    return _make("dimension", data=value) if value.number is None else number(value.number)


def as_size(term: Term) -> Size | None:
    """The size that a scalar term spells out, if it does."""
    if term.op == "dimension":
        return term.data
    if term.op == "number" and term.data.denominator == 1:
        return size(int(term.data))
    if term.op in ("add", "mul"):
        parts = [part for part in map(as_size, term.args) if part]
        if len(parts) == len(term.args):
            return reduce(plus if term.op == "add" else times, parts)
    return None


PI, INFINITY = _make("pi"), _make("infinity")
HALF = number(Fraction(1, 2))


def enclosed(name: str, lower: Fraction, upper: Fraction, identity: str) -> Term:
    return _make("enclosed", data=(name, lower, upper, identity))


def variable(name: str, shape: Shape | None = None) -> Term:
    return _make("variable", data=name, shape=shape)


def identity(n: Size) -> Term:
    return _make("identity", shape=(n, n))


def zero(shape: Shape | None) -> Term:
    return _make("zero", shape=shape) if shape else number(0)


def unit(like: Term) -> Term:
    """The identity that multiplies `like` from the left."""
    return identity(like.rows) if like.shape else number(1)


def ones(n: Size) -> Term:
    """A column of ones."""
    return identity(n) if n is ONE else _make("ones", shape=(n, ONE))


def segment(total: Size, offset: Size, length: Size) -> Term:
    if offset is ZERO and length is total:
        return identity(total)
    return _make("segment", data=offset, shape=(total, length))


def segments(parts: Sequence[Size]) -> list[Term]:
    """The embeddings of consecutive parts into their sum."""
    total = sum(parts, ZERO)
    return [segment(total, sum(parts[:i], ZERO), part) for i, part in enumerate(parts)]


def is_zero(term: Term) -> bool:
    return term.op == "zero" or (term.op == "number" and not term.data)


def _flat(op: str, terms: Iterable[Term]) -> list[Term]:
    return [part for term in terms for part in (term.args if term.op == op else (term,))]


def add(first: Term, *others: Term) -> Term:
    for other in others:
        _need(other.shape == first.shape, "cannot add {} and {}", first, other)
    parts = _flat("add", (first, *others))
    constant = sum(part.data for part in parts if part.op == "number")
    parts = [part for part in parts if part.op not in ("number", "zero")]
    parts += [number(constant)] if constant else []
    if len(parts) < 2:
        return parts[0] if parts else zero(first.shape)
    return _make("add", parts, shape=first.shape)


def mul(*factors: Term) -> Term:
    constant: Any = 1
    scalars: list[Term] = []
    matrices: list[Term] = []
    for factor in _flat("mul", factors):
        if factor.op == "number":
            constant = factor.data if constant == 1 else constant * factor.data
        elif factor.shape is None:
            scalars.append(factor)
        else:
            if matrices and matrices[-1].cols is not factor.rows:
                _need(False, "cannot multiply {} by {}", matrices[-1], factor)
            matrices.append(factor)
    shape = (matrices[0].rows, matrices[-1].cols) if matrices else None
    matrices = [matrix for matrix in matrices if matrix.op != "identity"] or matrices[:1]
    parts = ([] if constant == 1 else [number(constant)]) + scalars + matrices
    if len(parts) < 2:
        return parts[0] if parts else number(1)
    return _make("mul", parts, shape=shape)


def factors(term: Term) -> tuple[list[Term], list[Term]]:
    """The scalar and the matrix factors of a term, read as a product."""
    parts = _flat("mul", [term])
    return [part for part in parts if not part.shape], [part for part in parts if part.shape]


def summands(term: Term) -> list[Term]:
    return _flat("add", [term])


def power(base: Term, exponent: Term) -> Term:
    """A matrix takes a whole number or a size as its exponent."""
    _need(exponent.shape is None, "an exponent must be a scalar, not {}", exponent)
    count = as_size(exponent)
    if base.shape:
        need_square(base, "a power")
        if count is None:
            raise Unsupported(f"the matrix power {exponent}: it must be a whole number or a size")
        if count.is_negative:
            return power(inv(base), dimension(ZERO - count))
    if count is ONE:
        return base
    if base.op == exponent.op == "number" and count and base.data and abs(exponent.data) <= 64:
        return number(base.data**exponent.data)
    return _make("power", (base, dimension(count) if count else exponent), shape=base.shape)


def function(name: str, argument: Term) -> Term:
    if name not in FUNCTIONS or argument.shape:
        raise Unsupported(f"the function {name}" + " of a matrix" * bool(argument.shape))
    return _make("function", (argument,), name)


def transpose(term: Term) -> Term:
    if term.shape is None or term.op == "identity":
        return term
    if term.op == "transpose":
        return term.args[0]
    if term.op == "zero":
        return zero((term.cols, term.rows))
    return _make("transpose", (term,), shape=(term.cols, term.rows))


def inv(term: Term) -> Term:
    if term.shape is None:
        return power(term, number(-1))
    need_square(term, "an inverse")
    return term if term.op == "identity" else _make("inv", (term,), shape=term.shape)


def pinv(term: Term) -> Term:
    _need(bool(term.shape), "pinv needs a matrix, not {}", term)
    return _make("pinv", (term,), shape=(term.cols, term.rows))


def sqrtm(term: Term) -> Term:
    need_square(term, "a square root")
    return _make("sqrtm", (term,), shape=term.shape)


def vec(term: Term) -> Term:
    _need(bool(term.shape), "vec needs a matrix, not {}", term)
    return _make("vec", (term,), shape=(term.rows * term.cols, ONE))


def trace(term: Term) -> Term:
    need_square(term, "a trace")
    return _make("trace", (term,))


def det(term: Term) -> Term:
    need_square(term, "a determinant")
    return _make("det", (term,))


def scalar(term: Term) -> Term:
    _need(term.shape == (ONE, ONE), "scalar needs a 1×1 matrix, not {}", term)
    return _make("scalar", (term,))


def as_matrix(term: Term) -> Term:
    return term if term.shape else mul(term, identity(ONE))


def kron(*terms: Term) -> Term:
    """Nested to the right, so that every Kronecker product has two factors."""
    left, right = as_matrix(terms[0]), as_matrix(kron(*terms[1:]) if terms[2:] else terms[1])
    return _make("kron", (left, right), shape=(left.rows * right.rows, left.cols * right.cols))


def hadamard(first: Term, *others: Term) -> Term:
    for other in others:
        is_right = bool(first.shape) and other.shape == first.shape
        _need(is_right, "cannot multiply {} and {} entry by entry", first, other)
    return _make("hadamard", (first, *others), shape=first.shape) if others else first


def diagonal(column: Term) -> Term:
    """The diagonal matrix that holds a column."""
    return hadamard(column * ones(column.rows).T, unit(column))


def block(grid: Sequence[Sequence[Term]]) -> Term:
    grid = [[as_matrix(entry) for entry in row] for row in grid]
    if len({len(row) for row in grid}) != 1:
        raise ShapeError("the rows of a block matrix have different numbers of blocks")
    for row in grid:
        for top, entry in zip(grid[0], row):
            _need(entry.rows is row[0].rows, "cannot put {} beside {}", entry, row[0])
            _need(entry.cols is top.cols, "cannot put {} below {}", entry, top)
    entries = [entry for row in grid for entry in row]
    shape = sum((row[0].rows for row in grid), ZERO), sum((top.cols for top in grid[0]), ZERO)
    return _make("block", entries, len(grid[0]), shape) if entries[1:] else entries[0]


def blocks(term: Term) -> list[tuple[Term, ...]]:
    """The rows of a `block`."""
    return [term.args[i : i + term.data] for i in range(0, len(term.args), term.data)]


def embedded(term: Term) -> Term:
    """A `block` as the sum of its blocks, each moved into place by two segments."""
    grid = blocks(term)
    rows, cols = segments([row[0].rows for row in grid]), segments([top.cols for top in grid[0]])
    return add(*(mul(e, entry, f.T) for e, row in zip(rows, grid) for f, entry in zip(cols, row)))


def let(name: str, body: Term) -> Term:
    return _make("let", (body,), name, body.shape)


def unnamed(term: Term) -> Term:
    while term.op == "let":
        term = term.args[0]
    return term


def bound(name: str, height: int, shape: Shape | None) -> Term:
    return _make("bound", data=(name, height), shape=shape)


def bind(op: str, body: Term, free: Term, *rest: Term) -> Term:
    """A binder over the variable `free`, which becomes a name that no inner binder uses."""
    heights = [term.data[1] for term in walk(body, *rest) if term.op == "bound"]
    inner = bound(free.data, 1 + max(heights, default=0), free.shape)
    return binder(op, substitute(body, {free: inner}), inner, *rest)


def binder(op: str, body: Term, inner: Term, *rest: Term) -> Term:
    _need(inner.op == "bound" and len(rest) == 1 + (op == "expectation"), "cannot bind {}", inner)
    _need(rest[0].shape == inner.shape, "{} cannot take the value {}", inner, rest[0])
    shape = body.shape
    if op in ("grad", "hessian"):
        _need(not shape and bool(inner.shape), "cannot take the gradient of {} in {}", body, inner)
        shape = inner.shape if op == "grad" else (inner.rows, inner.rows)
    if op in ("hessian", "expectation"):
        _need(inner.cols is ONE, op + " needs a column as its variable, not {}", inner)
    if op in ("derivative", "limit"):
        _need(inner.shape is None, op + " needs a scalar as its variable, not {}", inner)
    if op == "expectation":
        is_right = rest[1].shape == (inner.shape and (inner.rows, inner.rows))
        _need(is_right, "{} cannot have the covariance {}", inner, rest[1])
    return _make(op, (body, inner, *rest), shape=shape)


_CONSTRUCTORS: dict[str, Callable[..., Term]] = {
    f.__name__: f
    for f in (add, mul, power, transpose, inv, pinv, sqrtm, vec, trace, det, scalar, kron, hadamard)
}


def apply(op: str, args: Sequence[Term], data: Any = None) -> Term:
    """Build any term that has arguments, with its shapes checked."""
    if op == "block":
        return block([args[i : i + data] for i in range(0, len(args), data)])
    if op in ("let", "function"):
        return (let if op == "let" else function)(data, *args)
    return binder(op, *args) if op in BINDERS else _CONSTRUCTORS[op](*args)


def rebuild(term: Term, args: Sequence[Term]) -> Term:
    return term if tuple(args) == term.args else apply(term.op, args, term.data)


def walk(*roots: Term, skip: Container[Term] = ()) -> list[Term]:
    """Every subterm once, arguments first, without recursion. It does not enter `skip`."""
    check_time()
    order: list[Term] = []
    seen: set[Term] = set()
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        term, is_expanded = stack.pop()
        if is_expanded:
            order.append(term)
        elif term not in seen and term not in skip:
            seen.add(term)
            stack.append((term, True))
            stack += [(arg, False) for arg in reversed(term.args)]
    return order


def rewrite(root: Term, rule: Callable[[Term], Term], done: dict[Term, Term] | None = None) -> Term:
    """Apply `rule` to each subterm after its arguments. `done` holds results, and gains more."""
    done = {} if done is None else done
    for term in walk(root, skip=done):
        done[term] = rule(rebuild(term, [done[arg] for arg in term.args]))
    return done[root]


def substitute(root: Term, values: Mapping[Term, Term]) -> Term:
    return rewrite(root, lambda term: term, dict(values))


def resized(term: Term, values: Mapping[str, Size]) -> Term:
    """A leaf with other sizes in place of some names."""
    if term.op == "dimension":
        return dimension(term.data.substitute(values))
    if not term.shape:
        return term
    rows, cols = term.rows.substitute(values), term.cols.substitute(values)
    if term.op == "segment":
        return segment(rows, term.data.substitute(values), cols)
    return ones(rows) if term.op == "ones" else _make(term.op, (), term.data, (rows, cols))


def variables(*roots: Term) -> list[Term]:
    return [term for term in walk(*roots) if term.op == "variable"]


def dependents(leaves: Container[Term], *roots: Term) -> set[Term]:
    """The subterms in which one of `leaves` occurs."""
    found: set[Term] = set()
    for term in walk(*roots):
        if term in leaves or not found.isdisjoint(term.args):
            found.add(term)
    return found
