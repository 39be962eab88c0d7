"""Formulas, inputs and tuned SciPy, for the benchmark and the tests of `lambdify`."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import mpmath
import numpy as np
import sympy as sp
from scipy.linalg import blas, lapack
from sympy import Q

import symverify as sv

# Formulas

Ny, Nt = sp.symbols("N_y N_theta", integer=True, positive=True)
G = sp.MatrixSymbol("G", Ny, Nt)
S0 = sp.MatrixSymbol("Sigma_0", Nt, Nt)
Se = sp.MatrixSymbol("Sigma_eta", Ny, Ny)
r0 = sp.MatrixSymbol("r_0", Nt, 1)
y = sp.MatrixSymbol("y", Ny, 1)
K = sp.MatrixSymbol("K", Ny, Ny)
sigma = sp.Symbol("sigma", positive=True)

COV_PARAMETER = (G.T * Se.I * G + S0.I).I
COV_DATA = S0 - S0 * G.T * (G * S0 * G.T + Se).I * G * S0
MEAN_PARAMETER = COV_PARAMETER * (G.T * Se.I * y + S0.I * r0)
MEAN_DATA = r0 - S0 * G.T * (G * S0 * G.T + Se).I * (G * r0 - y)

K_NOISY = K + sigma**2 * sp.Identity(Ny)
GP_EVIDENCE = (
    -sp.Trace(y.T * K_NOISY.I * y) - sp.log(sp.Determinant(K_NOISY)) - Ny * sp.log(2 * sp.pi)
) / 2


def covariances(*matrices):
    """Return the hypotheses that make each matrix a proper covariance."""
    return tuple(p(M) for M in matrices for p in (Q.symmetric, Q.positive_definite))


# Inputs


def random_covariance(rng, size, batch=(), condition=1e3):
    """Return exactly symmetric matrices with eigenvalues from 1 to 1/condition."""
    basis = np.linalg.qr(rng.standard_normal((*batch, size, size)))[0]
    matrix = (basis * np.geomspace(1, 1 / condition, size)) @ basis.swapaxes(-1, -2)
    return (matrix + matrix.swapaxes(-1, -2)) / 2


def cov_inputs(ny, nt, rng, batch=(), gamma=1.0, condition=1e3):
    forward = rng.standard_normal((*batch, ny, nt)) / math.sqrt(nt)
    prior = random_covariance(rng, nt, batch, condition)
    return forward, prior, gamma**2 * random_covariance(rng, ny, batch, condition)


def mean_inputs(ny, nt, rng, batch=(), **options):
    matrices = cov_inputs(ny, nt, rng, batch, **options)
    return *matrices, *(rng.standard_normal((*batch, size, 1)) for size in (nt, ny))


def gp_inputs(size, rng):
    x = np.sort(rng.uniform(0, 10, size))[:, None]
    kernel = np.exp(-np.abs(x - x.T))
    return kernel, 0.1, np.sin(x) + 0.1 * rng.standard_normal((size, 1))


# Tuned SciPy


def cholesky(matrix):
    """Return the lower Cholesky factor, reading only one triangle."""
    factor, info = lapack.dpotrf(matrix, lower=True)
    if info:
        raise np.linalg.LinAlgError("not positive definite")
    return factor


def factor_of(matrix, shift=0):
    """The Cholesky factor of a matrix plus a multiple of I. The matrix is overwritten."""
    matrix.flat[:: len(matrix) + 1] += shift
    return lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)[0]


def log_det_from(factor):
    return 2 * np.log(factor.diagonal()).sum()


def forward_solve(factor, right):
    return blas.dtrsm(1.0, factor, right, lower=True)


def cholesky_solve(factor, right):
    return lapack.dpotrs(factor, right, lower=True)[0]


def whiten(forward, prior, noise):
    """Return L0, Le and A = Le^-1 G L0, so that C = L0 (I + A^T A)^-1 L0^T."""
    prior_factor, noise_factor = cholesky(prior.T), cholesky(noise.T)
    whitened = forward_solve(noise_factor, forward @ prior_factor)
    return prior_factor, noise_factor, whitened


def mean_data_space(forward, prior, noise, centre, data):
    cross = forward @ prior
    factor = cholesky((cross @ forward.T + noise).T)
    return centre + cross.T @ cholesky_solve(factor, data - forward @ centre)


def cov_data_space(forward, prior, noise):
    cross = forward @ prior
    half = forward_solve(cholesky((cross @ forward.T + noise).T), cross)
    result = half.T @ half
    return np.subtract(prior, result, out=result)


def mean_parameter_space(forward, prior, noise, centre, data):
    prior_factor, noise_factor, A = whiten(forward, prior, noise)
    factor = cholesky(A.T @ A + np.eye(len(prior)))
    misfit = forward_solve(noise_factor, data - forward @ centre)
    return centre + prior_factor @ cholesky_solve(factor, A.T @ misfit)


def cov_parameter_space(forward, prior, noise):
    prior_factor, _, A = whiten(forward, prior, noise)
    half = forward_solve(cholesky(A.T @ A + np.eye(len(prior))), prior_factor.T)
    return half.T @ half


def expert_mean(forward, *rest):
    ny, nt = forward.shape
    return (mean_data_space if ny <= nt else mean_parameter_space)(forward, *rest)


def expert_cov(forward, *rest):
    ny, nt = forward.shape
    return (cov_data_space if ny <= nt else cov_parameter_space)(forward, *rest)


def expert_gp_evidence(kernel, deviation, data):
    factor = factor_of(kernel.copy(), deviation**2)
    white = forward_solve(factor, data)
    return -(np.vdot(white, white) + log_det_from(factor) + len(data) * math.log(2 * math.pi)) / 2


def expert_kalman_batch(forward, prior, noise, centre, data):
    """Update a stack of small filters by a Cholesky sweep with the batch axis last."""
    H, P, R, x, z = (
        np.ascontiguousarray(np.moveaxis(a, 0, -1)) for a in (forward, prior, noise, centre, data)
    )
    ny, nt = H.shape[:2]
    cross = np.einsum("ikb,kjb->ijb", H, P)
    innovation = np.einsum("ikb,jkb->ijb", cross, H) + R
    rows = np.hstack([innovation, cross, z - np.einsum("ikb,kjb->ijb", H, x)])
    for i in range(ny):
        rows[i, i:] /= np.sqrt(rows[i, i])
        rows[i + 1 :, i + 1 :] -= rows[i, i + 1 : ny, None] * rows[i, None, i + 1 :]
    change = np.einsum("kib,kjb->ijb", rows[:, ny : ny + nt], rows[:, ny:])
    mean, cov = x + change[:, nt:], P - change[:, :nt]
    return np.moveaxis(mean, -1, 0), np.moveaxis(cov, -1, 0)


# The table


def difference(ours, theirs):
    """The largest relative difference of two results, or of two sequences of them."""
    if isinstance(ours, tuple | list):
        return max(difference(*pair) for pair in zip(ours, theirs, strict=True))
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)


def reference(args, expressions, inputs):
    """The results at 20 digits, rounded to float64."""
    with mpmath.workdps(20):
        values = sv.lambdify(args, expressions, backend="mpmath")(*inputs)
    return [np.array(x.tolist() if hasattr(x, "rows") else x, dtype=float) for x in values]


def filtered_covariance(steps):
    """The covariance after some steps of a Kalman filter, as a formula in A, G, S0 and Se."""
    cov = S0
    for _ in range(steps):
        ahead = sv.let("Q", sp.MatAdd(sp.MatMul(A, cov, A.T), S0))
        gain = sv.let("K", sp.MatMul(ahead, G.T, sv.inv(sp.MatAdd(sp.MatMul(G, ahead, G.T), Se))))
        cov = sv.let("P", sp.MatAdd(ahead, sp.MatMul(-1, gain, G, ahead)))
    return cov


class Case(NamedTuple):
    name: str
    expression: sp.Basic  # a Tuple where there are several results
    arguments: tuple
    hypotheses: tuple
    make_inputs: Callable  # numpy.random.Generator -> one value per argument
    expert: Callable


MEAN_ARGUMENTS, COV_ARGUMENTS = (G, S0, Se, r0, y), (G, S0, Se)
GAUSSIAN = covariances(S0, Se)

CASES = [
    *(
        Case(f"{name} {ny}x{nt}", expr, args, GAUSSIAN, partial(make, ny, nt), expert)
        for ny, nt in [(5, 3), (50, 1000), (1000, 50), (800, 800)]
        for name, expr, args, make, expert in [
            ("mean parameter", MEAN_PARAMETER, MEAN_ARGUMENTS, mean_inputs, expert_mean),
            ("mean data", MEAN_DATA, MEAN_ARGUMENTS, mean_inputs, expert_mean),
            ("cov parameter", COV_PARAMETER, COV_ARGUMENTS, cov_inputs, expert_cov),
            ("cov data", COV_DATA, COV_ARGUMENTS, cov_inputs, expert_cov),
        ]
    ),
    Case(
        "gp evidence 1000",
        GP_EVIDENCE,
        (K, sigma, y),
        covariances(K),
        partial(gp_inputs, 1000),
        expert_gp_evidence,
    ),
    Case(
        "kalman 10000x4x4",
        sp.Tuple(MEAN_DATA, COV_DATA),
        MEAN_ARGUMENTS,
        GAUSSIAN,
        partial(mean_inputs, 4, 4, batch=(10_000,)),
        expert_kalman_batch,
    ),
]


# Other formulas, at other shapes

X, A = sp.MatrixSymbol("X", Ny, Nt), sp.MatrixSymbol("A", Nt, Nt)
P, Ps, W = (sp.MatrixSymbol(name, Nt, Nt) for name in ("P", "P_s", "W"))
Kss, r1 = sp.MatrixSymbol("K_ss", Nt, Nt), sp.MatrixSymbol("r_1", Nt, 1)

RIDGE = (X.T * X + sigma * sp.Identity(Nt)).I * X.T * y
GP_PREDICTION = sp.Tuple(X.T * K_NOISY.I * y, Kss - X.T * K_NOISY.I * X)
PREDICTED = A * P * A.T + W
SMOOTHER_GAIN = P * A.T * PREDICTED.I
SMOOTHER_STEP = sp.Tuple(
    r0 + SMOOTHER_GAIN * (r1 - A * r0), P + SMOOTHER_GAIN * (Ps - PREDICTED) * SMOOTHER_GAIN.T
)
GAUSSIAN_KL = (
    sp.Trace(P.I * S0)
    + sp.Trace((r1 - r0).T * P.I * (r1 - r0))
    - Nt
    + sp.log(sp.Determinant(P))
    - sp.log(sp.Determinant(S0))
) / 2


def ridge_inputs(ny, nt, rng):
    return rng.standard_normal((ny, nt)), 0.5, rng.standard_normal((ny, 1))


def expert_ridge(design, penalty, data):
    is_tall = design.shape[0] >= design.shape[1]
    gram = design.T @ design if is_tall else design @ design.T
    factor = factor_of(gram, penalty)
    if is_tall:
        return cholesky_solve(factor, design.T @ data)
    return design.T @ cholesky_solve(factor, data)


def prediction_inputs(ny, nt, rng):
    kernel, deviation, data = gp_inputs(ny + nt, rng)
    seen, new = np.split(rng.permutation(ny + nt), [ny])
    blocks = (kernel[np.ix_(*pair)] for pair in [(seen, seen), (seen, new), (new, new)])
    return *blocks, deviation, data[seen]


def expert_prediction(kernel, cross, prior, deviation, data):
    factor = factor_of(kernel.copy(), deviation**2)
    half = forward_solve(factor, cross)
    return half.T @ forward_solve(factor, data), prior - half.T @ half


def smoother_inputs(n, rng):
    matrices = (random_covariance(rng, n) for _ in range(3))
    return rng.standard_normal((n, n)) / math.sqrt(n), *matrices, *rng.standard_normal((2, n, 1))


def expert_smoother(transition, cov, noise, next_cov, mean, next_mean):
    cross = transition @ cov
    predicted = cross @ transition.T + noise
    gain = cholesky_solve(cholesky(predicted.T), cross).T
    change = gain @ (next_cov - predicted) @ gain.T
    return mean + gain @ (next_mean - transition @ mean), cov + change


def kl_inputs(n, rng):
    return random_covariance(rng, n), random_covariance(rng, n), *rng.standard_normal((2, n, 1))


def expert_kl(first, second, first_mean, second_mean):
    inner, outer = cholesky(first.T), cholesky(second.T)
    ratio, shift = forward_solve(outer, inner).T, forward_solve(outer, second_mean - first_mean)
    log_ratio = 2 * np.log(outer.diagonal() / inner.diagonal()).sum()
    return (np.vdot(ratio, ratio) + np.vdot(shift, shift) - len(first) + log_ratio) / 2


OTHER_CASES = [
    *(
        Case(f"ridge {m}x{n}", RIDGE, (X, sigma, y), (), partial(ridge_inputs, m, n), expert_ridge)
        for m, n in [(4000, 300), (200, 2000)]
    ),
    *(
        Case(
            f"gp prediction {m}x{n}",
            GP_PREDICTION,
            (K, X, Kss, sigma, y),
            covariances(K, Kss),
            partial(prediction_inputs, m, n),
            expert_prediction,
        )
        for m, n in [(1200, 150), (150, 700)]
    ),
    *(
        Case(
            f"smoother step {n}",
            SMOOTHER_STEP,
            (A, P, W, Ps, r0, r1),
            covariances(P, W, Ps),
            partial(smoother_inputs, n),
            expert_smoother,
        )
        for n in [120, 500]
    ),
    *(
        Case(
            f"gaussian kl {n}",
            GAUSSIAN_KL,
            (S0, P, r0, r1),
            covariances(S0, P),
            partial(kl_inputs, n),
            expert_kl,
        )
        for n in [150, 900]
    ),
]
