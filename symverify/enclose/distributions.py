"""The random variables and distributions of `sympy.stats`, as densities."""

import sys
from collections.abc import Sequence
from typing import Any

import sympy as sp

from ..errors import Unsupported
from .constants import decimal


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


def sides(found: Any) -> tuple[Any, ...]:
    """The support, as one interval for each variable."""
    support = found.set
    result = support.args if isinstance(support, sp.ProductSet) else (support,)
    if not all(isinstance(side, sp.Interval) for side in result):
        raise Unsupported(f"a distribution on {support}: its support must be a box")
    return result


def density(found: Any, variables: Sequence[Any]) -> Any:
    if len(sides(found)) != len(variables):
        raise ValueError(
            f"{found} has {len(sides(found))} variables, but there are {len(variables)} ranges"
        )
    result = found.pdf(*variables)
    for x, side in zip(variables, sides(found)):
        outside = [x < side.start] * bool(side.start.is_finite)
        outside += [x > side.end] * bool(side.end.is_finite)
        result = sp.Piecewise(*((0, c) for c in outside), (result, True)) if outside else result
    return result
