"""Exact rational functions of numbered unknowns. A constant is always an `fmpq`."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from ..errors import Unsupported, check_time

MOST_UNKNOWNS, _MOST_PRODUCTS, _MOST_TERMS = 256, 50_000, 1_500
# FLINT's factoring slows with the number of variables, used or not, so rings come in sizes.
_RINGS = [fmpq_mpoly_ctx.get(("x", n), "degrevlex") for n in (8, 20, 48, 112, MOST_UNKNOWNS)]
NOUGHT, UNITY = fmpq(0), fmpq(1)

Value = Any  # an fmpq or a Ratio
Powers = tuple[tuple[int, int], ...]  # a monomial: each unknown's number with its exponent


class Ratio:
    """In lowest terms, with a monic denominator, and not constant."""

    def __init__(self, top: Any, bottom: Any = None) -> None:
        self.top, self.bottom = top, top.context().constant(1) if bottom is None else bottom

    def __add__(self, other: Value) -> Value:
        if not isinstance(other, Ratio):
            return Ratio(self.top + self.bottom * other, self.bottom) if other else self
        a, b, c, d = _aligned(self, other)
        return _lowest(a + c, b) if b == d else _lowest(_times(a, d) + _times(c, b), _times(b, d))

    def __mul__(self, other: Value) -> Value:
        if not isinstance(other, Ratio):
            return self if other == 1 else Ratio(self.top * other, self.bottom) if other else NOUGHT
        a, b, c, d = _aligned(self, other)
        return _lowest(_times(a, c), _times(b, d))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Ratio":
        return Ratio(-self.top, self.bottom)

    def __sub__(self, other: Value) -> Value:
        return self + -other

    def __rsub__(self, other: Value) -> Value:
        return -self + other

    def __truediv__(self, other: Value) -> Value:
        return self * (UNITY / other)

    def __rtruediv__(self, other: Value) -> Value:
        lead = self.top.leading_coefficient()
        return Ratio(self.bottom / lead, self.top / lead) * other

    def __pow__(self, count: int) -> Value:
        if count < 2:
            return self if count == 1 else UNITY / self**-count if count else UNITY
        half = self ** (count // 2)
        return half * half * self ** (count % 2)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Ratio):
            return False
        a, b, c, d = _aligned(self, other)
        return bool(a == c and b == d)

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((str(self.top), str(self.bottom)))

    @cached_property
    def unknowns(self) -> list[int]:
        degrees = zip(self.top.degrees(), self.bottom.degrees())
        return [i for i, (above, below) in enumerate(degrees) if above or below]

    @cached_property
    def monomials(self) -> list[tuple[Powers, Any]]:
        """Those of the numerator, each with its coefficient."""
        return [
            (tuple((i, int(degrees[i])) for i in self.unknowns if degrees[i]), coefficient)
            for degrees, coefficient in self.top.terms()
        ]

    @property
    def factors(self) -> tuple[Any, list[tuple["Ratio", int]]]:
        """A constant, and irreducible polynomials with their exponents, which may be negative."""
        return _factors(self)


@lru_cache(maxsize=4096)
def _factors(value: Ratio) -> tuple[Any, list[tuple[Ratio, int]]]:
    if len(value.top) + len(value.bottom) > _MOST_TERMS or value.top.total_degree() > _MOST_TERMS:
        raise Unsupported("a scalar expression too large to factor")
    (above, tops), (below, bottoms) = value.top.factor(), value.bottom.factor()
    signed = [(f, int(k)) for f, k in tops] + [(f, -int(k)) for f, k in bottoms]
    return above / below, [(Ratio(f), k) for f, k in sorted(signed, key=lambda item: str(item[0]))]


def _aligned(x: Ratio, y: Ratio) -> tuple[Any, ...]:
    """Both numerators and denominators, in one ring."""
    polynomials, rings = (x.top, x.bottom, y.top, y.bottom), (x.top.context(), y.top.context())
    if rings[0] is rings[1]:
        return polynomials
    ring = max(rings, key=_RINGS.index)
    return tuple(p if p.context() is ring else _lifted(p, ring) for p in polynomials)


def _lifted(polynomial: Any, ring: Any) -> Any:
    if polynomial.is_one():
        return ring.constant(1)
    return polynomial.project_to_context(ring, {i: i for i in range(polynomial.context().nvars())})


def _times(a: Any, b: Any) -> Any:
    # FLINT cannot be interrupted, so refuse what would take it long.
    if len(a) * len(b) > _MOST_PRODUCTS:
        raise Unsupported("a scalar expression too large to expand")
    return a * b


def _lowest(top: Any, bottom: Any = None) -> Value:
    if bottom is not None and not bottom.is_one():
        common = top.gcd(bottom)
        if not common.is_one():
            top, bottom = top / common, bottom / common
    if top.is_constant() and (bottom is None or bottom.is_one()):
        return top.leading_coefficient() if top else NOUGHT
    return Ratio(top, bottom)


@cache
def unknown(index: int) -> Ratio:
    if index >= MOST_UNKNOWNS:
        raise Unsupported(f"more than {MOST_UNKNOWNS} different scalars")
    return Ratio(next(ring for ring in _RINGS if ring.nvars() > index).gen(index))


def rational(value: Fraction) -> Value:
    return fmpq(value.numerator, value.denominator)


def fraction(value: Value) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def parts(value: Value) -> tuple[Value, Value]:
    """The numerator and the denominator."""
    if not isinstance(value, Ratio):
        return value, UNITY
    if value.bottom.is_one():
        return value, UNITY
    return _lowest(value.top), Ratio(value.bottom)


def factors(value: Value) -> tuple[Any, list[tuple[Ratio, int]]]:
    return value.factors if isinstance(value, Ratio) else (value, [])


def monomials(value: Value) -> list[tuple[Powers, Any]]:
    return value.monomials if isinstance(value, Ratio) else [((), value)] * bool(value)


def unknowns(value: Value) -> list[int]:
    return value.unknowns if isinstance(value, Ratio) else []


def monomial(powers: Powers) -> Value:
    result = UNITY
    for index, exponent in powers:
        result *= unknown(index) ** exponent
    return result


def divided(a: Value, b: Value) -> tuple[Value, Value]:
    """The quotient and the remainder of two polynomials."""
    if not isinstance(b, Ratio) or not isinstance(a, Ratio):
        return (NOUGHT, a) if isinstance(b, Ratio) else (a / b, NOUGHT)
    top, _, divisor, _ = _aligned(a, b)
    quotient, remainder = divmod(top, divisor)
    return _lowest(quotient), _lowest(remainder)


def inverted(matrix: Sequence[Sequence[Value]]) -> tuple[Value, list[list[Value]]]:
    """The determinant and, unless that is zero, the inverse.

    The pivots cancel in lowest terms: only the determinant joins the entries' denominators.
    """
    n = len(matrix)
    rows = [[*row, *(UNITY * (i == j) for j in range(n))] for i, row in enumerate(matrix)]
    determinant = UNITY
    for j in range(n):
        found = next((i for i in range(j, n) if rows[i][j]), None)
        if found is None:
            return NOUGHT, []
        rows[j], rows[found] = rows[found], rows[j]
        pivot = rows[j][j]
        determinant *= pivot if found == j else -pivot
        rows[j] = [entry / pivot for entry in rows[j]]
        for i in range(n):
            check_time()
            if i != j and rows[i][j]:
                rows[i] = [a - rows[i][j] * b for a, b in zip(rows[i], rows[j])]
    return determinant, [row[n:] for row in rows]
