"""Bayes' rule on a test for a rare disease."""

import sympy as sp

import symverify as sv

prevalence, sensitivity, false_positives = p, s, f = sp.symbols("p s f", positive=True)
probabilities = [p < 1, s <= 1, f <= 1]

positive = sv.let("P_+", s * p + f * (1 - p))
posterior = sv.let("P_ill|+", s * p / positive)

odds = sv.Claim(
    sv.chain(
        posterior / (1 - posterior),
        "the evidence cancels",
        s * p / (positive - s * p),
        "likelihood ratio times prior odds",
        sv.let("Lambda", s / f) * p / (1 - p),
    ),
    assume=probabilities,
    title="Bayes' rule in odds",
)

is_probability = sv.Claim(
    sv.leq(posterior, 1), assume=probabilities, title="The posterior is a probability"
)

informative = sv.Claim(
    sv.leq(p, posterior),
    assume=[*probabilities, f <= s],
    title="A positive result raises the probability of illness",
)

numbers = {p: sp.Rational(5, 1000), s: sp.Rational(99, 100), f: sp.Rational(1, 100)}
percentage = f"{float((s * p / positive.body).subs(numbers)):.2%}"

example = sv.Claim(
    sv.equal(posterior, sp.Rational(99, 298)),
    assume=[sv.equal(name, value) for name, value in numbers.items()],
    title="The lecture's example",
)

fallacy = sv.Claim(
    sv.equal(posterior, s),
    assume=probabilities,
    title="The posterior equals the sensitivity",
    expect="refuted",
)
