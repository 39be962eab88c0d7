"""Expressions to terms. One walk settles the sizes, and leaves a recipe for each term."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, reduce
from itertools import chain, count
from operator import add, mul
from typing import NamedTuple

from ..errors import ShapeError, Unsupported, check_time
from ..terms import graph as g
from ..terms.facts import RANKS, Fact, fact
from ..terms.graph import Term
from ..terms.sizes import ONE, ZERO, Size, size
from .kinds import Kind, Usage, kind
from .shapes import UNKNOWN, Sizes
from .syntax import Name, Node, atoms, node, walk

LARGEST_POWER = 64
INVERSE_WEIGHT = "a norm with subscript W is weighted by the inverse of W"
ROW_GRADIENT = "derivatives are laid out transposed"
ROW_VECTORS = "vectors are rows"
IMPLIED_IDENTITY = "a number added to a matrix stands for a multiple of I"


class Statement(NamedTuple):
    """A fact about expressions: `kind` is one of `terms.facts`."""

    kind: str
    args: tuple[Node, ...]


@dataclass
class Setting:
    """All that a reading fixes, besides the statements themselves."""

    everywhere: Usage
    # The head of each definition, such as f(x) for the atom f(y), and its body.
    definitions: dict[Node, tuple[Node, Node]] = field(default_factory=dict)
    shapes: Mapping[Node, tuple[Node, ...]] = field(default_factory=dict)  # 0, 1 or 2 sizes
    kinds: Mapping[Node, Kind] = field(default_factory=dict)
    conventions: frozenset[str] = frozenset()


class Value(NamedTuple):
    """A 1×1 value is a scalar. `term` may be called once the sizes are settled."""

    rows: Size
    cols: Size
    term: Callable[[], Term]


def _plain(term: Term) -> Term:
    if term.shape != (ONE, ONE):
        return term
    scalars, matrices = g.factors(term)
    return g.mul(*scalars) if matrices[0].op == "identity" else g.scalar(term)


def _value(rows: Size, cols: Size, make: Callable[..., Term], *args: Value) -> Value:
    return Value(rows, cols, cache(lambda: _plain(make(*(arg.term() for arg in args)))))


def _root(term: Term) -> Term:
    return g.sqrtm(term) if term.shape else g.power(term, g.HALF)


def _power(base: Term, exponent: Term) -> Term:
    if exponent.op == "number":
        if max(abs(exponent.data), exponent.data.denominator) > LARGEST_POWER:
            raise Unsupported(f"a power over the limit of {LARGEST_POWER}")
        if base.op == "number" and sum(map(int.bit_length, base.data.as_integer_ratio())) > 500:
            raise Unsupported("a power too large to work out")
        if base.shape and exponent.data.denominator == 2:
            return g.power(g.sqrtm(base), g.number(2 * exponent.data))
    elif not g.variables(exponent) and any(part.op == "power" for part in g.walk(exponent)):
        raise Unsupported("a tower of powers")
    return g.power(base, exponent)


def _bars(term: Term) -> Term:
    if term.shape and term.cols is ONE:
        return _root(g.scalar(term.T * term))
    return g.det(term) if term.shape else g.function("Abs", term)


def _density(x: Term, mean: Term, covariance: Term) -> Term:
    spread = g.mul(g.number(2), g.PI, covariance)
    exponent = _plain(g.mul((x - mean).T, g.inv(covariance), x - mean))
    scale = g.power(g.det(spread) if spread.shape else spread, -g.HALF)
    return scale * g.function("exp", -g.HALF * exponent)


class Builder:
    """Raises ShapeError where sizes clash, and Unsupported for what has no term."""

    def __init__(self, setting: Setting, roots: Sequence[Node]) -> None:
        self.setting, self.sizes = setting, Sizes()
        bodies = [body for _, body in setting.definitions.values()]
        self.usage = Usage([*roots, *bodies])
        self.atoms: dict[Node, Value] = {}
        self.values: list[tuple[Node, Value]] = []
        self.identities: list[Size] = []
        self.named_sizes: dict[str, Size] = {}  # those that the text names
        self._letters: dict[str, Size] = {}  # for those that it does not
        self._parted: dict[Node, tuple[Value, list[list[Size]]]] = {}
        taken = {str(atom) for atom in atoms(*roots, *bodies)}
        taken |= {str(a) for shape in setting.shapes.values() for a in atoms(*shape)}
        letters = chain("nmkpq", (f"n_{i}" for i in count(1)))
        self._unused = (letter for letter in letters if letter not in taken)

    def final(self, value: Size) -> Size:
        """A settled size, with letters for its unknowns."""
        value = self.sizes(value)
        if not self._letters:
            for name, named in self.named_sizes.items():
                self._letters.setdefault(str(self.sizes(named)), size(name))
        for name in value.names:
            if name.startswith(UNKNOWN) and name not in self._letters:
                self._letters[name] = size(next(self._unused))
        return value.substitute({k: v for k, v in self._letters.items() if k.startswith(UNKNOWN)})

    def shape(self, rows: Size, cols: Size) -> g.Shape | None:
        shape = self.final(rows), self.final(cols)
        return None if shape == (ONE, ONE) else shape

    def is_scalar(self, value: Value) -> bool:
        return self.sizes.is_one(value.rows) and self.sizes.is_one(value.cols)

    def fit(self, a: Size, b: Size, complaint: str, *values: Value) -> None:
        try:
            self.sizes.unify(a, b)
        except ShapeError:
            described = (g.described(value.term()) for value in values)
            raise ShapeError(complaint.format(*described)) from None

    def alike(self, verb: str, first: Value, *others: Value) -> None:
        for other in others:
            self.fit(first.rows, other.rows, f"cannot {verb} {{}} and {{}}", first, other)
            self.fit(first.cols, other.cols, f"cannot {verb} {{}} and {{}}", first, other)

    def square(self, value: Value, what: str) -> Value:
        self.fit(value.rows, value.cols, what + " needs a square matrix, not {}", value)
        return value

    def narrow(self, value: Value, what: str, *sides: Size) -> Value:
        """A wider value is no error of shape, but something that we cannot read."""
        try:
            for side in sides or (value.rows, value.cols):
                self.sizes.unify(side, ONE)
        except ShapeError:
            raise Unsupported(what) from None
        return value

    def statement(self, statement: Statement) -> Callable[[], Fact]:
        args = [self.value(arg) for arg in statement.args]
        self.alike("compare", *args)
        if statement.kind not in ("equal", *RANKS):
            self.square(args[0], "an order" if args[1:] else f"being {statement.kind}")
        return lambda: fact(statement.kind, *(arg.term() for arg in args))

    def value(self, part: Node) -> Value:
        check_time()
        if part.is_atom:
            if part not in self.atoms:
                self.atoms[part] = self._atom(part)
            result = self.atoms[part]
        elif part.op in ("gradient", "derivative", "hessian"):
            result = self._derivative(part)
        elif part.op == "part":
            result = self._part(part)
        else:
            result = self._operation(part, [self.value(arg) for arg in part.args])
        self.values.append((part, result))
        return result

    def size_of(self, part: Node, is_declared: bool = True) -> Size:
        if part.op == "number" and part.data[0].denominator == 1 and part.data[0] > 0:
            return size(int(part.data[0]))
        if part.op == "name":
            name = str(part)
            if part in self.setting.definitions and is_declared:
                return self.size_of(self.setting.definitions[part][1], is_declared)
            if name not in self.named_sizes:
                self.named_sizes[name] = size(name) if is_declared else self.sizes.fresh()
            elif is_declared:
                self.sizes.unify(self.named_sizes[name], size(name))
            return self.named_sizes[name]
        if part.op not in ("add", "mul", "group", "neg"):
            raise Unsupported("a size that is not a sum of products of names")
        parts = [self.size_of(arg, is_declared) for arg in part.args]
        return (
            ZERO - parts[0] if part.op == "neg" else reduce(add if part.op == "add" else mul, parts)
        )

    def _atom(self, atom: Node) -> Value:
        setting, label = self.setting, str(atom)
        head, body = setting.definitions.get(atom, (None, None))
        if (sides := setting.shapes.get(atom)) is not None:
            rows, cols, *_ = *map(self.size_of, sides), ONE, ONE
            if ROW_VECTORS in setting.conventions and len(sides) == 1:
                rows, cols = cols, rows
        elif body:
            rows, cols = self.sizes.fresh(), self.sizes.fresh()
        elif atom.op == "operator" and atom.name.letter == "E":
            rows, cols, _ = self._opaque(atom.args[0])
        else:
            own = setting.kinds.get(atom) or kind(atom, self.usage, setting.everywhere)
            rows = ONE if own is Kind.SCALAR else self.sizes.fresh()
            cols = self.sizes.fresh() if own is Kind.MATRIX else ONE

        def variable() -> Term:
            shape = self.shape(rows, cols)
            if not shape and label in self.named_sizes:
                return g.dimension(self.final(self.named_sizes[label]))
            return g.variable(label, shape)

        declared = Value(rows, cols, cache(variable))
        if not head or not body:
            return declared
        value = self.value(body) if head == atom or not atom.args else self.value(head)
        value = self._applied(value, head, atom)
        self.alike("equate", declared, value)
        return _value(rows, cols, lambda term: g.let(label, term), value)

    def _opaque(self, part: Node) -> Value:
        try:
            return self.value(part)
        except Unsupported:
            return Value(self.sizes.fresh(), self.sizes.fresh(), lambda: g.number(0))

    def _applied(self, value: Value, head: Node, call: Node) -> Value:
        """A function's value at its parameters, moved to the arguments of a call."""
        changes = [(p, a) for p, a in zip(head.args, call.args) if p != a]
        for parameter, _ in changes:
            self._need_explicit(parameter)
        pairs = [(self.value(p), self.value(a)) for p, a in changes]
        for pair in pairs:
            self.alike("exchange", *pair)

        def substituted(term: Term) -> Term:
            return g.substitute(term, {p.term(): a.term() for p, a in pairs})

        return _value(value.rows, value.cols, substituted, value)

    def _need_explicit(self, variable: Node) -> None:
        for atom in self.atoms:
            if atom not in self.setting.definitions and variable in walk(atom, True):
                if atom != variable:
                    raise Unsupported(f"{atom} depends on {variable} in a way that is not stated")

    def _derivative(self, part: Node) -> Value:
        body, *given = part.args
        head = self.setting.definitions.get(body, (body,))[0]
        if not given and not (body.is_atom and body in self.setting.definitions and head.args):
            raise Unsupported("a derivative that does not name its variable")
        x = given[0] if given else head.args[0]
        # ∇f(a) is the gradient at a, but the sign with a subscript x sees the x in f(Ax).
        is_at_point = (
            head != body
            and bool(body.args)
            and x in head.args
            and not (given and x in atoms(*body.args))
        )
        f, variable = self.value(head if is_at_point else body), self.value(x)
        self._need_explicit(x)
        if self.is_scalar(variable):
            rows, cols = f.rows, f.cols
        elif not self.is_scalar(f):
            raise Unsupported("the derivative of a vector or matrix with respect to another")
        elif part.op == "hessian":
            rows = cols = self.narrow(variable, "a Hessian in a matrix", variable.cols).rows
        else:
            rows, cols = variable.rows, variable.cols

        def derivative(term: Term, free: Term) -> Term:
            if free not in g.variables(term):
                raise Unsupported(f"it is not stated how the expression depends on {x}")
            if free.shape:
                return g.bind("hessian" if part.op == "hessian" else "grad", term, free, free)
            first = g.bind("derivative", term, free, free)
            return g.bind("derivative", first, free, free) if part.op == "hessian" else first

        result = _value(rows, cols, derivative, f, variable)
        result = self._applied(result, head, body) if is_at_point else result
        if ROW_GRADIENT in self.setting.conventions and not self.is_scalar(variable):
            return _value(cols, rows, g.transpose, result)
        return result

    def _part(self, part: Node) -> Value:
        """One block of a matrix that was set equal to a grid of new names."""
        (whole,), (index, height, width) = part.args, part.data
        key = node("parts", whole, data=(height, width))
        if key not in self._parted:
            value = self.value(whole)
            grid = [[self.sizes.fresh() for _ in range(n)] for n in (height, width)]
            for parts, total in zip(grid, (value.rows, value.cols)):
                self.fit(self.sizes.total(parts), total, "cannot part {}", value)
            self._parted[key] = value, grid
        (value, grid), (i, j) = self._parted[key], divmod(index, width)

        def block(term: Term) -> Term:
            left, right = (g.segments([self.final(side) for side in parts]) for parts in grid)
            return g.mul(left[i].T, term, right[j])

        return _value(grid[0][i], grid[1][j], block, value)

    def _constant(self, part: Node) -> Value:
        """I, 0 or a column of ones, as large as its place needs."""
        rows = self.sizes.fresh()
        cols = {"identity": rows, "ones": ONE}.get(part.op) or self.sizes.fresh()
        sides = part.data or ()
        self.identities += [rows] * (part.op == "identity")
        for side, written in zip((rows, cols), sides if sides[1:] or part.op != "zero" else ()):
            self.sizes.unify(side, self.size_of(written, is_declared=False))
        if part.op == "ones" and sides[1:]:
            raise Unsupported("a matrix of ones")

        def constant() -> Term:
            if part.op == "zero":
                return g.zero(self.shape(rows, cols))
            return (g.identity if part.op == "identity" else g.ones)(self.final(rows))

        return _value(rows, cols, constant)

    def _product(self, factors: list[Value]) -> Value:
        """Scalars stand anywhere, and so does a run from a row to a column, as in A xᵀy."""
        is_one, scalars = self.sizes.is_one, []
        runs: list[Value] = []
        for factor in factors:
            is_after_column = runs and is_one(runs[-1].cols) and not is_one(factor.rows)
            if is_after_column and runs[-1] in factors and self.sizes.is_unknown(runs[-1].rows):
                self.sizes.unify(runs[-1].rows, ONE)  # so a + b is a scalar in (a + b) x
                scalars.append(runs.pop())
            is_nested = runs and is_one(factor.rows) and not is_one(runs[-1].cols)
            runs.append(factor)
            if runs[1:] and not is_nested and not self.is_scalar(factor):
                runs[-2:] = [self._times(*runs[-2:])]
            if self.is_scalar(runs[-1]):
                scalars.append(runs.pop())
        whole = reduce(self._times, runs) if runs else Value(ONE, ONE, lambda: g.number(1))
        return _value(whole.rows, whole.cols, g.mul, *scalars, whole)

    def _times(self, left: Value, right: Value) -> Value:
        self.fit(left.cols, right.rows, "cannot multiply {} by {}", left, right)
        return _value(left.rows, right.cols, g.mul, left, right)

    def _block(self, args: list[Value], width: int) -> Value:
        grid = [args[i : i + width] for i in range(0, len(args), width)]
        for row in grid:
            for top, entry in zip(grid[0], row):
                self.fit(entry.rows, row[0].rows, "cannot put {} beside {}", entry, row[0])
                self.fit(entry.cols, top.cols, "cannot put {} below {}", entry, top)
        rows = self.sizes.total([row[0].rows for row in grid])
        cols = self.sizes.total([top.cols for top in grid[0]])
        return _value(rows, cols, lambda *terms: g.apply("block", terms, width), *args)

    def _inner(self, left: Value, right: Value, *weight: Value) -> Value:
        self.alike("take the inner product of", left, right)
        if weight:
            self.narrow(left, "a weighted norm of a matrix", left.cols)
            matrix = self.square(weight[0], "a weight")
            if INVERSE_WEIGHT in self.setting.conventions:
                matrix = _value(matrix.rows, matrix.cols, g.inv, matrix)
            right = self._product([matrix, right])

        def inner(a: Term, b: Term) -> Term:
            return a.T * b if a.cols is ONE else g.trace(a.T * b)

        return _value(ONE, ONE, inner, left, right)

    def _sum(self, args: list[Value]) -> Value:
        matrices = [arg for arg in args if not self.is_scalar(arg)]
        if IMPLIED_IDENTITY in self.setting.conventions and 0 < len(matrices) < len(args):
            unit = self._constant(node("identity"))
            args = [self._product([arg, unit]) if self.is_scalar(arg) else arg for arg in args]
        self.alike("add", *args)
        return _value(args[0].rows, args[0].cols, g.add, *args)

    def _operation(self, part: Node, args: list[Value]) -> Value:
        op = part.op
        if op in ("identity", "zero", "ones"):
            return self._constant(part)
        if op in ("number", "pi", "infinity"):
            constant = g.number(part.data[0]) if part.data else g.PI if op == "pi" else g.INFINITY
            return Value(ONE, ONE, lambda: constant)
        if not args:
            raise Unsupported("an argument that was not understood")
        first, (rows, cols, _) = args[0], args[0]
        match op:
            case "group" | "doubtful":
                return first
            case "add":
                return self._sum(args)
            case "neg":
                return _value(rows, cols, Term.__neg__, first)
            case "mul":
                return self._product(args)
            case "reciprocal":
                return _value(ONE, ONE, g.inv, self.narrow(first, "a division by a matrix"))
            case "transpose":
                return _value(cols, rows, g.transpose, first)
            case "pinv":
                return _value(cols, rows, lambda term: g.pinv(g.as_matrix(term)), first)
            case "power":
                if part.args[0].op == "norm" and part.args[1].data == (2, None):
                    return _value(ONE, ONE, lambda root: root.args[0], first)
                self.narrow(args[1], "a matrix as an exponent")
                if self.sizes.is_one(cols):
                    self.narrow(first, "a power of a vector")
                return _value(rows, cols, _power, self.square(first, "a power or inverse"), args[1])
            case "function":
                argument = self.narrow(first, f"{part.data} of a vector or matrix")
                return _value(ONE, ONE, lambda term: g.function(part.data, term), argument)
            case "tr" | "det":
                self.square(first, "a trace" if op == "tr" else "a determinant")
                function = g.trace if op == "tr" else g.det
                return _value(ONE, ONE, lambda term: function(term) if term.shape else term, first)
            case "bars":
                if not self.sizes.is_one(cols):
                    self.square(first, "a determinant")
                return _value(ONE, ONE, _bars, first)
            case "norm":
                if part.data != "F" and not self.sizes.is_one(cols):
                    raise Unsupported("a norm of a matrix other than the Frobenius norm")
                return _value(ONE, ONE, _root, self._inner(first, *args))
            case "inner":
                return self._inner(*args)
            case "vec":
                return _value(rows * cols, ONE, lambda term: g.vec(g.as_matrix(term)), first)
            case "kron":
                rows, cols = (reduce(mul, sides) for sides in zip(*(arg[:2] for arg in args)))
                return _value(rows, cols, g.kron, *args)
            case "hadamard":
                self.alike("multiply entry by entry", *args)
                return _value(rows, cols, lambda *ts: g.hadamard(*map(g.as_matrix, ts)), *args)
            case "block":
                return self._block(args, part.data)
            case "at":
                self.alike("exchange", args[1], args[2])
                self._need_explicit(part.args[1])
                return _value(rows, cols, lambda f, x, a: g.substitute(f, {x: a}), *args)
            case "limit":
                self.narrow(args[1], "a limit in a vector or matrix")
                self.narrow(args[2], "a limit in a vector or matrix")
                return _value(rows, cols, lambda *terms: g.bind("limit", *terms), *args)
            case "normal" | "expectation" if args[2:]:
                x, mean, covariance = args[-3:]
                self.narrow(x, "a Gaussian matrix", x.cols)
                self.alike("subtract", x, mean)
                self.square(covariance, "a covariance")
                self.fit(x.rows, covariance.rows, "{} cannot have the covariance {}", x, covariance)
                if op == "normal":
                    return _value(ONE, ONE, lambda *ts: g.let(part.data, _density(*ts)), *args)
                return _value(rows, cols, lambda *terms: g.bind(op, *terms), *args)
        raise Unsupported("a distribution in place of a number")

    def free_atoms(self) -> dict[Node, Term]:
        terms = {atom: value.term() for atom, value in self.atoms.items()}
        return {atom: term for atom, term in terms.items() if term.op == "variable"}

    def collapsed(self) -> list[Name]:
        """Names written as vectors or matrices, which would have to be scalars."""
        return [
            atom.name
            for atom, value in self.atoms.items()
            if self.is_scalar(value)
            and atom not in self.setting.shapes
            and atom not in self.setting.definitions
            and atom.op != "operator"
            and (atom.name.is_bold or atom in self.usage.transposed)
        ]
