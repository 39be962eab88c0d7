"""The slips that people make, each undone: what might have been meant in place of a subterm."""

import itertools
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property

from ..terms import graph as g
from ..terms.facts import Problem, loose
from ..terms.graph import Term
from ..terms.sizes import Size, size

# The less likely a slip, the more its edit costs. Two edits cost more than any one.
COSTS = {
    "inverse": 1.0, "transpose": 1.0, "sign": 1.0, "order": 1.1, "factor": 1.1, "operation": 1.2,
    "number": 1.3, "letter": 1.3, "drop": 1.4, "insert": 1.5, "part": 1.7, "unseen": 1.9,
}  # fmt: skip
DERIVATIVES = ("grad", "hessian", "derivative")
Edits = Iterator[tuple[str, Term]]
_HALVES = [g.number(2), g.HALF]
_OTHER_FACTORS = [g.number(Fraction(x)) for x in ("4", "1/4", "-2", "-1/2", "3", "1/3")]
_ONE = g.number(1)
_MOST_PARTS, _MOST_WORDS = 200, 2000
_HOMOGENEOUS = ("mul", "transpose", "inv", "pinv", "trace", "scalar", "vec", "kron", "hadamard")


def inverted(term: Term) -> Term:
    if term.op == "power" and not term.shape:
        return g.power(term.args[0], -term.args[1])
    if term.op == "transpose" and term.args[0].op == "inv":
        return term.args[0].args[0].T
    return term.args[0] if term.op == "inv" else g.inv(term)


def transposed(term: Term) -> Term:
    """Factor by factor, where that is no longer."""
    scalars, row = g.factors(term)
    if 2 * sum(x.op == "transpose" for x in row) >= len(row) > 0:
        return g.mul(*scalars, *(x.T for x in reversed(row)))
    return g.mul(*scalars, g.mul(*row).T)


def coefficient(term: Term) -> tuple[Fraction, tuple[Term, ...]]:
    """The number in front of a term, and its other factors."""
    parts = term.args if term.op == "mul" else (term,)
    return (parts[0].data, parts[1:]) if parts[0].op == "number" else (Fraction(1), parts)


def spelt_out(term: Term) -> Term:
    """With squares and cubes among its factors as products: SymPy merges equal neighbours."""
    parts: list[Term] = []
    for x in term.args if term.op == "mul" else [term]:
        is_low = x.op == "power" and x.args[1].op == "number" and x.args[1].data in (2, 3)
        parts += x.args[:1] * int(x.args[1].data) if is_low else [x]
    return g.mul(*parts)


def _runs(count: int) -> Iterator[tuple[int, int]]:
    """The bounds of each stretch of neighbours."""
    return itertools.combinations(range(min(count, 14) + 1), 2)


def _subsets(parts: Sequence[Term]) -> Iterator[list[bool]]:
    """Proper ones with several members: SymPy dissolves the brackets round a part of a sum."""
    if len(parts) < 7:
        for chosen in itertools.product((False, True), repeat=len(parts)):
            if 1 < sum(chosen) < len(parts):
                yield list(chosen)


def _is_square(factors: Sequence[Term]) -> bool:
    return factors[0].rows is factors[-1].cols


def _fits(factors: Sequence[Term], like: Term) -> bool:
    ends = factors[0].rows, factors[-1].cols
    return ends == like.shape and all(a.cols is b.rows for a, b in itertools.pairwise(factors))


