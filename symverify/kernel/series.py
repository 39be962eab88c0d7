"""Limits, from Laurent series in a small positive s whose coefficients are exact terms.

`coefficient(e, k)` succeeds only if e = Σ cⱼ sʲ + O(sᵏ⁺ᵋ) at every point that meets the hypotheses.
A coefficient is a polynomial in log s, which enters as one more variable.
"""

from fractions import Fraction
from math import factorial
from typing import Protocol

from ..errors import Unsupported
from ..terms import graph as g
from ..terms.calculus import differential
from ..terms.facts import Fact, Problem
from ..terms.graph import Term
from .proof import Rejected

_DEEPEST = 12  # leading coefficients that may cancel
_LINEAR = ("add", "transpose", "trace", "scalar", "vec", "block", "let")
_S, _LOG_S = g.bound("s", 0, None), g.variable("log s")


class Knowledge(Protocol):
    problem: Problem
    projectors: list[Term]

    def tidy(self, term: Term) -> Term: ...
    def is_zero(self, term: Term) -> bool: ...
    def holds(self, fact: Fact) -> bool: ...


class Singular(Rejected):
    """The matrix lead + sʲ·then + … is inverted, and `lead` is not known to be invertible."""

    def __init__(self, lead: Term, then: Term) -> None:
        super().__init__("a matrix in a limit is inverted, and may become singular")
        self.lead, self.then = lead, then


def limit(term: Term, knowledge: Knowledge) -> Term:
    body, t, point = term.args
    if _LOG_S in g.walk(*knowledge.problem.terms):
        raise Unsupported(f"a limit in a claim with a variable named {_LOG_S}")
    # Along t = s², a square root of t has a whole order.
    has_roots = any(map(_root_exponent, g.dependents({t}, body)))
    step = g.let("", _S * _S) if has_roots else _S
    paths = {g.INFINITY: g.inv(step), -g.INFINITY: -g.inv(step)}
    body = g.substitute(body, {t: paths.get(point) or point + step})
    series = _Series(knowledge)
    if not series.is_bounded(body):
        raise Rejected(f"{term} may diverge")
    return series.coefficient(body, 0)


def _root_exponent(term: Term) -> Fraction | None:
    if term.op == "power" and term.args[1].op == "number" and term.args[1].data.denominator == 2:
        return term.args[1].data
    return Fraction(1, 2) if term.op == "sqrtm" else None


def _lowered(term: Term, order: int) -> Term:
    return g.power(_S, g.number(-order)) * term


