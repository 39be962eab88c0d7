"""Decay at an unknown rate: how far forward Euler moves the posterior.

The state obeys dx/dt = −θx with x(0) = 1, and x(1) is observed with Gaussian noise. The prior of
θ is the standard normal, on the whole line.
"""

from functools import cache

import sympy as sp

import symverify as sv

x, theta = sp.symbols("x theta", real=True)
N = sp.Symbol("N", integer=True, positive=True)
line = (theta, -sp.oo, sp.oo)
y, sigma = sp.Rational(1, 2), sp.Rational(1, 10)

field = -theta * x
exact = sv.flow(field, x, 1)
discrete = sv.euler(field, x, 1, N)
prior = sp.exp(-(theta**2) / 2) / sp.sqrt(2 * sp.pi)


def likelihood(prediction, data=y, noise=sigma):
    """Scaled so that its greatest value is 1. A constant factor does not change the posterior."""
    return sp.exp(-((data - prediction) ** 2) / (2 * noise**2))


posterior = likelihood(exact) * prior


def approximate(steps):
    """The posterior that Euler's method gives."""
    return likelihood(discrete.subs(N, steps)) * prior


@cache
def distance(steps, digits=50):
    return sv.hellinger(posterior, approximate(steps), line, digits=digits).named(f"D_{steps}")


# The slope of √L as a function of the prediction is greatest at a residual of σ√2. For θ < 0
# both predictions exceed 1, so the residual exceeds 1 − y, where the slope is far smaller.
r = sp.Symbol("r", positive=True)
slope = -sp.sqrt(likelihood(y + r)).diff(r)
steepest, shallow = slope.subs(r, sigma * sp.sqrt(2)), slope.subs(r, 1 - y)

# Euler errs by at most δ·θ²·exp(−θ) while θ ≤ N. Beyond that, |√L − √L_δ| ≤ 1 ≤ δ·θ.
error = theta**2 * sp.exp(-theta)
phi = sv.let(
    "varphi",
    sp.Piecewise(
        (shallow * error, theta < 0),
        (steepest * error, theta < 2),
        (steepest * error + theta, True),
    ),
)
dominated = sv.cited(
    r"\left|\sqrt{L(\theta)} - \sqrt{L_\delta(\theta)}\right| \le \varphi(\theta)\,\delta"
    r"\quad\text{for } \delta = 1/N \le 1/2",
    by="the mean value theorem",
    title="Euler's method moves the root of the likelihood by at most φ·δ",
)

Z = sv.evidence(posterior, line, digits=20).named("Z")


def constant(phi, name):
    """K₁/√Z, where K₁² is the prior mean of φ². well_posedness.py derives this constant."""
    mean_square = sv.posterior_mean(prior, line, of=phi**2, digits=10)
    return sv.value_of(sp.sqrt(mean_square / Z), digits=6).named(name)


c = constant(phi, "c")

exists = sv.Claim(sv.spd(Z), title="The evidence is positive, so the posterior exists")
distances = {steps: distance(steps) for steps in (4, 16, 256)}
below_bound = [
    sv.Claim(sv.leq(D, c / steps), title=f"With {steps} Euler steps the distance is below c·δ")
    for steps, D in distances.items()
]
