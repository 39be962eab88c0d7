"""What generated code calls on a batch: arrays of shape (rows, columns, members).

A matrix that all members share has one member, and goes to BLAS once with the batch as columns.
Many small matrices are swept entry by entry, each operation running along the batch. Larger ones
go to LAPACK one by one.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from . import single
from .single import Array

# The longest sides at which a sweep beats BLAS in a product, and LAPACK in a factorisation.
_TINY, _SMALL = 6, 24
_MANY = 12


def in_chunks(function: Callable[..., tuple[Array, ...]], chunk: int, *batches: Array) -> list[Any]:
    """Members come and go on the first axis. Chunks keep the temporaries in the cache."""
    results: list[Array] = []
    for start in range(0, len(batches[0]), chunk):
        pieces = [batch[start : start + chunk] for batch in batches]
        pieces = [_last(x) if x.ndim > 1 else x for x in pieces]
        pieces = [np.ascontiguousarray(x) if _is_swept(x) else x for x in pieces]
        with np.errstate():  # restores the size; a long buffer makes NumPy copy short rows
            np.setbufsize(256)
            values = function(*pieces)
        del pieces
        results = results or [np.empty((len(batches[0]), *x.shape[:-1])) for x in values]
        for result, value in zip(results, values):
            result[start : start + chunk] = _first(value) if value.ndim > 1 else value
        del values, value
    return results


def _is_swept(*arrays: Array, longest: int = _TINY) -> bool:
    is_small = all(side <= longest for a in arrays for side in a.shape[:-1])
    return is_small and max(a.shape[-1] for a in arrays) >= _MANY


def _is_interleaved(a: Array) -> bool:
    """Whether the same entry of neighbouring members is adjacent in memory."""
    return a.strides[2] == a.itemsize and a.shape[2] > 1


def _interleaved(a: Array) -> Array:
    return a if _is_interleaved(a) else np.ascontiguousarray(a)


def _for_blas(a: Array) -> Array:
    return np.ascontiguousarray(_first(a)) if _is_interleaved(a) else _first(a)


def _first(a: Array) -> Array:
    return a.transpose(2, 0, 1)


def _last(a: Array) -> Array:
    return a.transpose(1, 2, 0)


def _spread(*arrays: Array) -> list[Array]:
    members = max(a.shape[2] for a in arrays)
    return [np.broadcast_to(a, (*a.shape[:2], members)) for a in arrays]


def _one_by_one(function: Callable[..., Array], *arrays: Array) -> Array:
    return _last(np.array([function(*member) for member in zip(*map(_first, _spread(*arrays)))]))


def _as_columns(function: Callable[[Array], Array], x: Array) -> Array:
    return function(x.reshape(len(x), -1)).reshape(-1, *x.shape[1:])


def _copied(x: Array, members: int, overwrite: bool) -> Array:
    if overwrite and x.shape[2] == members:
        return x
    whole = np.broadcast_to(x, (*x.shape[:2], members))
    return whole.copy() if _is_swept(whole) else _last(_first(whole).copy())


def transpose(a: Array) -> Array:
    return a.swapaxes(0, 1)


def matmul(left: Array, right: Array) -> Array:
    if left.shape[2] == 1 and (right.shape[1] == 1 or _is_swept(left, right)):
        return _as_columns(left[..., 0].__matmul__, right)
    if right.shape[2] == 1 and (len(left) == 1 or _is_swept(left, right)):
        return transpose(_as_columns(right[..., 0].T.__matmul__, transpose(left)))
    if _is_swept(left, right):
        result = np.empty((len(left), right.shape[1], left.shape[2]))
        return np.einsum("ikb,kjb->ijb", left, right, out=result)
    if right.shape[1] == 1 and _is_interleaved(left):
        return np.einsum("ikb,kb->ib", left, _interleaved(right)[:, 0])[:, None]
    return _last(_for_blas(left) @ _for_blas(right))


def symmetric_part(a: Array) -> Array:
    return single.symmetric_part(a) if _is_interleaved(a) else _last(_first(a) + _first(a).mT) / 2


def symmetric_product(left: Array, right: Array) -> Array:
    if not _is_swept(left, right) or 1 in (left.shape[2], right.shape[2]):
        return symmetric_part(matmul(left, right))
    result = np.empty((len(left), len(left), left.shape[2]))
    for i, row in enumerate(left):
        np.einsum("kb,kjb->jb", row, right[:, i:], out=result[i, i:])
        result[i + 1 :, i] = result[i, i + 1 :]
    return result


def gram(a: Array) -> Array:
    if _is_swept(a):
        return symmetric_product(transpose(a), a)
    members = _for_blas(a)
    return _last(members.mT @ members)


def watch(factor: Array) -> None:
    longest = max(factor.max(), -factor.min()) * len(factor) ** 0.5
    if longest > single.WIDEST_SPREAD * factor.diagonal().min():
        single.watch_rows(factor)


def cholesky(a: Array, overwrite: bool = False) -> Array:
    if not _is_swept(a, longest=_SMALL):
        return transpose(_one_by_one(lambda member: single.cholesky(member).T, a))
    if not _is_interleaved(a):
        a, overwrite = a.copy(), True
    upper = a if overwrite else np.empty(a.shape)
    for i in range(len(a)):
        row = _less(a[i, i:], upper[:i, i], upper[:i, i:])
        if row[0].min() <= 0:
            raise single.NotDefinite
        np.divide(row, np.sqrt(row[0]), out=upper[i, i:])
        upper[i, :i] = 0
    return transpose(upper)


def _less(row: Array, weights: Array, rows: Array) -> Array:
    """A row, less a combination of the rows that are already done."""
    if not len(rows):
        return row
    done = np.einsum("kb,kjb->jb", weights, rows)
    return np.subtract(row, done, out=done)


def solve_triangular(
    lower: Array, x: Array, transposed: bool = False, overwrite: bool = False
) -> Array:
    if lower.shape[2] == 1:
        return _as_columns(lambda y: single.solve_triangular(lower[..., 0], y, transposed), x)
    if not _is_swept(lower, longest=_SMALL) or len(x) * x[..., 0].size > _SMALL**3:
        return _one_by_one(lambda l, y: single.solve_triangular(l, y, transposed), lower, x)
    if x.shape[2] > 1 and not _is_interleaved(x):
        x, overwrite = x.copy(), True
    result = x if overwrite and x.shape[2] > 1 else np.empty((*x.shape[:2], lower.shape[2]))
    rows = result
    if transposed:  # reversing both axes makes an upper triangle a lower one
        x, rows, lower = x[::-1], result[::-1], transpose(lower)[::-1, ::-1]
    for i in range(len(x)):
        np.divide(_less(x[i], lower[i, :i], rows[:i]), lower[i, i], out=rows[i])
    return result


def cholesky_solve(lower: Array, x: Array, overwrite: bool = False) -> Array:
    return solve_triangular(lower, solve_triangular(lower, x, False, overwrite), True, True)


def multiply_triangular(
    lower: Array, x: Array, transposed: bool = False, overwrite: bool = False
) -> Array:
    return matmul(transpose(lower) if transposed else lower, x)


def triangular_inverse(lower: Array, overwrite: bool = False) -> Array:
    return solve_triangular(lower, np.eye(len(lower))[..., None])


def cholesky_inverse(lower: Array, overwrite: bool = False) -> Array:
    if _is_swept(lower, longest=_SMALL):
        return gram(triangular_inverse(lower))
    return _one_by_one(single.cholesky_inverse, lower)


def lu(a: Array, overwrite: bool = False) -> Array:
    """NumPy factors a batch inside each solve, so this stands for its factors."""
    return _first(a).copy()


def lu_solve(factors: Any, x: Array, transposed: bool = False) -> Array:
    if isinstance(factors, tuple):
        return _as_columns(lambda y: single.lu_solve(factors, y, transposed), x)
    try:
        return _last(np.linalg.solve(factors.mT if transposed else factors, _first(x)))
    except LinAlgError:
        raise LinAlgError("a matrix that the formula inverts is singular") from None


def lu_inverse(factors: Array) -> Array:
    return lu_solve(factors, np.eye(factors.shape[1])[..., None])


def lu_slogdet(factors: Array) -> Array:
    return np.array(np.linalg.slogdet(factors))[:, None]


def add_diagonal(a: Array, diagonal: Array, overwrite: bool = False) -> Array:
    result = _copied(a, max((a.shape[2], *np.shape(diagonal)[-1:])), overwrite)
    np.einsum("iib->ib", result)[:, None] += diagonal  # a view that can be written to
    return result


def diagonal(a: Array) -> Array:
    return np.einsum("iib->ib", a)[:, None].copy()


def diagonal_matrix(column: Array) -> Array:
    return add_diagonal(np.zeros((len(column), len(column), 1)), column)


def inner(x: Array, y: Array) -> Array:
    return np.einsum("ij...,ij...->...", x, y)


def block(width: int, *blocks: Array) -> Array:
    return single.block(width, *_spread(*blocks))


def least_squares(a: Array, x: Array) -> Array:
    return matmul(pinv(a), x)


def _with_members_first(function: Callable[..., Array]) -> Callable[..., Array]:
    """For what NumPy's own linear algebra does to a whole stack."""
    return lambda a, **options: _last(function(_first(a), **options))


pinv = _with_members_first(single.pinv)
matrix_power = _with_members_first(single.matrix_power)
eigh = _with_members_first(single.eigh)
sqrtm = _with_members_first(single.sqrtm)


def trace_of_root(a: Array, is_definite: bool = False) -> Array:
    return single.trace_of_root(_first(a), is_definite)
