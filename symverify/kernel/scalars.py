"""Real scalars as rational functions of atoms, with the equations and signs known of them.

Everything here is about one arbitrary point that meets the hypotheses. Invariant: no denominator
vanishes there. So nothing is divided by a value until `is_nonzero` has said yes.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from ..errors import check_time
from ..terms import graph as g
from ..terms.graph import Term
from ..terms.sizes import Size
from ..terms.structure import INJECTIVE, SEMIDEFINITE, Structure
from . import field
from .field import NOUGHT, UNITY, Ratio, Value


class Contradiction(Exception):
    """No point meets the hypotheses."""


@dataclass
class Atom:
    """A scalar that is not a rational function of earlier ones, such as a trace or a root."""

    kind: str
    data: Any
    term: Term
    again: Callable[[], Value] | None = None  # works it out anew, once more is known


class Scalars:
    def __init__(self, structure: Structure, is_invertible: Callable[[Term], bool]) -> None:
        """`is_invertible` may vouch for a scalar or a matrix that is nonsingular by density."""
        self.structure, self.is_dense = structure, is_invertible
        self.atoms: list[Atom] = []
        self.rules: dict[int, tuple[int, Value]] = {}  # atom ** exponent = value
        self.relations: list[Ratio] = []  # polynomials that vanish, and solve for no atom
        self.version = 0
        self._index: dict[Hashable, Ratio] = {}
        self._signs: dict[Ratio, int] = {}  # weak signs of polynomials
        self._nonzero: set[Ratio] = set()
        self._told: dict[tuple[Value, bool, bool], None] = {}
        self._normal: dict[Ratio, Value] = {}
        self._terms: dict[Value, Term] = {}

    def atom(
        self,
        kind: str,
        data: Hashable,
        term: Callable[[], Term],
        again: Callable[[], Value] | None = None,
    ) -> Ratio:
        if (kind, data) not in self._index:
            value = self._index[kind, data] = field.unknown(len(self.atoms))
            self.atoms.append(Atom(kind, data, term(), again))
            self.tell_flags(value, self.structure.flags(self.atoms[-1].term))
            if kind == "dimension":
                self.tell(value - 1, is_nonnegative=True)
        return self._index[kind, data]

    def atom_of(self, value: Value) -> Atom | None:
        found = field.unknowns(value)
        return self.atoms[found[0]] if found and value == field.unknown(found[0]) else None

    def size(self, size: Size) -> Value:
        total = NOUGHT
        for names, product in size.terms:
            for name in names:
                term = g.dimension(g.size(name))
                product *= self.atom("dimension", name, lambda term=term: term)  # type: ignore[misc]
            total += product
        return total

    def term(self, value: Value) -> Term:
        if value not in self._terms:
            self._terms[value] = self._spelt(value)
        return self._terms[value]

    def _spelt(self, value: Value) -> Term:
        constant, factors = field.factors(value)
        parts = [g.number(field.fraction(constant))]
        for factor, exponent in factors:
            products = [
                g.mul(
                    g.number(field.fraction(c)),
                    *(g.power(self.atoms[i].term, g.number(k)) for i, k in powers),
                )
                for powers, c in factor.monomials
            ]
            parts.append(g.power(g.add(*products), g.number(exponent)))
        return g.mul(*parts)

    # Equations

    def normal(self, value: Value) -> Value:
        if not self.rules or not isinstance(value, Ratio):
            return value
        if value not in self._normal:
            result = value
            for _ in range(12):  # rules can form a cycle, and stopping early is harmless
                if self.rules.keys().isdisjoint(field.unknowns(result)):
                    break
                top, bottom = map(self._rewritten, field.parts(result))
                if not bottom:
                    raise Contradiction("a divisor is always zero")
                result, before = top / bottom, result
                if result == before:
                    break
            self._normal[value] = result
        return self._normal[value]

    def _rewritten(self, polynomial: Value) -> Value:
        total = NOUGHT
        for powers, product in field.monomials(polynomial):
            check_time()
            for index, exponent in powers:
                if index in self.rules:
                    period, value = self.rules[index]
                    product *= value ** (exponent // period)
                    exponent %= period
                product *= field.unknown(index) ** exponent
            total += product
        return total

    def is_zero(self, value: Value) -> bool:
        top = field.parts(self.normal(value))[0]
        for relation in self.relations * 2:
            top = field.divided(top, relation)[1]
        return not top

    def add_rule(self, atom: Ratio, exponent: int, value: Value) -> None:
        if atom.unknowns[0] not in self.rules:
            self.rules[atom.unknowns[0]] = exponent, value
            self._normal.clear()

    def equate(self, value: Value) -> None:
        """Record that `value` is zero."""
        if self.is_zero(value):
            return
        vanishing = [
            factor
            for factor, exponent in field.factors(self.normal(value))[1]
            if exponent > 0 and not self.is_nonzero(factor)
        ]
        if not vanishing:
            raise Contradiction(f"{self.term(value)} would be both zero and nonzero")
        relation = vanishing[0]
        for factor in vanishing[1:]:
            relation *= factor
        if relation in self.relations:
            return
        self.version += 1
        if not self._solve(relation):
            self.relations.append(relation)
            return
        stale, self.relations = self.relations, []
        for told in list(self._told):
            self.tell(*told)
        for relation in stale:
            self.equate(relation)

    def _solve(self, relation: Ratio) -> bool:
        options = []
        for index in relation.unknowns:
            slope, rest = field.divided(relation, field.unknown(index))
            if index not in field.unknowns(slope) and self.is_nonzero(slope):
                kind = self.atoms[index].kind
                # A logarithm could not follow a power or a root that had been solved for.
                is_free = kind not in ("dimension", "exp", "power", "root")
                rank = (is_free, not field.unknowns(slope), kind != "variable", index)
                options.append((rank, -rest / slope))
        if not options:
            return False
        (*_, index), value = max(options, key=lambda option: option[0])
        exponent, old = self.rules.pop(index, (0, UNITY))
        self.add_rule(field.unknown(index), 1, value)
        self.relations += [value**exponent - old] * bool(exponent)
        return True

    def refresh(self) -> None:
        """Congruence: atoms whose arguments have turned out equal are equal."""
        for index, atom in enumerate(list(self.atoms)):
            if atom.again and (self.rules.get(index, (0,))[0] != 1 or atom.kind == "trace"):
                self.equate(field.unknown(index) - atom.again())

    # Signs

    def tell_flags(self, value: Value, flags: int) -> None:
        if flags & (SEMIDEFINITE | INJECTIVE):
            self.tell(value, bool(flags & SEMIDEFINITE), bool(flags & INJECTIVE))

    def tell(self, value: Value, is_nonnegative: bool = False, is_nonzero: bool = False) -> None:
        self._told[value, is_nonnegative, is_nonzero] = None
        value = self.normal(value)
        if is_nonzero and not value:
            raise Contradiction("a quantity that must not vanish is always zero")
        constant, factors = field.factors(value)
        self._nonzero.update(factor for factor, exponent in factors if is_nonzero or exponent < 0)
        if not is_nonnegative or not value:
            return
        sign, unsigned = self._split(value)
        # Dividing out the other factors keeps the sign only if none of them vanishes.
        others = [factor for factor, k in factors if abs(k) > 1 or factor not in unsigned]
        if unsigned and all(map(self.is_nonzero, others)):
            self._signs.setdefault(_product(unsigned), sign)
        elif unsigned:
            self._signs.setdefault(value / constant, 1 if constant > 0 else -1)
        elif sign < 0:
            self.equate(value)

    def _split(self, value: Value) -> tuple[int, list[Ratio]]:
        """The factors of odd power whose sign is not known, and the weak sign of all the rest."""
        constant, factors = field.factors(value)
        sign, unsigned = 1 if constant >= 0 else -1, []
        for factor, exponent in factors:
            if exponent % 2:
                known = self._bound(factor)[0]
                sign *= known or 1
                unsigned += [factor] * (not known)
        return sign, unsigned

    def sign(self, value: Value) -> int:
        """1 if the value is known to be at least 0, -1 if at most 0, else 0."""
        value = self.normal(value)
        sign, unsigned = self._split(value)
        if not unsigned:
            return sign
        constant = field.factors(value)[0]
        whole = self._signs.get(value / constant, 0) * (1 if constant > 0 else -1)
        return whole or sign * self._bound(_product(unsigned))[0]

    def is_nonzero(self, value: Value) -> bool:
        constant, factors = field.factors(self.normal(value))
        return bool(constant) and all(k < 0 or self._is_nonzero(f) for f, k in factors)

    def _is_nonzero(self, factor: Ratio) -> bool:
        if factor not in self._nonzero:
            atom = self.atom_of(factor)
            term = atom.term.args[0] if atom and atom.term.op == "det" else self.term(factor)
            if not (self._bound(factor)[1] or self.is_dense(term)):
                return False
            self._nonzero.add(factor)
        return True

    def _bound(self, polynomial: Ratio) -> tuple[int, bool]:
        """A weak sign, and whether it is strict: by monomials, after taking out a known part."""
        best = self._by_monomials(polynomial)
        if not best[0] and polynomial in self._signs:
            best = self._signs[polynomial], polynomial in self._nonzero
        coefficients = dict(polynomial.monomials)
        for known, sign in self._signs.items():
            if best[1] or len(coefficients) < 2:
                break
            if len(known.top) < 2 or not known.bottom.is_one():
                continue
            for scale in {coefficients[m] / c for m, c in known.monomials if m in coefficients}:
                side = sign if scale > 0 else -sign
                rest = polynomial - known * scale
                found, is_strict = self._by_monomials(rest) if rest else (side, False)
                if found == side and not best[1]:
                    best = side, is_strict or known in self._nonzero
        return best

    def _by_monomials(self, polynomial: Value) -> tuple[int, bool]:
        signs, is_strict = set(), False
        for powers, coefficient in field.monomials(polynomial):
            sign = 1 if coefficient > 0 else -1
            for index, exponent in powers:
                sign *= self._signs.get(field.unknown(index), 0) if exponent % 2 else 1
            signs.add(sign)
            is_strict |= all(field.unknown(index) in self._nonzero for index, _ in powers)
        return (signs.pop(), is_strict) if signs in ({1}, {-1}) else (0, False)


def _product(values: list[Ratio]) -> Ratio:
    return values[0] * _product(values[1:]) if values[1:] else values[0]
