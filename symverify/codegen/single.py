"""What generated code calls on single matrices: LAPACK and BLAS, without needless copies.

Every result is a new array, or the operand that `overwrite` gave up.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError
from scipy.linalg import lstsq
from scipy.linalg.blas import daxpy, dnrm2, dtrmm, dtrmv, dtrsm, dtrsv
from scipy.linalg.lapack import dgetrf, dgetri, dgetrs, dpotrf, dpotri, dpotrs, dtrtri

Array = Any
EPSILON = float(np.finfo(float).eps)
WIDEST_SPREAD = 1e3  # of a row of a Cholesky factor to its pivot: six digits are lost beyond it
_BLOCK = 128
_ones = lru_cache(maxsize=16)(np.ones)


class NotDefinite(LinAlgError):
    """A matrix that the hypotheses make positive definite has no Cholesky factor."""


class IllConditioned(Exception):
    """A plan has met a factor on which it may be less accurate than an equal one."""


def watch(factor: Array) -> None:
    """No row is longer than the whole factor, so most factors are cleared at a glance."""
    if dnrm2(factor.ravel("K")) > WIDEST_SPREAD * min(factor.diagonal().tolist()):
        watch_rows(factor)


def watch_rows(factor: Array) -> None:
    pivots = np.einsum("ii...->i...", factor)
    if (row_products(factor, factor)[:, 0] > (WIDEST_SPREAD * pivots) ** 2).any():
        raise IllConditioned


def jittered(a: Array) -> Array:
    """Rounding can swallow a nudge to the inputs, but not one to the diagonal that is factored."""
    a = a.copy("K")
    np.einsum("ii...->i...", a)[...] *= 1 + 8 * EPSILON
    return a


def cholesky(a: Array, overwrite: bool = False) -> Array:
    """The lower factor. LAPACK wants columns in order, which the transpose of rows has."""
    factor, info = dpotrf(a.T if a.flags.c_contiguous else a, 1, 1, overwrite)
    if info:
        raise NotDefinite
    return factor


def positive_root(diagonal: Array) -> Array:
    if (diagonal <= 0).any():
        raise NotDefinite
    return np.sqrt(diagonal)


def nonzero(diagonal: Array) -> Array:
    if not diagonal.all():
        raise LinAlgError("a diagonal matrix that the formula inverts is singular")
    return diagonal.copy()


def pseudo_reciprocal(diagonal: Array) -> Array:
    return np.divide(1, diagonal, out=np.zeros_like(diagonal), where=diagonal != 0)


def _triangular(on_vector: Any, on_matrix: Any) -> Any:
    def apply(lower: Array, x: Array, transposed: bool = False, overwrite: bool = False) -> Array:
        if x.shape[1] == 1 and len(x) > 32:
            options = {"lower": 1, "trans": transposed, "overwrite_x": overwrite}
            return on_vector(lower, x[:, 0], **options)[:, None]
        if x.flags.f_contiguous:
            return on_matrix(1.0, lower, x, 0, 1, transposed, 0, overwrite)
        return on_matrix(1.0, lower, x.T, 1, 1, not transposed, 0, overwrite).T

    return apply


solve_triangular, multiply_triangular = _triangular(dtrsv, dtrsm), _triangular(dtrmv, dtrmm)


def cholesky_solve(lower: Array, x: Array, overwrite: bool = False) -> Array:
    if len(x) <= 32:
        return dpotrs(lower, x, 1, overwrite)[0]
    return solve_triangular(lower, solve_triangular(lower, x, False, overwrite), True, True)


def triangular_inverse(lower: Array, overwrite: bool = False) -> Array:
    return dtrtri(lower, lower=1, overwrite_c=overwrite)[0]


def cholesky_inverse(lower: Array, overwrite: bool = False) -> Array:
    if len(lower) <= 2 * _BLOCK:
        half = triangular_inverse(lower, overwrite)
        return half.T @ half
    upper = dpotri(lower, lower=1, overwrite_c=overwrite)[0].T
    for i in range(0, len(upper), _BLOCK):
        band, after = slice(i, i + _BLOCK), slice(i + _BLOCK, None)
        upper[band, band] += np.triu(upper[band, band], 1).T
        upper[after, band] = upper[band, after].T
    return upper


def symmetric_part(a: Array) -> Array:
    result = a.swapaxes(0, 1).copy()
    result += a
    result *= 0.5
    return result


def symmetric_product(left: Array, right: Array) -> Array:
    """A product known to be symmetric: little over half of it is computed, and it is exactly so."""
    n = len(left)
    if n <= _BLOCK:
        return symmetric_part(left.dot(right))
    result = np.empty((n, n))
    for i in range(0, n, _BLOCK):
        band, after = slice(i, i + _BLOCK), slice(i + _BLOCK, None)
        np.matmul(left[band], right[:, i:], out=result[band, i:])
        result[band, band] = symmetric_part(result[band, band])
        result[after, band] = result[band, after].T
    return result


def lu(a: Array, overwrite: bool = False) -> tuple[Array, Array, int]:
    """Of the transpose, which LAPACK can take in place. A singular matrix has one too."""
    return dgetrf(a.T, overwrite)


def _regular(factors: tuple[Array, Array, int]) -> tuple[Array, Array]:
    if factors[2]:
        raise LinAlgError("a matrix that the formula inverts is singular")
    return factors[:2]


def lu_solve(factors: Any, x: Array, transposed: bool = False) -> Array:
    return dgetrs(*_regular(factors), x, not transposed)[0]


def lu_inverse(factors: Any) -> Array:
    return dgetri(*_regular(factors), 64 * len(factors[0]))[0].T


def lu_slogdet(factors: Any) -> Array:
    pivots = factors[0].diagonal()[:, None]
    swaps = np.count_nonzero(factors[1] != np.arange(len(pivots)))
    return np.array([[(-1) ** swaps * sign_product(pivots)], [log_product(pivots)]])


def log_magnitude(x: Array) -> Array:
    with np.errstate(divide="ignore"):  # minus infinity is the right answer for 0
        return np.log(np.abs(x))


def log_product(column: Array) -> Array:
    return log_magnitude(column[:, 0]).sum(0)


def sign_product(column: Array) -> Array:
    return np.sign(column[:, 0]).prod(0)


def add_diagonal(a: Array, diagonal: Array, overwrite: bool = False) -> Array:
    """`diagonal` is a column, or one number for every entry."""
    result = a if overwrite else a.copy()
    n, is_number = len(a), not getattr(diagonal, "ndim", 0)
    column, scale = (_ones(n), diagonal) if is_number else (diagonal[:, 0], 1.0)
    daxpy(column, result.ravel("K"), n, scale, 0, 1, 0, n + 1)  # in place, at every (n + 1)th entry
    return result


def diagonal(a: Array) -> Array:
    return a.diagonal()[:, None].copy()


def diagonal_matrix(column: Array) -> Array:
    return np.diag(column[:, 0])


def inner(x: Array, y: Array) -> Array:
    if x.flags.c_contiguous and y.flags.c_contiguous:
        return np.vdot(x, y)
    return np.einsum("ij,ij->", x, y)


def row_products(x: Array, y: Array) -> Array:
    return np.einsum("ij...,ij...->i...", x, y)[:, None]


def refold(a: Array, rows: int) -> Array:
    """The entries, column after column, laid out as this many rows."""
    return a.swapaxes(0, 1).copy().reshape(rows, -1, *a.shape[2:])


def block(width: int, *blocks: Array) -> Array:
    lines = [blocks[i : i + width] for i in range(0, len(blocks), width)]
    rows, cols = sum(len(line[0]) for line in lines), sum(a.shape[1] for a in lines[0])
    result, top = np.empty((rows, cols, *blocks[0].shape[2:])), 0
    for line in lines:
        top += len(np.concatenate(line, 1, out=result[top : top + len(line[0])]))
    return result


def kron(a: Array, b: Array) -> Array:
    result = np.multiply(a[:, None, :, None], b[None, :, None, :], order="C")
    return result.reshape(len(a) * len(b), a.shape[1] * b.shape[1], *result.shape[4:])


def _negligible(a: Array) -> float:
    """The relative size below which a singular value is taken to be rounding error."""
    return 8 * max(a.shape[-2:]) * EPSILON


def pinv(a: Array) -> Array:
    return np.linalg.pinv(a, rtol=_negligible(a))


def least_squares(a: Array, x: Array) -> Array:
    """pinv(A) X, by a rank-revealing QR factorisation."""
    return lstsq(a, x, _negligible(a), check_finite=False, lapack_driver="gelsy")[0].copy()


def matrix_power(a: Array, count: int) -> Array:
    return np.linalg.matrix_power(a, count).copy()


def eigh(a: Array) -> Array:
    """The eigenvectors as columns, above a row of their eigenvalues."""
    values, vectors = np.linalg.eigh(a)
    return np.concatenate([vectors, values[..., None, :]], -2)


def sqrtm(a: Array, is_definite: bool = False) -> Array:
    values, vectors = np.linalg.eigh(a)
    half = vectors * np.sqrt(_roots(a, values, is_definite))[..., None, :]
    return half @ half.mT


def trace_of_root(a: Array, is_definite: bool = False) -> Array:
    return _roots(a, np.linalg.eigvalsh(a), is_definite).sum(-1)


def _roots(a: Array, values: Array, is_definite: bool) -> Array:
    noise = _negligible(a) * np.abs(values).max(-1, keepdims=True)
    if (values < -np.sqrt(EPSILON) * values.max(-1, keepdims=True)).any():
        raise LinAlgError("a matrix under a square root is not positive semidefinite")
    # The root of an eigenvalue that is only rounding error would cost half the digits.
    values[values < (0 if is_definite else noise)] = 0
    return np.sqrt(values)
