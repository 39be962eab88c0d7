"""The ring: one observation y > 0 of θ₁² + θ₂², with Gaussian noise of size γ."""

import sympy as sp

import symverify as sv

theta_1, theta_2, alpha = sp.symbols("theta_1 theta_2 alpha", real=True)
y, gamma, c = sp.symbols("y gamma c", positive=True)
s, r = sp.symbols("s r", nonnegative=True)  # ‖θ‖² and ‖θ‖
G = theta_1**2 + theta_2**2


def misfit(s):
    """Minus the log likelihood. It depends on θ through s = ‖θ‖² alone."""
    return (y - s) ** 2 / (2 * gamma**2)


def potential(s):
    """With the prior N(0, c²γ²I)."""
    return misfit(s) + s / (2 * c**2 * gamma**2)


# Part 1

mle = [
    sv.Claim(sv.leq(misfit(y), misfit(G)), title="Every point of the circle ‖θ‖² = y is an MLE"),
    sv.Claim(
        sv.spd(misfit(s)), assume=[sv.invertible(y - s)], title="No point off the circle is one"
    ),
]

# Part 2

s_map = sv.let("s_*", y - 1 / (2 * c**2))

map_circle = sv.Claim(
    sv.chain(
        potential(s_map),
        "<= add a square",
        potential(s_map) + (G - s_map) ** 2 / (2 * gamma**2),
        "the square was completed",
        potential(G),
    ),
    assume=[sv.leq(0, s_map)],
    title="A weak prior: the MAP estimates form a smaller circle",
)

map_origin = sv.Claim(
    sv.chain(
        potential(0),
        "<= add two terms that are not negative",
        potential(0) + s**2 / (2 * gamma**2) - s * s_map / gamma**2,
        "collect",
        potential(s),
    ),
    assume=[sv.leq(s_map, 0)],
    title="A strong prior: the MAP estimate is the origin",
)

# Part 3. In the coordinates s and α the area element is ds dα / 2, the same all round the circle.

polar = {theta_1: sp.sqrt(s) * sp.cos(alpha), theta_2: sp.sqrt(s) * sp.sin(alpha)}

concentrates = sv.cited(
    r"\mathbb E_\mathrm{post}\, h(\theta) \to \frac{\int_0^{2\pi} (h\,\rho_\mathrm{prior})"
    r"(\sqrt y\cos\alpha, \sqrt y\sin\alpha)\,d\alpha}{\int_0^{2\pi} \rho_\mathrm{prior}"
    r"(\sqrt y\cos\alpha, \sqrt y\sin\alpha)\,d\alpha} \quad\text{as } \gamma \to 0",
    by="Laplace's method",
    title="The posterior concentrates on the circle, weighted by the prior",
)

observed, prior_mean = 1, (1, 0)
prior = sp.exp(-((theta_1 - prior_mean[0]) ** 2 + theta_2**2) / 2)
posterior = sp.exp(-misfit(G).subs(y, observed)) * prior
turned = sp.exp(sp.log(prior).expand().subs(theta_2**2, s - theta_1**2).subs(polar))
turn = (alpha, 0, sp.pi)  # the other half of the circle mirrors this one

on_circle = {name: value.subs(s, observed) for name, value in polar.items()}
limit_mean = sv.posterior_mean(prior.subs(on_circle), turn, of=on_circle[theta_1], digits=20)
limit_mean = limit_mean.named("mu_0")


def mean(noise, digits=6):
    """The posterior mean of θ₁."""
    density = (sp.exp(-misfit(s)) * turned).subs({y: observed, gamma: noise})
    first = polar[theta_1].subs(s, r**2)
    return sv.posterior_mean(
        r * density.subs(s, r**2), (r, 0, sp.oo), turn, of=first, digits=digits
    )


noise = sp.Rational(1, 10)
approaches = sv.Claim(
    sv.chain(limit_mean - noise**2, "<=", mean(noise).named("mu_gamma"), "<=", limit_mean),
    title=f"At γ = {noise} the mean of θ₁ is within γ² of its limit",
)
