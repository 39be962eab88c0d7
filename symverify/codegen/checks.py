"""Checks of a call's values against the hypotheses on single arguments."""

from collections.abc import Callable
from functools import partial
from typing import Any

import mpmath
import numpy as np
import sympy as sp
from scipy.linalg.lapack import dpotrf

from ..terms.graph import Term
from ..terms.names import plain
from ..terms.structure import Structure
from .single import Array, NotDefinite

FLOAT = np.dtype(float)
_SLACK = 1e-6  # relative to a matrix's entries; rounding, even in float32, stays below it
_CORNER, _MEMBERS = 32, 16  # how much of a matrix, and of a batch, is checked in full


def as_floats(value: Any, name: str) -> Array:
    """An array of float64, or one such number. It may be the caller's own, so it is only read."""
    if type(value) in (float, int):
        return np.float64(value)
    try:
        if np.ma.is_masked(value):
            raise ValueError("some entries are masked")
        array = np.asarray(with_rows(value))
        if array.dtype.kind not in "biufO" or value is None:
            raise TypeError(f"got {type(value).__name__ if not array.ndim else array.dtype.name}")
        return array.astype(FLOAT, copy=False)[()]
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(
            f"{plain(name)} must be a real number or a dense array of them: {error}"
        ) from None


def with_rows(value: Any) -> Any:
    """NumPy would read a matrix of mpmath as one long row."""
    return value.tolist() if isinstance(value, mpmath.matrix | sp.MatrixBase) else value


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
    checks: list[Callable[[str, Array], None]] = []
    if is_column:
        checks += [_check_positive] * has("spd", term)
    elif term.is_square:
        if has("diagonal", term):
            checks.append(_check_diagonal)
        elif has("symmetric", term):
            checks.append(_check_symmetric_batch if is_batch else _check_symmetric)
        if has("spd", term) and not is_factored:
            checks.append(_check_definite_batch if is_batch else _check_definite)
    return [partial(check, name) for check in checks]


def _check_sign(name: str, word: str, is_wrong: Any, value: Array) -> None:
    if not (value.ndim == 0 and value > 0) and is_wrong(value, 0).any():
        raise ValueError(
            f"{name} must be {word}, but {'has' if value.ndim else 'is'} {value.min()}"
        )


def _check_diagonal(name: str, a: Array) -> None:
    if a[..., 0, 1:].any() or a[..., 1:, 0].any():
        raise ValueError(f"{name} is declared diagonal, but has entries off its diagonal")


def _check_symmetric(name: str, a: Array) -> None:
    part, mirror = (a, a.T) if len(a) <= _CORNER else (a[:1], a.T[:1])
    if part.tobytes() != mirror.tobytes():
        _check_nearly_symmetric(name, a)


def _check_symmetric_batch(name: str, a: Array) -> None:
    _check_nearly_symmetric(name, a[:_MEMBERS])


def _check_nearly_symmetric(name: str, a: Array) -> None:
    count = _CORNER if a.shape[-1] <= _CORNER else 1
    rows, columns = a[..., :count, :], a.mT[..., :count, :]
    if not np.array_equal(rows, columns):
        scale = np.abs(rows).max((-2, -1)) + np.abs(a.diagonal(0, -1, -2)).max(-1)
        if (np.abs(rows - columns).max((-2, -1)) > _SLACK * scale).any():
            raise ValueError(f"{name} is declared symmetric, but differs from its transpose")


def _check_positive(name: str, diagonal: Array) -> None:
    if diagonal.min() <= 0:
        raise not_definite(name)


def _check_definite(name: str, a: Array) -> None:
    if len(a) > _CORNER:
        _check_positive(name, a.diagonal())
        a = a[:_CORNER, :_CORNER]
    if dpotrf(a)[1] and is_indefinite(a):
        raise not_definite(name)


def _check_definite_batch(name: str, a: Array) -> None:
    _check_positive(name, a.diagonal(0, -1, -2))
    corners = a[:_MEMBERS, :_CORNER, :_CORNER]
    if fails_to_factor(corners) and is_indefinite(corners):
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
