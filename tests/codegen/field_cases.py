"""Formulas from filtering, Gaussian processes, regression and control, with tuned SciPy."""

import math
from functools import partial

import numpy as np
import sympy as sp
from gaussian_cases import (
    GAUSSIAN,
    MEAN_ARGUMENTS,
    S0,
    A,
    Case,
    G,
    K,
    Nt,
    Ny,
    P,
    Se,
    W,
    cholesky,
    cholesky_solve,
    cov_inputs,
    expert_cov,
    expert_mean,
    factor_of,
    forward_solve,
    gp_inputs,
    log_det_from,
    mean_inputs,
    r0,
    random_covariance,
    sigma,
    y,
)  # fmt: skip
from scipy.linalg import blas, lapack, lu_factor, lu_solve

import symverify as sv
from symverify import inv, scalar

k = sp.Symbol("k", integer=True, positive=True)
Iy, It = sp.Identity(Ny), sp.Identity(Nt)
DIAGONAL_NOISE = (sv.spd(Se), sv.diagonal(Se))


def log_det(matrix):
    return sp.log(sp.Determinant(matrix))


def inverse_from(factor):
    lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    return lower + np.tril(lower, -1).T


def squares(x):
    return np.vdot(x.T, x.T) if x.flags.f_contiguous else np.vdot(x, x)


def normal(rng, rows, cols=1):
    return rng.standard_normal((rows, cols)) / math.sqrt(cols)


def variances(rng, size):
    return np.diag(rng.uniform(0.5, 2, size))


# Other spellings of the posterior

GAIN = S0 * G.T * inv(G * S0 * G.T + Se)
JOSEPH = (It - GAIN * G) * S0 * (It - GAIN * G).T + GAIN * Se * GAIN.T
PUSHED = inv(It + S0 * G.T * inv(Se) * G) * (r0 + S0 * G.T * inv(Se) * y)
UPDATE = sp.Tuple(r0 + GAIN * (y - G * r0), (It - GAIN * G) * S0)


def expert_update(forward, prior, noise, centre, data):
    cross = forward @ prior
    factor = factor_of(cross @ forward.T + noise)
    half = forward_solve(factor, cross)
    return centre + half.T @ forward_solve(factor, data - forward @ centre), prior - half.T @ half


# Filters

INFORMATION = inv(A * inv(P) * A.T + W)
INFORMATION_STEP = sp.Tuple(
    INFORMATION + G.T * inv(Se) * G, INFORMATION * A * inv(P) * r0 + G.T * inv(Se) * y
)


def information_inputs(ny, nt, rng):
    return normal(rng, nt, nt), random_covariance(rng, nt), *mean_inputs(ny, nt, rng)


def expert_information(transition, information, forward, process, noise, vector, data):
    factor, noise_factor = cholesky(information.T), cholesky(noise.T)
    half, white = forward_solve(factor, transition.T), forward_solve(noise_factor, forward)
    predicted = inverse_from(factor_of(half.T @ half + process))
    moved = predicted @ (half.T @ forward_solve(factor, vector))
    return predicted + white.T @ white, moved + white.T @ forward_solve(noise_factor, data)


E, Z, D = sp.MatrixSymbol("E", Nt, k), sp.MatrixSymbol("Z", Nt, k), sp.MatrixSymbol("D", Ny, k)
SAMPLE = Z * Z.T / (k - 1)
ENSEMBLE = E + SAMPLE * G.T * inv(G * SAMPLE * G.T + Se) * (D - G * E)


def ensemble_inputs(ny, nt, members, rng):
    states = rng.standard_normal((nt, members))
    anomalies, data = states - states.mean(1, keepdims=True), rng.standard_normal((ny, members))
    return states, anomalies, normal(rng, ny, nt), variances(rng, ny), data


def expert_ensemble(states, anomalies, forward, noise, data):
    deviations = np.sqrt(noise.diagonal())[:, None]
    white, misfit = forward @ anomalies / deviations, (data - forward @ states) / deviations
    factor = factor_of(white.T @ white, states.shape[1] - 1)
    return states + anomalies @ cholesky_solve(factor, white.T @ misfit)


# Gaussian processes and factor models

NYSTROM = G * inv(S0) * G.T
SPARSE_BOUND = -(
    scalar(y.T * inv(NYSTROM + sigma**2 * Iy) * y) + log_det(NYSTROM + sigma**2 * Iy)
) / 2 - sp.Trace(K - NYSTROM) / (2 * sigma**2)


def sparse_inputs(ny, nt, rng):
    kernel, deviation, data = gp_inputs(ny, rng)
    chosen = np.linspace(0, ny - 1, nt).astype(int)
    return kernel, kernel[:, chosen].copy(), kernel[np.ix_(chosen, chosen)], deviation, data


