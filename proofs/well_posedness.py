"""The posterior depends continuously on the model, with an explicit constant.

√L and √L_δ are vectors in L²(prior). Their lengths are √Z and √Z_δ, and the cosine of the angle
between them is the overlap of the two posteriors. So the theorem is plane geometry.
"""

import sympy as sp
from hellinger_bounds import (
    constant,
    exact,
    likelihood,
    line,
    posterior,
    prior,
    sigma,
    steepest,
    theta,
    y,
)

import symverify as sv

a, b, delta, K_1 = sp.symbols("a b delta K_1", positive=True)  # a = √Z and b = √Z_δ
k = sp.Symbol("k", nonnegative=True)  # the cosine

existence = sv.cited(
    r"0 < Z < \infty \implies \rho_\mathrm{post}(\theta) = "
    r"\frac1Z\,\rho_\eta\big(y - \mathcal G(\theta)\big)\,\rho_\mathrm{prior}(\theta)",
    by="Fubini's theorem",
    title="With a positive evidence, the posterior exists and is unique",
)

positive = sv.cited(
    r"0 < L \le L_\mathrm{max} \implies "
    r"0 < Z = \int L(\theta)\,\rho_\mathrm{prior}(\theta)\,d\theta \le L_\mathrm{max}",
    by="monotonicity of the integral",
    title="A positive, bounded likelihood has a positive evidence",
)

p, q = sp.symbols("p q", positive=True)  # two densities, at one point
integrand = sv.Claim(
    sv.equal((sp.sqrt(p) - sp.sqrt(q)) ** 2 / 2, (p + q) / 2 - sp.sqrt(p * q)),
    title="The integrand of the squared distance",
)

angle = sv.cited(
    r"k = \frac{\mathbb E_\mathrm{prior}\sqrt{L L_\delta}}{a\,b} \le 1, \qquad D_H^2 = 1 - k",
    by="the Cauchy–Schwarz inequality",
    title="The overlap is a cosine",
    uses=integrand,
)

gap = a**2 + b**2 - 2 * a * b * k  # ‖√L − √L_δ‖², by the law of cosines

geometry = sv.Claim(
    sv.chain(
        1 - k,
        "<= multiply by 1 + k",
        1 - k**2,
        "<= add a square",
        1 - k**2 + (b / a - k) ** 2,
        "expand",
        gap / a**2,
        "<= the hypothesis on φ",
        K_1**2 * delta**2 / a**2,
    ),
    assume=[k <= 1, sv.leq(gap, K_1**2 * delta**2)],
    title="The squared distance is at most K₁²δ²/Z",
)

theorem = sv.cited(
    r"D_H \le c\,\delta \quad\text{with}\quad c = K_1/\sqrt{Z}",
    by="the Cauchy–Schwarz inequality",
    title="Well-posedness",
    uses=[angle, geometry],
)

# Four ways to perturb the decay problem: the perturbed posterior, and a φ for 0 < δ ≤ 1.
# A shifted prior is the same prior, with the likelihood multiplied by exp(δθ).
perturbations = {
    "model": (
        likelihood(exact + delta * sp.sin(theta)) * prior,
        steepest * abs(sp.sin(theta)),
    ),
    "data": (likelihood(exact, data=y + delta) * prior, steepest),
    "noise": (likelihood(exact, noise=sigma * (1 + delta)) * prior, 2 / sp.E),
    "prior": (
        posterior * sp.exp(delta * theta),
        sp.sqrt(likelihood(exact)) * abs(theta) * sp.exp(abs(theta) / 2) / 2,
    ),
}
constants = {name: constant(phi, f"c_{name}") for name, (_, phi) in perturbations.items()}


def distance(name, size, digits=6):
    perturbed, _ = perturbations[name]
    return sv.hellinger(posterior, perturbed.subs(delta, size), line, digits=digits)


size = sp.Rational(1, 100)
checks = [
    sv.Claim(
        sv.leq(distance(name, size).named(f"D_{name}"), c * size),
        title=f"Perturbing the {name} by δ = {size}",
    )
    for name, c in constants.items()
]
