"""The three arithmetics in which a formula runs: real balls, complex boxes and intervals."""

from collections.abc import Callable
from typing import Any

from flint import acb, arb

from . import formula as fm
from .interval import Interval

_NAN = acb(arb.nan(), arb.nan())


def _whole_power(x: Any, n: Any) -> Any:
    if not x.contains(0):
        return x**n
    return arb(0, x.abs_upper() ** n) if n > 0 else arb.nan()  # Arb's own power would be nan


def _root(x: Any, r: Any) -> Any:
    if x.contains(0) and x.is_finite() and r > 0:
        return x if x.is_zero() else (x.abs_upper() ** r).union(arb(0))
    p, q = int(r.p), int(r.q)
    if q > 8:
        return x**r
    root = x.sqrt() if q == 2 else x.root(q)
    return root if p == 1 else root**p


def _sqrt(x: Any) -> Any:
    y = x.sqrt()
    return y if y.is_finite() else _root(x, fm.HALF)


def _real_select(test: Any, if_positive: Any, otherwise: Any) -> Any:
    if test > 0:
        return if_positive
    return otherwise if test <= 0 else if_positive.union(otherwise)


def _real_meet(x: Any, y: Any) -> Any:
    if not (x.is_finite() and y.is_finite()):
        return x if x.is_finite() else y
    return min(x, y, key=arb.rad)


def _box_root(z: Any, r: Any) -> Any:
    if z.is_zero() and r > 0:
        return z
    return z.sqrt(analytic=True) if r == fm.HALF else (z.log(analytic=True) * r).exp()


def _box_select(test: Any, if_positive: Any, otherwise: Any) -> Any:
    if test.real > 0:
        return if_positive
    return otherwise if test.real < 0 or test.is_zero() else _NAN


def _box_meet(z: Any, w: Any) -> Any:
    if not (z.is_finite() and w.is_finite()):
        return z if z.is_finite() else w
    return acb(z.real.intersection(w.real), z.imag.intersection(w.imag)) if z.overlaps(w) else _NAN


def _box_log_sum(*args: Any) -> Any:
    """log Σ gᵢ·exp(hᵢ) from g₁, h₁, g₂, ..., with the largest term taken out in front."""
    parts = list(zip(args[::2], args[1::2]))
    sizes = [float(g.abs_upper().log() + h.real) for g, h in parts]
    total, lead = parts.pop(sizes.index(max(sizes)))
    for g, h in parts:
        total += g * (h - lead).exp()
    return lead + total.log(analytic=True)


def _box_atan(z: Any) -> Any:
    """Far from 0 it is ±π/2 − atan(1/z), which a wide box hides from Arb's own formula."""
    if not ((least := z.abs_lower()) > 2 and z.real != 0):
        return z.atan()
    return _box_meet(z.atan(), disc(acb, z.real.sgn() * arb.pi() / 2, (1 / (least - 1)).upper()))


def _only(function: Any, is_analytic: Callable[[Any], bool] = acb.is_finite) -> Any:
    return lambda z: function(z) if z.is_finite() and is_analytic(z) else _NAN


# Besides the usual functions: meet(a, b) is one value written in two ways, and span(a) is some
# value between 0 and a.
Arithmetic = dict[str, Any]

BALLS: Arithmetic = {
    "constant": lambda c: c, "whole_power": _whole_power, "root": _root, "select": _real_select,
    "exp": arb.exp, "log": arb.log, "sin": arb.sin, "cos": arb.cos, "atan": arb.atan,
    "erfc": arb.erfc, "loggamma": arb.lgamma, "digamma": arb.digamma, "abs": abs,
    "inverse": lambda x: 1 / x, "meet": _real_meet, "span": lambda x: x.union(arb(0)),
    "square": lambda x: x * x, "sqrt": _sqrt,
}  # fmt: skip

# A finite result promises that the function is analytic on the whole box.
BOXES: Arithmetic = {
    "constant": acb, "whole_power": pow, "root": _box_root, "select": _box_select,
    "exp": acb.exp, "log": lambda z: z.log(analytic=True),
    "sin": _only(acb.sin), "cos": _only(acb.cos), "erfc": _only(acb.erfc),
    "atan": _only(_box_atan, lambda z: z.real != 0 or abs(z.imag) < 1),
    "loggamma": _only(acb.lgamma, lambda z: z.real > 0),
    "digamma": _only(acb.digamma, lambda z: z.real > 0),
    "abs": lambda z: _box_select(z, z, -z),
    "inverse": lambda z: 1 / z, "meet": _box_meet, "log_sum": _box_log_sum,
    "span": lambda z: z.union(acb(0)), "square": lambda z: z * z,
    "sqrt": lambda z: _box_root(z, fm.HALF),
}  # fmt: skip

INTERVALS: Arithmetic = {
    **{name: method for name, method in vars(Interval).items() if name in BALLS},
    "constant": Interval.of, "whole_power": pow, "root": pow, "abs": abs,
    "sqrt": lambda x: x**fm.HALF,
}  # fmt: skip


def disc(kind: Any, centre: Any, radius: Any) -> Any:
    """A ball, or a box, that holds every point within `radius` of a real centre."""
    around = arb(0, radius)
    return centre + around if kind is arb else acb(centre + around, around)
