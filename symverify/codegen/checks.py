"""Checks of a call's values against the hypotheses on single arguments."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpotrf

from ..terms.graph import Term
from ..terms.names import plain
from ..terms.structure import Structure
from .single import Array, NotDefinite

FLOAT = np.dtype(float)
_SLACK = 1e-6  # relative to a matrix's entries; rounding, even in float32, stays below it
_CORNER = 16


def as_floats(value: Any, name: str) -> Array:
    """An array of float64, or one such number. It may be the caller's own, so it is only read."""
    if type(value) in (float, int):
        return np.float64(value)
    try:
        if np.ma.is_masked(value):
            raise ValueError("some entries are masked")
        array = np.asarray(value)
        if array.dtype.kind not in "biufO" or value is None:
            raise TypeError(f"got {type(value).__name__ if not array.ndim else array.dtype.name}")
        return array.astype(FLOAT, copy=False)[()]
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{plain(name)} must be a real number or an array of them: {error}") from None


def spot_checks(
    structure: Structure, term: Term, is_batch: bool, is_column: bool, is_factored: bool
) -> list[Callable[[Array], None]]:
    """Tests that take much less time than any use of the argument, and so see only part of it."""
    name, has = plain(term.data), structure.has
    if not term.shape:
        signs = [("spd", "positive", np.less_equal), ("psd", "nonnegative", np.less)]
        found = [
            partial(_check_sign, name, word, is_wrong)
            for kind, word, is_wrong in signs
            if has(kind, term)
        ]
        return list(found[:1])
    if is_column or not term.is_square:
        return []
    checks: list[Callable[[Array], None]] = []
    if has("diagonal", term):
        checks.append(partial(_check_diagonal, name))
    elif has("symmetric", term):
        checks.append(partial(_check_first_members if is_batch else _check_first_row, name))
    if has("spd", term) and not (is_batch or is_factored):
        checks.append(partial(_check_corner, name))
    return checks


def _check_sign(name: str, word: str, is_wrong: Any, value: Array) -> None:
    if not (value.ndim == 0 and value > 0) and is_wrong(value, 0).any():
        raise ValueError(
            f"{name} must be {word}, but {'has' if value.ndim else 'is'} {value.min()}"
        )


def _check_diagonal(name: str, a: Array) -> None:
    if a[..., 0, 1:].any() or a[..., 1:, 0].any():
        raise ValueError(f"{name} is declared diagonal, but has entries off its diagonal")


def _check_first_row(name: str, a: Array) -> None:
    if a[0].tobytes() != a[:, 0].tobytes():
        _check_symmetric(name, a)


def _check_first_members(name: str, a: Array) -> None:
    _check_symmetric(name, a[:_CORNER])


def _check_symmetric(name: str, a: Array) -> None:
    row, column = a[..., 0, :], a[..., 0]
    if not np.array_equal(row, column):
        scale = np.abs(row).max(-1) + np.abs(a.diagonal(0, -1, -2)).max(-1)
        if (np.abs(row - column).max(-1) > _SLACK * scale).any():
            raise ValueError(f"{name} is declared symmetric, but differs from its transpose")


def _check_corner(name: str, a: Array) -> None:
    corner = a if len(a) <= _CORNER else a[:_CORNER, :_CORNER]
    if dpotrf(corner)[1] and is_indefinite(corner):
        raise not_definite(name)


def is_indefinite(a: Array) -> bool:
    """Whether rounding cannot explain why the matrix, or one in a batch, fails to factor."""
    if not np.isfinite(a).all() or (a.diagonal(0, -1, -2) <= 0).any():
        return True
    values = np.linalg.eigvalsh(a)
    return bool((values[..., 0] < -1e-12 * values[..., -1]).any())


def fails_to_factor(a: Array) -> bool:
    try:
        np.linalg.cholesky(a)
    except np.linalg.LinAlgError:
        return True
    return False


def not_definite(name: str) -> NotDefinite:
    return NotDefinite(
        f"{plain(name)} is declared positive definite, but is not: its Cholesky factorisation fails"
    )