class _Series:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._forms: dict[Term, Term] = {}
        self._finite: set[Term] = set()
        self._floors: dict[Term, int] = {}
        self._coefficients: dict[tuple[Term, int], Term] = {}

    def _moves(self, term: Term) -> bool:
        return _S in g.walk(term)

    def is_bounded(self, term: Term) -> bool:
        poles = (self.coefficient(term, k) for k in range(self.floor(term), 0))
        return all(map(self._knowledge.is_zero, poles)) and not self._has_log(term, 0)

    def _has_log(self, term: Term, k: int) -> bool:
        return _LOG_S in g.walk(self.coefficient(term, k))

    def _form(self, term: Term) -> Term:
        """An equal term, for small s, whose outermost operation has a rule."""
        if term not in self._forms:
            form = self._reformed(term) if self._moves(term) else term
            self._forms[term] = term if form is term else self._form(form)
        return self._forms[term]

    def _reformed(self, term: Term) -> Term:
        args = term.args
        if term.op == "pinv":  # these inverses are then shown to exist for small s
            x = args[0]
            if x.is_square:
                return g.inv(x)
            is_tall = self._knowledge.holds(Fact("full_column_rank", (self._leading(x)[1],)))
            return g.inv(x.T * x) * x.T if is_tall else x.T * g.inv(x * x.T)
        if term.op == "power" and args[1].op == "number" and args[1].data.denominator == 1:
            count = int(args[1].data)
            if count < -1:
                return g.power(g.let("", g.inv(args[0])), g.number(-count))
            if 0 <= count < 65:
                return g.let("", g.mul(g.unit(term), *args[:1] * count))
        if term.op == "inv":
            lift = self._lift(args[0])
            return lift[0] * g.inv(args[0] * lift[0]) if lift else term
        if term.op == "power" and self._moves(args[1]):
            return g.function("exp", args[1] * g.function("log", args[0]))
        if exponent := _root_exponent(term):
            order = self._leading(args[0])[0]
            if order and order % 2 == 0:
                inner = g.rebuild(term, [_lowered(args[0], order), *args[1:]])
                return _lowered(inner, -int(order * exponent))
        if term.op == "function" and term.data == "log" and term not in self._finite:
            return self._logarithm(args[0])
        if term.op == "function" and term.data == "exp" and not self.is_bounded(args[0]):
            order, lead = self._leading(args[0])
            if order < 0 and self._knowledge.holds(Fact("spd", (-lead,))):
                return g.number(0)  # it vanishes faster than any power
        return term

    def _logarithm(self, x: Term) -> Term:
        """log |x|, as a multiple of log s plus logarithms that stay finite."""
        inner, order = g.unnamed(x), g.number(0)
        if self._moves(x) and inner.op == "mul":
            return g.add(*map(self._logarithm, inner.args))
        if self._moves(x) and inner.op == "power" and inner.args[1].op == "number":
            return inner.args[1] * self._logarithm(inner.args[0])
        if self._moves(x) and inner.op == "det":
            (matrix,) = inner.args
            if lift := self._lift(matrix):
                factor, null, gap = lift
                if not self._knowledge.is_zero(null * null - null):
                    raise Unsupported(f"a limit of {x}")
                # For a projector N, det(I - N + N/sʲ) is s to the power -j·tr N.
                matrix, order = matrix * factor, g.number(gap) * g.trace(null)
            lowest = self._leading(matrix)[0]
            x = g.det(_lowered(matrix, lowest))
            order += g.number(lowest) * g.dimension(matrix.rows)
        elif self._moves(x):
            lowest = self._leading(x)[0]
            x, order = _lowered(x, lowest), g.number(lowest)
        finite = g.function("log", g.function("Abs", x))
        self._finite.add(finite)
        return order * _LOG_S + finite

    def _lift(self, matrix: Term) -> tuple[Term, Term, int] | None:
        """T = I - N + N/sʲ, with N and j, if M·T has an invertible leading term and M has none."""
        order, lead = self._leading(matrix)
        if self._knowledge.holds(Fact("invertible", (lead,))):
            return None
        later, then = self._leading(matrix, order + 1)
        for n in self._knowledge.projectors:
            if n.shape != lead.shape or not self._knowledge.is_zero(lead * n):
                continue
            if self._knowledge.holds(Fact("invertible", (self._knowledge.tidy(lead + then * n),))):
                return g.add(g.unit(n), -n, _lowered(n, later - order)), n, later - order
        raise Singular(lead, then)

    def _leading(self, term: Term, start: int | None = None) -> tuple[int, Term]:
        start = self.floor(term) if start is None else start
        for k in range(start, start + _DEEPEST):
            if self._has_log(term, k):
                raise Unsupported(f"a limit in which {term} leads with a logarithm")
            if not self._knowledge.is_zero(self.coefficient(term, k)):
                return k, self.coefficient(term, k)
        raise Unsupported(f"a limit in which {term} vanishes to a high order")

    def _is_reciprocal(self, term: Term) -> bool:
        return term.op == "inv" or (term.op == "power" and term.args[1] is g.number(-1))

    def floor(self, term: Term) -> int:
        """An order below which every coefficient is zero."""
        term = self._form(term)
        if term not in self._floors:
            if term is _S or not self._moves(term):
                floor = int(term is _S)
            elif term.op in _LINEAR:
                floor = min(map(self.floor, term.args))
            elif term.op in ("mul", "kron", "hadamard"):
                floor = sum(map(self.floor, term.args))
            elif self._is_reciprocal(term):
                floor = -self._leading(term.args[0])[0]
                self._floors[term] = floor
                self.coefficient(term, floor)  # the bound needs an invertible leading coefficient
            else:
                floor = self._floors[term] = 0
                self.coefficient(term, 0)  # and this one needs a finite limit
            self._floors[term] = floor
        return self._floors[term]

    def coefficient(self, term: Term, k: int) -> Term:
        term = self._form(term)
        if k < self.floor(term):
            return g.zero(term.shape)
        if (term, k) not in self._coefficients:
            self._coefficients[term, k] = self._knowledge.tidy(self._computed(term, k))
        return self._coefficients[term, k]

    def _computed(self, term: Term, k: int) -> Term:
        args, zero = term.args, g.zero(term.shape)
        if term is _S or not self._moves(term):
            return g.number(k == 1) if term is _S else zero if k else term
        if term.op in _LINEAR:
            return g.rebuild(term, [self.coefficient(arg, k) for arg in args])
        if term.op in ("mul", "kron", "hadamard"):
            first, rest = args[0], g.apply(term.op, args[1:]) if args[2:] else args[1]
            parts = [
                g.apply(term.op, [part, self.coefficient(rest, k - i)])
                for i in range(self.floor(first), k - self.floor(rest) + 1)
                if not g.is_zero(part := self.coefficient(first, i))
            ]
            return g.add(zero, *parts)
        if self._is_reciprocal(term):
            order = -self.floor(term)
            if k == -order:
                return g.inv(self.coefficient(args[0], order))
            parts = [
                self.coefficient(args[0], order + j) * self.coefficient(term, k - j)
                for j in range(1, k + order + 1)
            ]
            return -(self.coefficient(term, -order) * g.add(*parts))
        return self._taylor(term, k)

    def _taylor(self, term: Term, k: int) -> Term:
        """The other operations are continuous, and smooth where a derivative is defined."""
        if term.op not in ("det", "power", "function", "sqrtm"):
            raise Unsupported(f"a limit of {term}")
        polynomials = []
        for arg in term.args:
            if not self.is_bounded(arg):
                raise Unsupported(f"a limit of {term}, whose argument may diverge")
            powers = [g.mul(*[_S] * j, self.coefficient(arg, j)) for j in range(k + 1)]
            polynomials.append(g.add(*powers) if self._moves(arg) else arg)
        result = g.rebuild(term, polynomials)
        for _ in range(k):
            result = differential(result, _S, g.number(1))
        return g.number(Fraction(1, factorial(k))) * g.substitute(result, {_S: g.number(0)})
