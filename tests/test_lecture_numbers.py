"""The very expressions in proofs/, evaluated by mpmath, NumPy and SymPy's own lambdify."""

import disease
import limits
import mpmath
import numpy as np
import posterior
import pytest
import sympy as sp
import woodbury
from posterior import G, Sigma_0, Sigma_eta, r_0, theta, y

import symverify as sv
from symverify.claims import claims_of

DIGITS = 50
SHAPES = {"tall": (4, 3), "wide": (2, 4)}


@pytest.fixture(autouse=True)
def precision():
    with mpmath.workdps(DIGITS + 30):
        yield


def point(shape):
    """Generic values that meet every hypothesis of the scripts for this shape of G."""
    m, n = SHAPES[shape]
    random = np.random.default_rng(1)

    def matrix(rows, cols):
        return mpmath.matrix(random.normal(size=(rows, cols)).tolist())

    def definite(size):
        root = matrix(size, size)
        return root * root.T + mpmath.eye(size)

    values = {
        G: matrix(m, n), Sigma_0: definite(n), Sigma_eta: definite(m), y: matrix(m, 1),
        r_0: matrix(n, 1), theta: matrix(n, 1), posterior.lam: mpmath.mpf(3) / 7,
        limits.gamma: mpmath.mpf(2) / 3, woodbury.A: matrix(m, m), woodbury.C: matrix(n, n),
        woodbury.U: matrix(n, m), woodbury.V: matrix(n, m),
        **{name: mpmath.mpf(value.p) / value.q for name, value in disease.numbers.items()},
    }  # fmt: skip
    if m < n:
        Q, R = mpmath.qr(values[G].T)
        values |= {limits.Q_1: Q[:, :m], limits.Q_2: Q[:, m:], limits.G_0: R[:m, :].T}
    return values


def precise(expression, values):
    value = sv.lambdify(list(values), expression, backend="mpmath")(*values.values())
    return value if isinstance(value, mpmath.matrix) else mpmath.matrix([value])


def distance(left, right, values):
    return mpmath.mnorm(precise(left, values) - precise(right, values), "f")


def identities():
    for script in (woodbury, posterior, limits, disease):
        for claim in claims_of(script):
            steps = getattr(claim.statement, "links", [claim.statement])
            steps = [s for s in steps if s.kind == "equal" and "limit(" not in str(s)]
            is_wide = any(item.kind == "less" and item.lhs == limits.m for item in claim.assume)
            if claim.expect == "proved" and steps:
                yield pytest.param(steps, "wide" if is_wide else "tall", id=claim.title)


@pytest.mark.parametrize(("steps", "shape"), list(identities()))
def test_each_identity_holds_to_fifty_digits(steps, shape):
    for step in steps:
        assert distance(step.lhs, step.rhs, point(shape)) < 10**-DIGITS


def test_the_printed_gradient_does_not():
    printed = posterior.gradient_as_printed.statement
    assert distance(printed.lhs, printed.rhs, point("tall")) > 1


@pytest.mark.parametrize(
    ("shape", "moving", "limit"),
    [
        ("tall", limits.m_gamma, limits.m_tall),
        ("tall", limits.C_gamma / limits.gamma**2, limits.C_tall),
        ("wide", limits.m_gamma, limits.m_plus),
        ("wide", limits.C_gamma, limits.C_plus),
    ],
)
def test_small_noise_converges_at_rate_gamma_squared(shape, moving, limit):
    coarse, fine = (
        distance(moving, limit, point(shape) | {limits.gamma: mpmath.mpf(10) ** -k}) for k in (8, 9)
    )
    assert abs(coarse / fine - 100) < 1e-9


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", ["C_post", "C_gain", "m_post", "m_newton", "m_gain"])
def test_numpy_agrees_with_mpmath_and_sympy(name, shape):
    arguments, expression = [G, Sigma_0, Sigma_eta, r_0, y], getattr(posterior, name)
    values = point(shape)
    arrays = [np.array(values[argument].tolist(), float) for argument in arguments]
    ours = sv.lambdify(arguments, expression, assume=posterior.covariances)(*arrays)
    np.testing.assert_allclose(ours, np.array(precise(expression, values).tolist(), float), 1e-10)
    np.testing.assert_allclose(ours, sp.lambdify(arguments, in_sympy(expression))(*arrays), 1e-9)


def in_sympy(expression):
    """With names spelt out, and SymPy's own inverse."""
    if hasattr(expression, "body"):
        return in_sympy(expression.body)
    if not expression.args or expression.is_symbol:
        return expression
    head = sp.Inverse if isinstance(expression, type(sv.inv(Sigma_0))) else expression.func
    return head(*map(in_sympy, expression.args))
