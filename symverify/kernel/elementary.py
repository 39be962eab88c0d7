"""Logarithms, exponentials, roots and powers, split over the irreducible factors of a scalar.

Each factor enters through its absolute value, so no rule here needs to know a sign.
"""

import math
from collections.abc import Callable
from fractions import Fraction

from flint import fmpq, fmpz

from ..errors import Unsupported
from ..terms import graph as g
from ..terms.graph import Term
from ..terms.sizes import ONE, Size, polynomial
from . import field
from .field import NOUGHT, UNITY, Value
from .scalars import Scalars

_HIGHEST_POWER = 10_000


def whole_power(value: Value, count: int) -> Value:
    if abs(count) > _HIGHEST_POWER:
        raise Unsupported(f"a power above {_HIGHEST_POWER}")
    return value**count


def counted(exponent: Size) -> tuple[int, list[tuple[Size, int]]]:
    """An exponent as a whole number plus multiples of sizes, such as k - 1, that are at least 0."""
    parts = [(polynomial({names: 1}) - ONE, c) for names, c in exponent.terms if names]
    return sum(c for _, c in exponent.terms), parts


def _primes(n: fmpz) -> list[tuple[fmpz, int]]:
    return n.factor() if n.bit_length() < 100 else [(n, 1)]


class Elementary(Scalars):
    def _pieces(self, value: Value) -> list[tuple[Value, int]]:
        """Primes and irreducible polynomials whose powers multiply to ±value."""
        constant, factors = field.factors(self.normal(value))
        above = [(fmpq(p), int(k)) for p, k in _primes(abs(constant.p))]
        return above + [(fmpq(p), -int(k)) for p, k in _primes(constant.q)] + factors

    def _applied(self, name: str, argument: Value, again: Callable[[Value], Value]) -> Value:
        def term() -> Term:
            inner = self.term(argument)
            needs_abs = name == "log" and self.sign(argument) < 1
            return g.function(name, g.function("Abs", inner) if needs_abs else inner)

        return self.atom(name, argument, term, lambda: again(argument))

    def function(self, name: str, value: Value) -> Value:
        value = self.normal(value)
        if name in ("exp", "log"):
            return self.exp(value) if name == "exp" else self.log(value)
        if name == "Abs":
            return self.real_power(value, UNITY)
        if name in ("gamma", "loggamma"):
            return self._gamma(value) if name == "gamma" else self.log(self._gamma(value))
        is_even = name in ("cos", "cosh")
        if not value:
            return UNITY * is_even
        if field.monomials(value)[0][1] < 0:
            return self.function(name, -value) * (1 if is_even else -1)
        if name in ("sinh", "cosh", "tanh"):
            up, down = self.exp(value), self.exp(-value)
            return (up + (down if is_even else -down)) / (up + down if name == "tanh" else 2)
        result = self._applied(name, value, lambda x: self.function(name, x))
        if name == "cos":
            self.add_rule(result, 2, 1 - self.function("sin", value) ** 2)
        return result

    def _gamma(self, value: Value) -> Value:
        """Γ(x + 1) = xΓ(x), for as long as x stays positive."""
        top, bottom = field.parts(value)
        constant = dict(field.monomials(top)).get((), NOUGHT) if bottom == 1 else NOUGHT
        product = UNITY
        for _ in range(min(int(constant.floor()), 200)):
            if self.sign(value - 1) < 1 or not self.is_nonzero(value - 1):
                break
            value -= 1
            product *= value
        return product if value == 1 else product * self._applied("gamma", value, self._gamma)

    def log(self, value: Value) -> Value:
        """log |value|, for a nonzero value."""
        self.tell(value, is_nonzero=True)
        total = NOUGHT
        for piece, count in self._pieces(value):
            atom = self.atom_of(piece)
            match atom and atom.kind:
                case "exp" if atom:
                    total += count * atom.data
                case "Abs" if atom:
                    total += count * self.log(atom.data)
                case "root" if atom:
                    total += count * self.log(atom.data[0]) / atom.data[1]
                case "power" if atom and self.is_nonzero(atom.data[0]):
                    total += count * self.log(atom.data[0]) * self.size(atom.data[1])
                case _:
                    logarithm = self._applied("log", piece, self.log)
                    if self.sign(piece - 1) > 0:
                        self.tell(logarithm, True, self.is_nonzero(piece - 1))
                    total += count * logarithm
        return total

    def exp(self, value: Value) -> Value:
        top, bottom = field.parts(self.normal(value))
        result = UNITY
        for part, divisor in zip(field.divided(top, bottom), (UNITY, bottom)):
            for powers, coefficient in field.monomials(part):
                unit = field.monomial(powers) / divisor
                atom = self.atom_of(unit)
                is_log = atom and atom.kind == "log"
                base = atom.data if atom and is_log else self._applied("exp", unit, self.exp)
                result *= self.real_power(base, coefficient)
        return result

    def real_power(self, value: Value, exponent: Value) -> Value:
        """|value| ** exponent. The value is nonzero unless the exponent is a positive number."""
        value, exponent = self.normal(value), self.normal(exponent)
        if field.unknowns(exponent):
            return self.exp(exponent * self.log(value))
        if exponent < 0:
            self.tell(value, is_nonzero=True)
        result = UNITY if value else NOUGHT
        pieces = self._pieces(value) if value else []
        for piece, count in pieces:
            if count < 0:
                self.tell(piece, is_nonzero=True)
            result *= self._piece_power(piece, field.fraction(exponent * count))
        sign = self.sign(value)
        if sign and sum(count % 2 and not self.sign(piece) for piece, count in pieces) > 1:
            size = math.prod((self._piece_power(p, Fraction(k)) for p, k in pieces), start=UNITY)
            self.equate(size - sign * value)
        return result

    def _absolute(self, piece: Value) -> Value:
        if sign := self.sign(piece):
            return sign * piece
        result = self._applied("Abs", piece, lambda x: self.real_power(x, UNITY))
        self.add_rule(result, 2, piece * piece)
        self.tell(result, True, self.is_nonzero(piece))
        self.tell(result - piece, is_nonnegative=True)
        self.tell(result + piece, is_nonnegative=True)
        return result

    def _piece_power(self, piece: Value, exponent: Fraction) -> Value:
        if exponent % 2 == 0:
            return whole_power(piece, int(exponent))
        atom = self.atom_of(piece)
        if atom and atom.kind == "root":
            return self.real_power(atom.data[0], field.rational(exponent / atom.data[1]))
        if atom and atom.kind == "power" and self.is_nonzero(atom.data[0]):
            return self.exp(self.log(piece) * field.rational(exponent))
        # One tower of roots for each prime keeps the atoms independent. Splitting the exponent
        # that way can leave a negative whole part, so it needs a nonzero base.
        q = exponent.denominator
        towers = [[int(p)] * int(k) for p, k in _primes(fmpz(q))]
        result, base = UNITY, self._absolute(piece)
        for tower in towers if len(towers) < 2 or self.is_nonzero(piece) else [[q]]:
            order = math.prod(tower)
            count = exponent.numerator * pow(exponent.denominator // order, -1, order) % order
            exponent -= Fraction(count, order)
            root = base
            for step in tower:
                root = self._root(root, step)
            result *= whole_power(root, count)
        return self.normal(result * whole_power(base, int(exponent)))

    def _root(self, base: Value, order: int) -> Value:
        root = self.atom(
            "root",
            (base, order),
            lambda: g.power(self.term(base), g.number(Fraction(1, order))),
            lambda: self.real_power(base, fmpq(1, order)),
        )
        self.add_rule(root, order, base)
        self.tell(root, True, self.is_nonzero(base))
        if field.unknowns(base) and (side := self.sign(base - 1)):
            self.tell(side * (root - 1), is_nonnegative=True)
        return root

    def size_power(self, value: Value, exponent: Size) -> Value:
        """value ** exponent, with 0⁰ = 1. The value is nonzero where the exponent is negative."""
        value = self.normal(value)
        if exponent.is_negative:
            self.tell(value, is_nonzero=True)
        # Splitting an exponent such as n - m would divide by the value.
        can_split = exponent.least >= 0 or self.is_nonzero(value)
        constant, parts = counted(exponent) if can_split else (0, [(exponent, 1)])
        result = whole_power(value, constant)
        for size, count in parts if result else []:
            pieces = self._pieces(value) if value else [(NOUGHT, 1)]
            pieces += [(-UNITY, 1)] * (field.factors(value)[0] < 0)
            for piece, k in pieces:
                if k < 0:
                    self.tell(piece, is_nonzero=True)
                result *= whole_power(self._counted_power(piece, size), k * count)
        return self.normal(result)

    def _counted_power(self, piece: Value, size: Size) -> Value:
        sign, is_nonzero = self.sign(piece), self.is_nonzero(piece)
        if sign and is_nonzero and piece != -1:
            magnitude = self.exp(self.size(size) * self.log(piece))
            return magnitude if sign > 0 else magnitude * self._counted_power(-UNITY, size)
        result = self.atom(
            "power",
            (piece, size),
            lambda: g.power(self.term(piece), g.dimension(size)),
            lambda: self.size_power(piece, size),
        )
        if piece == -1:
            self.add_rule(result, 2, UNITY)
        self.tell(result, sign > 0, is_nonzero)
        return result
