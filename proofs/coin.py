"""Three estimates of the chance θ of heads, from h heads and t tails and a Beta(a, b) prior."""

import sympy as sp

import symverify as sv

theta, h, t, a, b = sp.symbols("theta h t a b", positive=True)
unit = (theta, 0, 1)

likelihood = theta**h * (1 - theta) ** t
prior = theta ** (a - 1) * (1 - theta) ** (b - 1)


def logarithm(density):
    return sp.Add(*(power * sp.log(base) for base, power in density.as_powers_dict().items()))


def peak(density, estimate, weight, assume, title):
    """The slope of the log density has the sign of estimate − θ, so the estimate is its peak."""
    slope = weight * (estimate - theta) / (theta * (1 - theta))
    statement = sv.equal(sv.derivative(logarithm(density), theta), slope)
    return sv.Claim(statement, assume=[theta < 1, *assume], title=title)


mle = sv.let("theta_MLE", h / (h + t))
mode = sv.let("theta_MAP", (h + a - 1) / (h + t + a + b - 2))
mean = sv.let("theta_mean", (h + a) / (h + t + a + b))

is_mle = peak(likelihood, mle, h + t, [], "The likelihood peaks at the share of heads")
is_map = peak(
    likelihood * prior,
    mode,
    h + t + a + b - 2,
    [a >= 1, b >= 1],
    "The prior counts as a − 1 more heads and b − 1 more tails",
)

is_mean = sv.cited(
    r"\int_0^1 \theta^{u-1}(1-\theta)^{v-1}\,d\theta = \frac{\Gamma(u)\,\Gamma(v)}{\Gamma(u+v)},"
    r"\quad\text{so}\quad \mathbb E_\mathrm{post}\,\theta = \theta_\mathrm{mean}",
    by="Euler's beta integral",
    title="The posterior mean",
)

w = sv.let("w", (h + t) / (h + t + a + b))
compromise = sv.Claim(
    sv.equal(mean, w * mle + (1 - w) * a / (a + b)),
    title="That mean is a weighted average of the data and the prior",
)

flat = {a: 1, b: 1}
experiments = {"48 heads in 100": {h: 48, t: 52} | flat, "5 heads in 5": {h: 5, t: 0} | flat}
posteriors = {name: (likelihood * prior).subs(counts) for name, counts in experiments.items()}
means = {name: sv.posterior_mean(density, unit).named("mu") for name, density in posteriors.items()}

tolerance = sv.let("epsilon", sp.Rational(1, 10**50))
integrated = [
    sv.Claim(
        sv.chain(-tolerance, "<=", means[name] - mean.body.subs(counts), "<=", tolerance),
        title=f"{name}: integration gives the same mean, to 50 digits",
    )
    for name, counts in experiments.items()
]
