"""Forward Euler approximates the posterior to first order in its step δ = 1/N.

The right-hand side f and its slope ∂f/∂x are both bounded by M, for all x and θ.
"""

from functools import cache

import hellinger_bounds as decay
import sympy as sp
from hellinger_bounds import likelihood, line, prior, steepest, theta, x
from well_posedness import delta, theorem

import symverify as sv

M, g = sp.symbols("M g", positive=True)  # g stands for (1 + δM)ᵏ after k steps
e = sp.Symbol("e_k", nonnegative=True)

one_step = sv.cited(
    r"|\ddot x| = |f\,\partial_x f| \le M^2, \quad\text{so}\quad "
    r"e_{k+1} \le (1 + \delta M)\,e_k + \tfrac12 M^2\delta^2",
    by="Taylor's theorem",
    title="The error after one more step",
)


def envelope(growth):
    """The solution of that recursion with equality, which starts from 0."""
    return M * delta * (growth - 1) / 2


induction = sv.Claim(
    sv.chain(
        (1 + delta * M) * e + M**2 * delta**2 / 2,
        "<= the bound after k steps",
        (1 + delta * M) * envelope(g) + M**2 * delta**2 / 2,
        "collect",
        envelope((1 + delta * M) * g),
    ),
    assume=[sv.leq(e, envelope(g))],
    title="The bound passes from step k to step k + 1",
)

C = sv.let("C", envelope(sp.exp(M)) / delta)

global_error = sv.cited(
    r"(1 + \delta M)^N \le e^M, \quad\text{so}\quad "
    r"|\mathcal G(\theta) - \mathcal G_\delta(\theta)| = e_N \le C\,\delta",
    by="Grönwall's inequality",
    title="The error at time 1",
    uses=[one_step, induction],
)

bound = sv.cited(
    r"D_H \le c\,\delta \quad\text{with}\quad c = \frac{C}{\sigma\sqrt{2eZ}}",
    by="the mean value theorem",
    title="Euler's posterior converges",
    uses=[global_error, theorem],
)

# An equation with M = 1. Separating its variables gives a closed form, which is faster to
# integrate than the validated Taylor method behind `flow`.
field = sp.sin(theta - x)
half = sp.tanh(sp.Rational(1, 2))
solution = 2 * sp.atan(half * sp.sin(theta) / (1 + half * sp.cos(theta)))
posterior = likelihood(solution) * prior

Z = sv.evidence(posterior, line, digits=10)
c = sv.value_of(steepest * C.body.subs(M, 1) / sp.sqrt(Z), digits=6).named("c_sin")


@cache
def distance(steps, digits=4):
    approximate = likelihood(sv.euler(field, x, 0, steps)) * prior
    return sv.hellinger(posterior, approximate, line, digits=digits).named(f"S_{steps}")


example = sv.Claim(sv.leq(distance(16), c / 16), title="With 16 steps the distance is below c·δ")

# For the decay problem the rate is no better than first order: N·D_N does not fall to zero.
step_counts = [2**k for k in range(1, 9)]
scaled = [steps * decay.distance(steps, digits=6) for steps in reversed(step_counts)]
first_order = sv.Claim(
    sv.chain(
        sp.Rational(49, 100),
        *(part for D in scaled for part in ("<=", D)),
        "<=",
        sp.Rational(11, 20),
    ),
    title="For N = 2 to 256, the distance stays close to δ/2",
)
