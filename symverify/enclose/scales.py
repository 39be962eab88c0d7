"""Sums of growth rates, which enclose a function of s on a whole half-line.

Such a sum is Σ cᵢ·mᵢ. Each cᵢ is a rational or an interval, and each scale mᵢ is the exponential
of such a sum: log s = exp(log log s), s = exp(log s), exp(−s²/2) and so on. An interval stands for
some function of s with values in it, and a `Scale` object for one definite positive function.
"""

from collections.abc import Iterable
from typing import Any
from weakref import WeakValueDictionary

from flint import arb, fmpq

from ..errors import check_time
from .interval import Interval

Sum = dict["Scale", Any]
_ONE, _END = fmpq(1), ((0,),)


class Scale:
    """exp(Σ c·m). A faster-growing scale has a greater `order` and a smaller `reverse_order`."""

    def __init__(self, exponent: Sum) -> None:
        self.exponent = exponent
        leading = [
            (m, float(c.hi if type(c) is Interval else arb(c))) for m, c in by_order(exponent)
        ]
        self.order: tuple[Any, ...] = (*(_rank(m, c) for m, c in leading if c), *_END)
        self.reverse_order: tuple[Any, ...] = (*(_rank(m, -c) for m, c in leading if c), *_END)


def _rank(m: Scale, c: float) -> tuple[Any, ...]:
    return (1, m.order, c) if c > 0 else (-1, m.reverse_order, c)


def by_order(total: Sum) -> list[tuple[Scale, Any]]:
    return sorted(total.items(), key=lambda term: term[0].order, reverse=True)


_exact_scales: WeakValueDictionary[frozenset[Any], Scale] = WeakValueDictionary()


def exponential(exponent: Sum) -> Scale:
    if any(type(c) is Interval for c in exponent.values()):
        return Scale(exponent)
    key = frozenset((m, str(c)) for m, c in exponent.items())
    return _exact_scales.get(key) or _exact_scales.setdefault(key, Scale(exponent))


def collect(parts: Iterable[tuple[Scale, Any]]) -> Sum:
    total: Sum = {}
    for m, c in parts:
        total[m] = total[m] + c if m in total else c
    return {m: c for m, c in total.items() if type(c) is Interval or c}


def scale_product(m: Scale, n: Scale, power: Any = 1) -> Scale:
    """m·n^power"""
    if n is CONSTANT or (m is CONSTANT and power == 1):
        return m if n is CONSTANT else n
    if m is n and power == -1:
        return CONSTANT
    return exponential(
        collect([*m.exponent.items(), *((k, c * power) for k, c in n.exponent.items())])
    )


def times(a: Sum, b: Sum) -> Sum:
    check_time()
    return collect((scale_product(m, n), c * d) for m, c in a.items() for n, d in b.items())


CONSTANT = exponential({})
LOG_LOG = Scale({})  # the one scale that is not an exponential; it occurs in exponents only
LOG_LOG.order, LOG_LOG.reverse_order = ((1, (), 1.0), *_END), ((-1, ((2,),), -1.0), *_END)
LOG = exponential({LOG_LOG: _ONE})
S = exponential({LOG: _ONE})
S_SQUARED, SLOW_POWER = scale_product(S, S), exponential({LOG: fmpq(1, 8)})
