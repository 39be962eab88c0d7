"""What each verdict promises, beyond being right on the corpus."""

from concurrent.futures import ThreadPoolExecutor

import families
import pytest
import sympy as sp

import symverify as sv
from symverify import equal, inv, spd, verify

m, n = sp.symbols("m n", integer=True, positive=True)
t = sp.Symbol("t", positive=True)
A, B = sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("B", n, n)
G, x, y = sp.MatrixSymbol("G", m, n), sp.MatrixSymbol("x", n, 1), sp.MatrixSymbol("y", m, 1)
unit = sp.Identity(n)


def test_conditions_are_the_inverses_that_the_hypotheses_do_not_ensure():
    claim = equal(inv(A + B), inv(A) - inv(A) * B * inv(A + B))
    assert set(verify(claim).conditions) == {sv.invertible(A), sv.invertible(A + B)}
    assert verify(claim, [sv.invertible(A)]).conditions == [sv.invertible(A + B)]
    assert verify(claim, [spd(A), sv.psd(B)]).conditions == []


def test_a_definite_hessian_is_no_condition():
    f = x.T * A * x + (G * x - y).T * (G * x - y)
    result = verify(equal(inv(sv.hessian(f, x)), inv(A + G.T * G) / 2), [spd(A)])
    assert (result.verdict, result.conditions) == ("proved", [])


def test_a_wrong_shape_names_the_product_and_both_shapes():
    result = verify(equal(A * inv(G * G.T), A))
    assert result.verdict == "ill-formed"
    assert result.reason == "cannot multiply A (n×n) by inv(G*G.T) (m×m)"


def test_sizes_fit_where_a_hypothesis_equates_them():
    claim = equal(sv.pinv(G), sv.pinv(G.T).T)
    assert verify(equal(claim.lhs, G)).verdict == "ill-formed"
    assert verify(equal(claim.lhs, G), [sp.Eq(m, n)]).verdict == "refuted"


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        (equal(inv(G.T * G), inv(G.T * G)), [m < n]),
        (equal(A, B), [spd(A), spd(-A)]),
        (equal(inv(A), B), [equal(sp.Determinant(A), 0)]),
    ],
)
def test_a_claim_that_is_defined_nowhere_is_not_proved(claim, assume):
    assert verify(claim, assume).verdict == "ill-formed"


def test_a_limit_that_diverges_is_refuted():
    assert verify(equal(sv.limit(inv(t * A), t, 0), inv(A)), [spd(A)]).verdict == "refuted"


def test_a_limit_keeps_the_terms_that_a_pole_brings_forward():
    scaled = sv.limit(inv(G.T * G / t + inv(A)) / t, t, 0)
    assume = [spd(A), sv.full_column_rank(G)]
    assert verify(equal(scaled, inv(G.T * G)), assume).verdict == "proved"
    assert verify(equal(scaled, 0), assume).verdict == "refuted"


def test_a_logarithm_that_diverges_is_not_dropped():
    claim = equal(sv.limit(sp.log(sp.Determinant(t * A)), t, 0), sp.log(sp.Determinant(A)))
    assert verify(claim, [spd(A)], timeout=2).verdict != "proved"


def test_a_gradient_can_be_taken_at_a_point():
    slope = sv.grad((G * x - y).T * (G * x - y), x)
    assert verify(equal(slope.subs(x, sv.pinv(G) * y), 0)).verdict == "proved"
    assert verify(equal(slope.subs(x, G.T * y), 0)).verdict == "refuted"
    assert x not in slope.subs(x, G.T * y).free_symbols


def test_substituting_does_not_capture_a_bound_variable():
    slope = sv.grad(y.T * G * x, x).subs(y, G * x)
    assert verify(equal(slope, G.T * G * x)).verdict == "proved"
    assert sv.limit(t * A, t, 0).subs(t, 1) == sv.limit(t * A, t, 0)


def test_a_proof_names_only_the_hypotheses_that_it_uses():
    text = str(verify(equal(A.T * B, A * B), [sv.symmetric(A), spd(B)]).proof)
    assert "A is symmetric" in text
    assert "definite" not in text


def test_a_claim_that_holds_for_any_matrix_is_proved_with_its_names():
    X = sv.let("X", G.T * inv(G * A * G.T + sp.Identity(m)))
    proof = verify(sv.leq(inv(unit + X * X.T), unit), [spd(A)]).proof
    assert [step.rule for step in proof.steps] == ["lemma"]


@pytest.mark.parametrize("collapsed", [True, sp.Eq(A, A), A == B])
def test_a_collapsed_statement_is_an_error(collapsed):
    with pytest.raises(TypeError, match="SymPy collapsed"):
        verify(collapsed)


def test_two_symbols_cannot_share_a_name():
    with pytest.raises(ValueError, match="two different symbols are named A"):
        verify(equal(A, G.T * sp.MatrixSymbol("A", m, n)))


@pytest.mark.parametrize("timeout", [1e-6, 1e-3, 0.02])
def test_running_out_of_time_gives_a_verdict_in_any_thread(timeout):
    claim = families.kalman(200)
    with ThreadPoolExecutor() as pool:
        result = pool.submit(verify, *claim, timeout=timeout).result()
    assert result.verdict in ("tested", "unknown")
    assert "limit" in result.reason


def test_a_thousand_names_do_not_overflow_the_stack():
    left = right = A
    for i in range(1000):
        left, right = sv.let(f"L_{i}", inv(left + B)), sv.let(f"R_{i}", inv(B.T + right.T).T)
    assert verify(equal(left, right), timeout=120).verdict == "proved"


@pytest.mark.parametrize("steps", [2, 4, 12])
@pytest.mark.parametrize("family", [families.kalman, families.filter_, families.joseph])
def test_a_recursion_is_proved_and_a_slip_in_it_is_not(family, steps):
    claim, assume = family(steps)
    assert verify(claim, assume, timeout=120).verdict == "proved"
    H = families.model(1)[2]
    slipped = equal(claim.lhs.subs(H, 2 * H), claim.rhs)
    assert verify(slipped, assume, timeout=120).verdict == "refuted"


def test_definiteness_carries_through_a_recursion():
    claim, assume = families.kalman(12, declare=spd)
    assert verify(claim, assume, timeout=120).conditions == []
    assert verify(spd(claim.lhs), assume, timeout=120).verdict == "proved"
