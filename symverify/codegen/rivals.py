"""Shapes say which form is stable for most values. The values settle it for the rest."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.linalg import LinAlgError

from .single import EPSILON, Array
from .steps import Step, ordered

Program = Callable[..., Sequence[Array]]
_GOOD_ENOUGH = 1e-13
_MULTIPLYING = ("multiply_triangular", "matmul", "symmetric_product", "gram", "transpose")


def risky_factors(results: Sequence[Step], harmless: Collection[int]) -> set[Step]:
    """The Cholesky factors that are divided by, but for those of the `harmless` arguments."""
    divisors = (arg for s in ordered(results) if s.op not in _MULTIPLYING for arg in s.args)
    factors = {step: step.args[0] for step in divisors if step.op == "cholesky" and step.rows > 1}
    return {step for step, of in factors.items() if of.op != "argument" or of.data not in harmless}


class Rival(NamedTuple):
    program: Program
    jittered: Program  # the same, with an error in each matrix that it factors
    price: float  # how many times dearer than the first rival, and at least 1


def steadiest(rivals: Sequence[Rival], values: Sequence[Array]) -> Sequence[Array]:
    """Of equal programs, the results that rounding errors move least.

    The dearer a program is, the more digits must be at stake for it to be run.
    """
    nudged = [nudge(value, 2 * EPSILON, np.random.default_rng(0)) for value in values]
    best: list[_Measured] = []
    for program, jittered, price in rivals:
        if best and all(np.all(x.drift < _GOOD_ENOUGH * price**2) for x in best):
            continue
        try:
            found = list(map(_measured, program(*values), jittered(*nudged)))
        except LinAlgError:
            continue
        best = list(map(_better, best, found)) or found
    return [x.result for x in best] or rivals[-1].program(*values)


def nudge(value: Array, share: float, random: np.random.Generator) -> Array:
    """Each entry moved by about this share of itself, so that a symmetric matrix stays so."""
    noise = random.uniform(-share, share, np.shape(value))
    if noise.ndim > 1 and noise.shape[-1] == noise.shape[-2]:
        noise += noise.mT
    return value + value * noise


class _Measured(NamedTuple):
    result: Array
    drift: Array  # relative, for each member of a batch


def _measured(result: Array, nudged: Array) -> _Measured:
    axes = (-2, -1) if result.ndim > 1 else ()
    gap, size = (np.abs(x).max(axes, keepdims=True) for x in (result - nudged, result))
    with np.errstate(all="ignore"):
        return _Measured(result, np.nan_to_num(gap / size, nan=np.inf))


def _better(old: _Measured, new: _Measured) -> _Measured:
    return _Measured(*(np.where(new.drift < old.drift, y, x)[()] for x, y in zip(old, new)))
