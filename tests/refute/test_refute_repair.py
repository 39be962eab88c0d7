import pytest
import sympy as sp

import symverify as sv
from symverify.refute.repair import missing, suggestions
from symverify.terms.from_sympy import read

m, n = sp.symbols("m n", integer=True, positive=True)
A, B, P = (sp.MatrixSymbol(name, n, n) for name in "ABP")
G, Se = sp.MatrixSymbol("G", m, n), sp.MatrixSymbol("Se", m, m)
u, v, y = sp.MatrixSymbol("u", n, 1), sp.MatrixSymbol("v", n, 1), sp.MatrixSymbol("y", m, 1)
c = sp.Symbol("c", real=True)
I = sp.Identity(n)
eq, inv, det, tr, s = sv.equal, sv.inv, sp.Determinant, sp.Trace, sv.scalar
covariances = [sv.spd(Se), sv.spd(P)]
potential = s((y - G * u).T * inv(Se) * (y - G * u)) / 2 + s((u - v).T * inv(P) * (u - v)) / 2
posterior = inv(G.T * inv(Se) * G + inv(P))
innovation = G * P * G.T + Se
gain_form = P - P * G.T * inv(innovation) * G * P
line = inv(A + c * B)


@pytest.mark.parametrize(
    ("left", "printed", "meant", "assume"),
    [
        (
            sv.grad(potential, u),
            G.T * Se * (G * u - y) + P * (u - v),
            G.T * inv(Se) * (G * u - y) + inv(P) * (u - v),
            covariances,
        ),
        (inv(A * B), inv(A) * inv(B), inv(B) * inv(A), []),
        (det(inv(A)), det(A), 1 / det(A), []),
        (det(c * A), c * det(A), c**n * det(A), []),
        (det(I + u * v.T), 1 - s(v.T * u), 1 + s(v.T * u), []),
        (sv.grad(s(u.T * A * u), u), 2 * A * u, (A + A.T) * u, []),
        (sv.grad(tr(A * B), A), B, B.T, []),
        (sv.grad(s(u.T * A.T * A * u), u), A.T * A * u, 2 * A.T * A * u, []),
        (inv(A) + inv(B), inv(A) * (A + B) * inv(P), inv(A) * (A + B) * inv(B), []),
        (inv(A.T), A, inv(A).T, []),
        (det(-A), -det(A), (-1) ** n * det(A), []),
        (
            sp.log(det(2 * P)),
            sp.log(2) + sp.log(det(P)),
            n * sp.log(2) + sp.log(det(P)),
            covariances,
        ),
        (sv.derivative(inv(A + c * B), c), -(inv(A + c * B) ** 2) * B, -line * B * line, []),
        (sv.derivative(det(A + c * B), c), tr(line * B), det(A + c * B) * tr(line * B), []),
        (sv.grad(tr(inv(A + B)), B), -2 * inv(A + B).T * inv(A + B), -(inv(A + B).T ** 2), []),
        (sv.hessian(potential, u), inv(P), inv(P) + G.T * inv(Se) * G, covariances),
        (tr(sp.Identity(m) - G * inv(G.T * G) * G.T) * c, c, c * (m - n), []),
        (posterior, P - P * G.T * inv(G * P * G.T) * G * P, gain_form, covariances),
        (
            posterior,
            P + P * G.T * innovation * G * P,
            gain_form,
            covariances,
        ),
        (posterior * G.T * inv(Se), G.T * inv(innovation), P * G.T * inv(innovation), covariances),
        (
            sp.HadamardProduct(A, B + P),
            sp.HadamardProduct(A, B) + A * P,
            sp.HadamardProduct(A, B) + sp.HadamardProduct(A, P),
            [],
        ),
    ],
)
def test_the_best_suggestion_is_what_was_meant(left, printed, meant, assume):
    best = sv.verify(eq(left, printed), assume).suggestions[0]
    assert best.lhs == left
    assert str(best.rhs) == str(meant)


def test_a_slip_on_the_left_is_found_too():
    found = sv.verify(eq(inv(A * B), inv(A) * inv(B))).suggestions
    assert eq(inv(B * A), inv(A) * inv(B)) in found[1:]


def test_an_edited_definition_loses_its_name():
    named = sv.let("S", G * P * G.T - Se)
    result = sv.verify(eq(posterior, P - P * G.T * inv(named) * G * P), covariances)
    assert str(result.suggestions[0].rhs) == str(gain_form)


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        (eq(A * B, B * A), []),
        (eq(sv.pinv(A), A), eq(A * A, A)),
        (sv.psd(A * A), []),
        (eq(A, I), eq(A**5, I)),
    ],
)
def test_no_suggestion_is_trivial(claim, assume):
    assert sv.verify(claim, assume).suggestions == []


@pytest.mark.parametrize(
    "claim",
    [
        eq(sv.limit(A + c * B, c, 0), 0),
        eq(A * B + B * A + A**2, 2 * A * B + A**2),
        eq(sp.log(c**2 + 2), sp.log(c**2) + sp.log(2)),
    ],
)
def test_no_suggestion_merely_makes_the_sides_the_same(claim):
    assert all(item.lhs.doit() != item.rhs.doit() for item in sv.verify(claim).suggestions)


def test_a_suggestion_stays_true_once_it_is_written_out():
    # A free A in place of the bound one would be captured by the gradient.
    found = sv.verify(eq(sv.grad(tr(B * A.T * A), A), 0)).suggestions
    assert found and all(sv.verify(item).verdict == "proved" for item in found)


def test_an_edit_of_the_whole_left_side_does_not_echo_one_on_the_right():
    assert len(sv.verify(eq(sv.grad(tr(A.T * A), A), A)).suggestions) == 1


def test_nothing_is_offered_without_a_proof():
    problem, _ = read(eq(sv.grad(tr(A * B), A), B), [])
    assert suggestions(problem, lambda _: False) == missing(problem, lambda _: False) == []
    assert suggestions(problem, lambda _: True) and missing(problem, lambda _: True)


@pytest.mark.parametrize(
    ("claim", "assume", "expected"),
    [
        (eq(sv.grad(s(u.T * A * u), u), 2 * A * u), [], [sv.symmetric(A)]),
        (eq(sv.pinv(G) * G, I), [], [sv.full_column_rank(G)]),
        (eq(sv.sqrtm(A * A), A), sv.symmetric(A), [sv.psd(A)]),
        (eq((A + B) * (A - B), A * A - B * B), [], [eq(A * B, B * A)]),
        (eq(inv(A), A.T), [], [sv.orthogonal(A)]),
        (eq(inv(P), P), sv.spd(P), []),  # orthogonal would do, but only because P = I
        (eq(A * B, B * A), [], []),  # the claim itself is no hypothesis
    ],
)
def test_missing_hypotheses(claim, assume, expected):
    assert sv.verify(claim, assume).missing == expected