class Editor:
    """Edits keep the shape, and bring in only letters, parts and functions that the claim has.

    `parent` is the operation applied to the subterm. An edit that can be made there instead, as
    to the sign of a factor, is left to it.
    """

    def __init__(self, problem: Problem, other_side: Term) -> None:
        self.problem, self.other_side = problem, other_side
        terms = g.walk(*problem.terms)
        self.letters = [term for term in terms if term.op == "variable"]
        names = {name for x in self.letters for side in x.shape or () for name in side.names}
        names.update(name for term in terms if term.op == "dimension" for name in term.data.names)
        self.sizes = [g.dimension(size(name)) for name in sorted(names)]
        self.scalars = [x for x in terms if x.op in ("variable", "pi") and not x.shape] + self.sizes
        self.ops = {term.data if term.op == "function" else term.op for term in terms}
        if any(term.op == "power" and not g.as_size(term.args[1]) for term in terms):
            self.ops.add("sqrtm")

    def likely(self, term: Term, parent: str) -> Edits:
        """Inverses, transposes, signs, factors of two, order and the kind of an operation."""
        if parent not in _HOMOGENEOUS or all(coefficient(x)[0] != 1 for x in g.summands(term)):
            yield "sign", -term
            yield from (("factor", c * term) for c in _HALVES)
        if term.is_square and not g.is_zero(term):
            yield "inverse", inverted(term)
            yield "transpose", transposed(term)
        yield from self._operations(term, parent)
        if term.op == "mul":
            for product in dict.fromkeys([term, spelt_out(term)]):
                yield from self._rearranged(product)
        elif term.op == "kron":
            yield "order", g.kron(*term.args[::-1])
        elif term.op == "add":
            for chosen in _subsets(term.args):
                for kind, c in [("sign", g.number(-1)), *(("factor", c) for c in _HALVES)]:
                    yield (
                        kind,
                        g.add(*(c * x if is_in else x for x, is_in in zip(term.args, chosen))),
                    )
        elif term.op == "block":
            for swapped in _swaps(term.args):
                if all(a.shape == b.shape for a, b in zip(swapped, term.args)):
                    yield "order", g.rebuild(term, swapped)

    def _operations(self, term: Term, parent: str) -> Edits:
        found: list[Term] = []
        first = term.args[0] if term.args else term
        if term.op in ("sqrtm", "pinv", "function", "power") and first.shape == term.shape:
            found.append(first)
        match term.op:
            case "inv" | "transpose" if "pinv" in self.ops:
                found.append(g.pinv(first))
            case "pinv":
                found.append(first.T)
            case "trace" | "det":
                found.append(g.det(first) if term.op == "trace" else g.trace(first))
            case "hadamard" if term.is_square:
                found += [g.mul(*term.args), g.mul(*term.args[::-1])]
            case "power":
                exponent = term.args[1]
                others = [exponent + _ONE, exponent - _ONE, *(c * exponent for c in _HALVES)]
                others += [exponent * n for n in self.sizes]
                others += [g.substitute(exponent, {m: n}) for m in self.sizes for n in self.sizes]
                others += self.sizes
                found += [g.power(first, k) for k in others if not term.shape or g.as_size(k)]
        if term.is_square and term.op not in ("number", "identity", "zero"):
            found.append(g.power(term, g.number(2)))
            if term.shape:
                found += [
                    f(term) for f in (g.sqrtm, g.pinv) if f.__name__ in self.ops - {term.op, parent}
                ]
            else:
                found += [g.function(f, term) for f in ("log", "exp") if f in self.ops]
                if "sqrtm" in self.ops:
                    found += [g.power(term, g.HALF), g.function("Abs", term)]
        return (("operation", new) for new in found)

    def _rearranged(self, term: Term) -> Edits:
        scalars, row = g.factors(term)
        for i, j in _runs(len(row)):
            run = row[i:j]
            changed: list[tuple[str, list[Term]]] = []
            if j - i > 1 and _is_square(run) and (j - i < len(row) or scalars):
                changed += [
                    ("inverse", [g.inv(g.mul(*run))]),
                    ("transpose", [transposed(g.mul(*run))]),
                ]
                changed += [("operation", [g.pinv(g.mul(*run))])] * ("pinv" in self.ops)
            for k in range(1, j - i):
                changed.append(("order", run[k:] + run[:k]))
                left, right = run[:k], run[k:]
                if "hadamard" in self.ops and _is_square(left) and _is_square(right):
                    changed.append(("operation", [g.hadamard(g.mul(*left), g.mul(*right))]))
            if j - i > 2:
                changed += [("order", run[::-1]), ("order", [run[-1], *run[1:-1], run[0]])]
            for kind, new in changed:
                if _fits(whole := row[:i] + new + row[j:], term):
                    yield kind, g.mul(*scalars, *whole)

    def plausible(self, term: Term, parent: str) -> Edits:
        """Other numbers and letters, and one of them too many or too few."""
        if parent not in _HOMOGENEOUS:
            yield from (("number", c * term) for c in _OTHER_FACTORS)
            for c in self.scalars:
                multipliers = [c, g.inv(c)]
                if c.op == "variable":
                    multipliers += [g.power(c, g.number(k)) for k in (2, -2)]
                yield from (("insert", x * term) for x in multipliers)
            yield from (("part", x * term) for x in self._counts)
        if term.op == "mul" and term.args[0].op == "number":
            c, rest = term.args[0], term.args[1:]
            others = [c + _ONE, c - _ONE, c * c, inverted(c) if c.data else c]
            others += [y for x in (_ONE, *_HALVES, *_OTHER_FACTORS[:2]) for y in (x, -x)]
            others += [g.power(c, n) for n in self.sizes]
            yield from (("number", g.mul(x, *rest)) for x in others if not g.is_zero(x))
        if not term.shape and term.op in ("variable", "number", "mul") and parent != "log":
            yield from (("operation", g.power(term, n)) for n in self.sizes)
        if term.op in ("number", "dimension"):
            yield from (("number", term + c) for c in (_ONE, -_ONE))
            yield from self._added(term, "insert", self.sizes)
        if term.op in ("variable", "bound", "dimension", "identity", "zero", "let"):
            yield from (("letter", x) for x in self._shaped_like(term, self._atoms))
        yield from (("letter", x) for x in self._unmerged(term))
        if term.op in ("add", "hadamard") or (term.op == "mul" and not term.shape):
            for i in range(len(term.args)):
                yield "drop", g.rebuild(term, term.args[:i] + term.args[i + 1 :])
        elif term.op == "mul":
            scalars, row = g.factors(term)
            for i in range(len(scalars)):
                yield "drop", g.mul(*scalars[:i], *scalars[i + 1 :], *row)
            for i, j in _runs(len(row)):
                if _is_square(row[i:j]):
                    yield "drop", g.mul(*scalars, *row[:i], g.unit(row[i]), *row[j:])
        if parent != "mul":
            yield from self._inserted(term, "insert", self._squares(self._atoms))
        if term.op == "add" or parent not in ("mul", "add"):
            yield from self._added(term, "insert", [*self._summands, g.unit(term)])

    def _likes(self, x: Term) -> list[Term]:
        """Its transpose and inverse, and itself with one letter changed."""
        found = [x.T, inverted(x)] if x.is_square else []
        for letter in g.variables(x)[:6] if x.op != "let" else []:
            others = self._shaped_like(letter, self._atoms)
            found += [g.substitute(x, {letter: other}) for other in others]
        return [y for y in found if y is not x]

    def _unmerged(self, term: Term) -> Iterator[Term]:
        """A slip that makes two things alike leaves X² or 2X, once SymPy has merged them."""
        if term.op == "power" and spelt_out(term) is not term:
            base, *rest = [term.args[0]] * int(term.args[1].data)
            for x, i in itertools.product(self._likes(base), range(len(rest) + 1)):
                yield g.mul(*rest[:i], x, *rest[i:])
        if term.op == "mul" and term.args[0].op == "number" and term.args[0].data % 2 == 0:
            c, rest = g.HALF * term.args[0], list(term.args[1:])
            one = g.mul(*rest)
            yield from (c * one + c * x for x in self._likes(one))
            yield from (c * one + c * x for _, x in self._rearranged(one))
            for i, old in enumerate(rest):
                yield from (g.mul(c, *rest[:i], old + x, *rest[i + 1 :]) for x in self._likes(old))

    def remote(self, term: Term, parent: str) -> Edits:
        """A larger part of the claim, mistaken for another or left out."""
        yield from (("part", x) for x in self._shaped_like(term, self._parts))
        if parent == "mul":
            return
        scalars, row = g.factors(term)
        for i, j in _runs(len(row)):
            if j - i < len(row) or scalars:
                run = g.mul(*row[i:j])
                # SymPy drops the brackets round a sum that has lost all its summands but one.
                others = [x for _, x in self._added(run, "insert", self._summands)]
                others += self._shaped_like(run, self._parts) if j - i > 1 else []
                yield from (("part", g.mul(*scalars, *row[:i], x, *row[j:])) for x in others)
        yield from self._inserted(term, "part", self._squares(self._parts))
        for c in self._parts if parent not in _HOMOGENEOUS else ():
            if not c.shape and c.op != "number":
                yield from (("part", x * term) for x in (c, inverted(c)))
        yield from self._added(term, "part", self._parts)
        for chosen in _subsets(term.args) if term.op == "add" else ():
            rest = [x for x, is_in in zip(term.args, chosen) if not is_in]
            yield "part", g.add(*rest)
            yield from (("part", g.add(x, *rest)) for x in self._shaped_like(term, self._parts))

    def unseen(self, term: Term, parent: str) -> Edits:
        """A lost part that occurs nowhere else: a summand X·Y·Z, or a factor det X or I − X·Y."""
        for x in self.letters if parent not in _HOMOGENEOUS else ():
            if x.shape and x.is_square:
                yield from (("unseen", c * term) for c in (g.det(x), g.inv(g.det(x)), g.trace(x)))
        if parent in ("", "inv", "det", "let") or term.op == "add":
            twins = [twin for x in g.summands(term) for twin in self._likes(x)]
            yield from self._added(term, "unseen", twins + self._words)
        if parent != "mul":
            pairs = ((x, y) for x in self._parts for y in self._atoms if x.shape and y.shape)
            products = [x * y for x, y in pairs if x.shape == y.T.shape]
            yield from self._inserted(term, "unseen", [g.unit(x) - x for x in products])

    def _inserted(self, term: Term, kind: str, squares: list[Term]) -> Edits:
        scalars, row = g.factors(term)
        gaps: list[Size] = [x.rows for x in row] + [term.cols] if row else []
        for i, side in enumerate(gaps):
            for x in squares:
                if x.rows is side:
                    yield kind, g.mul(*scalars, *row[:i], x, *row[i:])

    def _added(self, term: Term, kind: str, parts: list[Term]) -> Edits:
        """SymPy multiplies a number into a sum, so a lost summand may share that of the others."""
        numbers = {abs(coefficient(x)[0]) for x in g.summands(term) if x.args}
        for x in self._shaped_like(term, parts):
            for c in sorted(numbers | {Fraction(1)}):
                yield from ((kind, term + g.number(signed) * x) for signed in (c, -c))

    @staticmethod
    def _shaped_like(term: Term, parts: list[Term]) -> list[Term]:
        return [x for x in parts if x.shape == term.shape]

    @staticmethod
    def _squares(parts: list[Term]) -> list[Term]:
        squares = [x for x in parts if x.shape and x.is_square and x.op != "zero"]
        return list(dict.fromkeys(squares + list(map(inverted, squares))))

    @cached_property
    def _atoms(self) -> list[Term]:
        near = g.walk(*self.problem.goal.args)[::-1]
        names = [term for term in near if term.op == "let"][:12]
        letters = self.letters[:40] + names
        units = [g.unit(x) for x in letters]
        return list(dict.fromkeys(letters + [x.T for x in letters] + self.sizes + units))

    @cached_property
    def _summands(self) -> list[Term]:
        atoms = [x for x in self._atoms if x.op != "identity"]
        return list(dict.fromkeys(self._atoms + self._squares(atoms)))

    @cached_property
    def _words(self) -> list[Term]:
        """Products of two or three letters, with the inverses of those that the claim inverts."""
        inverses = [x for x in self._parts if x.op == "inv" and x.args[0] in self._atoms]
        letters = [x for x in self._atoms + inverses if x.shape and x.op != "identity"]
        pairs = [x * y for x in letters for y in letters if x.cols is y.rows]
        triples = (x * y for x in pairs for y in letters if x.cols is y.rows)
        return list(itertools.islice(itertools.chain(pairs, triples), _MOST_WORDS))

    @cached_property
    def _counts(self) -> list[Term]:
        """Degrees of freedom, such as n − 1 and m − n."""
        steps = [n + g.number(k) for n in self.sizes for k in (-1, 1, 2)]
        found = steps + [m - n for m, n in itertools.permutations(self.sizes, 2)]
        return found + list(map(g.inv, found))

    @cached_property
    def _parts(self) -> list[Term]:
        """Subterms, stretches of products and parts of sums, with their transposes."""
        roots = list(self.problem.terms)
        for term in g.walk(*roots):
            if term.op in (*DERIVATIVES, "expectation"):
                roots.append(g.substitute(term.args[0], {term.args[1]: term.args[2]}))
        found = g.walk(*roots)[-_MOST_PARTS:]
        for term in list(found):
            row = g.factors(term)[1]
            found += [g.mul(*row[i:j]) for i, j in _runs(len(row))]
            for chosen in _subsets(term.args) if term.op == "add" else ():
                found.append(g.add(*itertools.compress(term.args, chosen)))
        binders = {term for term in g.walk(self.other_side) if term.op in g.BINDERS}
        barred = loose(*found) | g.dependents(binders, *found)
        found = [x for x in dict.fromkeys(found) if x not in barred][:_MOST_PARTS]
        return list(dict.fromkeys(found + [x.T for x in found]))


def _swaps(items: Sequence[Term]) -> Iterator[list[Term]]:
    for i, j in itertools.combinations(range(min(len(items), 9)), 2):
        swapped = list(items)
        swapped[i], swapped[j] = items[j], items[i]
        yield swapped