def expert_sparse_bound(kernel, cross, inducing, deviation, data):
    half, noise = forward_solve(cholesky(inducing.T), cross.T), deviation**2
    gram = half @ half.T / noise
    lost = np.trace(kernel) / noise - np.trace(gram)
    factor = factor_of(gram, 1)
    fit = squares(data) / noise - squares(forward_solve(factor, half @ data / noise))
    return -(fit + log_det_from(factor) + len(data) * math.log(noise) + lost) / 2


NOISY = K + sigma**2 * Iy
EVIDENCE = -(scalar(y.T * inv(NOISY) * y) + log_det(2 * sp.pi * NOISY)) / 2
EVIDENCE_AND_SLOPE = sp.Tuple(EVIDENCE, sv.derivative(EVIDENCE, sigma))


def expert_evidence_and_slope(kernel, deviation, data):
    factor = factor_of(kernel.copy(), deviation**2)
    weights = cholesky_solve(factor, data)
    value = np.vdot(data, weights) + log_det_from(factor) + len(data) * math.log(2 * math.pi)
    trace = squares(lapack.dtrtri(factor, lower=True, overwrite_c=True)[0])
    return -value / 2, deviation * (squares(weights) - trace)


Y = sp.MatrixSymbol("Y", Ny, Nt)
GRID_FIT = scalar(sv.vec(Y).T * inv(sp.KroneckerProduct(S0, K)) * sv.vec(Y))
MATRIX_NORMAL = GRID_FIT + log_det(sp.KroneckerProduct(S0, K))
NOISY_GRID = sp.KroneckerProduct(S0, K) + sigma**2 * sp.Identity(Ny * Nt)
KRONECKER_GP = scalar(sv.vec(Y).T * inv(NOISY_GRID) * sv.vec(Y)) + log_det(NOISY_GRID)


def grid_inputs(ny, nt, rng):
    return random_covariance(rng, nt), random_covariance(rng, ny), 0.3, normal(rng, ny, nt)


def expert_matrix_normal(columns, rows, deviation, data):
    right, left = cholesky(columns.T), cholesky(rows.T)
    fit = squares(forward_solve(right, forward_solve(left, data).T))
    return fit + len(rows) * log_det_from(right) + len(columns) * log_det_from(left)


def expert_kronecker_gp(columns, rows, deviation, data):
    (right_values, right), (left_values, left) = map(np.linalg.eigh, (columns, rows))
    values = np.outer(left_values, right_values) + deviation**2
    return ((left.T @ data @ right) ** 2 / values + np.log(values)).sum()


FACTOR_COV = G * G.T + Se
FACTOR_FIT = sp.Trace(inv(FACTOR_COV) * K) + log_det(FACTOR_COV)
SCORES = G.T * inv(FACTOR_COV)
FACTOR_EM = K * SCORES.T * inv(It - SCORES * G + SCORES * K * SCORES.T)


def factor_inputs(ny, nt, rng):
    return normal(rng, ny, nt), variances(rng, ny), random_covariance(rng, ny)


def expert_factor_fit(loadings, noise, sample):
    weighted = loadings / noise.diagonal()[:, None]
    factor = factor_of(loadings.T @ weighted, 1)
    half = forward_solve(factor, weighted.T)
    fit = (sample.diagonal() / noise.diagonal()).sum() - np.vdot(half @ sample, half)
    return fit + log_det_from(factor) + np.log(noise.diagonal()).sum()


def expert_factor_em(loadings, noise, sample):
    weighted = loadings / noise.diagonal()[:, None]
    cov = inverse_from(factor_of(loadings.T @ weighted, 1))
    scores = cov @ weighted.T
    moved = scores @ sample
    return cholesky_solve(factor_of(cov + moved @ scores.T), moved).T


# Regression and control

GLS = inv(G.T * inv(Se) * G) * G.T * inv(Se) * y
OLS_COV = inv(G.T * G)
SANDWICH = OLS_COV * G.T * Se * G * OLS_COV
FREEDOM = sp.Trace(G * inv(G.T * G + sigma * It) * G.T)


def gls_inputs(ny, nt, rng, noise=random_covariance):
    return normal(rng, ny, nt), noise(rng, ny), normal(rng, ny)


def expert_gls(design, noise, data):
    factor = cholesky(noise.T)
    white = forward_solve(factor, design)
    return cholesky_solve(factor_of(white.T @ white), white.T @ forward_solve(factor, data))


def expert_sandwich(design, noise, data):
    bread, scaled = inverse_from(factor_of(design.T @ design)), design.T * noise.diagonal() ** 0.5
    return bread @ (scaled @ scaled.T) @ bread


