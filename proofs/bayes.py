"""Bayes' rule for densities, at one parameter θ and one observation y."""

import sympy as sp

import symverify as sv

joint, prior, Z = sp.symbols("rho_joint rho_prior Z", positive=True)  # Z is the density of y

likelihood = sv.let("L", joint / prior)
posterior = sv.let("rho_post", joint / Z)

rule = sv.Claim(
    sv.chain(
        posterior, "condition on y", joint / Z, "condition on θ instead", likelihood * prior / Z
    ),
    title="Bayes' rule",
)

# Over two values of θ the evidence is a sum, so the normalisation can be followed in full.
p, L_0, L_1, K_0, K_1, scale = sp.symbols("p L_0 L_1 K_0 K_1 lambda", positive=True)


def update(belief, if_true, if_false):
    return if_true * belief / (if_true * belief + if_false * (1 - belief))


proportional = sv.Claim(
    sv.equal(update(p, scale * L_1, scale * L_0), update(p, L_1, L_0)),
    assume=[p < 1],
    title="A constant factor in the likelihood cancels",
)

sequential = sv.Claim(
    sv.equal(update(update(p, L_1, L_0), K_1, K_0), update(p, L_1 * K_1, L_0 * K_0)),
    assume=[p < 1],
    title="Two updates in turn are one update with both observations",
)
