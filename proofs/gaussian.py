"""The Gaussian integral, and the closed forms that `hellinger` and `evidence` take from it."""

import sympy as sp

import symverify as sv
from symverify import inv

n = sp.Symbol("n", integer=True, positive=True)
A, C, C_1, C_2 = (sp.MatrixSymbol(name, n, n) for name in ("A", "C", "C_1", "C_2"))
x, z, b, m_1, m_2 = (sp.MatrixSymbol(name, n, 1) for name in ("x", "z", "b", "m_1", "m_2"))
det = sp.Determinant


def form(vector, matrix):
    """vᵀMv, with vᵀ kept whole."""
    return sv.scalar(sp.MatMul(sp.Transpose(vector), matrix, vector))


# The exponent

m = sp.MatrixSymbol("m", n, 1)

as_norm = sv.Claim(
    sv.equal(form(x - m, inv(C)), form(inv(sv.sqrtm(C)) * (x - m), sp.Identity(n))),
    assume=[sv.spd(C)],
    title="The exponent is a squared length",
)

peak = sv.Claim(
    sv.leq(-form(x - m, inv(C)) / 2, 0), assume=[sv.spd(C)], title="The mean is the mode"
)

# The normaliser. Substituting x = m + C^½ z leaves n integrals in one variable.

whitened = sv.Claim(
    sv.equal(form(sv.sqrtm(C) * z, inv(C)), sv.scalar(z.T * z)),
    assume=[sv.spd(C)],
    title="The substitution removes the covariance",
)

jacobian = sv.Claim(
    sv.equal((2 * sp.pi) ** n * det(sv.sqrtm(C)) ** 2, det(2 * sp.pi * C)),
    assume=[sv.spd(C)],
    title="Its Jacobian gives the determinant",
)

normaliser = sv.cited(
    r"\int e^{-\frac12 (x-m)^\top C^{-1} (x-m)}\,dx = \left(\int e^{-z^2/2}\,dz\right)^n"
    r"\det C^{1/2} = \sqrt{\det(2\pi C)}",
    by="the Gaussian integral",
    title="The Gaussian normaliser",
    uses=[whitened, jacobian],
)

# Over the half-line symverify has no closed form, so this is an independent check by quadrature.
t = sp.Symbol("t", real=True)
half_line = sv.evidence(sp.exp(-(t**2) / 2), (t, 0, sp.oo)).named("J")
tolerance = sv.let("epsilon", sp.Rational(1, 10**49))
one_variable = sv.Claim(
    sv.chain(-tolerance, "<=", 2 * half_line - sp.sqrt(2 * sp.pi), "<=", tolerance),
    title="Quadrature confirms the integral in one variable, to 49 places",
)

# Any quadratic exponent

completed = sv.Claim(
    sv.equal(
        sv.scalar(b.T * x) - form(x, A) / 2,
        sv.scalar(b.T * inv(A) * b) / 2 - form(x - inv(A) * b, A) / 2,
    ),
    assume=[sv.spd(A)],
    title="A quadratic exponent has mean A⁻¹b and covariance A⁻¹",
)

# Gaussian noise and a Gaussian prior. The vector g stands for the prediction of any model.

k = sp.Symbol("k", integer=True, positive=True)
Sigma_eta, Sigma_0 = sp.MatrixSymbol("Sigma_eta", k, k), sp.MatrixSymbol("Sigma_0", n, n)
y, g = sp.MatrixSymbol("y", k, 1), sp.MatrixSymbol("g", k, 1)
theta, r_0 = sp.MatrixSymbol("theta", n, 1), sp.MatrixSymbol("r_0", n, 1)

misfit = sv.let("Phi", form(y - g, inv(Sigma_eta)) / 2)
penalty = form(theta - r_0, inv(Sigma_0)) / 2
potential = sv.let("Phi_R", misfit + penalty)

posterior = sv.Claim(
    sv.equal(sp.exp(-misfit) * sp.exp(-penalty), sp.exp(-potential)),
    assume=[sv.spd(Sigma_eta), sv.spd(Sigma_0)],
    title="Likelihood times prior adds the exponents",
)

# The root of a product of two Gaussians is a third

both = [sv.spd(C_1), sv.spd(C_2)]
precision = sv.let("P", (inv(C_1) + inv(C_2)) / 2)
centre = sv.let("m_3", inv(precision) * (inv(C_1) * m_1 + inv(C_2) * m_2) / 2)
average = sv.let("C_avg", (C_1 + C_2) / 2)
separation = form(m_1 - m_2, inv(average)) / 8

product = sv.Claim(
    sv.equal(
        (form(x - m_1, inv(C_1)) + form(x - m_2, inv(C_2))) / 4,
        form(x - centre, precision) / 2 + separation,
    ),
    assume=both,
    title="The exponent of √(p·q)",
)

volumes = sv.Claim(
    sv.chain(det(C_1) * det(precision) * det(C_2), det(C_1 * precision * C_2), det(average)),
    assume=both,
    title="The determinant of its precision",
)

overlap = sv.let(
    "B", (det(C_1) * det(C_2) / det(average) ** 2) ** sp.Rational(1, 4) * sp.exp(-separation)
)

distance = sv.cited(
    r"D_H^2\big(\mathcal N(m_1, C_1), \mathcal N(m_2, C_2)\big) = 1 - B",
    by="the Gaussian integral",
    title="The Hellinger distance between two Gaussians",
    uses=[normaliser, product, volumes],
)
