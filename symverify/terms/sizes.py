"""Matrix sizes: polynomials with integer coefficients in names that are at least 1."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import cache
from typing import Any

Monomial = tuple[str, ...]


class Size:
    """Interned, so `is` and `==` agree. Build one with `size`."""

    __slots__ = ("terms",)

    def __init__(self, terms: tuple[tuple[Monomial, int], ...]) -> None:
        self.terms = terms

    def __reduce__(self) -> tuple[Any, ...]:
        return polynomial, (dict(self.terms),)

    def __add__(self, other: "Size") -> "Size":
        total = Counter(dict(self.terms))
        total.update(dict(other.terms))
        return polynomial(total)

    def __sub__(self, other: "Size") -> "Size":
        return self + other * size(-1)

    def __mul__(self, other: "Size") -> "Size":
        total: Counter[Monomial] = Counter()
        for left, a in self.terms:
            for right, b in other.terms:
                total[tuple(sorted(left + right))] += a * b
        return polynomial(total)

    @property
    def names(self) -> list[str]:
        return sorted({name for monomial, _ in self.terms for name in monomial})

    @property
    def number(self) -> int | None:
        """The value, if it depends on no name."""
        return None if self.names else self.at({})

    def at(self, values: Mapping[str, int]) -> int:
        return sum(c * math.prod(values[name] for name in monomial) for monomial, c in self.terms)

    def substitute(self, values: Mapping[str, "Size"]) -> "Size":
        total = ZERO
        for monomial, coefficient in self.terms:
            product = size(coefficient)
            for name in monomial:
                product *= values.get(name) or size(name)
            total += product
        return total

    @property
    def least(self) -> float:
        """A lower bound: the value at all ones if no name can lower it, else minus infinity."""
        if any(monomial and c < 0 for monomial, c in self.terms):
            return -math.inf
        return sum(c for _, c in self.terms)

    @property
    def is_negative(self) -> bool:
        """Whatever the names stand for."""
        return (ZERO - self).least > 0

    def __repr__(self) -> str:
        text = ""
        for monomial, c in sorted(self.terms, key=lambda term: (term[1] < 0, not term[0])):
            factors = [str(abs(c))] * (abs(c) != 1 or not monomial) + list(monomial)
            text += (" - " if c < 0 else " + ") + "*".join(factors)
        return text.removeprefix(" + ").strip() or "0"


_interned: dict[tuple[tuple[Monomial, int], ...], Size] = {}


def polynomial(coefficients: Mapping[Monomial, int]) -> Size:
    terms = tuple(sorted(item for item in coefficients.items() if item[1]))
    return _interned.setdefault(terms, Size(terms))


@cache
def size(value: int | str) -> Size:
    return polynomial({(value,): 1} if isinstance(value, str) else {(): value})


ZERO, ONE = size(0), size(1)
