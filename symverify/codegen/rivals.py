"""Shapes say which form is stable for most values. The values settle it for the rest."""

from collections.abc import Callable, Collection, Sequence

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


def steadier(
    chosen: Program, written: Program, price: float, values: Sequence[Array]
) -> Sequence[Array]:
    """Of two equal programs, the results that rounding the inputs moves less.

    The written one costs `price` times as much. The dearer it is, the more digits must be at stake.
    """
    nudged = [nudge(value, 2 * EPSILON, np.random.default_rng(0)) for value in values]
    try:
        results, drifts = _with_drifts(chosen, values, nudged)
    except LinAlgError:
        return written(*values)
    if all(np.all(drift < _GOOD_ENOUGH * price**2) for drift in drifts):
        return results
    try:
        others, other_drifts = _with_drifts(written, values, nudged)
    except LinAlgError:
        return results
    pairs = zip(results, drifts, others, other_drifts)
    return [np.where(other < drift, y, x)[()] for x, drift, y, other in pairs]


def nudge(value: Array, share: float, random: np.random.Generator) -> Array:
    """Each entry moved by about this share of itself, so that a symmetric matrix stays so."""
    noise = random.uniform(-share, share, np.shape(value))
    if noise.ndim > 1 and noise.shape[-1] == noise.shape[-2]:
        noise += noise.mT
    return value + value * noise


def _with_drifts(
    program: Program, values: Sequence[Array], nudged: Sequence[Array]
) -> tuple[Sequence[Array], list[Array]]:
    results, drifts = program(*values), []
    for x, y in zip(results, program(*nudged)):
        axes = (-2, -1) if x.ndim > 1 else ()
        with np.errstate(all="ignore"):
            drift = np.abs(x - y).max(axes, keepdims=True) / np.abs(x).max(axes, keepdims=True)
        drifts.append(np.nan_to_num(drift, nan=np.inf))
    return results, drifts