def expert_freedom(design, penalty):
    gram = design.T @ design if len(design) > design.shape[1] else design @ design.T
    half = lapack.dtrtri(factor_of(gram, penalty), lower=True, overwrite_c=True)[0]
    return len(half) - penalty * squares(half)


FEEDBACK = inv(Se + G * P * G.T) * G * P * A
RICCATI = sp.Tuple(W + A.T * P * A - A.T * P * G.T * FEEDBACK, FEEDBACK)


def riccati_inputs(ny, nt, rng):
    return normal(rng, nt, nt), random_covariance(rng, nt), *cov_inputs(ny, nt, rng)


def expert_riccati(transition, state_cost, control, value, control_cost):
    cross = control @ value
    factor = factor_of(cross @ control.T + control_cost)
    half = forward_solve(factor, cross @ transition)
    cost = transition.T @ (value @ transition) + state_cost - half.T @ half
    return cost, blas.dtrsm(1.0, factor, half, lower=True, trans_a=True)


SADDLE = sp.BlockMatrix([[S0, G.T], [G, sp.ZeroMatrix(Ny, Ny)]])
CONSTRAINED = inv(SADDLE) * sp.BlockMatrix([[r0], [y]])


def expert_constrained(constraints, hessian, _, gradient, target):
    zeros = np.zeros((len(target), len(target)))
    whole = np.block([[hessian, constraints.T], [constraints, zeros]])
    factors = lu_factor(whole.T, overwrite_a=True, check_finite=False)
    return lu_solve(factors, np.vstack([gradient, target]), check_finite=False)


def hat_inputs(ny, nt, rng):
    return normal(rng, ny, nt), 0.5


def definite(*matrices):
    return [sv.spd(matrix) for matrix in matrices]


FACTORS = [G, Se, K], [*DIAGONAL_NOISE, sv.psd(K)], factor_inputs
GRID = [S0, K, sigma, Y], definite(S0, K), grid_inputs
POSTERIOR = MEAN_ARGUMENTS, GAUSSIAN, mean_inputs
# name: formula, arguments, hypotheses, inputs for a shape, SciPy, the shapes to time
FORMULAS = {
    "joseph form": (JOSEPH, [G, S0, Se], GAUSSIAN, cov_inputs, expert_cov, [(40, 600), (600, 40)]),
    "pushed-through mean": (PUSHED, *POSTERIOR, expert_mean, [(40, 600), (600, 40)]),
    "kalman update": (UPDATE, *POSTERIOR, expert_update, [(200, 500)]),
    "information filter": (
        INFORMATION_STEP, [A, P, G, W, Se, r0, y], definite(P, W, Se),
        information_inputs, expert_information, [(100, 400)],
    ),
    "ensemble filter": (
        ENSEMBLE, [E, Z, G, Se, D], DIAGONAL_NOISE,
        ensemble_inputs, expert_ensemble, [(800, 3000, 40)],
    ),
    "sparse gp bound": (
        SPARSE_BOUND, [K, G, S0, sigma, y], definite(K, S0),
        sparse_inputs, expert_sparse_bound, [(2000, 100)],
    ),
    "gp evidence and slope": (
        EVIDENCE_AND_SLOPE, [K, sigma, y], definite(K),
        gp_inputs, expert_evidence_and_slope, [(700,)],
    ),
    "matrix normal": (MATRIX_NORMAL, *GRID, expert_matrix_normal, [(300, 200)]),
    "kronecker gp": (KRONECKER_GP, *GRID, expert_kronecker_gp, [(300, 200)]),
    "factor likelihood": (FACTOR_FIT, *FACTORS, expert_factor_fit, [(1000, 20)]),
    "factor em step": (FACTOR_EM, *FACTORS, expert_factor_em, [(1000, 20)]),
    "generalised least squares": (
        GLS, [G, Se, y], definite(Se), gls_inputs, expert_gls, [(900, 60)],
    ),
    "sandwich covariance": (
        SANDWICH, [G, Se, y], DIAGONAL_NOISE,
        partial(gls_inputs, noise=variances), expert_sandwich, [(2000, 100)],
    ),
    "ridge degrees of freedom": (
        FREEDOM, [G, sigma], [], hat_inputs, expert_freedom, [(2000, 200), (200, 1000)],
    ),
    "riccati step": (
        RICCATI, [A, W, G, P, Se], definite(W, P, Se), riccati_inputs, expert_riccati, [(50, 400)],
    ),
    "constrained minimum": (CONSTRAINED, *POSTERIOR, expert_constrained, [(100, 600)]),
}  # fmt: skip
FIELD_CASES = [
    Case(f"{name} {'x'.join(map(str, shape))}", *formula, partial(make_inputs, *shape), expert)
    for name, (*formula, make_inputs, expert, shapes) in FORMULAS.items()
    for shape in shapes
]
