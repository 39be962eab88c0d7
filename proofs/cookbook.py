"""Errors in The Matrix Cookbook (Petersen and Pedersen, 2012), each beside its correction."""

import sympy as sp

import symverify as sv
from symverify import inv

k, m, n, p = sp.symbols("k m n p", integer=True, positive=True)


def matrices(names, rows, cols):
    return [sp.MatrixSymbol(name, rows, cols) for name in names.split()]


def erratum(place, printed, corrected, assume=(), missing=()):
    return [
        sv.Claim(printed, assume, f"{place}, as printed", expect="refuted"),
        sv.Claim(corrected, [*assume, *missing], f"{place}, corrected"),
    ]


def small_determinant():
    """The expansion of det(I + εA) to second order has a stray det A."""
    (A,) = matrices("A", n, n)
    epsilon = sp.Symbol("epsilon", positive=True)
    exact = sp.Determinant(sp.Identity(n) + epsilon * A)
    second_order = epsilon**2 * (sp.Trace(A) ** 2 - sp.Trace(A**2)) / 2
    series = sv.let("s_epsilon", 1 + epsilon * sp.Trace(A) + second_order)
    return erratum(
        "Equation 28",
        sv.equal(sv.limit(exact, epsilon, 0), sv.limit(series + sp.Determinant(A), epsilon, 0)),
        sv.equal(sv.limit((exact - series) / epsilon**2, epsilon, 0), 0),
    )


def trace_gradient():
    """B and C are said to be symmetric, but A must be as well."""
    (X,), (A,), (B, C) = matrices("X", m, n), matrices("A", n, n), matrices("B C", m, m)
    M = sv.let("M", A + X.T * C * X)
    statement = sv.equal(
        sv.grad(sp.Trace(inv(M) * X.T * B * X), X),
        2 * B * X * inv(M) - 2 * C * X * inv(M) * X.T * B * X * inv(M),
    )
    given = [sv.symmetric(B), sv.symmetric(C)]
    return erratum("Equation 127", statement, statement, given, [sv.symmetric(A)])


def cubic_moment():
    """The random x survives on the right, where its mean belongs."""
    (x, mu), (Sigma,) = matrices("x mu", n, 1), matrices("Sigma", n, n)
    (A,), (C,), (D,) = matrices("A", m, n), matrices("C", k, n), matrices("D", p, n)
    (a,), (b, c), (d,) = matrices("a", m, 1), matrices("b c", k, 1), matrices("d", p, 1)
    u, v, w = sv.let("u", A * mu + a), sv.let("v", C * mu + c), sv.let("w", D * mu + d)
    moment = sv.expectation((A * x + a) * b.T * (C * x + c) * sp.Transpose(D * x + d), x, mu, Sigma)

    def formula(first):
        return (
            first * b.T * (C * Sigma * D.T + v * w.T)
            + (A * Sigma * C.T + u * v.T) * b * w.T
            + sv.scalar(b.T * v) * (A * Sigma * D.T - u * w.T)
        )

    printed, corrected = sv.equal(moment, formula(A * x + a)), sv.equal(moment, formula(u))
    return erratum("Section 6.2.3", printed, corrected, [sv.psd(Sigma)])


def idempotent_pseudo_inverse():
    """Only an orthogonal projector is its own pseudo-inverse."""
    (A,) = matrices("A", n, n)
    statement = sv.equal(sv.pinv(A), A)
    return erratum("Equation 426", statement, statement, [sv.equal(A * A, A)], [sv.symmetric(A)])


def quadratic_in_vec():
    """B lacks a transpose."""
    (X,), (B,), (a, c) = matrices("X", m, n), matrices("B", n, n), matrices("a c", m, 1)

    def statement(left):
        form = sv.vec(X).T * sp.KroneckerProduct(left, c * a.T) * sv.vec(X)
        return sv.equal(sv.scalar(a.T * X * B * X.T * c), sv.scalar(form))

    return erratum("Equation 524", statement(B), statement(B.T))


equation_28 = small_determinant()
equation_127 = trace_gradient()
section_6_2_3 = cubic_moment()
equation_426 = idempotent_pseudo_inverse()
equation_524 = quadratic_in_vec()
