"""Integrals of a quadratic times a Gaussian over all of space, in any dimension.

With the exponent c + bᵀx − ½·xᵀAx, completing the square gives the mean m = A⁻¹b, the covariance
A⁻¹ and the mass exp(c + ½·bᵀm)·√((2π)ⁿ/det A). proofs/gaussian.py verifies the algebra.
"""

from collections.abc import Sequence
from typing import Any

from flint import arb, arb_mat

from ..errors import check_time
from ..terms.reals import precision
from . import formula as fm
from .constants import sign
from .evaluate import value
from .failures import Divergent, Negative, Undefined, Vanishing
from .formula import Formula

Polynomial = dict[tuple[int, ...], Any]  # from the sorted indices of a monomial's variables


def is_gaussian(integrands: Sequence[Formula], densities: int) -> bool:
    parts = map(fm.split_exponential, integrands)
    return all(g.degree <= (i >= densities) * 2 and h.degree <= 2 for i, (g, h) in enumerate(parts))


class Gaussian:
    """The closed form, behind the interface of `Quadrature`."""

    def __init__(self, integrands: Sequence[Formula], dimension: int, densities: int) -> None:
        self._parts = [fm.split_exponential(f) for f in integrands]
        self._dimension = dimension
        for index, (factor, _) in enumerate(self._parts[:densities]):
            if fm.UNDEFINED in fm.walk([factor]):
                raise Undefined(index)
            if sign(factor) <= 0:
                raise Negative(index) if sign(factor) else Vanishing(index)

    def enclose(self, bits: int) -> list[Any]:
        return [self._integral(index, bits) for index in range(len(self._parts))]

    def _integral(self, index: int, bits: int) -> Any:
        n, (factor, exponent) = self._dimension, self._parts[index]
        if factor is fm.ZERO:
            return arb(0)
        for extra in (32, 256, 2048, 16384):
            with precision(bits + extra):
                quadratic = _expand(exponent)
                A, b = arb_mat(n, n), arb_mat(n, 1)
                for monomial, c in quadratic.items():
                    if len(monomial) == 2:
                        A[monomial] -= c
                        A[monomial[::-1]] -= c
                    elif monomial:
                        b[monomial[0], 0] = c
                determinant = _definite_determinant(A)
                if not determinant > 0:
                    continue
                covariance = A.inv(nonstop=True)
                mean = covariance * b
                height = quadratic.get((), 0) + (b.transpose() * mean)[0, 0] / 2
                mass = height.exp() * ((2 * arb.pi()) ** n / determinant).sqrt()
                if mass.rel_accuracy_bits() < bits and extra < 16384:
                    continue
                total = arb(0)
                for monomial, c in _expand(factor).items():
                    moment = arb(1)
                    for i in monomial:
                        moment *= mean[i, 0]
                    total += c * (moment + covariance[monomial] if len(monomial) == 2 else moment)
                return mass * total
        raise Divergent(index)


def _definite_determinant(A: Any) -> Any:
    """det A if A is certainly positive definite, which is when all its pivots are; else 0."""
    rows, determinant = A.tolist(), arb(1)
    while rows:
        check_time()
        (pivot, *top), *rest = rows
        if not pivot > 0:
            return arb(0)
        determinant *= pivot
        ratios = [x / pivot for x in top]
        rows = [[x - row[0] * r for x, r in zip(row[1:], ratios)] for row in rest]
    return determinant


def _expand(f: Formula) -> Polynomial:
    if not f.uses:
        return {(): value(f)}
    if f.op == "variable":
        return {(f.data,): arb(1)}
    total: Polynomial = {}
    if f.op == "add":
        for c, g in fm.terms(f):
            for monomial, d in _expand(g).items():
                total[monomial] = total.get(monomial, 0) + c * d
        return total
    total = {(): arb(1)}
    for g in f.args * (int(f.data) if f.op == "pow" else 1):
        left, right, total = total, _expand(g), {}
        for first, c in left.items():
            for second, d in right.items():
                monomial = tuple(sorted(first + second))
                total[monomial] = total.get(monomial, 0) + c * d
    return total
