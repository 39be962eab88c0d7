"""The posterior as the prior flattens or the noise vanishes, for a tall and for a wide G."""

import sympy as sp
from posterior import (
    G,
    Sigma_0,
    Sigma_eta,
    covariances,
    half_square,
    information,
    m,
    n,
    precision,
    r_0,
    theta,
    y,
)

import symverify as sv
from symverify import inv

gamma, t = sp.symbols("gamma t", positive=True)
tall = [*covariances, sv.full_column_rank(G), m > n]
wide = [*covariances, sv.full_row_rank(G), m < n]

C_flat = sv.let("C_t", inv(precision.subs(Sigma_0, t * Sigma_0)))
m_flat = sv.let("m_t", C_flat * information.subs(Sigma_0, t * Sigma_0))
C_gamma = sv.let("C_gamma", inv(precision.subs(Sigma_eta, gamma**2 * Sigma_eta)))
m_gamma = sv.let("m_gamma", C_gamma * information.subs(Sigma_eta, gamma**2 * Sigma_eta))
flattened, sharpened = [C_flat, m_flat], [C_gamma, m_gamma]


def derived(limit, stated, assume, title):
    """Let `simplify` find the limit, and then match what it found to the slides."""
    found = sv.simplify(limit, assume=assume)
    steps = [limit, "found by simplify", found]
    if found != stated:
        steps += ["rewrite", stated]
    return sv.Claim(sv.chain(*steps), assume=assume, title=title)


# More data than parameters

normal = G.T * inv(Sigma_eta) * G
C_tall = inv(normal)
m_tall = C_tall * G.T * inv(Sigma_eta) * y

injective = sv.Claim(
    sv.equal(theta, sp.ZeroMatrix(n, 1)),
    assume=[sv.full_column_rank(G), sv.equal(G * theta, sp.ZeroMatrix(m, 1))],
    title="Only θ = 0 gives no signal",
)

definite = sv.Claim(sv.spd(normal), assume=tall, title="The normal matrix is definite")
definite_as_printed = sv.Claim(
    sv.spd(G.T * Sigma_eta * G), assume=tall, title="The matrix as printed is definite too"
)

alpha = sv.let("alpha", 1 / sp.Trace(inv(G.T * Sigma_eta * G)))
coercive = sv.Claim(
    sv.leq(alpha * sv.scalar(theta.T * theta), sv.scalar(theta.T * G.T * Sigma_eta * G * theta)),
    assume=tall,
    title="The quadratic form of that matrix grows in every direction",
)

flat_prior = [
    derived(sv.limit(C_flat, t, sp.oo), C_tall, tall, "Flat prior: the covariance"),
    derived(sv.limit(m_flat, t, sp.oo), m_tall, tall, "Flat prior: the mean"),
]

m_mle = sv.let("theta_hat", m_tall)
least_misfit = half_square(y - G * m_mle, inv(Sigma_eta))
mle = sv.Claim(
    sv.chain(
        least_misfit,
        "<= add a square",
        least_misfit + half_square(theta - m_mle, normal),
        "Pythagoras",
        half_square(y - G * theta, inv(Sigma_eta)),
    ),
    assume=tall,
    title="The flat-prior mean maximises the likelihood",
)

inconsistent = sv.Claim(
    sv.equal(G * m_mle, y),
    assume=tall,
    title="The best fit always solves Gθ = y",
    expect="refuted",
)

scaled = inv(normal + gamma**2 * inv(Sigma_0))
rescaled = [
    sv.Claim(
        sv.equal(C_gamma, gamma**2 * scaled),
        assume=covariances,
        title="Small noise: γ² comes out of the covariance",
    ),
    sv.Claim(
        sv.equal(m_gamma, scaled * (G.T * inv(Sigma_eta) * y + gamma**2 * inv(Sigma_0) * r_0)),
        assume=covariances,
        title="Small noise: γ² weighs the prior in the mean",
    ),
]

