"""The very expressions in proofs/, in float64 and at 50 digits."""

from importlib import import_module
from random import Random

import limits
import mpmath
import numpy as np
import posterior
import pytest
import sympy as sp
from posterior import G, Sigma_0, Sigma_eta, covariances, r_0, y

import symverify as sv
from symverify.claims import claims_of
from symverify.refute.domain import Domain
from symverify.refute.sampling import Sampler
from symverify.terms.from_sympy import read

CLAIMS = [
    pytest.param(claim, id=f"{script}: {claim.title}")
    for script in ("woodbury", "posterior", "limits", "disease")
    for claim in claims_of(import_module(script))
    if getattr(claim.statement, "kind", "") in ("equal", "leq") and claim.expect != "ill-formed"
]
ARGS = [G, Sigma_0, Sigma_eta, r_0, y]


def instance(claim):
    """The claim's symbols, and exact values for them that meet its hypotheses."""
    problem, reader = read(claim.statement, claim.assume)
    domain, random = Domain(problem), Random(0)
    sampler, point = Sampler(domain, random), None
    for _ in range(200):
        if not point and (sizes := domain.random_sizes(random, [2, 3, 4])) is not None:
            point = sampler.point(sizes, "generic")
    exact = np.vectorize(lambda x: sp.Rational(str(x)), otypes=[object])
    values = [exact(value.tolist() if x.shape else value) for x, value in point.values.items()]
    return [reader.symbols[x.data] for x in point.values], values


def grid(value):
    return np.array(value.tolist() if isinstance(value, mpmath.matrix) else [[value]])


@pytest.mark.parametrize("claim", CLAIMS)
def test_each_step_at_50_digits_and_in_float64(claim):
    args, values = instance(claim)
    for link in getattr(claim.statement, "links", [claim.statement]):
        sides = [link.lhs, link.rhs]
        with mpmath.workdps(50):
            left, right = map(grid, sv.lambdify(args, sides, claim.assume, "mpmath")(*values))
            scale = max(1, np.abs(left).max())
            if link.kind == "leq":
                assert min(mpmath.eigsy(mpmath.matrix(right - left))[0]) > -1e-48 * scale
            else:
                assert (np.abs(left - right).max() < 1e-48 * scale) == (claim.expect == "proved")
        for value, exact in zip(sv.lambdify(args, sides, claim.assume)(*values), (left, right)):
            assert np.abs(value - exact.astype(float)).max() < 1e-9 * scale


def inputs(m, n):
    rng = np.random.default_rng(0)
    forward, prior, noise, centre, data = (
        rng.integers(-3, 4, shape) for shape in [(m, n), (n, n), (m, m), (n, 1), (m, 1)]
    )
    return forward, prior @ prior.T + np.eye(n), noise @ noise.T + np.eye(m), centre, data


def assert_converges_as_gamma_squared(values, expected):
    args = [*ARGS, limits.gamma]
    noisy = sv.lambdify(args, (limits.m_gamma, limits.C_gamma), covariances, "mpmath")
    gammas = [mpmath.mpf(10) ** -k for k in (8, 12, 16)]
    for results, limit in zip(zip(*(noisy(*values, gamma) for gamma in gammas)), expected):
        first, *others = (mpmath.norm(x - limit) / gamma**2 for x, gamma in zip(results, gammas))
        assert first > 1e-6 and all(abs(ratio / first - 1) < 1e-10 for ratio in others)


def test_a_tall_posterior_converges_to_least_squares_as_gamma_squared():
    with mpmath.workdps(50):
        mean = sv.lambdify(ARGS, limits.m_tall, limits.tall, "mpmath")(*inputs(5, 3))
        assert_converges_as_gamma_squared(inputs(5, 3), [mean, mpmath.zeros(3)])


def test_a_wide_posterior_converges_to_m_plus_and_c_plus_as_gamma_squared():
    forward, *rest = inputs(2, 5)
    args = [limits.G_0, limits.Q_1, limits.Q_2, *ARGS[1:]]
    with mpmath.workdps(50):
        q, r = mpmath.qr(mpmath.matrix(forward.T.tolist()))
        f = sv.lambdify(args, (limits.m_plus, limits.C_plus), limits.split, "mpmath")
        assert_converges_as_gamma_squared(
            [forward, *rest], f(r[:2, :].T, q[:, :2], q[:, 2:], *rest)
        )


def in_plain_sympy(e):
    """Without `let` and `sv.inv`, which `sympy.lambdify` does not know."""
    if hasattr(e, "body"):
        return in_plain_sympy(e.body)
    if e.is_Atom or e.is_symbol:
        return e
    parts = map(in_plain_sympy, e.args)
    return sp.Inverse(*parts) if getattr(e, "op", "") == "inv" else e.func(*parts)


@pytest.mark.parametrize(
    ("e", "shape"),
    [
        *((getattr(posterior, name), shape)
          for name in ("C_post", "C_gain", "m_post", "m_newton", "m_gain")
          for shape in [(5, 3), (2, 5)]),
        (limits.m_tall, (5, 3)), (limits.C_tall, (5, 3)),
        (limits.m_wide, (2, 5)), (limits.C_wide, (2, 5)),
    ],
)  # fmt: skip
def test_agreement_with_sympy_lambdify(e, shape):
    theirs = sp.lambdify(ARGS, in_plain_sympy(e), "numpy")(*inputs(*shape))
    ours = sv.lambdify(ARGS, e, covariances)(*inputs(*shape))
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-11, strict=True)
