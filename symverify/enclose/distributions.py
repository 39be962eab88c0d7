"""The random variables and distributions of `sympy.stats`, as densities."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import sympy as sp

from ..errors import Unsupported
from .constants import decimal
from .failures import DensityError

# SymPy 1.14 declares wider supports for these, on which their formulas are not their densities.
_SUPPORTS: dict[str, Callable[[Any], Any]] = {
    "KumaraswamyDistribution": lambda _: sp.Interval(0, 1),
    "DavisDistribution": lambda found: sp.Interval(found.mu, sp.oo),
    "MultivariateBetaDistribution": lambda _: "a simplex",
}


def distribution(value: Any) -> Any:
    """The distribution behind `value`, or None if `value` is a plain expression."""
    if "sympy.stats" not in sys.modules:  # it is slow to import, and nobody has used it
        return None
    from sympy.stats import crv, joint_rv, rv

    if isinstance(value, rv.RandomSymbol):
        found = getattr(value.pspace, "distribution", None)
    elif isinstance(value, rv.Distribution):
        found = value
    elif isinstance(value, sp.Basic) and value.has(rv.RandomSymbol):
        raise Unsupported(f"{value}, a function of a random variable: give its density instead")
    else:
        return None
    is_joint = isinstance(found, joint_rv.JointDistribution) and found.is_Continuous
    if not (is_joint or isinstance(found, crv.SingleContinuousDistribution)):
        raise Unsupported(f"{value}, which has no continuous density")
    # Before the density is formed, or SymPy would compute with the floats and round.
    return decimal(found)


def _sides(found: Any) -> tuple[Any, ...]:
    """The support, as one interval for each variable."""
    support = _SUPPORTS.get(type(found).__name__, lambda _: found.set)(found)
    result = support.args if isinstance(support, sp.ProductSet) else (support,)
    if not all(isinstance(side, sp.Interval) for side in result):
        raise Unsupported(f"a distribution on {support}: its support must be a box")
    return result


def common_ranges(distributions: Sequence[Any]) -> list[tuple[Any, Any, Any]]:
    """New variables, with the smallest ranges that hold every support."""
    if stray := set().union(*(found.free_symbols for found in distributions)):
        raise DensityError(f"a distribution has the free symbol {min(stray, key=str)}")
    axes = list(zip(*map(_sides, distributions)))
    names = ["x"] if len(axes) == 1 else [f"x{i + 1}" for i in range(len(axes))]
    hulls = [sp.Union(*sides) for sides in axes]
    return [(sp.Dummy(name, real=True), hull.inf, hull.sup) for name, hull in zip(names, hulls)]


def density(found: Any, ranges: Sequence[Any]) -> Any:
    sides = _sides(found)
    if len(sides) != len(ranges):
        raise ValueError(f"a distribution in {len(sides)} variables, where {len(ranges)} fit")
    is_normal = type(found).__name__ == "MultivariateNormalDistribution"
    result = (partial(_normal, found) if is_normal else found.pdf)(*(x for x, _, _ in ranges))
    for (x, a, b), side in zip(ranges, sides):
        outside = [x < side.start] * (side.start not in (a, -sp.oo))
        outside += [x > side.end] * (side.end not in (b, sp.oo))
        result = sp.Piecewise(*((0, c) for c in outside), (result, True)) if outside else result
    return result


def _normal(found: Any, *point: Any) -> Any:
    """SymPy's own formula takes minutes to build beyond a few dozen variables."""
    covariance = found.sigma.to_DM(field=True)
    inverse, offsets = covariance.inv().to_Matrix(), [x - m for x, m in zip(point, found.mu)]
    form = sp.Add(*(sp.Mul(c, offsets[i], offsets[j]) for (i, j), c in inverse.todok().items()))
    volume = (2 * sp.pi) ** len(point) * covariance.domain.to_sympy(covariance.det())
    return sp.Mul(sp.exp(-form / 2, evaluate=False), 1 / sp.sqrt(volume), evaluate=False)