small_noise = [
    derived(sv.limit(m_gamma, gamma, 0), m_tall, tall, "Tall G: the mean forgets the prior"),
    derived(
        sv.limit(C_gamma / gamma**2, gamma, 0), C_tall, tall, "Tall G: the covariance falls as γ²"
    ),
]

point_mass = sv.Claim(
    sv.equal(sv.limit(C_gamma, gamma, 0), sp.ZeroMatrix(n, n)),
    assume=tall,
    title="Tall G: no variance is left",
)

# Fewer data than parameters

flat_prior_wide = sv.Claim(
    sv.equal(G * m_tall, y),
    assume=wide,
    title="The flat-prior mean for a wide G",
    expect="ill-formed",
)

exact_gain = Sigma_0 * G.T * inv(G * Sigma_0 * G.T)
C_wide = Sigma_0 - exact_gain * G * Sigma_0
m_wide = r_0 + exact_gain * (y - G * r_0)

conditioned = [
    derived(sv.limit(m_gamma, gamma, 0), m_wide, wide, "Wide G: the limit of the mean"),
    derived(sv.limit(C_gamma, gamma, 0), C_wide, wide, "Wide G: the limit of the covariance"),
]

interpolates = sv.Claim(
    sv.equal(G * m_wide, y), assume=wide, title="Wide G: the limit fits the data"
)

# The lecture's coordinates: G = G₀Q₁ᵀ, where Q₂ spans the null space of G

G_0 = sp.MatrixSymbol("G_0", m, m)
Q_1, Q_2 = sp.MatrixSymbol("Q_1", n, m), sp.MatrixSymbol("Q_2", n, n - m)
Q = sp.BlockMatrix([[Q_1, Q_2]])
factored = G_0 * Q_1.T
split = [*covariances, sv.invertible(G_0), sv.orthogonal(Q), m < n]

C_plus = sv.let("C^+", Q_2 * inv(Q_2.T * inv(Sigma_0) * Q_2) * Q_2.T)
m_plus = sv.let(
    "m^+", Sigma_0 * Q_1 * inv(Q_1.T * Sigma_0 * Q_1) * inv(G_0) * y + C_plus * inv(Sigma_0) * r_0
)

coordinates_exist = sv.cited(
    r"G = G_0 Q_1^\top, \quad Q = \begin{bmatrix} Q_1 & Q_2 \end{bmatrix}, \quad Q^\top Q = I",
    by="the QR factorisation",
    assume=[sv.full_row_rank(G), m < n],
    title="A wide G has orthogonal coordinates",
)

factorisation = sv.Claim(
    sv.equal(sp.BlockMatrix([[G_0, sp.ZeroMatrix(m, n - m)]]) * sp.Transpose(Q), factored),
    assume=[m < n],
    title="The factorisation in blocks",
)

null_space = sv.Claim(
    sv.equal(factored * Q_2, sp.ZeroMatrix(m, n - m)),
    assume=[sv.orthogonal(Q), m < n],
    title="G annihilates Q₂",
)

in_coordinates = [
    derived(sv.limit(m_gamma.subs(G, factored), gamma, 0), m_plus, split, "The formula for m⁺"),
    derived(sv.limit(C_gamma.subs(G, factored), gamma, 0), C_plus, split, "The formula for C⁺"),
]

singular = [
    sv.Claim(
        sv.equal(C_plus * Q_1, sp.ZeroMatrix(n, m)),
        assume=split,
        title="C⁺ annihilates the columns of Q₁",
    ),
    sv.Claim(sv.equal(sp.Determinant(C_plus), 0), assume=split, title="C⁺ is singular"),
]

prior_stays = sv.Claim(
    sv.equal(Q_2.T * inv(Sigma_0) * m_plus, Q_2.T * inv(Sigma_0) * r_0),
    assume=split,
    title="What the data do not see of m⁺ comes from the prior mean",
)

columns_as_printed = sv.Claim(
    sv.orthogonal(sp.BlockMatrix([[Q_1, sp.MatrixSymbol("Q_2", n, m - n)]])),
    assume=[m < n],
    title="Q₂ with m − n columns, as printed",
    expect="ill-formed",
)
