"""The posterior of y = Gθ + η, with prior θ ~ N(r₀, Σ₀) and noise η ~ N(0, Σ_η)."""

import sympy as sp

import symverify as sv
from symverify import inv

m, n = sp.symbols("m n", integer=True, positive=True)
G = sp.MatrixSymbol("G", m, n)
Sigma_0, Sigma_eta = sp.MatrixSymbol("Sigma_0", n, n), sp.MatrixSymbol("Sigma_eta", m, m)
y = sp.MatrixSymbol("y", m, 1)
r_0, theta = sp.MatrixSymbol("r_0", n, 1), sp.MatrixSymbol("theta", n, 1)
covariances = [sv.spd(Sigma_0), sv.spd(Sigma_eta)]


def half_square(vector, weight):
    """½ vᵀWv, with vᵀ kept whole: `.T` would distribute over a sum."""
    return sv.scalar(sp.MatMul(sp.Transpose(vector), weight, vector)) / 2


def half_norm(vector):
    """½‖v‖²."""
    return sv.scalar(sp.MatMul(sp.Transpose(vector), vector)) / 2


def potential(point):
    """Minus the logarithm of likelihood times prior, up to a constant."""
    return half_square(y - G * point, inv(Sigma_eta)) + half_square(point - r_0, inv(Sigma_0))


misfit = half_norm(inv(sv.sqrtm(Sigma_eta)) * (y - G * theta))
Phi = sv.let("Phi", misfit)
Phi_R = sv.let("Phi_R", misfit + half_norm(inv(sv.sqrtm(Sigma_0)) * (theta - r_0)))

# The posterior as the slides state it.
precision = G.T * inv(Sigma_eta) * G + inv(Sigma_0)
information = G.T * inv(Sigma_eta) * y + inv(Sigma_0) * r_0
C_post = sv.let("C_post", inv(precision))
m_post = sv.let("m_post", C_post * information)

# Completing the square

square = sv.complete_square(Phi_R.body, theta, assume=covariances)
at_zero = sv.let("c", half_square(y, inv(Sigma_eta)) + half_square(r_0, inv(Sigma_0)))
Phi_min = sv.let("Phi_min", at_zero - half_square(m_post, inv(C_post)))

completed = sv.Claim(
    sv.chain(
        Phi_R,
        "write out the norms",
        potential(theta),
        "collect the powers of θ",
        half_square(theta, precision) - sv.scalar(theta.T * information) + at_zero,
        "name the coefficients",
        half_square(theta, inv(C_post)) - sv.scalar(theta.T * inv(C_post) * m_post) + at_zero,
        "complete the square",
        half_square(theta - m_post, inv(C_post)) + Phi_min,
    ),
    assume=covariances,
    title="The posterior is Gaussian",
)

derived = [
    sv.Claim(sv.equal(found, stated), assume=covariances, title=f"The derived {name}")
    for name, found, stated in [
        ("covariance", square.covariance, C_post),
        ("mean", square.mean, m_post),
        ("constant", square.constant, Phi_min),
    ]
]

# The same posterior, with the inverse in data space

S = sv.let("S", G * Sigma_0 * G.T + Sigma_eta)
gain = Sigma_0 * G.T * inv(S)
C_gain = Sigma_0 - gain * G * Sigma_0
m_newton = r_0 - C_post * G.T * inv(Sigma_eta) * (G * r_0 - y)
m_gain = r_0 - gain * (G * r_0 - y)

covariance_forms = sv.Claim(
    sv.chain(C_post, "by definition", inv(precision), "Woodbury", C_gain),
    assume=covariances,
    title="Two forms of the covariance",
)

gain_forms = sv.Claim(
    sv.chain(
        C_post * G.T * inv(Sigma_eta),
        "multiply by S and by its inverse",
        C_post * (G.T * inv(Sigma_eta) * G * Sigma_0 * G.T + G.T) * inv(S),
        "factor the bracket",
        C_post * precision * gain,
        "cancel",
        gain,
    ),
    assume=covariances,
    title="Two forms of the gain",
)

mean_forms = sv.Claim(
    sv.chain(
        m_post,
        "by definition",
        C_post * information,
        "add and subtract a multiple of r₀",
        C_post * (precision * r_0 - G.T * inv(Sigma_eta) * (G * r_0 - y)),
        "cancel",
        m_newton,
        "the other form of the gain",
        m_gain,
    ),
    assume=covariances,
    title="Three forms of the mean",
)

shrinks = sv.Claim(
    sv.chain(C_post, "data-space form", C_gain, "<= S is positive definite", Sigma_0),
    assume=covariances,
    title="Data never add variance",
)

# The posterior mean as a minimiser


def slope(point):
    return G.T * inv(Sigma_eta) * (G * point - y) + inv(Sigma_0) * (point - r_0)


gradient = sv.Claim(
    sv.chain(
        sv.grad(Phi_R, theta), "chain rule", slope(theta), "collect", inv(C_post) * (theta - m_post)
    ),
    assume=covariances,
    title="The gradient",
)

gradient_as_printed = sv.Claim(
    sv.equal(sv.grad(Phi_R, theta), G.T * Sigma_eta * (G * theta - y) + Sigma_0 * (theta - r_0)),
    assume=covariances,
    title="The gradient as printed",
    expect="refuted",
)

hessian = sv.Claim(
    sv.chain(sv.hessian(Phi_R, theta), "differentiate", precision, "by definition", inv(C_post)),
    assume=covariances,
    title="The Hessian is the posterior precision",
)

convex = sv.Claim(
    sv.spd(sv.hessian(Phi_R, theta)), assume=covariances, title="The potential is strictly convex"
)

mean_is_map = sv.Claim(
    sv.chain(
        potential(m_post),
        "the square vanishes",
        Phi_min,
        "<= add a square",
        half_square(theta - m_post, inv(C_post)) + Phi_min,
        "the completed square",
        Phi_R,
    ),
    assume=covariances,
    title="The mean is the MAP estimate",
)

newton = sv.Claim(
    sv.chain(
        theta - inv(sv.hessian(Phi_R, theta)) * sv.grad(Phi_R, theta),
        "insert both derivatives",
        theta - C_post * inv(C_post) * (theta - m_post),
        "cancel",
        m_post,
    ),
    assume=covariances,
    title="One Newton step reaches the mean, from anywhere",
)

# Tikhonov regularisation: white noise, and a prior of precision λ

lam = sp.Symbol("lambda", positive=True)
white = {Sigma_eta: sp.Identity(m), Sigma_0: sp.Identity(n) / lam}
m_ridge = inv(G.T * G + lam * sp.Identity(n)) * (G.T * y + lam * r_0)

tikhonov_potential = sv.Claim(
    sv.equal(potential(theta).subs(white), half_norm(y - G * theta) + lam * half_norm(theta - r_0)),
    title="Tikhonov's functional",
)

tikhonov = sv.Claim(
    sv.chain(
        (inv(precision) * information).subs(white),
        "invert the prior covariance",
        m_ridge,
        "in data space",
        r_0 + G.T * inv(G * G.T + lam * sp.Identity(m)) * (y - G * r_0),
    ),
    title="The Tikhonov solution",
)

scalar_prior = sv.Claim(
    sv.equal(Sigma_0, 1 / lam),
    title="The prior covariance as printed, a scalar",
    expect="ill-formed",
)
