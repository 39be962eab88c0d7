"""As the noise γ²Σ_η vanishes, the posterior finds the true parameter if G is tall, not if wide."""

import sympy as sp
from limits import C_gamma, C_tall, gamma, m_gamma, normal, tall, wide
from posterior import G, Sigma_0, Sigma_eta, covariances, m, n, r_0, theta, y

import symverify as sv
from symverify import inv

truth, eta = sp.MatrixSymbol("theta_true", n, 1), sp.MatrixSymbol("eta", m, 1)


def square(vector):
    return sv.scalar(sp.MatMul(sp.Transpose(vector), vector))


A = sv.let("A", inv(normal + gamma**2 * inv(Sigma_0)))
bias = sv.let("b", A * inv(Sigma_0) * (r_0 - truth))
miss = A * G.T * inv(Sigma_eta) * eta + gamma**2 * bias

mean_error = sv.Claim(
    sv.equal(m_gamma.subs(y, G * truth + eta) - truth, miss),
    assume=covariances,
    title="The error of the mean: noise, and a pull towards the prior",
)

spread = sv.Claim(
    sv.equal(
        sv.expectation(square(theta - truth), theta, m_gamma, C_gamma),
        square(m_gamma - truth) + gamma**2 * sp.Trace(A),
    ),
    assume=covariances,
    title="Under the posterior, the mean square error is miss plus spread",
)

rate = sv.let("R_gamma", sp.Trace(A * normal * A) + gamma**2 * square(bias) + sp.Trace(A))
mean_square_error = sv.Claim(
    sv.equal(
        sv.expectation(square(miss), eta, sp.ZeroMatrix(m, 1), gamma**2 * Sigma_eta)
        + gamma**2 * sp.Trace(A),
        gamma**2 * rate,
    ),
    assume=covariances,
    title="Averaged over the noise, it is γ² times R",
)

bounded = sv.Claim(
    sv.equal(sv.limit(rate, gamma, 0), 2 * sp.Trace(C_tall)),
    assume=tall,
    title="For a tall G, R has a finite limit",
)

consistent = sv.cited(
    r"\mathbb E_\eta\, P_\mathrm{post}\big(\|\theta - \theta_\mathrm{true}\|^2 > M\gamma^2\big)"
    r" \le \frac{R_\gamma}{M} \to 0 \quad\text{as } \gamma \to 0,\ M \to \infty",
    by="Markov's inequality",
    title="Posterior consistency",
    uses=[mean_error, spread, mean_square_error, bounded],
)

# A wide G has directions v that it cannot see. The data say nothing about vᵀΣ₀⁻¹θ.
v = sp.MatrixSymbol("v", n, 1)
unseen = [*covariances, sv.equal(G * v, sp.ZeroMatrix(m, 1))]
probe = v.T * inv(Sigma_0)

keeps_prior = [
    sv.Claim(
        sv.equal(probe * m_gamma, probe * r_0),
        assume=unseen,
        title="In an unseen direction the mean stays at the prior's",
    ),
    sv.Claim(
        sv.equal(probe * C_gamma * inv(Sigma_0) * v, probe * v),
        assume=unseen,
        title="In an unseen direction the variance stays at the prior's",
    ),
]

collapses = sv.Claim(
    sv.equal(sv.limit(C_gamma, gamma, 0), sp.ZeroMatrix(n, n)),
    assume=wide,
    title="The posterior shrinks to a point for a wide G too",
    expect="refuted",
)
