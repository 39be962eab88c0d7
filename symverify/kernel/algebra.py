"""Terms to normal forms, and facts to equations between them.

Every term given to this module must be defined and free of binders; `check` sees to that.
"""

from collections.abc import Callable, Iterable

from ..errors import Unsupported
from ..terms import graph as g
from ..terms.facts import Fact
from ..terms.graph import Shape, Term
from ..terms.sizes import ONE, Size
from ..terms.structure import INJECTIVE, INVERTIBLE, PSD, SPD, SURJECTIVE, SYMMETRIC, Structure
from . import field
from .elementary import Elementary, counted
from .field import NOUGHT, UNITY, Value
from .inverses import Inverses
from .words import UNIT, Poly, constant, framed, minus, scaled, total


def equations(fact: Fact) -> list[Term]:
    """The terms that a fact says are zero. For the kinds below, that is all it says."""
    if fact.kind == "equal":
        return [fact.subject]
    if fact.kind not in ("symmetric", "orthogonal", "diagonal"):
        return []
    x = fact.subject
    if fact.kind == "orthogonal":
        return [x.T * x - g.unit(x), x * x.T - g.unit(x)]
    return [x - (g.hadamard(x, g.unit(x)) if fact.kind == "diagonal" and x.shape else x.T)]


class Algebra(Inverses):
    def __init__(
        self, structure: Structure, is_dense: Callable[[Term], bool], defined: Iterable[Term]
    ) -> None:
        super().__init__(Elementary(structure, is_dense))
        self.structure = structure
        self.deferred: list[Poly] = []  # costly equations, left until a proof asks for more effort
        self._values: dict[Term, Poly] = {}
        self._functions: list[tuple[object, Poly, Shape, Poly]] = []
        # Writing S as R·R leaves its root R free of equations.
        self._squares = {term.args[0] for term in defined if term.op == "sqrtm"}

    def learn_all(self, facts: Iterable[Fact]) -> None:
        # Signs and ranks of small terms come first, so that later steps may divide by them.
        for fact in sorted(facts, key=lambda f: len(g.walk(*f.args)) + 6 * (f.kind == "equal")):
            self.learn(fact)

    def learn(self, fact: Fact) -> None:
        if fact.kind in ("integer", "false"):
            return
        x = fact.subject
        is_unseen = x.op == "variable" and x not in self._values and ONE not in _shape(x)
        if is_unseen and fact.kind not in ("equal", "orthogonal"):
            return  # its letter will be made with all that `structure` now knows
        for zero in equations(fact):
            self.equate(self.value(zero))
        if fact.kind == "equal":
            return
        if fact.kind in ("full_column_rank", "full_row_rank") and x.shape:
            x = x.T * x if fact.kind == "full_column_rank" else x * x.T
            self.structure.learn(Fact("spd", (x,)))
        poly, flags = self.value(x), self.structure.flags(x) & SPD
        if flags & PSD == PSD:
            self.equate(minus(poly, self.flipped(poly)))
        if flags & ~SYMMETRIC:
            self.remember(poly, x.rows, flags, x)
        if flags == SPD and g.as_size(x):  # a positive whole number
            self.scalars.tell(poly.get("", NOUGHT) - 1, is_nonnegative=True)

    def deepen(self) -> None:
        if not self.deferred:
            self.effort *= 6
        while self.deferred:
            self.equate(self.deferred.pop())

    def scalar(self, term: Term) -> Value:
        poly = self.value(term)
        if poly.keys() - {""}:
            raise Unsupported(f"{term} as a scalar")
        return poly.get("", NOUGHT)

    def value(self, root: Term) -> Poly:
        for term in g.walk(root, skip=self._values):
            if term not in self._values:
                self._values[term] = (
                    self._matrix(term) if term.shape else constant(self._scalar(term))
                )
        return self.reduce(self._values[root])

    def paired_with(self, value: Value, x: Term) -> Term:
        """A guess at the W for which a scalar is tr(WᵀX) plus terms that do not hold X."""
        char, (top, bottom) = next(iter(self.value(x)), ""), field.parts(value)
        parts = []
        for i in field.unknowns(top):
            atom = self.scalars.atoms[i]
            turns = self.turns(atom.data) if atom.kind == "trace" else []
            if turn := next((turn for turn in turns if turn[0] == char), None):
                parts.append(
                    {self.mirror(turn[1:]): field.divided(top, field.unknown(i))[0] / bottom}
                )
        return self.term(self.reduce(total(parts)), x.shape)

    def _scalar(self, term: Term) -> Value:
        scalars = self.scalars
        values = [self.scalar(arg) for arg in term.args if not arg.shape or term.op == "scalar"]
        match term.op:
            case "number":
                return field.rational(term.data)
            case "dimension":
                return scalars.size(term.data)
            case "variable" | "pi" | "enclosed":
                return scalars.atom("variable", term, lambda: term)
            case "add":
                return sum(values, NOUGHT)
            case "mul":
                return self.multiply(*map(constant, values)).get("", NOUGHT)
            case "let" | "scalar":
                value = values[0]
            case "trace":
                value = self.trace(self.value(term.args[0]), term.args[0].rows)
            case "det":
                value = UNITY
                for piece in _square_pieces(term.args[0]):
                    value *= self.det(self.value(piece), piece.rows, piece)
            case "function":
                if term.data in ("log", "gamma", "loggamma"):
                    scalars.tell(values[0], True, True)
                return scalars.function(term.data, values[0])
            case "power":
                if count := g.as_size(term.args[1]):
                    return scalars.size_power(values[0], count)
                is_root = term.args[1].op == "number" and term.args[1].data > 0
                scalars.tell(values[0], True, not is_root)
                return scalars.real_power(*values)
            case _:
                raise Unsupported(f"{term} inside a formula")
        scalars.tell_flags(value, self.structure.flags(term))
        return value

    def _matrix(self, term: Term) -> Poly:
        args = term.args
        if term.op == "block":
            return self.value(g.embedded(term))
        polys = [self._values[arg] for arg in args]
        if term.op in ("add", "mul", "let", "transpose"):
            if term.op == "transpose":
                return self.transpose(polys[0])
            return self.multiply(*polys) if term.op == "mul" else total(polys)
        polys = [self.reduce(poly) for poly in polys]
        match term.op:
            case "zero":
                return {}
            case "variable" if term.shape == (ONE, ONE):
                return constant(self.scalars.atom("variable", term, lambda: g.scalar(term)))
            case "variable" if term in self._squares:
                root = self.letter("square", None, g.sqrtm(term), True)
                self._values[g.sqrtm(term)] = {root: UNITY}
                return {root + root: UNITY}
            case "variable" | "identity" | "ones" | "segment":
                return self.leaf(term)
            case "inv":
                pieces = reversed(_square_pieces(args[0]))
                return self.multiply(*(self._inverse_of(piece) for piece in pieces))
            case "pinv":
                return self._pinv(polys[0], args[0])
            case "sqrtm":
                return self._root(polys[0], args[0])
            case "power":
                return self._power(polys[0], args[0], g.as_size(args[1]) or ONE)
            case "vec":
                return self.vec(polys[0], _shape(args[0]))
            case "kron":
                return self.kron(polys[0], _shape(args[0]), polys[1], _shape(args[1]))
            case "hadamard":
                for other in polys[1:]:
                    polys[0] = self.hadamard(polys[0], _shape(term), other, _shape(term))
                return polys[0]
        raise Unsupported(f"{term} inside a formula")

    def _inverse_of(self, term: Term) -> Poly:
        inner = g.unnamed(term)
        if inner.op == "power" and (g.as_size(inner.args[1]) or ONE).least > 0:
            return self.value(g.power(g.inv(inner.args[0]), inner.args[1]))
        return self.inverse(self.value(term), term.rows, term)

    def _lookup(self, kind: object, poly: Poly, shape: Shape) -> list[tuple[Value, Poly]]:
        """Each (c, f(M)) for which poly is c·M. These functions all commute with transposition."""
        return [
            (c, self.transpose(value) if is_transposed else self.reduce(value))
            for its_kind, other, its_shape, value in self._functions
            if its_kind == kind
            for c, is_transposed in self.matches(poly, shape, other, its_shape)
        ]

    def _declare(
        self, kind: object, poly: Poly, source: Term, char: str, again: Callable[[Poly], Poly]
    ) -> Poly:
        self._functions.append((kind, poly, _shape(source), {char: UNITY}))
        self.again.append(lambda: minus(again(self.reduce(poly)), {char: UNITY}))
        return {char: UNITY}

    def _kron_factors(self, poly: Poly) -> list[Term]:
        """A and B, if the matrix is A ⊗ B."""
        parts = self.parts(next(iter(poly)), "kron") if list(poly.values()) == [UNITY] else ()
        return [self.term(part.poly, part.shape) for part in parts]

    def _pinv(self, poly: Poly, source: Term) -> Poly:
        rows, cols = shape = _shape(source)
        if not poly:
            return {}
        flags, flipped = self.structure.flags(source), self.transpose(poly)
        if rows is cols and (flags | self.flags(poly, rows)) & INVERTIBLE:
            return self.inverse(poly, rows, source)
        tall, wide = self.multiply(flipped, poly), self.multiply(poly, flipped)
        if flags & INJECTIVE or self.flags(tall, cols) & INVERTIBLE:
            return self.multiply(self.inverse(tall, cols, source.T * source), flipped)
        if flags & SURJECTIVE or self.flags(wide, rows) & INVERTIBLE:
            return self.multiply(flipped, self.inverse(wide, rows, source * source.T))
        for c, value in self._lookup("pinv", poly, shape):
            if self.scalars.is_nonzero(c):
                return scaled(value, 1 / c)
        if factors := self._kron_factors(poly):
            return self.value(g.kron(*map(g.pinv, factors)))
        if poly.keys() == {""}:
            c = poly[""]
            term = g.scalar(g.pinv(g.as_matrix(self.scalars.term(c))))
            return constant(self.scalars.atom("pinv", c, lambda: term))
        char = self.letter("pinv", poly, g.pinv(source), poly == flipped)
        left, right = framed(char, poly, ""), framed("", poly, char)
        penrose = [
            minus(framed("", left, char), {char: UNITY}),
            minus(self.multiply(poly, left), poly),
        ]
        penrose += [minus(side, self.flipped(side)) for side in (left, right)]
        if g.unnamed(source).op == "variable":
            for equation in penrose:
                self.equate(equation)
        else:
            self.deferred += penrose
        return self._declare("pinv", poly, source, char, lambda p: self._pinv(p, source))

    def _root(self, poly: Poly, source: Term) -> Poly:
        n, inner = source.rows, g.unnamed(source)
        if poly.keys() <= {""}:
            self.scalars.tell(poly.get("", NOUGHT), is_nonnegative=True)
            return constant(self.scalars.real_power(poly.get("", NOUGHT), UNITY / 2))
        if inner.op == "inv":
            return self.value(g.inv(g.sqrtm(inner.args[0])))
        for c, value in self._lookup("root", poly, (n, n)):
            if self.scalars.sign(c) > 0:
                return scaled(value, self.scalars.real_power(c, UNITY / 2))
        char = self.letter("root", poly, g.sqrtm(source), True)
        self.equate(minus({char + char: UNITY}, poly))
        return self._declare("root", poly, source, char, lambda p: self._root(p, source))

    def _power(self, poly: Poly, source: Term, exponent: Size) -> Poly:
        if poly.keys() <= {""}:
            return constant(self.scalars.size_power(poly.get("", NOUGHT), exponent))
        if exponent.least < 0 and not self.is_invertible(poly, source.rows):
            raise Unsupported(f"the power {exponent} of {source}, which may have no inverse")
        count, sizes = counted(exponent)
        result = UNIT
        for size, k in [(ONE, count), *sizes]:
            base, term = (poly, source) if k >= 0 else (self.value(g.inv(source)), g.inv(source))
            if size is not ONE:
                base = self._counted_power(base, term, size)
            k = abs(k)
            while k:
                result = self.multiply(result, base) if k % 2 else result
                k //= 2
                base = self.multiply(base, base) if k else base
        return result

    def _counted_power(self, poly: Poly, source: Term, size: Size) -> Poly:
        n = source.rows
        for c, value in self._lookup(size, poly, (n, n)):
            return scaled(value, self.scalars.size_power(c, size))
        if (factors := self._kron_factors(poly)) and factors[0].is_square:
            return self.value(g.kron(*(g.power(x, g.dimension(size)) for x in factors)))
        term = g.power(source, g.dimension(size))
        char = self.letter("power", (poly, size), term, poly == self.transpose(poly))
        self.equate(minus(framed(char, poly, ""), framed("", poly, char)))
        for kind, other, shape, value in list(self._functions):
            if isinstance(kind, Size) and shape == (n, n):  # powers of one matrix, or its inverse
                is_inverse = self.multiply(poly, other) == UNIT
                if is_inverse or self.reduce(other) == poly:
                    self.equate(minus(framed(char, value, ""), framed("", value, char)))
                if is_inverse and kind is size:
                    self.equate(minus(framed(char, value, ""), UNIT))
        return self._declare(size, poly, source, char, lambda p: self._power(p, source, size))


def _shape(term: Term) -> Shape:
    return term.rows, term.cols


def _square_pieces(term: Term) -> list[Term]:
    """Square matrices whose product is a square term."""
    scalars, matrices = g.factors(g.unnamed(term))
    pieces, start = [g.mul(*scalars, g.unit(term))] * bool(scalars), 0
    for i, matrix in enumerate(matrices, 1):
        if matrix.cols is term.rows:
            pieces.append(g.mul(*matrices[start:i]))
            start = i
    return pieces if pieces[1:] else [term]
