"""`simplify` and `complete_square` give the forms that a person would write."""

import pytest
import sympy as sp

import symverify as sv
from symverify import inv, pinv, spd

m, n = sp.symbols("m n", integer=True, positive=True)
t = sp.Symbol("t", positive=True)
A, B, R = sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("B", n, n), sp.MatrixSymbol("R", m, m)
G, x, y = sp.MatrixSymbol("G", m, n), sp.MatrixSymbol("x", n, 1), sp.MatrixSymbol("y", m, 1)
unit, det, tr = sp.Identity(n), sp.Determinant, sp.Trace


@pytest.mark.parametrize(
    ("e", "assume", "short"),
    [
        (inv(A + B) * A + inv(A + B) * B, [], "I"),
        (inv(A * B) * A, [], "inv(B)"),
        (pinv(G) * G * G.T, [], "G.T"),
        (sv.sqrtm(A) * inv(A) * sv.sqrtm(A), [spd(A)], "I"),
        (tr(A * B * inv(A)), [], "Trace(B)"),
        (det(A * B) / det(B), [], "Determinant(A)"),
        (sv.grad(sp.log(det(A)), A), [spd(A)], "inv(A)"),
        (sv.hessian((G * x - y).T * (G * x - y), x), [], "2*G.T*G"),
        (sv.expectation(x * x.T, x, sp.ZeroMatrix(n, 1), A), [], "A"),
        (sv.limit(inv(G.T * G + t * unit) * G.T, t, 0), [], "pinv(G)"),
        (sp.KroneckerProduct(unit, inv(A)) * sv.vec(A * B), [], "vec(B)"),
    ],
    ids=str,
)
def test_simplify(e, assume, short):
    assert str(sv.simplify(e, assume)) == short


def test_simplify_keeps_names_and_opens_those_that_it_must():
    Y = sv.let("Y", G * sv.sqrtm(A))
    cost = sv.let("J", x.T * x + (Y * x).T * inv(R) * (Y * x))
    assert str(sv.simplify(sv.grad(cost, x) / 2 - x, [spd(A), spd(R)])) == "Y.T*inv(R)*Y*x"
    assert sv.simplify(Y * inv(sv.sqrtm(A)), [spd(A)]) == G


def test_simplify_brings_in_no_inverse():
    assert sv.simplify(pinv(A) * A) == pinv(A) * A


def test_a_limit_that_diverges_has_no_short_form():
    with pytest.raises(ValueError, match="may diverge"):
        sv.simplify(sv.limit(inv(t * A), t, 0), [spd(A)])


def test_completing_the_square_gives_the_posterior():
    assume = [spd(A), spd(R)]
    potential = ((y - G * x).T * inv(R) * (y - G * x) + x.T * inv(A) * x) / 2
    mean, covariance, constant = sv.complete_square(potential, x, assume)
    gain = A * G.T * inv(G * A * G.T + R)
    for derived, known in [
        (mean, gain * y),
        (covariance, A - gain * G * A),
        (constant, sv.scalar(y.T * inv(G * A * G.T + R) * y) / 2),
    ]:
        assert sv.verify(sv.equal(derived, known), assume).verdict == "proved"


@pytest.mark.parametrize(
    ("potential", "cause"),
    [(sv.scalar(x.T * x) ** 2, "not quadratic"), (x.T * G.T * G * x, "invertible")],
)
def test_a_potential_with_no_gaussian_is_refused(potential, cause):
    with pytest.raises(ValueError, match=cause):
        sv.complete_square(potential, x)
