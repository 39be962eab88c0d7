"""Expressions to terms. One walk settles the sizes, and leaves a recipe for each term."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, reduce
from operator import add, mul
from typing import NamedTuple

from ...errors import Unsupported, check_time
from ...terms import graph as g
from ...terms.facts import RANKS, Fact, fact
from ...terms.graph import Term
from ...terms.sizes import ONE, ZERO, Size, size
from ..notation.syntax import DIFFERENTIAL, Name, Node, atoms, node, number, walk
from . import calculus
from .kinds import Kind, Usage, kind
from .operations import operation
from .values import Algebra, Value, made

# Conventions, each worded as the assumption that it is.
INVERSE_WEIGHT = "a norm with subscript W is weighted by the inverse of W"
ROW_GRADIENT = "derivatives are laid out transposed"
ROW_VECTORS = "vectors are rows"
IMPLIED_IDENTITY = "a number added to a matrix stands for a multiple of I"
PRECISION = "a Gaussian is given by its precision"
DEVIATION = "a Gaussian is given by its standard deviation"

_CONSTANTS = {"pi": g.PI, "infinity": g.INFINITY, "constant": g.variable("\\mathrm{const}")}
_SHAPED_LIKE_ARGUMENT = ("E", "\\sum", "\\prod")


class Statement(NamedTuple):
    """A fact about expressions: `kind` is one of `terms.facts`."""

    kind: str
    args: tuple[Node, ...]


def equation(left: Node, right: Node) -> Statement:
    return Statement("equal", (left, right))


class Setting(NamedTuple):
    """All that a reading fixes, besides the statements themselves."""

    everywhere: Usage
    definitions: Mapping[Node, tuple[Node, Node]]  # head and body: f(x) is the head for f(y)
    shapes: Mapping[Node, tuple[Node, ...]]  # no size, one or two
    kinds: Mapping[Node, Kind]
    conventions: frozenset[str]


class Builder:
    """Raises ShapeError where sizes clash, and Unsupported for what has no term."""

    def __init__(self, setting: Setting, roots: Sequence[Node]) -> None:
        self.setting, self.roots = setting, roots
        expressions = [*roots, *(body for _, body in setting.definitions.values())]
        declared = [side for shape in setting.shapes.values() for side in shape]
        self.algebra = Algebra(taken={str(atom) for atom in atoms(*expressions, *declared)})
        self.usage = Usage(expressions)
        self.atoms: dict[Node, Value] = {}
        self.values: list[tuple[Node, Value]] = []
        self.identities: list[Size] = []
        self._blocks: dict[tuple[Node, int, int], list[Value]] = {}
        self._open: set[Node] = set()  # atoms whose definition is being built

    def statement(self, statement: Statement) -> Callable[[], Fact]:
        args = [self.value(arg) for arg in statement.args]
        self.algebra.alike("compare", *args)
        if statement.kind not in ("equal", *RANKS):
            self.algebra.square(args[0], "an order" if args[1:] else f"being {statement.kind}")
        return lambda: fact(statement.kind, *(arg.term() for arg in args))

    def value(self, part: Node) -> Value:
        check_time()
        if part.is_atom and part not in self.atoms:
            self.atoms[part] = self._atom(part)
        result = self.atoms[part] if part.is_atom else self._compound(part)
        self.values.append((part, result))
        return result

    def free_atoms(self) -> dict[Node, Term]:
        terms = {atom: value.term() for atom, value in self.atoms.items()}
        return {atom: term for atom, term in terms.items() if term.op == "variable"}

    def collapsed(self) -> list[Name]:
        """Names written as vectors or matrices, which would have to be scalars."""
        return [
            atom.name
            for atom, value in self.atoms.items()
            if self.algebra.is_scalar(value)
            and atom not in self.setting.shapes
            and atom not in self.setting.definitions
            and atom.op != "operator"
            and (atom.name.is_bold or atom in self.usage.transposed)
        ]

    def size_of(self, part: Node, is_declared: bool = True) -> Size:
        if part.op == "number" and part.data[0].denominator == 1 and part.data[0] > 0:
            return size(int(part.data[0]))
        if part.op == "name" and is_declared and part in self.setting.definitions:
            return self.size_of(self.setting.definitions[part][1])
        if part.op == "name":
            return self.algebra.named(str(part), is_declared)
        if part.op not in ("add", "mul", "group", "neg"):
            raise Unsupported("a size that is not a sum of products of names")
        parts = [self.size_of(arg, is_declared) for arg in part.args]
        if part.op == "neg":
            return ZERO - parts[0]
        return reduce(add if part.op == "add" else mul, parts)

    def _atom(self, atom: Node) -> Value:
        algebra, label = self.algebra, str(atom)
        rows, cols = self._shape_of(atom)

        def variable() -> Term:
            shape = algebra.shape(rows, cols)
            if not shape and label in algebra.names:
                return g.dimension(algebra.final(algebra.names[label]))
            return g.variable(label, shape)

        declared = Value(rows, cols, cache(variable))
        if atom not in self.setting.definitions:
            return declared
        if atom in self._open:
            raise Unsupported(f"{atom} is set in terms of itself")
        self._open.add(atom)
        head, body = self.setting.definitions[atom]
        value = self._applied(self.value(head if head != atom and atom.args else body), head, atom)
        algebra.alike("equate", declared, value)
        return made(rows, cols, lambda term: g.let(label, term), value)

    def _shape_of(self, atom: Node) -> tuple[Size, Size]:
        setting, fresh = self.setting, self.algebra.fresh
        if (sides := setting.shapes.get(atom)) is not None:
            rows, cols, *_ = *map(self.size_of, sides), ONE, ONE
            is_row = ROW_VECTORS in setting.conventions and len(sides) == 1
            return (cols, rows) if is_row else (rows, cols)
        if atom in setting.definitions:
            return fresh(), fresh()
        if atom.op == "operator" and atom.name.letter in _SHAPED_LIKE_ARGUMENT:
            try:
                return self.value(atom.args[0])[:2]
            except Unsupported:
                return fresh(), fresh()
        own = setting.kinds.get(atom) or kind(atom, self.usage, setting.everywhere)
        return ONE if own is Kind.SCALAR else fresh(), fresh() if own is Kind.MATRIX else ONE

    def _compound(self, part: Node) -> Value:
        match part.op:
            case "number":
                return Value(ONE, ONE, lambda: g.number(part.data[0]))
            case "pi" | "infinity" | "constant":
                return Value(ONE, ONE, lambda: _CONSTANTS[part.op])
            case "identity" | "zero" | "ones":
                return self._filled(part)
            case "gradient" | "derivative" | "hessian":
                return self._derivative(part)
            case "at":
                body, variable, point = part.args
                return self._exchanged(self.value(body), [(variable, point)])
            case "part":
                index, height, width = part.data
                if (key := (part.args[0], height, width)) not in self._blocks:
                    self._blocks[key] = self.algebra.blocks(self.value(key[0]), height, width)
                return self._blocks[key][index]
            case "unread":
                raise Unsupported("an argument that was not understood")
        args = self._by_convention(part, [self.value(arg) for arg in part.args])
        return operation(self.algebra, part, args)

    def _by_convention(self, part: Node, args: list[Value]) -> list[Value]:
        algebra, conventions = self.algebra, self.setting.conventions
        is_gaussian = part.op == "normal" and part.args[-1].is_atom
        is_inverted = INVERSE_WEIGHT in conventions and part.is_weighted
        if is_inverted or (is_gaussian and PRECISION in conventions):
            weight = algebra.square(args[-1], "a weight")
            return [*args[:-1], made(weight.rows, weight.cols, g.inv, weight)]
        if is_gaussian and DEVIATION in conventions:
            return [*args[:-1], algebra.product([args[-1], args[-1]])]
        is_mixed = part.op == "add" and len({algebra.is_scalar(arg) for arg in args}) == 2
        if IMPLIED_IDENTITY in conventions and is_mixed:
            unit = self._filled(node("identity"))
            return [algebra.product([a, unit]) if algebra.is_scalar(a) else a for a in args]
        return args

    def _filled(self, part: Node) -> Value:
        """I, 0 or a column of ones, as large as its subscript says or its place needs."""
        algebra, written = self.algebra, part.data or ()
        rows, cols = algebra.fresh(), algebra.fresh()
        if part.op == "identity":
            value = algebra.identity()
            self.identities.append(value.rows)
        elif part.op == "zero":
            value = made(rows, cols, lambda: g.zero(algebra.shape(rows, cols)))
            written = written if written[1:] else ()  # 0ₙ may be a vector or a square matrix
        elif written[1:]:
            raise Unsupported("a matrix of ones")
        else:
            value = made(rows, ONE, lambda: g.ones(algebra.final(rows)))
        for side, subscript in zip((value.rows, value.cols), written):
            algebra.unify(side, self.size_of(subscript, is_declared=False))
        return value

    def _applied(self, value: Value, head: Node, call: Node) -> Value:
        """A function's value at its parameters, moved to the arguments of a call."""
        return self._exchanged(value, [(p, a) for p, a in zip(head.args, call.args) if p != a])

    def _exchanged(self, value: Value, changes: list[tuple[Node, Node]]) -> Value:
        for old, _ in changes:
            self._need_explicit(old)
        pairs = [(self.value(old), self.value(new)) for old, new in changes]
        for pair in pairs:
            self.algebra.alike("exchange", *pair)

        def substituted(term: Term) -> Term:
            return g.substitute(term, {old.term(): new.term() for old, new in pairs})

        return made(value.rows, value.cols, substituted, value)

    def _need_explicit(self, variable: Node, known: Sequence[Node] = ()) -> None:
        for atom in self.atoms.keys() - self.setting.definitions.keys() - {variable, *known}:
            if atom.op == "operator" or variable in walk(atom, into_atoms=True):
                raise Unsupported(f"it is not stated how a part of it depends on {variable}")

    def _derivative(self, part: Node) -> Value:
        body, *given = part.args
        head = self.setting.definitions.get(body, (body,))[0]
        if not given and not (body in self.setting.definitions and head.args):
            raise Unsupported("a derivative that does not name its variable")
        x = given[0] if given else head.args[0]
        if part.op == "derivative" and ((moving := self._moving_with(x)) or x == DIFFERENTIAL):
            return self._total_derivative(body, x, moving)
        # ∇f(a) is the gradient at a, but the sign with a subscript x sees the x in f(Ax).
        is_at_point = head != body and bool(body.args) and x in head.args
        is_at_point &= not (given and x in atoms(*body.args))
        f, variable = self.value(head if is_at_point else body), self.value(x)
        self._need_explicit(x)
        result = calculus.derivative(self.algebra, 1 + (part.op == "hessian"), f, variable)
        result = self._applied(result, head, body) if is_at_point else result
        if ROW_GRADIENT in self.setting.conventions and not self.algebra.is_scalar(variable):
            return made(result.cols, result.rows, g.transpose, result)
        return result

    def _moving_with(self, x: Node) -> list[Node]:
        """The names K that have no definition, and whose ∂K/∂x is written within a formula."""
        parts = (part for root in self.roots for part in walk(root) if part is not root)
        bodies = [part.args[0] for part in parts if part.op == "derivative" and part.args[1] == x]
        free = [b for b in bodies if b.is_atom and b not in self.setting.definitions and b != x]
        if x == DIFFERENTIAL and any(atom.name.letter == "t" for atom in free):
            raise Unsupported("a differential in time, which may be a stochastic one")
        return [] if x.name.font or x.name.is_capital else [*dict.fromkeys(free)]

    def _total_derivative(self, body: Node, x: Node, moving: list[Node]) -> Value:
        if body in moving:
            own, rate = self.value(body), calculus.rate_of(body, x)
            label = str(rate)
            variable = made(*own[:2], lambda: g.variable(label, self.algebra.shape(*own[:2])))
            return self.atoms.setdefault(rate, variable)
        f = self.value(body)
        is_explicit = x in self.atoms
        if is_explicit:
            self.algebra.narrow(self.atoms[x], "a chain rule in a vector")
        rates = [(self.value(a), self._total_derivative(a, x, moving)) for a in moving]
        self._need_explicit(x, moving)
        own_rate = [(self.value(x), self.value(number(1)))] if is_explicit else []
        return calculus.along(f, rates + own_rate)
